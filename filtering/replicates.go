package filtering

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const (
	// MaxReplicates is the most filters that one Run may have.
	MaxReplicates = 100_000_000
	// mostInLanes is the most particles at which eight filters side by side beat one at a time.
	mostInLanes = 64
)

// A Likelihood is an estimate from independent filters.
type Likelihood struct {
	// LogLikelihood is the logarithm of the mean of their likelihoods. That
	// mean is unbiased, which the mean of their logarithms is not.
	LogLikelihood float64
	// SE is its standard error, and SD the standard deviation of one filter's
	// log-likelihood. They are NaN for a single filter.
	SE, SD float64
	// Replicates holds each filter's log-likelihood: -Inf if all its particles died.
	Replicates []float64
}

// combine joins the log-likelihoods of independent filters, not all -Inf.
func combine(logs []float64) Likelihood {
	top := slices.Max(logs)
	ratio, spread := meanAndSD(logs, func(log float64) float64 { return kernel.Exp(log - top) })
	_, sd := meanAndSD(logs, func(log float64) float64 { return log - top })
	return Likelihood{top + kernel.Log(ratio), spread / ratio / math.Sqrt(float64(len(logs))), sd, logs}
}

func meanAndSD(values []float64, of func(float64) float64) (mean, sd float64) {
	for _, value := range values {
		mean += of(value)
	}
	mean /= float64(len(values))
	for _, value := range values {
		deviation := of(value) - mean
		sd += float64(deviation * deviation)
	}
	return mean, math.Sqrt(sd / float64(len(values)-1))
}

// A Schedule decides when and where the replicates run. They come in that many
// batches, of which run takes from to to-1. It returns all their log-likelihoods, in order.
type Schedule func(batches int, run func(from, to int) ([]float64, error)) ([]float64, error)

// replicate returns the log-likelihoods of all the filters, given the first one's.
func replicate[S any](ctx context.Context, model ssm.Model[S], options Options, first float64) ([]float64, error) {
	lanes, replicates := 1, max(options.Replicates, 1)
	if options.Particles <= mostInLanes {
		lanes = kernel.Width
	}
	// Batch 0 is the first filter alone.
	start := func(batch int) int { return min(max(1+(batch-1)*lanes, 0), replicates) }
	batches := 1 + (replicates-1+lanes-1)/lanes
	filters := make([]*smc.Filter[S], min(parallel.Threads(options.Threads), max(batches-1, 1)))
	// Fewer threads give the same result, so lack of memory is no reason to refuse.
	for len(filters) > 1 && resources.Holds(float64(len(filters)+1)*smc.Bytes(model, options.filter(lanes)), "") != nil {
		filters = filters[1:]
	}
	run := func(from, to int) ([]float64, error) {
		var mutex sync.Mutex
		logs, done := make([]float64, start(to)-start(from)), start(from)
		if replicates > 1 {
			options.Progress.Tell("replicates", done, replicates)
		}
		return logs, parallel.Each(len(filters), to-from, func(worker, k int) (err error) {
			batch := from + k
			out := logs[start(batch)-start(from) : start(batch+1)-start(from)]
			if batch == 0 {
				out[0] = first
			} else if filters[worker] == nil {
				filters[worker], err = smc.NewFilter(model, options.filter(lanes))
			}
			if batch > 0 && err == nil {
				filters[worker].Restart(random.Key{Seed: options.Seed, Purpose: purpose.Filter, Chain: uint64(start(batch))})
				err = logLikelihoods(ctx, filters[worker], out)
			}
			mutex.Lock()
			defer mutex.Unlock()
			done += len(out)
			if replicates > 1 {
				options.Progress.Tell("replicates", done, replicates)
			}
			return err
		})
	}
	if options.Schedule != nil {
		return options.Schedule(batches, run)
	}
	return run(0, batches)
}

// logLikelihoods finishes a filter. Particles that all die give a valid estimate of zero.
func logLikelihoods[S any](ctx context.Context, filter *smc.Filter[S], out []float64) error {
	if err := filter.Finish(ctx); err != nil && !errors.Is(err, ssm.ErrZeroWeights) {
		return err
	}
	for lane := range out {
		out[lane] = filter.LogLikelihood(lane)
		if math.IsNaN(out[lane]) {
			return filter.Err(lane)
		}
	}
	return nil
}
