package collapsed

import (
	"errors"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/sys/sealed"
	"github.com/mote/mote/ssm"
)

// A Stream is Describe's filter, one time at a time. Its States hold only the last.
type Stream struct {
	*describer
	time    int
	failure error
}

// NewStream returns a stream before its first step.
func NewStream(solver *exact.Solver, options Options) *Stream {
	s := &Stream{describer: newDescriber(solver, options, 1)}
	s.filter.Remember(exact.Present)
	return s
}

// Time returns the number of steps taken.
func (s *Stream) Time() int { return s.time }

// Step returns the next time's share of the log-likelihood, and its law.
func (s *Stream) Step() (increment float64, law exact.Law, err error) {
	if s.failure != nil {
		return 0, nil, s.failure
	}
	f := s.filter
	clear(f.logLikelihood)
	f.Step(s.time, f.logLikelihood)
	increment = f.logLikelihood[0]
	switch {
	case math.IsInf(increment, -1):
		s.failure = &ssm.Failure{Time: s.time, Cause: ssm.ErrZeroWeights}
	case !(increment < math.Inf(1)):
		s.failure = &ssm.Failure{Time: s.time, Cause: ssm.ErrNotANumber, Detail: s.blame()}
	default:
		law = f.Filtered(s.time, 0)
		s.record(s.time, law)
		s.time, s.LogLikelihood = s.time+1, s.LogLikelihood+increment
	}
	return increment, law, s.failure
}

// blame looks for an invalid statement with the states at their last medians,
// as the rows that a particle filter would need to find it are gone.
func (s *Stream) blame() error {
	explainer, ok := s.filter.Batch.(ssm.Explainer[float64])
	if !ok {
		return nil
	}
	shape := s.filter.model.Shape()
	values := make([]float64, shape.Width())
	for state, earlier := range shape.Earlier {
		for _, column := range append([]int{state}, earlier...) {
			if median := s.States[state].Q50[0]; !math.IsNaN(median) {
				values[column] = median
			}
		}
	}
	return explainer.Explain(s.time, 0, values, values[:shape.Columns])
}

func savedKind() sealed.Kind { return sealed.Kind{Name: "mote exact filter", Version: 1} }

type savedStream struct {
	Time, Draws   int
	LogLikelihood float64
	Random        []byte
	Tables        [][]float64
}

func (s *Stream) tables() [][]float64 {
	if saver, ok := s.filter.Recursion.(exact.Saver); ok {
		return saver.Save()
	}
	return [][]float64{s.filter.Carried()}
}

// MarshalBinary saves all that later steps need of the filter.
func (s *Stream) MarshalBinary() ([]byte, error) {
	random, err := s.rng.MarshalBinary()
	if err = errors.Join(err, s.failure); err != nil {
		return nil, err
	}
	return sealed.Encode(savedKind(), savedStream{s.time, s.draws, s.LogLikelihood, random, s.tables()})
}

// UnmarshalBinary makes the stream continue as the saved one would have.
func (s *Stream) UnmarshalBinary(data []byte) error {
	saved, err := sealed.Decode[savedStream](savedKind(), data)
	if err != nil {
		return err
	}
	if own := s.tables(); saved.Draws != s.draws || len(own) != len(saved.Tables) || len(own[0]) != len(saved.Tables[0]) {
		return errors.New("the exact filter was saved with another model or other options")
	}
	if saver, ok := s.filter.Recursion.(exact.Saver); ok {
		saver.Restore(saved.Tables)
	} else {
		copy(s.filter.Carried(), saved.Tables[0])
	}
	s.time, s.LogLikelihood, s.failure = saved.Time, saved.LogLikelihood, nil
	return s.rng.UnmarshalBinary(saved.Random)
}
