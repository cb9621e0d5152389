// Package compile turns a resolved model and its data into an ssm.Model that
// runs on the vector kernels.
//
// The statements of each phase (the first time, the later times) become
// expressions for moving, weighing and joining (phase.go, proposal.go). These
// are lowered to routines (routine.go, program.go), after whatever does not
// vary from particle to particle has been hoisted into tables (hoist.go,
// tables.go). A batch binds the routines to the engine's columns (batch.go).
// A panel lays such models end to end (panel.go).
package compile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// Options choose among the ways to run a model.
type Options struct {
	Proposal Proposal
	// peeks lets a step read the next row of the data, which a stream does not have.
	peeks bool
}

// A Model is an ssm.Model[float64] whose columns are the ir.Model's States.
type Model struct {
	ir      *ir.Model
	data    *ir.Data
	phases  []*phase
	columns []columnFacts
	// lags holds how far back each state is read.
	lags []int
	// needs holds what must be exactly right in each computed state.
	needs []expr.Need
	// read holds the least lag at which each state and observation is read, if it is.
	read     map[int]int
	shape    ssm.Shape
	proposal Proposal
	// auto says that the proposal was left to the compiler; peeks is as in Options.
	auto, peeks bool
	noDensity   *source.Error
	// programs holds the code for rows of 8 and of 16 values.
	programs [2]func() *program
	solver   func() (*exact.Solver, error)
	// panel is nil for a single series. A panel has no phases or programs of its own.
	panel *panel
}

// columnFacts are what is known of all a column's cells: none is missing, or none is 0.
type columnFacts struct{ complete, nonzero bool }

// New compiles a model for data that the model has checked. A nil column is
// one that will be simulated.
func New(model *ir.Model, data *ir.Data, options Options) (*Model, error) {
	if data.Steps < 1 {
		return nil, errors.New("the data has no rows")
	}
	var columns []columnFacts
	for _, column := range data.Columns {
		columns = append(columns, columnFacts{
			complete: !slices.ContainsFunc(column, math.IsNaN),
			nonzero:  data.Recent == 0 && !slices.Contains(column, 0),
		})
	}
	if data.Groups != nil {
		return newPanel(model, data, columns, options)
	}
	return newSeriesModel(model, data, columns, options)
}

func newSeriesModel(model *ir.Model, data *ir.Data, columns []columnFacts, options Options) (*Model, error) {
	m := &Model{ir: model, data: data, columns: columns, proposal: Bootstrap, auto: options.Proposal == Auto, peeks: options.peeks, noDensity: missingDensity(model)}
	m.placeLags()
	m.findNeeds()
	m.findReads()
	for t := range model.Phases() {
		if m.repeats(t) {
			m.phases = append(m.phases, m.phases[t-1])
			continue
		}
		m.phases = append(m.phases, m.newPhase(t, m.auto || options.Proposal == Optimal))
		if m.phases[t].guided {
			m.proposal = Optimal
		}
	}
	if options.Proposal == Optimal && m.proposal != Optimal {
		return nil, fmt.Errorf("the model has no %v proposal: that needs a normal state which is observed linearly with normal noise", Optimal)
	}
	for k := range m.programs {
		m.programs[k] = sync.OnceValue(func() *program { return m.newProgram(kernel.Width << k) })
	}
	m.completeShape()
	m.solver = sync.OnceValues(func() (*exact.Solver, error) { return m.findExact(options) })
	return m, m.checkNoiseless()
}

// Steps implements ssm.Model.
func (m *Model) Steps() int { return m.data.Steps }

// Shape implements ssm.Model.
func (m *Model) Shape() ssm.Shape { return m.shape }

// IR returns the model as it was resolved.
func (m *Model) IR() *ir.Model { return m.ir }

// Proposal returns the proposal in use, which is not Auto.
func (m *Model) Proposal() Proposal { return m.proposal }

// NoDensity says why the model has no transition density, or is nil if it has one.
func (m *Model) NoDensity() *source.Error { return m.noDensity }

// placeLags gives a cached column to each earlier value that a later time reads.
func (m *Model) placeLags() {
	m.lags = analysis.Lags(m.ir)
	m.shape.Columns = len(m.ir.States)
	m.shape.Earlier = make([][]int, len(m.lags))
	for state, lag := range m.lags {
		for range lag - 1 {
			m.shape.Earlier[state] = append(m.shape.Earlier[state], m.shape.Width())
			m.shape.Cached++
		}
	}
	m.shape.Lags = m.shape.Cached > 0
}

// columnOf returns the column in which a particle holds a state's value from age times before.
func (m *Model) columnOf(state, age int) int {
	if age == 0 {
		return state
	}
	return m.shape.Earlier[state][age-1]
}

func (m *Model) completeShape() {
	for t, code := range m.programs[0]().phases {
		if m.repeats(t) {
			continue
		}
		m.shape.Cached = max(m.shape.Cached, len(m.phases[t].lookAhead))
		m.shape.PairPotential = m.shape.PairPotential || m.phases[t].pairPotential
		m.shape.Inherited = slices.Concat(m.shape.Inherited, code.move.inherited, code.weigh.inherited)
	}
	slices.Sort(m.shape.Inherited)
	m.shape.Inherited = append([]int{}, slices.Compact(m.shape.Inherited)...) // nil would mean all
}

// missingDensity says why the model has no transition density, or is nil.
func missingDensity(model *ir.Model) *source.Error {
	state, s := analysis.Degenerate(model)
	if s == nil {
		return nil
	}
	return source.Errorf(s.Span, "%s is carried from one time to the next with no noise of its own, so the model has no transition density",
		model.States[state].Name)
}
