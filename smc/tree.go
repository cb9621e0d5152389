package smc

import (
	"slices"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/ssm"
)

// A tree is the ancestry of the living particles. Branches that have died out
// are pruned whenever it has doubled, which leaves about T + N log N nodes
// where storing every particle takes T N (Jacob, Murray and Rubenthaler, 2015).
type tree[S any] struct {
	lanes int
	// A node's parent comes before it; the first generation's are -1.
	parents []int
	columns [][]S
	// generations are in order of time. The last holds the living, by position.
	generations []generation
	pruneAt     int
	renumbered  []int
}

// A generation's nodes begin at Start. It lasts for several times if there are
// no states to tell them apart and no resampling between them.
type generation struct{ Start, Times int }

func newTree[S any](columns, lanes int) *tree[S] {
	return &tree[S]{lanes: lanes, columns: make([][]S, columns)}
}

// nodeBytes counts a node's states, parent and mark, and the slack of growing slices.
func nodeBytes[S any](columns int) float64 { return 1.5 * (propagate.Bytes[S](columns) + 16) }

// treeBytes returns a tree's usual size for each particle. Nothing is pruned
// from a filter that never resamples.
func treeBytes[S any](columns, steps int, options Options) float64 {
	nodes, n := float64(steps), float64(options.Particles)
	if options.Trigger.Fraction() > 0 {
		nodes = min(nodes, 2*(nodes/n+4*kernel.Log(1+min(n, nodes))))
	}
	return nodes * nodeBytes[S](columns)
}

// fits refuses a further generation that the machine cannot hold.
func (t *tree[S]) fits(generation int) error {
	return resources.Holds(float64(len(t.parents)+generation)*nodeBytes[S](len(t.columns)), "the particles' family tree")
}

func (t *tree[S]) clear() {
	t.truncate(0)
	t.generations, t.pruneAt = t.generations[:0], 0
}

func (t *tree[S]) truncate(nodes int) {
	t.parents = t.parents[:nodes]
	for c := range t.columns {
		t.columns[c] = t.columns[c][:nodes]
	}
}

func (t *tree[S]) living() *generation { return &t.generations[len(t.generations)-1] }

func (t *tree[S]) grow(states ssm.States[S], ancestors []int, resampled bool) {
	start := len(t.parents)
	if start > 0 && !resampled && len(t.columns) == 0 {
		t.living().Times++
		return
	}
	t.parents = slices.Grow(t.parents, len(ancestors))[:start+len(ancestors)]
	for k, ancestor := range ancestors {
		switch {
		case start == 0:
			t.parents[k] = -1
		case resampled:
			t.parents[start+k] = t.living().Start + ancestor
		default:
			t.parents[start+k] = t.living().Start + k
		}
	}
	for c := range t.columns {
		t.columns[c] = append(t.columns[c], states.Column(c)...)
	}
	t.generations = append(t.generations, generation{start, 1})
	const leastWorthPruning = 1 << 15
	if len(t.parents) > max(t.pruneAt, leastWorthPruning) {
		t.prune()
		t.pruneAt = 2 * len(t.parents)
	}
}

// mark returns 1 for each node with a living descendant at one of the
// positions first, first+stride, ..., and 0 for the others.
func (t *tree[S]) mark(first, stride int) []int {
	t.renumbered = slices.Grow(t.renumbered[:0], len(t.parents))[:len(t.parents)]
	marks := t.renumbered
	clear(marks)
	for node := t.living().Start + first; node < len(marks); node += stride {
		marks[node] = 1
	}
	for node, parent := range slices.Backward(t.parents) {
		if parent >= 0 {
			marks[parent] |= marks[node]
		}
	}
	return marks
}

func (t *tree[S]) end(generation int) int {
	if generation+1 == len(t.generations) {
		return len(t.parents)
	}
	return t.generations[generation+1].Start
}

func (t *tree[S]) prune() {
	// Each node's mark is replaced by its new number before its children ask.
	marks, kept := t.mark(0, 1), 0
	for g := range t.generations {
		from, to := t.generations[g].Start, t.end(g)
		t.generations[g].Start = kept
		for node := from; node < to; node++ {
			if marks[node] == 0 {
				continue
			}
			marks[node] = kept
			if g > 0 {
				t.parents[kept] = marks[t.parents[node]]
			}
			for _, column := range t.columns {
				column[kept] = column[node]
			}
			kept++
		}
	}
	t.truncate(kept)
}

func (t *tree[S]) trace(path ssm.States[S], position int) {
	for c, column := range t.columns {
		out, node := path.Column(c), t.living().Start+position
		for time := len(t.generations) - 1; time >= 0; time-- {
			out[time*t.lanes+position%t.lanes], node = column[node], t.parents[node]
		}
	}
}

func (t *tree[S]) widths(lane int) (widths []int) {
	if len(t.generations) == 0 {
		return nil
	}
	marks := t.mark(lane, t.lanes)
	for g, generation := range t.generations {
		width := 0
		for _, mark := range marks[generation.Start:t.end(g)] {
			width += mark
		}
		for range generation.Times {
			widths = append(widths, width)
		}
	}
	return widths
}
