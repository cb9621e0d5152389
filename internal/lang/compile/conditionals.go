package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/interweave"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/ssm"
)

// Conditionals implements ssm.Interweaver.
func (b *joiningBatch) Conditionals() []ssm.Conditional[float64] {
	m := b.model
	return interweave.Conditionals(interweave.Model{
		Model: m.ir, Space: m.space(), Steps: m.data.Steps, Terms: m.terms, Optimize: m.optimize, Leaf: b.leaf,
	}, b.lanes)
}

// Deterministic implements ssm.Deterministic.
func (b *joiningBatch) Deterministic() bool {
	return !slices.ContainsFunc(b.model.ir.States, func(state ir.Variable) bool {
		return slices.ContainsFunc(state.Statements(), func(s *ir.Statement) bool { return s.Law != nil })
	})
}
