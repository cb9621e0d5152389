package modes

import (
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// mostCovered is the number of parameters up to which some hundreds of draws can find what a mixture misses.
const mostCovered = 5

// covers leaves out a smooth problem, whose sampler follows the gradient into an arm.
func (s *search) covers() bool { return !s.Smooth && s.d <= mostCovered }

// cover adds components where the posterior has mass that the mixture all but misses, as in the arms of
// two scales of which either may be 0 (Raftery and Bao, 2010). A random walk goes there seldom and
// stays long, so a short run looks converged without it.
func (s *search) cover(m *student.Mixture) *student.Mixture {
	const rounds, count, widening, neglected, harmless = 6, 512, 4, 8, 0.005
	if !s.covers() {
		return m
	}
	s.key.Block++
	rng, scratch := random.NewLanes(1, s.key), make([]float64, s.d)
	for round := 0; round < rounds && len(m.Components) < student.MostComponents; round++ {
		wide := m.Widened(widening)
		draws, logWeights, logRatios := make([]point, count), make([]float64, count), make([]float64, count)
		for k := range draws {
			draws[k].free = make([]float64, s.d)
			[]*student.Mixture{m, wide}[k%2].Jump(draws[k].free, scratch, rng)
		}
		for k, p := range s.measure(draws) {
			own := m.LogDensity(p.free, scratch)
			logRatios[k] = p.height - own
			logWeights[k] = logRatios[k] - kernel.Log((1+kernel.Exp(wide.LogDensity(p.free, scratch)-own))/2)
		}
		weights, logSum := importance.Normalise(logWeights)
		missed, mass := student.Sample{}, 0.0
		for k, p := range draws {
			if weights[k] > 0 && logRatios[k] > logSum+kernel.Log(neglected/float64(count)) {
				missed, mass = student.Sample{Points: append(missed.Points, p.free), Weights: append(missed.Weights, weights[k])}, mass+weights[k]
			}
		}
		if mass < harmless {
			break
		}
		added, _ := new(student.Fitter).Blend(missed, missed.Size()/(missed.Size()+2), m, 1)
		m = m.With(added, min(0.1+mass, 0.5))
	}
	return m
}
