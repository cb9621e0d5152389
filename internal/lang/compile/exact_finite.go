package compile

import (
	"fmt"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/finite"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A step of the forward algorithm works on every pair of a joint value and its parent. At about
// these limits it costs as much as one of a good particle method.
const mostFiniteValues, mostFinitePairs = 32, 1024

// mostFiniteOperations bounds the formulas for the pairs of a chain of several states, or with lags.
const mostFiniteOperations = 1 << 20

// findFinite writes the model as a finite.Chain, if its states have few joint values.
func (m *seriesModel) findFinite() (*exact.Solver, error) {
	var states []finite.State
	for k, r := range analysis.Finite(m.ir, mostFiniteValues) {
		if r.Obstacle != nil {
			return nil, r.Obstacle
		}
		exists := func(t int) bool { return m.ir.States[k].At(t) != nil }
		states = append(states, finite.State{Values: r.Values(), Lag: m.lags[k], Earlier: m.shape.Earlier[k], Exists: exists})
	}
	pairs := finite.Pairs(states)
	if pairs > mostFinitePairs {
		return nil, fmt.Errorf("the states and their lags have %.4g joint values, and the forward algorithm takes at most %d",
			pairs, mostFinitePairs)
	}
	chain, operations := finite.NewChain(states, m.data.Steps, m.shape.Width()), 0
	reason := fmt.Sprintf("the one state takes only %d values", chain.Joint())
	isJoint := len(states) > 1 || m.shape.Lags
	if isJoint {
		reason = fmt.Sprintf("the states and their lags take only %.0f joint values", pairs)
	}
	coefficients := make([][]*expr.Node, m.ir.Phases())
	for t := range coefficients {
		link := m.link(t, states)
		expr.Walk(func(*expr.Node) { operations += chain.Pairs(t) }, link)
		if isJoint && operations > mostFiniteOperations {
			return nil, fmt.Errorf("the model is too large to write out for each of the %.0f joint values of its states", pairs)
		}
		for pair := range chain.Pairs(t) {
			coefficients[t] = append(coefficients[t], expr.Substitute(link, func(leaf *expr.Node) *expr.Node {
				if leaf.Op == expr.State {
					return leaf.Const(chain.Value(pair, leaf.Index, leaf.Lag))
				}
				return leaf
			}))
		}
	}
	newCoefficients := m.compileCoefficients(coefficients)
	return &exact.Solver{
		Model: m, Name: "the forward algorithm", Reason: reason, Kept: chain.Joint(),
		New: func(batch ssm.Batch[float64]) exact.Recursion { return chain.NewFilter(newCoefficients(batch)) },
	}, nil
}

// link returns log m_t + log g_t. A state that is computed, or does not exist, has all its mass on one value.
func (m *seriesModel) link(t int, states []finite.State) *expr.Node {
	terms, sum := m.terms(t), guardedSum{total: m.ir.Graph.Const(0)}
	for _, k := range m.ir.Order(t) {
		x, transition := m.ir.Graph.Leaf(expr.State, k, 0), terms[k]
		if s := m.ir.States[k].At(t); s == nil {
			transition = x.Equal(x.Const(states[k].Values[0])).Log()
		} else if s.Law == nil {
			transition = x.Equal(s.Value).Log()
		}
		// A value that cannot be reached need not give later states or the observations valid laws.
		sum.total, sum.guards, terms[k] = expr.Sum(sum.total, transition), append(sum.guards, transition), nil
	}
	observed := m.ir.Graph.Const(0)
	for _, term := range terms {
		if term != nil {
			observed = observed.Add(term)
		}
	}
	sum.total, sum.guards = sum.total.Add(observed), append(sum.guards, m.supportTerms(t, terms)...)
	return sum.value()
}
