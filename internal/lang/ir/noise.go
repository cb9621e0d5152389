package ir

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Noiseless reports whether the statement, which may be nil, is normal(mean, 0).
func (s *Statement) Noiseless() bool { return s.Normal() != nil && s.Law.Args[1].Is(0) }

// MayVanish reports whether a coefficient is written so that it can be exactly 0, other than at
// single values of the parameters: through that constant, a comparison or a column that may hold a 0.
func MayVanish(n *expr.Node, hasZero func(column int) bool) bool {
	known := map[*expr.Node]bool{}
	var vanishes func(*expr.Node) bool
	vanishes = func(n *expr.Node) bool {
		n = Regular(n)
		may, seen := known[n]
		if seen {
			return may
		}
		switch n.Op {
		case expr.Const:
			may = n.Is(0)
		case expr.Data, expr.FirstData:
			may = hasZero(n.Index)
		case expr.Present, expr.Floor, expr.Less, expr.LessEqual, expr.Equal:
			may = true
		case expr.Exp:
		case expr.Add:
			may = vanishes(n.Args[0]) && vanishes(n.Args[1])
		case expr.Div, expr.Pow:
			may = vanishes(n.Args[0])
		case expr.Select:
			may = slices.ContainsFunc(n.Args[1:], vanishes)
		default:
			may = slices.ContainsFunc(n.Args, vanishes)
		}
		known[n] = may
		return may
	}
	return vanishes(n)
}

// NonNegative returns an sd where it is 0 or more, and NaN elsewhere.
func NonNegative(sd *expr.Node) *expr.Node {
	return sd.Const(0).LessEqual(sd).Select(sd, sd.Const(math.NaN()))
}

// negligible is the share of an element's variance below which its variance given
// other elements is rounding error.
const negligible = 0x1p-44

// IfSingular returns singular where a conditional variance is negligible beside the
// marginal variance that it was computed from, and regular elsewhere.
func IfSingular(conditional, marginal, singular, regular *expr.Node) *expr.Node {
	return conditional.Times(1/negligible).LessEqual(marginal).Select(singular, regular)
}

// Regular undoes IfSingular at the root of n.
func Regular(n *expr.Node) *expr.Node {
	if n.Op != expr.Select || n.Args[0].Op != expr.LessEqual {
		return n
	}
	if scaled := n.Args[0].Args[0]; scaled.Op == expr.Mul && scaled.Args[1].Is(1/negligible) {
		return n.Args[2]
	}
	return n
}
