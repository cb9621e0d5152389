package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/rules"
)

// runBatches runs this shard's batches of replicates, from where it left off and with checkpoints.
func (o *output) runBatches(batches int, run func(*runfolder.Batches) error) (*runfolder.Batches, error) {
	first, end, err := o.Shard.share(batches, "batches of replicates")
	if err != nil {
		return nil, err
	}
	done, err := o.savedBatches(first)
	if err != nil {
		return nil, err
	}
	// Threads wait for each other at the end of a round, so it must hold many batches.
	const firstRound, mostGrowth, batchesPerThread = 16, 8, 4
	perRound, least, due := firstRound, batchesPerThread*parallel.Threads(0), time.Now().Add(o.interval())
	for done.To < end {
		began, next := time.Now(), &runfolder.Batches{From: done.To, To: min(done.To+max(perRound, least), end)}
		if err = run(next); err != nil {
			break
		}
		if err := done.Append(next); err != nil {
			return nil, err
		}
		aim := max(o.interval()/2, 100*time.Millisecond)
		perRound = int(float64(next.To-next.From) * min(float64(aim)/float64(time.Since(began)+1), mostGrowth))
		began = time.Now()
		if done.To < end && !began.Before(due) {
			if err := o.checkpoint(runfolder.State{Batches: done}); err != nil {
				return nil, err
			}
			due = chains.NextCheckpoint(began, o.interval())
		}
	}
	return done, cmp.Or(err, o.checkpoint(runfolder.State{Batches: done}))
}

// savedBatches joins what has been run already.
func (o *output) savedBatches(first int) (*runfolder.Batches, error) {
	done := &runfolder.Batches{From: first, To: first}
	for _, checkpoint := range o.env.replay.saved() {
		if checkpoint.Batches == nil {
			return nil, errors.New("the checkpoint holds no replicates")
		}
		if err := done.Append(checkpoint.Batches); err != nil {
			return nil, err
		}
	}
	if done.To > first && o.env.replay.resumes {
		o.env.note(fmt.Sprintf("continuing after batch %d of the replicates", done.To))
	}
	return done, nil
}

// ruleSums runs an experiment, or this shard of it.
func (o *output) ruleSums(experiment *rules.Experiment, replicates count) (*rules.Sums, error) {
	if o.folder == nil {
		return experiment.RunBatches(o.env.ctx, 0, experiment.Batches())
	}
	if err := o.Shard.checkReplicates(replicates); err != nil {
		return nil, err
	}
	done, err := o.runBatches(experiment.Batches(), func(b *runfolder.Batches) (err error) {
		o.progress.tell("replicates", b.From*rules.BatchSize, experiment.Replicates)
		b.Sums, err = experiment.RunBatches(o.env.ctx, b.From, b.To)
		return err
	})
	if err != nil {
		return nil, err
	}
	return done.Sums, nil
}

// tellBatches shows an experiment's own progress, unless that starts afresh with each round.
func (o *output) tellBatches(stage string, done, total int) {
	if o.folder == nil {
		o.progress.tell(stage, done, total)
	}
}

// filterSchedule is nil for replicates that are neither saved nor split.
func (o *output) filterSchedule(replicates count) (filtering.Schedule, error) {
	if err := o.Shard.checkReplicates(replicates); err != nil || o.folder == nil || replicates == 0 {
		return nil, err
	}
	if _, _, err := o.Shard.share(int(replicates), "replicates"); err != nil {
		return nil, err
	}
	return func(batches int, run func(from, to int) ([]float64, error)) ([]float64, error) {
		done, err := o.runBatches(batches, func(b *runfolder.Batches) (err error) {
			b.LogLikelihoods, err = run(b.From, b.To)
			return err
		})
		if err != nil {
			return nil, err
		}
		return done.LogLikelihoods, nil
	}, nil
}
