package family

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An Argument is a name, for messages, and the values that it may take.
type Argument struct {
	Name   string
	Domain Domain
}

// A Domain is a set of valid values for an argument. Only Bound holds infinities.
type Domain uint8

const (
	Real Domain = iota
	Positive
	NonNegative
	Probability
	BelowOne
	Count
	Whole
	Nonzero
	Bound
)

// rounding is how far outside its range a probability may lie, and count as 0
// or 1. Sums such as 1 - a - b miss by some 1e-16 for each term.
const rounding = 1e-12

// Contains reports whether v is in the domain.
func (d Domain) Contains(v float64) bool {
	switch d {
	case Real:
		return kernel.IsFinite(v)
	case Positive:
		return v > 0 && v <= math.MaxFloat64
	case NonNegative:
		return v >= 0 && v <= math.MaxFloat64
	case Probability:
		return math.Abs(v-0.5) <= 0.5+rounding
	case BelowOne:
		return 0 <= v && v < 1
	case Whole:
		return v-math.Floor(v) == 0
	case Nonzero:
		return Positive.Contains(math.Abs(v))
	case Count:
		return v >= 0 && v-math.Floor(v) == 0
	}
	return !math.IsNaN(v)
}

// String completes the phrase "must be".
func (d Domain) String() string {
	return [...]string{
		Real:        "finite",
		Positive:    "positive",
		NonNegative: "zero or more",
		Probability: "between 0 and 1",
		Count:       "a whole number, zero or more",
		BelowOne:    "at least 0 and below 1",
		Whole:       "a whole number",
		Nonzero:     "finite and not 0",
		Bound:       "a number",
	}[d]
}

// Argument returns the argument at position k, from 0. The repeats of a
// variadic one are numbered from 1.
func (f *Family) Argument(k int) Argument {
	last := len(f.Args) - 1
	if !f.Variadic || k < last {
		return f.Args[k]
	}
	return Argument{fmt.Sprint(f.Args[last].Name, " ", k-last+1), f.Args[last].Domain}
}

// Check says which of args is invalid and why, or returns nil.
func (f *Family) Check(args []float64) error {
	if len(args) < len(f.Args) || len(args) > len(f.Args) && !f.Variadic {
		return fmt.Errorf("%s cannot take %d arguments", f.Name, len(args))
	}
	for k, v := range args {
		domain := f.Args[min(k, len(f.Args)-1)].Domain
		if domain.Contains(v) {
			continue
		}
		if math.IsInf(v, 1) {
			domain = Real
		}
		return fmt.Errorf("the %s of %s must be %s, but is %v", f.Argument(k).Name, f.Name, domain, v)
	}
	return f.checkJoint(args)
}

// requireDomains is a term that is NaN where an argument is outside its domain, and else 0.
// It leaves out the domains that only NaN or an overflow can leave.
func (f *Family) requireDomains(args []*expr.Node) *expr.Node {
	term := args[0].Const(0)
	for k, arg := range args {
		sign, _ := splitExp(arg)
		switch f.Argument(k).Domain {
		case Positive:
			term = expr.Sum(term, require(isPositive(sign)))
		case NonNegative:
			term = expr.Sum(term, require(isNonNegative(sign)))
		case Probability:
			term = expr.Sum(term, require(isProbability(arg)))
		case BelowOne:
			term = expr.Sum(term, require(isBelowOne(arg)))
		case Whole:
			term = expr.Sum(term, require(isWhole(arg)))
		case Count:
			term = expr.Sum(term, require(isCount(arg)))
		}
	}
	return term
}

// requireValid is requireDomains for a formula that need not read every argument.
func (f *Family) requireValid(args []*expr.Node) *expr.Node {
	term := f.requireDomains(args)
	for k, arg := range args {
		if domain := f.Argument(k).Domain; domain == Real || domain == Bound {
			term = expr.Sum(term, require(arg.Equal(arg)))
		}
	}
	return term
}

func (f *Family) checkJoint(args []float64) error {
	if f.joint == nil {
		return nil
	}
	return f.joint(args)
}

func checkOrder(name string, lower, upper float64) error {
	if lower < upper {
		return nil
	}
	return fmt.Errorf("the lower bound of %s must be below its upper bound, but they are %v and %v", name, lower, upper)
}
