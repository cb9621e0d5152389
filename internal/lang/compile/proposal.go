package compile

import (
	"fmt"
	"slices"
	"strings"
)

// A Proposal is a way to draw each time's states.
type Proposal int

const (
	// Auto is Optimal where the model has it, and Bootstrap elsewhere.
	Auto Proposal = iota
	// Bootstrap draws from the transition, blind to the observation.
	Bootstrap
	// Optimal draws normal states given the observations that are linear in
	// them with normal noise. The potential is those observations' predictive density.
	Optimal
	// Steered cannot be asked for: it is the proposal of what Model.Steered returns.
	Steered
)

var proposalNames = []string{Auto: "auto", Bootstrap: "bootstrap", Optimal: "optimal", Steered: "steered"}

func (p Proposal) String() string { return proposalNames[p] }

// MarshalText implements encoding.TextMarshaler.
func (p Proposal) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Proposal) UnmarshalText(text []byte) error {
	index := slices.Index(proposalNames[:Steered], strings.ToLower(string(text)))
	if index < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(proposalNames[:Steered], ", "))
	}
	*p = Proposal(index)
	return nil
}
