// Package ffbs smooths by forward filtering and backward sampling.
//
// The paths of one filter share its particles, so their spread says nothing of
// their error. Several independent replicates are run instead, and their
// disagreement gives the effective sample sizes and R-hat.
package ffbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Options are completed sampling.Options, whose Chains are the replicates and whose
// Draws are each one's paths, with the filters' own.
type Options struct {
	sampling.Options
	Filter smc.Options
	// Steered says that the filters do not give the filtering laws, and so cannot predict the data.
	Steered bool
}

// A Result is a posterior, and how it was found.
type Result struct {
	summary.Posterior
	Particles int
	// Traced says that the model has no transition density, so that the paths are
	// the particles' own ancestries.
	Traced   bool
	Warnings []summary.Warning
}

// Run smooths. Unless the particles are given, it raises their number, within a
// bound on the work, until the result has converged.
func Run[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	const leastParticles, mostGrowth, mostWork = 1000, 16, 4e8
	if err := propagate.Check(model, 1, 1); err != nil {
		return nil, err
	}
	if options.Chains < 2 {
		return nil, errors.New("ffbs needs at least two replicates, as it judges its error from their disagreement")
	}
	chosen := options.Filter.Particles == 0
	if chosen {
		options.Filter.Particles = int(min(max(math.Ceil(options.ESS), leastParticles), propagate.MaxParticles))
	}
	r := newRun(model, options)
	err := r.sample(ctx)
	for chosen && (err == nil && !r.result.Verdict.Converged && options.Draws == 0 && r.sighting.Lost == 0 || errors.Is(err, ssm.ErrZeroWeights)) {
		particles, growth := float64(options.Filter.Particles), float64(mostGrowth)
		if err == nil {
			growth = min(max(1.5*options.ESS/float64(r.result.Verdict.MinESS), 2), growth)
		}
		more := min(particles*math.Ceil(growth), mostWork/float64(options.Chains)/float64(model.Steps()))
		if more < 2*particles {
			break
		}
		options.Filter.Particles = int(more)
		larger := newRun(model, options)
		if larger.fits(1) != nil {
			break
		}
		r = larger
		err = r.sample(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.result, r.passPaths()
}

// A run is all the replicates at one number of particles.
type run[S any] struct {
	Options
	model ssm.Model[S]
	// paths is the number that each replicate draws, and kept how many it keeps whole.
	paths, kept int
	traced      bool
	names       []string
	unnamed     error
	replicates  []replicate
	result      *Result
	// sighting is of the first replicate.
	sighting health.Sighting
}

func newRun[S any](model ssm.Model[S], options Options) *run[S] {
	r := &run[S]{Options: options, model: model, paths: cmp.Or(options.Draws, options.Filter.Particles)}
	batch := model.Batch(lanes)
	if _, joins := batch.(ssm.TransitionDensity[S]); !joins {
		r.traced, r.Filter.Keep = true, smc.Paths
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), batch)
	r.unnamed = err
	if err == nil {
		r.names = measurer.Names()
	}
	const leastKept, mostValues = 16, 1 << 25
	switch each := float64(options.Chains) * float64(model.Steps()) * float64(len(r.names)); {
	case options.Paths != nil:
		r.kept = cmp.Or(options.Draws, r.enough())
	case options.Quantiles:
		r.kept = min(r.enough(), max(leastKept, int(mostValues/max(each, 1))))
	}
	r.kept = min(r.kept, r.paths)
	return r
}

// enough is each replicate's share of the draws that are worth holding.
func (r *run[S]) enough() int {
	const draws = 4096
	return int(min(math.Ceil(max(draws, r.ESS)/float64(r.Chains)), float64(r.paths)))
}

func (r *run[S]) fits(threads int) error {
	each := smc.Bytes(r.model, r.Filter)
	if !r.traced {
		each += backwardBytes(r.model, r.Filter.Particles, r.paths)
	}
	shared := 8 * float64(r.Chains) * float64(r.model.Steps()) * float64(len(r.names)) * float64(r.kept+3)
	job := fmt.Sprintf("ffbs with %d particles over %d times", r.Filter.Particles, r.model.Steps())
	return resources.Holds(float64(threads)*each+shared, job)
}

func (r *run[S]) sample(ctx context.Context) error {
	if err := cmp.Or(r.unnamed, r.fits(1)); err != nil {
		return err
	}
	// Fewer threads give the same result, so lack of memory is no reason to refuse.
	workers := make([]*worker[S], min(parallel.Threads(r.Threads), r.Chains))
	for r.fits(len(workers)) != nil {
		workers = workers[1:]
	}
	r.replicates = make([]replicate, r.Chains)
	var mutex sync.Mutex
	done, stage := 0, fmt.Sprintf("replicates of %d particles", r.Filter.Particles)
	r.Progress.Tell(stage, 0, r.Chains)
	err := parallel.Each(len(workers), r.Chains, func(thread, k int) (err error) {
		if workers[thread] == nil {
			workers[thread], err = r.newWorker()
			if err != nil {
				return err
			}
		}
		err = workers[thread].sample(ctx, &r.replicates[k], random.Key{Seed: r.Seed, Chain: uint64(k), Block: uint64(r.Filter.Particles)})
		mutex.Lock()
		defer mutex.Unlock()
		done++
		r.Progress.Tell(stage, done, r.Chains)
		return err
	})
	if err == nil {
		r.result = r.combine()
		r.judgeSighting()
	}
	return err
}

// judgeSighting faults a run whose filters lost the data, as they may all have lost it alike.
func (r *run[S]) judgeSighting() {
	if r.sighting.Lost > 0 {
		r.result.Verdict.Fail(summary.Problem{Figure: summary.Population, Name: "the particles lost the data", Time: r.sighting.Lost})
	}
}
