package csmc_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
)

// altered is BS with other kernels where they are set.
type altered struct {
	final func(w []float64, from int, row []float64)
	step  func(pair csmc.Pair, from int, row []float64)
}

func (a altered) Final(w []float64, from int, row []float64) {
	if csmc.BS.Final(w, from, row); a.final != nil {
		a.final(w, from, row)
	}
}

func (a altered) Step(pair csmc.Pair, from int, row []float64) {
	if csmc.BS.Step(pair, from, row); a.step != nil {
		a.step(pair, from, row)
	}
}

func TestCheckRulePassesTheBuiltins(t *testing.T) {
	for _, rule := range csmc.Builtins() {
		if err := csmc.CheckRule(rule); err != nil {
			t.Errorf("%v: %v", rule, err)
		}
	}
}

func TestCheckRuleSaysWhere(t *testing.T) {
	for name, c := range map[string]struct {
		rule  altered
		where func(v *csmc.Violation) bool
		cause string
	}{
		"always the first": {
			altered{final: func(w []float64, _ int, row []float64) { csmc.Keep.Row(w, 0, row) }},
			func(v *csmc.Violation) bool { return v.Final }, "flow back",
		},
		"a negative probability": {
			altered{final: func(_ []float64, _ int, row []float64) { row[0], row[1] = row[0]+1, row[1]-1 }},
			func(v *csmc.Violation) bool { return v.Final }, "has probability -",
		},
		"zero over zero": {
			altered{step: func(pair csmc.Pair, from int, row []float64) { row[from] *= pair.P[from] / pair.P[from] }},
			func(v *csmc.Violation) bool { return !v.Final }, "NaN",
		},
		"forced while apart": {
			altered{step: func(pair csmc.Pair, from int, row []float64) { csmc.Force.Row(pair.Q, from, row) }},
			func(v *csmc.Violation) bool { return v.Pair.Reference != v.Pair.Output }, "flow back",
		},
		"wrong at one place": {
			altered{step: func(pair csmc.Pair, _ int, row []float64) {
				if pair.Time == 2 && pair.Reference == 4 && pair.Output == 6 {
					copy(row, pair.P)
				}
			}},
			func(v *csmc.Violation) bool { return v.Pair.Time == 2 && v.Pair.Reference == 4 && len(v.Pair.P) == 7 }, "flow back",
		},
	} {
		violation, found := errors.AsType[*csmc.Violation](csmc.CheckRule(c.rule))
		if !found || !c.where(violation) || !strings.Contains(violation.Error(), c.cause) {
			t.Errorf("%s: the violation is %v", name, violation)
		}
	}
}

// A forced move at every step looks like a way to move more, but is not admissible.
func ExampleCheckRuleAt() {
	eager := altered{step: func(pair csmc.Pair, from int, row []float64) { csmc.Force.Row(pair.Q, from, row) }}
	w, backward := []float64{0.5, 0.5}, [][][]float64{{{0.5, 0.5}, {0.2, 0.8}}}
	fmt.Println(csmc.CheckRuleAt(csmc.CMBS, w, backward))
	fmt.Println(csmc.CheckRuleAt(eager, w, backward))
	// Output:
	// <nil>
	// in Step for Time = 0, Reference = 0, Output = 1, P = [0.5 0.5], Q = [0.2 0.8], the flow from 0 to 1 is 0.5, but the flow back is 0.8
}
