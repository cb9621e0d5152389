package smc

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

var (
	schemes = []Resampling{Multinomial, Stratified, Systematic, Residual}
	layouts = []int{1, 8}
)

func newFilter[S any](t *testing.T, model ssm.Model[S], options Options) *Filter[S] {
	t.Helper()
	filter, err := NewFilter(model, options)
	modeltest.OK(t, err)
	return filter
}

func finished[S any](t *testing.T, model ssm.Model[S], options Options) *Filter[S] {
	t.Helper()
	filter := newFilter(t, model, options)
	modeltest.OK(t, filter.Finish(t.Context()))
	return filter
}

// independent is multinomial resampling as a user might write it.
func independent(weights []float64, rng *random.Stream, ancestors []int) {
	for j := range ancestors {
		u := rng.Uniform()
		for i, weight := range weights {
			if weight > 0 && u >= 0 {
				ancestors[j] = i
			}
			u -= weight
		}
	}
}

// eachScheme visits options with each built-in scheme, and with a user's.
func eachScheme(options Options, visit func(Options)) {
	for _, options.Resampling = range schemes {
		visit(options)
	}
	options.Scheme = independent
	visit(options)
}

// eachRun restarts a filter until that many chains have run, and visits each.
func eachRun(t *testing.T, filter *Filter[float64], chains int, seed uint64, visit func(lane int)) {
	for block := range uint64(chains / len(filter.chains)) {
		filter.Restart(random.Key{Seed: seed, Block: block})
		modeltest.OK(t, filter.Finish(t.Context()))
		for lane := range filter.chains {
			visit(lane)
		}
	}
}

// Z-hat times the final weighted mean is unbiased too, which holds the weights to account.
func TestEstimatesAreUnbiased(t *testing.T) {
	checks, seeds := modeltest.NewChecks(t), random.New(1)
	check := func(model ssm.Model[float64], logZ, lastMean float64, options Options) {
		filter := newFilter(t, model, options)
		var ratios, means []float64
		eachRun(t, filter, modeltest.Draws(12_000), seeds.Uint64(), func(lane int) {
			ratio := math.Exp(filter.LogLikelihood(lane) - logZ)
			ratios, means = append(ratios, ratio), append(means, ratio*filter.Mean(lane, func(x float64) float64 { return x }))
		})
		checks.Mean(fmt.Sprintf("Z of %T, %+v", model, options), ratios, 1)
		checks.Mean(fmt.Sprintf("mean of %T, %+v", model, options), means, lastMean)
	}
	// Wide noise keeps Z-hat's tail light enough for its mean to be normal.
	lg, finite := modeltest.NewLinearGaussian(5, false), modeltest.NewTwoState(5, true)
	lg.ObservationSD = 2
	exact := lg.Exact()
	pi, z := finite.Posterior()
	for _, lanes := range layouts {
		for _, threshold := range []float64{0, 0.5, 0.8, 1} {
			eachScheme(Options{Particles: 4, Lanes: lanes, Trigger: WhenESSBelow(threshold)}, func(options Options) {
				check(lg, exact.LogLikelihood, exact.Filtered.Means(0)[4], options)
				check(finite, math.Log(z), floats.Sum(modeltest.Lane(pi, 1, 2)), options)
			})
		}
	}
}

// These populations span several blocks, and end in a ragged row.
func TestLargeFiltersMatchKalman(t *testing.T) {
	checks, seeds := modeltest.NewChecks(t), random.New(1)
	for k, options := range []Options{{Particles: 1001}, {Particles: 1001}, {Particles: 131, Lanes: 8}, {Particles: 67, Lanes: 16}} {
		lg := modeltest.NewLinearGaussian(6, k%2 == 1)
		lg.Y[0], lg.Y[3] = math.NaN(), math.NaN()
		exact, model := lg.Exact(), ssm.Model[float64](lg)
		if k == 1 {
			model = lg.OneByOne()
		}
		mean := exact.Filtered.Means(0)[5]
		for _, options.Resampling = range schemes {
			filter := newFilter(t, model, options)
			var ratios, variances []float64
			eachRun(t, filter, modeltest.Draws(320), seeds.Uint64(), func(lane int) {
				ratio := math.Exp(filter.LogLikelihood(lane) - exact.LogLikelihood)
				ratios, variances = append(ratios, ratio), append(variances, ratio*filter.Mean(lane, func(x float64) float64 { return (x - mean) * (x - mean) }))
			})
			checks.Mean(fmt.Sprintf("Z, %+v", options), ratios, 1)
			checks.Mean(fmt.Sprintf("variance, %+v", options), variances, exact.Filtered.Variances(0)[5])
		}
	}
}

// scripted numbers the particles of one chain at time 0, and gives the
// descendants of number i the log potential logs[t][i].
func scripted(logs ...[]float64) ssm.OneByOne[int] {
	born := -1
	return ssm.OneByOne[int]{
		Times:        len(logs),
		First:        func(*random.Stream) int { born++; return born },
		Next:         func(_, number int, _ *random.Stream) int { return number },
		LogPotential: func(t, number int) float64 { return logs[t][number] },
	}
}

func TestReportsOfAWorkedCase(t *testing.T) {
	for threshold, want := range map[float64][]Report{
		0.7: {{math.Log(10. / 3), 1 / 0.46, false}, {math.Log(2.4), 8. / 3, false}, {1, 8. / 3, false}},
		0.8: {{math.Log(10. / 3), 1 / 0.46, false}, {math.Log(14. / 3), 196. / 146, true}, {1, 3, true}},
	} {
		model := scripted([]float64{0, math.Log(3), math.Log(6)}, []float64{math.Log(12), math.Log(2), 0}, []float64{1, 1, 1})
		worked := func(_ []float64, _ *random.Stream, ancestors []int) { copy(ancestors, []int{0, 2, 2}) }
		filter := newFilter(t, model, Options{Particles: 3, Trigger: WhenESSBelow(threshold), Scheme: worked})
		history, err := filter.Run(t.Context())
		modeltest.OK(t, err)
		if !slices.EqualFunc(history.Reports, want, func(a, b Report) bool {
			return near.Within(a.LogIncrement, b.LogIncrement, 1e-14) && near.Within(a.ESS, b.ESS, 1e-14) && a.Resampled == b.Resampled
		}) {
			t.Errorf("threshold %v: got %v, want %v", threshold, history.Reports, want)
		}
		if err := filter.Step(); err != ErrFinished {
			t.Errorf("a step after the last gave the error %v", err)
		}
	}
}

// A step that changes no weight keeps them, and one that changes only the last of them does not.
func TestWeightsLastBetweenObservations(t *testing.T) {
	for _, n := range []int{3, 2*blockSize + 1, leastInParts + 1} {
		none, last := make([]float64, n), make([]float64, n)
		last[n-1] = math.Log(float64(n + 1))
		history, err := newFilter(t, scripted(none, none, last, none, none), Options{Particles: n, Trigger: WhenESSBelow(0)}).Run(t.Context())
		modeltest.OK(t, err)
		size := float64(n)
		uneven := 4 * size / (size + 3)
		for time, want := range []Report{{0, size, false}, {0, size, false}, {math.Ln2, uneven, false}, {0, uneven, false}, {0, uneven, false}} {
			if got := history.Reports[time]; !near.Within(got.LogIncrement, want.LogIncrement, 1e-6) || !near.Within(got.ESS/want.ESS, 1, 1e-6) {
				t.Errorf("%d particles, time %d: got %v, want %v", n, time, got, want)
			}
		}
	}
}

func TestAWeightThatUnderflowsCanRecover(t *testing.T) {
	filter := finished(t, scripted([]float64{0, -800}, []float64{-1600, 0}), Options{Particles: 2, Trigger: WhenESSBelow(0)})
	if got := filter.LogLikelihood(0); !slices.Equal(filter.Weights(), []float64{0, 1}) || !near.Within(got, -800-math.Ln2, 1e-12) {
		t.Errorf("the weights are %v, and the log-likelihood %v", filter.Weights(), got)
	}
}

func TestAnOutlierLeavesTheLikelihoodFinite(t *testing.T) {
	lg := modeltest.NewLinearGaussian(5, false)
	lg.Y[2] = 60 * lg.InitialSD
	for _, lanes := range layouts {
		if got := finished(t, lg, Options{Particles: 100, Lanes: lanes}).LogLikelihood(0); !(got < -1000 && got > -lg.Y[2]*lg.Y[2]) {
			t.Errorf("%d lanes: the log-likelihood is %v", lanes, got)
		}
	}
}

func TestChildrenDoNotShareTheirParentsSlice(t *testing.T) {
	born := 0.
	model := ssm.OneByOne[[]float64]{
		Times: 2, Clone: slices.Clone[[]float64],
		First:        func(*random.Stream) []float64 { born++; return []float64{born, 0} },
		Next:         func(_ int, x []float64, rng *random.Stream) []float64 { x[1] += rng.Uniform(); return x },
		LogPotential: func(_ int, x []float64) float64 { return math.Log(max(0, 2-x[0])) },
	}
	filter := finished(t, model, Options{Particles: 3, Keep: Paths})
	children, path := filter.States().Column(0), ssm.NewStates[[]float64](1, 2)
	for k, child := range children {
		modeltest.OK(t, filter.TraceBack(path, []int{k}))
		if parent := path.Column(0)[0]; child[0] != 1 || child[1] == children[(k+1)%3][1] || !slices.Equal(parent, []float64{1, 0}) {
			t.Errorf("the parent %v has the children %v", parent, children)
		}
	}
}

// outcome returns every number that a finished filter holds of one chain.
func outcome(f *Filter[float64], lane int) []float64 {
	lanes := len(f.chains)
	return slices.Concat(modeltest.Lane(f.States().Column(0), lane, lanes), modeltest.Lane(f.Weights(), lane, lanes),
		[]float64{f.LogLikelihood(lane), f.Report(lane).ESS})
}

// eachFilter visits options that reach every branch of a step.
func eachFilter(visit func(Options)) {
	for _, lanes := range layouts {
		for _, particles := range []int{1, 5, 131} {
			eachScheme(Options{Particles: particles, Lanes: lanes, Seed: 1, Trigger: WhenESSBelow(0.6)}, visit)
		}
	}
}

func TestDrawsAreTheSameOnEveryTier(t *testing.T) {
	lg := modeltest.NewLinearGaussian(10, false)
	eachFilter(func(options Options) {
		want := outcome(finished(t, lg, options), options.Lanes-1)
		kernel.EachTier(func(tier kernel.Tier) {
			if !slices.Equal(outcome(finished(t, lg, options), options.Lanes-1), want) {
				t.Errorf("%+v differs on %v", options, tier)
			}
		})
	})
}

func TestAChainsDrawsIgnoreItsNeighbours(t *testing.T) {
	const offset = 5
	lg := modeltest.NewLinearGaussian(10, false)
	eachFilter(func(options Options) {
		if options.Lanes == 1 {
			return
		}
		part := newFilter(t, lg, options)
		part.Restart(random.Key{Seed: options.Seed, Chain: offset})
		modeltest.OK(t, part.Finish(t.Context()))
		options.Lanes = 16
		wide := finished(t, lg, options)
		for lane := range 8 {
			if !slices.Equal(outcome(part, lane), outcome(wide, offset+lane)) {
				t.Errorf("%+v: chain %d differs between 8 lanes and 16", options, offset+lane)
			}
		}
	})
}

func TestLanesResampleEachOnItsOwnESS(t *testing.T) {
	const lanes = 8
	history, err := newFilter(t, modeltest.NewLinearGaussian(20, false), Options{Particles: 4, Lanes: lanes, Keep: Ancestors}).Run(t.Context())
	modeltest.OK(t, err)
	mixed := false
	for k, report := range history.Reports[lanes:] {
		lane, ancestors := k%lanes, history.Ancestors[1+k/lanes]
		if report.Resampled != (history.Reports[k].ESS < 2) {
			t.Errorf("%+v follows %+v", report, history.Reports[k])
		}
		if !report.Resampled && ancestors != nil {
			if mixed = true; !slices.Equal(modeltest.Lane(ancestors, lane, lanes), []int{lane, 8 + lane, 16 + lane, 24 + lane}) {
				t.Errorf("lane %d did not resample, but the ancestors are %v", lane, ancestors)
			}
		}
	}
	if !mixed {
		t.Error("the lanes always agreed")
	}
}

func TestOnlyTheSeedDecidesTheDraws(t *testing.T) {
	model, filters := modeltest.NewLinearGaussian(5, false).OneByOne(), make([]*Filter[float64], 16)
	var group sync.WaitGroup
	for k := range filters {
		filters[k] = newFilter(t, model, Options{Particles: 1001, Seed: uint64(1 + k%2)})
		group.Go(func() {
			if err := filters[k].Finish(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for k, filter := range filters {
		if slices.Equal(outcome(filter, 0), outcome(filters[0], 0)) != (k%2 == 0) {
			t.Errorf("filter %d, of seed %d, against seed 1", k, 1+k%2)
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	lg := modeltest.NewLinearGaussian(10, false)
	eachFilter(func(options Options) {
		models := []ssm.Model[float64]{lg, lg.OneByOne()}
		if options.Lanes > 1 {
			models = append(models, modeltest.Fault{Time: 3, Lane: 1, Value: math.NaN()}.In(lg))
		}
		for _, model := range models {
			filter := newFilter(t, model, options)
			run := func() { filter.Restart(random.Key{}); modeltest.OK(t, filter.Finish(context.Background())) }
			if allocations := testing.AllocsPerRun(2, run); allocations > 0 {
				t.Errorf("%T, %+v: %v allocations in a run", model, options, allocations)
			}
		}
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"number of particles is 0": {},
		"number of lanes is 3":     {Particles: 2, Lanes: 3},
		"threshold is 1.5":         {Particles: 2, Trigger: WhenESSBelow(1.5)},
		"threshold is NaN":         {Particles: 2, Trigger: WhenESSBelow(math.NaN())},
		"not a resampling scheme":  {Particles: 2, Resampling: 9},
		"GB of memory":             {Particles: 100_000_000, Lanes: 16, Keep: Ancestors},
	} {
		if _, err := NewFilter(modeltest.NewTwoState(10_000, false), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestResamplingNames(t *testing.T) {
	for scheme := range Residual + 1 {
		text, err := scheme.MarshalText()
		modeltest.OK(t, err)
		parsed := Resampling(-1)
		if err := parsed.UnmarshalText(text); err != nil || parsed != scheme {
			t.Errorf("%s was read as %v, with the error %v", text, parsed, err)
		}
	}
	if err := new(Resampling).UnmarshalText([]byte("best")); err == nil || !strings.Contains(err.Error(), "systematic") {
		t.Errorf("an unknown name gave the error %v", err)
	}
}
