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
	"github.com/mote/mote/internal/mcmc/modes"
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

// wantedVariance is that of the log-likelihood at the mode. It is below move.IdealVariance, as filters are noisier away
// from there, and as the heaviest weight, more than the usual one, decides the least ESS among many states.
const wantedVariance = 0.6

// FindAnchor climbs to the posterior's mode by iterated filtering, fits a quadratic there, and adapts a Student's t
// from that by importance sampling, which is valid with estimated likelihoods (Tran, Scharth, Pitt and Kohn, 2016).
// Unless the ledger's context has ended, an error says why the posterior does not suit one proposal.
// Expect, if set, is told the time of one filter as soon as that is known.
func FindAnchor[S any](l *ledger.Ledger, model ssm.Bayesian[S], options Options, expect func(time.Duration)) (*Anchor[S], error) {
	const starts, local = 20, 17
	p, err := maximum.New(model, maximum.Options{
		Posterior: true, Rough: true, Starts: starts, Local: local, Particles: options.Filter.Particles, Init: options.Init, Expect: expect,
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
	if centres := peaks(found); len(centres) > 1 {
		return nil, &ModesError{modes.Given(around(found.Quadratic, centres...))}
	}
	tuned := min(max(math.Ceil(found.Work/wantedVariance), firstParticles), float64(max(4*found.Particles, firstParticles)))
	a := &Anchor[S]{model: model, filtered: model, centre: found.X, Particles: cmp.Or(options.Filter.Particles, int(tuned))}
	a.SD = math.Sqrt(found.Work / float64(a.Particles))
	if found.Steered {
		if steered := p.Steered(found.X); steered != nil {
			a.filtered, a.Steered = steered, true
		}
	}
	return a, a.adapt(l, p.Filtered(a.filtered, a.Particles), found.Quadratic)
}

// A ModesError says that the pilot's searches ended apart. One proposal would keep to one mode, and nothing would show it.
type ModesError struct{ Survey *modes.Survey }

func (*ModesError) Error() string { return "its searches ended at separate modes" }

// peaks returns the mode, and then the end of each start that is nearly as high, and far from all before it.
func peaks(found *maximum.Found) [][]float64 {
	d, all := float64(len(found.X)), [][]float64{found.X}
	_, whiten := found.Quadratic.Root()
	for _, start := range found.Starts {
		near := func(peak []float64) bool {
			return floats.Norm(ascent.Times(whiten, floats.SubTo(make([]float64, len(peak)), start.X, peak)), 2) < 6+math.Sqrt(d)
		}
		if start.Score.Value > found.Score.Value-6-d && !slices.ContainsFunc(all, near) && len(all) < student.MostComponents {
			all = append(all, start.X)
		}
	}
	return all
}

// around returns equal components with the quadratic's covariance, at those centres.
func around(q ascent.Quadratic, centres ...[]float64) *student.Mixture {
	const freedom = 8
	root, _ := q.Root()
	var axes [][]float64
	for k := range q.Centre {
		axes = append(axes, mat.Col(nil, k, root))
	}
	mixture := &student.Mixture{Freedom: freedom}
	for _, centre := range centres {
		mixture.Add(1/float64(len(centres)), centre, axes)
	}
	return mixture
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
	core := around(q, q.Centre)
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
