package compile

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// MayLeave reports whether a state is discrete, and can move by its own law from a value that it has always had.
// A law that reads the data or another state may be held there by them, and does not count.
func (m *Model) MayLeave(name string, value float64) bool {
	const anyParameter = 0.5
	for state, variable := range m.IR().States {
		law := variable.Later
		if variable.Name != name || law == nil || law.Law == nil || !law.Law.Family.Discrete {
			continue
		}
		for _, other := range []float64{value - 1, value + 1} {
			logDensity := expr.Eval(law.Law.LogDensity(m.IR().Graph.Const(other)), func(leaf *expr.Node) float64 {
				switch {
				case leaf.Op == expr.Parameter:
					return anyParameter
				case leaf.Op == expr.State && leaf.Index == state:
					return value
				}
				return math.NaN()
			})
			if logDensity > math.Inf(-1) {
				return true
			}
		}
	}
	return false
}
