package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A link names the family that takes x in place of inverse(x) as one argument.
type link struct {
	family, inverse string
	argument        int
	// upTo is where inverse(x) has lost too many digits of x.
	upTo float64
}

var links = map[string]link{
	"poisson":        {"poisson_log", "exp", 0, math.MaxFloat64},
	"neg_binomial_2": {"neg_binomial_2_log", "exp", 0, math.MaxFloat64},
	"bernoulli":      {"bernoulli_logit", "inv_logit", 0, 1 - 1e-4},
	"binomial":       {"binomial_logit", "inv_logit", 1, 1 - 1e-4},
}

// keepLink turns poisson(exp(-800)) into poisson_log(-800), and the like. A family
// finds x in exp(x) by itself, but not once that has been folded to a constant.
func (r *resolver) keepLink(l *law) {
	link, ok := links[l.Text]
	if !ok {
		return
	}
	const leastNormal = 0x1p-1022
	lost := func(n *expr.Node) bool { return n.Op == expr.Const && (n.Value < leastNormal || n.Value > link.upTo) }
	written := l.Args[link.argument]
	if written.Kind != syntax.Call || written.Text != link.inverse || !slices.ContainsFunc(l.args[link.argument].nodes, lost) {
		return
	}
	x := r.evaluate(written.Args[0])
	if !slices.ContainsFunc(x.nodes, func(n *expr.Node) bool { return math.IsInf(n.Value, 0) }) {
		l.family, l.args[link.argument] = family.Lookup(link.family), x
	}
}
