// Package compile turns a resolved model and its data into an ssm.Model that
// runs on the vector kernels.
//
// The statements of each phase (the first time, the later times) become
// expressions for a draw from the proposal, for the potential and for the
// transition density (phase.go). These are lowered to routines (routine.go,
// program.go), after whatever does not vary from particle to particle has been
// hoisted into tables (hoist.go, tables.go). A batch binds the routines to the
// engine's columns (batch.go). A panel lays such models end to end (panel.go).
package compile

import (
	"errors"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

// Options choose among the ways to run a model.
type Options struct {
	Proposal Proposal
	// peeks lets a step read the next row of the data, which a stream does not have.
	peeks bool
	// widens asks for the defensive proposal of Model.Widened.
	widens bool
	// nudged lists the states that have the defensive proposal of Model.Nudged.
	nudged []int
}

// A Model is an ssm.Model[float64] whose columns are the ir.Model's States.
type Model struct {
	*description
	structure
}

// A description is what a single series and a panel both have.
type description struct {
	ir        *ir.Model
	data      *ir.Data
	columns   []columnFacts
	shape     ssm.Shape
	proposal  Proposal
	noDensity *source.Error
}

// A structure is a *seriesModel or a *panelModel.
type structure interface {
	// Batch implements ssm.Model. The parameters have no values until they are set or simulated.
	Batch(lanes int) ssm.Batch[float64]
	// FutureNeeds and Future implement ssm.Forecaster.
	FutureNeeds() (ssm.Needs, error)
	Future(past ssm.Past, copies int, rows ssm.Ahead) (ssm.Future, error)
	// Steered implements ssm.Steerable.
	Steered(parameters []float64) ssm.Model[float64]
	whiten.Differentiable
	space() prior.Space
	exactSolver() (*exact.Solver, error)
}

// columnFacts are what is known of all a column's cells: none is missing, or none is 0.
type columnFacts struct{ complete, nonzero bool }

func factsOf(data *ir.Data) (columns []columnFacts) {
	for _, column := range data.Columns {
		columns = append(columns, columnFacts{
			complete: !slices.ContainsFunc(column, math.IsNaN),
			nonzero:  data.Recent == 0 && !slices.Contains(column, 0),
		})
	}
	return columns
}

// New compiles a model for data that the model has checked. A nil column is
// one that will be simulated.
func New(model *ir.Model, data *ir.Data, options Options) (*Model, error) {
	if data.Steps < 1 {
		return nil, errors.New("the data has no rows")
	}
	columns := factsOf(data)
	if data.Groups != nil {
		panel, err := newPanelModel(model, data, columns, options)
		if err != nil {
			return nil, err
		}
		return &Model{&panel.description, panel}, nil
	}
	series, err := newSeriesModel(model, data, columns, options)
	if err != nil {
		return nil, err
	}
	return &Model{&series.description, series}, nil
}

// Exact implements exact.Solvable.
func (m *Model) Exact() (*exact.Solver, error) {
	found, err := m.exactSolver()
	if err != nil {
		return nil, err
	}
	solver := *found
	solver.Model = m
	return &solver, nil
}

// Prior implements ssm.Bayesian.
func (m *Model) Prior(lanes int) ssm.Prior {
	worker := m.space().Worker(m.ir.Graph, lanes)
	if m.ir.Tilted() != nil {
		return tiltedPrior{worker}
	}
	return worker
}

// A tiltedPrior answers ssm.IsTilted.
type tiltedPrior struct{ ssm.Prior }

func (tiltedPrior) Tilted() bool { return true }

// Steps implements ssm.Model.
func (m *description) Steps() int { return m.data.Steps }

// Shape implements ssm.Model.
func (m *description) Shape() ssm.Shape { return m.shape }

// IR returns the model as it was resolved.
func (m *description) IR() *ir.Model { return m.ir }

// Data returns the data, laid out in the model's steps.
func (m *description) Data() *ir.Data { return m.data }

// Proposal returns the proposal in use, which is not Auto.
func (m *description) Proposal() Proposal { return m.proposal }

// NoDensity says why the model has no transition density, or is nil if it has one.
func (m *description) NoDensity() *source.Error { return m.noDensity }

// A Group is one series of a panel: the times From <= t < To.
type Group = ir.Group

// Groups returns the series of a panel, or nil.
func (m *description) Groups() []Group { return m.data.Groups }

// Times returns the time of each step, if the model reads the data's times or has a step.
func (m *description) Times() []float64 { return m.data.Times }

// Unknowns returns the parameters, in the order that SetParameters takes them.
func (m *description) Unknowns() []ir.Parameter { return m.ir.Unknowns(m.data) }

// ObservationsUsed implements ssm.ObservationCounter.
func (m *description) ObservationsUsed() int { return m.ir.Tally(m.data).Scored }
