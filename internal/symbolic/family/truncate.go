package family

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

var boundArguments = []Argument{{"lower bound", Bound}, {"upper bound", Bound}}

// truncatable gives f its Truncated family, if it has a distribution function.
func truncatable(f *Family) *Family {
	if !f.HasMass() || f.Variadic {
		return f
	}
	n := len(f.Args)
	cut := &Family{
		Name: f.Name, Args: slices.Concat(f.Args, boundArguments), Discrete: f.Discrete, Draw: f.drawBetween,
		joint:   func(args []float64) error { return f.checkRange(args[:n], args[n], args[n+1]) },
		written: func(args []string) string { return f.Written(args[:n]) + writtenBounds("T", args[n:]) },
	}
	ends := func(args []*expr.Node) (lower, upper *expr.Node) {
		lower, upper = f.Ends(args[:n])
		from, to := f.rangeOf(args[n], args[n+1])
		return higher(from, lower), lesser(to, upper)
	}
	logTotal := func(args []*expr.Node) *expr.Node {
		total := f.LogMass(f.justBelow(args[n]), args[n+1], args[:n])
		if f.Discrete || f.Mixed() {
			return guard(minusInfinity(total).Less(total), total)
		}
		lower, upper := ends(args)
		return expr.Sum(total, require(lower.Less(upper)))
	}
	cut.Support = func(args []*expr.Node) (lower, upper *expr.Node) {
		lower, upper = ends(args)
		return unlessInfinite(lower), unlessInfinite(upper)
	}
	cut.LogDensity = func(x *expr.Node, args []*expr.Node) *expr.Node {
		within := inside(isBetween(args[n], x, args[n+1]), x.Const(0))
		return f.conditioned(f.LogDensity(x, args[:n]), logTotal(args)).Add(within)
	}
	cut.logMass = func(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
		return f.LogMass(higher(lower, f.justBelow(args[n])), lesser(upper, args[n+1]), args[:n]).Sub(logTotal(args))
	}
	if f.Mixed() {
		cut.isAtom = func(x *expr.Node, args []*expr.Node) *expr.Node { return f.isAtom(x, args[:n]) }
	}
	if cut.Draw == nil {
		cut.Draw = newRangeSampler(f, cut).formula
	}
	f.Truncated = cut
	return f
}

// conditioned divides a density by the probability of a condition. A count that cannot
// occur stays impossible if the condition is too, as with 1 or more of 0 trials.
func (f *Family) conditioned(logDensity, logCondition *expr.Node) *expr.Node {
	if f.Discrete {
		return inside(minusInfinity(logDensity).Less(logDensity), logDensity.Sub(logCondition))
	}
	return logDensity.Sub(logCondition)
}

// rangeOf returns the least and greatest values of the family's kind from lower to upper.
func (f *Family) rangeOf(lower, upper *expr.Node) (least, greatest *expr.Node) {
	if f.Discrete {
		return ceil(lower), upper.Floor()
	}
	return lower, upper
}

func (f *Family) checkRange(args []float64, lower, upper float64) error {
	if err := f.checkJoint(args); err != nil {
		return err
	}
	if err := checkOrder(f.Name, lower, upper); err != nil && !(f.Discrete && lower == upper) {
		return err
	}
	nodes := constants(append([]float64{lower, upper}, args...)...)
	if f.LogMass(f.justBelow(nodes[0]), nodes[1], nodes[2:]).Is(math.Inf(-1)) {
		return fmt.Errorf("%s has no probability from %v to %v", f.Name, lower, upper)
	}
	return nil
}

// constants returns nodes of a new graph, in which every formula folds to its value.
func constants(values ...float64) (nodes []*expr.Node) {
	graph := new(expr.Graph)
	for _, value := range values {
		nodes = append(nodes, graph.Const(value))
	}
	return nodes
}

// higher and lesser are Max and Min of two ends, which leave out an open one.
func higher(a, b *expr.Node) *expr.Node { return tighter(expr.Max, math.Inf(-1), a, b) }
func lesser(a, b *expr.Node) *expr.Node { return tighter(expr.Min, math.Inf(1), a, b) }

func tighter(op expr.Op, open float64, a, b *expr.Node) *expr.Node {
	switch {
	case a.Is(open) || b.Is(-open):
		return b
	case b.Is(open) || a.Is(-open):
		return a
	}
	return a.Graph().Apply(op, a, b)
}

func unlessInfinite(bound *expr.Node) *expr.Node {
	if bound.Op == expr.Const && math.IsInf(bound.Value, 0) {
		return nil
	}
	return bound
}

func writtenBounds(letter string, bounds []string) string {
	unlessOpen := func(bound, open string) string {
		if bound == open {
			return ""
		}
		return bound
	}
	return fmt.Sprintf(" %s[%s, %s]", letter, unlessOpen(bounds[0], "-Inf"), unlessOpen(bounds[1], "+Inf"))
}
