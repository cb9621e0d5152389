// Package near is the one way in which tests compare numbers. A plain
// math.Abs(got-want) > limit is false for NaN, and so lets the worst results pass.
package near

import (
	"math"
	"testing"
)

// Within reports whether got is at most limit from want. Equal infinities are;
// NaN, in any argument, is not.
func Within(got, want, limit float64) bool {
	if math.IsInf(want, 0) {
		return got == want
	}
	return math.Abs(got-want) <= limit && limit < math.Inf(1)
}

// Relative is Within a share of the size of want, or of 1 if that is larger.
func Relative(got, want, share float64) bool { return Within(got, want, share*max(1, math.Abs(want))) }

// OrAbsent is Within, where a want of NaN is a value that must not exist.
func OrAbsent(got, want, limit float64) bool {
	if math.IsNaN(want) {
		return math.IsNaN(got)
	}
	return Within(got, want, limit)
}

// Check fails the test unless got is Within the limit of want.
func Check(t testing.TB, name string, got, want, limit float64) {
	if !Within(got, want, limit) {
		t.Helper()
		t.Errorf("%s is %v, want %v to within %g", name, got, want, limit)
	}
}
