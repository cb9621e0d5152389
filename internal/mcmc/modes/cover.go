package modes

import (
	"math"
	"slices"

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
func (s *search) cover(m *student.Mixture, top bump) *student.Mixture {
	const rounds, widening, neglected, harmless = 6, 4, 6, 0.003
	if !s.covers() {
		return m
	}
	// Where the data leave a scale in doubt by a factor of two, an arm may be far off, and as thin as they are sure of the other.
	count := 512
	if slices.ContainsFunc(top.axes, func(axis []float64) bool { return kernel.Dot(axis, axis) > math.Ln2*math.Ln2 }) {
		count *= 8
	}
	s.key.Block++
	arms := armsOf(top)
	rng, scratch := random.NewLanes(1, s.key), make([]float64, s.d)
	for round := 0; round < rounds && len(m.Components) < student.MostComponents; round++ {
		trials := [...]*student.Mixture{m, m.Widened(widening), arms, arms}
		draws, logWeights, logRatios := make([]point, count), make([]float64, count), make([]float64, count)
		for k := range draws {
			draws[k].free = make([]float64, s.d)
			trials[k%len(trials)].Jump(draws[k].free, scratch, rng)
		}
		for k, p := range s.measure(draws) {
			own, ratio := m.LogDensity(p.free, scratch), 1.0
			for _, trial := range trials[1:] {
				ratio += kernel.Exp(trial.LogDensity(p.free, scratch) - own)
			}
			logRatios[k] = p.height - own
			logWeights[k] = logRatios[k] - kernel.Log(ratio/float64(len(trials)))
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

// armsOf returns a component about a peak for each parameter, which reaches far along that one.
func armsOf(top bump) *student.Mixture {
	const across, reach = 2, 8
	d := len(top.free)
	arms := &student.Mixture{Freedom: freedom(d)}
	for i := range d {
		axes, long := [][]float64(nil), make([]float64, d)
		for _, axis := range top.axes {
			axes, long[i] = append(axes, along(make([]float64, d), across, axis)), long[i]+float64(reach*math.Abs(axis[i]))
		}
		arms.Add(1/float64(d), top.free, append(axes, long))
	}
	return arms
}
