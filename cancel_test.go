package mote_test

import (
	"context"
	"errors"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Each job is cancelled from its Progress, in each of its phases, on a model that counts its work.
func TestEveryPhaseStopsSoonAfterItIsCancelled(t *testing.T) {
	const times, particles = 400, 64
	var moves int
	model := ssm.OneByOne[float64]{
		Times: times,
		First: func(rng *random.Stream) float64 { return rng.Normal() },
		Next: func(_ int, x float64, rng *random.Stream) float64 {
			moves++
			return x/2 + rng.Normal()
		},
		LogTransition: func(_ int, from, to float64) float64 { return -(to - from/2) * (to - from/2) / 2 },
		LogPotential:  func(_ int, x float64) float64 { return -x * x / 2 },
	}
	filter := func(ctx context.Context, progress summary.Progress) error {
		_, err := filtering.Run(ctx, model, filtering.Options{
			Particles: particles, Replicates: 20, Threads: 1, Progress: progress, Paths: func(summary.Draw) error { moves += times; return nil },
		})
		return err
	}
	sweep := func(ctx context.Context, progress summary.Progress) error {
		options := smooth.Options{Particles: 4, Sampling: smooth.Sampling{Chains: 8, Threads: 1, Progress: progress}}
		_, err := smooth.Run(ctx, model, options)
		return err
	}
	for phase, job := range map[string]func(context.Context, summary.Progress) error{
		"filtering": filter, "tracing paths": filter, "replicates": filter,
		summary.Pilot: sweep, summary.Starting: sweep, summary.WarmingUp: sweep, summary.Sampling: sweep,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := job(ctx, func(now string, _, _ int) {
			if now == phase && ctx.Err() == nil {
				moves = 0
				cancel()
			}
		})
		cancel()
		if !errors.Is(err, context.Canceled) || moves > 2*particles {
			t.Errorf("cancelled in the phase %q, a job made %d more moves and returned %v", phase, moves, err)
		}
	}
}
