package family

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Censored returns the law of f's values as they are recorded between two bounds, which
// follow f's arguments and may be infinite. A value at or beyond a bound stands for all
// values there. f must have a distribution function.
func Censored(f *Family) *Family {
	n := len(f.Args)
	// beyond tests x against each bound. A continuous value may miss it by the rounding
	// of a transformation and its inverse.
	beyond := func(x *expr.Node, args []*expr.Node) (low, high *expr.Node) {
		reaches := func(x, bound *expr.Node) *expr.Node {
			switch {
			case bound.Is(math.Inf(-1)):
				return x.Const(0)
			case f.Discrete:
				return x.LessEqual(bound)
			}
			return x.LessEqual(bound.Times(1 + 1e-13).Max(bound.Times(1 - 1e-13)))
		}
		return reaches(x, args[n]), reaches(x.Neg(), args[n+1].Neg())
	}
	record := func(x *expr.Node, args []*expr.Node) *expr.Node {
		lower, upper := args[n], args[n+1]
		if f.Discrete {
			lower, upper = lower.Floor(), ceil(upper)
		}
		return expr.Sum(lesser(higher(x, lower), upper), require(args[n].Less(args[n+1])))
	}
	censored := &Family{
		Name: "censored " + f.Name, Args: slices.Concat(f.Args, boundArguments), Discrete: f.Discrete,
		Support: func(args []*expr.Node) (lower, upper *expr.Node) {
			lower, upper = f.Support(args[:n])
			if unlessInfinite(args[n]) != nil {
				lower = nil
			}
			if unlessInfinite(args[n+1]) != nil {
				upper = nil
			}
			return lower, upper
		},
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			low, high := beyond(x, args)
			logLow, logHigh := f.LogCDF(args[n], args[:n]), f.LogCCDF(f.justBelow(args[n+1]), args[:n])
			return expr.Sum(low.Select(logLow, high.Select(logHigh, f.LogDensity(x, args[:n]))), require(args[n].Less(args[n+1])))
		},
		Draw:     func(noise Noise, args []*expr.Node) *expr.Node { return record(f.Draw(noise, args[:n]), args) },
		recorded: record,
		Limits:   []int{n, n + 1},
		joint: func(args []float64) error {
			if err := f.checkJoint(args[:n]); err != nil {
				return err
			}
			return checkOrder("censored "+f.Name, args[n], args[n+1])
		},
		written: func(args []string) string { return f.Written(args[:n]) + writtenBounds("C", args[n:]) },
	}
	if !f.Discrete {
		censored.isAtom = func(x *expr.Node, args []*expr.Node) *expr.Node {
			low, high := beyond(x, args)
			if f.Mixed() {
				high = high.Max(f.isAtom(x, args[:n]))
			}
			return low.Max(high)
		}
	}
	return censored
}

// Rounded returns the law of a continuous f's values, rounded to the nearest whole
// number. f must have a distribution function.
func Rounded(f *Family) *Family {
	edge := func(x *expr.Node) *expr.Node { return x.Floor().Plus(0.5) }
	round := func(x *expr.Node) *expr.Node { return ceil(x.Plus(-0.5)) }
	return truncatable(&Family{
		Name: "rounded " + f.Name, Args: f.Args, Discrete: true,
		Support: func(args []*expr.Node) (lower, upper *expr.Node) {
			lower, upper = f.Ends(args)
			return unlessInfinite(lower.Plus(0.5).Floor()), unlessInfinite(round(upper))
		},
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			return inside(isWhole(x), f.LogMass(x.Plus(-0.5), x.Plus(0.5), args))
		},
		logMass: func(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
			return f.LogMass(edge(lower), edge(upper), args)
		},
		Draw:    func(noise Noise, args []*expr.Node) *expr.Node { return round(f.Draw(noise, args)) },
		joint:   f.joint,
		written: func(args []string) string { return "rounded(" + f.Written(args) + ")" },
	})
}
