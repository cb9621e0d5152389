package move

import (
	"encoding/gob"

	"github.com/mote/mote/internal/mcmc/chains"
)

// Savers is the chains.Saver of several parts, in order.
type Savers []chains.Saver

// Save implements chains.Saver.
func (s Savers) Save(group int, to *gob.Encoder) error {
	for _, part := range s {
		if err := part.Save(group, to); err != nil {
			return err
		}
	}
	return nil
}

// Load implements chains.Saver.
func (s Savers) Load(group int, from *gob.Decoder) error {
	for _, part := range s {
		if err := part.Load(group, from); err != nil {
			return err
		}
	}
	return nil
}

// ByGroup is the chains.Saver of a value for each group.
type ByGroup[T any] []T

// Save implements chains.Saver.
func (b ByGroup[T]) Save(group int, to *gob.Encoder) error { return to.Encode(b[group]) }

// Load implements chains.Saver.
func (b ByGroup[T]) Load(group int, from *gob.Decoder) error {
	b[group] = *new(T) // gob leaves alone the fields that were zero
	return from.Decode(&b[group])
}

func tables(lanes int, all ...[]float64) chains.Saver {
	return chains.Tables[float64]{Lanes: lanes, All: all}
}
