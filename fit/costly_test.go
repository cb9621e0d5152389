package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// ballast gives a model of 25 rows enough states to count as costly.
const ballast = "idle[1] = rep_vector(0, 40)\nidle[t] = idle[t-1]\n"

func costlyModel(t *testing.T) *lang.Model {
	rng, y := random.New(1), make([]float64, 25)
	for k := range y {
		y[k] = 1 + 1.5*rng.Normal()
	}
	model, err := lang.Compile(ballast+`param m ~ normal(0, 1)
param s ~ lognormal(0, 0.5)
x[1] ~ normal(m, s)
x[t] ~ normal(m + 0.5 * (x[t-1] - m), s)
observe y[t] ~ normal(x[t], 1)`, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	return model
}

// smallGroups has a parameter of each kind: judged by all groups, read by priors alone, and a group's own.
func smallGroups(t *testing.T) *lang.Model {
	rng := random.New(2)
	var y []float64
	var groups []string
	for g := range 9 {
		level := rng.Normal()
		for range 3 + g%2 {
			y, groups = append(y, level+1.4*rng.Normal()), append(groups, fmt.Sprint("g", g))
		}
	}
	model, err := lang.Compile(`group g
param mu ~ normal(0, 1)
param s ~ lognormal(0, 0.5)
param level[g] ~ normal(mu, 1)
x[1] ~ normal(0, s)
x[t] ~ normal(0.5 * x[t-1], s)
observe y[t] ~ student_t(1e7, level[g] + x[t], 1)`, lang.Data{"y": y}, lang.Options{Groups: groups})
	modeltest.OK(t, err)
	return model
}

func fitBy(t *testing.T, model *lang.Model, options fit.Options, says string) *fit.Result {
	t.Helper()
	r, err := fit.Run(t.Context(), model, options)
	modeltest.OK(t, err)
	if reasons := strings.Join(r.Reasons, " "); !strings.Contains(reasons, says) {
		t.Fatalf("the reasons lack %q: %s", says, reasons)
	}
	return r
}

// samePosterior allows four standard errors in each mean and sd, of the parameters and of the last state.
func samePosterior(t *testing.T, got, want *fit.Result) {
	t.Helper()
	if !got.Verdict.Converged || !want.Verdict.Converged {
		t.Fatalf("%v\n%v", got.Verdict, want.Verdict)
	}
	limit := 4 * math.Sqrt(1/float64(got.Verdict.MinESS)+1/float64(want.Verdict.MinESS))
	check := func(name string, mean, sd, wantedMean, wantedSD float64) {
		near.Check(t, name, mean, wantedMean, limit*wantedSD)
		near.Check(t, "the sd of "+name, sd, wantedSD, limit*wantedSD)
	}
	for k, q := range want.Parameters {
		check(want.ParameterNames[k], float64(got.Parameters[k].Mean), float64(got.Parameters[k].SD), float64(q.Mean), float64(q.SD))
	}
	x := slices.Index(want.StateNames, "x")
	for time, mean := range want.States[x].Mean {
		check(fmt.Sprint("x at ", time), got.States[x].Mean[time], got.States[x].SD[time], mean, want.States[x].SD[time])
	}
}

func sameEvidence(t *testing.T, got, want *fit.Result) {
	t.Helper()
	near.Check(t, "log evidence", float64(got.Evidence.Log), float64(want.Evidence.Log), 4*math.Hypot(float64(got.Evidence.SE), float64(want.Evidence.SE)))
}

func TestACostlyFitHasTheExactPosteriorAndEvidence(t *testing.T) {
	model := costlyModel(t)
	got := fitBy(t, model, fit.Options{Method: fit.PMMH}, "one pilot run")
	want := fitBy(t, model, fit.Options{Method: fit.Exact, Evidence: true}, "")
	samePosterior(t, got, want)
	sameEvidence(t, got, want)
}

func TestACheapLikelihoodHasOnePilotUnlessWarmupIsAskedFor(t *testing.T) {
	model := fromText(t, "param m ~ normal(0, 1)\nx[t] ~ normal(m, 1)\nobserve y[t] ~ normal(x[t], 1)", noise(10, 1)...)
	want := fitBy(t, model, fit.Options{Method: fit.Exact}, "")
	samePosterior(t, fitBy(t, model, fit.Options{Method: fit.PMMH}, "one pilot run"), want)
	samePosterior(t, fitBy(t, model, fit.Options{Method: fit.PMMH, Sampling: fit.Sampling{Warmup: new(200)}}, "were accepted"), want)
}

// The prior is narrow, and must count once and not for each group.
func TestAPanelWhoseParametersAreAllSharedHasOnePilot(t *testing.T) {
	model, err := lang.Compile(`group g
param m ~ normal(0, 0.3)
x[1] ~ normal(m, 1)
x[t] ~ normal(0.5 * x[t-1] + m, 1)
observe y[t] ~ normal(x[t], 1)`, lang.Data{"y": noise(12, 2)}, lang.Options{Groups: strings.Split("aaabbbbccccc", "")})
	modeltest.OK(t, err)
	got := fitBy(t, model, fit.Options{Method: fit.PMMH, Evidence: true}, "the proposals' weights")
	want := fitBy(t, model, fit.Options{Method: fit.Exact, Evidence: true}, "")
	samePosterior(t, got, want)
	sameEvidence(t, got, want)
}

// The data tell only the product, so the posterior is a banana.
func TestACostlyFitFollowsACurvedRidge(t *testing.T) {
	model := fromText(t, ballast+`param a ~ normal(1, 2)
param b ~ normal(0, 1)
x[t] ~ normal(a * exp(b), 1)
observe y[t] ~ normal(x[t], 1)`, noise(25, 2)...)
	got := fitBy(t, model, fit.Options{Method: fit.PMMH, Evidence: true}, "the proposals' weights")
	want := fitBy(t, model, fit.Options{Method: fit.Exact, Evidence: true}, "")
	samePosterior(t, got, want)
	sameEvidence(t, got, want)
}

// The rate meets the data at m = -2, and three times as steeply at m = 0.7.
func TestACostlyFitWeighsASecondModeOfAnotherWidth(t *testing.T) {
	y := noise(25, 4)
	model := fromText(t, ballast+"param m ~ normal(0, 1.5)\nx[t] ~ poisson(m > 0 ? 9 * m^2 : m^2)\nobserve y[t] ~ normal(x[t], 3)", y...)
	want := integrate(-4, 2, func(m float64) float64 {
		logDensity, law := logNormal(m, 0, 1.5), distuv.Poisson{Lambda: math.Pow(max(3*m, -m), 2)}
		for _, y := range y {
			chance := 0.
			for x := range 20 {
				chance += law.Prob(float64(x)) * math.Exp(logNormal(y, float64(x), 3))
			}
			logDensity += math.Log(chance)
		}
		return logDensity
	})
	for _, ess := range []float64{300, 1000} { // which have one chain, and a group
		got := fitBy(t, model, fit.Options{Method: fit.PMMH, Sampling: fit.Sampling{ESS: ess}}, "one pilot run")
		if !got.Verdict.Converged || len(got.Warnings) != 1 || got.Warnings[0].Kind != summary.SeveralModes || got.Warnings[0].Count != 2 {
			t.Fatal(got.Verdict, got.Warnings)
		}
		m := got.Parameters[0]
		near.Check(t, "m", float64(m.Mean), want.mean, 4*float64(m.MCSE))
		near.Check(t, "the sd of m", float64(m.SD), want.sd, 4*float64(m.MCSE))
		near.Check(t, "log evidence", float64(got.Evidence.Log), want.logEvidence, 4*float64(got.Evidence.SE))
	}
}

func TestACostlyFitWhoseWeightsHaveAHeavyTailHasNotConverged(t *testing.T) {
	// The first row's likelihood, exp(0.499 x^2), has a Pareto tail of about 1 over the particles.
	model := fromText(t, ballast+`param m ~ normal(0, 1)
x[1] ~ normal(0, 1)
x[t] = 0
observe y[t] ~ normal(t > 1 ? m : 0, exp(-0.499 * x[t]^2))`, make([]float64, 25)...)
	got := fitBy(t, model, fit.Options{Method: fit.PMMH, Particles: 8, Sampling: fit.Sampling{Draws: 1000}}, "one pilot run")
	if got.Verdict.Converged || !strings.Contains(got.Verdict.String(), "Pareto tail") || got.Evidence != nil {
		t.Error(got.Verdict, got.Evidence)
	}
}

func TestSlowFitsSayOnceHowLongTheyExpectToTake(t *testing.T) {
	for _, c := range []struct {
		model  *lang.Model
		method fit.Method
	}{{costlyModel(t), fit.PMMH}, {smallGroups(t), fit.PMMH}, {panelOf(t, broods, "count", broodCounts), fit.Auto}} {
		told, toldBeforeDraws := 0, 0
		options := fit.Options{Method: c.method, Expect: func(time.Duration) { told++ }}
		options.Sampling = fit.Sampling{Chains: 8, Draws: 2, Warmup: new(10), Progress: func(phase string, done, _ int) {
			if phase == summary.Sampling && done == 0 {
				toldBeforeDraws = told
			}
		}}
		if fitBy(t, c.model, options, ""); told != 1 || toldBeforeDraws != 1 {
			t.Errorf("%s told %d times, and %d before its draws", c.method, told, toldBeforeDraws)
		}
	}
}

func TestAPanelFittedGroupByGroupHasThePosteriorOfOneWithoutFilters(t *testing.T) {
	model := smallGroups(t)
	samePosterior(t, fitBy(t, model, fit.Options{Method: fit.PMMH}, "filters of its own"), fitBy(t, model, fit.Options{Method: fit.Joint}, ""))
}

func TestFitsThatBeginWithASearchResumeAndShard(t *testing.T) {
	for _, model := range []*lang.Model{costlyModel(t), smallGroups(t)} {
		// That is long enough for a single series to refit its proposal.
		options := fit.Options{Method: fit.PMMH, Sampling: fit.Sampling{Draws: 12, Warmup: new(10), Threads: 1}}
		var states []*sampling.Checkpoint
		saving := options
		saving.Checkpoint = func(state *sampling.Checkpoint) error { states = append(states, state); return nil }
		describe := func(r *fit.Result) string { return fmt.Sprint(r.ParameterDraws, r.States) }
		want := describe(fitBy(t, model, saving, ""))
		check := func(name string, from *sampling.Checkpoint) {
			options := options
			options.Resume, options.Threads = from, 3
			if describe(fitBy(t, model, options, "")) != want {
				t.Errorf("the draws differ after %s", name)
			}
		}
		chains := slices.IndexFunc(states, func(state *sampling.Checkpoint) bool { return state.Groups != nil })
		searched := states[chains-1]
		check("a stop in the search", states[chains-2])

		ctx, cancel := context.WithCancel(t.Context())
		saving.Resume, saving.Progress = searched, func(phase string, done, _ int) {
			if phase == "warm-up" && done > 0 {
				cancel()
			}
		}
		if _, err := fit.Run(ctx, model, saving); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		check("a stop in warm-up", states[len(states)-1])

		shorter := saving
		shorter.Draws, shorter.Progress = 9, nil
		fitBy(t, model, shorter, "")
		check("a shorter run", states[len(states)-1])

		var shards []*sampling.Checkpoint
		for index := range 2 {
			saving.Progress, saving.Shard = nil, sampling.Shard{Index: index, Count: 2}
			fitBy(t, model, saving, "")
			shards = append(shards, states[len(states)-1])
		}
		check("shards", sampling.Join(shards))
	}
}
