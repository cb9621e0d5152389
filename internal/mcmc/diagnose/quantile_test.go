package diagnose

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func awkwardValues() map[string]func(*rand.Rand) float64 {
	return map[string]func(*rand.Rand) float64{
		"normal":     (*rand.Rand).NormFloat64,
		"far":        func(r *rand.Rand) float64 { return 1e9 + r.NormFloat64() },
		"cauchy":     func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() },
		"magnitudes": func(r *rand.Rand) float64 { return math.Exp(200 * r.NormFloat64()) },
		"subnormal":  func(r *rand.Rand) float64 { return 1e-320 * r.Float64() },
		"counts":     func(r *rand.Rand) float64 { return float64(r.IntN(4)) },
		"constant":   func(*rand.Rand) float64 { return 0.1 },
	}
}

func TestQuantilesMatchSorting(t *testing.T) {
	probabilities := []float64{0, 0.05, 0.95, 0.5, 0.5, 0.501, 1}
	got := make([]float64, len(probabilities))
	var selector Selector
	for name, draw := range awkwardValues() {
		rng := seeded()
		for _, n := range []int{1, 2, 3, 32, 33, 34, 100, 101, 1000, 30000} {
			values, weights := make([]float64, n), make([]float64, n)
			for i := range values {
				values[i], weights[i] = draw(rng), float64(rng.IntN(5)) // whole weights sum exactly
			}
			weights[0] = 1
			sorted := slices.Sorted(slices.Values(values))
			selector.Quantiles(got, probabilities, values)
			for k, p := range probabilities {
				below, above, fraction := quantileRanks(p, n)
				if want := interpolate(sorted[below], sorted[above], fraction); got[k] != want {
					t.Errorf("%s, %d values: quantile %g is %v, want %v", name, n, p, got[k], want)
				}
			}

			var repeated []float64
			for i, value := range values {
				repeated = append(repeated, slices.Repeat([]float64{value}, int(weights[i]))...)
				if weights[i] == 0 {
					values[i] = []float64{value, math.NaN(), math.Inf(-1), 1e300}[i%4]
				}
			}
			slices.Sort(repeated)
			selector.WeightedQuantiles(got, probabilities, values, weights)
			for k, p := range probabilities {
				if want := stat.Quantile(p, stat.Empirical, repeated, nil); got[k] != want {
					t.Errorf("%s, %d values: weighted quantile %g is %v, want %v", name, n, p, got[k], want)
				}
			}
		}
	}
}

func TestUndefinedQuantilesAreNaN(t *testing.T) {
	var selector Selector
	got, half := make([]float64, 3), []float64{0.5}
	selector.Quantiles(got[0:], half, nil)
	selector.Quantiles(got[1:], half, []float64{1, math.NaN(), 2})
	selector.WeightedQuantiles(got[2:], half, []float64{1, 2}, []float64{0, 0})
	if slices.ContainsFunc(got, func(q float64) bool { return !math.IsNaN(q) }) {
		t.Errorf("got %v", got)
	}
}

// uneven returns normal values with weights that vary as a filter's do.
func uneven(n int) (values, weights []float64) {
	columns := autoregression(seeded(), 2, n, 0)
	for i, logWeight := range columns[1] {
		columns[1][i] = math.Exp(logWeight)
	}
	return columns[0], columns[1]
}

func TestSelectorReusesItsBuffers(t *testing.T) {
	values, weights := uneven(10000)
	var selector Selector
	probabilities, got := Levels(), make([]float64, 3)
	if n := testing.AllocsPerRun(3, func() {
		selector.Quantiles(got, probabilities[:], values)
		selector.WeightedQuantiles(got, probabilities[:], values, weights)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWeightedQuantiles(b *testing.B) {
	values, weights := uneven(1e6)
	var selector Selector
	probabilities, got := Levels(), make([]float64, 3)
	perValue(b, len(values), func() { selector.WeightedQuantiles(got, probabilities[:], values, weights) })
}
