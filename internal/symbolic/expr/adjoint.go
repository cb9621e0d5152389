package expr

import "slices"

// An adjoint is part of the derivative of the root in some node: value where
// the gate is open, and 0 elsewhere. The gate is kept apart because a branch
// that is not taken may hold NaN, which a factor of 0 would not remove.
type adjoint struct {
	gate  *gate
	value *Node
}

// A gate is open where its parent is and condition is not 0 or, if negated, is 0.
// The nil gate is always open.
type gate struct {
	parent    *gate
	condition *Node
	negated   bool
	// open is not 0 where the gate is open.
	open *Node
}

// gates makes equal gates one.
type gates map[gate]*gate

func (all gates) narrow(parent *gate, condition *Node, negated bool) *gate {
	key := gate{parent: parent, condition: condition, negated: negated}
	if all[key] == nil {
		g, zero := key, condition.Const(0)
		if g.open = condition; negated {
			g.open = condition.Equal(zero)
		}
		if parent != nil {
			g.open = parent.open.Select(g.open, zero)
		}
		all[key] = &g
	}
	return all[key]
}

// within returns the adjoint's value for wherever an enclosing gate is open.
func (a adjoint) within(outer *gate) *Node {
	zero := a.value.Const(0)
	switch g := a.gate; {
	case g == outer:
		return a.value
	case g.parent != outer:
		return g.open.Select(a.value, zero)
	case g.negated:
		return g.condition.Select(zero, a.value)
	}
	return a.gate.condition.Select(a.value, zero)
}

// nearby bounds the searches among parts and among gates, which keeps a large graph linear.
const nearby = 8

func (g *gate) liesIn(outer *gate) bool {
	for k := 0; k < nearby && g != nil && g != outer; k++ {
		g = g.parent
	}
	return g == outer || outer == nil
}

// addPart joins a to a part behind the same gate or the opposite one, or else appends it.
func addPart(parts []adjoint, a adjoint) []adjoint {
	for k := len(parts) - 1; k >= max(len(parts)-nearby, 0); k-- {
		switch b := parts[k]; {
		case a.gate == b.gate:
			parts[k].value = b.value.Add(a.value)
			return parts
		case a.gate != nil && b.gate != nil && a.gate.parent == b.gate.parent && a.gate.condition == b.gate.condition:
			if a.gate.negated {
				a, b = b, a
			}
			return addPart(slices.Delete(parts, k, k+1), adjoint{a.gate.parent, a.gate.condition.Select(a.value, b.value)})
		}
	}
	return append(parts, a)
}

// total adds up parts, behind a gate that is open just where one of theirs is.
func (all gates) total(parts []adjoint) adjoint {
	widest := parts[0].gate
	for _, part := range parts {
		if widest.liesIn(part.gate) {
			widest = part.gate
		}
	}
	if !slices.ContainsFunc(parts, func(part adjoint) bool { return !part.gate.liesIn(widest) }) {
		return adjoint{widest, sumWithin(parts, widest)}
	}
	either := parts[0].gate.open
	for _, part := range parts[1:] {
		either = either.Select(either, part.gate.open)
	}
	return adjoint{all.narrow(nil, either, false), sumWithin(parts, nil)}
}

func sumWithin(parts []adjoint, outer *gate) *Node {
	sum := parts[0].within(outer)
	for _, part := range parts[1:] {
		sum = sum.Add(part.within(outer))
	}
	return sum
}

// through passes the adjoint of n on to its argument k.
func (all gates) through(a adjoint, n *Node, k int) adjoint {
	switch args := n.Args; {
	case n.Op == Select && k > 0 && args[3-k].isNaN():
		return a
	case n.Op == Select && k > 0:
		return adjoint{all.narrow(a.gate, args[0], k == 2), a.value}
	case n.Op == Min || n.Op == Max:
		return adjoint{all.narrow(a.gate, args[0].Equal(n), k == 1), a.value}
	}
	return adjoint{a.gate, chain(a.value, n, k)}
}
