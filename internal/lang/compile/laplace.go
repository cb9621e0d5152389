package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A laplace finds the most probable path by Newton's method (Durbin and Koopman, 1997), and the
// observations' slopes and curvatures there. It leaves out the curvature between
// different states, which costs steps but does not move the mode. Products are
// rounded one by one, so that every architecture finds the same path.
type laplace struct {
	in     *inputs
	states []linearState
	// observed gives, for each state, the log density of its observations along a
	// path, and that density's first two derivatives.
	observed *alongTime
}

// A linearState is x_t = intercept_t + the sum of factors[j]_t parents[j]_{t-1} + sd_t e_t.
type linearState struct {
	intercept, sd []float64
	parents       []int
	factors       [][]float64
	// formulas give the intercept, the sd and the factors.
	formulas *alongTime
}

func (s linearState) mean(t int, x ssm.States[float64]) float64 {
	mean := s.intercept[t]
	for j := 0; t > 0 && j < len(s.parents); j++ {
		mean += float64(s.factors[j][t] * x.Column(s.parents[j])[t-1])
	}
	return mean
}

// softening widens the Gaussian potential a little. One that is too narrow makes a chain
// linger in the posterior's tails; one that is too wide costs almost nothing.
const softening = 0.8

func (m *seriesModel) newLaplace(transitions [][]*analysis.Equation) *laplace {
	in := m.newInputs(1)
	l := &laplace{in: in, observed: m.newSeries(in, m.observedByState)}
	for k := range m.ir.States {
		l.states = append(l.states, m.linearState(k, transitions, in))
	}
	return l
}

// fit returns each state's psi for the given data and parameters, unless the search
// fails or the observations are not log-concave.
func (l laplace) fit(data *ir.Data, parameters []float64) (psi []gaussianPotential[[]float64], ok bool) {
	l.in.given = data
	l.in.dataVersion++
	l.in.SetParameters(parameters)
	mode := ssm.NewStates[float64](len(l.states), data.Steps)
	for k := range l.states {
		s := &l.states[k]
		values := s.formulas.eval(mode) // which read no state
		s.intercept, s.sd, s.factors = values[0], values[1], values[2:]
	}
	if !l.climb(mode) || !l.concaveAround(mode) {
		return nil, false
	}
	return l.information(mode, softening), true
}

func (m *seriesModel) linearState(k int, transitions [][]*analysis.Equation, in *inputs) (s linearState) {
	var leaves []*expr.Node
	for _, equations := range transitions {
		for _, leaf := range equations[k].Leaves {
			if !slices.Contains(leaves, leaf) {
				leaves, s.parents = append(leaves, leaf), append(s.parents, leaf.Index)
			}
		}
	}
	s.formulas = m.newSeries(in, func(t int) []*expr.Node {
		e := transitions[t][k]
		nodes := []*expr.Node{e.Intercept, e.SD.Positive()}
		for _, leaf := range leaves {
			nodes = append(nodes, e.Slope(leaf))
		}
		return nodes
	})
	return s
}

func (m *seriesModel) observedByState(t int) (nodes []*expr.Node) {
	sums := slices.Repeat([]*expr.Node{m.ir.Graph.Const(0)}, len(m.ir.States))
	for _, term := range m.terms(t)[len(sums):] {
		for _, k := range analysis.AnyCurrent.States(term) {
			sums[k] = sums[k].Add(term)
		}
	}
	for k, sum := range m.optimize(sums) {
		x := m.ir.Graph.Leaf(expr.State, k, 0)
		slope := expr.Derivative(sum, x)
		nodes = append(nodes, sum, slope, expr.Derivative(slope, x))
	}
	return nodes
}

// information is the backward information filter: it passes the observations' quadratic forms about x,
// with their curvatures scaled, back through the transitions. With c the curvature and a a factor, the parent's gains
//
//	a^2 c / (1 + c sd^2).
func (l laplace) information(x ssm.States[float64], scale float64) (psi []gaussianPotential[[]float64]) {
	g := l.observed.eval(x)
	for k := range l.states {
		curvature := make([]float64, x.Len())
		for t, second := range g[3*k+2] {
			curvature[t] = scale * max(-second, 0)
		}
		psi = append(psi, gaussianPotential[[]float64]{slices.Clone(x.Column(k)), slices.Clone(g[3*k+1]), curvature})
	}
	for t := x.Len() - 1; t > 0; t-- {
		for k, s := range l.states {
			curvature := psi[k].curvature[t]
			slope := psi[k].slope[t] - float64(curvature*(s.mean(t, x)-psi[k].centre[t]))
			for j, parent := range s.parents {
				passed := s.factors[j][t] / (1 + float64(curvature*s.sd[t]*s.sd[t]))
				psi[parent].slope[t-1] += float64(passed * slope)
				psi[parent].curvature[t-1] += float64(passed * s.factors[j][t] * curvature)
			}
		}
	}
	return psi
}

func (l laplace) logDensity(x ssm.States[float64]) (sum float64) {
	g := l.observed.eval(x)
	for k, s := range l.states {
		for t, value := range x.Column(k) {
			e := (value - s.mean(t, x)) / s.sd[t]
			sum += g[3*k][t] - float64(0.5*e*e)
		}
	}
	return sum
}

// follow sets x to the means of the transitions as psi, if there is one, pulls
// them. It returns the furthest that they lie from psi's centres, in sds.
func (l laplace) follow(x ssm.States[float64], psi []gaussianPotential[[]float64]) (furthest float64) {
	for t := range x.Len() {
		for k, s := range l.states {
			mean := s.mean(t, x)
			if psi != nil {
				variance, centre := s.sd[t]*s.sd[t], psi[k].centre[t]
				move := (mean - centre + float64(psi[k].slope[t]*variance)) / (1 + float64(psi[k].curvature[t]*variance))
				mean, furthest = centre+move, max(furthest, math.Abs(move)/s.sd[t])
			}
			x.Column(k)[t] = mean
		}
	}
	return furthest
}

// climb takes x from the prior's mean to the mode.
func (l laplace) climb(x ssm.States[float64]) (converged bool) {
	const mostSteps, mostHalvings, tolerance = 200, 40, 1e-2
	l.follow(x, nil)
	best, target := l.logDensity(x), ssm.NewStates[float64](len(l.states), x.Len())
	for range mostSteps {
		psi := l.information(x, 1)
		if furthest := l.follow(target, psi); !(furthest > tolerance) {
			return furthest <= tolerance && kernel.IsFinite(best)
		}
		for halvings := 0; ; halvings++ {
			if halvings == mostHalvings {
				return false
			}
			for k := range psi {
				for t, from := range psi[k].centre {
					x.Column(k)[t] = from + math.Ldexp(target.Column(k)[t]-from, -halvings)
				}
			}
			if reached := l.logDensity(x); reached > best {
				best = reached
				break
			}
		}
	}
	// The steps zigzag between states that stand in for each other. A path within an sd of the mode steers as well.
	return l.follow(target, l.information(x, 1)) < 1
}

// concaveAround reports whether, at every time, the observations' slopes fall
// along a ladder of points from far below the mode to far above it.
func (l laplace) concaveAround(mode ssm.States[float64]) bool {
	const rungs, growth = 18, 1.5
	var ladder []float64
	for distance := 0.5; len(ladder) < 2*rungs; distance *= growth {
		ladder = append(ladder, -distance, distance)
	}
	slices.Sort(ladder)
	probe := ssm.NewStates[float64](len(l.states), mode.Len())
	lowest := slices.Repeat([]float64{math.Inf(1)}, len(l.states)*mode.Len())
	for _, distance := range ladder {
		for k, s := range l.states {
			for t, x := range mode.Column(k) {
				probe.Column(k)[t] = x + float64(distance*s.sd[t])
			}
		}
		g := l.observed.eval(probe)
		for at, least := range lowest {
			k, t := at/mode.Len(), at%mode.Len()
			// So far down, the mass is nothing and the slope may be mostly rounding.
			if !(g[3*k][t] > -1e4) {
				continue
			}
			slope := g[3*k+1][t]
			if slope > least+float64(1e-6*math.Abs(least))+1e-9/l.states[k].sd[t] {
				return false
			}
			lowest[at] = min(least, slope)
		}
	}
	return true
}
