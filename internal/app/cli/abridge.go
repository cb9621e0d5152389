package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

// An abridgement keeps the terminal's tables to a screen or two. It shows everything if there
// are only few, then leaves out the helpers, and never shows more than most.
type abridgement struct{ few, most int }

var ofParameters, ofSeries = abridgement{30, 60}, abridgement{4, 12}

func arrayOf(name string) string {
	array, _, _ := strings.Cut(name, "[")
	return array
}

// choose returns the places of the names to show, in order. Where there are too many, each
// array shows its first element before any shows its second. isHelper may be nil.
func (a abridgement) choose(names []string, isHelper func(name string) bool) (chosen []int) {
	position, seen := make([]int, len(names)), map[string]int{}
	all := isHelper == nil || len(names) <= a.few || !slices.ContainsFunc(names, func(name string) bool { return !isHelper(name) })
	for k, name := range names {
		if all || !isHelper(name) {
			chosen, position[k] = append(chosen, k), seen[arrayOf(name)]
			seen[arrayOf(name)]++
		}
	}
	slices.SortStableFunc(chosen, func(j, k int) int { return position[j] - position[k] })
	chosen = chosen[:min(len(chosen), a.most)]
	slices.Sort(chosen)
	return chosen
}

// describeLeftOut names what was not chosen, as in "Sigma (36 values) and b (8 of 20 values)", or is "".
func describeLeftOut(names []string, chosen []int) string {
	const mostNamed = 8
	var arrays, parts []string
	size, hidden := map[string]int{}, map[string]int{}
	for k, name := range names {
		array := arrayOf(name)
		size[array]++
		if !slices.Contains(chosen, k) {
			if hidden[array] == 0 {
				arrays = append(arrays, array)
			}
			hidden[array]++
		}
	}
	for _, array := range arrays {
		switch {
		case size[array] == 1:
			parts = append(parts, array)
		case hidden[array] == size[array]:
			parts = append(parts, fmt.Sprintf("%s (%d values)", array, size[array]))
		default:
			parts = append(parts, fmt.Sprintf("%s (%d of %d values)", array, hidden[array], size[array]))
		}
	}
	if parts == nil {
		return ""
	}
	return phrase.FirstOf(parts, mostNamed)
}

// helperParameters returns a test for the elements of arrays that are computed from the parameters, and not declared with param.
func helperParameters(model *ir.Model) func(name string) bool {
	helpers := map[string]bool{}
	for _, derived := range model.Derived {
		helpers[arrayOf(derived.Name)] = strings.Contains(derived.Name, "[")
	}
	for _, parameter := range model.Parameters {
		delete(helpers, arrayOf(parameter.Name))
	}
	return func(name string) bool { return helpers[arrayOf(name)] }
}

// helperStates returns a test for arrays of intermediates, and for draws that serve only their own step. A regime is no helper.
func helperStates(model *ir.Model, s *runfolder.Summary) func(name string) bool {
	helpers := map[string]bool{}
	for _, state := range analysis.Passing(model).States() {
		helpers[model.States[state].Name] = true
	}
	// Of p ~ dirichlet(...), it is p that was declared, and the states p.share that serve it.
	declared := map[string]bool{}
	for _, state := range model.States {
		if array, _, latent := strings.Cut(state.Name, "."); latent && strings.Contains(state.Name, "[") {
			helpers[state.Name], declared[array] = true, true
		}
	}
	for _, intermediate := range model.Intermediates {
		helpers[intermediate.Name] = strings.Contains(intermediate.Name, "[") && !declared[arrayOf(intermediate.Name)]
	}
	for _, column := range s.Missing.Names { // its cells have a table of their own
		helpers[ir.ReplicateName(column)] = true
	}
	return func(name string) bool { return helpers[name] && s.Regimes[name] == nil }
}
