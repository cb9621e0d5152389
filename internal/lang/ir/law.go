package ir

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/family"
	"github.com/mote/mote/random"
)

// Flatten returns the law as a family and its arguments alone. A truncated law
// gives the Truncated family, whose last two arguments are the bounds, with an
// infinite constant for a missing one. The family's Check explains a NaN.
func (l *Law) Flatten() (*family.Family, []*expr.Node) {
	if l.Lower == nil && l.Upper == nil {
		return l.Family, l.Args
	}
	bounds := []*expr.Node{l.Lower, l.Upper}
	for k, sign := range []int{-1, 1} {
		if bounds[k] == nil {
			bounds[k] = l.Args[0].Const(math.Inf(sign))
		}
	}
	return l.Family.Truncated, slices.Concat(l.Args, bounds)
}

// LogDensity returns the log density at x with all its constants: -Inf outside
// the support, and NaN only if x is NaN or an argument is invalid.
func (l *Law) LogDensity(x *expr.Node) *expr.Node {
	f, args := l.Flatten()
	return f.LogDensity(x, args)
}

// Support returns the ends of the range of values; nil is no bound.
func (l *Law) Support() (lower, upper *expr.Node) {
	f, args := l.Flatten()
	return f.Support(args)
}

// A Sampler says how to draw from a Law. Either way gives NaN if an argument is invalid.
type Sampler struct {
	// Formula, if set, is the quick way: it turns a node that holds a standard
	// draw of kind Noise into a draw from the law.
	Formula func(noise *expr.Node) *expr.Node
	Noise   family.Noise
	// Draw is always set. It takes the values of Args, and allocates nothing.
	Draw func(rng *random.Stream, args []float64) float64
	Args []*expr.Node
}

// Sampler returns the ways to draw from the law.
func (l *Law) Sampler() Sampler {
	f, args := l.Flatten()
	sampler := Sampler{Noise: f.Noise, Draw: f.Draw, Args: args}
	if f.FromNoise != nil {
		sampler.Formula = func(noise *expr.Node) *expr.Node { return f.FromNoise(noise, args) }
	}
	return sampler
}
