package chains

import (
	"encoding/gob"
	"fmt"

	"github.com/mote/mote/ssm"
)

// A Saver writes, and reads back, all that later iterations need of one group:
// 0, or 1 for lanes 8 to 15.
type Saver interface {
	Save(group int, to *gob.Encoder) error
	Load(group int, from *gob.Decoder) error
}

// Tables is the Saver of state that lies in rows of Lanes values. It may be
// loaded into another number of lanes than it was saved from.
type Tables[T any] struct {
	Lanes int
	All   [][]T
}

// Save implements Saver.
func (t Tables[T]) Save(group int, to *gob.Encoder) error {
	width := min(t.Lanes, GroupSize)
	for _, table := range t.All {
		part := make([]T, 0, len(table)/t.Lanes*width)
		for k := group * width; k < len(table); k += t.Lanes {
			part = append(part, table[k:k+width]...)
		}
		if err := to.Encode(part); err != nil {
			return err
		}
	}
	return nil
}

// Load implements Saver.
func (t Tables[T]) Load(group int, from *gob.Decoder) error {
	width := min(t.Lanes, GroupSize)
	for _, table := range t.All {
		var part []T
		if err := from.Decode(&part); err != nil {
			return err
		}
		if want := len(table) / t.Lanes * width; len(part) != want {
			return fmt.Errorf("%d values were saved where %d are needed", len(part), want)
		}
		for k := group * width; k < len(table); k += t.Lanes {
			part = part[copy(table[k:k+width], part):]
		}
	}
	return nil
}

// PathTables returns the Saver of a path that has that many columns.
func PathTables[S any](path ssm.States[S], columns, lanes int) Tables[S] {
	t := Tables[S]{Lanes: lanes}
	for c := range columns {
		t.All = append(t.All, path.Column(c))
	}
	return t
}

// Unsaved is the Saver of a sampler that has nothing to keep, or is never resumed.
type Unsaved struct{}

// Save implements Saver.
func (Unsaved) Save(int, *gob.Encoder) error { return nil }

// Load implements Saver.
func (Unsaved) Load(int, *gob.Decoder) error { return nil }
