package ssm

import "github.com/mote/mote/internal/simd/kernel"

// States is a table of values stored column by column. A row holds one
// element for each chain, side by side: particle i of chain c is element
// i*lanes + c. A path is stored the same way, with a row for each time.
//
// Every column that the engine hands to a model, weights included, has spare
// capacity up to a multiple of eight, which vector code may overwrite.
type States[S any] struct {
	// first is column 0, and the others lie in its capacity. Four words is the
	// most that the compiler keeps in registers, which is worth a fifth of a sweep.
	first  []S
	stride int
}

// NewStates returns a table with the given number of elements in each column.
func NewStates[S any](columns, length int) States[S] {
	return NewFrames[S](1, columns, length)[0]
}

// NewFrames returns tables of one size that lie together in memory.
func NewFrames[S any](count, columns, length int) []States[S] {
	stride := kernel.Padded(length)
	size := max(columns, 1) * stride
	// The spare vector lets a column be read from any element on.
	values := kernel.Aligned[S](count*size + kernel.Width)
	frames := make([]States[S], count)
	for k := range frames {
		frames[k] = States[S]{values[k*size:][:length], stride}
	}
	return frames
}

// Len returns the number of elements in a column.
func (s States[S]) Len() int { return len(s.first) }

// Column returns column c, which shares the table's memory.
func (s States[S]) Column(c int) []S { return s.first[c*s.stride : c*s.stride+len(s.first)] }

// Raw returns column 0, whose capacity holds the others, and their spacing.
func (s States[S]) Raw() (first []S, stride int) { return s.first, s.stride }

// Slice returns elements from to to-1 of every column, sharing their memory.
func (s States[S]) Slice(from, to int) States[S] { return States[S]{s.first[from:to], s.stride} }

// Copy sets the first columns of element to to those of element k of from.
func (s States[S]) Copy(to int, from States[S], k, columns int) {
	out, in := s.first[:cap(s.first)], from.first[:cap(from.first)]
	for range columns {
		out[to] = in[k]
		to, k = to+s.stride, k+from.stride
	}
}

// From is Slice from element k to the end. An empty table stays empty.
func (s States[S]) From(k int) States[S] { return s.Slice(min(k, s.Len()), s.Len()) }
