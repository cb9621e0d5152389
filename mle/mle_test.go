package mle_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

func compile(t *testing.T, text string, y []float64, groups ...string) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{Groups: groups})
	modeltest.OK(t, err)
	return model
}

func run[S any](t *testing.T, model ssm.Bayesian[S], options mle.Options) *mle.Result {
	t.Helper()
	r, err := mle.Run(t.Context(), model, options)
	modeltest.OK(t, err)
	return r
}

func converged[S any](t *testing.T, model ssm.Bayesian[S], options mle.Options) *mle.Result {
	t.Helper()
	r := run(t, model, options)
	if !r.Converged() {
		t.Errorf("not converged: %v", r.Problems)
	}
	return r
}

// series returns an autoregression about a mean, seen in noise of sd 1.
func series(seed uint64, length int, mean float64) (y []float64) {
	rng, x := random.New(seed), 0.0
	for range length {
		x = 0.7*x + rng.Normal()
		y = append(y, mean+x+rng.Normal())
	}
	return y
}

const autoregression = `param m ~ normal(0, 5)
param s ~ half_normal(2)
x[1] ~ normal(0, s)
x[t] ~ normal(0.7 * x[t-1], s)
observe y[t] ~ normal(m + x[t], 1)`

// The priors are far from the data and of very different sizes, and must not matter.
func TestANormalSampleHasItsTextbookEstimatesAndInterval(t *testing.T) {
	y := series(1, 40, 5000)
	model := compile(t, "param m ~ normal(0, 1000)\nparam s ~ gamma(20, 400)\nv = s^2\nobserve y[t] ~ normal(m, s)", y)
	r := converged(t, model, mle.Options{Profiles: []mle.Over{{Name: "m"}}})
	n := float64(len(y))
	mean, sd := stat.PopMeanStdDev(y, nil)
	for k, want := range [][2]float64{{mean, sd / math.Sqrt(n)}, {sd, sd / math.Sqrt(2*n)}, {sd * sd, sd * sd * math.Sqrt(2/n)}} {
		near.Check(t, r.Names[k], float64(r.Estimates[k].Value), want[0], want[1]/1000)
		near.Check(t, "its se", float64(r.Estimates[k].SE), want[1], want[1]/1000)
	}
	near.Check(t, "AIC", r.AIC, n*math.Log(2*math.Pi*math.E*sd*sd)+4, 1e-6)
	// The profile is -n/2 log(1 + (m - mean)^2 / sd^2).
	half := sd * math.Sqrt(math.Expm1(3.841459/n))
	near.Check(t, "lower", float64(r.Profiles[0].Lower), mean-half, half/1000)
	near.Check(t, "upper", float64(r.Profiles[0].Upper), mean+half, half/1000)
}

// agree holds a search by filters to the exact one. An estimate may be a fifth of a standard error
// out, which costs 0.02 of log-likelihood, and a standard error is an average of curvatures about it.
// At an edge neither has a standard error, and the log-likelihood holds the estimate.
func agree(t *testing.T, got, want *mle.Result) {
	t.Helper()
	for k, exact := range want.Estimates {
		if math.IsNaN(float64(exact.SE)) && math.IsNaN(float64(got.Estimates[k].SE)) {
			continue
		}
		near.Check(t, want.Names[k], float64(got.Estimates[k].Value), float64(exact.Value), float64(exact.SE)/5)
		near.Check(t, "its se", float64(got.Estimates[k].SE), float64(exact.SE), float64(exact.SE)/5)
	}
	near.Check(t, "log-likelihood", float64(got.Log), float64(want.Log), 4*float64(got.SE)+0.02*float64(got.Dimension))
}

func TestIteratedFilteringFindsTheKalmanFiltersMaximum(t *testing.T) {
	y := series(2, 30, 3)
	model := compile(t, autoregression, y)
	want, options := converged(t, model, mle.Options{}), mle.Options{Method: mle.IF2, Starts: 2}
	got := converged(t, model, options)
	agree(t, got, want)
	for _, start := range got.Starts { // before any quadratic is fitted
		for k, exact := range want.Estimates {
			near.Check(t, "a start's "+want.Names[k], start.Values[k], float64(exact.Value), float64(exact.SE))
		}
	}

	inGo := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "m", Prior: dist.Normal{SD: 5}}, {Name: "s", Prior: dist.HalfNormal{SD: 2}}},
		Given: func(v []float64) ssm.OneByOne[float64] {
			return ssm.OneByOne[float64]{
				Times:        len(y),
				First:        func(rng *random.Stream) float64 { return v[1] * rng.Normal() },
				Next:         func(_ int, x float64, rng *random.Stream) float64 { return 0.7*x + v[1]*rng.Normal() },
				LogPotential: func(t int, x float64) float64 { return dist.Normal{Mean: v[0] + x, SD: 1}.LogDensity(y[t]) },
			}
		},
	}
	agree(t, converged(t, inGo, options), want)
}

func TestLagsAndAParameterOfTheFirstTime(t *testing.T) {
	model := compile(t, `param first ~ normal(0, 5)
param m ~ normal(0, 5)
x[1] ~ normal(first, 1)
x[2] ~ normal(x[1], 1)
x[t] ~ normal(0.5 * x[t-1] + 0.2 * x[t-2], 1)
observe y[t] ~ normal(m + x[t], 1)`, series(3, 25, 1))
	agree(t, converged(t, model, mle.Options{Method: mle.IF2, Starts: 2}), converged(t, model, mle.Options{}))
}

// overSeeds runs a test on several sets of data, as in short series some put the estimate of an sd at 0.
func overSeeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestAPanelHasALikelihoodForEachGroup(t *testing.T) { overSeeds(t, checkPanel) }

func checkPanel(t *testing.T, seed uint64) {
	var y []float64
	var groups []string
	for g, name := range []string{"a", "b", "c"} {
		y, groups = append(y, series(3*seed+uint64(g), 12, float64(2*g))...), append(groups, slices.Repeat([]string{name}, 12)...)
	}
	model := compile(t, `group g
param s ~ half_normal(2)
param m[g] ~ normal(0, 5)
x[1] ~ normal(0, s)
x[t] ~ normal(0.7 * x[t-1], s)
observe y[t] ~ normal(m[g] + x[t], 1)`, y, groups...)
	want := converged(t, model, mle.Options{})
	agree(t, converged(t, model, mle.Options{Method: mle.IF2, Starts: 2}), want)
	for g := range want.Groups {
		alone, err := lang.Compile(autoregression, lang.Data{"y": y[12*g:][:12]}, lang.Options{Set: map[string]float64{"s": float64(want.Estimates[0].Value)}})
		modeltest.OK(t, err)
		near.Check(t, want.Groups[g], float64(want.ByGroup[g].Log), float64(run(t, alone, mle.Options{}).Log), 1e-6)
	}
}

func TestAProfileByFiltersHasTheExactInterval(t *testing.T) { overSeeds(t, checkProfiles) }

func checkProfiles(t *testing.T, seed uint64) {
	model, over := compile(t, autoregression, series(seed, 30, 3)), []mle.Over{{Name: "m"}, {Name: "s"}}
	want, got := converged(t, model, mle.Options{Profiles: over}), converged(t, model, mle.Options{Profiles: over, Method: mle.IF2, Starts: 2})
	agreeOnProfiles(t, got, want)
}

func agreeOnProfiles(t *testing.T, got, want *mle.Result) {
	t.Helper()
	for k, exact := range want.Profiles {
		// A fortieth of the width is a tenth of a standard error, which moves a tail's 2.5% by 0.6%.
		limit := float64(exact.Upper-exact.Lower) / 40
		if math.IsNaN(float64(exact.Lower)) && math.IsNaN(float64(got.Profiles[k].Lower)) { // it reaches 0
			limit = float64(exact.Upper) / 40
		} else {
			near.Check(t, "lower "+exact.Name, float64(got.Profiles[k].Lower), float64(exact.Lower), limit)
		}
		near.Check(t, "upper "+exact.Name, float64(got.Profiles[k].Upper), float64(exact.Upper), limit)
	}
}

func TestWhatTheDataDoNotSettleIsSaid(t *testing.T) {
	y := []float64{0.1, -0.2, 0.3, -0.1, 0.2, -0.3}
	for _, c := range []struct {
		text, says string
		converges  bool
	}{
		{"param s ~ half_normal(1)\nobserve y[t] ~ normal(0, sqrt(1 + s^2))", "edge of the range of s", true},
		{"param h ~ normal(0, 1)\nparam m ~ normal(h, 1)\nobserve y[t] ~ normal(m, 1)", "no estimate of h", true},
		{"param a ~ normal(0, 1)\nparam b ~ normal(0, 1)\nobserve y[t] ~ normal(a + b, 1)", "do not determine a and b", false},
		{"param s ~ half_normal(1)\nobserve y[t] ~ normal(t == 1 ? 0.1 : 0, t == 1 ? s : 1)", "", false},
	} {
		r := run(t, compile(t, c.text, y), mle.Options{})
		said := strings.Join(slices.Concat(r.Problems, r.Warnings), " ")
		if r.Converged() != c.converges || !strings.Contains(said, c.says) || c.says != "" && !math.IsNaN(float64(r.Estimates[0].SE)) {
			t.Errorf("%s\ngave %v, converged %v, and said: %s", c.text, r.Estimates, r.Converged(), said)
		}
	}

	edge := compile(t, "param s ~ half_normal(1)\nobserve y[t] ~ normal(0, sqrt(1 + s^2))", y)
	profile := converged(t, edge, mle.Options{Profiles: []mle.Over{{Name: "s"}}}).Profiles[0]
	variance := float64(1 + profile.Upper*profile.Upper)
	near.Check(t, "the fall at the upper end", 3*math.Log(variance)+0.14*(1/variance-1), 1.9207, 0.001)
	if !math.IsNaN(float64(profile.Lower)) {
		t.Errorf("the interval has a lower end, %v", profile.Lower)
	}
}

func TestRefusals(t *testing.T) {
	const pair = "param a ~ normal(0, 1)\nparam b ~ uniform(a, a + 1)\nparam s ~ half_normal(1)\nobserve y[t] ~ normal(a + b * t, s)"
	for _, c := range []struct {
		text    string
		options mle.Options
		says    string
	}{
		{"param k ~ poisson(3)\nobserve y[t] ~ normal(k, 1)", mle.Options{}, "k is a whole number"},
		{pair, mle.Options{Profiles: []mle.Over{{Name: "b"}}}, "its range depends"},
		{pair, mle.Options{Profiles: []mle.Over{{Name: "c"}}}, "[a b s]"},
		{pair, mle.Options{Profiles: []mle.Over{{Name: "s", Values: []float64{-1}}}}, "not inside the range"},
		{pair, mle.Options{Init: map[string]float64{"s": -1}}, "not inside the range"},
		{"param p ~ beta(1, 1)\nobserve y[t] ~ uniform(0, p)", mle.Options{}, "above zero"},
	} {
		if _, err := mle.Run(t.Context(), compile(t, c.text, []float64{1, 2, 4}), c.options); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s\ngave %v, want %q", c.text, err, c.says)
		}
	}
}

func TestThreadsShardsAndInterruptionsChangeNothing(t *testing.T) {
	model := compile(t, autoregression, series(4, 8, 0))
	for _, profiles := range [][]mle.Over{nil, {{Name: "m"}}} {
		options := mle.Options{Particles: 64, Starts: 2, Profiles: profiles, Threads: 1}
		want := fmt.Sprint(run(t, model, options))
		check := func(name string, resume *sampling.Checkpoint) {
			options := options
			options.Resume, options.Threads = resume, 3
			if fmt.Sprint(run(t, model, options)) != want {
				t.Errorf("the result differs after %s", name)
			}
		}
		var last *sampling.Checkpoint
		saving := options
		saving.Checkpoint = func(state *sampling.Checkpoint) error { last = state; return nil }
		var shards []*sampling.Checkpoint
		for index := range 2 {
			saving.Shard = sampling.Shard{Index: index, Count: 2}
			if _, err := mle.Run(t.Context(), model, saving); !errors.Is(err, sampling.ErrShardDone) {
				t.Fatal(err)
			}
			shards = append(shards, last)
		}
		check("shards", sampling.Join(shards))

		ctx, cancel := context.WithCancel(t.Context())
		saving.Shard, saving.Progress = sampling.Shard{}, func(phase string, done, _ int) {
			if phase == "fitting a quadratic" && done == 5 {
				cancel()
			}
		}
		if _, err := mle.Run(ctx, model, saving); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		check("an interruption", last)
	}
}

func TestImportanceSamplingAndFiltersAgreeOnCounts(t *testing.T) {
	var counts []float64
	for _, y := range series(5, 40, 2) {
		counts = append(counts, math.Floor(math.Exp(y/2)))
	}
	model := compile(t, strings.Replace(autoregression, "normal(m + x[t], 1)", "poisson(exp(m + x[t]))", 1), counts)
	sampled, filtered := converged(t, model, mle.Options{Starts: 2}), converged(t, model, mle.Options{Method: mle.IF2, Starts: 2})
	if sampled.Method != mle.Importance {
		t.Fatalf("the method is %v", sampled.Method)
	}
	agree(t, filtered, sampled)

	linear := compile(t, autoregression, counts)
	agree(t, converged(t, linear, mle.Options{Method: mle.Importance, Starts: 2}), converged(t, linear, mle.Options{}))
}
