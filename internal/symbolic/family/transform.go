package family

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A Monotone is a strictly monotone function v = g(x), which may have an operand a.
type Monotone struct {
	operand bool
	// from and to are the ends of its domain, and least that of its values if it has one.
	from, to float64
	least    *float64
	// forward and inverse are g and its inverse, and logSlope is log |g'(x)|.
	forward, inverse, logSlope func(x, a *expr.Node) *expr.Node
	// direction is a node with the sign of g'.
	direction func(a *expr.Node) *expr.Node
}

func rising(a *expr.Node) *expr.Node    { return a.Const(1) }
func asOperand(a *expr.Node) *expr.Node { return a }

// The functions from which a transformation of an observation is composed.
var (
	Shift = &Monotone{
		operand: true, from: math.Inf(-1), to: math.Inf(1), direction: rising,
		forward: (*expr.Node).Add, inverse: (*expr.Node).Sub,
		logSlope: func(x, _ *expr.Node) *expr.Node { return x.Const(0) },
	}
	Times = &Monotone{
		operand: true, from: math.Inf(-1), to: math.Inf(1), direction: asOperand,
		forward: (*expr.Node).Mul, inverse: (*expr.Node).Div,
		logSlope: func(_, a *expr.Node) *expr.Node { return a.Abs().Log() },
	}
	Over = &Monotone{
		operand: true, from: math.Inf(-1), to: math.Inf(1), direction: asOperand,
		forward: (*expr.Node).Div, inverse: (*expr.Node).Mul,
		logSlope: func(_, a *expr.Node) *expr.Node { return a.Abs().Log().Neg() },
	}
	Power = &Monotone{
		operand: true, to: math.Inf(1), least: new(0.0), direction: asOperand,
		forward:  (*expr.Node).Pow,
		inverse:  func(v, a *expr.Node) *expr.Node { return v.Pow(a.Const(1).Div(a)) },
		logSlope: func(x, a *expr.Node) *expr.Node { return a.Abs().Log().Add(timesLog(a.Plus(-1), x.Log())) },
	}
	Log = &Monotone{
		to: math.Inf(1), direction: rising,
		forward:  func(x, _ *expr.Node) *expr.Node { return x.Log() },
		inverse:  func(v, _ *expr.Node) *expr.Node { return v.Exp() },
		logSlope: func(x, _ *expr.Node) *expr.Node { return x.Log().Neg() },
	}
	Log1p = &Monotone{
		from: -1, to: math.Inf(1), direction: rising,
		forward:  func(x, _ *expr.Node) *expr.Node { return x.Log1p() },
		inverse:  func(v, _ *expr.Node) *expr.Node { return v.Expm1() },
		logSlope: func(x, _ *expr.Node) *expr.Node { return x.Log1p().Neg() },
	}
	Exp = &Monotone{
		from: math.Inf(-1), to: math.Inf(1), least: new(0.0), direction: rising,
		forward:  func(x, _ *expr.Node) *expr.Node { return x.Exp() },
		inverse:  func(v, _ *expr.Node) *expr.Node { return v.Log() },
		logSlope: func(x, _ *expr.Node) *expr.Node { return x },
	}
	Logit = &Monotone{
		to: 1, direction: rising,
		forward:  func(x, _ *expr.Node) *expr.Node { return x.Log().Sub(x.Neg().Log1p()) },
		inverse:  func(v, _ *expr.Node) *expr.Node { return InverseLogit(v) },
		logSlope: func(x, _ *expr.Node) *expr.Node { return x.Log().Add(x.Neg().Log1p()).Neg() },
	}
)

// A transformation says that g(x) has the law of another family.
type transformation struct {
	*Monotone
	of *Family
}

// operandOf returns g's operand, or any node if it has none.
func (t *transformation) operandOf(args []*expr.Node) *expr.Node { return args[len(args)-1] }

// step returns g(x), and whether x is inside g's domain. An end of that counts as outside,
// unless g's value there stands for others by censoring, or has a probability of its own.
func (t *transformation) step(x *expr.Node, args []*expr.Node) (v, logJacobian, possible *expr.Node) {
	a, inner := t.operandOf(args), args[:len(t.of.Args)]
	from, to := x.Const(t.from), x.Const(t.to)
	v, logJacobian, possible = t.forward(x, a), t.logSlope(x, a), x.Const(1)
	if math.IsInf(t.from, 0) && math.IsInf(t.to, 0) {
		from = nil
	} else {
		possible = from.Less(x).Mul(x.Less(to))
	}
	if t.of.Mixed() {
		atom := t.of.isAtom(v, inner)
		if from != nil {
			atom = isBetween(from, x, to).Select(atom, x.Const(0))
		}
		logJacobian, possible = atom.Select(x.Const(0), logJacobian), possible.Max(atom)
	}
	return v, logJacobian, possible
}

// Transformed returns the law of x, given that g(x) has the law f. Any operand of g follows
// f's arguments. A discrete f may only be shifted.
func Transformed(f *Family, g *Monotone) *Family {
	n, t := len(f.Args), &transformation{g, f}
	transformed := &Family{
		Name: "transformed " + f.Name, Args: f.Args, Discrete: f.Discrete, Limits: f.Limits, transformation: t,
		joint:   func(args []float64) error { return f.checkJoint(args[:n]) },
		written: func(args []string) string { return f.Written(args[:n]) },
	}
	if f.transformation != nil {
		transformed.Name = f.Name
	}
	if g.operand {
		domain := Nonzero
		if g == Shift {
			domain = Real
		}
		transformed.Args = append(slices.Clip(f.Args), Argument{"operand of the transformation", domain})
	}
	// A value that g never takes, as a negative one for a square root, becomes the end of g's domain.
	back := func(v *expr.Node, args []*expr.Node) *expr.Node {
		if g.least != nil {
			v = v.Max(v.Const(*g.least))
		}
		return g.inverse(v, t.operandOf(args))
	}
	transformed.Support = func(args []*expr.Node) (lower, upper *expr.Node) {
		lower, upper = args[0].Const(g.from), args[0].Const(g.to)
		if direction := g.direction(t.operandOf(args)); direction.Op == expr.Const {
			from, to := f.Ends(args[:n])
			if direction.Value < 0 {
				from, to = to, from
			}
			if g != Shift || unlessInfinite(from) != nil {
				lower = back(from, args)
			}
			if g != Shift || unlessInfinite(to) != nil {
				upper = back(to, args)
			}
		}
		return unlessInfinite(lower), unlessInfinite(upper)
	}
	transformed.LogDensity = func(x *expr.Node, args []*expr.Node) *expr.Node {
		v, logJacobian, possible := t.step(x, args)
		return inside(possible, expr.Sum(f.LogDensity(v, args[:n]), logJacobian))
	}
	transformed.Draw = func(noise Noise, args []*expr.Node) *expr.Node { return back(f.Draw(noise, args[:n]), args) }
	if f.recorded != nil {
		transformed.recorded = func(x *expr.Node, args []*expr.Node) *expr.Node {
			v := g.forward(x, t.operandOf(args))
			recorded := f.recorded(v, args[:n])
			if f.Mixed() {
				return f.isAtom(v, args[:n]).Select(back(recorded, args), x)
			}
			return back(recorded, args)
		}
	}
	if f.Mixed() {
		transformed.isAtom = func(x *expr.Node, args []*expr.Node) *expr.Node {
			return f.isAtom(g.forward(x, t.operandOf(args)), args[:n])
		}
	}
	return transformed
}

// Base returns the family that f is a transformation of, or else f. Its arguments are
// the first of f's, and the others are operands.
func (f *Family) Base() *Family {
	if f.transformation == nil {
		return f
	}
	return f.transformation.of.Base()
}

// OnBaseScale returns the value that has the law Base, and what the log density at x has
// beyond that value's. Where x is impossible they are 0 and -Inf.
func (f *Family) OnBaseScale(x *expr.Node, args []*expr.Node) (value, logJacobian *expr.Node) {
	t := f.transformation
	if t == nil {
		return x, x.Const(0)
	}
	v, logJacobian, possible := t.step(x, args)
	value, further := t.of.OnBaseScale(v, args[:len(t.of.Args)])
	return possible.Select(value, x.Const(0)), inside(possible, expr.Sum(logJacobian, further))
}
