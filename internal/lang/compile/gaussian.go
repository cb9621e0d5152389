package compile

import (
	"github.com/mote/mote/internal/lang/analysis"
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

// draw gives the guide's states formulas for a draw from the locally optimal proposal, p(x_t | x_t-1, y_t),
// and returns the potential, log p(y_t | x_t-1) (Doucet, Godsill and Andrieu, 2000). A nil guide does nothing.
func (g *guide) draw(draws *drawer) (potential *expr.Node) {
	potential = draws.graph.Const(0)
	if g == nil {
		return potential
	}
	states := g.states.States()
	values := make([]gaussian, len(states))
	for k, state := range states {
		equation := g.equation(state)
		values[k] = g.meanOf(equation, values)
		values[k].loads[k] = equation.SD.Positive()
	}
	for _, term := range g.observations {
		potential = potential.Add(g.condition(values, term))
	}
	noise := make([]*expr.Node, len(values))
	for j := range noise {
		noise[j] = draws.normal()
	}
	formulas := make([]*expr.Node, len(values))
	for k, value := range values {
		formulas[k] = value.mean.Add(dot(value.loads, noise))
	}
	for k, formula := range draws.known(formulas...) {
		draws.values[states[k]] = formula
	}
	return potential
}

// meanOf returns an equation's mean, given the values of the guide's states that it reads.
func (g *guide) meanOf(equation *analysis.Equation, values []gaussian) gaussian {
	result := gaussian{equation.Intercept, make([]*expr.Node, len(values))}
	for k, state := range g.states.States() {
		slope := equation.Slope(g.model.ir.Graph.Leaf(expr.State, state, 0))
		if slope.Is(0) {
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
func (g *guide) condition(values []gaussian, term int) *expr.Node {
	m, equation := g.model, g.equation(term)
	column := m.ir.Observations[term-len(m.ir.States)].Column
	y, noise := m.ir.Graph.Leaf(expr.Data, column, 0), equation.SD.Positive()
	predicted := g.meanOf(equation, values)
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
