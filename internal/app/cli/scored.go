package cli

import (
	"fmt"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

type scoringFlags struct {
	ConditionOn whole `placeholder:"K" group:"Model and data" help:"Read the first K rows of each series but do not score them, to compare models with different lags."`
}

func describeScored(count int) string {
	return "The likelihood scores " + phrase.Count(count, "observation")
}

// scoringNotes say which observations are left out of the likelihood, and why.
func scoringNotes(m *ir.Model, tally ir.Tally) (notes []string) {
	first := func(rows int) string {
		which := "the first row"
		if rows > 1 {
			which = fmt.Sprintf("the first %d rows", rows)
		}
		if m.Group != "" {
			which += " of each " + m.Group
		}
		return which
	}
	hasStates := len(m.States) > 0 && !m.Has(ir.Missing)
	if m.ConditionOn > 0 {
		note := "no observation is scored in " + first(m.ConditionOn)
		if hasStates {
			note += "; lines that look back read them, but the states are not updated by them"
		}
		notes = append(notes, note)
	}
	if tally.Dropped > 0 {
		note := fmt.Sprintf("a lag leaves %s unscored, in %s, where the observe line would look back before t = 1. "+
			"To compare this model's likelihood or evidence with another's, give both --condition-on %d or more",
			phrase.Count(tally.Dropped, "observation"), first(tally.DroppedRows), tally.DroppedRows)
		if hasStates {
			note += ". If it looks back at states, an earlier start line lets it score every row"
		}
		notes = append(notes, note)
	}
	return notes
}
