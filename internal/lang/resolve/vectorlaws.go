package resolve

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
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
	// evaluate sets the law's arguments and its shape. Any axes before those of one value repeat the law.
	evaluate func(r *resolver, l *law)
	// factorise defines the elements of one value, from the arguments for that value.
	factorise func(r *resolver, l *law, args []array, elements []*element, draw drawer)
}

// vectorLaws is set by init, since evaluating an argument may look into it.
var vectorLaws map[string]*vectorLaw

func init() {
	type r = resolver
	vectorLaws = map[string]*vectorLaw{
		"multi_normal": {[]string{"mean", "covariance"}, []int{1, 2}, 1, (*r).multiNormalArguments, (*r).chainNormals},
		"dirichlet":    {[]string{"concentration"}, []int{1}, 1, (*r).dirichletArguments, (*r).breakSticks},
	}
}

func (r *resolver) factoriseVectors(l *law, elements []*element, draw drawer) {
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
	if x.Op != expr.Data {
		return yes
	}
	return x.Graph().Leaf(expr.Present, x.Index, x.Lag).Select(yes, no)
}
