package cli

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

type keepFlags struct {
	Keep []string `placeholder:"NAMES" sep:"none" group:"Output" help:"Show and write only these states, as in level,season[1]; none leaves them all out."`
}

// kept returns the names in --keep, whose own brackets may hold commas.
func (f keepFlags) kept() (names []string) {
	for _, word := range f.Keep {
		depth := 0
		names = append(names, strings.FieldsFunc(strings.ReplaceAll(word, " ", ""), func(r rune) bool {
			depth += map[rune]int{'[': 1, ']': -1}[r]
			return r == ',' && depth == 0
		})...)
	}
	return names
}

// keeps reports whether a state is to be written. The name of an array stands for its elements.
func (f keepFlags) keeps(state string) bool {
	return f.Keep == nil || slices.ContainsFunc(f.kept(), func(name string) bool { return name == state || name == arrayOf(state) })
}

// stateNames returns those of the states and of their functions, as results show them.
func stateNames(model *ir.Model) (names []string) {
	for _, variable := range slices.Concat(model.States, model.Intermediates) {
		names = append(names, variable.Name)
	}
	return ir.WithoutIndicators(names)
}

func (f keepFlags) checkKept(model *ir.Model) error {
	states := stateNames(model)
	var arrays []string
	for _, state := range states {
		if !slices.Contains(arrays, arrayOf(state)) {
			arrays = append(arrays, arrayOf(state))
		}
	}
	for _, name := range f.kept() {
		if name != "none" && !slices.Contains(states, name) && !slices.Contains(arrays, name) {
			if arrays == nil {
				return usagef("--keep does not apply: the model has no states")
			}
			return usagef("--keep names %s, but the model's states are %s", phrase.Printable(name), phrase.List(arrays))
		}
	}
	return nil
}

// dropStates takes those that are not kept out of a summary. The verdict has judged them all.
func (f keepFlags) dropStates(s *runfolder.Summary) {
	var kept namedSeries
	for k, name := range s.States.Names {
		if f.keeps(name) {
			kept.Add(name, s.States.Values[k])
		} else {
			delete(s.Regimes, name)
		}
	}
	s.States = kept
}
