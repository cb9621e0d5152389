package vm

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// CompileLoop is CompileFused for the body of a Loop. It takes no draws.
func CompileLoop(outputs []Output, place func(*expr.Node) (Place, bool)) *Code {
	return allocate(inRuns(schedule(lower(outputs, place, true))))
}

// inRuns reorders instructions so that many in a row share their op. It is list
// scheduling: the op of the instruction with the longest way to go comes next, and
// takes every instruction that is ready for it.
func inRuns(order []*value) []*value {
	readers, waiting, height := map[*value][]*value{}, map[*value]int{}, map[*value]int{}
	for _, v := range slices.Backward(order) {
		for _, operand := range v.operands {
			if operand.computed {
				readers[operand], height[operand] = append(readers[operand], v), max(height[operand], height[v]+1)
				waiting[v]++
			}
		}
	}
	var ready [kernel.OpCount][]*value
	var tallest [kernel.OpCount]int
	enter := func(v *value) { ready[v.op], tallest[v.op] = append(ready[v.op], v), max(tallest[v.op], height[v]+1) }
	for _, v := range order {
		if waiting[v] == 0 {
			enter(v)
		}
	}
	runs := make([]*value, 0, len(order))
	for len(runs) < len(order) {
		op := slices.Index(tallest[:], slices.Max(tallest[:]))
		for k := 0; k < len(ready[op]); k++ {
			v := ready[op][k]
			runs = append(runs, v)
			for _, reader := range readers[v] {
				if waiting[reader]--; waiting[reader] == 0 {
					enter(reader)
				}
			}
		}
		ready[op], tallest[op] = ready[op][:0], 0
	}
	return runs
}

// A Loop runs Code on one row at a time, for one goroutine, so that each step
// may read what earlier ones wrote.
type Loop struct {
	memory []float64
	// pieces end at the operations that have no kernel, if there are any.
	pieces []piece
}

type piece struct {
	kernel.Recurrence
	scalars []scalarStep
}

type scalarStep struct {
	node *expr.Node
	// tracks holds the output, then the inputs.
	tracks []kernel.Track
	args   []float64
}

// LoopRoom returns the number of values that a Loop needs for itself.
func (c *Code) LoopRoom(lanes int) int { return c.registers*lanes + len(c.constants) }

// Loop returns a loop for a multiple of kernel.Width lanes. All its values lie in
// memory: its own from room on, and each Place on the track that locate gives.
func (c *Code) Loop(lanes int, memory []float64, room int, locate func(Place) kernel.Track) *Loop {
	l := &Loop{memory: memory, pieces: make([]piece, 1)}
	constants := room + c.registers*lanes
	copy(memory[constants:], c.constants)
	track := func(at location, lane int) kernel.Track {
		switch at.kind {
		case register:
			return kernel.Track{Offset: room + at.Offset*lanes + lane}
		case constant:
			return kernel.Track{Offset: constants + at.Offset*kernel.Width}
		}
		found := locate(at.Place)
		return kernel.Track{Offset: found.Offset + lane, Stride: found.Stride}
	}
	for _, s := range c.steps {
		for lane := 0; lane < lanes; lane += kernel.Width {
			tracks := []kernel.Track{track(s.out, lane)}
			for _, in := range s.in {
				tracks = append(tracks, track(in, lane))
			}
			l.add(s, tracks)
		}
	}
	return l
}

func (l *Loop) add(s step, tracks []kernel.Track) {
	last := &l.pieces[len(l.pieces)-1]
	switch {
	case s.scalar != nil:
		last.scalars = append(last.scalars, scalarStep{s.scalar, tracks, make([]float64, len(s.in))})
	case last.scalars != nil:
		l.pieces = append(l.pieces, piece{})
		l.add(s, tracks)
	default:
		last.Append(s.op, tracks...)
	}
}

// Run makes that many steps. The caller vouches that every track stays in memory.
func (l *Loop) Run(steps int) {
	if first := &l.pieces[0]; first.scalars == nil {
		first.Run(l.memory, 0, steps)
		return
	}
	for t := range steps {
		for k := range l.pieces {
			l.pieces[k].Run(l.memory, t, t+1)
			for _, s := range l.pieces[k].scalars {
				s.run(l.memory, t)
			}
		}
	}
}

func (s scalarStep) run(memory []float64, t int) {
	for lane := range kernel.Width {
		for k, in := range s.tracks[1:] {
			s.args[k] = memory[in.Offset+t*in.Stride+lane]
		}
		memory[s.tracks[0].Offset+t*s.tracks[0].Stride+lane] = s.node.Compute(s.args)
	}
}
