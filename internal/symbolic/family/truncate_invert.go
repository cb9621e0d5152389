package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// A rangeSampler draws from any truncated law: by rejection from the whole law if
// the range is likely, and else by inverting the distribution function.
type rangeSampler struct {
	whole *Family
	// Each takes the whole law's arguments first. logMass then takes the ends of a
	// range, and the others the bounds of the truncation.
	attempt, logMass, start *Scalar
}

func newRangeSampler(whole, cut *Family) *rangeSampler {
	n := len(whole.Args)
	s := &rangeSampler{whole: whole}
	s.attempt = NewScalar(n+2, func(args []*expr.Node) *expr.Node { return s.try(OneByOne(args[0].Graph()), args) })
	s.logMass = NewScalar(n+2, func(args []*expr.Node) *expr.Node { return whole.LogMass(args[n], args[n+1], args[:n]) })
	s.start = NewScalar(n+2, func(args []*expr.Node) *expr.Node {
		lower, _ := cut.Ends(args)
		return whole.justBelow(lower)
	})
	return s
}

// try is a draw from the whole law, or NaN if that is out of range.
func (s *rangeSampler) try(noise Noise, args []*expr.Node) *expr.Node {
	n := len(s.whole.Args)
	x, lower, upper := s.whole.Draw(noise, args[:n]), args[n], args[n+1]
	return guard(isBetween(lower, x, upper), x)
}

func (s *rangeSampler) formula(noise Noise, args []*expr.Node) *expr.Node {
	return noise.reject(s.try(noise, args), expr.Function{Name: "DrawWithin", Draw: s.draw}, args...)
}

func (s *rangeSampler) draw(rng *random.Stream, args []float64) float64 {
	// Inversion costs about as much as 20 tries for a count, and 400 for a real number.
	const mostTries = 4000
	likely := -6.0
	if s.whole.Discrete {
		likely = -3
	}
	n := len(s.whole.Args)
	start, end := s.start.Eval(nil, args), args[n+1]
	logTotal := s.logMass.Eval(nil, args[:n], start, end)
	if !(logTotal > math.Inf(-1)) {
		return math.NaN()
	}
	for try := 0; logTotal > likely && try < mostTries; try++ {
		if x := s.attempt.Eval(rng, args); !math.IsNaN(x) {
			return x
		}
	}
	level := logTotal + kernel.Log(rng.Uniform())
	return leastSuch(start, min(end, math.MaxFloat64), s.whole.Discrete, func(x float64) bool {
		return s.logMass.Eval(nil, args[:n], start, x) >= level
	})
}

// leastSuch returns the least x above low for which holds is true, as it is from some
// point up to high. It halves the floats between them, which takes at most 64 steps.
func leastSuch(low, high float64, whole bool, holds func(x float64) bool) float64 {
	if whole && low > math.Inf(-1) && holds(low+1) { // the usual answer in a tail
		return low + 1
	}
	// In this order the bits of floats compare as the floats do. It is its own inverse.
	ordered := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
	rank := func(x float64) int64 { return ordered(int64(math.Float64bits(x))) }
	for {
		a, b := rank(low), rank(high)
		middle := math.Float64frombits(uint64(ordered(a>>1 + b>>1 + a&b&1)))
		if whole {
			middle = max(math.Floor(middle), low+1)
			high = math.Floor(high)
		}
		switch {
		case middle <= low || middle >= high:
			return high + 0 // not -0
		case holds(middle):
			high = middle
		default:
			low = middle
		}
	}
}
