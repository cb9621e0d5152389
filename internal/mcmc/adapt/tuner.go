package adapt

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// idealSize is the best step, in standard deviations, for a normal target in d
// dimensions (Roberts, Gelman and Gilks, 1997).
func idealSize(d int) float64 { return 2.38 / math.Sqrt(float64(max(d, 1))) }

// A tuner steers a step size towards an acceptance rate. Its gain falls each time
// the error changes sign (Kesten, 1958) and grows while the error stays gross, so
// it both settles and crosses many orders of magnitude.
type tuner struct {
	Value     float64
	Crossings float64
	// Run counts the successive errors of one sign, which it has too.
	Run int
}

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
	if gross := rate < target/8 || rate > (1+target)/2; gross && float64(t.Run*sign*lanes)*target > 5 {
		t.Crossings = max(t.Crossings/2-0.2, -0.6)
	}
	gain := math.Sqrt(float64(lanes)) / (1 + t.Crossings)
	const limit = 1e100
	t.Value = min(max(t.Value*kernel.Exp(gain*miss), 1/limit), limit)
}

// A schedule divides warm-up, in steps.
type schedule struct {
	axesEnd    int
	windowEnds []int
}

func newSchedule(d, steps int) schedule {
	const triesPerAxis = 16
	s := schedule{axesEnd: min(triesPerAxis*d, steps/4)}
	last := steps - steps/10
	for end, length := s.axesEnd, 8+2*d; end+length <= last; length += length / 3 {
		if end += length; end+length+length/3 > last {
			end = last
		}
		s.windowEnds = append(s.windowEnds, end)
	}
	return s
}

func (s schedule) endsWindow(step int) bool { return slices.Contains(s.windowEnds, step) }
