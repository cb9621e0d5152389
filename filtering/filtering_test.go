package filtering

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

func TestMatchesKalman(t *testing.T) {
	model := modeltest.NewLinearGaussian(10, false)
	var firsts []float64
	result, err := Run(t.Context(), model, Options{
		ESS: 5000, Quantiles: func(t int) bool { return t == 9 },
		Paths: func(d summary.Draw) error { firsts = append(firsts, d.States[0]); return nil },
	})
	modeltest.OK(t, err)
	x, exact := result.States[0], model.Exact()
	for time, mean := range exact.Filtered.Means(0) {
		// Earlier resampling adds about as much error again as the weights show.
		sd := math.Sqrt(exact.Filtered.Variances(0)[time])
		limit := 4 * sd * math.Sqrt(2/result.Steps[time].ESS)
		if result.Steps[time].ESS < 5000 || !near.Within(x.Mean[time], mean, limit) || !near.Within(x.SD[time], sd, limit) {
			t.Errorf("time %d: ESS %v, mean %v, sd %v; want %v, %v", time, result.Steps[time].ESS, x.Mean[time], x.SD[time], mean, sd)
		}
		if asked := time == 9; asked == math.IsNaN(x.Q05[time]) || asked && !near.Within(x.Q05[time]-mean, -1.645*sd, 2.1*limit) {
			t.Errorf("time %d: q05 is %v", time, x.Q05[time])
		}
	}
	// Paths share ancestors, so count each as half a draw.
	want, limit := exact.Smoothed.Means(0)[0], 4*math.Sqrt(2*exact.Smoothed.Variances(0)[0]/finalDraws)
	if got := stat.Mean(firsts, nil); len(firsts) != finalDraws || !near.Within(got, want, limit) {
		t.Errorf("%d paths start at %v on average, want %v", len(firsts), got, want)
	}
}

func TestReplicatesAreUnbiasedOnAnyThreads(t *testing.T) {
	model := modeltest.NewLinearGaussian(5, false)
	for _, options := range []Options{
		{Particles: 4, Replicates: 20001, Trigger: smc.WhenESSBelow(1)},
		{Particles: 4, Replicates: 20001},
		{Particles: mostInLanes + 1, Replicates: 1000},
	} {
		options.Threads = 1
		one, err := Run(t.Context(), model, options)
		modeltest.OK(t, err)
		if want := model.Exact().LogLikelihood; !(near.Within(one.LogLikelihood, want, 4*one.SE) && one.SE < 0.05) {
			t.Errorf("%d particles: %v with standard error %v, want %v", options.Particles, one.LogLikelihood, one.SE, want)
		}
		options.Threads = 3
		three, err := Run(t.Context(), model, options)
		modeltest.OK(t, err)
		if !slices.Equal(one.Replicates, three.Replicates) {
			t.Error("the replicates depend on the threads")
		}
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(one.Replicates)))); distinct != options.Replicates {
			t.Errorf("%d of %d replicates are distinct", distinct, options.Replicates)
		}
	}
}

func TestCombineCountsADeadFilterAsZero(t *testing.T) {
	got := combine([]float64{-1000 + math.Log(1), -1000 + math.Log(5), math.Inf(-1)})
	// The likelihoods 1, 5 and 0 have mean 2 and variance 7.
	if !near.Within(got.LogLikelihood+1000, math.Log(2), 1e-12) || !near.Within(got.SE, math.Sqrt(7./3)/2, 1e-12) {
		t.Errorf("got %+v", got)
	}
}

func TestMomentsKeepTheirPrecisionOnEveryTier(t *testing.T) {
	for _, n := range []int{3, 8, 25, 256, 1001} {
		rng := random.New(uint64(n))
		offsets, weights := slices.Clone(rng.Normals(n)), slices.Clone(rng.Uniforms(n))
		weights[0] = 0
		wantMean, wantSD := stat.PopMeanStdDev(offsets, weights)
		for _, weightless := range []float64{0, 1e9, 1e300, math.NaN()} {
			values := make([]float64, n)
			for k := range values {
				values[k] = 1e9 + offsets[k]
			}
			values[0] = weightless
			seen := map[string]bool{}
			kernel.EachTier(func(kernel.Tier) {
				mean, sd := moments(values, weights, floats.Sum(weights))
				if !(near.Within(mean-1e9, wantMean, 1e-5) && near.Within(sd, wantSD, 1e-5)) {
					t.Errorf("%d values: mean %v and sd %v, want %v and %v", n, mean-1e9, sd, wantMean, wantSD)
				}
				seen[fmt.Sprint(mean, sd)] = true
				if mean, sd := moments(slices.Repeat([]float64{0.7}, n), weights, floats.Sum(weights)); mean != 0.7 || sd != 0 {
					t.Errorf("a constant has mean %v and sd %v", mean, sd)
				}
			})
			if len(seen) > 1 {
				t.Errorf("%d values: the tiers differ: %v", n, seen)
			}
		}
	}
}

func BenchmarkMoments(b *testing.B) {
	for _, n := range []int{1000, 100000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			values, weights := kernel.Aligned[float64](n), kernel.Aligned[float64](n)
			copy(values, random.New(1).Normals(n))
			copy(weights, random.New(2).Uniforms(n))
			for b.Loop() {
				moments(values, weights, float64(n)/2)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/particle")
		})
	}
}

func TestMemoryIsNotTheProductOfParticlesAndTimes(t *testing.T) {
	const particles, times = 2000, 2000
	model := modeltest.NewLinearGaussian(times, false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Run(t.Context(), model, Options{Particles: particles, Lineages: true, Final: true})
	runtime.ReadMemStats(&after)
	modeltest.OK(t, err)
	// One index for each particle and time would take 8 bytes.
	if each := float64(after.TotalAlloc-before.TotalAlloc) / (particles * times); each > 2 {
		t.Errorf("%.1f bytes were allocated for each particle and time", each)
	}
}
