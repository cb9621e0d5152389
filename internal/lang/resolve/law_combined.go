package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// The laws that take other laws as arguments.
const (
	mixture      = "mixture"
	zeroInflated = "zero_inflated"
	hurdle       = "hurdle"
	rounded      = "rounded"
)

var combinators = []string{mixture, zeroInflated, hurdle, rounded}

const (
	// maxLawNesting keeps formulas small: a law may repeat those of its parts several times.
	maxLawNesting = 4
	// formulaSize is about the operations in a distribution function.
	formulaSize = 100
)

// A lawSetting says where a law stands.
type lawSetting struct {
	// depth counts the laws and functions around it.
	depth int
	// angles says that a law of angles takes any real number, modulo 2 pi.
	angles bool
}

// combine evaluates a law of other laws. Its arguments are its own and then those of its parts.
func (r *resolver) combine(l *law) {
	switch l.Text {
	case mixture:
		r.mix(l)
	case rounded:
		l.checkArity("law")
		l.angles = false
		part := r.component(l, l.Args[0])
		if part.Discrete {
			panic(source.Errorf(l.Args[0].Span, "%s gives whole numbers already", part.Name).WithHint("Leave out rounded."))
		}
		l.family = family.Rounded(part)
	default:
		l.checkArity("probability of zero", "law")
		zero := r.evaluate(l.Args[0])
		l.checkDomain(family.Argument{Name: "probability of zero", Domain: family.Probability}, zero, l.Args[0].Span)
		l.include(zero, l.Args[0].Span)
		part := r.component(l, l.Args[1])
		refuseAtoms(part, l.Args[1].Span, l.Text)
		if l.Text == hurdle {
			l.family = family.Hurdle(part)
		} else {
			l.family = family.ZeroInflated(part)
		}
	}
}

func (r *resolver) mix(l *law) {
	const hint = "Write mixture([w, 1 - w], normal(0, 1), normal(0, 5)), with a weight for each distribution."
	if len(l.Args) < 2 {
		panic(source.Errorf(l.Span, "mixture takes a vector of weights, and then distributions").WithHint(hint))
	}
	weights, written := r.evaluate(l.Args[0]), l.Args[1:]
	if shape := []int{len(written)}; !slices.Equal(weights.shape, shape) {
		panic(misfit(l.Args[0].Span, weights.shape, shape).WithHint(hint))
	}
	l.checkDomain(family.Argument{Name: "weight", Domain: family.Probability}, weights, l.Args[0].Span)
	if values, ok := constantValues(weights.nodes); ok {
		if total, valid := family.SumProbabilities(values); !valid {
			panic(source.Errorf(l.Args[0].Span, "the weights of a mixture must sum to 1, but sum to %.12g", total))
		}
	}
	for _, weight := range weights.nodes {
		l.args = append(l.args, scalar(weight))
	}
	parts := make([]*family.Family, len(written))
	for k, e := range written {
		parts[k] = r.component(l, e)
		refuseAtoms(parts[k], e.Span, mixture)
		if parts[k].Discrete != parts[0].Discrete {
			panic(source.Errorf(e.Span, "of %s and %s, one is discrete and one continuous", parts[0].Name, parts[k].Name).
				WithHint("Put the continuous one inside rounded(...), or for exact zeros write zero_inflated(p, law)."))
		}
	}
	l.family = family.Mixture(parts...)
}

// refuseAtoms keeps a probability from being added to a density.
func refuseAtoms(part *family.Family, span source.Span, outer string) {
	if part.Mixed() {
		panic(source.Errorf(span, "%s has both a density and a probability of 0, so it cannot stand inside %s", part.Name, outer).
			WithHint("Put the zeros outermost, as in zero_inflated(p, mixture(...))."))
	}
}

// component evaluates a law that is an argument of outer, and adds its arguments to outer's.
func (r *resolver) component(outer *law, e *syntax.Expr) *family.Family {
	written := e.AsLaw()
	switch {
	case written == nil:
		panic(source.Errorf(e.Span, "%s needs a distribution here", outer.Text).
			WithHint("Write one with its arguments, such as poisson(3)."))
	case written.CensorLower != nil || written.CensorUpper != nil:
		panic(source.Errorf(e.Span, "a part of %s cannot be censored", outer.Text).
			WithHint("Censoring comes last, as in %s(...) C[lo, hi].", outer.Text))
	case outer.depth >= maxLawNesting:
		panic(source.Errorf(e.Span, "distributions are nested deeper than the limit of %d levels", maxLawNesting))
	}
	r.spend(formulaSize)
	l := r.lawIn(lawSetting{outer.depth + 1, outer.angles}, written)
	if l.vector != nil {
		panic(source.Errorf(e.Span, "%s is a distribution of vectors, and %s takes those of single numbers", l.Text, outer.Text).
			WithHint("Give the choice a state of its own, as in s[t] ~ categorical(w), and index the arguments by s[t]."))
	}
	r.flatten(l)
	for _, arg := range l.args {
		outer.include(arg, e.Span)
	}
	return l.family
}

// include adds an argument, which is a single number or has the law's shape.
func (l *law) include(arg array, span source.Span) {
	if len(l.shape) == 0 {
		l.shape = arg.shape
	}
	arg.mustFit(l.shape, span)
	l.args = append(l.args, arg)
}

// flatten makes the bounds of any truncation into arguments, as they must be for a law to be part of another.
func (r *resolver) flatten(l *law) {
	for k := range r.count(l.shape) {
		r.scalarLaw(l, k) // for its checks
	}
	l.family = l.family.WithArity(len(l.args))
	if l.lower != nil || l.upper != nil {
		l.family, l.args = l.family.Truncated, append(l.args, r.orOpen(l.lower, -1), r.orOpen(l.upper, 1))
		l.lower, l.upper = nil, nil
	}
}

func (r *resolver) orOpen(bound *array, sign int) array {
	if bound == nil {
		return scalar(r.graph.Const(math.Inf(sign)))
	}
	return *bound
}

// censor applies C[lo, hi].
func (r *resolver) censor(l *law) {
	switch {
	case l.vector != nil:
		panic(source.Errorf(l.Span, "%s cannot be censored", l.Text).
			WithHint("Draw the vector as a state, and observe each element with an error of its own: normal(x[t], sd) C[lo, hi]."))
	case !r.observing():
		panic(source.Errorf(l.Span, "only an observation can be censored").
			WithHint("For a value that stops at a bound, name it, as in z[t] = max(x[t], 0). To truncate, write T in place of C."))
	}
	r.flatten(l)
	lower, upper := r.bound(l, l.CensorLower), r.bound(l, l.CensorUpper)
	l.family, l.args = family.Censored(l.family), append(l.args, r.orOpen(lower, -1), r.orOpen(upper, 1))
	for k := range r.count(l.shape) {
		bounds, ok := constantValues(across(l.args[len(l.args)-2:], k))
		if ok && !(bounds[0] < bounds[1]) {
			panic(source.Errorf(l.Span, "the lower bound must be below the upper bound, but they are %v and %v", bounds[0], bounds[1]))
		}
	}
}

func (r *resolver) observing() bool { return r.line != nil && r.line.Role == syntax.Observe }

// checkLimits refuses bounds of censoring that are unknown: the data would not say which of
// their terms are probabilities and which densities. Intermediates must have been inlined.
func checkLimits(law *ir.Law, span source.Span) {
	for _, k := range law.Family.Limits {
		if expr.Reads(law.Args[k], func(leaf *expr.Node) bool { return leaf.Op == expr.State || leaf.Op == expr.Parameter }) {
			panic(source.Errorf(span, "a bound of censoring must be known, but this one reads a parameter or a state").
				WithHint("Write a constant, or a column as in C[limit[t], ]."))
		}
	}
}

func constantValues(nodes []*expr.Node) (values []float64, ok bool) {
	for _, n := range nodes {
		if n.Op != expr.Const {
			return nil, false
		}
		values = append(values, n.Value)
	}
	return values, true
}
