package family

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Least is the law of one element of a sorted sample from f, given the element before it: the least of the n values that
// lie above that one. Its arguments are those of f.Truncated and then the element before, or the lower bound if there is none.
//
// The true density has the factor S(x)^(n-1) / S(before)^n, where S is the probability above a value. These
// factors cancel along the sample, so LogDensity leaves them out: only its sum over a whole sample has meaning.
func Least(f *Family, n int) *Family {
	bounds := len(f.Args)
	above := func(args []*expr.Node) []*expr.Node {
		return append(slices.Clone(args[:bounds]), args[bounds+2], args[bounds+1])
	}
	return &Family{
		Name:    "ordered " + f.Name,
		Args:    append(slices.Clone(f.Truncated.Args), Argument{"element before", Bound}),
		Support: func(args []*expr.Node) (lower, upper *expr.Node) { return f.Truncated.Support(above(args)) },
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			logDensity := f.LogDensity(x, args[:bounds])
			if !args[bounds].Is(math.Inf(-1)) || !args[bounds+1].Is(math.Inf(1)) {
				logDensity = f.Truncated.LogDensity(x, args[:bounds+2])
			}
			return inside(args[bounds+2].Less(x), logDensity.Plus(kernel.Log(float64(n))))
		},
		Draw: func(noise Noise, args []*expr.Node) *expr.Node {
			least := f.Truncated.Draw(noise, above(args))
			for range n - 1 {
				least = least.Min(f.Truncated.Draw(noise, above(args)))
			}
			return least
		},
	}
}
