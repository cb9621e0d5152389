// Package prior maps parameters to and from a free scale, on which samplers
// move them. It serves models in the language and in Go alike.
package prior

import "github.com/mote/mote/internal/symbolic/expr"

// An Unknown is one parameter. Its expressions read Parameter leaves: the
// earlier ones and, in LogDensity, its own.
type Unknown struct {
	// Lower and Upper are the ends of its range; nil is no bound.
	Lower, Upper *expr.Node
	// Whole says that it is a whole number: the floor of its free value.
	Whole      bool
	LogDensity *expr.Node
	// Draw is a random value from its prior, whose noise is in expr.Draw nodes.
	Draw *expr.Node
	// Counted says that another Space holds its density, so Constrained leaves that out.
	Counted bool
}

// A Space is a model's unknowns, and the functions of them that results show.
type Space struct {
	Unknowns []Unknown
	Names    []string
	Reported []*expr.Node
}

// Constrained returns each parameter's value, and the log prior density on the
// free scale, as formulas of free, which has a node for each.
func (s Space) Constrained(graph *expr.Graph, free []*expr.Node) (values []*expr.Node, logDensity *expr.Node) {
	logDensity = graph.Const(0)
	for k, unknown := range s.Unknowns {
		bounds := expr.WithParameters(values, unknown.Lower, unknown.Upper)
		value, logJacobian := Constrain(free[k], bounds[0], bounds[1], unknown.Whole)
		if values = append(values, value); !unknown.Counted {
			logDensity = logDensity.Add(expr.WithParameters(values, unknown.LogDensity)[0]).Add(logJacobian)
		}
	}
	return values, logDensity
}

// Constrain returns the value between two bounds, of which either may be nil, that a free u stands for.
func Constrain(u, lower, upper *expr.Node, whole bool) (value, logJacobian *expr.Node) {
	switch {
	case whole:
		return u.Floor(), u.Const(0)
	case lower == nil && upper == nil:
		return u, u.Const(0)
	case upper == nil:
		return lower.Add(u.Exp()), u
	case lower == nil:
		return upper.Sub(u.Exp()), u
	}
	// The logistic function, measured from the nearer end to keep its precision.
	odds, width := u.Abs().Neg().Exp(), upper.Sub(lower)
	gap := width.Mul(odds.Div(odds.Plus(1)))
	return u.Less(u.Const(0)).Select(lower.Add(gap), upper.Sub(gap)), width.Log().Sub(u.Abs()).Sub(odds.Log1p().Times(2))
}

// unconstrain undoes Constrain. A whole number goes to the given place in its cell.
func (unknown Unknown) unconstrain(value, within *expr.Node) *expr.Node {
	switch lower, upper := unknown.Lower, unknown.Upper; {
	case unknown.Whole:
		return value.Add(within)
	case lower == nil && upper == nil:
		return value
	case upper == nil:
		return value.Sub(lower).Log()
	case lower == nil:
		return upper.Sub(value).Log()
	}
	return value.Sub(unknown.Lower).Log().Sub(unknown.Upper.Sub(value).Log())
}
