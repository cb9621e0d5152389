package maximum

import (
	"cmp"
	"errors"
	"math"
	"slices"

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
	// A search makes as many passes as searchCost allows, within these bounds, and more if it needs them.
	// Selection is shared among a series' parameters, so many of them take passesEach, up to twice the most.
	fewestPasses, mostPasses, passesEach, searchCost = 16, 24, 3, 5e7
	// Filters that compute roundCost values in all are too cheap to be worth saving.
	roundCost = 1e8
	// mostBurden is what the particles are chosen to bear: see Score.burden.
	mostBurden = 2.5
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

// affordable returns the number of filters that are not worth saving.
func (p *Problem[S]) affordable(f *Found) int {
	return int(roundCost / (Cost(p.model) * float64(f.Particles)))
}

// replicates returns more of them where they are cheap.
func (p *Problem[S]) replicates(f *Found, fewest, most int) int {
	return min(max(p.affordable(f)/4, fewest), most)
}

// Approach runs iterated filtering from each start, and judges none of them.
func (p *Problem[S]) Approach(l *ledger.Ledger) ([]Start, error) {
	const defaultStarts = 8
	options, cost := iterated.Options{Particles: p.swarm(), Scales: p.spreads}, Cost(p.model)
	options.Passes = int(min(max(searchCost/(cost*float64(options.Particles)), fewestPasses), mostPasses))
	for _, member := range p.members {
		if !p.options.Rough {
			options.Passes = max(options.Passes, min(passesEach*len(member.Rows), 2*mostPasses))
		}
	}
	largest := int(min(2*searchCost/(cost*float64(options.Passes)), 2*mostSwarm))
	options.MostParticles = max(largest, 2*options.Particles, p.options.Particles)
	if p.options.Posterior {
		options.LogPrior = func(points [][]float64) []float64 {
			_, logPriors := p.Constrain(points)
			return logPriors
		}
	}
	search := func(index int, x []float64, key random.Key) (Start, error) {
		options := options
		options.Start = x
		if index < p.options.Local {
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
	if errors.Is(err, ErrPoorlySampled) && p.options.FallBack {
		// The climbs' ends stay, as an approximation that is too poor to judge by may still have found the highest hill.
		p.options.Smooth = nil
		if starts, err = p.Approach(l); err == nil {
			f = &Found{Starts: append(f.Starts, starts...), Particles: p.swarm(), FellBack: true}
			best, err = p.rank(l, f)
		}
	}
	if err != nil {
		return nil, err
	}
	// Importance sampling divides by the prior, whose rounding would pass for a dependence.
	if f.Read, err = p.findRead(l, p.Filtered(p.model, max(scouts, f.Particles/8)), best.X); err != nil {
		return nil, err
	}
	return f, p.summit(l, f, best)
}

// rank tunes the filters at the start that looks best, and then judges all the starts by them.
func (p *Problem[S]) rank(l *ledger.Ledger, f *Found) (Start, error) {
	f.X = slices.MaxFunc(f.Starts, func(a, b Start) int { return cmp.Compare(a.lately(), b.lately()) }).X
	if err := p.tune(l, f); err != nil {
		return Start{}, err
	}
	var ends [][]float64
	replicates := p.replicates(f, 2, 3)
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
	best, err := p.choose(l, f.Starts, p.margin(f))
	if err != nil {
		return best, err
	}
	// The starts near the top tell of the noise too. The tuning counts for ten degrees of freedom.
	squares, freedom := 10*f.noise*f.noise, 10.
	for _, start := range f.Starts {
		if noise := min(start.Score.Noise, mostNoise); start.Agrees {
			squares, freedom = squares+float64(replicates-1)*noise*noise, freedom+float64(replicates-1)
		}
	}
	f.noise = math.Sqrt(squares / freedom)
	return p.choose(l, f.Starts, p.margin(f))
}

// margin is how far below the top a start may seem to be. A walk leaves it about a standard error away, in every direction.
func (p *Problem[S]) margin(f *Found) float64 {
	d := float64(p.Dimension)
	return d/2 + math.Sqrt(2*d) + 2*f.noise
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

// estimator returns the objective with no steering, given a number of particles. Importance sampling is best near x.
func (p *Problem[S]) estimator(l *ledger.Ledger, x []float64) func(particles int) ascent.Objective {
	const mostStretches = 256
	stretches := min(p.model.Steps(), mostStretches)
	if len(p.members) > 1 { // a panel is in parts already, and each has a quadratic of its own
		stretches = 1
	}
	return func(particles int) ascent.Objective {
		if p.options.Smooth != nil {
			return p.sampled(l.Context(), x, particles, nil)
		}
		return p.filtered(p.model, particles, stretches)
	}
}

// tune chooses the filters for the neighbourhood of f.X.
func (p *Problem[S]) tune(l *ledger.Ledger, f *Found) error {
	const phase, mostRounds = "choosing the particles", 6
	f.Particles = cmp.Or(p.options.Particles, f.Particles)
	f.estimator = p.estimator(l, f.X)
	replicates := p.replicates(f, 8, 12)
	trial, err := score(l, phase, f.estimator(f.Particles), f.X, replicates)
	if err == nil && p.options.Smooth != nil && !(float64(f.Particles)*trial.Noise*trial.Noise < mostWork) {
		return ErrPoorlySampled
	}
	if err == nil && p.options.Smooth == nil && p.Steered(f.X) != nil {
		var other Score
		if other, err = score(l, phase, p.steered(f.Particles), f.X, replicates); other.Noise < trial.Noise/1.5 {
			f.estimator, trial, f.Steered = p.steered, other, true
		}
	}
	for round := 1; err == nil; round++ {
		if growth := p.resize(f, trial); growth < 3 || round == mostRounds {
			break
		}
		trial, err = score(l, phase, f.objective, f.X, p.replicates(f, 8, 12))
	}
	return err
}

// resize chooses the particles from a trial of the present ones, and returns their ratio to those. The variance falls in proportion
// to the particles, which are as many as keep it low, and more where they are cheap: a cost and a variance are weighed alike.
func (p *Problem[S]) resize(f *Found, trial Score) (growth float64) {
	const worth = 4e6
	tried := f.Particles
	f.Work = float64(tried) * trial.Noise * trial.Noise
	f.Particles = p.allowed(tried, max(math.Sqrt(f.Work*worth/Cost(p.model)), float64(tried)*trial.burden()/mostBurden, scouts))
	f.objective, f.noise = f.estimator(f.Particles), min(math.Sqrt(f.Work/float64(f.Particles)), mostNoise)
	return float64(f.Particles) / float64(tried)
}

// allowed returns the nearest to the particles that are wanted, after a trial of some.
func (p *Problem[S]) allowed(tried int, wanted float64) int {
	const mostGrowth, most, mostCost = 4, 200_000, 2e9
	return cmp.Or(p.options.Particles, int(min(wanted, float64(mostGrowth*tried), most, max(mostCost/Cost(p.model), fewestSwarm))))
}
