package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
)

// unknowns names the parameters that have no value.
func (p *problem) unknowns() (names []string) {
	for _, parameter := range p.model.Unknowns(p.data) {
		names = append(names, parameter.Shown())
	}
	return names
}

// unset names the parameters that some group has no value for.
func (p *problem) unset() (names []string) {
	groups := []ir.Group{{}}
	if p.data != nil {
		groups = p.data.Series()
	}
	for _, group := range groups {
		for _, parameter := range p.model.Of(group.Name).ShownParameters() {
			if !slices.Contains(names, parameter.Name) {
				names = append(names, parameter.Name)
			}
		}
	}
	return names
}

// loadFixed is load for a command that needs every parameter. Those of the priors of others, which mote mle
// cannot estimate, do nothing once the others are set. If only such are left, any values in their ranges serve.
func loadFixed(model modelFlags, flags dataFlags) (*problem, error) {
	p, err := load(model, flags)
	if err != nil || len(p.unknowns()) == 0 || p.readsUnknowns() {
		return p, err
	}
	compiled, err := p.compile(lang.Auto)
	if err != nil {
		return nil, err
	}
	space, unset := maximum.NewSpace(compiled.Prior), p.unset()
	for k, value := range space.Report(make([]float64, space.Dimension))[0] {
		if slices.Contains(unset, space.Names[k]) {
			model.Set = append(slices.Clip(model.Set), fmt.Sprintf("%s=%v", space.Names[k], value))
		}
	}
	return load(model, flags)
}

// readsUnknowns reports whether a state or an observation of some group depends on a parameter that has no value.
func (p *problem) readsUnknowns() bool {
	isParameter := analysis.Choice(func(leaf *expr.Node) bool { return leaf.Op == expr.Parameter })
	return slices.ContainsFunc(p.data.Series(), func(group ir.Group) bool {
		return slices.ContainsFunc(p.model.Of(group.Name).Timelines(), func(timeline *ir.Timeline) bool {
			return isParameter.Leaves(timeline.Roots()...) != nil
		})
	})
}

// requireFixed refuses a model with unknown parameters.
func (p *problem) requireFixed(command string) error {
	if len(p.unknowns()) == 0 {
		return nil
	}
	return usagef("mote %s needs a value for every parameter, and has none for %s.\nGive them with %s\nor estimate them with mote fit.",
		command, phrase.List(p.unset()), p.setFlags())
}

func (p *problem) setFlags() string {
	var flags []string
	for _, name := range p.unset() {
		flags = append(flags, "--set "+phrase.ShellWord(name+"=VALUE"))
	}
	if slices.ContainsFunc(p.model.Parameters, func(parameter ir.Parameter) bool { return parameter.Own }) {
		flags = append(flags, fmt.Sprintf("(for one %s alone, --set 'NAME[%s]=VALUE')", p.model.Group, strings.ToUpper(p.model.Group)))
	}
	return strings.Join(flags, " ")
}

func (p *problem) fixingNotes() []string {
	if len(p.unknowns()) == 0 {
		return nil
	}
	return []string{"It needs " + p.setFlags()}
}
