package compile

import (
	"fmt"
	"math"
	"slices"

	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A shownFunc gives the value, in each lane, of a parameter as results show it.
type shownFunc = func(name string, lane int) float64

// ParametersFrom returns a function that gives what SetParameters takes, from what results show. A hidden
// parameter is found from the shown value that is linear in it, given the earlier ones.
func (m *Model) ParametersFrom(lanes int) func(shownFunc) []float64 {
	return m.parametersFrom(lanes, m.Prior)
}

func (m *description) parametersFrom(lanes int, priorOf func(lanes int) ssm.Prior) func(shownFunc) []float64 {
	unknowns, prior := m.Unknowns(), sync.OnceValue(func() ssm.Prior { return priorOf(lanes) })
	return func(shown shownFunc) []float64 {
		table := make([]float64, len(unknowns)*lanes)
		for k, parameter := range unknowns {
			name, row := parameter.Shown(), table[k*lanes:][:lanes]
			if !parameter.Hidden {
				for lane := range row {
					row[lane] = shown(name, lane)
				}
				continue
			}
			shownAt := func(value float64) []float64 {
				kernel.Fill(row, value)
				reported := make([]float64, len(prior().Names())*lanes)
				prior().Report(reported, table)
				return reported[slices.Index(prior().Names(), name)*lanes:]
			}
			atZero, atOne := shownAt(0), shownAt(1)
			for lane := range row {
				if slope := atOne[lane] - atZero[lane]; slope != 0 {
					row[lane] = (shown(name, lane) - atZero[lane]) / slope
				}
			}
		}
		return table
	}
}

// FutureNeeds implements ssm.Forecaster.
func (m *seriesModel) FutureNeeds() (needs ssm.Needs, err error) {
	if len(m.ir.Parameters) > 0 {
		needs.Parameters = m.space().Names
	}
	if len(m.ir.States) > 0 {
		needs.States, needs.Times = m.names()[:len(m.ir.States)], ssm.LastTimes(m)
	}
	for _, depth := range m.futureDepths(false) {
		needs.Values += depth + 1
	}
	needs.Values += reductionValues * len(m.ir.Reports.Operands)
	read := map[int]bool{}
	for t := m.firstPhaseAhead(); t < len(m.phases); t++ {
		expr.Walk(func(n *expr.Node) {
			if n.Op != expr.Data {
				return
			}
			read[n.Index] = true
			if column := m.ir.Columns[n.Index]; column.Origin == ir.Midway {
				read[column.Of] = true
			}
		}, m.simulation(t, true, m.intermediates(t)...)...)
	}
	for k, column := range m.ir.Given() {
		if read[k] {
			needs.Covariates = append(needs.Covariates, column.Name)
		}
	}
	return needs, nil
}

func (m *seriesModel) firstPhaseAhead() int { return min(m.data.Steps, len(m.phases)-1) }

// A future simulates the times after the data, for many draws at once. Each has
// its own parameters, and its own observations for later times to read.
type future struct {
	model       *seriesModel
	ahead       *ir.Data
	time, draws int
	// phases begins with that of the first step ahead.
	phases []call
	// values holds a ring of the latest times for each state and observation, and then
	// one column for each intermediate, for each of any scores, and for each parameter.
	values [][][]float64
	// reports is nil if the model has none.
	reports *futureReports
}

// layOut turns the rows after the data into steps.
func (m *seriesModel) layOut(given ssm.Ahead) (*ir.Data, error) {
	rows, times := given.Rows, given.Times
	ahead := &ir.Data{Steps: rows, Times: times}
	if own := given.CovariateTimes; own != nil {
		ahead.Covariates = &ir.Data{Steps: len(own), Times: own}
	}
	for _, column := range m.ir.Given() {
		values := given.Covariates[column.Name]
		if ahead.Covariates != nil {
			ahead.Covariates.Columns, values = append(ahead.Covariates.Columns, values), nil
		}
		if column.Observed {
			values = given.Actual[column.Name]
		}
		if values == nil {
			values = slices.Repeat([]float64{math.NaN()}, rows)
		}
		ahead.Columns = append(ahead.Columns, values)
	}
	return m.ir.Continue(m.data, ahead)
}

// Future implements ssm.Forecaster.
func (m *seriesModel) Future(past ssm.Past, copies int, rows ssm.Ahead) (ssm.Future, error) {
	ahead, err := m.layOut(rows)
	if err != nil {
		return nil, err
	}
	return m.newFuture(past, copies, ahead, rows.Actual != nil), nil
}

func (m *seriesModel) newFuture(past ssm.Past, copies int, ahead *ir.Data, scored bool) *future {
	extended := *m
	extended.data = &ir.Data{Steps: m.data.Steps + ahead.Steps}
	for k, column := range m.data.Columns {
		extended.data.Columns = append(extended.data.Columns, slices.Concat(column, ahead.Columns[k]))
	}
	f := &future{model: &extended, ahead: ahead, time: m.data.Steps, draws: past.Draws * copies}
	for _, depth := range m.futureDepths(scored) {
		f.values = append(f.values, newColumns(depth, f.draws))
	}
	b := &batch{inputs: extended.newInputs(1), model: &extended}
	for t := m.firstPhaseAhead(); t < len(m.phases); t++ {
		f.phases = append(f.phases, b.compileDraws(t, m.futureFormulas(t, scored)))
	}
	f.begin(past)
	f.reports = f.newReports()
	return f
}

// futureFormulas reads each parameter, which differs between draws, as the Input of its place in future.values.
func (m *seriesModel) futureFormulas(t int, scored bool) []*expr.Node {
	graph, further := m.ir.Graph, m.intermediates(t)
	if scored {
		further = append(further, m.scores(t)...)
	}
	return expr.SubstituteAll(m.simulation(t, true, further...), func(leaf *expr.Node) *expr.Node {
		switch {
		case leaf.Op == expr.Input:
			return graph.Leaf(expr.Data, leaf.Index, 0)
		case leaf.Op == expr.Parameter:
			return graph.Leaf(expr.Input, m.ir.TermCount()+len(further)+leaf.Index, 0)
		case leaf.Op == expr.FirstSimulated:
			return graph.Leaf(expr.FirstData, m.ir.Observations[leaf.Index-len(m.ir.States)].Column, 0)
		}
		return leaf
	})
}

// scores returns the two results of Score for each observation. An Input stands for a column's
// actual value, as a simulation would put its own draw in the place of the cell.
func (m *seriesModel) scores(t int) (formulas []*expr.Node) {
	for _, observation := range m.ir.OfData() {
		actual, logDensity := m.ir.Graph.Leaf(expr.Input, observation.Column, 0), m.ir.Graph.Const(math.NaN())
		if s := observation.At(t); s != nil {
			actual, logDensity = s.Law.Family.Recorded(actual, s.Law.Args), s.Law.LogDensity(actual)
		}
		formulas = append(formulas, actual, logDensity)
	}
	return formulas
}

// Score implements ssm.ScoredFuture.
func (f *future) Score(observation int) (actual float64, logDensities []float64) {
	k := f.model.ir.TermCount() + len(f.model.ir.Intermediates) + 2*observation
	return f.at(k, 0)[0], f.at(k+1, 0)
}

// futureDepths returns the length of each ring of future.values.
func (m *seriesModel) futureDepths(scored bool) []int {
	depths := slices.Repeat([]int{1}, len(m.futureFormulas(0, scored))+len(m.ir.Parameters))
	for t := m.firstPhaseAhead(); t < len(m.phases); t++ {
		for _, leaf := range isDrawn.Leaves(m.futureFormulas(t, scored)...) {
			depths[leaf.Index] = max(depths[leaf.Index], leaf.Lag+1)
		}
	}
	return depths
}

func (f *future) at(k, t int) []float64 { return f.values[k][t%len(f.values[k])] }

// stepsAhead counts those that have been drawn.
func (f *future) stepsAhead() int { return f.time - (f.model.data.Steps - f.ahead.Steps) }

func (f *future) begin(past ssm.Past) {
	m, states := f.model, len(f.model.ir.States)
	for k := range m.ir.TermCount() {
		for t := max(f.time+1-len(f.values[k]), 0); t < f.time; t++ {
			if k >= states {
				kernel.Fill(f.at(k, t), m.data.Columns[m.ir.Observations[k-states].Column][t])
				continue
			}
			column := f.at(k, t)
			for draw := range past.Draws {
				column[draw] = past.State(k, t, draw)
			}
			repeatFirst(column, past.Draws)
		}
	}
	const lanes = kernel.Width
	tableOf, parameters := m.parametersFrom(lanes, m.prior), f.values[len(f.values)-len(m.ir.Parameters):]
	for from := 0; from < past.Draws; from += lanes {
		table := tableOf(func(name string, lane int) float64 { return past.Parameter(name, (from+lane)%past.Draws) })
		for k, ring := range parameters {
			copy(ring[0][from:], table[k*lanes:][:lanes])
		}
	}
	for _, ring := range parameters {
		repeatFirst(ring[0], past.Draws)
	}
}

// repeatFirst fills a column with copies of its first values.
func repeatFirst(column []float64, count int) {
	for from := count; from < len(column); from += count {
		copy(column[from:], column[:count])
	}
}

func (f *future) Names() (states, observations []string) {
	return f.model.names(), f.model.observed()
}

// Next draws up to the next row. It returns a column for each of Names, in that order.
func (f *future) Next(rng *random.Stream) ([][]float64, error) {
	for f.ahead.Between(f.stepsAhead()) {
		if _, err := f.step(rng, len(f.model.ir.States)); err != nil {
			return nil, err
		}
	}
	return f.step(rng, f.model.ir.TermCount())
}

// step draws one time, whose first values, as many as needed, must be numbers.
func (f *future) step(rng *random.Stream, needed int) ([][]float64, error) {
	m, t := f.model, f.time
	c := &f.phases[min(f.stepsAhead(), len(f.phases)-1)]
	c.seek(t)
	for _, p := range c.path {
		c.Bind(p.base, f.at(p.column, t-p.lag))
	}
	drawn := make([][]float64, len(c.results))
	for _, p := range c.results {
		drawn[p.column] = f.at(p.column, t)
		c.Bind(p.base, drawn[p.column])
	}
	c.draw(f.draws, rng)
	c.Run(f.draws)
	f.time++
	for k, column := range drawn[:needed] {
		if kernel.IsFinite(floats.Sum(column)) || m.ir.Timeline(k).At(t) == nil {
			continue
		}
		if draw := slices.IndexFunc(column, func(x float64) bool { return !kernel.IsFinite(x) }); draw >= 0 {
			return nil, fmt.Errorf("the forecast failed at time step %d\n%w", t+1, f.explain(t, k, draw))
		}
	}
	states := len(m.ir.States)
	shown := slices.Concat(drawn[:states], drawn[m.ir.TermCount():][:len(m.ir.Intermediates)], drawn[states:][:len(m.ir.OfData())])
	if f.reports != nil {
		f.reports.add(t, shown)
	}
	return shown, nil
}

// explain says why a draw of state or observation k is not a finite number.
func (f *future) explain(t, k, draw int) error {
	m, states, statement := f.model, len(f.model.ir.States), f.model.ir.Timeline(k).At(t)
	// The particleAt is shown the draw's own observations and parameters.
	b := &batch{inputs: m.newInputs(1), model: m}
	var parameters []float64
	for _, ring := range f.values[len(f.values)-len(m.ir.Parameters):] {
		parameters = append(parameters, ring[0][draw])
	}
	b.SetParameters(parameters)
	for j, observation := range m.ir.Observations {
		b.simulated[observation.Column] = slices.Concat(m.data.Columns[observation.Column], make([]float64, t))
		for at := max(t+1-len(f.values[states+j]), 0); at <= t; at++ {
			b.simulated[observation.Column][at] = f.at(states+j, at)[draw]
		}
	}
	s := particleAt{b, t, 0, func(state, lag int) float64 { return f.at(state, t-lag)[draw] }}
	for _, root := range statement.Roots() {
		if cause := firstNaN(root, s.eval); cause.Op == expr.Data && math.IsNaN(s.eval(cause)) {
			return source.Errorf(statement.Span, "this reads %s at t = %d, where it is missing",
				m.ir.Columns[cause.Index].Name, t+1-cause.Lag).
				WithHint("If that is one of the last rows of the data, end the data before it, and forecast that many more steps.")
		}
	}
	if err := s.invalid(statement); err != nil {
		return err
	}
	return source.Errorf(statement.Span, "the value drawn is not a finite number").
		WithHint("Some draws may grow without bound: forecast fewer steps.")
}
