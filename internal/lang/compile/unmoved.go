package compile

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// ChanceOfLeaving returns the probability that a discrete state leaves a value that it has had so far, given the
// parameters by name. It is NaN for any other state, and for a law that reads the data or another state.
func (m *Model) ChanceOfLeaving(name string, value float64, parameter func(name string) float64) float64 {
	model := m.IR()
	for state, variable := range model.States {
		later := variable.Later
		if variable.Name != name || later == nil || later.Law == nil || !later.Law.Family.Discrete {
			continue
		}
		return 1 - kernel.Exp(expr.Eval(later.Law.LogDensity(model.Graph.Const(value)), func(leaf *expr.Node) float64 {
			switch {
			case leaf.Op == expr.Parameter:
				return parameter(model.Parameters[leaf.Index].Name)
			case leaf.Op == expr.State && leaf.Index == state:
				return value
			}
			return math.NaN()
		}))
	}
	return math.NaN()
}
