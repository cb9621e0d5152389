// Package iterated is iterated filtering (IF2: Ionides, Nguyen, Atchade, Stoev and King, 2015).
// Each particle has parameters of its own, which take a random walk that shrinks from pass to
// pass. A panel's series are filtered in turn, and each resamples only the parameters that it
// reads (Breto, Ionides and King, 2020, with the others' left as they are).
package iterated

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// Options describe a search on the free scale.
type Options struct {
	// Particles double, as far as MostParticles, whenever a pass falls well below the one before.
	// Too few lose the data at surprising times, and then drift away from the maximum.
	Particles, MostParticles int
	// Passes is the least number, from 12 to 48.
	Passes int
	// Scales are the standard deviations of each parameter's walk over the first pass.
	Start, Scales []float64
	// LogPrior, if set, weighs the particles once in each pass, so that they seek the posterior's mode.
	LogPrior func(points [][]float64) []float64
}

// A Result is where a search ended.
type Result struct {
	// X is the swarm's mean over the last passes, and SDs are rough standard errors.
	X, SDs []float64
	// Trace has the log-likelihood of each pass. The walk bears on it, so it cannot judge X.
	Trace []float64
}

// moments are the sums of a parameter's mean and variance over the swarm, at some times.
type moments struct{ count, mean, variance float64 }

func (m *moments) add(values, weights []float64) {
	mean, variance := stat.PopMeanVariance(values, weights)
	m.count, m.mean, m.variance = m.count+1, m.mean+mean, m.variance+max(variance, 0)
}

// The passes go on, up to mostPasses, while some walk is far wider than its swarm; and up to mostTravelling
// or Options.Passes, while some parameter keeps moving one way. The last few are averaged.
const mostTravelling, mostPasses, averaged = 24, 80, 6

// A course follows the mean of a parameter from pass to pass.
type course struct {
	last float64
	// run counts the latest passes that moved it one way, each by more than the swarm's width. Its sign is that way.
	run float64
}

func (c *course) moveTo(mean, width float64) {
	way := math.Copysign(1, mean-c.last)
	if c.run*way < 0 {
		c.run = 0
	}
	if c.run += way; math.Abs(mean-c.last) < width {
		c.run = 0
	}
	c.last = mean
}

// travels says that the parameter has yet to arrive, so that to cool its walk would strand it.
func (c *course) travels() bool { return math.Abs(c.run) >= 3 }

// Run searches from one start.
//
// A walk of variance Q over a pass leaves a swarm of variance about sqrt(Q V), where V is the
// estimate's own. Each walk cools until it is a few standard errors wide, which that shows, and then at half the rate.
func Run[S any](ctx context.Context, series []panel.Member[S], options Options, key random.Key) (Result, error) {
	const coolEnough, tooWide = 1.5, 6
	travelling := max(mostTravelling, options.Passes)
	// Fewer passes cool sooner, but not as far: a cold walk would keep the errors that it had no time to lose.
	cooling := math.Pow(0.85, math.Sqrt(18/float64(options.Passes-averaged)))
	d, particles := len(options.Start), kernel.Padded(options.Particles)
	passes, err := newPasses(series, particles)
	if err != nil {
		return Result{}, err
	}
	walked := make([]float64, d) // the steps of each parameter's walk in a pass
	for _, p := range passes {
		for k, row := range p.rows {
			if walked[row]++; !p.initial[k] {
				walked[row] += float64(p.steps - 1)
			}
		}
	}
	rng, swarm, walks := random.NewLanes(1, key), make([][]float64, d), make([]float64, d)
	courses := make([]course, d)
	for row := range swarm {
		swarm[row], walks[row], courses[row].last = make([]float64, particles), options.Scales[row], options.Start[row]
		floats.AddScaled(swarm[row], walks[row]/2, rng.Normals(particles))
		floats.AddConst(options.Start[row], swarm[row])
	}
	result := Result{X: make([]float64, d), SDs: make([]float64, d)}
	for left := averaged; left > 0; {
		if options.LogPrior != nil {
			weighByPrior(swarm, options.LogPrior, rng)
		}
		seen, logLikelihood := make([]moments, d), 0.0
		for _, p := range passes {
			for k, row := range p.rows {
				p.sds[k] = walks[row] / math.Sqrt(walked[row])
			}
			key.Part += 2
			term, err := p.run(ctx, swarm, seen, key)
			if err != nil {
				return Result{}, err
			}
			logLikelihood += term
		}
		result.Trace = append(result.Trace, logLikelihood)
		if hasFallen(result.Trace, len(series)) && particles <= kernel.Padded(options.MostParticles/2) {
			particles *= 2
			for row, column := range swarm {
				swarm[row] = append(column, column...)
			}
			if passes, err = newPasses(series, particles); err != nil {
				return Result{}, err
			}
		}
		cool := len(result.Trace) > options.Passes-averaged
		for row, m := range seen {
			width := math.Sqrt(m.variance / m.count)
			courses[row].moveTo(m.mean/m.count, width)
			cool = cool && (walks[row] < tooWide*width || walked[row] <= float64(len(passes)))
			cool = cool && !(courses[row].travels() && len(result.Trace) <= travelling)
		}
		if !cool && left == averaged && len(result.Trace) <= mostPasses-averaged {
			for row, m := range seen {
				if !courses[row].travels() || len(result.Trace) > travelling {
					// Along a ridge the swarm is wide whatever the walk, which must cool all the same.
					wanted := coolEnough * math.Sqrt(m.variance/m.count)
					walks[row] *= min(max(wanted/walks[row], cooling), math.Sqrt(cooling))
				}
			}
			continue
		}
		for row, m := range seen {
			result.X[row] += m.mean / m.count / averaged
			result.SDs[row] += min(max(m.variance/m.count/walks[row], walks[row]/tooWide/tooWide), options.Scales[row]) / averaged
		}
		left--
	}
	return result, nil
}

func newPasses[S any](series []panel.Member[S], particles int) (passes []*pass[S], err error) {
	passes = make([]*pass[S], len(series))
	for g := 0; g < len(series) && err == nil; g++ {
		passes[g], err = newPass(series[g], particles)
	}
	return passes, err
}

// hasFallen ignores the first passes, whose wide walks may fit the data better than any fixed parameters do.
func hasFallen(trace []float64, series int) bool {
	const wild, fall = 4, 15
	last := len(trace) - 1
	return last > wild && trace[last] < trace[last-1]-fall*math.Sqrt(float64(series))
}

// weighByPrior resamples a swarm by the prior's density.
func weighByPrior(swarm [][]float64, logPrior func([][]float64) []float64, rng *random.Stream) {
	points := make([][]float64, len(swarm[0]))
	for i := range points {
		for _, column := range swarm {
			points[i] = append(points[i], column[i])
		}
	}
	shares, logSum := importance.Normalise(logPrior(points))
	if math.IsInf(logSum, 0) {
		return
	}
	for i, parent := range importance.Resample(shares, len(points), rng.Uniform()) {
		for row, column := range swarm {
			column[i] = points[parent][row]
		}
	}
}
