package filtering

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/sys/sealed"
)

type saver interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func streamKind() sealed.Kind { return sealed.Kind{Name: "mote stream", Version: 1} }

type savedStream struct {
	Time            int
	Method          Method
	Names, Observed []string
	Parts           [][]byte
	Watch           health.Watch
	Defensive       bool
}

func (s *Stream) savers() []saver {
	if s.feeder == nil {
		return []saver{s.stepper, s.predictor}
	}
	return []saver{s.feeder, s.stepper, s.predictor}
}

// MarshalBinary saves all that later rows need, in a format that has a version
// and a checksum.
func (s *Stream) MarshalBinary() ([]byte, error) {
	saved := savedStream{Time: s.time, Method: s.Method, Names: s.StateNames, Observed: s.Observed, Watch: *s.watch, Defensive: s.defensive}
	for _, part := range s.savers() {
		data, err := part.MarshalBinary()
		err = cmp.Or(s.failure, err)
		if err != nil {
			return nil, err
		}
		saved.Parts = append(saved.Parts, data)
	}
	return sealed.Encode(streamKind(), saved)
}

// UnmarshalBinary makes a new stream, of the same model and options, continue bit
// for bit as the saved one would have. After an error the stream is of no more use.
func (s *Stream) UnmarshalBinary(data []byte) error {
	if s.time > 0 || s.failure != nil {
		return errors.New("only a new stream can be restored")
	}
	saved, err := sealed.Decode[savedStream](streamKind(), data)
	if err == nil && saved.Method == Particle && (s.Method == Exact || s.defensive && !saved.Defensive) && s.beParticles != nil {
		err = s.beParticles() // it may be from a version that had no exact or defensive filter for this model
	}
	same := saved.Method == s.Method && saved.Defensive == s.defensive && slices.Equal(saved.Names, s.StateNames) && slices.Equal(saved.Observed, s.Observed) &&
		len(saved.Parts) == len(s.savers())
	if err == nil && !same {
		err = fmt.Errorf("the stream was saved with another model or other options: method %s, states %q, predictions of %q",
			saved.Method, saved.Names, saved.Observed)
	}
	for k, part := range s.savers() {
		if err == nil {
			err = part.UnmarshalBinary(saved.Parts[k])
		}
	}
	s.watch.Resume(saved.Watch)
	s.time, s.failure = saved.Time, err
	return err
}

func predictorKind() sealed.Kind { return sealed.Kind{Name: "mote predictor", Version: 1} }

type savedPredictor[S any] struct {
	Seed    uint64
	Parents [][]S
}

func (p *predictor[S]) MarshalBinary() ([]byte, error) {
	if p == nil {
		return nil, nil
	}
	saved := savedPredictor[S]{Seed: p.key.Seed}
	for c := range p.columns {
		saved.Parents = append(saved.Parents, p.parents.Column(c))
	}
	return sealed.Encode(predictorKind(), saved)
}

func (p *predictor[S]) UnmarshalBinary(data []byte) error {
	if p == nil {
		return nil
	}
	saved, err := sealed.Decode[savedPredictor[S]](predictorKind(), data)
	for c, column := range saved.Parents[:min(len(saved.Parents), p.columns)] { // predictions read no derived column
		if len(column) != p.parents.Len() {
			return errors.New("the stream was saved with another ESS")
		}
		copy(p.parents.Column(c), column)
	}
	p.key.Seed = saved.Seed
	return err
}
