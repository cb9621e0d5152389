package population

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A particle is a value of the parameters, on the free scale, with its filter.
type particle[S any] struct {
	free     []float64
	logPrior float64
	// logLikelihoods has a value for each of the target's ends. None is NaN.
	logLikelihoods []float64
	carried        likelihood.Carried[S]
}

func newParticles[S any](count, dimension int) []particle[S] {
	return particlesIn[S](make([]float64, count*dimension), count)
}

// particlesIn returns particles whose parameters lie in free.
func particlesIn[S any](free []float64, count int) []particle[S] {
	particles, dimension := make([]particle[S], count), len(free)/count
	for i := range particles {
		particles[i].free = free[i*dimension:][:dimension]
	}
	return particles
}

func (p *particle[S]) copyFrom(other *particle[S]) {
	copy(p.free, other.free)
	p.logPrior, p.logLikelihoods = other.logPrior, append(p.logLikelihoods[:0], other.logLikelihoods...)
	p.carried.Clear()
	p.carried.Append(&other.carried)
}

// A group is the particles that are evaluated side by side.
type group[S any] [lanes]*particle[S]

// groupOf returns every stride-th particle from the first.
func groupOf[S any](particles []particle[S], first, stride int) (g group[S]) {
	for lane := range g {
		g[lane] = &particles[first+lane*stride]
	}
	return g
}

// A worker is what one goroutine needs to evaluate and move groups.
type worker[S any] struct {
	prior      ssm.Prior
	likelihood likelihood.Worker[S]
	rng        *random.Stream
	// key is that of the latest evaluation.
	key   random.Key
	tally *tally
	// guide is the sampler's. gains are as from guideGroup.
	guide evidence.Proposal
	gains [lanes]float64

	candidates                              group[S]
	from                                    [lanes]*likelihood.Carried[S]
	free, values, reported, logPriors, logs []float64
}

func newWorker[S any](prior ssm.Prior, likelihood likelihood.Worker[S]) *worker[S] {
	d := prior.Dimension()
	return &worker[S]{
		prior: prior, likelihood: likelihood, rng: random.NewLanes(lanes, random.Key{}),
		candidates: groupOf(newParticles[S](lanes, d), 0, 1),
		free:       bylane.Table(d, lanes), values: bylane.Table(d, lanes), reported: bylane.Table(len(prior.Names()), lanes),
		logPriors: bylane.Table(1, lanes),
	}
}

// A tally counts what has happened in one group of chains.
type tally struct {
	evaluated, invalid int
	// unusable counts the draws from the prior that floating point could not hold.
	unusable int
	// firstInvalid holds the values of the parameters at an invalid evaluation.
	firstInvalid []float64
	// outcomes are those of the last round of moves.
	outcomes move.Outcomes
}

// begin gives the worker the random streams of one task. A filter counts up from
// the Part that it is given.
func (w *worker[S]) begin(key random.Key, tally *tally) {
	w.rng.Reset(key)
	w.key, w.tally = key, tally
	w.key.Part = 0
}

// nextKey returns the key of a task of the sampler's own.
func (s *sampler[S]) nextKey() random.Key {
	s.rounds++
	return random.Key{Seed: s.options.Seed, Purpose: purpose.PopulationMoves, Block: s.rounds}
}

// eachGroup calls task for each group of chains, on all threads.
func (s *sampler[S]) eachGroup(task func(w *worker[S], firstChain int) error) error {
	first := s.nextKey()
	return parallel.Each(len(s.workers), len(s.tallies), func(worker, g int) error {
		w, key := s.workers[worker], first
		key.Chain = uint64(g * lanes)
		w.begin(key, &s.tallies[g])
		w.guide = s.guide
		return cmp.Or(task(w, g*lanes), s.ctx.Err())
	})
}

// eachParticle calls task for each group of particles, given the index of its first.
func (s *sampler[S]) eachParticle(task func(w *worker[S], g group[S], first int) error) error {
	return s.eachGroup(func(w *worker[S], firstChain int) error {
		for first := firstChain * chainLength; first < (firstChain+lanes)*chainLength; first += lanes {
			if err := task(w, groupOf(s.particles, first, 1), first); err != nil {
				return err
			}
		}
		return nil
	})
}

// constrain finds a group's values and log priors.
func (w *worker[S]) constrain(g group[S]) {
	for lane, p := range g {
		bylane.Set(w.free, lane, lanes, p.free)
	}
	w.prior.Constrain(w.values, w.logPriors, w.free)
	// A draw that underflows or overflows is put at the end of the range, where it would stand for all that lies beyond.
	for k, value := range w.values {
		if value > 0 && value < 0x1.01p-1022 || value > 0x1.ffp1023 {
			w.logPriors[k%lanes] = math.Inf(-1)
		}
	}
	// The model is not shown what its prior rules out, while there is anything else to show.
	stand := max(slices.IndexFunc(w.logPriors, possible), 0)
	for lane, p := range g {
		p.logPrior = w.logPriors[lane]
		for k := 0; !possible(p.logPrior) && k < len(w.values); k += lanes {
			w.values[k+lane] = w.values[k+stand]
		}
	}
	if w.guide != nil {
		w.guideGroup(g)
	}
}

func possible(logDensity float64) bool { return logDensity > math.Inf(-1) }

// valuesOf returns one lane's parameters, from the last constrain.
func (w *worker[S]) valuesOf(lane int) []float64 {
	return bylane.Append([]float64{}, w.values, lane, lanes)
}

// evaluate finds a group's likelihoods: afresh, or going on from their last end,
// which is the target's first. What their filters then carry is for keep to take.
func (w *worker[S]) evaluate(ctx context.Context, g group[S], target *target, goOn bool) error {
	const partsEach = 1 << 24
	w.constrain(g)
	w.key.Part += partsEach
	request := likelihood.Request[S]{Values: w.values, Ends: target.ends, Doublings: target.doublings, Key: w.key}
	if len(w.logs) < len(target.ends)*lanes {
		w.logs = bylane.Table(len(target.ends), lanes)
	}
	if goOn {
		for lane, p := range g {
			w.from[lane], w.logs[lane] = &p.carried, p.logLikelihoods[len(p.logLikelihoods)-1]
		}
		request.From = w.from[:]
	}
	if err := w.likelihood.Evaluate(ctx, w.logs[:len(target.ends)*lanes], request); err != nil {
		return err
	}
	for lane, p := range g {
		w.logs[(len(target.ends)-1)*lanes+lane] += w.gains[lane]
		alive := possible(p.logPrior)
		if goOn {
			alive = possible(p.logLikelihoods[len(p.logLikelihoods)-1])
		}
		w.read(p, lane, len(target.ends), alive)
		if !goOn {
			w.tally.evaluated++
		}
	}
	return nil
}

// read takes one lane's results. From the first that is not finite, all are zero likelihood.
func (w *worker[S]) read(p *particle[S], lane, ends int, alive bool) {
	p.logLikelihoods = p.logLikelihoods[:0]
	for k := range ends {
		value := w.logs[k*lanes+lane]
		if alive && !(value < math.Inf(1)) {
			w.tally.invalid++
			if w.tally.firstInvalid == nil {
				w.tally.firstInvalid = w.valuesOf(lane)
			}
		}
		alive = alive && kernel.IsFinite(value)
		if !alive {
			value = math.Inf(-1)
		}
		p.logLikelihoods = append(p.logLikelihoods, value)
	}
}

// keep gives a particle the filter of one lane of the last evaluation.
func (w *worker[S]) keep(p *particle[S], lane int) {
	p.carried.Clear()
	w.likelihood.Keep(&p.carried, lane)
}
