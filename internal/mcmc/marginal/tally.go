package marginal

import (
	"cmp"
	"errors"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/summary"
)

// A Tally counts the proposals made after warm-up.
type Tally struct {
	Proposed, Accepted int
	// Invalid counts those whose likelihood was not a number, and FirstInvalid explains one.
	Invalid      int
	FirstInvalid string
}

// Tally returns the sampler's counts.
func (s *Sampler) Tally() Tally { return s.tally }

// Total adds up the tallies of a run whose samplers are, or embed, a Sampler.
func Total(result *chains.Result) (total Tally) {
	for _, sampler := range result.Samplers {
		t := sampler.(interface{ Tally() Tally }).Tally()
		total = Tally{total.Proposed + t.Proposed, total.Accepted + t.Accepted, total.Invalid + t.Invalid, cmp.Or(total.FirstInvalid, t.FirstInvalid)}
	}
	return total
}

// Acceptance returns the share of proposals that were accepted.
func (t Tally) Acceptance() float64 { return float64(t.Accepted) / float64(t.Proposed) }

// Warnings tells of invalid proposals, if there were any.
func (t Tally) Warnings() []summary.Warning {
	if t.Invalid == 0 {
		return nil
	}
	return []summary.Warning{{Kind: summary.InvalidProposals, Count: t.Invalid, Total: t.Proposed, Cause: errors.New(t.FirstInvalid)}}
}
