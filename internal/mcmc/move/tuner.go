package move

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// A tuner steers a step size towards an acceptance rate. Its gain falls each time
// the error changes sign (Kesten, 1958) and grows while the error stays gross, so
// it both settles and crosses many orders of magnitude.
type tuner struct {
	Value     float64
	Crossings float64
	// Run counts the successive errors of one sign, which it has too.
	Run int
}

// update is given the rate of that many chains.
func (t *tuner) update(rate, target float64, lanes int) {
	miss, sign := rate-target, 1
	if miss < 0 {
		sign = -1
	}
	if t.Run*sign < 0 {
		t.Crossings, t.Run = t.Crossings+1, 0
	}
	t.Run += sign
	// A run this long is no accident, even for few chains and a low target.
	gross := rate < target/8 || rate > (1+target)/2
	if gross && float64(t.Run*sign*lanes)*target*(1-target) > 4 {
		t.Crossings = max(t.Crossings/2-0.2, -0.6)
	}
	gain := math.Sqrt(float64(lanes)) / (1 + t.Crossings)
	const limit = 1e100
	t.Value = clamp(t.Value*kernel.Exp(gain*miss), 1/limit, limit)
}

// rescale follows a change in the proposal's shape, after which the tuner is less sure.
func (t *tuner) rescale(factor float64) {
	*t = tuner{Value: t.Value * factor, Crossings: min(t.Crossings, 4)}
}

// windowEnds reports whether a window of warm-up ends after that many steps. A
// proposal's shape is fitted afresh to each window. They lie between two steps, and
// each is a third longer than the last, so the early ones forget the start quickly.
func windowEnds(step, from, to int, firstLength float64) bool {
	for end, length := from, firstLength; end < step && end+int(length) <= to; length *= 4.0 / 3 {
		end += int(length)
		if end+int(length*4/3) > to {
			end = to
		}
		if end == step {
			return true
		}
	}
	return false
}
