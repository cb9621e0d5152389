package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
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
