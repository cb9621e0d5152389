package modes

import (
	"math"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// mostCovered is the number of parameters up to which some hundreds of draws can find what a mixture misses.
const mostCovered = 5

// covers leaves out a smooth problem, whose sampler can follow the gradient, and a noisy one that has one peak.
func (s *search) covers() bool {
	return !s.Smooth && (!s.noisy || len(s.peaks) > 1) && s.d <= mostCovered
}

// cover adds components where the posterior has mass that the mixture all but misses (Raftery and Bao, 2010).
// A random walk goes there seldom and stays long, so a short run looks converged without it.
func (s *search) cover(m *student.Mixture) *student.Mixture {
	const rounds, count, widening, neglected, harmless = 6, 512, 3, 6, 0.002
	s.key.Block++
	rng, scratch := random.NewLanes(1, s.key), make([]float64, s.d)
	for round := 0; round < rounds && len(m.Components) < student.Room; round++ {
		trials := [...]*student.Mixture{m, m.Widened(widening)}
		draws, logWeights, logRatios := make([]point, count), make([]float64, count), make([]float64, count)
		for k := range draws {
			draws[k].free = make([]float64, s.d)
			trials[k%len(trials)].Jump(draws[k].free, scratch, rng)
		}
		for k, p := range s.measure(draws) {
			own, wide := m.LogDensity(p.free, scratch), trials[1].LogDensity(p.free, scratch)
			logRatios[k], logWeights[k] = p.height-own, p.height-kernel.LogSum(own, wide)+math.Ln2
		}
		weights, logSum := importance.Normalise(logWeights)
		var missed student.Sample
		for k, p := range draws {
			if logRatios[k] > logSum+kernel.Log(neglected/float64(count)) {
				missed.Add(p.free, weights[k])
			}
		}
		mass := kernel.Sum(missed.Weights)
		if mass < harmless {
			break
		}
		added, _ := new(student.Fitter).Blend(missed, missed.Size()/(missed.Size()+2), m, 1)
		m = m.With(added, min(0.1+mass, 0.5))
	}
	return m
}
