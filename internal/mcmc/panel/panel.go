// Package panel takes a model apart into series that are independent given the parameters.
package panel

import "github.com/mote/mote/ssm"

// A Member is one series. Its model's parameters, on either scale, are those Rows of the whole
// model's. The parameters that all members share come first in the whole.
type Member[S any] struct {
	Name  string
	Model ssm.Bayesian[S]
	Rows  []int
	// Read marks, for a member of a panel, those of Rows that its likelihood may depend on.
	Read []bool
}

// Divisible is a model that may be a panel.
type Divisible[S any] interface {
	// Members is nil for a single series.
	Members() []Member[S]
}

// Of returns a panel's members. Any other model is its own one member, with no name.
func Of[S any](model ssm.Bayesian[S]) []Member[S] {
	if divisible, ok := model.(Divisible[S]); ok {
		if members := divisible.Members(); members != nil {
			return members
		}
	}
	whole := Member[S]{Model: model, Rows: make([]int, model.Prior(1).Dimension())}
	for k := range whole.Rows {
		whole.Rows[k] = k
	}
	return []Member[S]{whole}
}
