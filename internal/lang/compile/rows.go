package compile

import (
	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/internal/vm"
)

// stretch is the number of terms that are computed at a time, to be added up
// while they are in the first-level cache.
const stretch = 512

// A rowSums adds up the terms of a model with no states. Unlike a series it
// hoists nothing that reads both parameters and data, so that a few rows cost
// only their share of the whole.
type rowSums struct {
	phases []call
	terms  []float64
}

func (b *batch) newRowSums() *rowSums {
	m, s := b.model, &rowSums{terms: kernel.Aligned[float64](stretch)}
	for t, phase := range m.phases[:min(len(m.phases), m.data.Steps)] {
		roots := []*expr.Node{phase.potential}
		h, r := m.newHoisted(t, b.lanes, roots), &routine{}
		r.code = vm.Compile(intoColumns(logsOutBase, 0, roots...), func(n *expr.Node) (vm.Place, bool) {
			if reads := h.reads.of(n); reads&fromParameters != 0 && reads&perTime != 0 {
				return vm.Place{}, false
			}
			return h.place(n, false)
		})
		h.finish()
		c := h.newTables(b.inputs).newCall(r)
		c.Bind(logsOutBase, s.terms)
		s.phases = append(s.phases, c)
	}
	return s
}

// AddRows implements ssm.RowAdder, for a model with no states.
func (b *batch) AddRows(sums []float64, from, to int) {
	if b.rowSums == nil {
		b.rowSums = b.newRowSums()
	}
	for s := b.rowSums; from < to; {
		c := &s.phases[min(from, len(s.phases)-1)]
		c.seek(from)
		rows := min(to-from, c.tables.first+c.tables.rows-from, stretch/b.lanes)
		c.Run(rows * b.lanes)
		addUp(sums, s.terms[:rows*b.lanes])
		from += rows
	}
}

// addUp adds each chain's values to its sum.
func addUp(sums, values []float64) {
	if len(sums) > 1 {
		kernel.SumRows(sums, values)
		return
	}
	for _, value := range values {
		sums[0] += value
	}
}
