package compile

import (
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/interweave"
	"github.com/mote/mote/ssm"
)

// Conditionals implements ssm.Interweaver.
func (b *densityBatch) Conditionals() []ssm.Conditional[float64] {
	return interweave.Conditionals(b.model.interwoven(b.inputs), b.lanes)
}

func (m *seriesModel) interwoven(in *inputs) interweave.Model {
	return interweave.Model{
		Model: m.ir, Space: m.space(), Steps: m.data.Steps, Terms: m.terms, Optimize: m.optimize, Needs: m.needs, Leaf: in.leaf,
	}
}

// Deterministic implements ssm.Deterministic.
func (b *densityBatch) Deterministic() bool { return b.model.deterministic() }

func (m *description) deterministic() bool { return analysis.Random(m.ir, nil).States() == nil }
