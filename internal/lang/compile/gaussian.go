package compile

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A gaussian is the symbolic value mean + the sum of loads[j] * e_j, for
// independent standard normal e_j. A nil load is zero.
type gaussian struct {
	mean  *expr.Node
	loads []*expr.Node
}

// plusProduct returns sum + a*b, where nil is zero.
func plusProduct(sum, a, b *expr.Node) *expr.Node {
	switch {
	case a == nil || b == nil:
		return sum
	case sum == nil:
		return a.Mul(b)
	}
	return sum.Add(a.Mul(b))
}

func dot(a, b []*expr.Node) (sum *expr.Node) {
	for j := range a {
		sum = plusProduct(sum, a[j], b[j])
	}
	return sum
}

// draw gives formulas to the guide's states and returns
// the log predictive density of its observations. A nil guide does nothing.
func (g *guide) draw(draws *drawer) (potential *expr.Node) {
	potential = draws.graph.Const(0)
	if g == nil {
		return potential
	}
	values := make([]gaussian, len(g.states))
	for k, state := range g.states {
		law := g.statement(state).Law
		values[k] = g.meanOf(law, values[:k])
		values[k].loads[k] = law.Args[1].Positive()
	}
	for _, k := range g.observations {
		potential = potential.Add(g.condition(values, k))
	}
	noise := make([]*expr.Node, len(values))
	for j := range noise {
		noise[j] = draws.noise(normalNoise)
	}
	formulas := make([]*expr.Node, len(values))
	for k, value := range values {
		formulas[k] = value.mean.Add(dot(value.loads, noise))
	}
	for k, formula := range draws.known(formulas...) {
		draws.values[g.states[k]] = formula
	}
	return potential
}

// meanOf returns a normal law's mean in terms of the first of the guide's states.
func (g *guide) meanOf(law *ir.Law, values []gaussian) gaussian {
	slopes, intercept, _ := expr.Affine(law.Args[0], g.leaves(g.states[:len(values)]))
	result := gaussian{intercept, make([]*expr.Node, len(g.states))}
	for k, slope := range slopes {
		if slope.Op == expr.Const && slope.Value == 0 {
			continue
		}
		result.mean = plusProduct(result.mean, slope, values[k].mean)
		for j, load := range values[k].loads {
			result.loads[j] = plusProduct(result.loads[j], slope, load)
		}
	}
	return result
}

// condition updates values for one observation, unless it is missing, and
// returns its log predictive density. It is Potter's square-root form of the
// Kalman update, which stays valid however precise the observation.
func (g *guide) condition(values []gaussian, observation int) *expr.Node {
	m, law := g.model, g.observed(observation)
	column := m.ir.Observations[observation].Column
	y, noise := m.ir.Graph.Leaf(expr.Data, column, 0), law.Args[1].Positive()
	predicted := g.meanOf(law, values)
	variance := noise.Square()
	if signal := dot(predicted.loads, predicted.loads); signal != nil {
		variance = variance.Add(signal)
	}
	sd, surprise := variance.Sqrt(), m.ifPresent(column, y.Sub(predicted.mean))
	loaded := 0
	for _, load := range predicted.loads {
		if load != nil {
			loaded++
		}
	}
	for k := range values {
		value := &values[k]
		covariance := dot(value.loads, predicted.loads)
		if covariance == nil {
			continue
		}
		value.mean = value.mean.Add(m.ifPresent(column, covariance.Div(variance)).Mul(surprise))
		shrink := covariance.Div(variance.Add(sd.Mul(noise)))
		for j, load := range predicted.loads {
			switch {
			case load == nil:
			case loaded == 1: // the same update, without the cancellation
				value.loads[j] = value.loads[j].Mul(m.present(column).Select(noise.Div(sd), sd.Const(1)))
			default:
				value.loads[j] = plusProduct(value.loads[j], m.ifPresent(column, shrink.Mul(load)), sd.Const(-1))
			}
		}
	}
	return m.ifPresent(column, family.Lookup("normal").LogDensity(y, []*expr.Node{predicted.mean, sd}))
}
