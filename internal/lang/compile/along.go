package compile

import (
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// An alongTime runs a scan.Program on a worker's inputs and a path.
type alongTime struct {
	*scan.Machine
	inputs             *inputs
	parameters, states []scan.Input
	// The machine holds the data of window times from first on, as they were at dataVersion.
	window, first, dataVersion int
	// results are those of the last run.
	results [][]float64
}

// byPhase joins what roots gives for each phase, which is equally many, into formulas for all times.
func (m *seriesModel) byPhase(roots func(t int) []*expr.Node) (formulas []*expr.Node) {
	var phases [][]*expr.Node
	for t := range min(m.ir.Phases(), m.data.Steps) {
		phases = append(phases, m.optimize(roots(t)))
	}
	for k, later := range phases[len(phases)-1] {
		var early []*expr.Node
		for _, nodes := range phases[:len(phases)-1] {
			early = append(early, nodes[k])
		}
		formulas = append(formulas, scan.Piecewise(early, later))
	}
	return formulas
}

// asSeries makes an output of a formula that has a value for each time, even if that is always the same.
func asSeries(f *scan.Formulas, formula *expr.Node) *expr.Node {
	series := f.Series()
	f.Define(series, formula)
	return series
}

// newSeries returns an alongTime whose eval gives the values of roots.
func (m *seriesModel) newSeries(in *inputs, roots func(t int) []*expr.Node) *alongTime {
	f, outputs := scan.New(m.ir.Graph), m.byPhase(roots)
	for k, formula := range outputs {
		outputs[k] = asSeries(f, formula)
	}
	return m.newAlongTime(in, f.Compile(in.lanes, outputs...), outputs, m.data.Steps)
}

func (m *seriesModel) newAlongTime(in *inputs, program *scan.Program, outputs []*expr.Node, window int) *alongTime {
	a := &alongTime{Machine: program.Machine(window, nil), inputs: in, window: window, dataVersion: -1}
	for _, output := range outputs {
		a.results = append(a.results, a.Result(output)) // with no recursion, these stay in place
	}
	for k := range m.ir.Parameters {
		a.parameters = append(a.parameters, a.Input(m.ir.Graph.Leaf(expr.Parameter, k, 0)))
	}
	for k := range m.ir.States {
		a.states = append(a.states, a.Input(m.ir.Graph.Leaf(expr.State, k, 0)))
	}
	return a
}

// load gives the machine the parameters, the path, and the data from the time first on.
func (a *alongTime) load(path ssm.States[float64], first int) {
	in := a.inputs
	if first != a.first || a.dataVersion != in.dataVersion {
		a.first, a.dataVersion = first, in.dataVersion
		a.LoadColumns(func(leaf *expr.Node, column []float64, width int) { in.fill(column, leaf, first, width) })
	}
	for k, parameter := range a.parameters {
		parameter.Set(in.parameters[k*kernel.Padded(in.lanes):])
	}
	for k, state := range a.states {
		state.Set(path.Column(k))
	}
}

// eval returns a column for each output, laid out like the path. They last until the next call.
func (a *alongTime) eval(path ssm.States[float64]) [][]float64 {
	a.load(path, 0)
	a.Run()
	return a.results
}
