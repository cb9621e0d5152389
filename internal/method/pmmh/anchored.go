package pmmh

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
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

// Row is the number of proposals that a group of chains filters at once, and so the most threads that it can use.
const Row = 2 * chains.GroupSize

// Method returns importance sampling from the pilot's mixture, in the form of Markov chains. Each
// group of them spreads its filters over that many threads.
//
// A chain stays at each independent proposal for a number of iterations, perhaps none, whose mean is the
// proposal's weight (Sahu and Zhigljavsky, 2003). So its draws have the posterior's law whatever the weights'
// scale, and are equally weighted. They are worth nearly what the weighted proposals are, which is
// about twice what Metropolis-Hastings makes of the same filters.
//
// The mean weight does not depend on the mixture, so each group goes on refitting its own to its first proposals.
func (a *Anchor[S]) Method(filter smc.Options, threads int) (chains.Method, error) {
	// Warm-up only forgets that the first stay began with the chain.
	const warmup = 8
	measurer, err := ssm.MeasurerOf(a.filtered.Shape(), a.filtered.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	filter.Particles, filter.Lanes = a.Particles, 1
	threads = min(threads, Row)
	return chains.Method{
		Parameters: a.model.Prior(1).Names(), States: measurer.Names(), Steps: a.model.Steps(), Warmup: warmup, Costly: true,
		Bytes: func(lanes int) float64 {
			return float64(threads)*Bytes(a.filtered, filter) + 2*frameBytes(a.filtered, 1, Row+lanes)
		},
		New: func(lanes, _ int) (chains.Sampler, error) { return a.newSampler(filter, lanes, threads) },
	}, nil
}

type anchored[S any] struct {
	// Posterior and filters hold the chains, and left the iterations that remain of each one's stay.
	*marginal.Posterior
	filters *spread[S]
	left    []float64
	// The chains take their proposals from one row. Stays holds the iterations of those that no chain has taken.
	row        *marginal.Posterior
	rowFilters *spread[S]
	stays      []float64
	// logWeights are those of all its proposals, and points the first of those. The mixture has been fitted to some of them.
	logWeights []float64
	points     [][]float64
	fitted     int
	proposal   *proposal

	anchor *Anchor[S]
	rng    *random.Stream
}

func (a *Anchor[S]) newSampler(filter smc.Options, lanes, threads int) (*anchored[S], error) {
	workers, err := newWorkers(a.filtered, filter, threads)
	if err != nil {
		return nil, err
	}
	s := &anchored[S]{left: bylane.Table(1, lanes), stays: bylane.Table(1, Row), anchor: a, rng: random.NewLanes(1, random.Key{})}
	s.forget()
	atCentre := func(lanes int) (*marginal.Posterior, *spread[S]) {
		filters, failure := newSpread(a.filtered, workers, lanes)
		p := marginal.NewPosterior(a.model.Prior(lanes), filters, lanes)
		for lane := range lanes {
			bylane.Set(p.State.Current.X, lane, lanes, a.centre)
		}
		p.Placed()
		err = cmp.Or(err, failure)
		return p, filters
	}
	s.Posterior, s.filters = atCentre(lanes)
	s.row, s.rowFilters = atCentre(Row)
	return s, err
}

func (s *anchored[S]) Start(context.Context, random.Key) error { return nil }

// The mixture is refitted whenever the proposals have grown by a quarter and by firstRefit, as far as lastRefit.
const firstRefit, lastRefit = 8 * Row, 4096 * Row

// forget goes back to the pilot's mixture.
func (s *anchored[S]) forget() {
	s.proposal, s.fitted = s.anchor.proposal.clone(), 0
}

// refit makes the refits that are due.
func (s *anchored[S]) refit() {
	next := func() int { return s.fitted + max(s.fitted/4, firstRefit) }
	for end := next(); end <= len(s.points); end = next() {
		s.proposal.refit(s.points[s.fitted:end], s.logWeights[s.fitted:end])
		s.fitted = end
	}
}

// propose fills the row.
func (s *anchored[S]) propose(ctx context.Context, key random.Key) error {
	const longestStay = 1 << 50
	s.refit()
	mixture, proposed := s.proposal.mixture, s.row.State.Current
	point, scratch := slices.Clone(s.anchor.centre), slices.Clone(s.anchor.centre)
	var logQ [Row]float64
	s.rng.Reset(key)
	for k := range Row {
		mixture.Jump(point, scratch, s.rng)
		bylane.Set(proposed.X, k, Row, point)
		logQ[k] = mixture.LogDensity(point, scratch)
	}
	if err := s.row.Estimate(ctx, proposed.X, proposed.LogDensity, key); err != nil {
		return err
	}
	for k, logDensity := range proposed.LogDensity {
		tally := &s.State.Tallies[0] // which is a chain's, where other lanes may be idle
		s.logWeights = append(s.logWeights, logDensity-logQ[k])
		if len(s.points) < lastRefit {
			s.points = append(s.points, bylane.Append(nil, proposed.X, k, Row))
		}
		if tally.Proposed++; logDensity < math.Inf(1) {
			s.stays[k] = math.Floor(min(kernel.Exp(logDensity-logQ[k]-s.anchor.Pilot.LogMean), longestStay) + s.rng.Uniform())
		} else if tally.Invalid++; tally.FirstInvalid == "" {
			tally.FirstInvalid = s.row.Explain(k)
		}
	}
	return nil
}

func (s *anchored[S]) Warm(ctx context.Context, key random.Key) error {
	lanes, at, proposed := len(s.left), s.State.Current, s.row.State.Current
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
			bylane.Set(at.X, lane, lanes, bylane.Append(nil, proposed.X, next, Row))
			at.LogDensity[lane], s.left[lane], s.stays[next] = proposed.LogDensity[next], s.stays[next], 0
			copyPath(s.filters.path.From(lane), lanes, s.rowFilters.proposed.From(next), Row, s.filters.columns)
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

// saver keeps the row whole, as the one group of chains owns all of it.
func (s *anchored[S]) saver() chains.Saver {
	lanes, columns, proposed := len(s.left), s.filters.columns, s.row.State.Current
	return move.Savers{
		s.State, chains.Tables[float64]{Lanes: lanes, All: [][]float64{s.left}}, chains.PathTables(s.filters.path, columns, lanes),
		chains.Tables[float64]{Lanes: 1, All: [][]float64{proposed.X, proposed.LogDensity, s.stays}},
		chains.PathTables(s.rowFilters.proposed, columns, 1),
	}
}

func (s *anchored[S]) Save(group int, to *gob.Encoder) error {
	return cmp.Or(s.saver().Save(group, to), to.Encode(s.logWeights), to.Encode(s.points))
}

func (s *anchored[S]) Load(group int, from *gob.Decoder) error {
	s.forget()
	err := cmp.Or(s.saver().Load(group, from), from.Decode(&s.logWeights), from.Decode(&s.points))
	if err == nil && len(s.points) != min(len(s.logWeights), lastRefit) {
		err = errors.New("the saved proposals do not match their weights")
	}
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
