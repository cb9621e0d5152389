package expr

import (
	"math"
	"slices"
)

// A term is coefficient * core, where the coefficient is of a lower level. A
// constant has the core 1.
type term struct {
	coefficient product
	core        *Node
	// private says that nothing else reads the core.
	private bool
}

func (t term) negated() term {
	t.coefficient.constant = -t.coefficient.constant
	return t
}

func (t term) negative() bool { return math.Signbit(t.coefficient.constant) }

// addTerms appends the terms of sign * n.
func (r *regrouper) addTerms(terms []term, n *Node, sign float64) []term {
	if r.owns(n) {
		return r.openSum(terms, n, sign)
	}
	return append(terms, r.term(r.productOf(sign, n, false)))
}

// openSum is addTerms for a node that may be taken apart.
func (r *regrouper) openSum(terms []term, n *Node, sign float64) []term {
	switch n.Op {
	case Add:
		return r.addTerms(r.addTerms(terms, n.Args[0], sign), n.Args[1], sign)
	case Sub:
		return r.addTerms(r.addTerms(terms, n.Args[0], sign), n.Args[1], -sign)
	case Neg:
		return r.addTerms(terms, n.Args[0], -sign)
	}
	t := r.term(r.productOf(sign, n, true))
	t.private = n.Op == Select
	return append(terms, t)
}

// mergeTerms adds up the coefficients of equal cores, drops a constant 0, and
// sorts by level, keeping the order within each.
func (r *regrouper) mergeTerms(terms []term) []term {
	var merged []term
	alike := map[*Node][]term{}
	for _, t := range terms {
		if alike[t.core] == nil {
			merged = append(merged, t)
		}
		alike[t.core] = append(alike[t.core], t)
	}
	for k, t := range merged {
		if len(alike[t.core]) > 1 {
			merged[k] = term{coefficient: r.addCoefficients(alike[t.core]), core: t.core}
		}
	}
	merged = slices.DeleteFunc(merged, func(t term) bool { return t.core.Is(1) && t.coefficient.constant == 0 })
	slices.SortStableFunc(merged, func(a, b term) int { return r.level(a.core) - r.level(b.core) })
	return merged
}

func (r *regrouper) addCoefficients(terms []term) product {
	constant := 0.0
	var varying []term
	for _, t := range terms {
		if len(t.coefficient.factors) == 0 {
			constant += t.coefficient.constant
		} else {
			varying = append(varying, r.term(t.coefficient))
		}
	}
	if varying == nil {
		return product{constant: constant}
	}
	total := r.buildSum(append(varying, r.term(product{constant: constant})), false)
	return product{1, []factor{{total, 1}}}
}

// buildSum adds the terms of the highest level onto the sum of the others. If
// it is to be squared it prefers to end in a subtraction, which then fuses.
func (r *regrouper) buildSum(terms []term, squared bool) *Node {
	terms = r.mergeTerms(terms)
	if len(terms) == 0 {
		return r.graph.Const(0)
	}
	level := r.level(terms[len(terms)-1].core)
	first := slices.IndexFunc(terms, func(t term) bool { return r.level(t.core) == level })
	lower, top := terms[:first], terms[first:]
	if len(lower) > 0 && r.absorb(top, lower) {
		lower = nil
	}

	// Plain terms go first, so that large ones cancel before small ones join.
	var total signedSum
	var products []term
	for _, t := range top {
		if t.plain() {
			total = total.add(t.core, t.negative())
		} else {
			products = append(products, t)
		}
	}
	if len(lower) > 0 {
		subtract := total.node != nil && !total.negative && (squared || !slices.ContainsFunc(lower, func(t term) bool { return !t.negative() }))
		if subtract {
			for k := range lower {
				lower[k] = lower[k].negated()
			}
		}
		total = total.add(r.buildSum(lower, false), subtract)
	}
	for _, t := range products {
		total = total.add(r.buildTerm(t), false)
	}
	if total.negative {
		return negate(total.node)
	}
	return total.node
}

// plain reports whether a term takes an addition or subtraction of its own,
// whereas a product fuses with its addition.
func (t term) plain() bool {
	return t.coefficient.isSign() && (t.core.Op != Mul || t.negative() && !t.core.IsSquare())
}

// A signedSum puts off a negation until a later term can take it for free.
type signedSum struct {
	node     *Node
	negative bool
}

func (s signedSum) add(n *Node, negative bool) signedSum {
	switch {
	case s.node == nil:
		return signedSum{n, negative}
	case s.negative == negative:
		return signedSum{s.node.Add(n), negative}
	case negative:
		return signedSum{node: s.node.Sub(n)}
	}
	return signedSum{node: n.Sub(s.node)}
}

// absorb moves the lower terms into both branches of a Select among the top
// ones, if only one branch is of the top level: adding is free there if that
// branch is a product or has lower terms of its own.
func (r *regrouper) absorb(top, lower []term) bool {
	for k, t := range top {
		if _, _, ok := r.soleBranch(t.core); !ok || !t.private || !t.coefficient.isSign() {
			continue
		}
		rest := r.buildSum(lower, false)
		joined := func(branch *Node) *Node {
			if t.negative() {
				return minus(rest, branch)
			}
			return Sum(rest, branch)
		}
		args := t.core.Args
		top[k] = term{coefficient: product{constant: 1}, core: args[0].Select(joined(args[1]), joined(args[2]))}
		return true
	}
	return false
}
