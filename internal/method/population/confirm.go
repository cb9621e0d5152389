package population

import (
	"context"
	"slices"

	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
)

// whole returns the target that has taken in all the data at once.
func (p Problem[S]) whole(doublings []int) *target {
	return &target{ends: []int{0, p.Model.Steps()}, at: 1, beta: 1, doublings: doublings}
}

// findModes searches a posterior whose likelihood is exact. Any other is the caller's to search.
func (p Problem[S]) findModes(ctx context.Context, seed uint64) *modes.Survey {
	if p.StateParticles > 0 {
		return p.Survey
	}
	w := newWorker(p.Model.Prior(lanes), p.Likelihood())
	w.begin(random.Key{}, new(tally))
	chains := &chainGroup[S]{worker: w, ctx: ctx, target: p.whole(nil)}
	return modes.Find(ctx, modes.Problem{Prior: p.Model.Prior(lanes), Density: chains.Evaluate}, seed)
}

// confirm finds the evidence afresh, from a proposal that is fitted to half of the final
// population and to the survey's modes. It shares no error with the way that led there.
func (s *sampler[S]) confirm() (evidence.Confirmed, evidence.Proposal, error) {
	picked := make([]int, len(s.particles))
	for i := range picked {
		picked[i] = i
	}
	if s.unequal() {
		s.filter.Draw(picked, random.NewLanes(1, s.nextKey()))
		slices.Sort(picked)
	}
	var halves [2]evidence.Sample
	for k, i := range picked {
		half, p := &halves[2*k/len(picked)], &s.particles[i]
		half.Points = append(half.Points, p.free)
		half.LogDensities = append(half.LogDensities, p.logPrior+s.target.tempered(p.logLikelihoods))
	}
	proposal := evidence.Fit(s.ctx, halves[0], s.survey)
	logWeights, err := s.propose(proposal)
	if err != nil {
		return evidence.Confirmed{}, nil, err
	}
	last := s.history.steps[len(s.history.steps)-1]
	own := evidence.Estimate{Log: last.LogEvidence, SE: last.SE, Method: "the population"}
	return evidence.Confirm(own, proposal.Weigh(logWeights, halves[1])), proposal, nil
}

// propose returns the log weights of draws from a proposal, half as many as the particles.
func (s *sampler[S]) propose(proposal evidence.Proposal) ([]float64, error) {
	const each = chainLength / 2
	logWeights, whole := make([]float64, len(s.heads)*each), s.whole(s.target.doublings)
	return logWeights, s.eachGroup(func(w *worker[S], firstChain int) error {
		w.tally = new(tally) // the proposal's tails say nothing of the model
		scratch := make([]float64, w.prior.Dimension())
		for row := range slices.Chunk(logWeights[firstChain*each:][:lanes*each], lanes) {
			for lane, p := range w.candidates {
				proposal.Draw(p.free, scratch, w.rng.Lane(lane))
			}
			if err := w.evaluate(s.ctx, w.candidates, whole, false); err != nil {
				return err
			}
			for lane, p := range w.candidates {
				row[lane] = p.logPrior + whole.tempered(p.logLikelihoods) - proposal.LogDensity(p.free, scratch)
			}
		}
		return nil
	})
}

// guideGroup makes a group's priors those of an even mixture of the prior and the guide, and keeps what
// its likelihoods must gain for the posterior to stay as it was.
func (w *worker[S]) guideGroup(g group[S]) {
	scratch := bylane.Table(w.prior.Dimension(), 1)
	for lane, p := range g {
		if w.gains[lane] = 0; possible(p.logPrior) {
			mixed := likelihood.LogMean(p.logPrior, w.guide.LogDensity(p.free, scratch))
			w.gains[lane], p.logPrior = p.logPrior-mixed, mixed
		}
	}
}
