package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// tolerance is the relative slack where numbers should be equal but were rounded.
const tolerance = 1e-8

// A vectorLaw is the distribution of a vector or a matrix. It is written as a chain of scalar
// laws, each given the earlier ones, so that no later pass or method needs to know of it.
type vectorLaw struct {
	// args names the arguments. ranks gives their numbers of axes, and rank that of a value.
	args  []string
	ranks []int
	rank  int
	// evaluate sets the law's arguments and, if they tell it, its shape. Any axes before those of one value repeat the law.
	evaluate func(r *resolver, l *law)
	// factorise defines the elements of one value, from the arguments for that value.
	factorise func(r *resolver, l *law, args []array, elements []*element, draw drawer)
}

// vectorLaws is set by init, since evaluating an argument may look into it.
var vectorLaws map[string]*vectorLaw

func init() {
	type r = resolver
	vectorLaws = map[string]*vectorLaw{
		"multi_normal":          {[]string{"mean", "covariance"}, []int{1, 2}, 1, (*r).multiNormalArguments, (*r).multiNormal},
		"multi_student_t":       {[]string{"nu", "location", "scale"}, []int{0, 1, 2}, 1, (*r).multiStudentArguments, (*r).multiStudent},
		"dirichlet":             {[]string{"concentration"}, []int{1}, 1, (*r).dirichletArguments, (*r).dirichlet},
		"multinomial":           {[]string{"n", "probabilities"}, []int{0, 1}, 1, (*r).multinomialArguments, (*r).multinomial},
		"euler_multinomial":     {[]string{"n", "rates", "dt"}, []int{0, 1, 0}, 1, (*r).eulerArguments, (*r).eulerMultinomial},
		"dirichlet_multinomial": {[]string{"n", "concentration"}, []int{0, 1}, 1, (*r).urnArguments, (*r).dirichletMultinomial},
		"lkj_corr":              {[]string{"eta"}, []int{0}, 2, (*r).lkjArguments, (*r).lkj},
		"wishart":               {[]string{"nu", "scale"}, []int{0, 2}, 2, (*r).wishartArguments, (*r).wishart},
		"inv_wishart":           {[]string{"nu", "scale"}, []int{0, 2}, 2, (*r).wishartArguments, (*r).wishart},
		"ordered_logistic":      {args: []string{"predictor", "cut_points"}, evaluate: (*r).orderedLogisticArguments},
		"ordered":               {[]string{"distribution"}, nil, 1, (*r).orderedArguments, (*r).ordered},
	}
}

// shapeFrom returns the shape of one value of a law whose arguments have no size, from the elements that it defines.
func (l *law) shapeFrom(elements []*element) []int {
	first, last, rank := elements[0].index, elements[len(elements)-1].index, l.vector.rank
	var shape []int
	for axis := range first {
		if size := last[axis] - first[axis] + 1; size > 1 || len(elements) == 1 {
			shape = append(shape, size)
		}
	}
	if len(shape) < rank || shape[len(shape)-rank] != shape[len(shape)-1] {
		needed := [...]string{1: "a vector", 2: "a square matrix"}[rank]
		example := [...]string{1: "param c[3]", 2: "param R[3, 3] or R[t, 1:3, 1:3]"}[rank]
		panic(source.Errorf(l.Span, "%s gives %s, but the left side is %s", l.Text, needed, describe(shape)).
			WithHint("Give the size there, as in %s.", example))
	}
	return shape
}

func (r *resolver) factoriseVectors(l *law, elements []*element, draw drawer) {
	if l.shape == nil {
		l.shape = l.shapeFrom(elements)
	}
	_, size := lastAxes(l.shape, l.vector.rank)
	for k, value := range slices.Collect(slices.Chunk(elements, size)) {
		args := make([]array, len(l.vector.ranks))
		for j, rank := range l.vector.ranks {
			shape, count := lastAxes(l.args[j].shape, rank)
			args[j] = array{shape: shape, nodes: l.args[j].nodes[k*count%len(l.args[j].nodes):][:count:count]}
		}
		l.vector.factorise(r, l, args, value, draw)
	}
}

// lastAxes returns the end of a shape, and the number of elements in that.
func lastAxes(shape []int, rank int) (axes []int, count int) {
	axes, count = shape[len(shape)-rank:], 1
	for _, size := range axes {
		count *= size
	}
	return axes, count
}

// ifPresent returns yes, unless x is a cell of the data that is missing.
func ifPresent(x, yes, no *expr.Node) *expr.Node {
	if x.Op == expr.Select && x.Args[0].Op == expr.Present { // a transformed cell
		return choose(x.Args[0], yes, no)
	}
	if x.Op != expr.Data {
		return yes
	}
	return choose(x.Graph().Leaf(expr.Present, x.Index, x.Lag), yes, no)
}

func lawOf(name string, args ...*expr.Node) *ir.Law {
	return &ir.Law{Family: family.Lookup(name), Args: args}
}

// latent adds an unknown from which the element e is built: a hidden parameter, or a state such as p.share[1].
// Given the earlier ones, e must be a linear function of it, so that results which show only e tell its value.
func (r *resolver) latent(e *element, role string, law *ir.Law) *expr.Node {
	if r.line == nil {
		return r.unknown(ir.Parameter{Name: e.name + "." + role, Hidden: true}, law)
	}
	name := e.symbol.name + "." + role
	if e.symbol.latents == nil {
		e.symbol.latents = map[string]*symbol{}
	}
	if e.symbol.latents[name] == nil {
		e.symbol.latents[name] = &symbol{name: name, kind: variable, first: e.symbol.first, elements: map[string]*element{}}
	}
	state := r.element(e.symbol.latents[name], e.index)
	r.line.define(state, ir.Statement{Span: r.line.Span, Law: law})
	return r.leaf(state, 0)
}

// determine defines e as a formula of latent values.
func (r *resolver) determine(e *element, value *expr.Node) {
	if r.line == nil {
		r.name(e, value)
		return
	}
	r.line.define(e, ir.Statement{Span: r.line.Span, Value: value})
}

// anySet reports whether the settings fix one of a parameter's elements.
func (r *resolver) anySet(elements []*element) bool {
	return r.line == nil && slices.ContainsFunc(elements, func(e *element) bool { return r.settings.has(e.name) })
}

// takeTogether returns the setting of an element that cannot stay unknown while its fellows are set.
func (r *resolver) takeTogether(e *element, hint string) float64 {
	value, ok := r.settings.take(e.name)
	if !ok {
		panic(source.Errorf(r.span, "%s must be set too", e.name).WithHint("%s", hint))
	}
	return value
}
