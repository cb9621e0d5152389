package population

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/internal/sys/sealed"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// A runner takes populations to the posterior one after another, and saves them between steps.
type runner[S any] struct {
	problem Problem[S]
	options Options
	// ctx is heeded between steps. Within them it is patient, which ends a little later.
	ctx, patient context.Context
	survey       *modes.Survey
	// resumed holds the populations to go on from, and finished those for the next checkpoint.
	resumed, finished []sampling.Population
	due               time.Time
}

// Run samples the posterior. A shard runs some of the populations, and ends with sampling.ErrShardDone.
func Run[S any](ctx context.Context, problem Problem[S], options Options) (*Result, error) {
	options.Populations = max(options.Populations, 1)
	r := &runner[S]{problem: problem, options: options, ctx: ctx, patient: ctx, due: time.Now().Add(options.CheckpointEvery)}
	if options.Checkpoint != nil {
		var stop func()
		r.patient, stop = withGrace(ctx)
		defer stop()
	}
	if options.Resume != nil {
		if r.resumed = options.Resume.Populations; r.resumed == nil {
			return nil, errForeignState
		}
	}
	from, to := options.Shard.Range(options.Populations)
	if err := problem.holds(problem.size(options), to-from, 0); err != nil {
		return nil, err
	}
	if r.survey = problem.findModes(ctx, options.Seed); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var all pool[S]
	for index := from; index < to; index++ {
		s, err := r.complete(index)
		if err != nil {
			return nil, err
		}
		all.add(s)
	}
	if options.Resume == nil || options.Resume.Groups == nil { // or it would take the place of the chains'
		if err := r.checkpoint(); err != nil {
			return nil, err
		}
	}
	if options.Shard.Count > 1 {
		return nil, sampling.ErrShardDone
	}
	s := all.joined()
	s.ctx, s.options.Options = ctx, r.forChains()
	return s.result()
}

// withGrace returns a context that outlasts ctx for long enough that a short step can end, and be saved.
func withGrace(ctx context.Context) (patient context.Context, stop func()) {
	const grace = 250 * time.Millisecond
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return patient, func() { forget(); cancel() }
}

// newSampler returns one population, before its first step. Each but the first has a seed of its own.
func (r *runner[S]) newSampler(index int) (*sampler[S], error) {
	options := r.options
	if index > 0 {
		options.Seed = random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.PopulationSeeds, Chain: uint64(index)}).Uint64()
	}
	return newSampler(r.patient, r.problem, options, r.survey)
}

// complete returns a population at the posterior, without its filters' particles.
func (r *runner[S]) complete(index int) (*sampler[S], error) {
	s, err := r.newSampler(index)
	if err != nil {
		return nil, err
	}
	if k := slices.IndexFunc(r.resumed, func(p sampling.Population) bool { return p.Index == index }); k >= 0 {
		if err := s.load(r.resumed[k]); err != nil {
			return nil, err
		}
		if r.resumed[k].Finished {
			r.finished = append(r.finished, r.resumed[k])
			return s, nil
		}
	}
	if s, err = r.advance(s, index); err != nil {
		return nil, cmp.Or(r.ctx.Err(), err)
	}
	s.dropFilters()
	if r.options.Checkpoint == nil {
		return s, nil
	}
	saved, err := s.save(index, true)
	r.finished = append(r.finished, saved)
	return s, err
}

// advance takes a population to the posterior, and confirms its evidence.
//
// A narrow mode takes its mass all at once, late in tempering, and a population that was not there by
// then gives too low an evidence. If a second estimate shows that, tempering runs again, from a mixture
// of the prior and the proposal of that estimate.
func (r *runner[S]) advance(s *sampler[S], index int) (_ *sampler[S], err error) {
	const doubtful = 3
	for !s.finished() {
		if err := s.step(); err != nil {
			return nil, err
		}
		if err := r.pause(s, index); err != nil {
			return nil, err
		}
	}
	if s.unequal() && !s.endsInChains() {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	if s.stalled {
		return s, nil
	}
	var proposal evidence.Proposal
	s.evidence, proposal, err = s.confirm()
	if err != nil || proposal == nil || s.guide != nil || s.ByRow || !(s.evidence.Distance() > doubtful) {
		return s, err
	}
	second, err := r.newSampler(index)
	if err != nil {
		return nil, err
	}
	second.rounds, second.guide = s.rounds, proposal
	return r.advance(second, index)
}

// pause comes between steps. It saves the population if that is due, or if the run has been cancelled.
func (r *runner[S]) pause(s *sampler[S], index int) error {
	cancelled := r.ctx.Err()
	if r.options.Checkpoint == nil || cancelled == nil && time.Now().Before(r.due) {
		return cancelled
	}
	began := time.Now()
	defer func() { r.due = chains.NextCheckpoint(began, r.options.CheckpointEvery) }()
	// A checkpoint on its way to the disk holds the state particles several times over.
	const copies = 5
	if !r.savesStates() || resources.Holds(copies*s.cloudBytes(s.size, len(s.target.doublings)), "a checkpoint") != nil {
		if r.finished == nil {
			return cancelled
		}
		return cmp.Or(r.checkpoint(), cancelled)
	}
	saved, err := s.save(index, false)
	if err != nil {
		return err
	}
	return cmp.Or(r.checkpoint(saved), cancelled)
}

// savesStates is false for a model in Go whose states gob would not keep whole.
func (r *runner[S]) savesStates() bool { return sealed.Check(reflect.TypeFor[S]()) == nil }

func (r *runner[S]) checkpoint(underWay ...sampling.Population) error {
	if r.options.Checkpoint == nil {
		return nil
	}
	return r.options.Checkpoint(&sampling.Checkpoint{Populations: slices.Concat(r.finished, underWay)})
}

// forChains returns the options of the chains that follow the populations, whose checkpoints hold those too.
func (r *runner[S]) forChains() sampling.Options {
	options := r.options.Options
	options.Checkpoint = nil
	if options.Resume != nil && options.Resume.Groups == nil {
		options.Resume = nil
	}
	if r.options.Checkpoint != nil && r.savesStates() {
		options.Checkpoint = func(state *sampling.Checkpoint) error {
			state.Populations = r.finished
			return r.options.Checkpoint(state)
		}
	}
	return options
}

var errForeignState = errors.New("the saved state cannot be resumed: it is damaged, or is of another run or size of population")

// holds refuses that many populations, of which one has its filters, if they would not fit in memory.
func (p Problem[S]) holds(size, populations, doublings int) error {
	const overhead = 80 // numbers for each particle: headers, weights and rows ahead
	prior, all := p.Model.Prior(1), size*populations
	bytes := 8 * float64(all) * float64(overhead+2*prior.Dimension()+3*len(prior.Names()))
	return resources.Holds(bytes+p.cloudBytes(size, doublings), fmt.Sprintf("a population of %d particles", all))
}
