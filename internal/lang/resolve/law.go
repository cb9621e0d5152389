package resolve

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A law is a distribution of a scalar or an array, with its arguments evaluated.
type law struct {
	*syntax.Law
	lawSetting
	// shape is what the arguments ask of the value.
	shape []int
	// One of family and vector is set.
	family       *family.Family
	vector       *vectorLaw
	args         []array
	lower, upper *array
}

// foreignLaws translates from R, BUGS and other languages.
var foreignLaws = map[string]string{
	"dnorm": "normal(mean, sd)", "rnorm": "normal(mean, sd)", "N": "normal(mean, sd)", "norm": "normal(mean, sd)",
	"gaussian": "normal(mean, sd)", "std_normal": "normal(0, 1)", "dlnorm": "lognormal(mean, sd)",
	"dt": "student_t(nu, location, scale)", "t": "student_t(nu, location, scale)", "laplace": "double_exponential(location, scale)",
	"dunif": "uniform(lower, upper)", "dexp": "exponential(rate)", "exp": "exponential(rate)", "dgamma": "gamma(shape, rate)",
	"dbern": "bernoulli(p)", "dbin": "binomial(n, p)", "dbinom": "binomial(n, p)", "rbinom": "binomial(n, p)",
	"dpois": "poisson(mean)", "rpois": "poisson(mean)", "dcat": "categorical(p)", "ddirch": "dirichlet(alpha)",
	"dnbinom": "neg_binomial_2(mean, precision)", "dnegbin": "neg_binomial_2(mean, precision)",
	"neg_binomial": "neg_binomial_2(mean, precision)", "negative_binomial": "neg_binomial_2(mean, precision)",
	"dmnorm": "multi_normal(mean, covariance)", "dmvnorm": "multi_normal(mean, covariance)",
}

// law evaluates the right side of a statement.
func (r *resolver) law(written *syntax.Law) *law {
	l := r.lawIn(lawSetting{angles: r.observing()}, written)
	if l.vector == nil && l.family.Mixed() && !r.observing() {
		panic(source.Errorf(l.Span, "%s has both a density and a probability of 0, which only an observation may have", l.family.Name).
			WithHint("Write on[t] ~ bernoulli(1 - p), draw size[t] from the continuous distribution, and name x[t] = on[t] * size[t]."))
	}
	return l
}

func (r *resolver) lawIn(setting lawSetting, written *syntax.Law) *law {
	truncated, censored := written.Lower != nil || written.Upper != nil, written.CensorLower != nil || written.CensorUpper != nil
	setting.angles = setting.angles && !truncated && !censored
	l := &law{Law: written, lawSetting: setting, family: family.Lookup(written.Text), vector: vectorLaws[written.Text]}
	switch {
	case written.Given:
		panic(source.Errorf(l.Span, "a distribution has no bar among its arguments").WithHint("Write such as y[t] ~ normal(mean, sd)."))
	case slices.Contains(combinators, l.Text):
		r.combine(l)
	case l.vector != nil:
		l.checkArity(l.vector.args...)
		l.vector.evaluate(r, l)
	case l.family == nil:
		panic(unknownLaw(written))
	case l.family.Variadic:
		r.variadicArguments(l)
	default:
		r.familyArguments(l)
	}
	if truncated {
		if l.vector != nil {
			panic(source.Errorf(l.Span, "%s cannot be truncated", l.Text).WithHint("Only a distribution of single numbers can."))
		}
		l.family = l.family.WithArity(len(l.args))
		l.lower, l.upper = r.bound(l, written.Lower), r.bound(l, written.Upper)
	}
	if censored {
		r.censor(l)
	}
	return l
}

func unknownLaw(written *syntax.Law) *source.Error {
	fault := source.Errorf(written.Span, "unknown distribution %s", written.Text)
	if native := foreignLaws[written.Text]; native != "" {
		return fault.WithHint("Write %s. Names and arguments are Stan's.", native)
	}
	if _, ok := functions[written.Text]; ok {
		return fault.WithHint("For a formula, write = in place of ~.")
	}
	names := slices.Concat(family.Names(), combinators, slices.Sorted(maps.Keys(vectorLaws)))
	return suggest(fault.WithHint("There are %s.", strings.Join(names, ", ")), written.Text, names)
}

func (r *resolver) familyArguments(l *law) {
	var names []string
	for _, argument := range l.family.Args {
		names = append(names, argument.Name)
	}
	l.checkArity(names...)
	l.args = r.evaluateAll(l.Args)
	l.shape = commonShape(l.args, l.Args)
	r.keepLink(l)
	if l.angles && l.family.OnCircle != nil {
		l.family = l.family.OnCircle
	}
	for k, arg := range l.args {
		l.checkDomain(l.family.Args[k], arg, l.Args[k].Span)
	}
}

// variadicArguments takes the numbers one by one, or as one vector.
func (r *resolver) variadicArguments(l *law) {
	if len(l.Args) == 0 {
		panic(source.Errorf(l.Span, "%s needs at least one argument", l.Text))
	}
	for k, arg := range r.evaluateAll(l.Args) {
		if len(l.Args) > 1 || len(arg.shape) > 1 {
			arg.mustFit(nil, l.Args[k].Span)
		}
		l.checkDomain(l.family.Args[min(k, len(l.family.Args)-1)], arg, l.Args[k].Span)
		for _, node := range arg.nodes {
			l.args = append(l.args, scalar(node))
		}
	}
}

func (l *law) checkArity(names ...string) {
	if len(l.Args) != len(names) {
		panic(wrongArity(l.Expr, len(names)).WithHint("Write %s(%s).", l.Text, strings.Join(names, ", ")))
	}
}

func (l *law) checkDomain(argument family.Argument, value array, span source.Span) {
	for _, n := range value.nodes {
		if n.Op == expr.Const && !argument.Domain.Contains(n.Value) && !l.allowsZero(argument, n.Value) {
			panic(source.Errorf(span, "the %s of %s must be %s, but is %v", argument.Name, l.Text, argument.Domain, n.Value))
		}
	}
}

// allowsZero reports whether value is an sd of 0 in a plain normal law.
func (l *law) allowsZero(argument family.Argument, value float64) bool {
	return l.depth == 0 && l.CensorLower == nil && l.CensorUpper == nil && l.isZeroSD(argument, value)
}

func (r *resolver) bound(l *law, written *syntax.Expr) *array {
	if written == nil {
		return nil
	}
	bound := r.evaluate(written)
	if len(l.shape) == 0 {
		l.shape = bound.shape
	}
	bound.mustFit(l.shape, written.Span)
	return &bound
}

// mustFit checks that the law suits values of a shape. It repeats along leading axes.
func (l *law) mustFit(shape []int) {
	if len(l.shape) > len(shape) || !slices.Equal(l.shape, shape[len(shape)-len(l.shape):]) {
		panic(source.Errorf(l.Span, "this distribution gives %s, where %s is needed", describe(l.shape), describe(shape)))
	}
}

// A drawer gives an element its law, and returns the node that reads the element.
type drawer func(e *element, law *ir.Law) *expr.Node

// factorise hands draw the law of each element, given those before it.
func (r *resolver) factorise(l *law, elements []*element, draw drawer) {
	if l.vector != nil {
		r.factoriseVectors(l, elements, draw)
		return
	}
	for k, e := range elements {
		draw(e, r.scalarLaw(l, k))
	}
}

// defineRandom gives a part of a line's symbol its law.
func (r *resolver) defineRandom(l *line, law *law, part []subscript) {
	elements := r.elements(l.symbol, part)
	if l.Transform != nil {
		r.observeTransformed(l, law, shapeOf(part), elements)
		return
	}
	r.factorise(law, elements, func(e *element, law *ir.Law) *expr.Node {
		l.define(e, ir.Statement{Span: l.Span, Law: law})
		return r.leaf(e, 0)
	})
}

func (r *resolver) scalarLaw(l *law, k int) *ir.Law {
	r.spend(len(l.args))
	law := &ir.Law{Family: l.family, Args: across(l.args, k)}
	if l.lower != nil && !l.lower.at(k).Is(math.Inf(-1)) {
		law.Lower = l.lower.at(k)
	}
	if l.upper != nil && !l.upper.at(k).Is(math.Inf(1)) {
		law.Upper = l.upper.at(k)
	}
	l.checkTogether(law)
	return law
}

// checkTogether refuses constants that are valid one by one, but leave no distribution.
func (l *law) checkTogether(law *ir.Law) {
	if r := law.Range(); !(r.Lower < r.Upper || r.Lower == r.Upper && r.Whole) {
		fault := source.Errorf(l.Span, "the lower bound must be below the upper bound, but they are %v and %v", r.Lower, r.Upper)
		if law.Lower != nil || law.Upper != nil {
			fault.WithHint("The range of T[lo, hi] must hold some of the values of %s.", l.family.Name)
		}
		panic(fault)
	}
	f, args := law.Flatten()
	values := make([]float64, len(args))
	for k, arg := range args {
		if arg.Op != expr.Const || l.allowsZero(f.Argument(k), arg.Value) {
			return
		}
		values[k] = arg.Value
	}
	if err := f.Check(values); err != nil {
		panic(source.Errorf(l.Span, "%v", err))
	}
}
