package filtering

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/summary"
)

// A Calibration says how well one column's predictions bore out.
type Calibration struct {
	// Count is the number of observations, and Coverage the share of them within
	// their 90% intervals, with ties at the ends split at random.
	Count    int            `json:"count"`
	Coverage summary.Number `json:"coverage_90"`
	// Uniform is the p-value of the Kolmogorov-Smirnov test that the PIT values
	// are uniform. Independent is that of no correlation between successive ones.
	Uniform         summary.Number `json:"p_uniform"`
	Autocorrelation summary.Number `json:"autocorrelation"`
	Independent     summary.Number `json:"p_independent"`
}

// Calibration judges the PIT values.
func (p Predictions) Calibration() Calibration {
	// A uniform value has variance 1/12, so each product has variance 1.
	pairs, products := 0., 0.
	for t := 1; t < len(p.PIT); t++ {
		if product := 12 * (p.PIT[t-1] - 0.5) * (p.PIT[t] - 0.5); !math.IsNaN(product) {
			pairs, products = pairs+1, products+product
		}
	}
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(p.PIT)), math.IsNaN)
	n, inside, distance := float64(len(sorted)), 0., 0.
	for k, pit := range sorted {
		if pit >= 0.05 && pit <= 0.95 {
			inside++
		}
		distance = max(distance, pit-float64(k)/n, float64(k+1)/n-pit)
	}
	return Calibration{
		Count: len(sorted), Coverage: summary.Number(inside / n), Uniform: summary.Number(kolmogorov(distance, n)),
		Autocorrelation: summary.Number(products / pairs), Independent: summary.Number(math.Erfc(math.Abs(products) / math.Sqrt(2*pairs))),
	}
}

// kolmogorov returns the chance that n uniform values lie further than distance
// from their law, with Stephens's correction for small n.
func kolmogorov(distance, n float64) (p float64) {
	x := distance * (math.Sqrt(n) + 0.12 + 0.11/math.Sqrt(n))
	if x < 0.2 { // where the series is slow, and 1 to twelve digits
		return 1
	}
	for k, sign := 1., 2.; k <= 30; k, sign = k+1, -sign {
		p += sign * math.Exp(-2*k*k*x*x)
	}
	return min(p, 1)
}

// String says it in a line.
func (c Calibration) String() string {
	const significant, enough = 0.01, 10
	if c.Count == 0 {
		return "there is no observation to check"
	}
	covered := fmt.Sprintf("%.0f%% of %d fell within their 90%% intervals", 100*c.Coverage, c.Count)
	missed := math.Abs(float64(c.Coverage)-0.9) / math.Sqrt(0.9*0.1/float64(c.Count))
	switch {
	case c.Count < enough:
		return covered + ", too few to judge"
	case math.Erfc(missed/math.Sqrt2) < significant && c.Coverage < 0.9:
		return covered + ": the predictions are too narrow or off centre"
	case math.Erfc(missed/math.Sqrt2) < significant:
		return covered + ": the predictions are too wide"
	case c.Uniform < significant:
		return fmt.Sprintf("%s, but the PIT values are not uniform (p = %.1g): the predictions have the wrong centre or shape",
			covered, c.Uniform)
	case c.Independent < significant:
		return fmt.Sprintf("%s, but successive PIT values are correlated (%.2f): the model misses some of the dynamics",
			covered, c.Autocorrelation)
	}
	return covered + fmt.Sprintf(", and the PIT values look uniform (p = %.2f) and independent", c.Uniform)
}
