package population

import (
	"slices"

	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A PathMaker makes filters of eight lanes that draw paths, each of about that many Bytes.
type PathMaker struct {
	Bytes float64
	New   func() (marginal.Filter, error)
}

// choosePathMaker returns the filters for the chains that start at some of the
// particles. Those chains take in all rows at once, so unlike the population's
// own filters theirs may be steered, and are if fewer particles then do as well.
func (s *sampler[S]) choosePathMaker(starts []int) (PathMaker, error) {
	// Still fewer would often do at the centre of the posterior, but stick in its tails.
	const saving = 4
	particles := s.particlesForPaths()
	plain := s.Paths(s.Model, particles)
	steerable, ok := s.Model.(ssm.Steerable[S])
	if !ok || !s.Grows {
		return plain, nil
	}
	steered := steerable.Steered(s.medianValues(starts))
	if steered == nil {
		return plain, nil
	}
	cheaper := s.Paths(steered, particles/saving)
	wanted, err := s.ceilingOf(plain, starts)
	if err != nil {
		return plain, err
	}
	if ceiling, err := s.ceilingOf(cheaper, starts); err != nil || ceiling < wanted {
		return plain, err
	}
	s.steeredParticles = particles / saving
	return cheaper, nil
}

// particlesForPaths allows for the noise that has gathered since it was last measured.
func (s *sampler[S]) particlesForPaths() int {
	const ampleCeiling, mostGrowth = 0.7, 4
	if s.Grows && s.moves.ceiling < ampleCeiling {
		for _, step := range slices.Backward(s.history.steps) {
			if step.Resampled {
				return min(s.stateParticles()*s.Model.Steps()/step.Rows, mostGrowth*s.stateParticles())
			}
		}
	}
	return s.stateParticles()
}

// medianValues returns the parameters at the medians of some particles.
func (s *sampler[S]) medianValues(chosen []int) []float64 {
	w, column := s.workers[0], make([]float64, len(chosen))
	for i := range w.candidates[0].free {
		for k, index := range chosen {
			column[k] = s.particles[index].free[i]
		}
		slices.Sort(column)
		for _, p := range w.candidates {
			p.free[i] = column[len(column)/2]
		}
	}
	w.constrain(w.candidates)
	return w.valuesOf(0)
}

// ceilingOf measures the noise of some filters at some particles.
func (s *sampler[S]) ceilingOf(maker PathMaker, chosen []int) (float64, error) {
	filter, err := maker.New()
	if err != nil {
		return 0, err
	}
	w, key := s.workers[0], random.Key{Seed: s.options.Seed, Purpose: purpose.PopulationTrials}
	var noise move.Noise
	for indices := range slices.Chunk(chosen, lanes) {
		for lane, p := range w.candidates {
			copy(p.free, s.particles[indices[lane]].free)
		}
		w.constrain(w.candidates)
		var logs [2][lanes]float64
		for k := range logs {
			if err := filter.Evaluate(s.ctx, logs[k][:], w.values, key); err != nil {
				return 0, err
			}
			key.Block++
		}
		for lane, first := range logs[0] {
			noise.Add(first, logs[1][lane])
		}
	}
	return noise.Ceiling(), nil
}
