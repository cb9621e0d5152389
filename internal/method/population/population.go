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
//
// A population is saved between its steps (run.go, save.go). It cannot be split, as every resampling
// mixes all of it, so shards share out independent populations, which are pooled at the end (pool.go).
package population

import (
	"cmp"
	"context"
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
	// Populations share out the ESS that is wanted. With less than leastESS each, R-hat would fail them by chance.
	leastESS = 200
)

// A Problem is a model with a way to its likelihood.
type Problem[S any] struct {
	Model      ssm.Bayesian[S]
	Likelihood func() likelihood.Worker[S]
	// StateParticles is the number that an estimated likelihood starts with, or 0
	// for an exact one. Grows lets it double when the estimate is too noisy.
	StateParticles int
	Grows          bool
	// Survey, if set, has the modes of a posterior whose likelihood is estimated.
	Survey *modes.Survey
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
	// if set, is the number of its particles to return. Chains are those that draw the states.
	sampling.Options
	Size int
	// Populations is the number of independent ones. The default is 1.
	Populations int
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
		ess := max(o.ESS/float64(o.Populations), min(o.ESS, leastESS))
		size = min(min(max(resamplings, leastPerESS), mostPerESS)*ess, 2*propagate.MaxParticles)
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
	// Of several populations they are the first's.
	Guided bool
	Steps  []summary.Step
	// Size is that of each population, and StateParticles that of its final filters.
	// SteeredParticles is that of the filters that drew the states, if they were steered.
	Size, StateParticles, SteeredParticles int
	// Invalid counts the values of the parameters at which the model was not valid.
	Invalid          int
	Warnings, Advice []summary.Warning
}

// A sampler is one population.
type sampler[S any] struct {
	Problem[S]
	options Options
	size    int
	// ctx and err serve Move and Weigh, which can neither take one nor return the other.
	ctx context.Context
	err error

	filter  *smc.Filter[int]
	workers []*worker[S]
	// particles lie chain by chain. heads has the current state of each chain.
	particles, heads []particle[S]
	// free holds the parameters of all the particles.
	free   []float64
	target target
	// rounds counts the calls of eachGroup, to give each its own random streams.
	rounds  uint64
	tallies []tally
	moves   moves

	// logWeights are the filter's, or after a resampling those that it has yet to be told.
	logWeights, increments, trial []float64
	trialWeights                  *resample.Weights
	resampling, stalled           bool

	survey *modes.Survey
	// guide, if set, is mixed with the prior that tempering starts from.
	guide    evidence.Proposal
	evidence evidence.Confirmed

	families families
	shown    shown
	history  history
	// poorest is the step that left the lowest ESS, once the population is pooled.
	poorest summary.Step
	// steeredParticles is as in Result.
	steeredParticles int
}

func newSampler[S any](ctx context.Context, problem Problem[S], options Options, survey *modes.Survey) (_ *sampler[S], err error) {
	size := problem.size(options)
	s := &sampler[S]{Problem: problem, options: options, size: size, ctx: ctx, moves: firstMoves(), survey: survey}
	s.target.ends = []int{0}
	s.filter, err = smc.NewFilter(s, smc.Options{Particles: size, Seed: options.Seed, Resampling: options.Resampling})
	if err != nil {
		return nil, err
	}
	count := size / chainLength
	for range min(parallel.Threads(options.Threads), count/lanes) {
		s.workers = append(s.workers, newWorker(problem.Model.Prior(lanes), problem.Likelihood()))
	}
	prior := s.workers[0].prior
	s.free = make([]float64, size*prior.Dimension())
	s.particles, s.heads = particlesIn[S](s.free, size), newParticles[S](count, prior.Dimension())
	s.tallies, s.families, s.shown = make([]tally, count/lanes), newFamilies(count), newShown(prior.Names(), size)
	s.logWeights, s.increments, s.trial = bylane.Table(size, 1), bylane.Table(size, 1), bylane.Table(size, 1)
	s.trialWeights = resample.New(size, 1)
	return s, nil
}

// cloudBytes returns the memory of a population's state particles, after that many doublings.
func (p Problem[S]) cloudBytes(size, doublings int) float64 {
	each := propagate.Bytes[S](len(p.Model.Shape().InheritedColumns())) + 8
	return each * float64(p.StateParticles<<doublings) * float64(size)
}

// dropFilters frees the state particles of a population that has taken in all the rows.
func (s *sampler[S]) dropFilters() {
	for i := range s.particles {
		s.particles[i].carried = likelihood.Carried[S]{}
	}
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
		s.fitProposals(s.filter.Weights())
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
