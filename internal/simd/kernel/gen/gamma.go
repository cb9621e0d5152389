package main

import "math"

// proposeGamma is a round of Marsaglia and Tsang's method, with the upper bound
// that package family derives in place of its test: 0.15 d s^4 (5 + s) < (1 - u) (1 + s).
func proposeGamma(t target, in []value) value {
	s, u, d := in[0], in[1], in[2]
	// No normal value is so low that s < -5, where both sides would be negative.
	root, bound := t.apply(add, s, lit(t, 1)), t.apply(mul, s, s)
	t.applyInto(mul, bound, bound)
	t.applyInto(mul, bound, t.apply(mul, horner(t, s, []float64{0.75, 0.15}), d))
	sure := t.compare(less, bound, t.apply(mul, t.apply(sub, lit(t, 1), u), root))
	return t.choose(sure, t.apply(mul, t.apply(mul, t.apply(mul, root, root), d), root), lit(t, math.NaN()))
}
