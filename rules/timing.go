package rules

import (
	"runtime"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/sys/resources"
)

// Timing holds the CPU seconds that the passes of some batches took. Unlike all
// else in Sums, it differs from run to run.
type Timing struct {
	Batches int
	Forward float64
	// Backward has an element for each rule.
	Backward []float64
}

func (t *Timing) add(other Timing) {
	if other.Batches == 0 {
		return
	}
	if t.Batches == 0 {
		t.Backward = make([]float64, len(other.Backward))
	}
	t.Batches, t.Forward = t.Batches+other.Batches, t.Forward+other.Forward
	floats.Add(t.Backward, other.Backward)
}

// sweepSeconds returns the cost of one replicate's forward pass and one rule's backward pass.
func (t Timing) sweepSeconds(rule int) float64 {
	return (t.Forward + t.Backward[rule]) / float64(t.Batches*BatchSize)
}

// A stopwatch times some of a worker's batches, as reading the clock is a system call.
type stopwatch struct {
	Timing
	seen    int
	running bool
	last    time.Duration
}

// start begins a batch, and stop ends it.
func (s *stopwatch) start() {
	const every = 8
	s.seen++
	if s.seen == 2 {
		// The first batch paid for touching the workspace.
		s.Batches, s.Forward = 0, 0
		clear(s.Backward)
	}
	s.running = s.seen <= every || s.seen%every == 0
	if s.running {
		runtime.LockOSThread()
		s.Batches++
		s.skip()
	}
}

func (s *stopwatch) stop() {
	if s.running {
		runtime.UnlockOSThread()
	}
}

// lap adds the time since the last lap or skip to seconds.
func (s *stopwatch) lap(seconds *float64) {
	before := s.last
	s.skip()
	*seconds += (s.last - before).Seconds()
}

func (s *stopwatch) skip() {
	if s.running {
		s.last = resources.ThreadTime()
	}
}
