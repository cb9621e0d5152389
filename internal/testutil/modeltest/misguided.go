package modeltest

import (
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Misguided returns the model, which must not be Guided, with an ssm.Proposal
// that is too wide and leans too far towards the observation.
func (m LinearGaussian) Misguided() ssm.OneByOne[float64] {
	law := func(t int, previous float64) (centre, sd float64) {
		return 0.6*m.mean(t, previous) + 0.4*m.Y[t], 1.4 * m.stateSD(t)
	}
	next := func(t int, previous float64, rng *random.Stream) float64 {
		centre, sd := law(t, previous)
		return centre + sd*rng.Normal()
	}
	logNext := func(t int, previous, x float64) float64 {
		centre, sd := law(t, previous)
		return LogNormal(x, centre, sd)
	}
	model := m.OneByOne()
	model.LogFirst = func(x float64) float64 { return LogNormal(x, m.InitialMean, m.InitialSD) }
	model.Proposal = &ssm.Proposal[float64]{
		Next: next, LogNext: logNext,
		First:    func(rng *random.Stream) float64 { return next(0, 0, rng) },
		LogFirst: func(x float64) float64 { return logNext(0, 0, x) },
	}
	return model
}
