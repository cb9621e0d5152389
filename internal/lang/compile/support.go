package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A statement need only be valid where those that it reads are possible. After
// S ~ binomial(N, a), the law binomial(N - S, b) is sound, yet a particle with
// too small an N makes the first term -Inf and the second NaN. It weighs zero.

// A guardedSum of log densities is -Inf if one of the guards is, whatever the
// later guards and the total.
type guardedSum struct {
	total  *expr.Node
	guards []*expr.Node
}

func (v guardedSum) value() *expr.Node {
	sum, never := v.total, v.total.Const(math.Inf(-1))
	for _, guard := range slices.Backward(v.guards) {
		sum = guard.Equal(never).Select(never, sum)
	}
	return sum
}

// supportTerms returns those of time t's terms whose variable has a restricted range
// and is read at that time, each after those that it reads. A term may be nil.
func (m *seriesModel) supportTerms(t int, terms []*expr.Node) (guards []*expr.Node) {
	seen := make([]bool, len(terms))
	var visit func(k, lag int)
	visit = func(k, lag int) {
		s := m.ir.Timeline(k).At(t)
		if lag > 0 || seen[k] || s == nil {
			return
		}
		seen[k] = true
		m.eachRead(s.Roots(), visit)
		if lag, isRead := m.read[k]; terms[k] != nil && isRead && lag == 0 && restricts(s) {
			guards = append(guards, terms[k])
		}
	}
	for k, term := range terms {
		if lag, isRead := m.read[k]; term != nil && isRead {
			visit(k, lag)
		}
	}
	return guards
}

func restricts(s *ir.Statement) bool {
	if s.Law == nil {
		return false
	}
	lower, upper := s.Law.Support()
	return lower != nil || upper != nil
}

// readsRestricted reports whether any variable with a restricted range is read.
func (m *seriesModel) readsRestricted() bool {
	for k := range m.read {
		if slices.ContainsFunc(m.ir.Timeline(k).Statements(), restricts) {
			return true
		}
	}
	return false
}

func (m *seriesModel) findReads() {
	m.read = map[int]int{}
	m.eachRead(m.ir.Expressions(), func(k, lag int) {
		if least, isRead := m.read[k]; !isRead || lag < least {
			m.read[k] = lag
		}
	})
}

// eachRead visits the states and observations under roots, numbered as by timeline.
func (m *seriesModel) eachRead(roots []*expr.Node, visit func(k, lag int)) {
	expr.Walk(func(n *expr.Node) {
		switch n.Op {
		case expr.State:
			visit(n.Index, n.Lag)
		case expr.Data, expr.FirstData:
			if k := slices.IndexFunc(m.ir.Observations, func(o ir.Observation) bool { return o.Column == n.Index }); k >= 0 {
				visit(len(m.ir.States)+k, n.Lag)
			}
		}
	}, roots...)
}
