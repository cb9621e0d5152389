package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Series is one group of a panel as a model of its own, or else the whole of a model.
type Series struct {
	*Model
	ir.Group
	// places has the place of each of its shown parameters among those of the whole model.
	places []int
}

// Series returns the model's series, in order.
func (m *Model) Series() (all []Series) {
	places := placesOf(m.space().Names)
	panel, isPanel := m.structure.(*panelModel)
	for g, group := range m.data.Series() {
		series := Series{Model: m, Group: group}
		if isPanel {
			series.Model = &Model{&panel.members[g].model.description, panel.members[g].model}
		}
		for _, name := range series.space().Names {
			place, shared := places[name]
			if !shared {
				place = places[ir.OwnName(name, group.Name)]
			}
			series.places = append(series.places, place)
		}
		all = append(all, series)
	}
	return all
}

// Own returns draws of the series' own parameters, and no states, from those of the whole model.
func (s Series) Own(draws []summary.Draw) []summary.Draw {
	own := make([]summary.Draw, len(draws))
	for k, draw := range draws {
		for _, place := range s.places {
			own[k].Parameters = append(own[k].Parameters, draw.Parameters[place])
		}
	}
	return own
}

// Tables returns what SetParameters takes for each kernel.Width of the draws, whose Parameters begin
// with those that the prior names. The last table is filled up from the first draws.
func (m *Model) Tables(draws []summary.Draw) (tables [][]float64) {
	const lanes = kernel.Width
	tableOf, places := m.ParametersFrom(lanes), placesOf(m.space().Names)
	for from := 0; from < len(draws); from += lanes {
		tables = append(tables, tableOf(func(name string, lane int) float64 {
			return draws[(from+lane)%len(draws)].Parameters[places[name]]
		}))
	}
	return tables
}

// Rows returns the step of each row of the data.
func (m *description) Rows() (steps []int) {
	for t := range m.data.Steps {
		if !m.data.Between(t) {
			steps = append(steps, t)
		}
	}
	return steps
}

// Head returns the model of the first steps of a single series, which end on a row.
func (m *Model) Head(steps int) (*Model, error) {
	return m.withData(m.data.Part(ir.Group{To: steps}))
}

// Heads is Head for a panel: it takes the first steps of some of its groups.
func (m *Model) Heads(groups []ir.Group) (*Model, error) { return m.withData(m.data.Panel(groups)) }

// ParameterNames returns those that results show.
func (m *Model) ParameterNames() []string { return m.space().Names }

// Without returns the model of a single series in which nothing is observed at one step. No line may read those cells.
func (m *Model) Without(step int) (*Model, error) {
	data := m.data.Part(ir.Group{To: m.data.Steps})
	for _, observation := range m.ir.Observations {
		data.Columns[observation.Column] = slices.Clone(data.Columns[observation.Column])
		data.Columns[observation.Column][step] = math.NaN()
	}
	return m.withData(data)
}

func (m *Model) withData(data *ir.Data) (*Model, error) {
	series, single := m.structure.(*seriesModel)
	if !single {
		series = m.structure.(*panelModel).members[0].model
	}
	options := Options{Proposal: series.proposal}
	if series.auto {
		options.Proposal = Auto
	}
	return New(m.ir, data, options)
}

// After returns a single series as it was after that many steps. Its future has the later
// rows' own times and covariates, shows only the observations, and scores their actual values.
func (m *Model) After(steps int) ssm.Forecaster {
	past := *m.structure.(*seriesModel)
	past.data = m.data.Part(ir.Group{To: steps})
	return hindsight{&past, m.data}
}

type hindsight struct {
	past  *seriesModel
	whole *ir.Data
}

func (h hindsight) FutureNeeds() (ssm.Needs, error) {
	needs, err := h.past.FutureNeeds()
	needs.Covariates = nil
	return needs, err
}

func (h hindsight) Future(past ssm.Past, copies int, rows ssm.Ahead) (ssm.Future, error) {
	steps := ir.Group{From: h.past.data.Steps, To: h.past.data.Steps}
	for left := rows.Rows; left > 0; steps.To++ {
		if !h.whole.Between(steps.To) {
			left--
		}
	}
	ahead := h.whole.Part(steps)
	for k, column := range h.past.ir.Columns {
		if column.Origin == ir.Missing { // what lies ahead is drawn
			ahead.Columns[k] = make([]float64, ahead.Steps)
		}
	}
	f := h.past.newFuture(past, copies, ahead, true)
	f.reports = nil
	return observationsOf{f}, nil
}

type observationsOf struct{ future *future }

func (o observationsOf) Names() (states, observations []string) {
	return nil, o.future.model.observed()
}

func (o observationsOf) Next(rng *random.Stream) ([][]float64, error) {
	columns, err := o.future.Next(rng)
	return columns[max(len(columns)-len(o.future.model.ir.OfData()), 0):], err
}

func (o observationsOf) Score(observation int) (float64, []float64) {
	return o.future.Score(observation)
}
