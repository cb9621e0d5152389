package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/method/pmmh"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// This file has the two forms of PMMH that begin with a search by iterated filtering.

// suitsOneProposal says whether a model has states, and few enough parameters. Those of a panel must
// all be shared, as the posterior of a hierarchy may have no top.
func suitsOneProposal[S any](model ssm.Bayesian[S]) bool {
	const mostParameters = 16
	d := model.Prior(1).Dimension()
	return model.Shape().Columns > 0 && d > 0 && d <= mostParameters &&
		!slices.ContainsFunc(panel.Of(model), func(member panel.Member[S]) bool { return len(member.Rows) < d })
}

// isCostly says whether such a model's filter is too dear for every chain to warm up.
func isCostly[S any](model ssm.Bayesian[S]) bool {
	const leastCost = 1000
	return maximum.Cost(model) >= leastCost && suitsOneProposal(model)
}

// suitsGibbs passes over a model with long lags and no smooth form. A backward draw must suit
// every later term that reads it, which with counts it seldom does, so the paths would stick.
func suitsGibbs[S any](model ssm.Bayesian[S], options Options) bool {
	const longestReach = 4
	if options.defence != nil {
		return false
	}
	if options.Rule == nil && isTraced(model) {
		return suitsTracing(model, options)
	}
	if model.Shape().Reach() <= longestReach || options.Rule != nil || !isCostly(model) || isPanel(model) {
		return true
	}
	_, err := whiten.Of(model)
	return err == nil
}

// goesByGroup says whether PMMH gives each group of a panel its own decisions.
func goesByGroup[S any](model ssm.Bayesian[S], options Options) bool {
	return isPanel(model) && !options.Evidence && model.Prior(1).Dimension() > fewAtOnce && len(panel.Of(model)) > 1 && canBeClimbed(model)
}

// goesByPilot says whether PMMH draws from one pilot's proposal, which takes several times fewer filters than chains that
// each warm up, and far fewer where those mix slowly. Rare events want the many filters, if those can be afforded,
// and so do separate modes, between which a few weights would be far too large.
func goesByPilot[S any](model ssm.Bayesian[S], survey *modes.Survey, options Options) bool {
	wantsChains := options.Warmup != nil || options.defence != nil || survey.Separate()
	return suitsOneProposal(model) && (!wantsChains || isCostly(model)) && canBeClimbed(model)
}

func canBeClimbed[S any](model ssm.Bayesian[S]) bool {
	_, err := maximum.New(model, maximum.Options{})
	return err == nil
}

// newPilot returns the ledger of a search that all shards repeat. It changes the options so that
// the chains go on from their own part of a checkpoint, and keep the search's in theirs.
func newPilot(ctx context.Context, options *Sampling) *ledger.Ledger {
	own := *options
	if options.Resume != nil && len(options.Resume.Groups) == 0 {
		options.Resume = nil
	}
	if options.Resume != nil {
		own.Checkpoint = nil // which would take the place of the chains'
	}
	l := ledger.New(ctx, own)
	if save := options.Checkpoint; save != nil {
		options.Checkpoint = func(state *sampling.Checkpoint) error {
			state.Tasks = l.Tasks()
			return save(state)
		}
	}
	return l
}

func (o Options) forPMMH(resampling smc.Resampling) pmmh.Options {
	return pmmh.Options{
		Filter: smc.Options{Particles: o.Particles, Resampling: resampling, Trigger: o.Trigger}, Init: o.Init, Chains: o.Chains,
		FewestParticles: o.fewestParticles(),
	}
}

// groups counts the groups of chains that this process runs.
func (o Options) groups() int {
	return max((o.Chains+sampling.GroupSize-1)/sampling.GroupSize/max(o.Shard.Count, 1), 1)
}

// threadsEach shares the threads among them.
func (o Options) threadsEach() int {
	return (parallel.Threads(o.Threads) + o.groups() - 1) / o.groups()
}

// runAnchored falls back on chains that warm up, if its pilot has doubts.
func runAnchored[S any](ctx context.Context, survey *modes.Survey, model ssm.Bayesian[S], options Options, result *Result) error {
	pilot := newPilot(ctx, &options.Sampling)
	settings, few := options.forPMMH(result.Resampling), options
	settings.Survey = survey
	// The stays are independent, so more chains would show nothing more, and their R-hat would overshoot a modest ESS.
	few.Chains = options.fewChains(1)
	anchor, doubt := pmmh.FindAnchor(pilot, model, settings, few.expectation())
	if ctx.Err() != nil {
		return cmp.Or(doubt, ctx.Err())
	}
	if doubt != nil {
		result.Reasons = append(result.Reasons, fmt.Sprintf("Each group of chains warms up, as a pilot run found no proposal for them all: %v.", doubt))
		if unsuited, ok := errors.AsType[*pmmh.UnsuitedError](doubt); ok {
			survey = cmp.Or(survey, unsuited.Survey)
		}
		return runWarmingUp(ctx, survey, model, options, result)
	}
	method, err := anchor.Method(settings.Filter, few.threadsEach())
	if err != nil {
		return err
	}
	posterior, err := chains.Run(ctx, method, few.Sampling)
	if posterior == nil {
		return err
	}
	tally, weights := move.TallyOf(posterior), anchor.Weights(posterior)
	result.Posterior, result.Particles, result.Steered = posterior.Posterior, anchor.Particles, anchor.Steered
	result.Warnings = append(tally.Warnings(), anchor.Survey.Warnings()...)
	result.Reasons = append(result.Reasons,
		"In place of each chain's warm-up, one pilot run climbed the posterior by iterated filtering, and fitted a proposal.",
		"The chains stay at each of its draws in proportion to the importance weight.",
		fmt.Sprintf("With %d particles the log-likelihood had an sd of about %.1f, and %d weights were worth %.0f equal ones.",
			anchor.Particles, anchor.SD, weights.Count, weights.Size))
	if err != nil {
		return err
	}
	if err := checkValid(ctx, posterior, options, result); err != nil {
		return err
	}
	judgeWeights(weights, anchor.Particles, result)
	both := evidence.Confirm(
		evidence.Estimate{Log: weights.LogMean, SE: weights.SE, Method: "the proposals' weights"},
		evidence.Estimate{Log: anchor.Pilot.LogMean, SE: anchor.Pilot.SE, Method: "the pilot's"})
	switch _, _, faulty := both.Fault(); {
	case ssm.IsTilted(model.Prior(1)):
	case !faulty && weights.Reliable():
		result.setEvidence(both)
	case options.Evidence:
		return findEvidence(ctx, method, anchor.Survey, few, result)
	default:
		result.Reasons = append(result.Reasons, "The weights are too few or too uneven to give the evidence.")
	}
	return nil
}

// judgeWeights fails the verdict if the weights' tail is so heavy that the proposal may have missed
// some of the posterior. The tail of a few weights is itself uncertain.
func judgeWeights(weights importance.Summary, particles int, result *Result) {
	const mostTail = 0.7
	if weights.Count > 0 && weights.Tail > mostTail+4/math.Sqrt(float64(weights.Count)) {
		result.fault(
			summary.Problem{Figure: summary.Population, Name: fmt.Sprintf("the importance weights have a Pareto tail of %.2f", weights.Tail)},
			summary.Warning{Kind: summary.NoisyLikelihood, Particles: particles})
	}
}

// forRHat is about the number of effective draws that R-hat asks of each chain.
const forRHat = 100

// expectation turns the time of one filter into that of the run.
func (o Options) expectation() func(filter time.Duration) {
	// These count filters. The least ESS of a short run lags, as one heavy weight decides it.
	const pilot, perEffectiveDraw, fewestEffective = 300, 5, 300
	if o.Expect == nil {
		return nil
	}
	filters := float64(o.Draws * o.Chains / max(o.Shard.Count, 1))
	if o.Draws == 0 {
		filters = min(perEffectiveDraw*max(o.ESS, fewestEffective, float64(forRHat*o.Chains)), float64(o.MaxDraws))
	}
	threads := parallel.Threads(o.Threads)
	drawing := min(threads, pmmh.Row*o.groups())
	return func(filter time.Duration) {
		o.Expect(time.Duration(float64(filter) * (pilot/float64(threads) + filters/float64(drawing))))
	}
}

// expectFromWarmup times the first iterations of a panel's warm-up, and from that tells Expect about how long the run will take.
func (o *Options) expectFromWarmup() {
	const iterationsPerDraw, timed = 20, 8
	if o.Expect == nil {
		return
	}
	draws := float64(o.Draws)
	if o.Draws == 0 {
		draws = min(iterationsPerDraw*max(o.ESS, float64(forRHat*o.Chains)), float64(o.MaxDraws)) / float64(o.Chains)
	}
	progress, expect := o.Progress, o.Expect
	var began time.Time
	o.Progress = func(phase string, done, total int) {
		progress.Tell(phase, done, total)
		switch {
		case phase != summary.WarmingUp || expect == nil:
		case done == 0:
			began = time.Now()
		case done >= min(timed, total) && !began.IsZero():
			expect(time.Duration(float64(time.Since(began)) * (float64(total-done) + draws) / float64(done)))
			expect = nil
		}
	}
}

func runByGroup[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	options.Chains = options.fewChains(sampling.GroupSize)
	pilot := newPilot(ctx, &options.Sampling)
	method, err := pmmh.ByGroup(pilot, model, options.forPMMH(result.Resampling), options.threadsEach())
	if err != nil {
		return err
	}
	options.expectFromWarmup()
	posterior, err := chains.Run(ctx, method, options.Sampling)
	if posterior == nil {
		return err
	}
	fewest, most := pmmh.ParticlesByGroup[S](posterior)
	result.Posterior, result.Particles, result.Warnings = posterior.Posterior, most, move.TallyOf(posterior).Warnings()
	result.Reasons = append(result.Reasons, fmt.Sprintf(
		"Each group has filters of its own, of %d to %d particles, and accepts the proposals for its own parameters.", fewest, most))
	return err
}
