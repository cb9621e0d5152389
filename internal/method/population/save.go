package population

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"

	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
)

// An identity is what a population must share with the one that it continues.
type identity struct {
	Seed                                  uint64
	Size, Dimension, Rows, StateParticles int
	ByRow                                 bool
}

func (s *sampler[S]) identity() identity {
	return identity{s.options.Seed, s.size, len(s.heads[0].free), s.Model.Steps(), s.StateParticles, s.ByRow}
}

// eachPart passes gob's Encode or Decode over all that lasts from one step to the next. Of a finished
// population that is only what the result is made from. Proposals are left out, as each move fits its own.
func (s *sampler[S]) eachPart(finished bool, code func(pointer any) error) (err error) {
	all := func(pointers ...any) {
		for k := 0; k < len(pointers) && err == nil; k++ {
			err = code(pointers[k])
		}
	}
	t, m, f, h := &s.target, &s.moves, &s.families, &s.history
	all(&t.ends, &t.at, &t.beta, &t.doublings, &m.mixes, &m.mix, &m.spacing, &m.ceiling, &f.of, &f.errors, &f.banked, &f.apart)
	all(&h.steps, &h.stages, &h.outcomes, &s.rounds, &s.stalled, &s.guide, &s.evidence, &s.logWeights, &s.free, &s.shown.values)
	for k := range s.tallies {
		tally := &s.tallies[k]
		all(&tally.evaluated, &tally.invalid, &tally.unusable, &tally.firstInvalid)
	}
	if finished {
		return err
	}
	all(s.filter, &s.shown.origins, &s.shown.offsets, &s.shown.squares)
	for i := range s.particles {
		p := &s.particles[i]
		all(&p.logPrior, &p.logLikelihoods, &p.carried)
	}
	return err
}

// save must come between steps.
func (s *sampler[S]) save(index int, finished bool) (sampling.Population, error) {
	var state bytes.Buffer
	to := gob.NewEncoder(&state)
	s.filter.SetTrigger(smc.Trigger{}) // as in a new filter: each step sets its own
	if err := cmp.Or(to.Encode(s.identity()), s.eachPart(finished, to.Encode)); err != nil {
		return sampling.Population{}, fmt.Errorf("cannot save the population: %w", err)
	}
	return sampling.Population{Index: index, Steps: len(s.history.steps), Finished: finished, State: state.Bytes()}, nil
}

// load takes the place of a new sampler's first steps.
func (s *sampler[S]) load(saved sampling.Population) error {
	var of identity
	from := gob.NewDecoder(bytes.NewReader(saved.State))
	if from.Decode(&of) != nil || of != s.identity() || s.eachPart(saved.Finished, from.Decode) != nil {
		return errForeignState
	}
	return s.holds(s.size, 1, len(s.target.doublings))
}
