// Package plain is the exact filter of a model none of whose states is random,
// such as a GARCH model or a difference equation: one particle is all there is.
package plain

import (
	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Filter is an exact.Recursion.
type Filter struct {
	shape ssm.Shape
	steps int
	batch ssm.Batch[float64]
	step  ssm.Step[float64]
	logs  []float64
	// history holds each time's parents, and atom one time's law.
	history exact.History
	atom    atom
}

// NewFilter returns a filter of the likelihood.
func NewFilter(model ssm.Model[float64], batch ssm.Batch[float64]) *Filter {
	width := model.Shape().Width()
	table := func() ssm.States[float64] { return ssm.NewStates[float64](width, exact.Lanes) }
	f := &Filter{shape: model.Shape(), steps: model.Steps(), batch: batch, logs: exact.Rows(1)}
	f.step.Parents, f.step.States = table(), table()
	f.atom.Cloud = exact.Cloud{States: table().Slice(0, 1), Parents: table().Slice(0, 1), Weights: []float64{1}}
	f.Remember(exact.Likelihood)
	return f
}

// Remember implements exact.Recursion.
func (f *Filter) Remember(memory exact.Memory) { f.history.Remember(memory, f.steps, f.shape.Width()) }

func (f *Filter) rows(states ssm.States[float64]) []float64 {
	values, _ := states.Raw()
	return values[:f.shape.Width()*exact.Lanes]
}

// Step implements exact.Recursion.
func (f *Filter) Step(t int, logLikelihood []float64) {
	f.step.Time, f.step.Parents, f.step.States = t, f.step.States, f.step.Parents
	copy(f.history.At(t), f.rows(f.step.Parents))
	f.batch.Move(&f.step, nil)
	f.batch.Weigh(&f.step, f.logs)
	kernel.Map(kernel.OpAdd, logLikelihood, logLikelihood, f.logs)
}

// Carried implements exact.Recursion.
func (f *Filter) Carried() []float64 { return f.rows(f.step.States) }

// at returns the particles of time t.
func (f *Filter) at(t int) []float64 {
	if t == f.step.Time {
		return f.Carried()
	}
	return f.history.At(t + 1)
}

// DrawPaths implements exact.Recursion.
func (f *Filter) DrawPaths(path ssm.States[float64], _ *random.Stream) {
	for t := range f.steps {
		for c := range f.shape.Columns {
			copy(path.Column(c)[t*exact.Lanes:], f.at(t)[c*exact.Lanes:][:exact.Lanes])
		}
	}
}

type atom struct{ exact.Cloud }

func (*atom) Normal(int) (mean, sd float64, ok bool)      { return 0, 0, false }
func (a *atom) Particles(int, *random.Stream) exact.Cloud { return a.Cloud }

// Filtered implements exact.Recursion.
func (f *Filter) Filtered(t, lane int) exact.Law {
	for c := range f.shape.Width() {
		f.atom.States.Column(c)[0], f.atom.Parents.Column(c)[0] = f.at(t)[c*exact.Lanes+lane], f.history.At(t)[c*exact.Lanes+lane]
	}
	return &f.atom
}

// Smoothed implements exact.Recursion.
func (f *Filter) Smoothed(visit func(int, exact.Law)) {
	for t := f.steps - 1; t >= 0; t-- {
		visit(t, f.Filtered(t, 0))
	}
}
