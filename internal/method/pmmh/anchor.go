package pmmh

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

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
	// Survey is nil if the posterior has one peak.
	Survey *modes.Survey

	// filtered is the model, or its steered twin.
	model, filtered ssm.Bayesian[S]
	proposal        *proposal
	// centre is the mode.
	centre []float64
}

// wantedVariance is that of the log-likelihood at the mode. It is below move.IdealVariance, as filters are noisier away
// from there, and as the heaviest weight, more than the usual one, decides the least ESS among many states.
const wantedVariance = 0.6

// FindAnchor climbs to the posterior's modes by iterated filtering, fits a quadratic at each, and adapts a proposal
// from those by importance sampling, which is valid with estimated likelihoods (Tran, Scharth, Pitt and Kohn, 2016).
// Unless the ledger's context has ended, an error says why the posterior does not suit one proposal.
// Expect, if set, is told the time of one filter as soon as that is known.
func FindAnchor[S any](l *ledger.Ledger, model ssm.Bayesian[S], options Options, expect func(time.Duration)) (*Anchor[S], error) {
	const starts, local = 20, 17
	const mostPeaks = student.Room - student.MostComponents // which leaves room for their guards
	known := options.Survey.Telling()
	if known > mostPeaks/2 {
		return nil, errors.New("the posterior has many modes")
	}
	p, err := maximum.New(model, maximum.Options{
		Posterior: true, Rough: true, Starts: starts, Local: local, Particles: options.Filter.Particles, Init: options.Init,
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
	peaks, err := p.Peaks(l, found, mostPeaks-known)
	if err != nil {
		return nil, err
	}
	most := 4 * math.Sqrt(float64(len(found.Score.Terms))) * float64(found.Particles) // the search bears more noise in a panel
	tuned := max(min(math.Ceil(found.Work/wantedVariance), most), firstParticles)
	a := &Anchor[S]{model: model, filtered: model, centre: found.X, Particles: cmp.Or(options.Filter.Particles, max(int(tuned), options.FewestParticles))}
	a.SD = math.Sqrt(found.Work / float64(a.Particles))
	if found.Steered {
		if steered := p.Steered(found.X); steered != nil {
			a.filtered, a.Steered = steered, true
		}
	}
	objective := p.Filtered(a.filtered, a.Particles)
	if expect != nil {
		const timed = 8 // as one alone says little on a busy machine
		began := time.Now()
		if _, err := objective.Evaluate(l.Context(), slices.Repeat([][]float64{found.X}, timed), random.Key{}); err != nil {
			return nil, err
		}
		expect(time.Since(began) / timed)
	}
	a.proposal = newProposal(withKnown(peaks, options.Survey))
	suits, err := a.adapt(l, objective)
	if err != nil {
		return nil, err
	}
	if known > 0 {
		a.Survey = options.Survey
	} else if len(peaks) > 1 {
		masses := make([]float64, len(peaks))
		for k, part := range a.proposal.parts {
			if peaks[k].Shoulder {
				k = 0
			}
			masses[k] += part.mass
		}
		a.Survey = modes.Given(a.proposal.core(), masses, model.Prior(1))
	}
	if !suits {
		return nil, &UnsuitedError{a.Survey}
	}
	return a, nil
}

// withKnown adds the modes of an earlier search at which the pilot has no peak.
func withKnown(peaks []maximum.Peak, survey *modes.Survey) []maximum.Peak {
	for k := range survey.Telling() {
		c := survey.Mixture.Components[k]
		d := len(c.Centre)
		if slices.ContainsFunc(peaks, func(peak maximum.Peak) bool { return peak.Fall(c.Centre) < float64(d) }) {
			continue
		}
		factor, covariance := mat.NewDense(d, d, nil), new(mat.SymDense)
		for i, row := range c.Factor {
			copy(factor.RawRowView(i), row)
		}
		covariance.SymOuterK(1, factor)
		peaks = append(peaks, maximum.Peak{Quadratic: ascent.Quadratic{Centre: c.Centre, Covariance: covariance}})
	}
	return peaks
}

// An UnsuitedError says that the pilot's weights stayed too uneven. Its Survey is as an Anchor's.
type UnsuitedError struct{ Survey *modes.Survey }

func (*UnsuitedError) Error() string {
	return "the posterior is too far from a Student's t, or its likelihood too noisy"
}

// adapt refits the proposal until a refitted one has done well, and reports whether the last one will do.
func (a *Anchor[S]) adapt(l *ledger.Ledger, o ascent.Objective) (suits bool, _ error) {
	const mostRounds, good, passable = 5, 0.12, 0.04
	p, d := a.proposal, len(a.centre)
	count := (64 + 16*d) * min(len(p.parts), 4)
	for round := 1; round <= mostRounds; round++ {
		points, logWeights, err := weigh(l, o, p.mixture, d, count)
		if err != nil {
			return false, err
		}
		if a.Pilot = importance.Summarise(logWeights); a.Pilot.Size == 0 {
			break
		}
		if efficiency := p.refit(points, logWeights); round > 1 && efficiency > good {
			break
		}
	}
	return a.Pilot.Size > passable*float64(count), nil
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
