package density

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
)

// checkSmooth refuses what one formula for all times, or a gradient, cannot serve.
func (p *posterior) checkSmooth() error {
	for _, parameter := range p.Parameters {
		if parameter.Prior.Law.Family.Discrete {
			return obstacle(&parameter.Prior, parameter.Name+" is a whole number")
		}
	}
	for state, variable := range p.States {
		for _, s := range variable.Statements() {
			if read := analysis.AnyCurrent.States(s.Roots()...); read != nil && slices.Max(read) > state {
				return obstacle(s, "the states read each other in one order at first and in another later")
			}
		}
	}
	return nil
}

// logConcave lists the laws whose log density is concave in their location or mean,
// or in the logarithm or logit of that, as they are mostly written.
var logConcave = []string{
	"normal", "lognormal", "logistic", "double_exponential", "gumbel", "skew_normal", "exponential", "gamma", "inv_gamma",
	"chi_square", "beta", "weibull", "bernoulli", "bernoulli_logit", "binomial", "binomial_logit", "beta_binomial",
	"poisson", "poisson_log", "neg_binomial_2", "neg_binomial_2_log", "ordered_logistic", "categorical_logit",
	"multinomial", "dirichlet_multinomial", "dirichlet",
}

// lightTailed reports whether a law is one of those, or one of those censored, rounded
// or with more zeros. That gives a factor that is monotone where it is not concave.
func lightTailed(law *ir.Law) bool {
	words := strings.Fields(law.Family.Name)
	return words[0] != "mixture" && slices.Contains(logConcave, words[len(words)-1])
}

// isPeriodic reports whether a law is that of an angle, which cannot tell a state from one a turn away.
func isPeriodic(law *ir.Law) bool {
	return strings.Contains(law.Family.Name, "von_mises") || strings.Contains(law.Family.Name, "wrapped_cauchy")
}

// pinned reports whether every whitened state is all that some complete column reads, and the only causes of
// modes are folds in the transitions. The data then say where each state is, whichever way it came.
func (p *posterior) pinned() bool {
	seen := map[int]bool{}
	for k, observation := range p.Observations {
		read := analysis.AnyState.Leaves(p.Timeline(len(p.States) + k).Roots()...)
		if len(read) == 1 && read[0].Lag == 0 && p.Complete(observation.Column) {
			seen[read[0].Index] = true
		}
	}
	for state, variable := range p.States {
		if !seen[state] || slices.ContainsFunc(variable.Statements(), func(s *ir.Statement) bool { return s.Law == nil || !lightTailed(s.Law) }) {
			return false
		}
	}
	return p.shapeWithout(func(term int, _ *ir.Statement) bool { return term < len(p.States) }) == whiten.Unimodal
}

// onlyDivided reports whether the only causes of modes are observed shares of a whole. A softmax
// reads each state twice, above and below its line, but all the shares together say where each state is.
func (p *posterior) onlyDivided() bool {
	return p.shapeWithout(func(_ int, s *ir.Statement) bool { return s.Law != nil && s.Law.Family.Divides }) == whiten.Unimodal
}

// hops reports whether every law with heavy tails is a normal with a random precision, about a location that alone reads the states if it is observed.
func (p *posterior) hops() bool {
	for term := range p.TermCount() {
		for _, s := range p.Timeline(term).Statements() {
			if s.Law == nil || lightTailed(s.Law) {
				continue
			}
			if law := standardOf(s.Law); law.precisions(p.zero) == nil || term >= len(p.States) && !law.shifts() {
				return false
			}
		}
	}
	return p.shape() == whiten.HeavyTailed && p.finite.States() == nil
}

// shape looks for the usual causes of separate modes in the whitened states.
func (p *posterior) shape() whiten.Shape {
	return p.shapeWithout(func(int, *ir.Statement) bool { return false })
}

func (p *posterior) shapeWithout(skips func(term int, s *ir.Statement) bool) whiten.Shape {
	whitened := analysis.Choice(func(leaf *expr.Node) bool {
		return leaf.Op == expr.State && !p.linear.Holds(leaf) && !p.finite.Holds(leaf)
	})
	shape := whiten.Unimodal
	for term := range p.TermCount() {
		own := term < len(p.States) && whitened(p.graph.Leaf(expr.State, term, 0))
		for _, s := range p.Timeline(term).Statements() {
			switch {
			case skips(term, s):
			case slices.ContainsFunc(s.Roots(), func(root *expr.Node) bool { return folds(root, whitened) }):
				return whiten.Folded
			case !own && whitened.Leaves(s.Roots()...) == nil:
			case s.Law != nil && !own && isPeriodic(s.Law), term >= len(p.States) && readsTwice(s.Roots(), whitened):
				return whiten.Folded
			case s.Law != nil && !lightTailed(s.Law), p.touchesFinite(term):
				shape = whiten.HeavyTailed
			}
		}
	}
	return shape
}

// folds reports whether an expression may give one value for states that lie far apart, as
// x^2, sin(x) and x z do, or has a step in them. A factor that is an exponential has no sign to lose.
func folds(root *expr.Node, chosen analysis.Choice) (found bool) {
	reads := expr.Marking(chosen).Memo()
	var signed func(n *expr.Node) bool
	signed = func(n *expr.Node) bool {
		if (n.Op == expr.Mul || n.Op == expr.Div) && !n.IsSquare() {
			return signed(n.Args[0]) || signed(n.Args[1])
		}
		return reads(n) > 0 && !expr.NonNegative(n)
	}
	expr.Walk(func(n *expr.Node) {
		switch n.Op {
		case expr.Abs, expr.Sin, expr.Cos, expr.Floor, expr.Less, expr.LessEqual, expr.Equal, expr.Call:
			found = found || reads(n) > 0
		case expr.Pow:
			found = found || signed(n.Args[0]) && n.Args[1].Op == expr.Const && n.Args[1].Value > 1
		case expr.Mul:
			found = found || signed(n.Args[0]) && signed(n.Args[1])
		}
	}, root)
	return found
}

// readsTwice reports whether some expression joins two functions of one state and is not
// affine, as exp(x) + exp(-x) and x exp(-x) are. It may then rise and fall.
func readsTwice(roots []*expr.Node, chosen analysis.Choice) (found bool) {
	reads := expr.Marking(chosen).Memo()
	expr.Walk(func(n *expr.Node) {
		if !found && len(n.Args) == 2 && n.Args[0] != n.Args[1] && reads(n.Args[0]) > 0 && reads(n.Args[1]) > 0 {
			others := chosen.Leaves(n.Args[1])
			shared := slices.ContainsFunc(chosen.Leaves(n.Args[0]), func(leaf *expr.Node) bool { return slices.Contains(others, leaf) })
			found = shared && analysis.Affine(n, chosen) == nil
		}
	}, roots...)
	return found
}
