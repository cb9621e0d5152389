package reuse

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/summary"
)

// Evidence weighs Rounds until their LogMean is as precise as that ESS suggests. It is for a new Sampler whose
// draws are from the posterior itself, and is an error if the weights cannot be trusted or do not give that posterior.
func (s *Sampler) Evidence(ctx context.Context, ess float64) (importance.Summary, error) {
	// The filters were tuned at one draw, and may be far noisier at others.
	const growth, mostParticleSteps = 8, 1 << 16
	for {
		weights, err := s.weighEnough(ctx, ess)
		more := growth * s.Filters.Particles
		if err == nil || ctx.Err() != nil || more == 0 || more*s.model.Steps() > mostParticleSteps {
			return weights, err
		}
		s.Filters.Particles, s.points, s.LogWeights = more, nil, nil
	}
}

func (s *Sampler) weighEnough(ctx context.Context, ess float64) (weights importance.Summary, err error) {
	const fewestRounds, usualRounds, mostGrowth, mostSE = 4, 16, 16, 0.15
	mostRounds := int(usualRounds * min(max(ess/summary.DefaultESS, 1), mostGrowth))
	for round := 1; round <= fewestRounds || round <= mostRounds && !(weights.SE <= 1/math.Sqrt(ess) && weights.Trusted()); round++ {
		if weights, err = s.Weigh(ctx); err != nil {
			return weights, err
		}
	}
	if !(weights.SE <= mostSE) || !weights.Trusted() {
		return weights, fmt.Errorf("importance weights from its draws are too uneven (%d are worth %.0f, with a Pareto k of %.2f)",
			weights.Count, weights.Size, weights.Tail)
	}
	if !s.agrees() {
		return weights, errors.New("its filters give another posterior than its draws, so one of them has missed some of the paths")
	}
	return weights, nil
}

// agrees reports whether the weighted points have the means of the first draws, to within a part of an sd.
func (s *Sampler) agrees() bool {
	const harmless, mostErrors = 0.25, 4
	moments := func(points [][]float64, logWeights []float64, i int) (mean, sd, se float64) {
		values := make([]float64, len(points))
		for k, point := range points {
			values[k] = point[i]
		}
		shares, _ := importance.Normalise(logWeights)
		return importance.Moments(values, shares)
	}
	for i := range s.first[0] {
		want, sd, _ := moments(s.first, make([]float64, len(s.first)), i)
		if got, _, se := moments(s.points, s.LogWeights, i); math.Abs(got-want) > float64(harmless*sd)+float64(mostErrors*se) {
			return false
		}
	}
	return true
}
