package rules

import (
	"context"
	"errors"
	"fmt"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// largestJump keeps the sums of squares of jumps finite.
const largestJump = 1e120

var errHugeJump = fmt.Errorf("the mean squared jump is not a number below %g", largestJump)

// An outcome is what one rule did in each replicate of a batch. Its tables have
// a row of lanes for the average over time, and then one for each time.
type outcome struct{ updates, jumps []float64 }

func row[T any](table []T, k int) []T { return table[k*BatchSize:][:BatchSize] }

// A meter fills the outcomes of all rules from a finished forward pass.
type meter interface {
	measure(ctx context.Context, w *worker, key random.Key) error
}

// A worker runs batches with one number of particles, on one goroutine.
type worker struct {
	*Design
	simulator ssm.Simulator[float64]
	forward   *csmc.Forward[float64]
	meter     meter
	reference ssm.States[float64]
	rng       *random.Stream
	outcomes  []outcome
	watch     stopwatch
}

func (e *Experiment) newWorker(particles int) (*worker, error) {
	options := e.forward
	options.Particles = particles
	forward, err := csmc.NewForward(e.model, options)
	if err != nil {
		return nil, err
	}
	simulator, ok := forward.Batch().(ssm.Simulator[float64])
	if !ok {
		return nil, errors.New("the model cannot simulate its own data: its Batch must be an ssm.Simulator")
	}
	w := &worker{
		Design: &e.Design, simulator: simulator, forward: forward, reference: forward.NewPath(),
		rng: random.NewLanes(BatchSize, random.Key{}), watch: stopwatch{Timing: Timing{Backward: make([]float64, len(e.Rules))}},
	}
	for range e.Rules {
		size := (1 + e.Steps) * BatchSize
		w.outcomes = append(w.outcomes, outcome{kernel.Aligned[float64](size), kernel.Aligned[float64](size)})
	}
	if e.Exact {
		w.meter, err = newExactMeter(forward, e.options.Rules, e.model.Shape().Columns)
	} else {
		w.meter, err = e.newDrawingMeter(forward)
	}
	return w, err
}

func (w *worker) run(ctx context.Context, batch int) (Block, error) {
	if err := ctx.Err(); err != nil {
		return Block{}, err
	}
	// The data are the same for every number of particles, and every rule starts from the
	// same uniforms, so that no figure depends on what else is being compared.
	key := random.Key{Seed: w.Seed, Purpose: purpose.SimulatedData, Chain: uint64(batch * BatchSize)}
	w.rng.Reset(key)
	err := w.simulator.Simulate(w.reference, w.rng)
	spoiled, partly := errors.AsType[*ssm.SimulationFailure](err)
	if err != nil && !partly {
		return Block{}, err
	}
	w.watch.start()
	defer w.watch.stop()
	key.Purpose, key.Block = purpose.ForwardPass, uint64(w.forward.Particles)
	w.rng.Reset(key)
	if err := fatal(w.forward.Run(ctx, w.reference, w.rng)); err != nil {
		return Block{}, err
	}
	w.watch.lap(&w.watch.Forward)
	key.Purpose = purpose.BackwardPass
	if err := w.meter.measure(ctx, w, key); err != nil {
		return Block{}, err
	}
	return w.sum(batch, spoiled), nil
}

// fatal drops an error that ends only some replicates.
func fatal(err error) error {
	if _, some := errors.AsType[*ssm.Failure](err); some {
		return nil
	}
	return err
}

// sum adds up a batch. A replicate that failed under any rule is left out for
// all, so that they stay paired.
func (w *worker) sum(batch int, spoiled *ssm.SimulationFailure) Block {
	block := Block{First: batch, Count: 1, Cells: make([]Cell, 0, len(w.outcomes)*w.rows())}
	lanes := make([]int, 0, BatchSize)
	for lane := range min(BatchSize, w.Replicates-batch*BatchSize) {
		err := w.failure(lane, spoiled)
		if err == nil {
			lanes = append(lanes, lane)
			continue
		}
		block.Failed++
		if block.Failed == 1 {
			block.Failure = err.Error()
		}
	}
	block.Replicates = len(lanes)
	baseline := w.outcomes[w.Baseline]
	for _, o := range w.outcomes {
		for k := range w.rows() {
			block.Cells = append(block.Cells, Cell{
				momentsOf(row(o.updates, k), row(baseline.updates, k), lanes),
				momentsOf(row(o.jumps, k), row(baseline.jumps, k), lanes),
			})
		}
	}
	return block
}

func (w *worker) failure(lane int, spoiled *ssm.SimulationFailure) error {
	if spoiled != nil && spoiled.Failed[lane] {
		return spoiled
	}
	if err := w.forward.Err(lane); err != nil {
		return err
	}
	for _, o := range w.outcomes {
		if !(o.jumps[lane] < largestJump) {
			return errHugeJump
		}
	}
	return nil
}

// average sets a table's first row to the mean of the others.
func average(table []float64) {
	means, times := row(table, 0), table[BatchSize:]
	clear(means)
	kernel.SumRows(means, times)
	for lane := range means {
		means[lane] /= float64(len(times) / BatchSize)
	}
}
