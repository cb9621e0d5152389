package compile

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/finite"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// mostFiniteValues is about where a step of the forward algorithm, whose work
// grows with their square, costs as much as one of a good particle method.
const mostFiniteValues = 32

// findFinite writes the model as a finite.Chain, if it has one state of few values.
func (m *seriesModel) findFinite() (*exact.Solver, error) {
	if len(m.ir.States) > 1 {
		return nil, fmt.Errorf("the forward algorithm takes one discrete state, and the model has %d states", len(m.ir.States))
	}
	state := m.ir.States[0]
	if m.lags[0] > 1 {
		return nil, fmt.Errorf("the forward algorithm looks back one time, and %s is read %d times back", state.Name, m.lags[0])
	}
	values, err := finiteValues(state)
	if err != nil {
		return nil, err
	}
	chain := &finite.Chain{Steps: m.data.Steps, Values: values, Memoryless: m.lags[0] == 0, Width: m.shape.Width()}
	var coefficients [][]*expr.Node
	for t := range m.ir.Phases() {
		if state.At(t) == nil {
			if chain.Begins++; chain.Begins <= t {
				return nil, fmt.Errorf("%s does not exist at time %d", state.Name, t+1)
			}
		}
		parents := values
		if t == 0 || chain.Memoryless {
			parents = values[:1]
		}
		var logs []*expr.Node
		for _, parent := range parents {
			link := given(m.link(t, values[0]), 1, m.ir.Graph.Const(parent))
			for _, value := range values {
				logs = append(logs, given(link, 0, link.Const(value)))
			}
		}
		coefficients = append(coefficients, logs)
	}
	newCoefficients := m.compileCoefficients(coefficients)
	return &exact.Solver{
		Model: m, Name: "the forward algorithm", Reason: fmt.Sprintf("the one state takes only %d values", len(values)), Kept: len(values),
		New: func(batch ssm.Batch[float64]) exact.Recursion { return chain.NewFilter(newCoefficients(batch)) },
	}, nil
}

// finiteValues returns every whole number that a state's statements could give.
func finiteValues(state ir.Variable) (values []float64, err error) {
	least, most := math.Inf(1), math.Inf(-1)
	for _, s := range state.Statements() {
		lower, upper := s.Value, s.Value
		if s.Law != nil {
			lower, upper = s.Law.Support()
		}
		for _, end := range []*expr.Node{lower, upper} {
			if end == nil || end.Op != expr.Const || end.Value != math.Floor(end.Value) {
				return nil, unsuited(s, "%s has no fixed, finite set of whole values", state.Name)
			}
			least, most = min(least, end.Value), max(most, end.Value)
		}
		if !(most-least < mostFiniteValues) {
			return nil, unsuited(s, "%s has %.0f values, and the forward algorithm takes at most %d", state.Name, most-least+1, mostFiniteValues)
		}
	}
	for k := range int(most-least) + 1 {
		values = append(values, least+float64(k))
	}
	return values, nil
}

// link returns log m_t + log g_t. A state that does not exist is given the value absent.
func (m *seriesModel) link(t int, absent float64) *expr.Node {
	terms, x := m.terms(t), m.ir.Graph.Leaf(expr.State, 0, 0)
	transition, sum := terms[0], x.Const(0)
	if s := m.ir.States[0].At(t); s == nil {
		transition = x.Equal(x.Const(absent)).Log()
	} else if s.Law == nil {
		transition = x.Equal(s.Value).Log()
	}
	for _, term := range terms[1:] {
		if term != nil {
			sum = sum.Add(term)
		}
	}
	// A value that cannot be reached need not give the observations valid laws.
	terms[0] = nil
	return guardedSum{transition.Add(sum), append([]*expr.Node{transition}, m.supportTerms(t, terms)...)}.value()
}
