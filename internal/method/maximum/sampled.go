package maximum

import (
	"context"
	"errors"
	"math"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// ErrPoorlySampled ends a search whose Gaussian approximation is too poor for importance sampling.
var ErrPoorlySampled = errors.New("the states are too far from Gaussian for importance sampling")

// Smooth returns what Options.Smooth takes, or says why the model's likelihood cannot be sampled.
func Smooth[S any](model ssm.Model[S]) (*whiten.Posterior, error) {
	posterior, err := whiten.Of(model)
	switch {
	case err != nil:
		return nil, err
	case posterior.Effects > 0 || model.Shape().Restarts != nil:
		return nil, errors.New("it takes no panel, and no parameters that others scale")
	case posterior.Innovations > 0 && posterior.Shape != whiten.Unimodal:
		return nil, errors.New("the path may have several modes")
	}
	return posterior, nil
}

// sampled returns the objective that importance sampling estimates, best near x. With a
// common key all points have the same random numbers, so that it can be climbed as if exact.
func (p *Problem[S]) sampled(ctx context.Context, x []float64, draws int, common *random.Key) ascent.Objective {
	integrators := &pool[*joint.Integrator]{make: func() (*joint.Integrator, error) {
		return joint.NewIntegrator(ctx, p.options.Smooth, p.model.Prior(lanes), x), ctx.Err()
	}}
	evaluate := func(ctx context.Context, points [][]float64, key random.Key) ([]float64, error) {
		_, heights := p.Constrain(points)
		return heights, integrators.use(func(in *joint.Integrator) error {
			for i, logPrior := range heights {
				if key.Part++; common != nil {
					key = *common
				}
				if heights[i] = in.LogDensity(points[i], draws, key) - logPrior; !kernel.IsFinite(heights[i]) {
					heights[i] = math.Inf(-1)
				}
			}
			return ctx.Err()
		})
	}
	return ascent.Objective{{Rows: ascent.Rows(p.Dimension), Evaluate: evaluate}}
}

// approachBySampling climbs from each start, and renews the approximation until a climb gains nothing.
func (p *Problem[S]) approachBySampling(l *ledger.Ledger) ([]Start, error) {
	const defaultStarts, mostClimbs, enough = 8, 20, 0.05
	judge := p.sampled(l.Context(), p.medians, lanes, nil)
	return p.runStarts(l, "climbing", defaultStarts, judge, func(_ int, x []float64, key random.Key) (Start, error) {
		s := Start{X: x, SDs: make([]float64, len(x))}
		for row, spread := range p.spreads {
			s.SDs[row] = spread / 20
		}
		for range mostClimbs {
			summit, err := ascent.Climb(l.Context(), p.sampled(l.Context(), s.X, lanes, &key), s.X, p.scales)
			if s.X, s.Trace = summit.X, append(s.Trace, summit.Height); err != nil || !(summit.Height > summit.Heights[0]+enough) {
				return s, err
			}
		}
		return s, nil
	})
}
