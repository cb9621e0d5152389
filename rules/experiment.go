// Package rules compares the selection rules of conditional SMC on any model, by
// the experiment of A. Corenflos, "Metropolized backward sampling for
// conditional sequential Monte Carlo".
//
// A replicate simulates states and data from the model, so that the states are
// an exact draw from their posterior. It runs one forward pass with them as the
// reference, and applies every rule to those same particles. At each time it
// records whether the path moved to another particle (the update rate) and the
// squared distance that it moved (the expected squared jump distance, ESJD).
package rules

import (
	"context"
	"fmt"
	"sync"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/ssm"
)

// BatchSize is the number of replicates that run side by side. Replicates are
// numbered from 0, and each has random streams of its own.
const BatchSize = 16

// An Experiment is a model with options that it can run.
type Experiment struct {
	Design
	// Reasons explains what was chosen for the user.
	Reasons []string

	model   ssm.Model[float64]
	options Options
	forward csmc.ForwardOptions
}

// New returns an experiment, or says what is wrong with the options. The model's
// batches must be ssm.Simulators. Its Columns are the states whose jumps count.
func New(model ssm.Model[float64], options Options) (*Experiment, error) {
	e := &Experiment{model: model, options: options.withDefaults()}
	if err := e.options.check(); err != nil {
		return nil, err
	}
	if err := e.choose(); err != nil {
		return nil, err
	}
	if err := e.checkMemory(); err != nil {
		return nil, err
	}
	// A small worker refuses whatever a large one would.
	if _, err := e.newWorker(leastParticles); err != nil {
		return nil, err
	}
	return e, nil
}

// Run runs all the replicates.
func (e *Experiment) Run(ctx context.Context) (*Result, error) {
	sums, err := e.RunBatches(ctx, 0, e.Batches())
	if err != nil {
		return nil, err
	}
	return sums.Result()
}

// RunBatches runs batches from to to-1. However the batches are split between
// calls, their merged sums give the same result as Run, bit for bit.
func (e *Experiment) RunBatches(ctx context.Context, from, to int) (*Sums, error) {
	if from < 0 || from > to || to > e.Batches() {
		return nil, fmt.Errorf("batches %d to %d are not among the %d of this experiment", from, to-1, e.Batches())
	}
	sums := &Sums{Design: e.Design, Parts: make([]Part, len(e.Particles))}
	for k, particles := range e.Particles {
		if err := e.runPart(ctx, &sums.Parts[k], particles, from, to); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func (e *Experiment) runPart(ctx context.Context, part *Part, particles, from, to int) error {
	var (
		workers     = make([]*worker, min(parallel.Threads(e.options.Threads), to-from))
		stage       = fmt.Sprintf("%d particles", particles)
		mutex       sync.Mutex
		done, total = 0, min(to*BatchSize, e.Replicates) - from*BatchSize
	)
	e.options.Progress.Tell(stage, 0, total)
	err := parallel.Each(len(workers), to-from, func(k, batch int) (err error) {
		if workers[k] == nil {
			workers[k], err = e.newWorker(particles)
			if err != nil {
				return err
			}
		}
		block, err := workers[k].run(ctx, from+batch)
		if err != nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		done += block.Replicates + block.Failed
		e.options.Progress.Tell(stage, done, total)
		return part.add(block)
	})
	for _, w := range workers {
		if w != nil {
			part.Timing.add(w.watch.Timing)
		}
	}
	return err
}
