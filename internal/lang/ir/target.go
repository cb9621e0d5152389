package ir

import (
	"slices"

	"github.com/mote/mote/internal/lang/source"
)

// OfData returns the Observations of the data's own columns. The rest, which follow
// them, are the lines of target[t].
func (m *Model) OfData() []Observation {
	if k := slices.IndexFunc(m.Observations, func(o Observation) bool { return m.Columns[o.Column].Origin == Row }); k >= 0 {
		return m.Observations[:k]
	}
	return m.Observations
}

// HasTerms reports whether the model has a line of target[t].
func (m *Model) HasTerms() bool { return len(m.OfData()) < len(m.Observations) }

// Counted returns the Observations that a Tally counts. A model that has only target[t] counts one for each row.
func (m *Model) Counted() []Observation {
	return m.Observations[:max(len(m.OfData()), min(len(m.Observations), 1))]
}

// checkTermsAtRows refuses a line such as target[1] for a step that is not a row, where it would not count.
func (m *Model) checkTermsAtRows(steps *Data) error {
	for _, term := range m.Observations[len(m.OfData()):] {
		for _, g := range steps.Series() {
			for t, statement := range term.Early {
				if term.Later == nil && statement != nil && g.From+t < g.To && steps.Between(g.From+t) {
					return source.Errorf(statement.Span, "a term counts only at a row of the data, and t = %d is a step before one", t+1).
						WithHint("Give the data a row of NA at that time, or write the term as a distribution after ~.")
				}
			}
		}
	}
	return nil
}

// Tilted returns a parameter whose prior holds a term of target +=, or nil. Such a term
// may read that parameter itself.
func (m *Model) Tilted() *Parameter {
	for _, series := range m.WithVariants() {
		for k, p := range series.Parameters {
			if p.Prior.Law.Family.IsTilted {
				return &series.Parameters[k]
			}
		}
	}
	return nil
}

// CheckSimulable refuses a model with a term of target, which gives no way to draw.
func (m *Model) CheckSimulable() error {
	if terms := m.Observations[len(m.OfData()):]; len(terms) > 0 {
		return source.Errorf(m.Columns[terms[0].Column].Span, "a model with target[t] += cannot be simulated, as a term gives no way to draw").
			WithHint("Write it as observe y[t] ~ ..., or leave this line out.")
	}
	if p := m.Tilted(); p != nil {
		return source.Errorf(p.Prior.Span, "%s cannot be drawn, as target += adds a term to its prior", p.Name).
			WithHint("Set the parameters that the term reads, or write it as a distribution after ~.")
	}
	return nil
}
