package compile

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A seriesModel is the model of a single series.
type seriesModel struct {
	description
	phases []*phase
	// lags holds how far back each state is read.
	lags []int
	// needs holds what must be exactly right in each computed state.
	needs []expr.Need
	// read holds, by term, the least lag at which each state and observation is read, if it is.
	read map[int]int
	// auto says that the proposal was left to the compiler; peeks, widens and nudged are as in Options.
	auto, peeks, widens bool
	nudged              []int
	// programs holds the code for rows of 8 and of 16 values.
	programs [2]func() *program
	solver   func() (*exact.Solver, error)
	smoothForms
	mixture func() *exact.Mixture[float64]
	blocks  func() []*blockModel
}

func newSeriesModel(model *ir.Model, data *ir.Data, columns []columnFacts, options Options) (*seriesModel, error) {
	m := &seriesModel{
		description: description{ir: model, data: data, columns: columns, proposal: Bootstrap, noDensity: missingDensity(model)},
		auto:        options.Proposal == Auto, peeks: options.peeks, widens: options.widens, nudged: options.nudged,
	}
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
		return nil, fmt.Errorf("the model has no %v proposal: "+
			"that needs a normal state which is observed linearly with normal noise", Optimal)
	}
	for k := range m.programs {
		m.programs[k] = sync.OnceValue(func() *program { return m.newProgram(kernel.Width << k) })
	}
	m.completeShape()
	m.solver = sync.OnceValues(func() (*exact.Solver, error) { return m.findExact(options) })
	m.smoothForms = newSmoothForms(m.alone(), options)
	m.mixture, m.blocks = sync.OnceValue(m.findMixture), sync.OnceValue(m.findBlocks)
	return m, m.checkNoiseless()
}

// placeLags gives a cached column to each earlier value that a later time reads.
func (m *seriesModel) placeLags() {
	m.lags = analysis.Lags(m.ir)
	m.shape.Columns = len(m.ir.States)
	m.shape.Earlier = make([][]int, len(m.lags))
	for state, lag := range m.lags {
		for range lag - 1 {
			m.shape.Earlier[state] = append(m.shape.Earlier[state], m.shape.Width())
			m.shape.Cached++
		}
	}
	m.shape.Lags, m.shape.Derived = m.shape.Cached > 0, m.shape.Cached == 0
}

// columnOf returns the column in which a particle holds a state's value from age times before.
func (m *seriesModel) columnOf(state, age int) int {
	if age == 0 {
		return state
	}
	return m.shape.Earlier[state][age-1]
}

func (m *seriesModel) completeShape() {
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
