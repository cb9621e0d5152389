package filtering

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func TestSummariesInPartsAreThoseOfTheWhole(t *testing.T) {
	model, err := lang.Compile(`
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], 1)
		far[t] = 1e9 + x[t]
		wild[t] = 1 / x[t]
		whole[t] = floor(x[t])
		same[t] = 0.7 + 0 * x[t]
		change[t] = x[t] - x[t-1]
		observe y[t] ~ normal(x[t], 1) T[x[t] - 1, x[t] + 2]`, lang.Data{"y": {0, 2, 1}}, lang.Options{})
	modeltest.OK(t, err)
	seen := map[string]bool{}
	for _, threads := range []int{1, 3} {
		run, err := newParticles(model, Options{Seed: 1, Particles: 50_001, Threads: threads})
		modeltest.OK(t, err)
		estimate, measurer := run.newEstimate(), model.Batch(1).(ssm.Measurer[float64])
		for range model.Steps() {
			modeltest.OK(t, run.step(estimate, true))
			for k, values := range run.filter.Measure(measurer) {
				q := new(diagnose.Selector).WeightedInterval(values, run.filter.Weights())
				mean, sd := stat.PopMeanStdDev(values, run.filter.Weights())
				if math.IsNaN(sd) && !math.IsNaN(mean) { // the oracle's variance of equal values rounded below 0
					sd = 0
				}
				got, limit := estimate.States[k], 1e-10*(math.Abs(mean)+sd)
				if fmt.Sprint(got.Q05, got.Q50, got.Q95) != fmt.Sprint(q[0], q[1], q[2]) || !near.OrAbsent(got.Mean, mean, limit) ||
					!near.OrAbsent(got.SD, sd, limit) || math.IsNaN(got.SD) != math.IsNaN(values[0]) {
					t.Errorf("%s at time %d: got %+v, want %v, %v and %v", run.names[k], estimate.Time, got, mean, sd, q)
				}
			}
		}
		if seen[fmt.Sprint(estimate)] = true; run.filter.Threads() != threads || len(seen) > 1 {
			t.Errorf("on %d threads: %v", run.filter.Threads(), seen)
		}
	}
}

func TestPathsThatShareAnAncestorBringAWarning(t *testing.T) {
	result, err := Run(t.Context(), modeltest.NewLinearGaussian(100, false), Options{Particles: 20, Lineages: true, Paths: func(summary.Draw) error { return nil }})
	modeltest.OK(t, err)
	want := fmt.Sprintf("share one ancestor at t = %d,", slices.IndexFunc(result.DistinctAncestors, func(count int) bool { return count > 1 }))
	if !strings.Contains(fmt.Sprint(result.Warnings), want) {
		t.Errorf("got %q, want %q", result.Warnings, want)
	}
}

// BenchmarkThreads runs one large filter, with its summaries, on one thread and on two.
func BenchmarkThreads(b *testing.B) {
	const particles, times = 1_000_000, 200
	model, err := lang.Compile(`
		x[1] ~ normal(0, 0.7)
		x[t] ~ normal(0.97 * x[t-1], 0.18)
		observe y[t] ~ normal(0, exp(x[t] / 2))`, lang.Data{"y": random.New(1).Normals(times)}, lang.Options{})
	modeltest.OK(b, err)
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint(threads), func(b *testing.B) {
			for b.Loop() {
				_, err := Run(b.Context(), model, Options{Particles: particles, Threads: threads, Quantiles: func(t int) bool { return t%10 == 0 }})
				modeltest.OK(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*particles*times), "ns/particle-step")
		})
	}
}
