package family

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"gonum.org/v1/gonum/stat/distuv"
)

// A countLaw is binomial, or Poisson if p is 0.
type countLaw struct{ mean, p float64 }

// countLaws covers both sides of each change of method, and the fewest trials at each mean.
func countLaws(largestMean float64) (laws []countLaw) {
	means := []float64{1e-300, 1e-9, 1e-3, 1.0 / 64, 0.03, 0.5, 6 - 1e-12, 6, 40 - 1e-12, 40}
	for mean := 0.1; mean < largestMean; mean *= 1.01 + min(mean/300, 1) {
		means = append(means, mean)
	}
	for _, mean := range means {
		laws = append(laws, countLaw{mean, 0})
		fewest := math.Ceil(2 * mean)
		for _, n := range []float64{fewest, fewest + 1, fewest + 3, 2 * fewest, 7 * fewest, 1e3 * fewest, 1e9 * fewest} {
			laws = append(laws, countLaw{mean, mean / n})
		}
	}
	return laws
}

// distribution returns F(first), F(first+1), ..., from the ratios of the probabilities alone.
func (l countLaw) distribution() (first float64, below []float64) {
	reach, total := 10*math.Sqrt(l.mean)+25, 0.0
	first = max(math.Floor(l.mean-reach), 0)
	for k, weight := first, 1.0; k < l.mean+reach && weight > 0; k++ {
		total += weight
		below = append(below, total)
		weight *= (l.mean - k*l.p) / (1 - l.p) / (k + 1)
		if l.p > 0 && k == math.Round(l.mean/l.p) {
			break
		}
	}
	for k := range below {
		below[k] /= total
	}
	return first, below
}

// onKernels returns the kernels' quantiles, which are NaN where they are in doubt.
func (l countLaw) onKernels(u []float64) []float64 {
	column := func(value float64) []float64 {
		values := kernel.Aligned[float64](len(u))
		kernel.Fill(values, value)
		return values
	}
	padded, mean, p, z, out := column(0), column(l.mean), column(l.p), column(0), column(0)
	copy(padded, u)
	kernel.Map(kernel.OpHazard, z, p)
	kernel.Map(kernel.OpTarget, z, padded, mean, z)
	kernel.Map(kernel.OpQuantile, out, z, mean, p)
	return out
}

// The steps of the quantile function are where an error would show: just below
// and above each, the answer must be right or withheld.
func TestCountsAreTheQuantilesOfTheirUniforms(t *testing.T) {
	for _, law := range countLaws(3e4) {
		margin := 1e-13
		if law.mean >= 40 {
			margin = 1e-10
		}
		var u, want []float64
		first, below := law.distribution()
		low := 0.0
		for k, high := range below {
			if high-low > 4*margin {
				u = append(u, low+margin, (low+high)/2, high-margin)
				want = append(want, first+float64(k), first+float64(k), first+float64(k))
			}
			low = high
		}
		for k, got := range law.onKernels(u) {
			if got != want[k] && (!math.IsNaN(got) || law.mean < 6) {
				t.Fatalf("%+v: the kernels' %v quantile is %v, want %v", law, u[k], got, want[k])
			}
			if law.mean < 50 || k%7 == 0 {
				if got := countQuantile(u[k], law.mean, law.p); got != want[k] {
					t.Fatalf("%+v: the %v quantile is %v, want %v", law, u[k], got, want[k])
				}
			}
		}
	}
}

func TestKernelsSettleNearlyEveryCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	u := make([]float64, 4000)
	for _, mean := range []float64{0, 0.01, 5, 6, 9, 30, 1e3, 1e6, 1e9} {
		for _, p := range []float64{0, 0.125, 0.5} {
			for k := range u {
				u[k] = rng.Float64()
			}
			doubts := 0
			for k, got := range (countLaw{mean, p}).onKernels(u) {
				if math.IsNaN(got) {
					doubts++
				} else if mean >= 6 && k%16 == 0 && got != countQuantile(u[k], mean, p) {
					t.Fatalf("mean %v, p %v: the two methods differ at %v", mean, p, u[k])
				}
			}
			if doubts > len(u)*3/100 {
				t.Errorf("mean %v, p %v: %d of %d are in doubt", mean, p, doubts, len(u))
			}
		}
	}
}

func TestTheOutermostUniformsGivePossibleCounts(t *testing.T) {
	u := []float64{0x1p-53, 3.1e-5, 1 - 3.1e-5, 1 - 0x1p-53}
	for _, law := range append(countLaws(1e12), countLaw{0, 0}, countLaw{0, 0.5}, countLaw{math.MaxFloat64, 0}) {
		for k, got := range law.onKernels(u) {
			if math.IsNaN(got) {
				got = countQuantile(u[k], law.mean, law.p)
			}
			if !Count.Contains(got) || law.p > 0 && got > math.Round(law.mean/law.p) || math.Abs(got-law.mean) > 9*math.Sqrt(law.mean)+14 {
				t.Fatalf("%+v: the %v quantile is %v", law, u[k], got)
			}
		}
	}
}

func TestProbitKeepsItsStatedError(t *testing.T) {
	for z := -4.0; z <= 4; z += 0.0007 {
		if got := kernel.Apply(kernel.OpTarget, distuv.UnitNormal.CDF(z), 6, 0, 0); !(math.Abs(got-z) < 1e-7) {
			t.Fatalf("the quantile %v is given as %v", z, got)
		}
	}
}

// The expansion at the exact z stands in for the exact functions, far into both tails.
func TestLargeCountsAreExactInTheTails(t *testing.T) {
	for _, mean := range []float64{200, 1e3, 1e5, 1e7} {
		for _, p := range []float64{0, 0.125, 0.5} {
			n, odds, sd := mean/p, p/(1-p), math.Sqrt(mean*(1-p))
			for z := -6.5; z <= 6.5; z += 0.13 {
				k := math.Floor(mean + z*sd)
				step := func(k float64) float64 { return 1 / (1 + math.Exp(countOddsAbove(k, mean, n, odds))) }
				low, high := step(k-1), step(k)
				for _, share := range []float64{1e-4, 0.01, 0.5, 0.99, 1 - 1e-4} {
					u := low + share*(high-low)
					if got := countQuantile(u, mean, p); got != k && min(u-low, high-u) > 1e-15 {
						t.Fatalf("mean %v, p %v: the %v quantile is %v, want %v", mean, p, u, got, k)
					}
				}
			}
		}
	}
}

func TestKernelsCountTheRarerOutcome(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range [][3]float64{
		{1, 3, 0.25}, {3, 1, 0.25}, {1, 1e-30, 1e-30}, {1, inf, 0}, {0, 0, 0}, {-rounding, 1, 0},
		{-2 * rounding, 1, nan}, {1, -2 * rounding, nan}, {nan, 1, nan}, {1, nan, nan},
	} {
		if got := kernel.Apply(kernel.OpRarer, c[0], c[1], 0, 0); got != c[2] && !(math.IsNaN(got) && math.IsNaN(c[2])) {
			t.Errorf("weights %v and %v give a chance of %v, want %v", c[0], c[1], got, c[2])
		}
	}
}
