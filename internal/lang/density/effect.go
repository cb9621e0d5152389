package density

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// An effect is how the rest of the model reads a normal parameter:
//
//	parameter = location + scale z,   effect = offset + factor parameter = p + s z.
//
// If s reads other parameters, they make a funnel with z where the data are strong, and with the
// effect where they are weak. So z is whitened as an innovation is. Under a site (m, n) for the effect,
//
//	z = s (n - m p) / (1 + m s^2) + u / sqrt(1 + m s^2),
//
// which is centred or not as the data ask (Papaspiliopoulos, Roberts and Skold, 2007).
type effect struct {
	row int
	// These are formulas of a point's free parameters, and read no effect that is listed later.
	location, scale, offset, factor *expr.Node
}

// findEffects returns the effects whose spread depends on other parameters, in order.
func (p *posterior) findEffects() (effects []effect) {
	readers, taken, own := p.readers(), map[*expr.Node]bool{}, map[*expr.Node]bool{}
	for k, parameter := range p.Parameters {
		own[p.free[k]] = parameter.Own
	}
	for k, parameter := range slices.Backward(p.Parameters) {
		law, leaf := parameter.Prior.Normal(), p.free[k]
		if law == nil {
			continue
		}
		usable := func(n *expr.Node) bool {
			return p.Timeless(n) && !expr.Reads(p.rewrite(n), func(read *expr.Node) bool {
				return read == leaf || taken[read] || own[read] && !parameter.Own
			})
		}
		offset, factor := p.affineAbove(p.graph.Leaf(expr.Parameter, k, 0), readers, usable)
		if law.Args[1].Op != expr.Const || factor.Op != expr.Const {
			taken[leaf] = true
			effects = append(effects, effect{k, p.rewrite(law.Args[0]), p.rewrite(law.Args[1]), p.rewrite(offset), p.rewrite(factor)})
		}
	}
	slices.Reverse(effects)
	placed := p.placeEffects(effects, p.Members[0], false)
	for _, member := range p.Members {
		placed = append(placed, p.placeEffects(effects, member, true)...)
	}
	return placed
}

// placeEffects turns the model's shared effects, or a member's own, into those of a point.
func (p *posterior) placeEffects(effects []effect, member Member, own bool) (placed []effect) {
	inPoint := expr.Substitution(func(leaf *expr.Node) *expr.Node {
		if k := slices.Index(p.free, leaf); k >= 0 {
			return p.graph.Leaf(expr.Parameter, member.Rows[k], 0)
		}
		return leaf
	})
	for _, e := range effects {
		if p.Parameters[e.row].Own == own {
			placed = append(placed, effect{member.Rows[e.row], inPoint(e.location), inPoint(e.scale), inPoint(e.offset), inPoint(e.factor)})
		}
	}
	return placed
}

// readers returns the expressions that have each node as an argument, with nil for a statement.
func (p *posterior) readers() map[*expr.Node][]*expr.Node {
	var roots []*expr.Node
	for term := range p.TermCount() {
		roots = append(roots, p.Timeline(term).Roots()...)
	}
	for _, parameter := range p.Parameters {
		roots = append(roots, parameter.Prior.Roots()...)
	}
	readers := map[*expr.Node][]*expr.Node{}
	for _, root := range roots {
		readers[root] = []*expr.Node{nil}
	}
	expr.Walk(func(n *expr.Node) {
		for _, arg := range n.Args {
			readers[arg] = append(readers[arg], n)
		}
	}, roots...)
	return readers
}

// affineAbove follows a node up through its only reader, for as long as that is affine in it,
// and gathers the terms and factors that are usable. So it finds mu + tau z[1] in
// x[t] + mu + tau z[school[t]]. Any result would be exact.
func (p *posterior) affineAbove(n *expr.Node, readers map[*expr.Node][]*expr.Node, usable func(*expr.Node) bool) (offset, factor *expr.Node) {
	offset, factor = p.zero, p.one
	// Past a factor that is left out, such as a covariate, other terms are not in the effect's units.
	sameUnits := true
	for ; len(readers[n]) == 1 && readers[n][0] != nil; n = readers[n][0] {
		reader := readers[n][0]
		first, other := reader.Args[0] == n, reader.Args[0]
		if first {
			other = reader.Args[len(reader.Args)-1]
		}
		switch op := reader.Op; {
		case op == expr.Select && !first && p.Timeless(other):
			return p.zero, p.one // the factor need not be valid where this branch is not taken
		case op == expr.Select && !first:
		case op == expr.Neg:
			offset, factor = offset.Neg(), factor.Neg()
		case op == expr.Add, op == expr.Sub:
			if op == expr.Sub && !first {
				offset, factor = offset.Neg(), factor.Neg()
			} else if op == expr.Sub {
				other = other.Neg()
			}
			if sameUnits && usable(other) {
				offset = expr.Sum(offset, other)
			}
		case op == expr.Mul, op == expr.Div && first:
			if !usable(other) {
				sameUnits = false
				continue
			}
			if op == expr.Div {
				other = p.one.Div(other)
			}
			offset, factor = expr.Product(offset, other), expr.Product(factor, other)
		default:
			return offset, factor
		}
	}
	return offset, factor
}
