package initial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// vast is a distance on the free scale that only a vague prior spans.
const vast = 100

// A candidate is a point on the free scale with its log posterior density.
type candidate struct {
	free  []float64
	score float64
}

// A search anneals a population by differential evolution (ter Braak, 2006).
// Nobody is resampled: a laggard jumps towards the nearest leader, so that each
// mode keeps about its share of the population.
type search struct {
	Problem
	ctx  context.Context
	pins []pin
	key  random.Key
	// draws has Lanes lanes, and rng one.
	draws, rng *random.Stream

	// population is in order of falling score.
	population []candidate
	spread     []float64
	// gap is how far below the best a draw from the posterior may well score.
	gap float64

	free, values, logPrior, logLikelihood []float64
	judged                                int
	firstFailure                          error
}

func newSearch(ctx context.Context, problem Problem, pins []pin, key random.Key) *search {
	// Chains that run alone have searches whose lanes overlap; Part keeps them apart.
	key.Part = 1<<32 + key.Chain
	d := problem.Prior.Dimension()
	s := &search{
		Problem: problem, ctx: ctx, pins: pins, key: key, draws: random.NewLanes(Lanes, key),
		spread: make([]float64, d), gap: float64(4 + d),
		free: bylane.Table(d, Lanes), values: bylane.Table(d, Lanes),
		logPrior: bylane.Table(1, Lanes), logLikelihood: bylane.Table(1, Lanes),
	}
	s.key.Block++
	s.rng = random.NewLanes(1, s.key)
	return s
}

func (s *search) run() error {
	d := len(s.spread)
	if err := s.populate(min(32+8*(d/3), 96)); err != nil {
		return err
	}
	// The search ends when the population has stopped climbing.
	patience, most := min(3+d/2, 12), min(100+20*d, 400)
	most = min(most, cmp.Or(s.MostRounds, most))
	var heights []float64
	for round := 0; round < most && len(s.pins) < d; round++ {
		heights = append(heights, (s.population[0].score+s.median())/2)
		wait := patience
		if s.median() < s.population[0].score-s.gap {
			wait *= 2
		}
		if slices.Max(s.spread) > vast {
			wait *= 4 // it may be on a plateau, and have yet to find the edge
		}
		if round >= wait && heights[round]-heights[round-wait] < s.gap/3 {
			break
		}
		if err := s.evolve(); err != nil {
			return err
		}
	}
	return nil
}

// populate draws candidates until enough have a positive density.
func (s *search) populate(size int) error {
	const mostTries, triesBeforeRefining = 1 << 14, 256
	refiner, _ := s.Likelihood.(Refiner)
	for tries, refined := 0, 0; len(s.population) < size && tries < mostTries; tries += Lanes {
		// A few are enough to go on with, where they are so hard to come by.
		if len(s.population) >= 2 && s.judged >= 16*size {
			break
		}
		if refiner != nil && len(s.population) == 0 && s.judged >= refined+triesBeforeRefining {
			refined = s.judged
			if !refiner.Refine() {
				break
			}
		}
		fresh := s.scatter(tries > 0)
		if err := s.judge(fresh); err != nil {
			return err
		}
		s.population = append(s.population, slices.DeleteFunc(fresh, func(c candidate) bool { return !kernel.IsFinite(c.score) })...)
	}
	if len(s.population) == 0 {
		return s.failure()
	}
	for k := 0; len(s.population) < size; k++ {
		s.population = append(s.population, s.population[k])
	}
	s.rank()
	return nil
}

// scatter draws from the prior. As a vague one may give nothing usable, some
// lanes may instead be drawn near zero, or at any order of magnitude between.
func (s *search) scatter(hedge bool) []candidate {
	s.Prior.Draw(s.free, s.draws)
	fresh := make([]candidate, Lanes)
	for lane := range fresh {
		free := make([]float64, len(s.spread))
		for i := range free {
			free[i] = s.free[i*Lanes+lane]
			near := 4*s.rng.Uniform() - 2
			if !kernel.IsFinite(free[i]) || hedge && lane == 0 {
				free[i] = near
			} else if hedge && lane <= 2 && math.Abs(free[i]) > 2 {
				free[i] = s.shrink(free[i])
			}
		}
		fresh[lane].free = free
	}
	return fresh
}

// shrink returns a number of any order of magnitude from 1 to that of value.
func (s *search) shrink(value float64) float64 {
	return math.Copysign(kernel.Exp(s.rng.Uniform()*kernel.Log(math.Abs(value))), value)
}

// judge scores candidates. The likelihood sees only those that the prior allows.
func (s *search) judge(candidates []candidate) error {
	var allowed []*candidate
	for chunk := range slices.Chunk(candidates, Lanes) {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		s.load(func(lane int) *candidate { return &chunk[lane%len(chunk)] })
		for lane := range chunk {
			c := &chunk[lane]
			for _, p := range s.pins {
				c.free[p.row] = s.free[p.row*Lanes+lane]
			}
			c.score = s.logPrior[lane]
			if kernel.IsFinite(c.score) {
				allowed = append(allowed, c)
			}
		}
	}
	for chunk := range slices.Chunk(allowed, Lanes) {
		s.load(func(lane int) *candidate { return chunk[lane%len(chunk)] })
		s.key.Block++
		if err := cmp.Or(s.ctx.Err(), s.Likelihood.Evaluate(s.ctx, s.logLikelihood, s.values, s.key)); err != nil {
			return err
		}
		s.judged += len(chunk)
		for lane, c := range chunk {
			c.score += s.logLikelihood[lane]
			if kernel.IsFinite(c.score) {
				continue
			}
			c.score = math.Inf(-1)
			if s.firstFailure == nil {
				s.firstFailure = fmt.Errorf("with %s, %w", Describe(s.Prior, s.values, lane, Lanes), s.Likelihood.Err(lane))
			}
		}
	}
	return nil
}

// load fills the tables from a candidate for each lane, and applies the pins.
func (s *search) load(at func(lane int) *candidate) {
	for lane := range Lanes {
		bylane.Set(s.free, lane, Lanes, at(lane).free)
	}
	s.Prior.Constrain(s.values, s.logPrior, s.free)
	// One at a time, as a parameter's range may depend on those before it.
	for _, p := range s.pins {
		copy(s.values[p.row*Lanes:], slices.Repeat([]float64{p.value}, Lanes))
		freed := make([]float64, len(s.free))
		s.Prior.Free(freed, s.values)
		copy(s.free[p.row*Lanes:][:Lanes], freed[p.row*Lanes:])
		s.Prior.Constrain(s.values, s.logPrior, s.free)
	}
}

// rank sorts the population, and measures the spread of its better half.
func (s *search) rank() {
	slices.SortStableFunc(s.population, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	values := make([]float64, len(s.population)/2)
	for i := range s.spread {
		for k := range values {
			values[k] = s.population[k].free[i]
		}
		slices.Sort(values)
		s.spread[i] = values[len(values)*3/4] - values[len(values)/4]
	}
}

// evolve offers every candidate one move.
func (s *search) evolve() error {
	best, median := s.population[0].score, s.median()
	offers, leaders := make([]candidate, len(s.population)), 0
	for k, c := range s.population {
		for leaders < len(s.population)/2 && s.population[leaders].score > c.score+s.gap {
			leaders++
		}
		if c.score <= median && leaders > 0 {
			c = slices.MinFunc(s.population[:leaders], func(a, b candidate) int { return cmp.Compare(s.distance(a, c), s.distance(b, c)) })
		}
		offers[k].free = s.perturb(c.free)
	}
	if err := s.judge(offers); err != nil {
		return err
	}
	for k, offer := range offers {
		// Those far behind are kept hot, to roam, while the best keep their ground.
		temperature := max(1, (best-max(median, s.population[k].score))/(8*s.gap))
		if offer.score-s.population[k].score > temperature*kernel.Log(s.rng.Uniform()) {
			s.population[k] = offer
		}
	}
	s.rank()
	return nil
}

func (s *search) median() float64 { return s.population[len(s.population)/2].score }

// perturb adds a random multiple of the difference of two candidates, to all
// coordinates or to a few, and a little noise so that copies part. Now and then
// it rescales one coordinate instead, which owes nothing to the population and
// so frees one that has shrunk too soon.
func (s *search) perturb(from []float64) []float64 {
	pick := func(n int) int { return int(s.rng.Uniform() * float64(n)) }
	free, size, d := slices.Clone(from), len(s.population), len(from)
	if i := pick(d); pick(4) == 0 {
		if math.Abs(free[i]) > vast && pick(2) == 0 {
			free[i] = math.Copysign(s.shrink(free[i]), s.rng.Normal()) // a plateau may end beyond zero
		}
		free[i] += float64((1 + math.Abs(free[i])) * kernel.Exp(1-6*s.rng.Uniform()) * s.rng.Normal())
		return free
	}
	a, b := s.population[pick(size)].free, s.population[pick(size)].free
	multiple, all, one := kernel.Exp(s.rng.Normal()-0.7), pick(2) == 0, pick(d)
	for i := range free {
		if all || i == one || pick(d) == 0 {
			free[i] += float64(multiple*(a[i]-b[i])) + float64(cmp.Or(s.spread[i], 1)/20*s.rng.Normal())
		}
	}
	return free
}

func (s *search) distance(a, b candidate) (squares float64) {
	for i, spread := range s.spread {
		if spread > 0 {
			squares += float64((a.free[i] - b.free[i]) / spread * (a.free[i] - b.free[i]) / spread)
		}
	}
	return squares
}

// choose returns plausible candidates, each as far as can be from those before it.
func (s *search) choose(count int) []candidate {
	plausible := count
	for plausible < len(s.population) && s.population[plausible].score > s.population[0].score-s.gap {
		plausible++
	}
	chosen := []candidate{s.population[int(s.rng.Uniform()*float64(plausible))]}
	nearest := func(c candidate) float64 {
		least := math.Inf(1)
		for _, other := range chosen {
			least = min(least, s.distance(c, other))
		}
		return least
	}
	byNearest := func(a, b candidate) int { return cmp.Compare(nearest(a), nearest(b)) }
	for len(chosen) < count {
		chosen = append(chosen, slices.MaxFunc(s.population[:plausible], byNearest))
	}
	return chosen
}
