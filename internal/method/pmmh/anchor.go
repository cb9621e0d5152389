package pmmh

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// An Anchor is a proposal that one pilot has fitted for all the chains, which then need no warm-up of their own.
type Anchor[S any] struct {
	// Particles gives the log-likelihood about that SD.
	Particles int
	SD        float64
	Steered   bool
	// Pilot describes the weights of the pilot's last round.
	Pilot importance.Summary

	// filtered is the model, or its steered twin.
	model, filtered ssm.Bayesian[S]
	mixture         *student.Mixture
	// centre is the mode.
	centre []float64
}

// FindAnchor climbs to the posterior's mode by iterated filtering, fits a quadratic there, and adapts a Student's t
// from that by importance sampling, which is valid with estimated likelihoods (Tran, Scharth, Pitt and Kohn, 2016).
// Unless the ledger's context has ended, an error says why the posterior does not suit one proposal.
// Expect, if set, is told the time of one filter as soon as that is known.
func FindAnchor[S any](l *ledger.Ledger, model ssm.Bayesian[S], options Options, expect func(time.Duration)) (*Anchor[S], error) {
	const starts = 4
	p, err := maximum.New(model, maximum.Options{
		Posterior: true, Rough: true, Starts: starts, Particles: options.Filter.Particles, Init: options.Init, Expect: expect,
	})
	if err != nil {
		return nil, err
	}
	found, err := p.Search(l)
	if err != nil {
		return nil, err
	}
	if len(found.Read) < p.Dimension {
		return nil, errors.New("the posterior is flat in some parameter")
	}
	if hasRival(found) {
		return nil, errors.New("its searches ended at separate modes")
	}
	tuned := min(max(math.Ceil(found.Work/move.IdealVariance), firstParticles), float64(max(4*found.Particles, firstParticles)))
	a := &Anchor[S]{model: model, filtered: model, centre: found.X, Particles: cmp.Or(options.Filter.Particles, int(tuned))}
	a.SD = math.Sqrt(found.Work / float64(a.Particles))
	if found.Steered {
		if steered := p.Steered(found.X); steered != nil {
			a.filtered, a.Steered = steered, true
		}
	}
	return a, a.adapt(l, p.Filtered(a.filtered, a.Particles), found.Quadratic)
}

// hasRival reports whether a start ended far from the mode, and nearly as high.
func hasRival(found *maximum.Found) bool {
	d := float64(len(found.X))
	_, whiten := found.Quadratic.Root()
	return slices.ContainsFunc(found.Starts, func(start maximum.Start) bool {
		distance := floats.Norm(ascent.Times(whiten, floats.SubTo(make([]float64, len(found.X)), start.X, found.X)), 2)
		return distance > 6+math.Sqrt(d) && start.Score.Value > found.Score.Value-6-d
	})
}

// adapt refits the proposal to the weighted draws of all rounds so far, until a refitted one has done well.
func (a *Anchor[S]) adapt(l *ledger.Ledger, o ascent.Objective, q ascent.Quadratic) error {
	const mostRounds, good, passable = 5, 0.12, 0.04
	d := len(q.Centre)
	var (
		fitter     student.Fitter
		all        student.Sample
		efficiency float64
	)
	core := firstProposal(&fitter, q)
	a.mixture = core
	for round := 1; round <= mostRounds; round++ {
		points, logWeights, err := weigh(l, o, a.mixture, d, 64+16*d)
		if err != nil {
			return err
		}
		a.Pilot = importance.Summarise(logWeights)
		if efficiency = a.Pilot.Size / float64(len(points)); a.Pilot.Size == 0 {
			break
		}
		for i, share := range importance.Smoothed(logWeights) {
			if share > 0 {
				all.Points, all.Weights = append(all.Points, points[i]), append(all.Weights, share*a.Pilot.Size)
			}
		}
		core, _ = fitter.Blend(all, all.Size()/(all.Size()+3*float64(d)), core, 1)
		if a.mixture = fitter.Guarded(core, all); round > 1 && efficiency > good {
			break
		}
	}
	if !(efficiency > passable) {
		return errors.New("the posterior is too far from a Student's t, or its likelihood too noisy")
	}
	return nil
}

// firstProposal has about the quadratic's centre and covariance, by way of some points that have them.
func firstProposal(fitter *student.Fitter, q ascent.Quadratic) *student.Mixture {
	const freedom = 8
	root, _ := q.Root()
	d := len(q.Centre)
	var sample student.Sample
	var sds []float64
	for k := range d {
		for _, side := range []float64{-1, 1} {
			point := floats.AddScaledTo(make([]float64, d), q.Centre, side*math.Sqrt(float64(d)), mat.Col(nil, k, root))
			sample.Points, sample.Weights = append(sample.Points, point), append(sample.Weights, 1)
		}
		sds = append(sds, q.SD(k))
	}
	proposal, _ := fitter.Blend(sample, 1-1e-6, student.Diagonal(freedom, sds), 1)
	return proposal
}

// weigh draws points, and returns their log importance weights.
func weigh(l *ledger.Ledger, o ascent.Objective, proposal *student.Mixture, d, count int) (points [][]float64, logWeights []float64, err error) {
	rng, scratch := l.Random(), make([]float64, d)
	for i := range count {
		points = append(points, make([]float64, d))
		proposal.Jump(points[i], scratch, rng)
	}
	heights, err := l.Run("importance sampling", count, func(i int, key random.Key) ([]float64, error) {
		return o.Evaluate(l.Context(), points[i:i+1], key)
	})
	for i, height := range heights {
		logWeights = append(logWeights, height[0]-proposal.LogDensity(points[i], scratch))
	}
	return points, logWeights, err
}
