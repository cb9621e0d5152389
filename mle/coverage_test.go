package mle_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
)

// The signed root of twice the exact profile's fall is about standard normal at the truth. So the normal mass
// between its values at an interval's ends is the interval's coverage, with far less error than a count of hits.
func TestProfilesByNoisyFiltersCoverAsTheExactOnesDo(t *testing.T) {
	var masses []float64
	for seed := range uint64(modeltest.Draws(12)) {
		model := compile(t, autoregression, series(seed, 30, 3))
		noisy := run(t, model, mle.Options{Seed: seed, Starts: 1, Particles: 8, Profiles: []mle.Over{{Name: "m"}}}).Profiles[0]
		ends := mle.Over{Name: "m", Values: []float64{float64(noisy.Lower), float64(noisy.Upper)}}
		exact := run(t, model, mle.Options{Starts: 2, Profiles: []mle.Over{ends}})
		falls := exact.Profiles[0].LogLikelihoods
		masses = append(masses, (math.Erf(math.Sqrt(float64(exact.Log)-falls[0]))+math.Erf(math.Sqrt(float64(exact.Log)-falls[len(falls)-1])))/2)
	}
	mean, sd := stat.MeanStdDev(masses, nil)
	// The adjustment is for the points' noise, and not for their bias: with so few particles, the log of a mean of
	// filters is about 0.1 too low at the ends, which costs 0.007.
	const bias = 0.007
	near.Check(t, "coverage", mean, 0.95, bias+3*sd/math.Sqrt(float64(len(masses))))
	near.Check(t, "its sd", sd, 0, 0.025)
}

// Every start, round of a quadratic and point of a profile has filters and values, none of which may outlast it.
func TestTheLiveHeapDoesNotGrowDuringASearch(t *testing.T) {
	live := map[string][]uint64{}
	options := mle.Options{Method: mle.IF2, Starts: 8, Threads: 1, Profiles: []mle.Over{{Name: "m"}}, Progress: func(phase string, done, _ int) {
		if done > 1 && (phase == "iterated filtering" || phase == "profiling") {
			var memory runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties the libraries' pools
			runtime.ReadMemStats(&memory)
			live[phase] = append(live[phase], memory.HeapAlloc)
		}
	}}
	run(t, compile(t, autoregression, series(1, 10, 0)), options)
	for _, phase := range []string{"iterated filtering", "profiling"} {
		const slack = 16 << 10 // one column of a swarm
		if sizes := live[phase]; len(sizes) < 7 || sizes[len(sizes)-1] > sizes[0]+slack {
			t.Errorf("in %s, the live heap was %v", phase, sizes)
		}
	}
}

// The walk in m can stand in for the state, so iterated filtering takes s towards 0, where the likelihood is level.
func TestASmallNoiseIsNotLostAtTheEdge(t *testing.T) {
	model := compile(t, strings.Replace(autoregression, "x[t], 1)", "x[t], 1.7)", 1), series(1, 60, 3))
	want, got := converged(t, model, mle.Options{}), converged(t, model, mle.Options{Method: mle.IF2, Starts: 2})
	near.Check(t, "s", float64(got.Estimates[1].Value), float64(want.Estimates[1].Value), float64(want.Estimates[1].SE)/4)
}

func TestStartsFromOnePointAreNotTakenToConfirmEachOther(t *testing.T) {
	model := compile(t, autoregression, series(1, 10, 0))
	for _, init := range []map[string]float64{{"m": 1}, {"m": 1, "s": 1}} {
		if said := strings.Join(run(t, model, mle.Options{Init: init}).Warnings, " "); strings.Contains(said, "Every start began") != (len(init) == 2) {
			t.Errorf("from %v it said: %s", init, said)
		}
	}
}

// The error of a score comes from replicates, which understate it if they share any random numbers.
func TestTheErrorOfASampledLikelihoodIsItsSpreadOverSeeds(t *testing.T) {
	const seeds = 24
	var counts, logs, variances []float64
	for _, y := range series(5, 12, 0) {
		counts = append(counts, math.Floor(math.Exp(y/2)))
	}
	model := compile(t, "param m ~ normal(0, 2)\nx[t] ~ normal(0, 0.5)\nobserve y[t] ~ poisson(exp(m + x[t]))", counts)
	for seed := range uint64(seeds) {
		r := run(t, model, mle.Options{Method: mle.Importance, Starts: 1, Seed: seed})
		logs, variances = append(logs, float64(r.Log)), append(variances, float64(r.SE*r.SE))
	}
	near.Check(t, "the log of their ratio", math.Log(stat.Variance(logs, nil)/stat.Mean(variances, nil))/2, 0, 3/math.Sqrt(2*seeds))
}

// A shift of m moves the whole path the other way, so a filter that was steered for one m is poor at another.
// The answers are those of plain filters, which no steering can bend.
func TestSteeredFiltersDoNotNarrowAProfile(t *testing.T) {
	counts := lang.Data{"y": {1, 11, 6, 8, 4, 8, 10, 6, 1, 2, 0, 1, 11, 11, 2, 5, 8, 5, 15, 33, 6, 1, 19, 4, 7, 12, 3, 4, 5, 6}}
	search := func(proposal lang.Proposal) *mle.Result {
		model, err := lang.Compile(strings.Replace(autoregression, "normal(m + x[t], 1)", "poisson(exp(m + x[t]))", 1), counts,
			lang.Options{Proposal: proposal, Set: map[string]float64{"s": 0.9}})
		modeltest.OK(t, err)
		return converged(t, model, mle.Options{Method: mle.IF2, Starts: 2, Profiles: []mle.Over{{Name: "m"}}})
	}
	got, want := search(lang.Auto), search(lang.Bootstrap)
	agree(t, got, want)
	agreeOnProfiles(t, got, want)
}

// With few counts and a wide state, the path is far from Gaussian.
func TestAFallBackKeepsTheStartsOfImportanceSampling(t *testing.T) {
	model := compile(t, "param m ~ normal(0, 2)\nx[t] ~ normal(0, 3)\nobserve y[t] ~ poisson(exp(m + x[t]))", slices.Repeat([]float64{0, 1, 0, 0, 9}, 40))
	if r := converged(t, model, mle.Options{Starts: 2}); r.Method != mle.IF2 || len(r.Starts) != 4 {
		t.Errorf("the method is %v, with %d starts", r.Method, len(r.Starts))
	}
}
