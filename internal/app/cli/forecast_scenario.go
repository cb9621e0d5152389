package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/sys/phrase"
)

// scenarioWarnings tell of named formulas that a scenario changes and that lines look back at. The compiler
// works those out afresh where they are read, so the first steps ahead see the scenario's value in the past too.
func (p *problem) scenarioWarnings(set []string) []string {
	parsed, err := syntax.Parse(&source.File{Text: string(p.modelFile.content)})
	if err != nil || set == nil {
		return nil
	}
	statements := flatten(parsed.Statements)
	var changed, reached []string
	for _, word := range set {
		name, _, _ := strings.Cut(word, "=")
		changed = append(changed, arrayOf(strings.TrimSpace(name)))
	}
	isState := func(name string) bool {
		return slices.ContainsFunc(p.model.States, func(state ir.Variable) bool { return arrayOf(state.Name) == name })
	}
	for known := 0; known < len(changed); {
		known = len(changed)
		for _, s := range statements {
			isFormula := (s.Role == syntax.Define || s.Role == syntax.Function) && s.Value != nil && !isState(s.Target.Name)
			if isFormula && s.Value.Mentions(changed...) && !slices.Contains(changed, s.Target.Name) {
				changed = append(changed, s.Target.Name)
			}
		}
	}
	for _, variable := range p.model.Intermediates {
		name := arrayOf(variable.Name)
		looksBack := func(s *syntax.Statement) bool {
			return s.Role != syntax.Report && (readsEarlier(s.Value, name) || s.Law != nil && readsEarlier(s.Law.Expr, name))
		}
		if slices.Contains(changed, name) && !slices.Contains(reached, name) && slices.ContainsFunc(statements, looksBack) {
			reached = append(reached, name)
		}
	}
	if reached == nil {
		return nil
	}
	return []string{fmt.Sprintf("The scenario reaches into the past: where a step ahead looks back at %s, that is worked out with the new value too.",
		phrase.List(reached))}
}

// flatten takes the statements out of their loops.
func flatten(statements []*syntax.Statement) (all []*syntax.Statement) {
	for _, s := range statements {
		all = append(append(all, s), flatten(s.Body)...)
	}
	return all
}

// readsEarlier reports whether e, which may be nil, reads a series at a time such as t-1.
func readsEarlier(e *syntax.Expr, name string) bool {
	if e == nil {
		return false
	}
	if e.Kind == syntax.Index && e.Args[0].Text == name && e.Args[1].Kind != syntax.Name && e.Args[1].Mentions("t") {
		return true
	}
	return slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return readsEarlier(arg, name) })
}
