package kalman

import (
	"slices"
	"sync"

	"github.com/mote/mote/internal/exact"
)

// A Planned system is ready to be filtered, by any number of goroutines.
type Planned struct {
	system *System
	// lean is for the likelihood alone.
	lean func() *plan
	full *plan
}

// Plan works out a system's rotations.
func Plan(system *System) *Planned {
	return &Planned{system, sync.OnceValue(func() *plan { return newPlan(system, false) }), newPlan(system, true)}
}

// Kept is exact.Solver.Kept.
func (p *Planned) Kept() int { return p.full.recorded }

// A Filter is an exact.Recursion.
type Filter struct {
	*Planned
	plan         *plan
	coefficients exact.Coefficients
	history      exact.History
	tables       [tableCount][]float64
	starts       [tableCount]*float64
	steady       steadiness
	law          *law
}

// NewFilter returns a filter that remembers the Present.
func (p *Planned) NewFilter(coefficients exact.Coefficients) *Filter {
	f, full := &Filter{Planned: p, coefficients: coefficients}, p.full
	sources := full.sources
	f.bind(workTable, exact.Rows((1+sources)*full.height()))
	f.bind(carriedTable, exact.Rows((1+full.live)*full.live))
	f.bind(constantTable, exact.Rows(len(constants)))
	f.bind(sourceTable, exact.Rows(sources))
	f.bind(laterTable, exact.Rows(full.live))
	f.bind(scratchTable, exact.Rows(2+2*full.height()))
	for row, value := range constants {
		copy(f.tables[constantTable][row*exact.Lanes:], slices.Repeat([]float64{value}, exact.Lanes))
	}
	f.Remember(exact.Present)
	return f
}

func (f *Filter) bind(table int, values []float64) {
	f.tables[table], f.starts[table] = values, &values[0]
}

// Remember implements exact.Recursion.
func (f *Filter) Remember(memory exact.Memory) {
	f.plan = f.full
	if memory == exact.Likelihood {
		f.plan = f.lean()
	}
	f.history.Remember(memory, f.system.Steps, f.plan.recorded)
}

// Step implements exact.Recursion.
func (f *Filter) Step(t int, logLikelihood []float64) {
	coefficients := f.coefficients(t)
	f.starts[coefficientTable], f.starts[recordTable] = &coefficients[0], &f.history.At(t)[0]
	f.starts[likelihoodTable] = &logLikelihood[:exact.Lanes][0]
	step := f.plan.step(t)
	if t >= len(f.plan.steps) && f.steady.holds(step, coefficients) {
		f.history.Repeat(t)
	} else {
		f.updateLoadings(t, step, coefficients)
	}
	step.ofMeans.Run(f.starts[:])
}

// Carried implements exact.Recursion: the live values' means, and then their loadings.
func (f *Filter) Carried() []float64 {
	f.steady.reached = false // the caller may change them
	return f.carried()
}

func (f *Filter) carried() []float64 {
	return f.tables[carriedTable][:(1+f.plan.live)*f.plan.live*exact.Lanes]
}
