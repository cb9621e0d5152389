package chains

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// slowClock makes every reading of the clock a second later, so that each iteration seems long.
func slowClock(t *testing.T) {
	clock := time.Now()
	now = func() time.Time {
		clock = clock.Add(time.Second)
		return clock
	}
	t.Cleanup(func() { now = time.Now })
}

// A cutWalk cancels its run in the middle of one draw, and spoils its values, as a sampler may.
type cutWalk struct {
	*walk
	block  uint64
	cancel func()
	// after counts the draws that began once the run was cancelled.
	after *int
}

func (w cutWalk) Draw(ctx context.Context, key random.Key) error {
	if ctx.Err() != nil {
		*w.after++
	}
	if key.Block != w.block || key.Chain != GroupSize {
		return w.walk.Draw(ctx, key)
	}
	w.cancel()
	if ctx.Err() != nil {
		clear(w.values)
	}
	return ctx.Err()
}

func TestALongIterationIsCutShortAndTheRunResumes(t *testing.T) {
	const whole = 40
	options := sampling.Options{Seed: 5, Chains: 24, Draws: 60, Threads: 1, Quantiles: true}
	want := fingerprint(run(t, walks(0.8), options))
	shorter := options
	shorter.Draws = whole
	wantSoFar := fingerprint(run(t, walks(0.8), shorter))

	slowClock(t)
	ctx, cancel := context.WithCancel(t.Context())
	method, after := walks(0.8), 0
	method.Packs = false // so that one group has moved, one is cut, and one has not begun
	method.New = func(lanes, warmup int) (Sampler, error) {
		sampler, err := walks(0.8).New(lanes, warmup)
		return cutWalk{sampler.(*walk), whole, cancel, &after}, err
	}
	var state sampling.Checkpoint
	options.Checkpoint, options.CheckpointEvery = saveTo(&state), time.Hour
	partial, err := Run(ctx, method, options)
	if !errors.Is(err, context.Canceled) || after != 0 || state.Drawn != whole {
		t.Fatalf("got %v, with %d draws saved and %d begun after the interrupt", err, state.Drawn, after)
	}
	if fingerprint(partial) != wantSoFar {
		t.Error("the draws so far are not those of a shorter run")
	}
	options.Resume = new(state)
	if fingerprint(run(t, walks(0.8), options)) != want {
		t.Error("the resumed run differs from an unbroken one")
	}
}

func TestProgressForeseesTheLengthAndChangesNoDraw(t *testing.T) {
	options := sampling.Options{Seed: 6, ESS: 2000}
	want := run(t, walks(0.9), options)

	slowClock(t)
	var phases []string
	var halfway, verdicts int
	options.Interim = func(summary.Verdict) { verdicts++ }
	options.Progress = func(phase string, done, total int) {
		phases = slices.Compact(append(phases, phase))
		if phase == summary.Sampling && done <= want.Draws/2 {
			halfway = total
		}
	}
	if fingerprint(run(t, walks(0.9), options)) != fingerprint(want) {
		t.Error("watching the run changed it")
	}
	if !slices.Equal(phases, []string{summary.Starting, summary.WarmingUp, summary.Sampling, summary.Summarising}) {
		t.Errorf("the phases were %q", phases)
	}
	if halfway < 2*want.Draws/3 || halfway > 3*want.Draws/2 {
		t.Errorf("halfway through %d draws, %d were expected", want.Draws, halfway)
	}
	// The run tests its convergence only a few times.
	if verdicts < 20 {
		t.Errorf("%d verdicts were told", verdicts)
	}
}
