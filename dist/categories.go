package dist

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// CategoricalLogit is the distribution categorical_logit of the model language. Its values
// count from 1: the probability of k is proportional to exp(LogOdds[k-1]).
type CategoricalLogit struct {
	LogOdds []float64 // must be finite
}

// odds returns the largest log odds, and the sum of the odds relative to that.
func (d CategoricalLogit) odds() (largest, total float64) {
	if len(d.LogOdds) == 0 {
		return math.NaN(), math.NaN()
	}
	largest = slices.Max(d.LogOdds)
	for _, a := range d.LogOdds {
		total += kernel.Exp(a - largest)
	}
	return largest, total
}

// LogDensity returns the log probability of x.
func (d CategoricalLogit) LogDensity(x float64) float64 {
	largest, total := d.odds()
	if math.IsNaN(total) || math.IsNaN(x) {
		return math.NaN()
	}
	if !isCategory(x, len(d.LogOdds)) {
		return math.Inf(-1)
	}
	return d.LogOdds[int(x)-1] - largest - kernel.Log(total)
}

// Draw returns one random value.
func (d CategoricalLogit) Draw(rng *random.Stream) float64 {
	largest, total := d.odds()
	if math.IsNaN(total) {
		return total
	}
	value, target := 0, rng.Uniform()*total
	for sum := 0.0; sum < target; value++ {
		sum += kernel.Exp(d.LogOdds[value] - largest)
	}
	return float64(value)
}

// Check says which log odds is invalid and why, or returns nil.
func (d CategoricalLogit) Check() error { return family.Lookup("categorical_logit").Check(d.LogOdds) }

func isCategory(x float64, categories int) bool {
	return family.Count.Contains(x-1) && x <= float64(categories)
}

// OrderedLogistic is the distribution ordered_logistic of the model language: 1 plus
// the number of cut points below a logistic value whose location is the predictor.
type OrderedLogistic struct {
	Predictor float64   // must be finite
	CutPoints []float64 // at least one; they must increase
}

func (d OrderedLogistic) valid() bool {
	previous := math.Inf(-1)
	for _, cut := range d.CutPoints {
		if !(previous < cut) {
			return false
		}
		previous = cut
	}
	return len(d.CutPoints) > 0 && !math.IsNaN(d.Predictor)
}

// LogDensity returns the log probability of x.
func (d OrderedLogistic) LogDensity(x float64) float64 {
	if !d.valid() || math.IsNaN(x) {
		return math.NaN()
	}
	if !isCategory(x, len(d.CutPoints)+1) {
		return math.Inf(-1)
	}
	below, above := math.Inf(-1), math.Inf(1)
	if x > 1 {
		below = d.CutPoints[int(x)-2]
	}
	if int(x) <= len(d.CutPoints) {
		above = d.CutPoints[int(x)-1]
	}
	// F(b) - F(a) = F(b) F(-a) (1 - exp(a - b)) for the logistic F, in which nothing cancels.
	logF := func(z float64) float64 { return min(z, 0) - kernel.Log1p(kernel.Exp(-math.Abs(z))) }
	return logF(above-d.Predictor) + logF(d.Predictor-below) + kernel.Log(-kernel.Expm1(below-above))
}

// Draw returns one random value.
func (d OrderedLogistic) Draw(rng *random.Stream) float64 {
	if !d.valid() {
		return math.NaN()
	}
	below, _ := slices.BinarySearch(d.CutPoints, Logistic{Location: d.Predictor, Scale: 1}.Draw(rng))
	return float64(1 + below)
}

// Check says which field is invalid and why, or returns nil.
func (d OrderedLogistic) Check() error {
	return family.Lookup("ordered_logistic").Check(append([]float64{d.Predictor}, d.CutPoints...))
}

func (d Categorical) flatten(f *flat) {
	f.call("categorical").count(len(d.Probabilities)).values(d.Probabilities...)
}

func (d CategoricalLogit) flatten(f *flat) {
	f.call("categorical_logit").count(len(d.LogOdds)).values(d.LogOdds...)
}

func (d OrderedLogistic) flatten(f *flat) {
	f.call("ordered_logistic").count(len(d.CutPoints)).values(d.Predictor).values(d.CutPoints...)
}

func (d Categorical) family() (*family.Family, error) {
	return variadic("categorical", len(d.Probabilities))
}
func (d CategoricalLogit) family() (*family.Family, error) {
	return variadic("categorical_logit", len(d.LogOdds))
}
func (d OrderedLogistic) family() (*family.Family, error) {
	return variadic("ordered_logistic", 1+len(d.CutPoints))
}

func variadic(name string, count int) (*family.Family, error) {
	f := family.Lookup(name)
	if count < len(f.Args) {
		return nil, f.Check(make([]float64, count))
	}
	return f.WithArity(count), nil
}
