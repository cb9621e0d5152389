package chains

import (
	"context"
	"math"
	"time"

	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

const (
	// The units meet about this often, to report, save and notice cancellation.
	// No draw depends on where they meet.
	meetingInterval = 150 * time.Millisecond
	// pathBuffer bounds the values that wait for the sink of whole paths.
	pathBuffer = 1 << 22
)

type runner struct {
	method  Method
	options sampling.Options
	warmup  int
	units   []*unit
	sampling.Counters
	// stride is the number of iterations from one meeting to the next.
	stride int
	// nextTest is the number of draws at which convergence is tested next.
	nextTest int
	nextSave time.Time
}

// Run samples by the method. If ctx is cancelled after the first draws, it
// returns what has been drawn together with the context's error.
func Run(ctx context.Context, method Method, options sampling.Options) (*Result, error) {
	r, err := newRunner(method, options)
	if err != nil {
		return nil, err
	}
	if options.Resume != nil {
		err = r.restore(options.Resume)
	} else {
		err = r.start(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err = r.sample(ctx); err != nil && err != ctx.Err() {
		return nil, err
	}
	if err := r.checkpoint(); err != nil {
		return nil, err
	}
	if r.Drawn == 0 {
		return nil, err
	}
	return r.result(), err
}

func newRunner(method Method, options sampling.Options) (*runner, error) {
	options, err := options.Completed()
	if err != nil {
		return nil, err
	}
	if options.FinalTimes == nil {
		options.FinalTimes = []int{method.Steps - 1}
	}
	r := &runner{method: method, options: options, warmup: method.Warmup, stride: 1, nextTest: leastDraws}
	r.nextSave = time.Now().Add(options.CheckpointEvery)
	if options.Warmup != nil {
		r.warmup = *options.Warmup
	}
	// Even independent draws would need this many.
	fewest := max(leastDraws, int(min(options.ESS/float64(options.Chains), float64(mostDraws(options)))))
	if err := method.Fits(options, max(options.Draws, fewest)); err != nil {
		return nil, err
	}
	places := layout(options, method.Packs)
	r.units = make([]*unit, len(places))
	return r, parallel.Each(options.Threads, len(places), func(_, k int) (err error) {
		r.units[k], err = newUnit(r, places[k])
		return err
	})
}

func (r *runner) start(ctx context.Context) error {
	r.options.Progress.Tell(summary.Starting, 0, 0)
	return parallel.Each(r.options.Threads, len(r.units), func(_, k int) error {
		return r.units[k].sampler.Start(ctx, r.units[k].key(purposeStart, 0))
	})
}

func (r *runner) sample(ctx context.Context) error {
	if err := r.advance(ctx, summary.WarmingUp, &r.Warmed, r.warmup, (*unit).warm); err != nil {
		return err
	}
	if r.options.Draws > 0 {
		return r.advance(ctx, summary.Sampling, &r.Drawn, r.options.Draws, (*unit).draw)
	}
	for {
		if err := r.advance(ctx, summary.Sampling, &r.Drawn, min(r.nextTest, mostDraws(r.options)), (*unit).draw); err != nil {
			return err
		}
		if r.Drawn >= mostDraws(r.options) {
			return nil
		}
		verdict := r.judge()
		test := failedTest(r.Drawn, r.options.ESS, verdict)
		next := nextTest(test, r.options.ESS)
		if verdict.Converged || r.method.Fits(r.options, min(next, mostDraws(r.options))) != nil {
			return nil
		}
		r.Tests, r.nextTest = append(r.Tests, test), next
	}
}

// An iteration is (*unit).warm or (*unit).draw.
type iteration func(u *unit, ctx context.Context, index int) error

// advance iterates until a stage's counter reaches its target.
func (r *runner) advance(ctx context.Context, stage string, done *int, target int, iterate iteration) error {
	// An iteration that is cut short would leave a state that cannot be resumed.
	uncut := context.WithoutCancel(ctx)
	for *done < target {
		if err := ctx.Err(); err != nil {
			return err
		}
		began, from, drawn := time.Now(), *done, r.Drawn
		to := min(from+r.stride, target)
		if err := r.iterate(uncut, from, to, iterate); err != nil {
			return err
		}
		*done = to
		if err := r.emitPaths(drawn); err != nil {
			return err
		}
		r.pace(to-from, time.Since(began))
		r.options.Progress.Tell(stage, to, target)
		if !time.Now().Before(r.nextSave) {
			if err := r.checkpoint(); err != nil {
				return err
			}
		}
	}
	return nil
}

// iterate takes every unit through some iterations. Of several failures it
// returns the earliest, which is the same wherever the units meet.
func (r *runner) iterate(ctx context.Context, from, to int, iterate iteration) error {
	type failure struct {
		index int
		err   error
	}
	failures := make([]failure, len(r.units))
	_ = parallel.Each(r.options.Threads, len(r.units), func(_, k int) error {
		for index := from; index < to; index++ {
			if err := iterate(r.units[k], ctx, index); err != nil {
				failures[k] = failure{index, err}
				break
			}
		}
		return nil
	})
	first := failure{index: to}
	for _, f := range failures {
		if f.err != nil && f.index < first.index {
			first = f
		}
	}
	return first.err
}

// pace sets the stride from the time that the last iterations took.
func (r *runner) pace(iterations int, took time.Duration) {
	const mostGrowth = 8
	fitting := float64(iterations) * float64(meetingInterval) / float64(max(took, 1))
	most := math.MaxInt32
	if r.options.Paths != nil {
		most = pathBuffer / max(r.options.Chains*len(r.method.States)*r.method.Steps, 1)
	}
	r.stride = max(min(int(fitting), mostGrowth*r.stride, most), 1)
}

// emitPaths gives the sink the draws from that iteration on.
func (r *runner) emitPaths(from int) error {
	if r.options.Paths == nil {
		return nil
	}
	width := len(r.method.States) * r.method.Steps
	var parameters []float64
	for iteration := from; iteration < r.Drawn; iteration++ {
		for _, u := range r.units {
			for lane, record := range u.records {
				parameters = appendParameters(parameters[:0], record, iteration)
				path := u.paths[((iteration-from)*u.chains+lane)*width:][:width]
				draw := summary.Draw{Chain: u.first + lane, Iteration: iteration, Parameters: parameters, States: path}
				if err := r.options.Paths(draw); err != nil {
					return err
				}
			}
		}
	}
	for _, u := range r.units {
		u.paths = u.paths[:0]
	}
	return nil
}
