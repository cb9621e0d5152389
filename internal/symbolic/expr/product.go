package expr

import (
	"cmp"
	"math"
	"slices"
)

// A product is a constant times whole powers of nodes that are already
// rewritten, in order of level.
type product struct {
	constant float64
	factors  []factor
}

type factor struct {
	base  *Node
	power int
}

// isSign reports whether p is 1 or -1.
func (p product) isSign() bool { return len(p.factors) == 0 && math.Abs(p.constant) == 1 }

// A collector gathers the factors of a product.
type collector struct {
	*regrouper
	product
	exps []exponential
}

// An exponential is exp(scale * n.Args[0]), where n is not yet rewritten.
type exponential struct {
	n     *Node
	scale float64
}

// productOf returns the factors of scale * n, taking n apart if open.
func (r *regrouper) productOf(scale float64, n *Node, open bool) product {
	c := collector{regrouper: r, product: product{constant: scale}}
	if open {
		c.open(n, 1)
	} else {
		c.collect(n, 1)
	}
	c.mergeExps()
	return r.tidy(c.product)
}

func (c *collector) collect(n *Node, power int) {
	if c.owns(n) && max(power, -power) <= largestPower {
		c.open(n, power)
	} else {
		c.include(c.rewrite(n), power)
	}
}

func (c *collector) open(n *Node, power int) {
	switch args := n.Args; {
	case n.IsSquare():
		c.collect(args[0], 2*power)
	case n.Op == Mul:
		c.collect(args[0], power)
		c.collect(args[1], power)
	case n.Op == Div:
		c.collect(args[0], power)
		c.collect(args[1], -power)
	case n.Op == Neg:
		c.include(n.Const(-1), power)
		c.collect(args[0], power)
	case n.Op == Exp:
		c.exps = append(c.exps, exponential{n, float64(power)})
	case n.Op == Sqrt && args[0].Op == Exp && c.owns(args[0]):
		c.exps = append(c.exps, exponential{args[0], float64(power) / 2})
	case isSum(n):
		c.include(c.buildSum(c.openSum(nil, n, 1), power%2 == 0), power)
	default:
		c.include(c.rewrite(n), power)
	}
}

// include multiplies by a power of a rewritten node.
func (p *product) include(base *Node, power int) {
	if base.Op != Const {
		p.factors = append(p.factors, factor{base, power})
		return
	}
	raised := math.Pow(base.Value, math.Abs(float64(power)))
	if power > 0 {
		p.constant *= raised
	} else {
		p.constant /= raised
	}
}

// mergeExps makes one factor of the exponentials of each level.
func (c *collector) mergeExps() {
	slices.SortStableFunc(c.exps, func(a, b exponential) int { return c.level(a.n) - c.level(b.n) })
	var exponent []term
	for k, e := range c.exps {
		if math.Abs(e.scale) == 1 {
			exponent = c.addTerms(exponent, e.n.Args[0], e.scale)
		} else {
			exponent = append(exponent, c.term(c.productOf(e.scale, e.n.Args[0], false)))
		}
		if k+1 == len(c.exps) || c.level(c.exps[k+1].n) != c.level(e.n) {
			c.include(c.buildSum(exponent, false).Exp(), 1)
			exponent = nil
		}
	}
}

// tidy joins equal factors and sorts them. It leaves x/x, which may be NaN.
func (r *regrouper) tidy(p product) product {
	var factors []factor
	position := map[factor]int{}
	for _, f := range p.factors {
		side := factor{f.base, cmp.Compare(f.power, 0)}
		if k, seen := position[side]; seen {
			factors[k].power += f.power
			continue
		}
		position[side] = len(factors)
		factors = append(factors, f)
	}
	slices.SortStableFunc(factors, func(a, b factor) int { return r.level(a.base) - r.level(b.base) })
	return product{p.constant, factors}
}

// term splits a product at its highest level.
func (r *regrouper) term(p product) term {
	if len(p.factors) == 0 {
		return term{coefficient: p, core: r.graph.Const(1)}
	}
	level := r.level(p.factors[len(p.factors)-1].base)
	first := slices.IndexFunc(p.factors, func(f factor) bool { return r.level(f.base) == level })
	t := term{coefficient: product{p.constant, p.factors[:first:first]}, core: r.quotient(p.factors[first:])}
	if top := p.factors[first:]; len(top) == 1 && top[0].power == 1 && !t.coefficient.isSign() {
		return r.peel(t)
	}
	return t
}

// peel moves a lower factor of a shared core into a coefficient that has to be
// applied anyway. The core's other readers keep theirs.
func (r *regrouper) peel(t term) term {
	switch core := t.core; {
	case core.Op == Neg:
		t.core = core.Args[0]
		return t.negated()
	case core.Op == Mul && r.level(core.Args[0]) < r.level(core):
		t.coefficient.include(core.Args[0], 1)
		return term{coefficient: r.tidy(t.coefficient), core: core.Args[1]}
	}
	return t
}

// quotient multiplies out factors of one level. Those with the same power are
// raised together, which is shorter and less apt to overflow.
func (r *regrouper) quotient(factors []factor) *Node {
	one := r.graph.Const(1)
	var powers []int
	above, below := map[int]*Node{}, map[int]*Node{}
	for _, f := range factors {
		size, side := max(f.power, -f.power), above
		if above[size] == nil {
			powers, above[size], below[size] = append(powers, size), one, one
		}
		if f.power < 0 {
			side = below
		}
		side[size] = multiply(side[size], f.base)
	}
	numerator, denominator := one, one
	for _, size := range powers {
		if size > 1 && above[size] != one {
			numerator = multiply(numerator, raise(divide(above[size], below[size]), size))
		} else {
			numerator, denominator = multiply(numerator, raise(above[size], size)), multiply(denominator, raise(below[size], size))
		}
	}
	return divide(numerator, denominator)
}

func (r *regrouper) buildTerm(t term) *Node {
	coefficient := r.graph.Const(t.coefficient.constant)
	if len(t.coefficient.factors) > 0 {
		coefficient = r.buildTerm(r.term(t.coefficient))
	}
	switch core := t.core; {
	case core.Op == Div && core.Args[0].Is(1):
		return coefficient.Div(core.Args[1])
	case coefficient.Is(-1) && !core.IsSquare():
		return negate(core)
	}
	return multiply(coefficient, t.core)
}
