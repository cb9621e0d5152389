package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/ssm"
)

// A laplace finds the most probable path of a model's one state, by Newton's
// method, and the observations' slopes and curvatures there. Products are
// rounded one by one, so that every architecture finds the same path.
type laplace struct {
	// x_t = intercept_t + factor_t x_{t-1} + sd_t e_t
	intercept, factor, sd []float64
	// observed gives log g_t and its first two derivatives along a path.
	observed *series
}

// softening widens the bell a little. One that is too narrow makes a chain
// linger in the posterior's tails; one that is too wide costs almost nothing.
const softening = 0.8

// laplace returns psi at the given parameters, unless the search fails or the
// observations are not log-concave.
func (m *Model) laplace(parameters []float64) (psi bell[[]float64], ok bool) {
	in, graph := m.newInputs(1), m.ir.Graph
	in.SetParameters(parameters)
	x, path := graph.Leaf(expr.State, 0, 0), ssm.NewStates[float64](1, m.data.Steps)
	transition := m.newSeries(in, func(t int) []*expr.Node {
		law := m.ir.States[0].At(t).Law
		factors, intercept, _ := expr.Affine(law.Args[0], []*expr.Node{graph.Leaf(expr.State, 0, 1)})
		return []*expr.Node{intercept, factors[0], positive(law.Args[1])}
	}).eval(path)
	l := laplace{transition[0], transition[1], transition[2], m.newSeries(in, func(t int) []*expr.Node {
		sum := graph.Const(0)
		for _, term := range m.terms(t)[1:] {
			if term != nil {
				sum = sum.Add(term)
			}
		}
		sum = m.optimize([]*expr.Node{sum})[0]
		slope := expr.Derivative(sum, x)
		return []*expr.Node{sum, slope, expr.Derivative(slope, x)}
	})}
	if !l.climb(path) || !l.concaveAround(path) {
		return psi, false
	}
	return l.information(path, softening), true
}

// information passes the observations' quadratic forms about path backwards
// through the transitions, with their curvatures scaled.
func (l laplace) information(path ssm.States[float64], scale float64) bell[[]float64] {
	x, g := path.Column(0), l.observed.eval(path)
	psi := bell[[]float64]{slices.Clone(x), slices.Clone(g[1]), make([]float64, len(x))}
	for t := len(x) - 1; t >= 0; t-- {
		psi.curvature[t] += float64(scale * max(-g[2][t], 0))
		if t > 0 {
			passed := l.factor[t] / (1 + float64(psi.curvature[t]*l.sd[t]*l.sd[t]))
			psi.slope[t-1] += float64(passed * (psi.slope[t] - float64(psi.curvature[t]*(l.mean(t, x)-x[t]))))
			psi.curvature[t-1] = passed * l.factor[t] * psi.curvature[t]
		}
	}
	return psi
}

func (l laplace) mean(t int, x []float64) float64 {
	if t == 0 {
		return l.intercept[0]
	}
	return l.intercept[t] + float64(l.factor[t]*x[t-1])
}

func (l laplace) logDensity(path ssm.States[float64]) (sum float64) {
	x := path.Column(0)
	for t, logG := range l.observed.eval(path)[0] {
		e := (x[t] - l.mean(t, x)) / l.sd[t]
		sum += logG - float64(0.5*e*e)
	}
	return sum
}

// climb takes path from the prior's mean to the mode.
func (l laplace) climb(path ssm.States[float64]) (converged bool) {
	const mostSteps, mostHalvings, tolerance = 200, 40, 1e-3
	x, target := path.Column(0), make([]float64, path.Len())
	for t := range x {
		x[t] = l.mean(t, x)
	}
	best := l.logDensity(path)
	for range mostSteps {
		psi, furthest := l.information(path, 1), 0.
		for t := range target {
			variance := l.sd[t] * l.sd[t]
			move := (l.mean(t, target) - x[t] + float64(psi.slope[t]*variance)) / (1 + float64(psi.curvature[t]*variance))
			target[t], furthest = x[t]+move, max(furthest, math.Abs(move)/l.sd[t])
		}
		if !(furthest > tolerance) {
			return furthest <= tolerance && best-best == 0
		}
		for halvings := 0; ; halvings++ {
			if halvings == mostHalvings {
				return false
			}
			for t, from := range psi.centre {
				x[t] = from + math.Ldexp(target[t]-from, -halvings)
			}
			if reached := l.logDensity(path); reached > best {
				best = reached
				break
			}
		}
	}
	return false
}

// concaveAround reports whether, at every time, the observations' slope falls
// along a ladder of points from far below the mode to far above it.
func (l laplace) concaveAround(mode ssm.States[float64]) bool {
	const rungs, growth = 18, 1.5
	var ladder []float64
	for distance := 0.5; len(ladder) < 2*rungs; distance *= growth {
		ladder = append(ladder, -distance, distance)
	}
	slices.Sort(ladder)
	probe, lowest := ssm.NewStates[float64](1, mode.Len()), slices.Repeat([]float64{math.Inf(1)}, mode.Len())
	for _, distance := range ladder {
		for t, x := range mode.Column(0) {
			probe.Column(0)[t] = x + float64(distance*l.sd[t])
		}
		g := l.observed.eval(probe)
		for t, slope := range g[1] {
			// So far down, the mass is nothing and the slope may be mostly rounding.
			if !(g[0][t] > -1e4) {
				continue
			}
			if slope > lowest[t]+float64(1e-6*math.Abs(lowest[t]))+1e-9/l.sd[t] {
				return false
			}
			lowest[t] = min(lowest[t], slope)
		}
	}
	return true
}
