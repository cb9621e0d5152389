package modeltest

import (
	"math"

	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// LinearGaussian is a scalar linear-Gaussian model with its data, as a vector
// model that caches each particle's next mean.
type LinearGaussian struct {
	kalmantest.Scalar
	// Y holds the observations; NaN is a missing one.
	Y []float64
	// Guided uses the locally optimal proposal, which has a pair potential.
	Guided bool
}

// NewLinearGaussian returns a stationary autoregression of coefficient 0.9,
// with unit noises and fixed simulated data.
func NewLinearGaussian(times int, guided bool) LinearGaussian {
	m := LinearGaussian{Scalar: kalmantest.Scalar{InitialSD: 1 / math.Sqrt(0.19), Phi: 0.9, StateSD: 1, ObservationSD: 1}, Guided: guided}
	rng, x := random.New(1), 0.
	for t := range times {
		x = m.mean(t, x) + m.stateSD(t)*rng.Normal()
		m.Y = append(m.Y, x+m.ObservationSD*rng.Normal())
	}
	return m
}

// Exact returns the Kalman filter's and smoother's answers.
func (m LinearGaussian) Exact() kalmantest.Solution { return m.Solve(m.Y) }

// PosteriorSampler returns a function that fills a path of any number of lanes
// with exact draws from the posterior.
func (m LinearGaussian) PosteriorSampler() func(path ssm.States[float64], rng *random.Stream) {
	filtered := m.Exact().Filtered
	means, variances := filtered.Means(0), filtered.Variances(0)
	return func(path ssm.States[float64], rng *random.Stream) {
		x, lanes := path.Column(0), rng.Lanes()
		for k, noise := len(x)-1, rng.Normals(len(x)); k >= 0; k-- {
			t := k / lanes
			mean, variance := means[t], variances[t]
			if t+1 < len(m.Y) {
				gain := m.Phi * variance / (m.Phi*m.Phi*variance + m.StateSD*m.StateSD)
				mean, variance = mean+gain*(x[k+lanes]-m.mean(t+1, mean)), variance*(1-gain*m.Phi)
			}
			x[k] = mean + math.Sqrt(variance)*noise[k]
		}
	}
}

func (m *LinearGaussian) mean(t int, previous float64) float64 {
	switch {
	case t == 0:
		return m.InitialMean
	case t < len(m.Inputs):
		return m.Phi*previous + m.Intercept + m.Inputs[t]
	}
	return m.Phi*previous + m.Intercept
}

func (m *LinearGaussian) stateSD(t int) float64 {
	if t == 0 {
		return m.InitialSD
	}
	return m.StateSD
}

// proposal returns the law of x[t], given its mean under the model.
func (m *LinearGaussian) proposal(t int, mean float64) (centre, sd float64) {
	sd = m.stateSD(t)
	if !m.Guided || math.IsNaN(m.Y[t]) {
		return mean, sd
	}
	gain := sd * sd / (sd*sd + m.ObservationSD*m.ObservationSD)
	return mean + gain*(m.Y[t]-mean), sd * math.Sqrt(1-gain)
}

// logPotential is the log density of y[t] given x[t] or, if Guided, given the
// mean of x[t].
func (m *LinearGaussian) logPotential(t int, given float64) float64 {
	switch {
	case math.IsNaN(m.Y[t]):
		return 0
	case m.Guided:
		return LogNormal(m.Y[t], given, math.Hypot(m.stateSD(t), m.ObservationSD))
	}
	return LogNormal(m.Y[t], given, m.ObservationSD)
}

// LogNormal returns the log density of a normal distribution.
func LogNormal(x, mean, sd float64) float64 {
	z := (x - mean) / sd
	return -z*z/2 - math.Log(sd*math.Sqrt2*math.SqrtPi)
}

// OneByOne returns the same model, written for one particle at a time.
func (m LinearGaussian) OneByOne() ssm.OneByOne[float64] {
	next := func(t int, previous float64, rng *random.Stream) float64 {
		centre, sd := m.proposal(t, m.mean(t, previous))
		return centre + sd*rng.Normal()
	}
	model := ssm.OneByOne[float64]{
		Times: len(m.Y), Next: next, LogPotential: m.logPotential,
		First: func(rng *random.Stream) float64 { return next(0, 0, rng) },
		LogTransition: func(t int, previous, x float64) float64 {
			centre, sd := m.proposal(t, m.mean(t, previous))
			return LogNormal(x, centre, sd)
		},
	}
	if m.Guided {
		model.LogPairPotential = func(t int, previous, _ float64) float64 { return m.logPotential(t, m.mean(t, previous)) }
		model.LogPotential = func(t int, _ float64) float64 {
			if t > 0 {
				return 0
			}
			return m.logPotential(0, m.InitialMean)
		}
	}
	return model
}

const stateColumn, nextMeanColumn = 0, 1

// Steps implements ssm.Model.
func (m LinearGaussian) Steps() int { return len(m.Y) }

// Shape implements ssm.Model.
func (m LinearGaussian) Shape() ssm.Shape {
	return ssm.Shape{Columns: 1, Cached: 1, Inherited: []int{nextMeanColumn}, PairPotential: m.Guided}
}

// Batch implements ssm.Model. The batch is an ssm.TransitionDensity.
func (m LinearGaussian) Batch(lanes int) ssm.Batch[float64] { return &gaussianBatch{m, lanes} }

type gaussianBatch struct {
	LinearGaussian
	lanes int
}

func (b *gaussianBatch) inheritedMean(step *ssm.Step[float64], k int) float64 {
	if step.Time == 0 {
		return b.InitialMean
	}
	return step.Parents.Column(nextMeanColumn)[k]
}

func (b *gaussianBatch) Move(step *ssm.Step[float64], rng *random.Stream) {
	states := step.States.Column(stateColumn)
	for k, noise := range rng.Normals(len(states)) {
		centre, sd := b.proposal(step.Time, b.inheritedMean(step, k))
		states[k] = centre + sd*noise
	}
}

func (b *gaussianBatch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	nextMeans := step.States.Column(nextMeanColumn)
	for k, given := range step.States.Column(stateColumn) {
		nextMeans[k] = b.mean(step.Time+1, given)
		if b.Guided {
			given = b.inheritedMean(step, k)
		}
		logPotentials[k] = b.logPotential(step.Time, given)
	}
}

// Join is the same under either proposal: its density times its potential is the model's.
func (b *gaussianBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	next := path.Column(stateColumn)[t*b.lanes:]
	for k, mean := range previous.Column(nextMeanColumn) {
		z := (next[k&(b.lanes-1)] - mean) / b.StateSD
		out[k] = logWeights[k] - z*z/2
	}
}
