package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// futureReports computes a model's reports over the steps ahead as they are drawn, so that no path is held.
// An observed column stands for its draws.
type futureReports struct {
	reportRun
	future *future
	// parameters has the draws of each that results show, and shown those of the latest step.
	parameters, shown [][]float64
	// reductions has one for each operand and draw.
	reductions [][]reduction
}

func (f *future) newReports() *futureReports {
	m := f.model
	if len(m.ir.Reports.Values) == 0 {
		return nil
	}
	r := &futureReports{future: f, parameters: f.shownParameters()}
	r.seriesReports = m.newSeriesReports(ir.Group{}, placesOf(m.space().Names))
	r.reduced, r.reductions = make([]float64, len(r.Operands)), make([][]reduction, len(r.Operands))
	for k, operand := range r.Operands {
		if operand.Of != nil {
			r.reductions[k] = make([]reduction, f.draws)
		}
	}
	drawnAt := make([]int, len(m.ir.Columns))
	for k, observation := range m.ir.OfData() {
		drawnAt[observation.Column] = len(m.names()) + k
	}
	r.read = func(kind ir.OperandKind, place int) float64 {
		switch {
		case kind == ir.ShownParameter:
			return r.parameters[place][r.lane]
		case kind == ir.ShownState:
			return r.shown[place][r.lane]
		case m.ir.Columns[place].Observed:
			return r.shown[drawnAt[place]][r.lane]
		}
		return m.data.Columns[place][r.t]
	}
	return r
}

// shownParameters works them out afresh, as a scenario may have changed what some are functions of.
func (f *future) shownParameters() [][]float64 {
	const lanes = kernel.Width
	prior, rings := f.model.prior(lanes), f.values[len(f.values)-len(f.model.ir.Parameters):]
	shown := newColumns(len(prior.Names()), f.draws)
	values, reported := make([]float64, len(rings)*lanes), make([]float64, len(shown)*lanes)
	for from := 0; from < f.draws; from += lanes {
		for k, ring := range rings {
			copy(values[k*lanes:][:lanes], ring[0][from:])
		}
		prior.Report(reported, values)
		for k, column := range shown {
			copy(column[from:], reported[k*lanes:][:lanes])
		}
	}
	return shown
}

// add takes in the draws of time t.
func (r *futureReports) add(t int, shown [][]float64) {
	ahead := r.future.ahead
	step, time := t-(r.data.Steps-ahead.Steps), float64(t+1)
	if r.byTime {
		time = ahead.Times[step]
	}
	r.t, r.shown = t, shown
	for k, operand := range r.Operands {
		if ahead.Between(step) && (operand.AtRows || r.readsObservation(k)) {
			continue
		}
		for r.lane = range r.reductions[k] {
			r.include(&r.reductions[k][r.lane], k, time)
		}
	}
}

// readsObservation reports whether operand k reduces an observed column, which has no value between the rows.
func (r *futureReports) readsObservation(k int) bool {
	return slices.ContainsFunc(r.series[k], func(entry tapeEntry) bool {
		return entry.Op == expr.Input && r.Operands[entry.Index].Kind == ir.GivenColumn &&
			r.future.model.ir.Columns[r.places[entry.Index]].Observed
	})
}

// Reports implements ssm.ReportingFuture.
func (f *future) Reports() (names []string, draws [][]float64) {
	r := f.reports
	if r == nil {
		return nil, nil
	}
	draws = newColumns(len(r.values), f.draws)
	for r.lane = range f.draws {
		for k, operand := range r.Operands {
			if operand.Of != nil {
				r.reduced[k] = r.reductions[k][r.lane].value(operand.Kind)
			}
		}
		for k, value := range r.values {
			draws[k][r.lane] = r.run(value)
		}
	}
	return r.names, draws
}
