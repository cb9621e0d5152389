package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// patience is how often an idle worker looks for work before it sleeps: long
// enough to span the gap between two rounds, as waking a thread costs more.
const patience = 2000

// A Team is Each for rounds that are short and follow each other closely. A
// round allocates nothing. Its goroutines end on their own soon after the last.
type Team struct {
	helpers               []helper
	task                  func(worker, i int)
	count                 int
	unclaimed, unfinished atomic.Int64
	crash                 atomic.Pointer[string]
}

type helper struct {
	awake atomic.Bool
	run   func()
}

// NewTeam returns a team of that many workers. Whoever calls Each is worker 0.
func NewTeam(workers int) *Team {
	t := &Team{helpers: make([]helper, workers-1)}
	for k := range t.helpers {
		h := &t.helpers[k]
		h.run = func() {
			for idle := 0; idle < patience; idle++ {
				for t.work(k + 1) {
					idle = 0
				}
				runtime.Gosched()
			}
			h.awake.Store(false)
		}
	}
	return t
}

// Each calls task for i from 0 to count-1, and returns when all are done.
func (t *Team) Each(count int, task func(worker, i int)) {
	t.task, t.count = task, count
	t.unfinished.Store(int64(count))
	t.unclaimed.Store(int64(count))
	for k := range t.helpers {
		if h := &t.helpers[k]; h.awake.CompareAndSwap(false, true) {
			go h.run()
		}
	}
	for t.work(0) {
	}
	for idle := 0; t.unfinished.Load() > 0; idle++ {
		if runtime.Gosched(); idle > patience {
			time.Sleep(50 * time.Microsecond)
		}
	}
	if crash := t.crash.Swap(nil); crash != nil {
		panic(*crash)
	}
}

// work does one task, if one is left.
func (t *Team) work(worker int) bool {
	left := t.unclaimed.Load()
	if left > 0 && t.unclaimed.CompareAndSwap(left, left-1) {
		defer t.finish()
		t.task(worker, t.count-int(left))
	}
	return left > 0
}

func (t *Team) finish() {
	if cause := recover(); cause != nil {
		t.crash.Store(new(describePanic(cause)))
	}
	t.unfinished.Add(-1)
}

// describePanic keeps the stack of a panic that is to be raised on another goroutine.
func describePanic(cause any) string { return fmt.Sprintf("%v\n\n%s", cause, debug.Stack()) }
