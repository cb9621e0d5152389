package dist

import (
	"errors"
	"fmt"

	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// Truncated is Law given that its value is from Lower to Upper, both included: T[Lower, Upper]
// in the model language. Give an open end as an infinity.
type Truncated struct {
	Law          Law
	Lower, Upper float64
}

// Censored is Law as it is recorded between two bounds: C[Lower, Upper] in the model language.
// A value at or beyond a bound stands for all values there. Give an open end as an infinity.
type Censored struct {
	Law          Law
	Lower, Upper float64
}

// Rounded is a continuous Law, rounded to the nearest whole number.
type Rounded struct{ Law Law }

// ZeroInflated is 0 with some Probability, and else a value of Law, which may be 0 too.
type ZeroInflated struct {
	Probability float64
	Law         Law
}

// Hurdle is 0 with some Probability, and else a value of Law that is not 0.
type Hurdle struct {
	Probability float64
	Law         Law
}

// Mixture is one of the Laws, chosen by the Weights, which sum to 1. The Laws must all be
// discrete, or all be continuous.
type Mixture struct {
	Weights []float64
	Laws    []Law
}

// LogDensity returns the log density at x, or its log probability if it has one.
func (d Truncated) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d Truncated) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d Truncated) Check() error { return check(d) }

// Support returns the ends of the range of values. A continuous Truncated is a Prior.
func (d Truncated) Support() (lower, upper float64) { return support(d) }

// LogDensity returns the log density at x, or its log probability if it has one.
func (d Censored) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d Censored) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d Censored) Check() error { return check(d) }

// LogDensity returns the log density at x, or its log probability if it has one.
func (d Rounded) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d Rounded) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d Rounded) Check() error { return check(d) }

// LogDensity returns the log density at x, or its log probability if it has one.
func (d ZeroInflated) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d ZeroInflated) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d ZeroInflated) Check() error { return check(d) }

// LogDensity returns the log density at x, or its log probability if it has one.
func (d Hurdle) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d Hurdle) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d Hurdle) Check() error { return check(d) }

// LogDensity returns the log density at x, or its log probability if it has one.
func (d Mixture) LogDensity(x float64) float64 { return evaluate(d, logDensity, nil, x) }

// Draw returns one random value.
func (d Mixture) Draw(rng *random.Stream) float64 { return evaluate(d, draw, rng, 0) }

// Check says which field is invalid and why, or returns nil.
func (d Mixture) Check() error { return check(d) }

// Support returns the ends of the range of values. A continuous Mixture is a Prior.
func (d Mixture) Support() (lower, upper float64) { return support(d) }

func (d Truncated) flatten(f *flat)    { f.call("T").part(d.Law).values(d.Lower, d.Upper) }
func (d Censored) flatten(f *flat)     { f.call("C").part(d.Law).values(d.Lower, d.Upper) }
func (d Rounded) flatten(f *flat)      { f.call("rounded").part(d.Law) }
func (d ZeroInflated) flatten(f *flat) { f.call("zero_inflated").values(d.Probability).part(d.Law) }
func (d Hurdle) flatten(f *flat)       { f.call("hurdle").values(d.Probability).part(d.Law) }

func (d Mixture) flatten(f *flat) {
	f.call("mixture").count(len(d.Weights)).count(len(d.Laws)).values(d.Weights...)
	for _, law := range d.Laws {
		f.part(law)
	}
}

func (d Truncated) family() (*family.Family, error) {
	f, err := partOf(d.Law)
	switch {
	case err != nil:
		return nil, err
	case f.Truncated == nil:
		return nil, fmt.Errorf("%s is truncated already", f.Name)
	}
	return f.Truncated, nil
}

func (d Censored) family() (*family.Family, error) {
	f, err := partOf(d.Law)
	if err != nil {
		return nil, err
	}
	return family.Censored(f), nil
}

func (d Rounded) family() (*family.Family, error) {
	f, err := partOf(d.Law)
	switch {
	case err != nil:
		return nil, err
	case f.Discrete:
		return nil, fmt.Errorf("%s gives whole numbers already", f.Name)
	}
	return family.Rounded(f), nil
}

func (d ZeroInflated) family() (*family.Family, error) { return withZeros(family.ZeroInflated, d.Law) }
func (d Hurdle) family() (*family.Family, error)       { return withZeros(family.Hurdle, d.Law) }

func withZeros(combine func(*family.Family) *family.Family, law Law) (*family.Family, error) {
	f, err := unmixedPartOf(law)
	if err != nil {
		return nil, err
	}
	return combine(f), nil
}

func (d Mixture) family() (*family.Family, error) {
	if len(d.Laws) == 0 || len(d.Laws) != len(d.Weights) {
		return nil, fmt.Errorf("a mixture needs laws with a weight each, but has %d laws and %d weights", len(d.Laws), len(d.Weights))
	}
	var parts []*family.Family
	for _, law := range d.Laws {
		f, err := unmixedPartOf(law)
		if err != nil {
			return nil, err
		}
		parts = append(parts, f)
		if f.Discrete != parts[0].Discrete {
			return nil, fmt.Errorf("of %s and %s, one is discrete and one continuous", parts[0].Name, f.Name)
		}
	}
	return family.Mixture(parts...), nil
}

// partOf returns the family of a law that stands inside another.
func partOf(law Law) (*family.Family, error) {
	if law == nil {
		return nil, errors.New("a Law is nil")
	}
	f, err := law.family()
	if err == nil && !f.HasMass() {
		return nil, fmt.Errorf("%s cannot be part of another law: censoring comes last", f.Name)
	}
	return f, err
}

func unmixedPartOf(law Law) (*family.Family, error) {
	f, err := partOf(law)
	if err == nil && f.Mixed() {
		return nil, fmt.Errorf("%s has both a density and a probability of 0: put the zeros outermost", f.Name)
	}
	return f, err
}
