package pmmh

import (
	"cmp"
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Method returns importance sampling from the pilot's mixture, in the form of Markov chains. Each
// group of them spreads its filters over that many threads.
//
// A chain stays at each independent proposal for a number of iterations, perhaps none, whose mean is the
// proposal's weight (Sahu and Zhigljavsky, 2003). So its draws have the posterior's law whatever the weights'
// scale, and are equally weighted. They are worth nearly what the weighted proposals are, which is
// about twice what Metropolis-Hastings makes of the same filters.
func (a *Anchor[S]) Method(filter smc.Options, threads int) (chains.Method, error) {
	// Warm-up only forgets that the first stay began with the chain.
	const warmup = 8
	measurer, err := ssm.MeasurerOf(a.filtered.Shape(), a.filtered.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	filter.Particles, filter.Lanes = a.Particles, 1
	return chains.Method{
		Parameters: a.model.Prior(1).Names(), States: measurer.Names(), Steps: a.model.Steps(), Warmup: warmup, Costly: true,
		Bytes: func(lanes int) float64 { return float64(min(lanes, threads)) * Bytes(a.filtered, filter) },
		New: func(lanes, _ int) (chains.Sampler, error) {
			filters, err := newSpread(a.filtered, filter, lanes, threads)
			if err != nil {
				return nil, err
			}
			return &anchored[S]{
				Posterior: marginal.NewPosterior(a.model.Prior(lanes), filters, lanes), anchor: a, filters: filters,
				proposed: move.Point{X: bylane.Table(len(a.centre), lanes), LogDensity: bylane.Table(1, lanes)},
				stays:    bylane.Table(1, lanes), left: bylane.Table(1, lanes), rng: random.NewLanes(1, random.Key{}),
			}, nil
		},
	}, nil
}

type anchored[S any] struct {
	*marginal.Posterior
	anchor  *Anchor[S]
	filters *spread[S]
	rng     *random.Stream
	// The chains of a group take their proposals from one row, which keeps the threads busy. Stays holds the
	// iterations of those that no chain has taken, and left those that remain of each chain's own.
	proposed    move.Point
	stays, left []float64
	// logWeights are those of all its proposals.
	logWeights []float64
}

func (s *anchored[S]) Start(context.Context, random.Key) error {
	for lane := range s.left {
		bylane.Set(s.State.Current.X, lane, len(s.left), s.anchor.centre)
	}
	s.Placed()
	return nil
}

// propose fills the row of proposals.
func (s *anchored[S]) propose(ctx context.Context, key random.Key) error {
	const longestStay = 1 << 50
	lanes, mixture := len(s.stays), s.anchor.mixture
	point, scratch := slices.Clone(s.anchor.centre), slices.Clone(s.anchor.centre)
	logQ := make([]float64, lanes)
	s.rng.Reset(key)
	for lane := range lanes {
		mixture.Jump(point, scratch, s.rng)
		bylane.Set(s.proposed.X, lane, lanes, point)
		logQ[lane] = mixture.LogDensity(point, scratch)
	}
	if err := s.Estimate(ctx, s.proposed.X, s.proposed.LogDensity, key); err != nil {
		return err
	}
	for lane, logDensity := range s.proposed.LogDensity {
		tally := &s.State.Tallies[lane]
		s.logWeights = append(s.logWeights, logDensity-logQ[lane])
		if tally.Proposed++; logDensity < math.Inf(1) {
			s.stays[lane] = math.Floor(min(kernel.Exp(logDensity-logQ[lane]-s.anchor.Pilot.LogMean), longestStay) + s.rng.Uniform())
		} else if tally.Invalid++; tally.FirstInvalid == "" {
			tally.FirstInvalid = s.Explain(lane)
		}
	}
	return nil
}

func (s *anchored[S]) Warm(ctx context.Context, key random.Key) error {
	lanes, at := len(s.left), s.State.Current
	for lane := 0; lane < lanes; {
		next := slices.IndexFunc(s.stays, func(stay float64) bool { return stay > 0 })
		switch {
		case s.left[lane] > 0:
			s.left[lane]--
			lane++
		case next < 0:
			key.Part += 1 << 44
			if err := s.propose(ctx, key); err != nil {
				return err
			}
		default:
			bylane.Set(at.X, lane, lanes, bylane.Append(nil, s.proposed.X, next, lanes))
			at.LogDensity[lane], s.left[lane], s.stays[next] = s.proposed.LogDensity[next], s.stays[next], 0
			copyPath(s.filters.path.From(lane), s.filters.proposed.From(next), s.filters.columns, lanes)
			s.State.Tallies[lane].Accepted++
		}
	}
	s.Placed()
	return nil
}

func (s *anchored[S]) Draw(ctx context.Context, key random.Key) error {
	if err := s.Warm(ctx, key); err != nil {
		return err
	}
	return s.Record(ctx, key, func(*random.Stream) {})
}

// Estimate implements evidence.Sampler. Its filters take the place of the waiting proposals'.
func (s *anchored[S]) Estimate(ctx context.Context, free, logDensity []float64, key random.Key) error {
	clear(s.stays)
	return s.Posterior.Estimate(ctx, free, logDensity, key)
}

func (s *anchored[S]) saver() chains.Saver {
	lanes, f := len(s.left), s.filters
	return move.Savers{
		s.State, chains.Tables[float64]{Lanes: lanes, All: [][]float64{s.proposed.X, s.proposed.LogDensity, s.stays, s.left}},
		chains.PathTables(f.path, f.columns, lanes), chains.PathTables(f.proposed, f.columns, lanes),
	}
}

func (s *anchored[S]) Save(group int, to *gob.Encoder) error {
	return cmp.Or(s.saver().Save(group, to), to.Encode(s.logWeights))
}

func (s *anchored[S]) Load(group int, from *gob.Decoder) error {
	err := cmp.Or(s.saver().Load(group, from), from.Decode(&s.logWeights))
	s.Placed()
	return err
}

// Weights describes those of all the proposals in a run of the Method. Their mean estimates the evidence.
func (a *Anchor[S]) Weights(result *chains.Result) importance.Summary {
	var logWeights []float64
	for _, sampler := range result.Samplers {
		logWeights = append(logWeights, sampler.(*anchored[S]).logWeights...)
	}
	return importance.Summarise(logWeights)
}
