// Package marginal is Metropolis-Hastings on the parameters alone, with the
// states integrated out by a filter. The filter may be exact, or give an
// unbiased estimate: the chain's target is the posterior either way.
package marginal

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/adapt"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Target gives the likelihood of each lane, and the path of each lane.
type Target interface {
	initial.Likelihood
	// Accept says that a lane's chain has moved to its last evaluation.
	Accept(lane int)
	// Paths returns, as from MeasurePath, a path for each chain, which is at values.
	Paths(values []float64, key random.Key) [][]float64
}

// Options describe a Sampler.
type Options struct {
	// Lanes is 1 or 8. Prior and Target have that many.
	Lanes  int
	Prior  ssm.Prior
	Target Target
	// Search returns the problem whose solution is the start.
	Search func() (initial.Problem, error)
	// Steps is the number of proposals in an iteration, and Learning the number
	// of iterations in which they adapt.
	Steps, Learning int
	// Acceptance is the random walk's aim; zero suits an exact likelihood.
	Acceptance float64
}

// A Sampler is a chains.Sampler for one group.
type Sampler struct {
	Options
	proposal           *adapt.Mixture
	rng                *random.Stream
	current, candidate point
	tally              Tally

	logRatios, reported []float64
	paths               [][]float64
}

// A point is a place for each chain.
type point struct{ free, values, logPrior, logLikelihood []float64 }

func newPoint(d, lanes int) point {
	return point{bylane.Table(d, lanes), bylane.Table(d, lanes), bylane.Table(1, lanes), bylane.Table(1, lanes)}
}

func (p point) tables() [4][]float64 {
	return [...][]float64{p.free, p.values, p.logPrior, p.logLikelihood}
}

// The parts of an iteration's key: its own, its paths', and from there on each step's.
const (
	partProposals = iota
	partPaths
	partSteps
)

// New returns a sampler that is yet to Start or Load.
func New(options Options) *Sampler {
	d, lanes := options.Prior.Dimension(), options.Lanes
	return &Sampler{
		Options: options, proposal: adapt.NewMixture(d, lanes, options.Steps*options.Learning, options.Acceptance),
		rng: random.NewLanes(lanes, random.Key{}), current: newPoint(d, lanes), candidate: newPoint(d, lanes),
		logRatios: make([]float64, lanes), reported: bylane.Table(len(options.Prior.Names()), lanes),
	}
}

// Warmup returns a number of proposals in which d parameters' can be learnt.
func Warmup(d, chains int) int {
	steps := 120 + 50*d + 4*d*d
	if chains < initial.Lanes/2 {
		return 5 * steps // they have nobody to pool with
	}
	return steps
}

// Place puts the chains at their starting values, with no likelihood yet.
func (s *Sampler) Place(ctx context.Context, key random.Key) error {
	problem, err := s.Search()
	if err != nil {
		return err
	}
	found, err := initial.Find(ctx, problem, s.Lanes, key)
	if err != nil {
		return err
	}
	copy(s.current.free, found.Free)
	s.Prior.Constrain(s.current.values, s.current.logPrior, s.current.free)
	s.proposal.Guess(found.Spread)
	kernel.Fill(s.current.logLikelihood, math.Inf(-1))
	return nil
}

// Refresh evaluates the likelihood where the chains are, and returns it. Each
// chain takes the new value if it is usable. This does not keep the posterior
// of an estimate invariant, so it is for warm-up only.
func (s *Sampler) Refresh(ctx context.Context, key random.Key) ([]float64, error) {
	fresh := s.candidate.logLikelihood
	if err := s.Target.Evaluate(ctx, fresh, s.current.values, key); err != nil {
		return nil, err
	}
	for lane, value := range fresh {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			s.current.logLikelihood[lane] = value
			s.Target.Accept(lane)
		}
	}
	return fresh, nil
}

// Stranded explains, after a Refresh, the first chain that has never had a likelihood.
func (s *Sampler) Stranded() error {
	if lane := slices.Index(s.current.logLikelihood, math.Inf(-1)); lane >= 0 {
		return fmt.Errorf("a chain could not start: %w", s.Target.Err(lane))
	}
	return nil
}

// Start implements chains.Sampler.
func (s *Sampler) Start(ctx context.Context, key random.Key) error {
	if err := s.Place(ctx, key); err != nil {
		return err
	}
	_, err := s.Refresh(ctx, key)
	return cmp.Or(err, s.Stranded())
}

// Warm implements chains.Sampler.
func (s *Sampler) Warm(ctx context.Context, key random.Key) error { return s.iterate(ctx, key, false) }

// Draw implements chains.Sampler.
func (s *Sampler) Draw(ctx context.Context, key random.Key) error {
	if err := s.iterate(ctx, key, true); err != nil {
		return err
	}
	key.Part = partPaths
	s.paths = s.Target.Paths(s.current.values, key)
	return nil
}

func (s *Sampler) iterate(ctx context.Context, key random.Key, drawing bool) error {
	key.Part = partProposals
	s.rng.Reset(key)
	for step := range s.Steps {
		key.Part = partSteps + uint64(step)
		if err := s.propose(ctx, key, int(key.Block)*s.Steps+step); err != nil {
			return err
		}
		if drawing {
			s.count()
			s.tally.Accepted += s.decide()
			continue
		}
		s.decide()
		s.proposal.Learn(s.current.free, s.logRatios)
	}
	return nil
}

// propose fills the candidate and its log Metropolis ratios.
func (s *Sampler) propose(ctx context.Context, key random.Key, turn int) error {
	from, to := &s.current, &s.candidate
	s.proposal.Propose(to.free, s.logRatios, from.free, turn, s.rng)
	s.Prior.Constrain(to.values, to.logPrior, to.free)
	for lane, logPrior := range to.logPrior {
		if math.IsInf(logPrior, -1) { // the model is never shown what its prior rules out
			bylane.Copy(to.values, from.values, lane, s.Lanes)
		}
	}
	if err := s.Target.Evaluate(ctx, to.logLikelihood, to.values, key); err != nil {
		return err
	}
	for lane, logLikelihood := range to.logLikelihood {
		if math.IsInf(logLikelihood, 1) {
			to.logLikelihood[lane] = math.NaN()
		}
		s.logRatios[lane] += (to.logLikelihood[lane] - from.logLikelihood[lane]) + (to.logPrior[lane] - from.logPrior[lane])
	}
	return nil
}

func (s *Sampler) decide() (accepted int) {
	from, to := s.candidate.tables(), s.current.tables()
	for lane, u := range s.rng.Uniforms(s.Lanes) {
		if kernel.Log(u) < s.logRatios[lane] {
			for k := range from {
				bylane.Copy(to[k], from[k], lane, s.Lanes)
			}
			s.Target.Accept(lane)
			accepted++
		}
	}
	return accepted
}

func (s *Sampler) count() {
	s.tally.Proposed += s.Lanes
	for lane, logLikelihood := range s.candidate.logLikelihood {
		if !math.IsNaN(logLikelihood) {
			continue
		}
		if s.tally.Invalid++; s.tally.FirstInvalid == "" {
			s.tally.FirstInvalid = fmt.Sprintf("with %s, %v", initial.Describe(s.Prior, s.candidate.values, lane, s.Lanes), s.Target.Err(lane))
		}
	}
}

// Parameters implements chains.Sampler.
func (s *Sampler) Parameters() []float64 {
	s.Prior.Report(s.reported, s.current.values)
	return s.reported
}

// Path implements chains.Sampler.
func (s *Sampler) Path() [][]float64 { return s.paths }

// Save implements chains.Sampler.
func (s *Sampler) Save(group int, to *gob.Encoder) error {
	return cmp.Or(s.saver().Save(group, to), to.Encode(s.tally), s.proposal.Save(to))
}

// Load implements chains.Sampler.
func (s *Sampler) Load(group int, from *gob.Decoder) error {
	s.tally = Tally{}
	return cmp.Or(s.saver().Load(group, from), from.Decode(&s.tally), s.proposal.Load(from))
}

func (s *Sampler) saver() chains.Saver {
	tables := s.current.tables()
	return chains.Tables[float64]{Lanes: s.Lanes, All: tables[:]}
}
