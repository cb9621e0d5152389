package ir

import "github.com/mote/mote/internal/symbolic/expr"

// TermCount returns the number of terms: one for each state, and then one for each observation.
func (m *Model) TermCount() int { return len(m.States) + len(m.Observations) }

// Timeline returns the statements of a term.
func (m *Model) Timeline(term int) Timeline {
	if term < len(m.States) {
		return m.States[term].Timeline
	}
	return m.Observations[term-len(m.States)].Timeline
}

// TermName returns the name of a term's state or column.
func (m *Model) TermName(term int) string {
	if term < len(m.States) {
		return m.States[term].Name
	}
	return m.Columns[m.Observations[term-len(m.States)].Column].Name
}

// Expressions returns those of every statement of the terms, and then of the intermediates.
func (m *Model) Expressions() (roots []*expr.Node) {
	var statements []*Statement
	for term := range m.TermCount() {
		statements = append(statements, m.Timeline(term).Statements()...)
	}
	for _, variable := range m.Intermediates {
		statements = append(statements, variable.Statements()...)
	}
	for _, s := range statements {
		roots = append(roots, s.Roots()...)
	}
	return roots
}
