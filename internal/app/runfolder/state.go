package runfolder

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/mote/mote/rules"
	"github.com/mote/mote/sampling"
)

// A State is how far a run has come: either its Chains, or its Batches of replicates.
type State struct {
	Chains  *sampling.Checkpoint
	Batches *Batches
}

// encode writes the state with its chains left blank, and then each of them. gob
// holds a whole value in memory, which for all of them is slow and may be too much.
func (s State) encode(to *gob.Encoder) error {
	outline := s
	if s.Chains != nil {
		outline.Chains = &sampling.Checkpoint{
			Counters: s.Chains.Counters, Groups: slices.Clone(s.Chains.Groups), Tasks: s.Chains.Tasks, Populations: s.Chains.Populations,
		}
		for g, group := range s.Chains.Groups {
			outline.Chains.Groups[g].Chains = make([]sampling.Chain, len(group.Chains))
		}
	}
	if err := to.Encode(outline); err != nil {
		return err
	}
	return s.eachChain(to.Encode)
}

func (s *State) decode(from *gob.Decoder) error {
	if err := from.Decode(s); err != nil {
		return err
	}
	return s.eachChain(from.Decode)
}

func (s State) eachChain(code func(chain any) error) error {
	if s.Chains == nil {
		return nil
	}
	for _, group := range s.Chains.Groups {
		for c := range group.Chains {
			if err := code(&group.Chains[c]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Batches holds what batches From to To-1 found, for rules or for a filter.
type Batches struct {
	From, To       int
	Sums           *rules.Sums
	LogLikelihoods []float64
}

// Append adds the batches that come next.
func (b *Batches) Append(next *Batches) error {
	if next.From != b.To {
		return fmt.Errorf("batch %d does not follow batch %d", next.From+1, b.To)
	}
	b.To, b.LogLikelihoods = next.To, append(b.LogLikelihoods, next.LogLikelihoods...)
	if b.Sums == nil || next.Sums == nil {
		b.Sums = cmp.Or(b.Sums, next.Sums)
		return nil
	}
	return b.Sums.Merge(next.Sums)
}
