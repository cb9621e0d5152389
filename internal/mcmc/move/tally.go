package move

import (
	"cmp"
	"errors"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/summary"
)

// A Tally counts the proposals made after warm-up.
type Tally struct {
	Proposed, Accepted int
	// Divergent counts the trajectories on which the leapfrog scheme was unstable.
	Divergent int
	// Invalid counts the proposals whose density was not a number, and FirstInvalid explains one.
	Invalid      int
	FirstInvalid string
}

// Total adds up tallies.
func Total(tallies ...Tally) (total Tally) {
	for _, t := range tallies {
		total.Proposed += t.Proposed
		total.Accepted += t.Accepted
		total.Divergent += t.Divergent
		total.Invalid += t.Invalid
		total.FirstInvalid = cmp.Or(total.FirstInvalid, t.FirstInvalid)
	}
	return total
}

// Acceptance returns the share of proposals that were accepted.
func (t Tally) Acceptance() float64 { return float64(t.Accepted) / float64(t.Proposed) }

// MostDivergent is the share of trajectories that may diverge in a run that has converged.
const MostDivergent = 0.005

// Diverged returns nil unless that count is too large a share of the total.
func Diverged(count, total int) *summary.Problem {
	if share := float64(count) / float64(total); share > MostDivergent {
		return &summary.Problem{Figure: summary.Divergences, Value: summary.Number(share), Limit: MostDivergent}
	}
	return nil
}

// Warnings tells of invalid proposals, if there were any.
func (t Tally) Warnings() []summary.Warning {
	if t.Invalid == 0 {
		return nil
	}
	return []summary.Warning{{Kind: summary.InvalidProposals, Count: t.Invalid, Total: t.Proposed, Cause: errors.New(t.FirstInvalid)}}
}

// A Tallier is a chains.Sampler with a Tally for each lane.
type Tallier interface{ Tallies() []Tally }

// TallyOf adds up the chains of a run whose samplers are Talliers. It leaves out the spare lanes.
func TallyOf(result *chains.Result) Tally {
	var all []Tally
	for _, sampler := range result.Samplers {
		all = append(all, sampler.(Tallier).Tallies()...)
	}
	return Total(all[:min(result.Chains, len(all))]...)
}
