package population

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A target is the prior, times the likelihood of the first ends[at-1] rows, times
// that of the further rows up to ends[at] to the power beta.
//
// Particles know their likelihoods up to the last of the ends, some rows ahead,
// which spreads the cost of taking up a filter over those rows. The target does
// not read them, so they are as independent of it as if they were yet to be run.
type target struct {
	ends      []int
	at        int
	beta      float64
	doublings []int
}

func (t *target) rows() int { return t.ends[t.at] }

// tempered returns the log of the target over the prior, given a particle's log-likelihoods.
func (t *target) tempered(logLikelihoods []float64) float64 {
	before, after := logLikelihoods[t.at-1], logLikelihoods[t.at]
	if t.beta == 1 || !possible(after) {
		return after
	}
	return before + float64(t.beta*(after-before))
}

// A sampler is the ssm.Model of its targets, and that model's one Batch. A state is the index of a particle.

func (s *sampler[S]) Steps() int               { return math.MaxInt }
func (s *sampler[S]) Shape() ssm.Shape         { return ssm.Shape{Columns: 1, Together: true} }
func (s *sampler[S]) Batch(int) ssm.Batch[int] { return s }

// Move draws the particles from the prior, or renews them after a resampling.
// Otherwise they stay where they are.
func (s *sampler[S]) Move(step *ssm.Step[int], rng *random.Stream) {
	switch {
	case step.Time == 0:
		s.drawFromPrior()
	case s.resampling:
		s.err = s.renew(step.Parents.Column(0), rng)
	}
	if step.Time == 0 || s.resampling {
		s.describeParticles()
	}
	states := step.States.Column(0)
	for i := range states {
		states[i] = i
	}
}

func (s *sampler[S]) drawFromPrior() {
	_ = s.eachGroup(func(w *worker[S], firstChain int) error {
		rng := random.NewLanes(lanes, random.Key{Seed: s.options.Seed, Purpose: purpose.PopulationPrior, Chain: uint64(firstChain)})
		for link := range chainLength {
			w.prior.Draw(w.free, rng)
			g := groupOf(s.particles, firstChain*chainLength+link, chainLength)
			for k, value := range w.free {
				g[k%lanes].free[k/lanes] = value
			}
			for lane, p := range g {
				if w.guide != nil && link%2 == 0 {
					w.guide.Draw(p.free, w.candidates[lane].free, w.rng.Lane(lane))
				}
			}
			w.constrain(g)
			for _, p := range g {
				if !possible(p.logPrior) {
					w.tally.unusable++
				}
			}
		}
		return nil
	})
}

// Weigh chooses the next target, and weighs the particles by its ratio to the last.
func (s *sampler[S]) Weigh(step *ssm.Step[int], logPotentials []float64) {
	clear(logPotentials)
	if s.resampling {
		copy(logPotentials, s.logWeights)
	}
	if s.err != nil || s.finished() {
		return
	}
	t := &s.target
	if step.Time == 0 || t.beta == 1 {
		s.err = s.nextRows()
		if s.err != nil {
			return
		}
	}
	for i := range s.particles {
		p := &s.particles[i]
		s.increments[i] = p.logLikelihoods[t.at]
		if possible(s.increments[i]) {
			s.increments[i] -= p.logLikelihoods[t.at-1]
		}
	}
	beta := s.nextBeta()
	s.stalled = beta == t.beta || s.history.stages >= mostStages
	if s.stalled {
		return
	}
	for i, increment := range s.increments {
		logPotentials[i] += float64((beta - t.beta) * increment)
	}
	t.beta = beta
}

// nextRows turns to the next of the ends, and looks further ahead if there is none.
func (s *sampler[S]) nextRows() error {
	t, rows := &s.target, s.Model.Steps()
	t.at, t.beta = t.at+1, 0
	if t.at < len(t.ends) {
		return nil
	}
	// A move must run to the last end, so that is never far ahead of the rows so far.
	const shareAhead, mostAhead = 10, 32
	seen := t.ends[t.at-1]
	t.ends, t.at = append(t.ends[:0], seen), 1
	if !s.ByRow {
		t.ends = append(t.ends, rows)
	}
	for row := seen + 1; s.ByRow && row <= min(seen+1+min(seen/shareAhead, mostAhead), rows); row++ {
		t.ends = append(t.ends, row)
	}
	return s.eachParticle(func(w *worker[S], g group[S], _ int) error {
		if err := w.evaluate(s.ctx, g, t, seen > 0); err != nil {
			return err
		}
		for lane, p := range g {
			w.keep(p, lane)
		}
		return nil
	})
}

// mostStages ends a run whose powers creep, as they do towards one at which the
// target has no finite integral.
const mostStages = 5000

// nextBeta returns the highest power at which the ESS is still at its threshold.
func (s *sampler[S]) nextBeta() float64 {
	const (
		// A power that reaches 1 may fall short of the aim by this factor, which saves a step.
		slack    = 0.7
		least    = 1e-300
		halvings = 18
	)
	beta, aim := s.target.beta, s.options.Threshold*float64(len(s.particles))
	whole := s.essAfter(1 - beta)
	if !(whole < slack*aim) {
		return 1
	}
	// No power is small enough to save the particles whose likelihood is zero.
	aim = min(aim, 0.9*s.essAfter(least))
	if whole >= slack*aim {
		return 1
	}
	low, high := kernel.Log(least), kernel.Log(1-beta)
	for range halvings {
		if middle := (low + high) / 2; s.essAfter(kernel.Exp(middle)) >= aim {
			low = middle
		} else {
			high = middle
		}
	}
	return min(beta+kernel.Exp(low), 1)
}

// essAfter returns the ESS after a rise in beta, or NaN if no weight is left.
func (s *sampler[S]) essAfter(rise float64) float64 {
	for i, increment := range s.increments {
		s.trial[i] = s.logWeights[i] + float64(rise*increment)
	}
	if !s.trialWeights.Set(s.trial) {
		return math.NaN()
	}
	var ess [lanes]float64
	s.trialWeights.ESS(ess[:])
	return ess[0]
}
