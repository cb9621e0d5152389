package interweave

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A sampler's work on a block grows as the square of its size, or faster.
const mostSmooth, mostRough = 64, 8

// A block is some parameters, with all that changes when they do.
type block struct {
	parameters []int
	// changes holds the leaves, of lag 0, of the parameters and states that move.
	changes map[*expr.Node]bool
	// terms holds the numbers of the terms that read them, and of those states.
	terms  map[int]bool
	smooth bool
}

// A web says what reads each leaf of lag 0, at any lag, in one view.
type web struct {
	// followers are the leaves that change with it.
	followers map[*expr.Node][]*expr.Node
	terms     map[*expr.Node][]int
	// rough marks the leaves in which the density has steps, and solved the
	// states and parameters that the view itself solves for.
	rough, solved map[*expr.Node]bool
}

func (w *workspace) newWeb(v view) web {
	b := web{map[*expr.Node][]*expr.Node{}, map[*expr.Node][]int{}, map[*expr.Node]bool{}, map[*expr.Node]bool{}}
	follow := func(follower *expr.Node, roots ...*expr.Node) {
		for _, leaf := range leavesOf(roots...) {
			b.followers[unlagged(leaf)] = append(b.followers[unlagged(leaf)], follower)
		}
	}
	for k, unknown := range w.Space.Unknowns {
		follow(w.parameter(k), unknown.Lower, unknown.Upper)
		if law, ok := v.children[k]; ok {
			follow(w.parameter(k), law.location, law.scale)
			b.solved[w.parameter(k)] = true
		}
	}
	for t, solutions := range v.solutions {
		for k, s := range solutions {
			if s != nil {
				follow(w.state(k), s.value)
				b.solved[w.state(k)] = b.solved[w.state(k)] || s.held != nil
			}
		}
		for term, density := range w.terms[t] {
			for _, leaf := range leavesOf(density) {
				b.terms[unlagged(leaf)] = append(b.terms[unlagged(leaf)], term)
			}
			for _, leaf := range leavesOf(w.steps(term, t)...) {
				b.rough[unlagged(leaf)] = true
			}
		}
	}
	return b
}

// steps returns what a statement compares or rounds, and the ends of its range.
func (m Model) steps(term, t int) (steps []*expr.Node) {
	s, _, _ := m.statement(term, t)
	if s == nil {
		return nil
	}
	expr.Walk(func(n *expr.Node) {
		if n.Op == expr.Floor || n.Op == expr.Less || n.Op == expr.LessEqual || n.Op == expr.Equal {
			steps = append(steps, n)
		}
	}, s.Roots()...)
	if s.Law != nil {
		lower, upper := s.Law.Support()
		steps = append(steps, lower, upper)
	}
	return steps
}

// reach returns the block of some parameters, and whether it moves something that
// the view solves for.
func (w *workspace) reach(web web, parameters ...int) (b block, solves bool) {
	b = block{parameters, map[*expr.Node]bool{}, map[int]bool{}, true}
	var visit func(*expr.Node)
	visit = func(leaf *expr.Node) {
		if b.changes[leaf] {
			return
		}
		b.changes[leaf], b.smooth, solves = true, b.smooth && !web.rough[leaf], solves || web.solved[leaf]
		if leaf.Op == expr.State {
			b.terms[leaf.Index] = true
		}
		for _, term := range web.terms[leaf] {
			b.terms[term] = true
		}
		for _, follower := range web.followers[leaf] {
			visit(follower)
		}
	}
	for _, k := range parameters {
		b.smooth = b.smooth && !w.Space.Unknowns[k].Whole
		visit(w.parameter(k))
	}
	return b, solves
}

// blocks divides the parameters that a view is for: a group's own, or the others.
// A whole number moves alone, and other parameters with those of their kind that
// they share terms with.
func (w *workspace) blocks(v view, own bool) (blocks []block) {
	web := w.newWeb(v)
	var smooth, rough []block
	var groups [][]int
	for k, unknown := range w.Space.Unknowns {
		switch alone, solves := w.reach(web, k); {
		case w.Parameters[k].Own != own || !v.essential && !solves || web.solved[w.parameter(k)]:
		case unknown.Whole:
			groups = append(groups, alone.parameters)
		case alone.smooth:
			smooth = append(smooth, alone)
		default:
			rough = append(rough, alone)
		}
	}
	for _, parameters := range slices.Concat(gather(smooth, mostSmooth), gather(rough, mostRough), groups) {
		b, _ := w.reach(web, parameters...)
		blocks = append(blocks, b)
	}
	return blocks
}

// gather joins single parameters that are linked by terms. Where that makes more
// than most, it joins only those that touch the very same terms.
func gather(singles []block, most int) (groups [][]int) {
	for _, linked := range components(singles) {
		alike := [][]block{linked}
		if len(linked) > most {
			alike = groupBy(linked, func(b block) string { return fmt.Sprint(slices.Sorted(maps.Keys(b.terms))) })
		}
		for _, members := range alike {
			var parameters []int
			for _, b := range members {
				parameters = append(parameters, b.parameters...)
			}
			parts := (len(parameters) + most - 1) / most
			groups = slices.AppendSeq(groups, slices.Chunk(parameters, (len(parameters)+parts-1)/parts))
		}
	}
	return groups
}

// components groups blocks that are linked by terms, and those that touch none.
func components(singles []block) [][]block {
	joined := map[int]int{}
	least := func(b block) int {
		const none = -1
		if len(b.terms) == 0 {
			return none
		}
		return root(joined, slices.Min(slices.Collect(maps.Keys(b.terms))))
	}
	for _, b := range singles {
		first := least(b)
		for term := range b.terms {
			if other := root(joined, term); other != first {
				joined[other] = first
			}
		}
	}
	return groupBy(singles, least)
}

func root(joined map[int]int, term int) int {
	for {
		next, ok := joined[term]
		if !ok {
			return term
		}
		term = next
	}
}

// groupBy keeps the order of first appearance.
func groupBy[K comparable](blocks []block, key func(block) K) (groups [][]block) {
	numbers := map[K]int{}
	for _, b := range blocks {
		k := key(b)
		if _, known := numbers[k]; !known {
			numbers[k], groups = len(groups), append(groups, nil)
		}
		groups[numbers[k]] = append(groups[numbers[k]], b)
	}
	return groups
}

// changed reports whether a leaf, of any lag, moves with the block.
func (b block) changed(leaf *expr.Node) bool { return b.changes[unlagged(leaf)] }

// moved reports whether a leaf is a state that moves with the block.
func (b block) moved(leaf *expr.Node) bool { return leaf.Op == expr.State && b.changed(leaf) }

// indices returns the numbers of the parameters, or of the states, that move.
func (b block) indices(op expr.Op) (indices []int) {
	for leaf := range b.changes {
		if leaf.Op == op {
			indices = append(indices, leaf.Index)
		}
	}
	slices.Sort(indices)
	return indices
}
