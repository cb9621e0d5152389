package runfolder

import (
	"encoding/json"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/rules"
	"github.com/mote/mote/summary"
)

// A Summary is summary.json. Keys that do not apply to a method are left out.
type Summary struct {
	Method     string `json:"method"`
	Seed       uint64 `json:"seed"`
	Shard      string `json:"shard,omitempty"`
	Steps      int    `json:"steps,omitempty"`
	Chains     int    `json:"chains,omitempty"`
	Draws      int    `json:"draws,omitempty"`
	Warmup     *int   `json:"warmup,omitempty"`
	Replicates int    `json:"replicates,omitempty"`

	// ObservationsUsed counts the cells that the likelihood scores.
	ObservationsUsed *int `json:"observations_used,omitempty"`

	Particles    int      `json:"particles,omitempty"`
	Rule         string   `json:"rule,omitempty"`
	Parent       string   `json:"parent,omitempty"`
	Origin       string   `json:"origin,omitempty"`
	Resampling   string   `json:"resampling,omitempty"`
	ESSThreshold *float64 `json:"ess_threshold,omitempty"`
	Proposal     string   `json:"proposal,omitempty"`

	// Converged is false when the exit status is 3.
	Converged bool             `json:"converged"`
	Verdict   *summary.Verdict `json:"verdict,omitempty"`
	// Notes say what was chosen or inferred, and why.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings"`

	LogLikelihood   *summary.Number `json:"log_likelihood,omitempty"`
	LogLikelihoodSE *summary.Number `json:"log_likelihood_se,omitempty"`
	LogLikelihoodSD *summary.Number `json:"log_likelihood_sd,omitempty"`
	LogEvidence     *summary.Number `json:"log_evidence,omitempty"`
	LogEvidenceSE   *summary.Number `json:"log_evidence_se,omitempty"`

	// The states' figures hold a panel's Groups end to end. Times is given where
	// the model takes steps between the rows.
	Groups []Extent        `json:"groups,omitempty"`
	Times  summary.Numbers `json:"times,omitempty"`

	Parameters Named[summary.Quantity] `json:"parameters,omitzero"`
	States     Named[summary.Series]   `json:"states,omitzero"`
	UpdateRate summary.Numbers         `json:"update_rate,omitempty"`
	// Regimes holds, by the state's name, the probability of each value of a regime. Write puts them among its figures.
	Regimes map[string][]Figure `json:"-"`

	// A maximum of the likelihood has Estimates, which Write gives as the parameters. ByGroup has a panel's log-likelihoods.
	Estimates Named[mle.Estimate]   `json:"-"`
	AIC       *summary.Number       `json:"aic,omitempty"`
	ByGroup   Named[mle.Likelihood] `json:"by_group,omitzero"`
	Starts    []mle.Start           `json:"starts,omitempty"`
	Profiles  Named[mle.Profile]    `json:"profiles,omitzero"`

	// Missing describes, given all the data, the missing cells of the observed columns.
	Missing Named[Cells] `json:"missing,omitzero"`

	// Calibration judges a filter's one-step predictions of each observed column.
	Calibration Named[filtering.Calibration] `json:"calibration,omitzero"`

	// A forecast's States and Observations are at the Horizon times after Steps, which may have Labels.
	Horizon      int                   `json:"horizon,omitempty"`
	Labels       []string              `json:"labels,omitempty"`
	Observations Named[summary.Series] `json:"observations,omitzero"`
	Ahead

	// Rules compares rules, with ratios to Baseline.
	Exact    bool        `json:"exact,omitempty"`
	Baseline string      `json:"baseline,omitempty"`
	Rules    []rules.Row `json:"rules,omitempty"`
}

// Cells describes some cells of a column. T counts the steps from 1.
type Cells struct {
	T []int `json:"t"`
	summary.Series
}

// Named is a JSON object whose keys keep the model's order.
type Named[T any] struct {
	Names  []string
	Values []T
}

// Add appends a value.
func (n *Named[T]) Add(name string, value T) {
	n.Names, n.Values = append(n.Names, name), append(n.Values, value)
}

// IsZero reports whether there are no values.
func (n Named[T]) IsZero() bool { return len(n.Values) == 0 }

// MarshalJSON implements json.Marshaler.
func (n Named[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for k, value := range n.Values {
		member, err := json.Marshal(map[string]T{n.Names[k]: value})
		if err != nil {
			return nil, err
		}
		if k > 0 {
			text = append(text, ',')
		}
		text = append(text, member[1:len(member)-1]...)
	}
	return append(text, '}'), nil
}
