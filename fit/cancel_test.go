package fit_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Work is counted in calls of the model. Each run is cancelled soon after it has reported a phase.
func TestEveryPhaseIsReportedAndNoticesCancellation(t *testing.T) {
	const times, wait = 40, 3000
	// One evaluation of a path's density, in eight lanes, takes this many.
	const mostAfter = 4 * 8 * times
	for _, c := range []struct {
		method fit.Method
		phase  string
	}{
		{fit.PGibbs, summary.Pilot}, {fit.PMMH, summary.Starting}, {fit.PMMH, summary.WarmingUp}, {fit.SMC2, "rows"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var phases []string
		calls := 0
		model := ssm.Unknown[float64]{
			Parameters: []ssm.Parameter{{Name: "mean", Prior: dist.Normal{SD: 1}}},
			Given: func(values []float64) ssm.OneByOne[float64] {
				mean := values[0]
				return ssm.OneByOne[float64]{
					Times: times, First: (*random.Stream).Normal, LogFirst: dist.Normal{SD: 1}.LogDensity,
					Next:          func(_ int, _ float64, rng *random.Stream) float64 { return rng.Normal() },
					LogTransition: func(_ int, _, next float64) float64 { return -next * next / 2 },
					LogPotential: func(_ int, x float64) float64 {
						if slices.Contains(phases, c.phase) {
							calls++
						}
						if calls == wait {
							cancel()
						}
						return -(x - mean) * (x - mean) / 20
					},
				}
			},
		}
		_, err := fit.Run(ctx, model, fit.Options{Method: c.method, Particles: 32, Sampling: fit.Sampling{
			Threads: 1, Progress: func(phase string, _, _ int) { phases = append(phases, phase) },
		}})
		cancel()
		if !errors.Is(err, context.Canceled) || calls > wait+mostAfter {
			t.Errorf("%s in %s ended with %v, %d calls after it was cancelled", c.method, c.phase, err, calls-wait)
		}
	}
}
