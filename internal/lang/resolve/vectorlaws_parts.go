package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// The laws that divide a whole among categories: counts, or shares of 1.

// weights evaluates argument k, which has a value for each category and gives the law its shape.
func (r *resolver) weights(l *law, k int, argument family.Argument) array {
	weights := r.evaluate(l.Args[k])
	if len(weights.shape) == 0 {
		panic(source.Errorf(l.Args[k].Span, "%s takes a vector", l.Text).
			WithHint("Give a %s for each category, as in [a, b, c] or rep_vector(a, K).", argument.Name))
	}
	l.shape = weights.shape
	l.checkDomain(argument, weights, l.Args[k].Span)
	return weights
}

// perVector evaluates argument k, which has one value, or one for each row of the weights.
func (r *resolver) perVector(l *law, k int, argument family.Argument) array {
	value := r.evaluate(l.Args[k])
	value.mustFit(l.shape[:len(l.shape)-1], l.Args[k].Span)
	l.checkDomain(argument, value, l.Args[k].Span)
	return value
}

// countArguments evaluates the number of trials and the weights.
func (r *resolver) countArguments(l *law, weight family.Argument) {
	if r.line == nil {
		panic(source.Errorf(l.Span, "%s is for states and observations", l.Text).WithHint("For unknown shares, write param p ~ dirichlet(...)."))
	}
	weights := r.weights(l, 1, weight)
	l.args = []array{r.perVector(l, 0, family.Argument{Name: "trials", Domain: family.Count}), weights}
}

func (r *resolver) multinomialArguments(l *law) {
	r.countArguments(l, family.Argument{Name: "probability", Domain: family.Probability})
}

func (r *resolver) multinomial(l *law, args []array, vector []*element, draw drawer) {
	total := r.reduce(args[1], operators["+"]).nodes[0]
	if total.Op == expr.Const && math.Abs(total.Value-1) > tolerance {
		panic(source.Errorf(l.Args[1].Span, "the probabilities of multinomial must sum to 1, but sum to %.12g", total.Value).
			WithHint("Write p / sum(p), or softmax(x) for log odds."))
	}
	r.divide(family.MultinomialPart, args[0].nodes[0], args[1].nodes, vector, draw, total)
}

func (r *resolver) eulerArguments(l *law) {
	r.countArguments(l, family.Argument{Name: "rate", Domain: family.NonNegative})
	l.args = append(l.args, r.perVector(l, 2, family.Argument{Name: "time", Domain: family.NonNegative}))
}

// eulerMultinomial lets each of n leave with probability 1 - exp(-dt sum(rates)), by
// route k in proportion to its rate (Bretó, He, Ionides and King, 2009).
func (r *resolver) eulerMultinomial(_ *law, args []array, vector []*element, draw drawer) {
	rates, dt := args[1], args[2].nodes[0]
	total := r.reduce(rates, operators["+"]).nodes[0]
	logStay := total.Mul(dt).Neg()
	perRate := total.Const(0).Less(total).Select(logStay.Expm1().Neg().Div(total), dt)
	leave := r.tabulate(rates.shape, func(k int) *expr.Node { return rates.nodes[k].Mul(perRate) })
	r.divide(family.EulerMultinomialPart, args[0].nodes[0], append(leave.nodes, logStay.Exp()), vector, draw, r.graph.Const(1))
}

var concentration = family.Argument{Name: "concentration", Domain: family.Positive}

func (r *resolver) urnArguments(l *law) { r.countArguments(l, concentration) }

func (r *resolver) dirichletMultinomial(_ *law, args []array, vector []*element, draw drawer) {
	r.divide(family.DirichletMultinomialPart, args[0].nodes[0], args[1].nodes, vector, draw)
}

// divide gives each element its part of what the earlier ones left of the whole. Weights
// beyond the vector's are categories that are not listed. The category of a missing
// observation stays open, with its part, which leaves the exact marginal of the others.
func (r *resolver) divide(part *family.Family, whole *expr.Node, weights []*expr.Node, vector []*element, draw drawer, more ...*expr.Node) {
	r.spend(8 * len(weights))
	zero, later := r.graph.Const(0), laterSums(weights)
	left, missing, complete := whole, zero, r.graph.Const(1)
	for k, e := range vector {
		last := zero
		if k == len(weights)-1 {
			last = complete
		}
		args := append([]*expr.Node{left, weights[k], expr.Sum(later[k], missing), last}, more...)
		x := draw(e, &ir.Law{Family: part, Args: args})
		left = ifPresent(x, left.Sub(x), left)
		missing = ifPresent(x, missing, expr.Sum(missing, weights[k]))
		complete = ifPresent(x, complete, zero)
	}
}

// laterSums returns, for each of the terms, the sum of those after it.
func laterSums(terms []*expr.Node) []*expr.Node {
	sums, total := make([]*expr.Node, len(terms)), terms[0].Const(0)
	for k, term := range slices.Backward(terms) {
		sums[k], total = total, expr.Sum(total, term)
	}
	return sums
}

func (r *resolver) dirichletArguments(l *law) { l.args = []array{r.weights(l, 0, concentration)} }

// dirichlet breaks a stick: element k takes the share beta(alpha_k, alpha_k+1 + ... + alpha_K) of what the earlier ones left.
func (r *resolver) dirichlet(_ *law, args []array, vector []*element, draw drawer) {
	alpha, one := args[0].nodes, r.graph.Const(1)
	switch {
	case vector[0].symbol.kind == observed:
		r.divide(family.DirichletPart, one, alpha, vector, draw)
		return
	case r.anySet(vector):
		r.setSimplex(vector)
		return
	}
	r.spend(4 * len(vector))
	left, later, last := one, laterSums(alpha), len(vector)-1
	for k, e := range vector[:last] {
		share := r.latent(e, "share", lawOf("beta", alpha[k], later[k]))
		r.determine(e, expr.Product(left, share))
		left = expr.Product(left, one.Sub(share))
	}
	r.determine(vector[last], left)
}

func (r *resolver) setSimplex(vector []*element) {
	total := 0.0
	for _, e := range vector {
		value := r.takeTogether(e, "The shares of a dirichlet are set together.")
		if value < 0 {
			panic(source.Errorf(r.span, "cannot set %s to %v: under its prior it must be at least 0", e.name, value))
		}
		r.name(e, r.graph.Const(value))
		total += value
	}
	if math.Abs(total-1) > tolerance {
		panic(source.Errorf(r.span, "%s to %s must add up to 1, but are set to a total of %.9g", vector[0].name, vector[len(vector)-1].name, total))
	}
}
