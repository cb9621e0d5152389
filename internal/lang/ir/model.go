// Package ir is a model as the resolver understood it: scalar variables whose
// definitions are expression graphs, with no names left to look up. It is all
// that the compiler and the analyses see.
package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A Model's expressions read the leaves of package expr, whose indices point
// into these slices. Constants, fixed parameters and named intermediates have
// been replaced by their definitions.
type Model struct {
	Graph *expr.Graph
	// Parameters are the unknowns, in order: a prior reads only earlier ones.
	Parameters []Parameter
	// Derived are the named functions of Parameters, reported with them.
	Derived []Named
	// Fixed are the constants and the parameters that were given values.
	Fixed   []Named
	Columns []Column
	// States are in order of evaluation, but for early times that have an Order
	// of their own. Besides the random states they hold those deterministic
	// ones that must be carried from one time to the next.
	States []Variable
	// Intermediates are named functions of States, reported with them.
	// No expression refers to them.
	Intermediates []Variable
	Observations  []Observation
	Reports       Reports

	// Step is the longest step that the model may take, in the units of the
	// data's times. It is 0 if each row is one step.
	Step float64
	// Start gives the time of the first step, or is nil. That is then the time of the
	// first row or, under LeadIn, as far before it as the second row is after it.
	Start  *Start
	LeadIn bool
	// ConditionOn is the number of rows of each series that are read but not scored.
	ConditionOn int
	// Group names the column that divides the rows into a panel's series, or is "".
	// The rest of the model describes one of them.
	Group string
	// Variants holds the model of each group that has settings of its own, by the
	// group's name with no spaces. They share the Graph.
	Variants map[string]*Model
}

// A Start is the time at which every series begins.
type Start struct {
	Span source.Span
	Time float64
	// IsDate says that it was written as a date.
	IsDate bool
}

func (s *Start) tooLate(first float64, group string) error {
	row := "the first row"
	if group != "" {
		row = fmt.Sprintf("the first row of %q", group)
	}
	return source.Errorf(s.Span, "the model starts %v after %s", s.Time-first, row).
		WithHint("The start is the time of the [1] lines, in the units of the data's times.")
}

// A Law is a distribution with its arguments.
type Law struct {
	Family *family.Family
	Args   []*expr.Node
	// Lower and Upper truncate it; nil is no bound.
	Lower, Upper *expr.Node
}

// A Statement draws a value from Law or, if that is nil, sets it to Value.
type Statement struct {
	Span  source.Span
	Law   *Law
	Value *expr.Node
	// Derivative says that Value is the rate of change. Package rewrite leaves no such statement.
	Derivative bool
}

// Roots returns the statement's expressions.
func (s *Statement) Roots() []*expr.Node {
	if s.Law == nil {
		return []*expr.Node{s.Value}
	}
	_, args := s.Law.Flatten()
	return args
}

// Map returns a copy with f of each expression.
func (s *Statement) Map(f func(*expr.Node) *expr.Node) *Statement {
	mapped, apply := *s, func(n *expr.Node) *expr.Node {
		if n == nil {
			return nil
		}
		return f(n)
	}
	mapped.Value = apply(s.Value)
	if s.Law != nil {
		law := *s.Law
		law.Args = make([]*expr.Node, len(s.Law.Args))
		for k, arg := range s.Law.Args {
			law.Args[k] = f(arg)
		}
		law.Lower, law.Upper = apply(law.Lower), apply(law.Upper)
		mapped.Law = &law
	}
	return &mapped
}

// A Parameter is an unknown with its prior.
type Parameter struct {
	Name  string
	Prior Statement
	// Hidden marks a device of the resolver, to be left out of the results.
	Hidden bool
	// Own says that each group of a panel has one of its own.
	Own bool
}

// Shown returns the name of the value that stands for p in the results. A hidden parameter's own name is that, a dot and its role.
func (p Parameter) Shown() string {
	if p.Hidden {
		return p.Name[:strings.LastIndexByte(p.Name, '.')]
	}
	return p.Name
}

// Named is a value that does not change with time.
type Named struct {
	Name  string
	Span  source.Span
	Value *expr.Node
	// Own is as for a Parameter.
	Own bool
}

// A Timeline gives a statement for each of the first few times and one for all
// later times. It is nil where the value does not exist; nothing reads it there.
type Timeline struct {
	Early []*Statement
	Later *Statement
}

// NewTimeline returns the timeline of a statement, or nil, for each of the first times.
// The last of them holds from then on. Neighbours that say the same become one.
func NewTimeline(statements []*Statement) Timeline {
	for t := 1; t < len(statements); t++ {
		a, b := statements[t-1], statements[t]
		if a != nil && b != nil && a.Span == b.Span && slices.Equal(a.Roots(), b.Roots()) {
			statements[t] = a
		}
	}
	later := statements[len(statements)-1]
	for len(statements) > 0 && statements[len(statements)-1] == later {
		statements = statements[:len(statements)-1]
	}
	return Timeline{Early: statements, Later: later}
}

// At returns the statement for time t, counted from 0.
func (l Timeline) At(t int) *Statement {
	if t < len(l.Early) {
		return l.Early[t]
	}
	return l.Later
}

// Statements returns each of the timeline's statements once, in order of time.
func (l Timeline) Statements() []*Statement {
	var statements []*Statement
	for _, s := range append(slices.Clip(l.Early), l.Later) {
		if s != nil && !slices.Contains(statements, s) {
			statements = append(statements, s)
		}
	}
	return statements
}

// Roots returns the expressions of all its statements.
func (l Timeline) Roots() (roots []*expr.Node) {
	for _, s := range l.Statements() {
		roots = append(roots, s.Roots()...)
	}
	return roots
}

// Map returns the timeline of f of each statement. It calls f once for each, so that equal ones stay one.
func (l Timeline) Map(f func(*Statement) *Statement) Timeline {
	mapped := map[*Statement]*Statement{}
	for _, s := range l.Statements() {
		mapped[s] = f(s)
	}
	result := Timeline{Later: mapped[l.Later]}
	for _, s := range l.Early {
		result.Early = append(result.Early, mapped[s])
	}
	return result
}

// Timelines returns those of the States, the Intermediates and the Observations.
func (m *Model) Timelines() (all []*Timeline) {
	for k := range m.States {
		all = append(all, &m.States[k].Timeline)
	}
	for k := range m.Intermediates {
		all = append(all, &m.Intermediates[k].Timeline)
	}
	for k := range m.Observations {
		all = append(all, &m.Observations[k].Timeline)
	}
	return all
}

// Phases returns the number of distinct sets of statements, which is at least
// 2: from time Phases()-1 on, every Timeline gives its Later. No statement
// looks back beyond the first time.
func (m *Model) Phases() int {
	early := 1
	for _, l := range m.Timelines() {
		early = max(early, len(l.Early))
	}
	return early + 1
}

// A Variable has a value at each time.
type Variable struct {
	Name string
	Timeline
}

// An Observation gives the law of a column. A missing cell drops that term.
type Observation struct {
	Column int
	Timeline
}
