package interweave

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A kind is the code of a panel's groups that differ only in the values of their
// data. Code for each group would be many times its data, and outgrow the caches.
type kind struct {
	*workspace
	views []view
	// own holds the conditionals of a group's own parameters.
	own []*conditional
	// lasting lists the columns that outlast an evaluation, leaves first. Each
	// member has its own, and the workspace has those of the one that it serves.
	lasting []*expr.Node
	entries []*[]float64
	serves  *member
	// free holds a member's parameters, and logDensity and gradient its results.
	free, logDensity, gradient []float64
}

// A member is a Member with its memory.
type member struct {
	*Member
	kind    *kind
	rows    []float64
	columns [][]float64
}

// signature is the same for groups that can share their code. That holds the
// numbers of their observations.
func (m Model) signature() string {
	m.phases = min(m.Phases(), m.Steps)
	key := fmt.Appendf(nil, "%p %d", m.Model, m.Steps)
	for t := range m.phases {
		for _, term := range m.Terms(t) {
			key = fmt.Appendf(key, " %p", term)
		}
	}
	for k := range m.Observations {
		_, _, present := m.statement(len(m.States)+k, m.phases-1)
		key = fmt.Append(key, " ", m.count(present, m.phases-1))
	}
	return string(key)
}

func newKind(model Model, lanes int, holdsPrior bool) *kind {
	model.phases, model.Space.Unknowns = min(model.Phases(), model.Steps), slices.Clone(model.Space.Unknowns)
	for k, parameter := range model.Parameters {
		model.Space.Unknowns[k].Counted = !parameter.Own && !holdsPrior
	}
	k := &kind{
		workspace: newWorkspace(model, lanes), views: model.views(),
		free: bylane.Table(len(model.Parameters), lanes), logDensity: bylane.Table(1, lanes), gradient: bylane.Table(len(model.Parameters), lanes),
	}
	for _, v := range k.views {
		for _, b := range k.blocks(v, true) {
			k.own = append(k.own, k.newConditional(v, b))
		}
	}
	return k
}

// listLasting is called once all of the kind's conditionals are made.
func (k *kind) listLasting() {
	for n := range k.columns {
		if !n.IsLeaf() {
			k.lasting = append(k.lasting, n)
		} else if n.Op != expr.State || n.Index < adjointColumns*len(k.States) {
			k.lasting = slices.Insert(k.lasting, 0, n)
		}
	}
	for _, n := range k.lasting {
		k.entries = append(k.entries, k.columns[n])
	}
}

// allocate gives the member its memory, and computes its columns of data.
func (m *member) allocate() {
	k := m.kind
	m.rows, m.columns = kernel.Aligned[float64](len(k.rows)), make([][]float64, len(k.lasting))
	m.enter()
	k.Leaf = m.Leaf
	for c, n := range k.lasting {
		if n.Op != expr.State || n.Index >= len(k.States) { // the others are the path's
			*k.entries[c] = k.columnValues(n)
		}
	}
}

// enter turns the kind's workspace to the member.
func (m *member) enter() {
	k := m.kind
	if k.serves == m {
		return
	}
	for c, entry := range k.entries {
		if k.serves != nil {
			k.serves.columns[c] = *entry
		}
		*entry = m.columns[c]
	}
	k.rows, k.serves = m.rows, m
}
