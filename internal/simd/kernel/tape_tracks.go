package kernel

import "unsafe"

// A track is a table that moves on with each step, and the arguments that lie in it.
type track struct {
	// table returns the table, its length, and the index at which a step's row begins.
	table func(step int) (first unsafe.Pointer, words, row int)
	width int
	users []user
}

// A user is an argument that lies so many words after the row of its step.
type user struct {
	*argument
	offset int
}

// Follow tells the tape that any argument within a table lies width values, of eight
// bytes each, further on at each later step. table returns it, and which row a step has.
// It may return other values for each Play, if they have a row for all its steps.
func Follow[T any](t *Tape, width int, table func(step int) (values []T, row int)) {
	t.tracks = append(t.tracks, &track{width: width, table: func(step int) (unsafe.Pointer, int, int) {
		values, row := table(step)
		return start(values), len(values), row * width
	}})
}

func (k *track) row(step int) unsafe.Pointer {
	first, _, row := k.table(step)
	return unsafe.Add(first, 8*row)
}

func (k *track) point(row unsafe.Pointer) {
	for _, u := range k.users {
		u.at = unsafe.Add(row, 8*u.offset)
	}
}

// adopt takes the arguments that lie within words of first, where the recorded step's row begins at row.
func (k *track) adopt(arguments []*argument, first unsafe.Pointer, words, row, stride int) {
	for _, a := range arguments {
		if word := (uintptr(a.at) - uintptr(first)) / 8; word < uintptr(words) {
			a.stride, k.users = stride, append(k.users, user{a, int(word) - row})
		}
	}
}

// link finds the track of each argument that has one.
func (t *Tape) link(step int) {
	var arguments []*argument
	for c := range t.calls {
		for k := range t.calls[c].arguments {
			arguments = append(arguments, &t.calls[c].arguments[k])
		}
	}
	for _, k := range t.tracks {
		first, words, row := k.table(step)
		k.adopt(arguments, first, words, row, t.direction*k.width)
	}
	for _, s := range []*supply{&t.uniforms, &t.normals} {
		before := 0
		for _, taken := range s.taken {
			s.adopt(arguments, start(taken), len(taken), -before, s.count)
			before += len(taken)
		}
	}
}

// Draws is a source of random numbers, such as a random.Stream.
type Draws interface {
	Uniforms(n int) []float64
	Normals(n int) []float64
}

// A supply stands in for one kind of draws while a tape records. A step takes count of them.
type supply struct {
	track
	taken [][]float64
	count int
}

func (s *supply) take(n int) []float64 {
	s.taken, s.count = append(s.taken, Aligned[float64](n + Width)[:n]), s.count+n
	return s.taken[len(s.taken)-1]
}

// Uniforms and Normals stand in for the draws of the step being recorded. Neither may be within an If.
func (t *Tape) Uniforms(n int) []float64 { return t.uniforms.take(n) }
func (t *Tape) Normals(n int) []float64  { return t.normals.take(n) }
