package family

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The probability of a range, on which truncation, censoring and rounding stand.
// All is on the log scale, so values and derivatives hold where a probability underflows.

// tails holds log P(X <= x) and log P(X > x).
type tails struct{ below, above *expr.Node }

func (t tails) mirrored() tails { return tails{t.above, t.below} }

// HasMass reports whether LogMass may be called.
func (f *Family) HasMass() bool { return f.tails != nil || f.logMass != nil }

// LogCDF returns log P(X <= x).
func (f *Family) LogCDF(x *expr.Node, args []*expr.Node) *expr.Node {
	return f.LogMass(minusInfinity(x), x, args)
}

// LogCCDF returns log P(X > x).
func (f *Family) LogCCDF(x *expr.Node, args []*expr.Node) *expr.Node {
	return f.LogMass(x, infinity(x), args)
}

// LogMass returns log P(lower < X <= upper). The ends may be infinite.
func (f *Family) LogMass(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
	if f.logMass != nil {
		return f.logMass(lower, upper, args)
	}
	return expr.Sum(f.massFromTails(lower, upper, args), f.requireDomains(args))
}

func (f *Family) massFromTails(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
	from, to := f.tailsAt(lower, args), f.tailsAt(upper, args)
	switch {
	case from.above.Is(0) && from.below.Is(math.Inf(-1)):
		return to.below
	case to.below.Is(0) && to.above.Is(math.Inf(-1)):
		return from.above
	}
	// Of the two differences of tails, that of the smaller ones cancels less.
	onTheRight := from.above.Less(to.below)
	whole, part := onTheRight.Select(from.above, to.below), onTheRight.Select(to.above, from.below)
	gap := part.Sub(whole).Min(whole.Const(0))
	mass := whole.Add(logOneMinusExp(gap))
	if !f.Discrete {
		// Where even that cancels, the density is as good as constant.
		const narrow = 1e-6
		width := upper.Sub(lower)
		mass = gap.Less(gap.Const(-narrow)).Select(mass, f.LogDensity(lower.Add(width.Times(0.5)), args).Add(width.Log()))
	}
	return inside(lower.Less(upper), isNegligible(part, whole).Select(whole, mass))
}

// tailsAt extends the family's formulas to any x.
func (f *Family) tailsAt(x *expr.Node, args []*expr.Node) tails {
	never, surely := minusInfinity(x), x.Const(0)
	switch {
	case x.Is(math.Inf(-1)):
		return tails{never, surely}
	case x.Is(math.Inf(1)):
		return tails{surely, never}
	}
	lower, upper := f.Ends(args)
	before := x.LessEqual(lower)
	if f.Discrete {
		x, before = x.Floor(), x.Less(lower)
	}
	after, t := upper.LessEqual(x), f.tails(x, args)
	return tails{before.Select(never, after.Select(surely, t.below)), before.Select(surely, after.Select(never, t.above))}
}

// Ends is Support with infinities for nil.
func (f *Family) Ends(args []*expr.Node) (lower, upper *expr.Node) {
	lower, upper = f.Support(args)
	if lower == nil {
		lower = minusInfinity(args[0])
	}
	if upper == nil {
		upper = infinity(args[0])
	}
	return lower, upper
}

// justBelow returns a point p such that X > p just where X >= x.
func (f *Family) justBelow(x *expr.Node) *expr.Node {
	switch {
	case f.Discrete:
		return ceil(x).Plus(-1)
	case f.Mixed(): // the atom is at 0
		return x.Plus(-smallest)
	}
	return x
}

// isNegligible says that exp(part) is lost beside exp(whole). A formula that then leaves
// part out also keeps its derivative, which may be infinite, out of the gradient.
func isNegligible(part, whole *expr.Node) *expr.Node { return part.LessEqual(whole.Plus(-750)) }

// logAddExp is log(exp(a) + exp(b)). Max and Min would both choose a in a tie, and spoil the derivative.
func logAddExp(a, b *expr.Node) *expr.Node {
	switch {
	case a.Is(math.Inf(-1)):
		return b
	case b.Is(math.Inf(-1)):
		return a
	}
	less := a.Less(b)
	larger, smaller := less.Select(b, a), less.Select(a, b)
	return isNegligible(smaller, larger).Select(larger, larger.Add(smaller.Sub(larger).Exp().Log1p()))
}

// symmetricTails takes P(Z > |z|) and its logarithm.
func symmetricTails(z, tail, logTail *expr.Node) tails {
	negative, logRest := z.Less(z.Const(0)), tail.Neg().Log1p()
	return tails{negative.Select(logTail, logRest), negative.Select(logRest, logTail)}
}

// hazardTails takes the logarithm of the cumulative hazard, -log P(X > x).
func hazardTails(logHazard *expr.Node) tails {
	const rare, certain = -20, 7
	hazard := logHazard.Min(logHazard.Const(certain)).Exp()
	below := logHazard.Less(logHazard.Const(rare)).Select(logHazard.Sub(hazard.Times(0.5)), logOneMinusExp(hazard.Neg()))
	return tails{below, logHazard.Exp().Neg()}
}

// oddsTails takes log(P(X <= x) / P(X > x)).
func oddsTails(tailOdds *expr.Node) tails {
	return tails{logSigmoid(tailOdds), logSigmoid(tailOdds.Neg())}
}

// A tailFunction gives the tails of a law for which no formula does. Its arguments are
// the law's shapes, and then the point.
type tailFunction struct {
	name string
	// eval returns the log odds of the tails, and their derivative in the point.
	eval func(args []float64) (tailOdds, slope float64)
	// score is the derivative of the point's log density.
	score func(args []*expr.Node) *expr.Node
	// reach is a change in shape k over which the odds change appreciably.
	reach func(args []*expr.Node, k int) *expr.Node
}

// tails returns a function of the arguments. Derivatives in the point are exact. Those in
// a shape have no closed form, and are central differences: the first is good to 8 digits.
func (t tailFunction) tails() func(args ...*expr.Node) tails {
	odds := &expr.Function{Name: t.name, Eval: func(args []float64) float64 {
		tailOdds, _ := t.eval(args)
		return tailOdds
	}}
	slope := &expr.Function{Name: t.name + "_slope", Eval: func(args []float64) float64 {
		_, slope := t.eval(args)
		return slope
	}}
	call := func(f *expr.Function, args []*expr.Node) *expr.Node { return args[0].Graph().Call(f, args...) }
	partial := func(f *expr.Function, inPoint func(args []*expr.Node) *expr.Node) {
		f.Partial = func(args []*expr.Node, k int) *expr.Node {
			if k == len(args)-1 {
				return inPoint(args)
			}
			at := func(shape *expr.Node) *expr.Node { return call(f, slices.Replace(slices.Clone(args), k, k+1, shape)) }
			step := t.reach(args, k).Times(1e-4)
			return at(args[k].Add(step)).Sub(at(args[k].Sub(step))).Div(step.Times(2))
		}
	}
	partial(odds, func(args []*expr.Node) *expr.Node { return call(slope, args) })
	partial(slope, func(args []*expr.Node) *expr.Node {
		// The slope is density / (below above), and below - above = tanh(odds / 2).
		imbalance := args[0].Graph().Apply(expr.Tanh, call(odds, args).Times(0.5))
		return call(slope, args).Mul(t.score(args).Add(call(slope, args).Mul(imbalance)))
	})
	return func(args ...*expr.Node) tails { return oddsTails(call(odds, args)) }
}

// betaTails takes a, b and the log odds of x.
var betaTails = tailFunction{
	name: "beta_tail_odds", eval: betaOdds,
	score: func(args []*expr.Node) *expr.Node {
		return args[0].Mul(logSigmoid(args[2].Neg()).Exp()).Sub(args[1].Mul(logSigmoid(args[2]).Exp()))
	},
	reach: func(args []*expr.Node, k int) *expr.Node {
		return args[k].Div(args[0].Min(args[1]).Plus(1).Sqrt())
	},
}.tails()

// gammaTails takes the shape and the logarithm of rate times x.
var gammaTails = tailFunction{
	name: "gamma_tail_odds", eval: gammaOdds,
	score: func(args []*expr.Node) *expr.Node { return args[0].Sub(args[1].Exp()) },
	reach: func(args []*expr.Node, _ int) *expr.Node { return args[0].Div(args[0].Plus(1).Sqrt()) },
}.tails()

// StudentTailOdds is the function of that name in the formulas, for generated code to call.
func StudentTailOdds(nu, z float64) float64 {
	tailOdds, _ := studentOdds([]float64{nu, z})
	return tailOdds
}

// studentTails takes nu and the standardised x.
var studentTails = tailFunction{
	name: "student_tail_odds", eval: studentOdds,
	score: func(args []*expr.Node) *expr.Node {
		return args[0].Plus(1).Neg().Mul(args[1]).Div(args[0].Add(args[1].Square()))
	},
	reach: func(args []*expr.Node, _ int) *expr.Node { return args[0] },
}.tails()
