package dist

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// A Vector is the law of several values together. A matrix is given row by row.
//
// The density of x and a draw into it are NaN if a field is invalid, or if x has the wrong length.
type Vector interface {
	LogDensity(x []float64) float64
	Draw(x []float64, rng *random.Stream)
	// Check says which field is invalid and why, or returns nil.
	Check() error
}

// checkEach says which of a field's values is outside its domain, if any is, or that there are none.
func checkEach(law, field string, domain family.Domain, values ...float64) error {
	if len(values) == 0 {
		return fmt.Errorf("%s has no %s", law, field)
	}
	for _, value := range values {
		if !domain.Contains(value) {
			return fmt.Errorf("the %s of %s must be %s, but is %v", field, law, domain, value)
		}
	}
	return nil
}

// logArrangements returns log(n! / (x_1! ... x_K! rest!)), where rest is what the counts leave of n.
// That is -Inf unless x holds counts that add up to at most n.
func logArrangements(n float64, x []float64) (logCount, rest float64) {
	rest = n - kernel.Sum(x)
	if math.IsNaN(rest) {
		return rest, rest
	}
	logCount = family.LogGamma(n+1) - family.LogGamma(rest+1)
	for _, count := range x {
		if !family.Count.Contains(count) || rest < 0 {
			return math.Inf(-1), 0
		}
		logCount -= family.LogGamma(count + 1)
	}
	return logCount, rest
}

// timesLog is count * log(p), with 0 log(0) = 0.
func timesLog(count, p float64) float64 {
	if count == 0 {
		return 0
	}
	return count * kernel.Log(max(p, 0))
}

// split draws multinomial counts of n into x, in proportion to the weights, which may be x itself.
func split(x []float64, n float64, weights []float64, rng *random.Stream) {
	// From the last category back, so that the weight of those still open is a running sum, in which nothing cancels.
	open := 0.0
	for k, weight := range weights {
		open += max(weight, 0)
		x[k] = 0
		if weight > 0 {
			x[k] = weight / open
		}
	}
	for k := len(x) - 1; k >= 0; k-- {
		x[k] = Binomial{Trials: n, Probability: x[k]}.Draw(rng)
		n -= x[k]
	}
}

// Multinomial is the distribution multinomial of the model language.
type Multinomial struct {
	Trials        float64   // must be a whole number, zero or more
	Probabilities []float64 // must be zero or more, and sum to 1
}

// LogDensity returns the log probability of the counts x.
func (d Multinomial) LogDensity(x []float64) float64 {
	if d.Check() != nil || len(x) != len(d.Probabilities) {
		return math.NaN()
	}
	total, rest := logArrangements(d.Trials, x)
	if !(total > math.Inf(-1)) {
		return total
	}
	for k, p := range d.Probabilities {
		total += timesLog(x[k], p)
	}
	return total + timesLog(rest, 0)
}

// Draw sets x to random counts.
func (d Multinomial) Draw(x []float64, rng *random.Stream) {
	if d.Check() != nil || len(x) != len(d.Probabilities) {
		kernel.Fill(x, math.NaN())
		return
	}
	split(x, d.Trials, d.Probabilities, rng)
}

// Check says which field is invalid and why, or returns nil.
func (d Multinomial) Check() error {
	err := cmp.Or(checkEach("multinomial", "trials", family.Count, d.Trials),
		checkEach("multinomial", "probability", family.Probability, d.Probabilities...))
	if total, valid := family.SumProbabilities(d.Probabilities); err == nil && !valid {
		return fmt.Errorf("the probabilities of multinomial must sum to 1, but sum to %.12g", total)
	}
	return err
}

// EulerMultinomial is the distribution euler_multinomial of the model language: the exits from
// a compartment during one time step, with a count for each rate. Those who stay are not listed.
type EulerMultinomial struct {
	Trials float64   // must be a whole number, zero or more
	Rates  []float64 // must be zero or more
	Time   float64   // must be zero or more
}

// LogDensity returns the log probability of the counts x.
func (d EulerMultinomial) LogDensity(x []float64) float64 {
	if d.Check() != nil || len(x) != len(d.Rates) {
		return math.NaN()
	}
	total, stay := logArrangements(d.Trials, x)
	if !(total > math.Inf(-1)) {
		return total
	}
	rate := kernel.Sum(d.Rates)
	perRate := -kernel.Expm1(-rate*d.Time) / max(rate, math.SmallestNonzeroFloat64)
	for k, own := range d.Rates {
		total += timesLog(x[k], own*perRate)
	}
	return total - stay*rate*d.Time
}

// Draw sets x to random counts.
func (d EulerMultinomial) Draw(x []float64, rng *random.Stream) {
	if d.Check() != nil || len(x) != len(d.Rates) {
		kernel.Fill(x, math.NaN())
		return
	}
	split(x, Binomial{Trials: d.Trials, Probability: -kernel.Expm1(-kernel.Sum(d.Rates) * d.Time)}.Draw(rng), d.Rates, rng)
}

// Check says which field is invalid and why, or returns nil.
func (d EulerMultinomial) Check() error {
	const name = "euler_multinomial"
	return cmp.Or(checkEach(name, "trials", family.Count, d.Trials), checkEach(name, "rate", family.NonNegative, d.Rates...),
		checkEach(name, "time", family.NonNegative, d.Time))
}

// Dirichlet is the distribution dirichlet of the model language: positive shares that sum to 1.
type Dirichlet struct {
	Concentrations []float64 // must be positive
}

// LogDensity returns the log density of all shares but one. They must sum to 1 within 1e-6.
func (d Dirichlet) LogDensity(x []float64) float64 {
	if d.Check() != nil || len(x) != len(d.Concentrations) || math.IsNaN(kernel.Sum(x)) {
		return math.NaN()
	}
	total := family.LogGamma(kernel.Sum(d.Concentrations))
	for k, a := range d.Concentrations {
		if x[k] <= 0 {
			return math.Inf(-1)
		}
		total += (a-1)*kernel.Log(x[k]) - family.LogGamma(a)
	}
	if math.Abs(kernel.Sum(x)-1) > family.ShareTolerance {
		return math.Inf(-1)
	}
	return total
}

// Draw sets x to random shares.
func (d Dirichlet) Draw(x []float64, rng *random.Stream) {
	if d.Check() != nil || len(x) != len(d.Concentrations) {
		kernel.Fill(x, math.NaN())
		return
	}
	// These are gamma(a, 1) values over their sum. As logs of gamma(a + 1, 1) u^(1/a), they do not underflow where a is small.
	largest := math.Inf(-1)
	for k, a := range d.Concentrations {
		x[k] = kernel.Log(Gamma{Shape: a + 1, Rate: 1}.Draw(rng)) + kernel.Log(rng.Uniform())/a
		largest = max(largest, x[k])
	}
	for k := range x {
		x[k] = kernel.Exp(x[k] - largest)
	}
	total := kernel.Sum(x)
	for k := range x {
		x[k] = max(x[k]/total, 0x1p-1022)
	}
}

// Check says which concentration is invalid and why, or returns nil.
func (d Dirichlet) Check() error {
	return checkEach("dirichlet", "concentration", family.Positive, d.Concentrations...)
}

// DirichletMultinomial is the distribution dirichlet_multinomial of the model language:
// multinomial counts, whose probabilities are drawn from a Dirichlet.
type DirichletMultinomial struct {
	Trials         float64   // must be a whole number, zero or more
	Concentrations []float64 // must be positive
}

// LogDensity returns the log probability of the counts x.
func (d DirichletMultinomial) LogDensity(x []float64) float64 {
	if d.Check() != nil || len(x) != len(d.Concentrations) {
		return math.NaN()
	}
	total, rest := logArrangements(d.Trials, x)
	if !(total > math.Inf(-1)) {
		return total
	}
	if rest > 0 {
		return math.Inf(-1)
	}
	// Each count is beta-binomial, out of itself and those before it.
	total, n, earlier := 0, x[0], d.Concentrations[0]
	for k := 1; k < len(x); k++ {
		n += x[k]
		total += BetaBinomial{Trials: n, Alpha: d.Concentrations[k], Beta: earlier}.LogDensity(x[k])
		earlier += d.Concentrations[k]
	}
	return total
}

// Draw sets x to random counts.
func (d DirichletMultinomial) Draw(x []float64, rng *random.Stream) {
	if d.Check() != nil || len(x) != len(d.Concentrations) {
		kernel.Fill(x, math.NaN())
		return
	}
	Dirichlet{d.Concentrations}.Draw(x, rng)
	split(x, d.Trials, x, rng)
}

// Check says which field is invalid and why, or returns nil.
func (d DirichletMultinomial) Check() error {
	const name = "dirichlet_multinomial"
	return cmp.Or(checkEach(name, "trials", family.Count, d.Trials), checkEach(name, "concentration", family.Positive, d.Concentrations...))
}
