package pgibbs_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/method/pgibbs"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func TestInvalidProposalsAreRejectedAndReported(t *testing.T) {
	const text = "param phi ~ normal(0, 1)\nx[1] ~ normal(0, 1 / sqrt(1 - phi^2))\nx[t] ~ normal(phi * x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)"
	y := []float64{2, 3, 2.5}
	result := run(t, compile(t, text, lang.Data{"y": y}))
	matches(modeltest.NewChecks(t), "", result, integrate(func(at []float64) (float64, []moments) {
		exact := kalmantest.Scalar{InitialSD: 1 / math.Sqrt(1-at[0]*at[0]), Phi: at[0], StateSD: 1, ObservationSD: 1}.Solve(y)
		return exact.LogLikelihood - halfSquare(at[0]), final(exact)
	}, axis{-1, 1, 2000}))
	if result.Invalid == 0 || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].String(), "x[1] ~ normal(0, 1 / sqrt") {
		t.Errorf("%d were counted, and the warnings are %q", result.Invalid, result.Warnings)
	}
}

func TestNaNInASweepIsAFailure(t *testing.T) {
	const text = "param s ~ uniform(0.9, 1)\nx[t] ~ normal(4, s)\nobserve y[t] ~ normal(sqrt(x[t]), 1)"
	_, err := fit.Run(t.Context(), compile(t, text, lang.Data{"y": {2, 2, 2}}), fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{Draws: 100000}})
	if !errors.Is(err, ssm.ErrNotANumber) || !strings.Contains(err.Error(), "with s = 0.9") || !strings.Contains(err.Error(), "sqrt(x[t])") {
		t.Errorf("the error is %v", err)
	}
}

// The model has a block with a gradient, one without, and proposals that are invalid.
func mixed(t *testing.T) *lang.Model {
	return compile(t, `
		param phi ~ normal(0.8, 0.5)
		param s ~ half_normal(1)
		param k ~ poisson(3)
		x[1] ~ normal(0, 1 / sqrt(1 - phi^2))
		x[t] ~ normal(phi * x[t-1], s)
		observe y[t] ~ normal(x[t] + (t > k), 1)`, lang.Data{"y": noisyWalk(8, 1, 1, 1)})
}

func sample(t *testing.T, ctx context.Context, sampling fit.Sampling) (*fit.Result, error) {
	sampling.Seed, sampling.Chains, sampling.Draws = 5, 17, 40
	return fit.Run(ctx, mixed(t), fit.Options{Method: fit.PGibbs, Sampling: sampling})
}

func TestDrawsDependOnlyOnTheSeed(t *testing.T) {
	whole, err := sample(t, t.Context(), fit.Sampling{Threads: 1})
	modeltest.OK(t, err)
	same := func(how string, draws [][][]float64, invalid int) {
		if !reflect.DeepEqual(draws, whole.ParameterDraws) || invalid != whole.Invalid || invalid == 0 {
			t.Errorf("the run differs %s: %d invalid proposals against %d", how, invalid, whole.Invalid)
		}
	}
	unpacked, err := sample(t, t.Context(), fit.Sampling{Threads: 3})
	modeltest.OK(t, err)
	same("on three threads", unpacked.ParameterDraws, unpacked.Invalid)

	joined, invalid := make([][][]float64, len(whole.ParameterNames)), 0
	for index := range 3 {
		shard, err := sample(t, t.Context(), fit.Sampling{Shard: sampling.Shard{Index: index, Count: 3}})
		modeltest.OK(t, err)
		for p, draws := range shard.ParameterDraws {
			joined[p] = append(joined[p], draws...)
		}
		invalid += shard.Invalid
	}
	same("in shards", joined, invalid)

	// Each leg is stopped at its second report, and the next has other threads.
	var state *sampling.Checkpoint
	for leg := 0; ; leg++ {
		ctx, stop := context.WithCancel(t.Context())
		reports, undrawn := 0, state == nil || state.Drawn == 0
		resumed, err := sample(t, ctx, fit.Sampling{
			Threads: 1 + 2*(leg%2), Resume: state, Checkpoint: func(s *sampling.Checkpoint) error { state = s; return nil },
			Progress: func(phase string, done, _ int) {
				if phase == summary.Pilot {
					return
				}
				if reports += min(done, 1); reports == 2 && (state == nil || leg < 3 || state.Drawn > 0) || undrawn && state != nil && state.Drawn == 1 {
					stop()
				}
			},
		})
		stop()
		if err == nil {
			same("when resumed", resumed.ParameterDraws, resumed.Invalid)
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

func TestAnIterationAllocatesNothing(t *testing.T) {
	design, err := pgibbs.NewDesign(mixed(t), pgibbs.Options{Sweep: csmc.Options{Particles: 4}})
	modeltest.OK(t, err)
	sampler, err := design.Method().New(16, 0)
	modeltest.OK(t, err)
	key := random.Key{}
	modeltest.OK(t, sampler.Start(t.Context(), key))
	draw := func() {
		key.Block++
		modeltest.OK(t, sampler.Draw(t.Context(), key))
	}
	for range 300 { // in which each chain explains its first invalid proposal
		draw()
	}
	if count := testing.AllocsPerRun(50, draw); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func TestWarmupRecoversFromAFarStart(t *testing.T) {
	const text = "param m ~ normal(0, 1e7)\nparam s ~ half_cauchy(1)\nx[t] ~ normal(m, s)\nobserve y[t] ~ normal(x[t], 0.1)"
	y := noisyWalk(50, 0, 1, 0.1)
	want := integrate(func(at []float64) (logDensity float64, _ []moments) {
		for _, value := range y {
			logDensity += modeltest.LogNormal(value, at[0], math.Hypot(at[1], 0.1))
		}
		return logDensity - math.Log1p(at[1]*at[1]), nil
	}, axis{-1.5, 1.5, 60}, axis{0.4, 2.5, 60})
	checks := modeltest.NewChecks(t)
	for _, init := range []map[string]float64{{"m": 1e7, "s": 1}, {"m": 0, "s": 1e7}, {"m": 5, "s": 1e-7}} {
		result, err := fit.Run(t.Context(), compile(t, text, lang.Data{"y": y}), fit.Options{Method: fit.PGibbs, Init: init, Sampling: fit.Sampling{MaxDraws: 100000}})
		modeltest.OK(t, err)
		if matches(checks, fmt.Sprint(init), result, want); !result.Verdict.Converged {
			t.Errorf("from %v: %v", init, result.Verdict)
		}
	}
}

func TestAnUpdateThatDoesNotPayIsDropped(t *testing.T) {
	const text = "param s ~ half_normal(2)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ logistic(x[t], 0.01)"
	result := run(t, compile(t, text, lang.Data{"y": noisyWalk(30, 1, 1, 0.01)}))
	if !slices.ContainsFunc(result.Reasons, func(line string) bool { return strings.Contains(line, "given the innovations did not repay") }) {
		t.Errorf("the reasons are %q", result.Reasons)
	}
}

// The first paths of a trend in counts are far off, and some still are when the pilot begins to steer.
func TestSteeringStrandsNoChainOfThePilot(t *testing.T) {
	const text = `
		param a ~ gamma(2, 10)
		param b ~ gamma(2, 100)
		level[1] ~ normal(0, 3)
		slope[1] ~ normal(0, 0.3)
		level[t] ~ normal(level[t-1] + slope[t-1], a)
		slope[t] ~ normal(slope[t-1], b)
		observe y[t] ~ poisson(50 * exp(level[t]))`
	y := noisyWalk(50, 1, 0.1, 0.05)
	for k := range y {
		y[k] = math.Round(300 * math.Exp(y[k]))
	}
	for seed := range uint64(4) {
		result, err := fit.Run(t.Context(), compile(t, text, lang.Data{"y": y}),
			fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{Seed: seed, Chains: 8, Draws: 4}})
		modeltest.OK(t, err)
		if !result.Steered || result.Warmup > 800 {
			t.Errorf("seed %d: steered is %v, and the pilot asked for %d iterations of warm-up", seed, result.Steered, result.Warmup)
		}
	}
}
