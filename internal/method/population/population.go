// Package population moves a weighted population of parameters from the prior to
// the posterior, and so finds the evidence. It takes the data in all at once,
// through powers of their likelihood (tempering), or row by row (IBIS, Chopin,
// 2002; with a particle filter for each parameter, SMC², Chopin, Jacob and
// Papaspiliopoulos, 2013). A row that tells too much is itself tempered.
//
// The sequence of targets is an ssm.Model (targets.go) that an smc.Filter runs.
// After resampling, a few particles each start a Markov chain whose states make
// up the next population (waste-free SMC, Dau and Chopin, 2022; move.go).
// Standard errors come from the chains' family trees (families.go).
package population

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

const (
	lanes = likelihood.Lanes
	// chainLength is the number of particles that each chain contributes.
	chainLength = 32
	// fewestChains still tell a variance.
	fewestChains = 2 * lanes
	// Each effective draw gets at least twice the particles that the slowest chains need.
	leastPerESS, mostPerESS = 2 * slowestMixing, 100
)

// A Problem is a model with a way to its likelihood.
type Problem[S any] struct {
	Model      ssm.Bayesian[S]
	Likelihood func() likelihood.Worker[S]
	// StateParticles is the number that an estimated likelihood starts with, or 0
	// for an exact one. Grows lets it double when the estimate is too noisy.
	StateParticles int
	Grows          bool
	// ByRow takes the data in row by row.
	ByRow bool
	// States names what is shown of a path, if anything. Paths makes the filters
	// that draw it, on the Model or a steered copy.
	States []string
	Paths  func(model ssm.Model[S], stateParticles int) PathMaker
}

// Options configure Run.
type Options struct {
	// Of these, ESS sets the size of the population unless Size does, and Draws,
	// if set, is the number of its particles to return.
	sampling.Options
	Size int
	// The population is resampled, by Resampling, when its ESS falls to Threshold of its size.
	Threshold  float64
	Resampling smc.Resampling
}

// size returns the size of the population, which is whole groups of whole chains.
// Each resampling adds to the evidence's variance. Tempering takes a number of them
// that grows as the root of the dimension, and rows take about d log(rows).
func (p Problem[S]) size(o Options) int {
	size, d := float64(o.Size), float64(p.Model.Prior(1).Dimension())
	if size == 0 {
		resamplings := 4 * math.Sqrt(d)
		if p.ByRow {
			resamplings = max(resamplings, 0.75*d*kernel.Log(float64(p.Model.Steps())))
		}
		size = min(min(max(resamplings, leastPerESS), mostPerESS)*o.ESS, 2*propagate.MaxParticles)
	}
	if p.StateParticles == 0 {
		size = max(size, float64(o.Draws))
	}
	const group = lanes * chainLength
	return max(int(math.Ceil(size/group))*group, fewestChains*chainLength)
}

// A Result is the posterior, as equally weighted draws, and the way to it.
type Result struct {
	summary.Posterior
	// Evidence has a Log and an SE of NaN if the posterior was not reached.
	Evidence evidence.Confirmed
	// Guided says that the Steps are those of a second run, which did not start from the prior alone.
	Guided bool
	Steps  []summary.Step
	// Size is that of the population, and StateParticles that of its final filters.
	// SteeredParticles is that of the filters that drew the states, if they were steered.
	Size, StateParticles, SteeredParticles int
	// Invalid counts the values of the parameters at which the model was not valid.
	Invalid          int
	Warnings, Advice []summary.Warning
}

// A sampler is one run.
type sampler[S any] struct {
	Problem[S]
	options Options
	size    int
	// ctx and err serve Move and Weigh, which can neither take one nor return the other.
	ctx context.Context
	err error

	filter  *smc.Filter[*particle[S]]
	workers []*worker[S]
	// particles lie chain by chain. heads has the current state of each chain.
	particles, heads []particle[S]
	target           target
	// rounds counts the calls of eachGroup, to give each its own random streams.
	rounds  uint64
	tallies []tally
	moves   moves

	// logWeights are the filter's, or after a resampling those that it has yet to be told.
	logWeights, increments, trial []float64
	trialWeights                  *resample.Weights
	resampling, stalled           bool

	survey   *modes.Survey
	evidence evidence.Confirmed

	families families
	shown    shown
	history  history
	// steeredParticles is as in Result.
	steeredParticles int
}

// Run samples the posterior.
//
// A narrow mode takes its mass all at once, late in tempering, and a population that was not there by
// then gives too low an evidence. If a second estimate shows that, tempering runs again, from a mixture
// of the prior and the proposal of that estimate.
func Run[S any](ctx context.Context, problem Problem[S], options Options) (*Result, error) {
	const doubtful = 3
	s, err := newSampler(ctx, problem, options)
	if err != nil {
		return nil, err
	}
	s.survey = s.findModes()
	proposal, err := s.run()
	if err == nil && proposal != nil && !s.ByRow && s.evidence.Distance() > doubtful {
		first := s
		if s, err = newSampler(ctx, problem, options); err != nil {
			return nil, err
		}
		s.survey, s.rounds = first.survey, first.rounds
		for _, w := range s.workers {
			w.guide = proposal
		}
		_, err = s.run()
	}
	if err != nil {
		return nil, err
	}
	return s.result()
}

// run takes the population to the posterior, and returns the proposal that confirmed its evidence, if it has one.
func (s *sampler[S]) run() (proposal evidence.Proposal, err error) {
	for !s.finished() {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	if s.unequal() && !s.endsInChains() {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	if !s.stalled {
		s.evidence, proposal, err = s.confirm()
	}
	return proposal, err
}

func newSampler[S any](ctx context.Context, problem Problem[S], options Options) (_ *sampler[S], err error) {
	size := problem.size(options)
	s := &sampler[S]{Problem: problem, options: options, size: size, ctx: ctx, moves: firstMoves()}
	s.target.ends = []int{0}
	if err := s.holds(0); err != nil {
		return nil, err
	}
	s.filter, err = smc.NewFilter(s, smc.Options{Particles: size, Seed: options.Seed, Resampling: options.Resampling})
	if err != nil {
		return nil, err
	}
	count := size / chainLength
	for range min(parallel.Threads(options.Threads), count/lanes) {
		s.workers = append(s.workers, newWorker(problem.Model.Prior(lanes), problem.Likelihood()))
	}
	prior := s.workers[0].prior
	s.particles, s.heads = newParticles[S](size, prior.Dimension()), newParticles[S](count, prior.Dimension())
	s.tallies, s.families, s.shown = make([]tally, count/lanes), newFamilies(count), newShown(prior.Names(), size)
	s.logWeights, s.increments, s.trial = bylane.Table(size, 1), bylane.Table(size, 1), bylane.Table(size, 1)
	s.trialWeights = resample.New(size, 1)
	return s, nil
}

// cloudBytes returns the memory of all state particles, after that many doublings.
func (s *sampler[S]) cloudBytes(doublings int) float64 {
	each := propagate.Bytes[S](len(s.Model.Shape().InheritedColumns())) + 8
	return each * float64(s.StateParticles<<doublings) * float64(s.size)
}

func (s *sampler[S]) holds(doublings int) error {
	const overhead = 80 // numbers for each particle: headers, weights and rows ahead
	prior, size := s.Model.Prior(1), s.size
	bytes := 8 * float64(size) * float64(overhead+2*prior.Dimension()+3*len(prior.Names()))
	return resources.Holds(bytes+s.cloudBytes(doublings), fmt.Sprintf("a population of %d particles", size))
}

func (s *sampler[S]) stateParticles() int { return s.StateParticles << len(s.target.doublings) }

func (s *sampler[S]) finished() bool {
	return s.stalled || s.filter.Time() > 0 && s.target.beta == 1 && s.target.rows() == s.Model.Steps()
}

// endsInChains says that the chains which draw the states give the parameters too.
// With particle filters, one more move of the population would cost as much as they do.
// Reports need parameters and paths that were drawn together.
func (s *sampler[S]) endsInChains() bool {
	return (s.StateParticles > 0 || len(s.options.Reports.Names) > 0) && len(s.States) > 0 && !s.stalled
}

func (s *sampler[S]) unequal() bool { return slices.Min(s.logWeights) < slices.Max(s.logWeights) }

// step takes one step of the filter. At the last target, it only resamples and moves.
func (s *sampler[S]) step() error {
	s.tell()
	last, size := s.finished(), float64(len(s.particles))
	s.resampling = s.filter.Time() > 0 && s.filter.Report(0).ESS < size &&
		(last || s.target.beta < 1 || s.filter.Report(0).ESS < s.options.Threshold*size)
	s.filter.SetTrigger(smc.WhenESSBelow(0))
	if s.resampling {
		s.filter.SetTrigger(smc.WhenESSBelow(1))
		s.families.add(s.filter.Weights())
		s.fitProposals()
	}
	err := s.filter.Step()
	if err := cmp.Or(s.err, s.ctx.Err()); err != nil {
		return err
	}
	if err != nil {
		return s.explainFailure()
	}
	copy(s.logWeights, s.filter.LogWeights())
	if !last {
		s.record()
	}
	return nil
}
