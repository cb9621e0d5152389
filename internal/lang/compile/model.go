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
	ir     *ir.Model
	data   *ir.Data
	phases []*phase
	// complete marks the columns that have no missing cell.
	complete []bool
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

// New compiles a model for data that the model has checked. A nil column is
// one that will be simulated.
func New(model *ir.Model, data *ir.Data, options Options) (*Model, error) {
	if data.Steps < 1 {
		return nil, errors.New("the data has no rows")
	}
	var complete []bool
	for _, column := range data.Columns {
		complete = append(complete, !slices.ContainsFunc(column, math.IsNaN))
	}
	if data.Groups != nil {
		return newPanel(model, data, complete, options)
	}
	return newSeriesModel(model, data, complete, options)
}

func newSeriesModel(model *ir.Model, data *ir.Data, complete []bool, options Options) (*Model, error) {
	m := &Model{ir: model, data: data, complete: complete, proposal: Bootstrap, auto: options.Proposal == Auto, peeks: options.peeks, noDensity: missingDensity(model)}
	m.findLags()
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

// findLags gives a cached column to each earlier value that a later time reads.
func (m *Model) findLags() {
	m.lags = make([]int, len(m.ir.States))
	expr.Walk(func(n *expr.Node) {
		if n.Op == expr.State {
			m.lags[n.Index] = max(m.lags[n.Index], n.Lag)
		}
	}, m.everyExpression()...)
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

// missingDensity finds a state that is computed, after the first time, from
// something random. Any other computed state is the same in every particle.
func missingDensity(model *ir.Model) *source.Error {
	random := make([]bool, len(model.States))
	readsRandom := func(s *ir.Statement) bool {
		return expr.Reads(s.Value, func(leaf *expr.Node) bool { return leaf.Op == expr.State && random[leaf.Index] })
	}
	for changed := true; changed; {
		changed = false
		for k, state := range model.States {
			for t := range model.Phases() {
				if s := state.At(t); !random[k] && s != nil && (s.Law != nil || readsRandom(s)) {
					random[k], changed = true, true
				}
			}
		}
	}
	for _, state := range model.States {
		for t := 1; t < model.Phases(); t++ {
			if s := state.At(t); s != nil && s.Law == nil && readsRandom(s) {
				return source.Errorf(s.Span, "%s is carried from one time to the next with no noise of its own, so the model has no transition density", state.Name)
			}
		}
	}
	return nil
}

func (m *Model) everyExpression() (roots []*expr.Node) {
	var statements []*ir.Statement
	for k := range len(m.ir.States) + len(m.ir.Observations) {
		statements = append(statements, m.timeline(k).Statements()...)
	}
	for _, variable := range m.ir.Intermediates {
		statements = append(statements, variable.Statements()...)
	}
	for _, s := range statements {
		roots = append(roots, s.Roots()...)
	}
	return roots
}

// timeline returns the statements of state k or, past the states, of an observation.
func (m *Model) timeline(k int) ir.Timeline {
	if k < len(m.ir.States) {
		return m.ir.States[k].Timeline
	}
	return m.ir.Observations[k-len(m.ir.States)].Timeline
}
