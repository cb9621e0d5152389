package compile

import (
	"math"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A drawer builds formulas for random values, each in terms of those before.
type drawer struct {
	graph *expr.Graph
	// values holds the formula of each term that has one so far.
	values []*expr.Node
	// normals and uniforms count the leaves of noise.
	normals, uniforms int
	// missing gives a formula to a value that has none yet.
	missing func(k int)
	// allowsZeroSD is for simulation, which needs no density.
	allowsZeroSD bool
}

func (d *drawer) value(k int) *expr.Node {
	if d.values[k] == nil {
		d.values[k] = d.graph.Const(math.NaN()) // should it read itself
		d.missing(k)
	}
	return d.values[k]
}

func (d *drawer) normal() *expr.Node {
	d.normals++
	return d.graph.Leaf(expr.Normal, d.normals-1, 0)
}

func (d *drawer) uniform() *expr.Node {
	d.uniforms++
	return d.graph.Leaf(expr.Uniform, d.uniforms-1, 0)
}

// known rewrites nodes in terms of the values drawn so far.
func (d *drawer) known(nodes ...*expr.Node) []*expr.Node {
	return expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
		if isDrawn(leaf) && leaf.Lag == 0 {
			return d.value(leaf.Index)
		}
		return leaf
	})
}

// all gives every value a formula.
func (d *drawer) all() []*expr.Node {
	for k := range d.values {
		d.value(k)
	}
	return d.values
}

// statement sets values[k] by s, after rewriting what it reads. A value with no
// statement does not exist, and is NaN.
func (d *drawer) statement(k int, s *ir.Statement, rewrite func(...*expr.Node) []*expr.Node) {
	if s == nil {
		d.values[k] = d.graph.Const(math.NaN())
		return
	}
	args := rewrite(s.Roots()...)
	if s.Law == nil {
		d.values[k] = args[0]
		return
	}
	if d.allowsZeroSD && s.Normal() != nil {
		d.values[k] = d.normal().Mul(ir.NonNegative(args[1])).Add(args[0])
		return
	}
	law, _ := s.Law.Flatten()
	d.values[k] = law.Draw(family.Noise{Normal: d.normal, Uniform: d.uniform}, args)
}
