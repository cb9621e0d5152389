// Package ledger gives checkpoints and shards to a method that is a sequence of stages,
// each of independent tasks whose random numbers are keyed.
//
// It saves only what the tasks returned. A resumed method runs again from its beginning
// and finds those results in place, so it needs no saved state of its own.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// A Task returns the same numbers whenever it is given the same key, whose Part is free for its use.
type Task func(index int, key random.Key) ([]float64, error)

// A Ledger runs one stage at a time.
type Ledger struct {
	ctx     context.Context
	options sampling.Options
	stage   int

	mutex sync.Mutex
	done  map[place][]float64
	due   time.Time
}

type place struct{ stage, index int }

// New takes Seed, Threads, Shard, Progress and the options of checkpoints.
func New(ctx context.Context, options sampling.Options) *Ledger {
	l := &Ledger{ctx: ctx, options: options, done: map[place][]float64{}, due: time.Now().Add(options.CheckpointEvery)}
	if options.Resume != nil {
		for _, task := range options.Resume.Tasks {
			l.done[place{task.Stage, task.Index}] = task.Result
		}
	}
	return l
}

// Within returns a ledger for stages inside a task. It has one thread, and saves nothing.
func Within(ctx context.Context, key random.Key) *Ledger {
	return New(ctx, sampling.Options{Seed: random.NewLanes(1, key).Uint64(), Threads: 1})
}

// Context returns the context that the tasks should heed.
func (l *Ledger) Context() context.Context { return l.ctx }

// Random returns a stream for what is drawn between stages.
func (l *Ledger) Random() *random.Stream {
	l.stage++
	return random.NewLanes(1, l.key(0))
}

// key leaves a chain for each lane, as a stream of lanes takes the chains that follow its key's.
func (l *Ledger) key(index int) random.Key {
	return random.Key{Seed: l.options.Seed, Purpose: purpose.Tasks, Block: uint64(l.stage), Chain: uint64(index) * kernel.Width}
}

// Run returns the results of a stage of that many tasks. They must not be changed.
func (l *Ledger) Run(phase string, count int, task Task) ([][]float64, error) {
	return l.run(phase, 0, count, task)
}

// Split is Run for the stage that shards share out. A shard runs its own tasks, and ends with sampling.ErrShardDone.
func (l *Ledger) Split(phase string, count int, task Task) ([][]float64, error) {
	from, to := l.options.Shard.Range(count)
	results, err := l.run(phase, from, to, task)
	if err == nil && l.options.Shard.Count > 1 {
		return nil, cmp.Or(l.Save(), sampling.ErrShardDone)
	}
	return results, err
}

func (l *Ledger) run(phase string, from, to int, task Task) ([][]float64, error) {
	l.stage++
	results := make([][]float64, to-from)
	var pending []int
	for index := from; index < to; index++ {
		var found bool
		if results[index-from], found = l.done[place{l.stage, index}]; !found {
			pending = append(pending, index)
		}
	}
	finished := len(results) - len(pending)
	l.options.Progress.Tell(phase, finished, len(results))
	err := parallel.Each(l.options.Threads, len(pending), func(_, k int) error {
		index := pending[k]
		result, err := task(index, l.key(index))
		if err := cmp.Or(l.ctx.Err(), err); err != nil {
			return err
		}
		l.mutex.Lock()
		defer l.mutex.Unlock()
		results[index-from], finished = result, finished+1
		l.options.Progress.Tell(phase, finished, len(results))
		if l.options.Checkpoint == nil {
			return nil
		}
		l.done[place{l.stage, index}] = result
		if time.Now().Before(l.due) {
			return nil
		}
		return l.Save()
	})
	if err != nil && errors.Is(err, l.ctx.Err()) {
		return nil, cmp.Or(l.Save(), err)
	}
	return results, err
}

// Save makes a checkpoint, if the options ask for them.
func (l *Ledger) Save() error {
	if l.options.Checkpoint == nil {
		return nil
	}
	began := time.Now()
	defer func() { l.due = chains.NextCheckpoint(began, l.options.CheckpointEvery) }()
	return l.options.Checkpoint(&sampling.Checkpoint{Tasks: l.Tasks()})
}

// Tasks returns what a checkpoint holds, in order.
func (l *Ledger) Tasks() (tasks []sampling.Task) {
	inOrder := func(a, b place) int { return cmp.Or(a.stage-b.stage, a.index-b.index) }
	for _, at := range slices.SortedFunc(maps.Keys(l.done), inOrder) {
		tasks = append(tasks, sampling.Task{Stage: at.stage, Index: at.index, Result: l.done[at]})
	}
	return tasks
}
