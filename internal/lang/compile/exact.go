package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/plain"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/ssm"
)

func (m *seriesModel) exactSolver() (*exact.Solver, error) { return m.solver() }

func (m *seriesModel) findExact(options Options) (*exact.Solver, error) {
	if options.Proposal != Auto {
		return nil, fmt.Errorf("the %v proposal, which was asked for, is for particles", options.Proposal)
	}
	var laws []*ir.Law
	for _, state := range m.ir.States {
		for _, s := range state.Statements() {
			if s.Law != nil {
				laws = append(laws, s.Law)
			}
		}
	}
	switch {
	case len(laws) == 0:
		return &exact.Solver{
			Model: m, Name: "the likelihood as it stands", Reason: "no state is random", Kept: m.shape.Width(),
			New: func(batch ssm.Batch[float64]) exact.Recursion { return plain.NewFilter(m, batch) },
		}, nil
	case !slices.ContainsFunc(laws, func(law *ir.Law) bool { return !law.Family.Discrete }):
		return m.findFinite()
	}
	return m.findLinear()
}

// A coefficientCode computes a table of expressions that read no state, for one
// time of one phase. Those that do not change with time have code of their own.
type coefficientCode struct {
	hoisted        *hoisted
	fixed, varying *routine
	rows           int
}

// compileCoefficients takes each phase's expressions, and returns what makes a
// batch's exact.Coefficients.
func (m *seriesModel) compileCoefficients(phases [][]*expr.Node) func(ssm.Batch[float64]) exact.Coefficients {
	var codes []coefficientCode
	for t, nodes := range phases {
		nodes = m.optimize(nodes)
		code := coefficientCode{m.newHoisted(t, exact.Lanes, nodes), &routine{}, &routine{}, len(nodes)}
		outputs := map[bool][]vm.Output{}
		for row, n := range nodes {
			varies := code.hoisted.reads(n)&perTime != 0
			outputs[varies] = append(outputs[varies], vm.Output{Node: n, Place: vm.Place{Base: logsOutBase, Offset: row * exact.Lanes}})
		}
		nowhere := func(*expr.Node) (vm.Place, bool) { return vm.Place{}, false }
		code.fixed.compile(outputs[false], code.hoisted, nowhere)
		code.varying.compile(outputs[true], code.hoisted, nowhere)
		code.hoisted.finish()
		codes = append(codes, code)
	}
	return func(batch ssm.Batch[float64]) exact.Coefficients {
		return newCoefficients(codes, batchOf(batch).inputs)
	}
}

func newCoefficients(codes []coefficientCode, in *inputs) exact.Coefficients {
	type worker struct {
		fixed, varying call
		table          []float64
		version        int
	}
	workers := make([]worker, len(codes))
	for t, code := range codes {
		tables := code.hoisted.newTables(in)
		w := worker{tables.newCall(code.fixed), tables.newCall(code.varying), exact.Rows(code.rows), -1}
		w.fixed.Bind(logsOutBase, w.table)
		w.varying.Bind(logsOutBase, w.table)
		workers[t] = w
	}
	return func(t int) []float64 {
		w := &workers[min(t, len(workers)-1)]
		w.varying.seek(t)
		w.varying.Run(exact.Lanes)
		if w.version != in.version {
			w.version = in.version
			w.fixed.Run(exact.Lanes)
		}
		return w.table
	}
}

// checkNoiseless refuses an observation with no noise, unless the model has a Kalman filter, perhaps given its regimes, or is only to be simulated.
func (m *seriesModel) checkNoiseless() error {
	for _, observation := range m.ir.Observations {
		statements, name := observation.Statements(), m.ir.Columns[observation.Column].Name
		k := slices.IndexFunc(statements, (*ir.Statement).Noiseless)
		if k < 0 {
			continue
		}
		refusal := func(why string) error {
			return source.Errorf(statements[k].Span,
				"%s is observed with no noise, which only a Kalman filter can take, but %s", name, why).
				WithHint("Give %s a positive sd; or observe it in place of the state that it pins down, with that state's law, "+
					"and let other lines read %[1]s[t] and %[1]s[t-1].", name)
		}
		m.shape.Noiseless = refusal("this method uses particles")
		hasValue := slices.ContainsFunc(m.data.Columns[observation.Column], func(y float64) bool { return !math.IsNaN(y) })
		if !m.auto || !hasValue && m.data.Recent == 0 {
			continue
		}
		if _, err := m.Switching(); err == nil {
			continue
		}
		solver, err := m.solver()
		switch {
		case err != nil:
			return refusal(err.Error())
		case solver.Name != kalmanName:
			return refusal("no state is normal")
		}
	}
	return nil
}
