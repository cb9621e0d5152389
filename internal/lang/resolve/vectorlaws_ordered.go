package resolve

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/family"
)

func (r *resolver) orderedArguments(l *law) {
	if r.line != nil {
		panic(source.Errorf(l.Span, "ordered is a prior for parameters").
			WithHint("For states in order, take the cumulative_sum of positive ones."))
	}
}

// sorted evaluates the argument of ordered(law), which sorts independent values of that law.
func (r *resolver) sorted(l *law) *ir.Law {
	const example = "Write param c[3] ~ ordered(normal(0, 5))."
	written := l.Args[0].AsLaw()
	if written == nil {
		panic(source.Errorf(l.Args[0].Span, "ordered takes a distribution").WithHint(example))
	}
	inner := r.law(written)
	switch {
	case inner.family == nil || inner.family.Discrete || inner.family.Truncated == nil:
		panic(source.Errorf(written.Span, "ordered takes a continuous distribution that can be truncated, and not %s", written.Text).
			WithHint(example))
	case len(inner.shape) > 0:
		panic(source.Errorf(written.Span, "the values that ordered sorts have one distribution, but this gives %s", describe(inner.shape)).
			WithHint("For a prior on each, take the cumulative_sum of a first value and positive gaps."))
	}
	return r.scalarLaw(inner, 0)
}

// ordered bounds each element below by the one before it, so samplers move the logs of the gaps.
func (r *resolver) ordered(l *law, _ []array, vector []*element, draw drawer) {
	r.spend(len(vector) * len(vector) * cheapSteps)
	each, set := r.sorted(l), r.anySet(vector)
	before := cmp.Or(each.Lower, r.graph.Const(math.Inf(-1)))
	args := append(each.Args, before, cmp.Or(each.Upper, r.graph.Const(math.Inf(1))))
	for k, e := range vector {
		if set && !r.settings.has(e.name) {
			r.takeTogether(e, "The elements of an ordered vector are set together.")
		}
		before = draw(e, &ir.Law{Family: family.Least(each.Family, len(vector)-k), Args: append(slices.Clip(args), before)})
	}
}

// orderedLogisticArguments evaluates a predictor, which may be an array, and a vector of cut points.
// With those as its arguments one by one, it is an ordinary law of single numbers.
func (r *resolver) orderedLogisticArguments(l *law) {
	l.vector = nil
	predictor, cuts := r.evaluate(l.Args[0]), r.vector(l.Args[1])
	l.shape, l.args = predictor.shape, []array{predictor}
	for _, cut := range cuts.nodes {
		l.args = append(l.args, scalar(cut))
	}
	l.checkDomain(l.family.Args[0], predictor, l.Args[0].Span)
	l.checkDomain(l.family.Args[1], cuts, l.Args[1].Span)
}
