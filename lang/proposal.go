package lang

import (
	"fmt"
	"strings"

	"github.com/mote/mote/internal/lang/compile"
)

// A Proposal is a way to draw each time's states.
type Proposal int

const (
	// Auto is Optimal where the model has it, and Bootstrap elsewhere.
	Auto Proposal = iota
	// Bootstrap draws from the transition, blind to the observation.
	Bootstrap
	// Optimal draws normal states given the observations that are linear in them.
	Optimal
	// Steered cannot be asked for: it is the proposal of what [Model.Steered] returns.
	Steered
)

func (p Proposal) String() string { return compile.Proposal(p).String() }

// MarshalText implements encoding.TextMarshaler.
func (p Proposal) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads auto, bootstrap or optimal.
func (p *Proposal) UnmarshalText(text []byte) error {
	for proposal := range Steered {
		if strings.EqualFold(string(text), proposal.String()) {
			*p = proposal
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %v, %v, %v", text, Auto, Bootstrap, Optimal)
}
