package propagate

import (
	"errors"
	"math"

	"github.com/mote/mote/ssm"
)

// Failures remembers which chains have failed, and enough to explain why.
// Noting a failure allocates nothing, as a sampler may just reject and go on.
type Failures[S any] struct {
	explainer ssm.Explainer[S]
	chains    []failure[S]
	count     int
}

type failure[S any] struct {
	time          int
	cause         error
	parent, state []S
}

// NewFailures returns a record of no failures.
func NewFailures[S any](shape ssm.Shape, batch ssm.Batch[S], lanes int) *Failures[S] {
	f := &Failures[S]{chains: make([]failure[S], lanes)}
	f.explainer, _ = batch.(ssm.Explainer[S])
	for lane := range f.chains {
		f.chains[lane].parent, f.chains[lane].state = make([]S, shape.Width()), make([]S, shape.Columns)
	}
	return f
}

// Clear forgets all failures.
func (f *Failures[S]) Clear() {
	for lane := range f.chains {
		f.chains[lane].cause = nil
	}
	f.count = 0
}

// Count returns the number of chains that have failed.
func (f *Failures[S]) Count() int { return f.count }

// Cause returns the cause of a chain's failure, or nil.
func (f *Failures[S]) Cause(lane int) error { return f.chains[lane].cause }

// Note records a chain's first failure, at element state of states, whose
// parent is element parent of previous.
func (f *Failures[S]) Note(t, lane int, cause error, previous ssm.States[S], parent int, states ssm.States[S], state int) {
	chain := &f.chains[lane]
	if chain.cause != nil {
		return
	}
	f.count++
	chain.time, chain.cause = t, cause
	for column := range chain.state {
		chain.state[column] = states.Column(column)[state]
	}
	for column := 0; t > 0 && column < len(chain.parent); column++ {
		chain.parent[column] = previous.Column(column)[parent]
	}
}

// Err returns a chain's *ssm.Failure, or nil. The batch must still have the
// parameters with which it failed.
func (f *Failures[S]) Err(lane int) error {
	chain := f.chains[lane]
	if chain.cause == nil {
		return nil
	}
	err := &ssm.Failure{Time: chain.time, Cause: chain.cause, Lane: lane}
	if chain.time == 0 {
		chain.parent = nil
	}
	if f.explainer != nil {
		err.Detail = f.explainer.Explain(chain.time, lane, chain.parent, chain.state)
	}
	return err
}

// First returns the failure of the first chain that has one.
func (f *Failures[S]) First() error {
	for lane := 0; f.count > 0; lane++ {
		if err := f.Err(lane); err != nil {
			return err
		}
	}
	return nil
}

// Diagnose finds what is wrong with one chain's log weights, and a particle
// that shows it. A particle whose weight was already zero, by earlier (which
// may be nil), stays at zero whatever the model made of it; if that mends the
// weights, the cause is nil.
func Diagnose(logs, earlier []float64, lane, lanes int) (particle int, cause error) {
	particle, cause = lane, ssm.ErrZeroWeights
	for k := lane; k < len(logs); k += lanes {
		switch {
		case earlier != nil && math.IsInf(earlier[k], -1):
			logs[k] = earlier[k]
		case !(logs[k] < math.Inf(1)):
			return k, ssm.ErrNotANumber
		case math.IsInf(logs[k], -1):
			particle = k
		default:
			cause = nil
		}
	}
	return particle, cause
}

// Level makes one chain's weights equal, so that a failed chain keeps yielding
// valid indices beside its neighbours.
func Level(logs []float64, lane, lanes int) {
	for k := lane; k < len(logs); k += lanes {
		logs[k] = 0
	}
}

// IsFailure reports whether a step ended because its particles died or were not valid, which an estimate of a likelihood survives.
func IsFailure(err error) bool {
	return errors.Is(err, ssm.ErrZeroWeights) || errors.Is(err, ssm.ErrNotANumber)
}
