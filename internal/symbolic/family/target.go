package family

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

var termArgument = Argument{"term", Bound}

// Term is the law of a pseudo-observation, always 0, whose log density is its argument.
var Term = &Family{
	Name: "a term of the log-likelihood", Args: []Argument{termArgument}, Support: wholeLine,
	LogDensity: func(_ *expr.Node, args []*expr.Node) *expr.Node { return args[0] },
	Draw:       func(_ Noise, args []*expr.Node) *expr.Node { return args[0].Const(0) },
	written:    func(args []string) string { return "a term of " + args[0] },
}

// Tilted returns f with a further term, its last argument, in its log density. That no
// longer integrates to 1, and Draw is still f's: it serves only for starting values.
func Tilted(f *Family) *Family {
	n := len(f.Args)
	return &Family{
		Name: f.Name + " with a term of target", Args: append(slices.Clip(f.Args), termArgument), Discrete: f.Discrete, IsTilted: true,
		Support:    func(args []*expr.Node) (lower, upper *expr.Node) { return f.Support(args[:n]) },
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node { return f.LogDensity(x, args[:n]).Add(args[n]) },
		Draw:       func(noise Noise, args []*expr.Node) *expr.Node { return f.Draw(noise, args[:n]) },
		joint:      func(args []float64) error { return f.checkJoint(args[:n]) },
		written:    func(args []string) string { return f.Written(args[:n]) },
	}
}
