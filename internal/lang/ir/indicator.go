package ir

import (
	"fmt"
	"strings"

	"github.com/mote/mote/internal/symbolic/expr"
)

// AddIndicator adds an intermediate that is 1 where a state has a value, and 0 where it has another.
// Its mean is that value's probability. It is named as in "s = 2", which no model can write.
func (m *Model) AddIndicator(state int, value float64) {
	variable := m.States[state]
	test := &Statement{Span: variable.Statements()[0].Span, Value: m.Graph.Leaf(expr.State, state, 0).Equal(m.Graph.Const(value))}
	whereExists := func(s *Statement) *Statement {
		if s == nil {
			return nil
		}
		return test
	}
	indicator := Variable{Name: IndicatorName(variable.Name, value), Timeline: Timeline{Later: whereExists(variable.Later)}}
	for _, s := range variable.Early {
		indicator.Early = append(indicator.Early, whereExists(s))
	}
	m.Intermediates = append(m.Intermediates, indicator)
}

// IndicatorName names the indicator of a state's value.
func IndicatorName(state string, value float64) string { return fmt.Sprint(state, " = ", value) }

// WithoutIndicators returns the names of states and intermediates up to the indicators, which come last.
func WithoutIndicators(names []string) []string {
	for len(names) > 0 && strings.Contains(names[len(names)-1], " = ") {
		names = names[:len(names)-1]
	}
	return names
}
