package ir

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A Range is a set of numbers that holds every value of a law.
type Range struct {
	Lower, Upper float64
	// OpenLower and OpenUpper leave out the ends.
	OpenLower, OpenUpper bool
	Whole                bool
}

// Range returns the law's support with its ends, as far as constants decide it.
func (l *Law) Range() Range {
	r := Range{Lower: math.Inf(-1), Upper: math.Inf(1), Whole: l.Family.Discrete}
	lower, upper := l.Support()
	if lower != nil && lower.Op == expr.Const {
		r.Lower = lower.Value
	}
	if upper != nil && upper.Op == expr.Const {
		r.Upper = upper.Value
	}
	return r
}

// Excludes says why value is not in the range, as in "must be at least 0", or returns "".
func (r Range) Excludes(value float64) string {
	switch {
	case r.OpenLower && value <= r.Lower:
		return fmt.Sprint("must be above ", r.Lower)
	case r.OpenUpper && value >= r.Upper:
		return fmt.Sprint("must be below ", r.Upper)
	case value < r.Lower:
		return fmt.Sprint("must be at least ", r.Lower)
	case value > r.Upper:
		return fmt.Sprint("must be at most ", r.Upper)
	case r.Whole && value != math.Floor(value):
		return "must be a whole number"
	}
	return ""
}

// degenerateAt reports whether a continuous law's density is zero or infinite
// at an end of its range, as lognormal's is at 0. Arguments that are not
// constants take the value 2: only a shape of exactly 1 would differ.
func (l *Law) degenerateAt(end float64) bool {
	if l.Family.Discrete || math.IsInf(end, 0) {
		return false
	}
	family, args := l.Flatten()
	constants := make([]*expr.Node, len(args))
	for k, arg := range args {
		constants[k] = arg
		if arg.Op != expr.Const {
			constants[k] = arg.Const(2)
		}
	}
	return math.IsInf(family.LogDensity(args[0].Const(end), constants).Value, 0)
}
