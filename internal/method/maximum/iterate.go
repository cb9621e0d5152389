package maximum

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/iterated"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const (
	// A swarm has as many particles as swarmCost allows, within these bounds. Filters of scouts take a rough look.
	fewestSwarm, mostSwarm, swarmCost, scouts = 500, 2000, 2e7, 100
	// mostNoise stands for that of filters that sometimes die.
	mostNoise = 5
	// mostWork is the relative variance of importance weights beyond which their tail cannot be trusted.
	mostWork = 10
)

// Cost counts the values that one particle computes over all the data.
func Cost[S any](model ssm.Model[S]) float64 {
	return float64(model.Steps()) * float64(max(model.Shape().Columns, 1))
}

func (p *Problem[S]) swarm() int {
	if p.options.Rough || p.options.Smooth != nil {
		return fewestSwarm
	}
	return int(min(max(swarmCost/Cost(p.model), fewestSwarm), mostSwarm))
}

// Approach runs iterated filtering from each start, and judges none of them.
func (p *Problem[S]) Approach(l *ledger.Ledger) ([]Start, error) {
	const defaultStarts = 8
	options := iterated.Options{Particles: p.swarm(), MostParticles: 2 * mostSwarm, Scales: p.spreads}
	if p.options.Posterior {
		options.LogPrior = func(points [][]float64) []float64 {
			_, logPriors := p.Constrain(points)
			return logPriors
		}
	}
	search := func(x []float64, key random.Key) (Start, error) {
		options := options
		options.Start = x
		if index := int(key.Chain); index < p.options.Local {
			const short = 0.2
			options.Scales = floats.ScaleTo(make([]float64, p.Dimension), short, p.spreads)
		}
		found, err := iterated.Run(l.Context(), p.members, options, key)
		return Start{X: found.X, SDs: found.SDs, Trace: found.Trace}, err
	}
	return p.runStarts(l, "iterated filtering", defaultStarts, p.Filtered(p.model, scouts), search)
}

// iterate is Search on an estimated likelihood.
func (p *Problem[S]) iterate(l *ledger.Ledger) (*Found, error) {
	approach := p.Approach
	if p.options.Smooth != nil {
		approach = p.approachBySampling
	}
	starts, err := approach(l)
	if err != nil {
		return nil, err
	}
	f := &Found{Starts: starts, Particles: p.swarm()}
	best, err := p.rank(l, f)
	if err != nil {
		return nil, err
	}
	return f, p.polish(l, f, best)
}

// rank tunes the filters at the start that looks best, and then judges all the starts by them.
func (p *Problem[S]) rank(l *ledger.Ledger, f *Found) (Start, error) {
	const replicates = 3
	f.X = slices.MaxFunc(f.Starts, func(a, b Start) int { return cmp.Compare(a.lately(), b.lately()) }).X
	if err := p.tune(l, f); err != nil {
		return Start{}, err
	}
	if p.options.Expect != nil {
		began := time.Now()
		_, _ = f.objective.Evaluate(l.Context(), [][]float64{f.X}, random.Key{}) // any error comes again
		p.options.Expect(time.Duration(float64(time.Since(began)) * max(f.noise*f.noise, 0.1)))
	}
	var ends [][]float64
	for _, start := range f.Starts {
		ends = append(ends, start.X)
	}
	scores, err := scoreAll(l, "judging the starts", f.objective, ends, replicates)
	if err != nil {
		return Start{}, err
	}
	for k := range f.Starts {
		f.Starts[k].Score = scores[k]
	}
	// A walk leaves each start about a standard error from the top, in every direction.
	d := float64(p.Dimension)
	return p.choose(l, f.Starts, d/2+math.Sqrt(2*d)+2*f.noise)
}

// Steered returns the model steered for a point, or nil if it cannot be.
func (p *Problem[S]) Steered(x []float64) ssm.Bayesian[S] {
	steerable, ok := p.model.(ssm.Steerable[S])
	if !ok {
		return nil
	}
	steered, _ := steerable.Steered(p.Values(x)).(ssm.Bayesian[S])
	return steered
}

// tune chooses the filters for the neighbourhood of f.X. Their variance falls in proportion to the particles,
// which are as many as keep it low, and more where they are cheap: a cost and a variance are weighed alike.
func (p *Problem[S]) tune(l *ledger.Ledger, f *Found) error {
	const phase, replicates, mostRounds, mostGrowth = "choosing the particles", 12, 5, 8
	const most, mostCost, worth, mostVariance = 200_000, 2e9, 4e6, 2.5
	f.Particles = cmp.Or(p.options.Particles, f.Particles)
	model, x := p.model, f.X
	estimator := func() ascent.Objective {
		if p.options.Smooth != nil {
			return p.sampled(l.Context(), x, f.Particles, nil)
		}
		return p.Filtered(model, f.Particles)
	}
	trial, err := score(l, phase, estimator(), f.X, replicates)
	if err == nil && p.options.Smooth != nil && !(float64(f.Particles)*trial.Noise*trial.Noise < mostWork) {
		return ErrPoorlySampled
	}
	if steered := p.Steered(f.X); err == nil && steered != nil && p.options.Smooth == nil {
		var other Score
		if other, err = score(l, phase, p.Filtered(steered, f.Particles), f.X, replicates); other.Noise < trial.Noise/1.5 {
			model, trial, f.Steered = steered, other, true
		}
	}
	for round := 1; err == nil; round++ {
		tried, cost := float64(f.Particles), Cost(model)
		f.Work = tried * trial.Noise * trial.Noise
		wanted := max(math.Sqrt(f.Work*worth/cost), f.Work/mostVariance/math.Sqrt(float64(len(p.members))), scouts)
		if p.options.Particles == 0 {
			f.Particles = int(min(wanted, mostGrowth*tried, most, max(mostCost/cost, fewestSwarm)))
		}
		f.objective, f.noise = estimator(), min(math.Sqrt(f.Work/float64(f.Particles)), mostNoise)
		if float64(f.Particles) < 3*tried || round == mostRounds {
			break
		}
		trial, err = score(l, phase, f.objective, f.X, replicates)
	}
	return err
}

// polish takes the best start to the top, and scores that.
func (p *Problem[S]) polish(l *ledger.Ledger, f *Found, best Start) (err error) {
	const replicates = 20
	calm := 2
	if p.options.Rough {
		calm = 1
	}
	// Importance sampling divides by the prior, whose rounding would pass for a dependence.
	if f.Read, err = p.findRead(l, p.Filtered(p.model, max(scouts, f.Particles/8)), best.X); err != nil {
		return err
	}
	scales := ascent.Pick(p.scales, f.Read)
	read, options := f.objective.Restricted(best.X, f.Read), ascent.PolishOptions{Noise: f.noise, Scales: scales, Calm: calm}
	guess, err := ascent.Axes(l, read, ascent.Pick(best.X, f.Read), ascent.Pick(best.SDs, f.Read), options)
	if err != nil {
		return err
	}
	polished, err := ascent.Polish(l, read, guess, options)
	if err != nil {
		return err
	}
	f.X, f.Quadratic = ascent.Put(best.X, f.Read, polished.Centre), polished.Quadratic
	if f.Score, err = score(l, "scoring", f.objective, f.X, replicates); err != nil {
		return err
	}
	// The best start's score is the highest of several noisy ones.
	f.Settled = polished.Settled && f.Score.Value > best.Score.Value-0.5-2*f.noise
	f.Work = float64(f.Particles) * (f.noise*f.noise + 2*f.Score.Noise*f.Score.Noise) / 3
	if p.options.Posterior {
		f.Inside = f.Read
		return nil
	}
	if err := p.findEdges(l, f, func(k int) bool { return polished.Flat[k] || polished.SD(k) > scales[k]/3 }, replicates/4); err != nil {
		return err
	}
	for _, row := range slices.Backward(f.Edge) {
		k, _ := slices.BinarySearch(f.Read, row)
		f.Quadratic = f.Quadratic.Given(k, f.X[row])
	}
	return nil
}
