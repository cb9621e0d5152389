package smc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// inParts is enough for three threads, and ends in a ragged row.
const inParts = 6*resample.PartSize + 1001

func TestPartsMatchKalmanOnAnyThreads(t *testing.T) {
	lg := modeltest.NewLinearGaussian(5, false)
	exact := lg.Exact()
	models := []ssm.Model[float64]{lg, lg, lg, lg, withLookAhead(lg, 0.7)}
	for k, model := range models {
		options := Options{Particles: inParts, Resampling: schemes[k%len(schemes)], Seed: 1}
		one := finished(t, model, options)
		// No step loses more than nine tenths of the particles.
		limit := 4 * math.Sqrt(5*10./inParts)
		if got := one.LogLikelihood(0); !near.Within(got, exact.LogLikelihood, limit) {
			t.Errorf("%v: log-likelihood %v, want %v", options.Resampling, got, exact.LogLikelihood)
		}
		got, want := one.Mean(0, func(x float64) float64 { return x }), exact.Filtered.Means(0)[4]
		if !near.Within(got, want, 4*math.Sqrt(2*exact.Filtered.Variances(0)[4]/one.Report(0).ESS)) {
			t.Errorf("%v: mean %v, want %v", options.Resampling, got, want)
		}
		for _, options.Threads = range []int{2, 16} {
			if many := finished(t, model, options); many.Threads() == 1 || !slices.Equal(outcome(one, 0), outcome(many, 0)) {
				t.Errorf("%v: %d threads change the result", options.Resampling, many.Threads())
			}
		}
	}
}

// weighted returns a model whose particles have given weights, by position. It
// counts them, so it serves one thread.
func weighted(logWeight func(k int) float64) ssm.OneByOne[int] {
	next := -1
	return ssm.OneByOne[int]{
		Times: 2, First: func(*random.Stream) int { next++; return next },
		Next:         func(_, previous int, _ *random.Stream) int { return previous },
		LogPotential: func(t, k int) float64 { return []float64{logWeight(k), 0}[t] },
	}
}

func TestPartsGiveEachParticleItsChildren(t *testing.T) {
	dead, checks := math.Inf(-1), modeltest.NewChecks(t)
	for name, logWeight := range map[string]func(k int) float64{
		"uneven parts": func(k int) float64 { return float64(k/resample.PartSize%3) + math.Sin(float64(k)) },
		"dead parts":   func(k int) float64 { return []float64{dead, math.Log(float64(k % 3)), -800}[k/resample.PartSize%3] },
		"two survive": func(k int) float64 {
			return math.Log(float64(slices.Index([]int{resample.PartSize - 1, inParts - 1}, k) + 1))
		},
	} {
		for _, scheme := range schemes {
			filter := newFilter(t, weighted(logWeight), Options{Particles: inParts, Resampling: scheme, Trigger: WhenESSBelow(1)})
			modeltest.OK(t, filter.Step())
			weights, scale := slices.Clone(filter.Weights()), inParts/filter.WeightSum(0)
			modeltest.OK(t, filter.Step())
			const bin = 512
			children, counts, shares := make([]float64, inParts), make([]float64, inParts/bin+1), make([]float64, inParts/bin+1)
			for _, parent := range filter.Ancestors() {
				children[parent]++
				counts[parent/bin]++
			}
			slack := map[Resampling]float64{Systematic: 1, Stratified: 2, Multinomial: inParts, Residual: inParts}[scheme]
			for k, weight := range weights {
				if shares[k/bin] += weight; !near.Within(children[k], weight*scale, slack) || weight == 0 && children[k] > 0 {
					t.Fatalf("%s, %v: particle %d has %v children, and should have %v", name, scheme, k, children[k], weight*scale)
				}
			}
			if scheme == Multinomial {
				checks.Fit(name, counts, shares)
			}
		}
	}
}

func TestPartsFailAsOnePopulation(t *testing.T) {
	for cause, logWeight := range map[error]func(int) float64{
		ssm.ErrZeroWeights: func(int) float64 { return math.Inf(-1) },
		ssm.ErrNotANumber:  func(k int) float64 { return math.Sqrt(math.Abs(float64(k-20000)) - 0.5) },
	} {
		if err := newFilter(t, weighted(logWeight), Options{Particles: inParts}).Step(); !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
}

func TestAStepInPartsAllocatesNothing(t *testing.T) {
	for _, scheme := range schemes {
		filter := newFilter(t, modeltest.NewLinearGaussian(40, false), Options{Particles: leastInParts + 1, Resampling: scheme, Trigger: WhenESSBelow(1), Threads: 2})
		step := func() { modeltest.OK(t, filter.Step()) }
		for range 4 {
			step()
		}
		// A thread makes its room when it first takes a part, which on a busy machine may be late.
		if allocations := min(testing.AllocsPerRun(15, step), testing.AllocsPerRun(15, step)); allocations > 0 {
			t.Errorf("%v: %v allocations in a step", scheme, allocations)
		}
	}
}

func TestAPanicOnAnotherThreadReachesTheCaller(t *testing.T) {
	model := modeltest.NewLinearGaussian(1, false).OneByOne()
	model.LogPotential = func(int, float64) float64 { panic("from the model") }
	defer func() {
		if recover() == nil {
			t.Error("there was no panic")
		}
	}()
	_ = newFilter(t, model, Options{Particles: inParts, Threads: 2}).Finish(context.Background())
}

// withLookAhead guesses from a predictive law whose mean is off by bias.
func withLookAhead(lg modeltest.LinearGaussian, bias float64) ssm.OneByOne[float64] {
	model := lg.OneByOne()
	model.LogLookAhead = func(t int, x float64) float64 {
		return modeltest.LogNormal(lg.Y[t], lg.Phi*x+bias, math.Hypot(lg.StateSD, lg.ObservationSD))
	}
	return model
}

func TestGuidedAndAuxiliaryFiltersAreUnbiased(t *testing.T) {
	lg := modeltest.NewLinearGaussian(5, false)
	lg.ObservationSD = 2
	exact, checks := lg.Exact(), modeltest.NewChecks(t)
	both := lg.Misguided()
	both.LogLookAhead = withLookAhead(lg, 2).LogLookAhead
	for name, model := range map[string]ssm.OneByOne[float64]{"guided": lg.Misguided(), "auxiliary": withLookAhead(lg, 2), "both": both} {
		for k, options := range []Options{{Lanes: 1}, {Lanes: 8}, {Lanes: 8, Trigger: WhenESSBelow(1)}} {
			options.Particles = 4
			filter := newFilter(t, model, options)
			var ratios, means []float64
			eachRun(t, filter, modeltest.Draws(12_000), uint64(k), func(lane int) {
				ratio := math.Exp(filter.LogLikelihood(lane) - exact.LogLikelihood)
				ratios, means = append(ratios, ratio), append(means, ratio*filter.Mean(lane, func(x float64) float64 { return x }))
			})
			checks.Mean(fmt.Sprintf("Z, %s, %+v", name, options), ratios, 1)
			checks.Mean(fmt.Sprintf("mean, %s, %+v", name, options), means, exact.Filtered.Means(0)[4])
		}
	}
}

func TestAFullyAdaptedFilterHasEqualWeights(t *testing.T) {
	filter := finished(t, withLookAhead(modeltest.NewLinearGaussian(5, true), 0), Options{Particles: 100, Trigger: WhenESSBelow(1)})
	if report := filter.Report(0); !report.Resampled || !near.Within(report.ESS, 100, 1e-9) {
		t.Errorf("got %+v", report)
	}
}

func TestALookAheadMustBeFinite(t *testing.T) {
	for _, value := range []float64{math.Inf(-1), math.Inf(1), math.NaN()} {
		model := modeltest.NewLinearGaussian(2, false).OneByOne()
		model.LogLookAhead = func(_ int, x float64) float64 { return map[bool]float64{true: value}[x > 0] }
		if newFilter(t, model, Options{Particles: 100}).Finish(t.Context()) == nil {
			t.Errorf("a look-ahead of %v was taken", value)
		}
	}
}

func TestNothingIsDrawnBeforeTheFirstStep(t *testing.T) {
	filter := newFilter(t, modeltest.NewLinearGaussian(2, false), Options{Particles: 100, Keep: Paths})
	if filter.Draw(make([]int, 8), random.New(1)) == nil || filter.DrawPaths(ssm.NewStates[float64](1, 2)) == nil {
		t.Error("there was no error")
	}
}
