package kernel

import "math"

// These serve single values, and round alike on every CPU.

// IsFinite reports whether a value is neither infinite nor NaN.
func IsFinite(value float64) bool { return math.Abs(value) < math.Inf(1) }

// LogSum returns log(exp(a) + exp(b)).
func LogSum(a, b float64) float64 { return max(a, b) + Log1p(Exp(-math.Abs(a-b))) }

// Sum adds the values in order. A library's order of addition depends on their address.
func Sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// Dot adds the products in order. b may be the longer.
func Dot(a, b []float64) (total float64) {
	for k, value := range a {
		total += float64(value * b[k])
	}
	return total
}
