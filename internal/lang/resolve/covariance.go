package resolve

import (
	"math"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A pivot is the variance of one element of a normal vector given those before it,
// with its marginal variance. Where it is 0 but for rounding, those determine the element.
type pivot struct {
	conditional, marginal *expr.Node
	// vanishes says that it is 0 at all values of the parameters, states and data, and
	// vanishesIfPresent that it is so unless an earlier element is missing.
	vanishes, vanishesIfPresent bool
}

// sd is NaN where the covariance is not positive semidefinite.
func (p pivot) sd() *expr.Node {
	zero := p.marginal.Const(0)
	if p.vanishes {
		return zero
	}
	if p.conditional == p.marginal {
		return p.marginal.Sqrt()
	}
	valid := p.marginal.Times(-tolerance).LessEqual(p.conditional)
	sd := ir.IfSingular(p.conditional, p.marginal, zeroIf(valid), p.conditional.Sqrt())
	if p.vanishesIfPresent {
		return sd.Max(zero) // the same value, in a form that ir.MayVanish knows
	}
	return sd
}

// gain returns the slope of a later element on this one, given their conditional covariance and
// that element's marginal variance. An element that is determined can covary with no other.
func (p pivot) gain(covariance, variance *expr.Node) *expr.Node {
	singular := zeroIf(covariance.Square().LessEqual(p.marginal.Mul(variance).Times(tolerance)))
	if p.vanishes {
		return singular
	}
	return ir.IfSingular(p.conditional, p.marginal, singular, covariance.Div(p.conditional))
}

func zeroIf(valid *expr.Node) *expr.Node {
	return valid.Select(valid.Const(0), valid.Const(math.NaN()))
}

// A rankProbe finds the pivots that vanish identically, as the second of q^2 [[1, 2], [2, 4]]
// does. It evaluates them at arbitrary points, near 0.001, 1 and 1000. Whatever is not
// algebraic is a variable of its own, so that no saturated tanh passes for the constant 1.
type rankProbe [3]map[*expr.Node]float64

func (p *rankProbe) pivot(conditional, marginal *expr.Node) pivot {
	vanishes := true
	for point := range p {
		if p[point] == nil {
			p[point] = map[*expr.Node]float64{}
		}
		vanishes = vanishes && math.Abs(p.value(conditional, point)) <= 1e-13*math.Abs(p.value(marginal, point))
	}
	if vanishes && expr.Reads(conditional, func(leaf *expr.Node) bool { return leaf.Op == expr.Present }) {
		return pivot{conditional: conditional, marginal: marginal, vanishesIfPresent: true}
	}
	return pivot{conditional: conditional, marginal: marginal, vanishes: vanishes}
}

func (p *rankProbe) value(n *expr.Node, point int) float64 {
	value, known := p[point][n]
	switch {
	case known:
	case n.Op == expr.Const:
		return n.Value
	case ir.Regular(n) != n:
		value = p.value(ir.Regular(n), point)
	case n.Op == expr.Select && n.Args[0].Op == expr.Present:
		value = p.value(n.Args[1], point)
	case isAlgebraic(n):
		args := make([]float64, len(n.Args))
		for k, arg := range n.Args {
			args[k] = p.value(arg, point)
		}
		value = n.Compute(args)
	default:
		value = (0.5 + math.Mod(float64(len(p[point])+1)*math.Phi, 1)) * math.Pow(1000, float64(point-1))
	}
	p[point][n] = value
	return value
}

func isAlgebraic(n *expr.Node) bool {
	switch n.Op {
	case expr.Add, expr.Sub, expr.Mul, expr.Div, expr.Neg, expr.Sqrt:
		return true
	}
	return n.Op == expr.Pow && n.Args[1].Op == expr.Const
}

// isZeroSD reports whether a constant argument is the 0 of normal(mean, 0), which is valid.
func (l *law) isZeroSD(argument family.Argument, value float64) bool {
	return l.Text == "normal" && l.Lower == nil && l.Upper == nil && argument.Name == "sd" && value == 0
}

// semidefinite refuses an sd or a gain that constants make invalid.
func (l *law) semidefinite(n *expr.Node) *expr.Node {
	if n.Op == expr.Const && math.IsNaN(n.Value) {
		panic(source.Errorf(l.Args[len(l.Args)-1].Span, "a covariance must be positive definite or semidefinite"))
	}
	return n
}
