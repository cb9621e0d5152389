package scan

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An Input is where a machine keeps a leaf that the caller sets. It saves looking the leaf up each time.
type Input struct {
	values []float64
	// spread says that each of a single chain's values fills a whole vector.
	spread bool
}

// Input returns that of a leaf. If the program does not read the leaf, setting it does nothing.
func (m *Machine) Input(leaf *expr.Node) Input {
	place, read := m.given[leaf]
	if !read {
		return Input{}
	}
	return Input{m.at(place), m.lanes == 1 && (place.Row || m.width > 1)}
}

// IsRead reports whether the program has a use for the input.
func (in Input) IsRead() bool { return in.values != nil }

// Set is as for a Machine.
func (in Input) Set(values []float64) {
	if !in.spread {
		copy(in.values, values)
		return
	}
	for k := range in.values {
		in.values[k] = values[k/kernel.Width]
	}
}

// LoadKept is Load for a machine that serves several sets of data in turn. Each has its own
// kept, which holds the functions of those data that any machine of this width has computed.
func (m *Machine) LoadKept(kept map[*expr.Node][]float64, data func(leaf *expr.Node, t, lane int) float64) {
	for _, of := range m.ofData {
		column := m.at(of.Place)
		if len(kept[of.Node]) != len(column) {
			m.Load(data)
			for _, of := range m.ofData {
				kept[of.Node] = slices.Clone(m.at(of.Place))
			}
			return
		}
		copy(column, kept[of.Node])
	}
}
