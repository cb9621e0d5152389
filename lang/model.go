package lang

import (
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/ssm"
)

// The compiler's types are embedded, so that samplers and the command find what only they use, such
// as an exact filter. The methods declared in this package are the API; anything else may change.
type (
	compiledModel = compile.Model
	compiledFeed  = compile.Feed
	unit          = ir.Unit
)

// A Model is a compiled model with its data. It has a column for each state, in the order
// of the text, and may be shared between goroutines. It is an [ssm.Bayesian] and an
// [ssm.Forecaster]; [ssm.Abilities] lists what else it can do.
type Model struct{ *compiledModel }

// Steps returns the number of times. With a step statement these are more than the rows.
func (m *Model) Steps() int { return m.compiledModel.Steps() }

// Shape implements [ssm.Model].
func (m *Model) Shape() ssm.Shape { return m.compiledModel.Shape() }

// Batch implements [ssm.Model].
func (m *Model) Batch(lanes int) ssm.Batch[float64] { return m.compiledModel.Batch(lanes) }

// Prior returns the law of the parameters that Options.Set left unknown.
func (m *Model) Prior(lanes int) ssm.Prior { return m.compiledModel.Prior(lanes) }

// Proposal returns the proposal in use, which is not Auto.
func (m *Model) Proposal() Proposal { return Proposal(m.compiledModel.Proposal()) }

// NoDensity points at the line that leaves the model without a transition density.
// It is nil if the model has one.
func (m *Model) NoDensity() *Error {
	if cause := m.compiledModel.NoDensity(); cause != nil {
		return newError(cause, cause)
	}
	return nil
}

// A Group is one series of a panel: the times From <= t < To of its Model.
type Group struct {
	Name     string
	From, To int
}

// Groups returns the series of a panel, or nil.
func (m *Model) Groups() (groups []Group) {
	for _, group := range m.compiledModel.Groups() {
		groups = append(groups, Group(group))
	}
	return groups
}

// Times returns the time of each step, if the model reads the data's times or has a step.
func (m *Model) Times() []float64 { return m.compiledModel.Times() }

// ObservationsUsed counts the observations that the likelihood scores.
func (m *Model) ObservationsUsed() int { return m.compiledModel.ObservationsUsed() }

// Steered implements [ssm.Steerable]. It returns a *Model, or nil if this one cannot be steered.
func (m *Model) Steered(parameters []float64) ssm.Model[float64] {
	if steered, ok := m.compiledModel.Steered(parameters).(*compile.Model); ok {
		return &Model{steered}
	}
	return nil
}

// FutureNeeds implements [ssm.Forecaster].
func (m *Model) FutureNeeds() (ssm.Needs, error) { return m.compiledModel.FutureNeeds() }

// Future implements [ssm.Forecaster].
func (m *Model) Future(past ssm.Past, copies int, ahead ssm.Ahead) (ssm.Future, error) {
	return m.compiledModel.Future(past, copies, ahead)
}

// A Feed is a compiled model that is given its data a row at a time, for
// filtering.NewStream. It is an [ssm.Model] and an [ssm.Feeder], and serves one stream.
type Feed struct{ *compiledFeed }

// Steps is [ssm.Endless].
func (f *Feed) Steps() int { return f.compiledFeed.Steps() }

// Shape implements [ssm.Model].
func (f *Feed) Shape() ssm.Shape { return f.compiledFeed.Shape() }

// Batch implements [ssm.Model].
func (f *Feed) Batch(lanes int) ssm.Batch[float64] { return f.compiledFeed.Batch(lanes) }

// Columns names the values of a row. The last is "time" if the model reads that, or dt.
func (f *Feed) Columns() []string { return f.compiledFeed.Columns() }

// Feed takes the next row, in which NaN is a missing value. A stream calls it.
func (f *Feed) Feed(row []float64) error { return f.compiledFeed.Feed(row) }

// ObservationsUsed counts the observations that the rows so far have scored.
func (f *Feed) ObservationsUsed() int { return f.compiledFeed.ObservationsUsed() }

// MarshalBinary saves what later rows will read of the rows so far.
func (f *Feed) MarshalBinary() ([]byte, error) { return f.compiledFeed.MarshalBinary() }

// UnmarshalBinary restores what MarshalBinary saved of the same model.
func (f *Feed) UnmarshalBinary(data []byte) error { return f.compiledFeed.UnmarshalBinary(data) }
