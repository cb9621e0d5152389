package chains

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

const (
	// The units meet about this often, to report, save and notice cancellation.
	// No draw depends on where they meet.
	meetingInterval = 150 * time.Millisecond
	// An interrupt waits for an iteration that is shorter than longIteration, and cuts any other.
	longIteration = 250 * time.Millisecond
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
	// quick says that the last iterations were short enough to wait for.
	quick bool
	// nextTest is the number of draws at which convergence is tested next.
	nextTest int
	stalled  bool
	nextSave time.Time
	watch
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
	err = r.sample(ctx)
	if err != nil && err != ctx.Err() {
		return nil, err
	}
	if err := r.checkpoint(); err != nil {
		return nil, err
	}
	if r.Drawn == 0 {
		return nil, err
	}
	r.options.Progress.Tell(summary.Summarising, 0, 0)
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
	method = method.withReports(options.Reports)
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
		return r.units[k].sampler.Start(ctx, r.units[k].key(purpose.Start, 0))
	})
}

func (r *runner) sample(ctx context.Context) error {
	if err := r.advance(ctx, warmUp, &r.Warmed, r.warmup); err != nil {
		return err
	}
	r.quick, r.stride = false, 1 // a draw may cost more than an iteration of warm-up
	r.nextVerdict = now().Add(verdictInterval)
	if r.options.Draws > 0 {
		return r.advance(ctx, drawing, &r.Drawn, r.options.Draws)
	}
	most := mostDraws(r.options)
	for {
		if err := r.advance(ctx, drawing, &r.Drawn, min(r.nextTest, most)); err != nil {
			return err
		}
		if r.Drawn >= most {
			return nil
		}
		verdict, err := r.judge(ctx)
		if err != nil {
			return err
		}
		test := failedTest(r.Drawn, r.options.ESS, verdict)
		test.Costly = r.method.Costly
		next := nextTest(test, r.options.ESS)
		if verdict.Converged || r.method.Fits(r.options, min(next, most)) != nil {
			return nil
		}
		if r.stalled = hopeless(append(slices.Clip(r.Tests), test), r.options); r.stalled {
			return nil
		}
		r.Tests, r.nextTest = append(r.Tests, test), next
	}
}

// A phase is warm-up or sampling. Each iteration moves a unit's chains, and then records them.
type phase struct {
	name   string
	move   func(u *unit, ctx context.Context, iteration int) error
	record func(u *unit, iteration int)
}

var (
	warmUp  = phase{summary.WarmingUp, (*unit).warm, func(*unit, int) {}}
	drawing = phase{summary.Sampling, (*unit).draw, (*unit).record}
)

// advance iterates until a phase's counter reaches its target.
func (r *runner) advance(ctx context.Context, p phase, done *int, target int) error {
	for *done < target {
		r.tell(p, *done, target)
		if err := ctx.Err(); err != nil {
			return err
		}
		began, from, drawn := now(), *done, r.Drawn
		to, iterate := min(from+r.stride, target), r.iterateQuickly
		if !r.quick {
			to, iterate = from+1, r.iterateOnce
		}
		if err := iterate(ctx, p, from, to); err != nil {
			return err
		}
		*done = to
		if err := r.emitPaths(drawn); err != nil {
			return err
		}
		r.pace(to-from, now().Sub(began))
		if !time.Now().Before(r.nextSave) {
			if err := r.checkpoint(); err != nil {
				return err
			}
		}
		if to == target {
			r.tell(p, to, target)
		} else if r.verdictIsDue() {
			_, _ = r.judge(ctx) // which fails only if ctx is cancelled, as the loop finds next
		}
	}
	return nil
}

// iterateQuickly takes every unit through some short iterations, and cuts none of them.
// Of several failures it returns the earliest, which is the same wherever the units meet.
func (r *runner) iterateQuickly(ctx context.Context, p phase, from, to int) error {
	type failure struct {
		index int
		err   error
	}
	failures, uncut := make([]failure, len(r.units)), context.WithoutCancel(ctx)
	_ = parallel.Each(r.options.Threads, len(r.units), func(_, k int) error {
		for index := from; index < to; index++ {
			if err := p.move(r.units[k], uncut, index); err != nil {
				failures[k] = failure{index, err}
				break
			}
			p.record(r.units[k], index)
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

// iterateOnce makes one iteration that may be long, and so lets ctx cut it short. That leaves
// the samplers in no state to go on from, so each is saved beforehand, and nothing is
// recorded until all have moved.
func (r *runner) iterateOnce(ctx context.Context, p phase, index, _ int) error {
	err := parallel.Each(r.options.Threads, len(r.units), func(_, k int) error {
		if err := r.units[k].setAside(); err != nil || ctx.Err() != nil {
			return err
		}
		return p.move(r.units[k], ctx, index)
	})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return parallel.Each(r.options.Threads, len(r.units), func(_, k int) error {
		r.units[k].aside = nil
		p.record(r.units[k], index)
		return nil
	})
}

// pace sets the stride from the time that the last iterations took.
func (r *runner) pace(iterations int, took time.Duration) {
	const mostGrowth = 8
	fitting := float64(iterations) * float64(meetingInterval) / float64(max(took, 1))
	r.quick = took < longIteration*time.Duration(iterations)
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
