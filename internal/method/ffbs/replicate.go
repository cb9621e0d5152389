package ffbs

import (
	"cmp"
	"context"
	"math"
	"sort"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A replicate is what one filter's paths showed. Its tables have the first state
// at each time, then the next state.
type replicate struct {
	// The sums are of the distances from the first path.
	first, sums, squares []float64
	// kept holds some whole paths, and final the last times of some.
	kept, final [][]float64
	// reports holds the value of each report on each path.
	reports [][]float64
	count   int
	// The filter's ESS was lowest at time thinnest. Until time merged, which may
	// be -1, the paths pass through one particle.
	lowest           float64
	thinnest, merged int
}

// A worker runs one replicate after another.
type worker[S any] struct {
	*run[S]
	filter   *smc.Filter[S]
	measurer ssm.Measurer[S]
	rng      *random.Stream
	// backward is nil if the paths are traced.
	backward *backward[S]
}

func (r *run[S]) newWorker() (w *worker[S], err error) {
	w = &worker[S]{run: r, rng: random.New(0)}
	w.filter, err = smc.NewFilter(r.model, r.Filter)
	if err != nil {
		return nil, err
	}
	batch := w.filter.Batch()
	if !r.traced {
		batch = r.model.Batch(lanes)
		w.backward = newBackward(r.model, batch.(ssm.TransitionDensity[S]), r.Filter.Particles, r.paths)
	}
	w.measurer, err = ssm.MeasurerOf(r.model.Shape(), batch)
	return w, err
}

func (w *worker[S]) sample(ctx context.Context, out *replicate, key random.Key) (err error) {
	w.filter.Restart(key)
	key.Purpose = purpose.Draw
	w.rng.Reset(key)
	out.lowest = math.Inf(1)
	lookout := &health.Lookout[S]{}
	if key.Chain == 0 && !w.Steered {
		lookout = health.NewLookout(w.model, w.filter, key.Seed)
		defer func() { w.sighting = lookout.AtEnd() }()
	}
	err = w.filter.Each(ctx, func() error {
		if w.filter.Time() < w.model.Steps() {
			lookout.Look()
		}
		if ess := w.filter.Report(0).ESS; ess < out.lowest {
			out.lowest, out.thinnest = ess, w.filter.Time()-1
		}
		if !w.traced {
			w.backward.keep(w.filter)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if w.traced {
		return w.trace(ctx, out)
	}
	out.merged, err = w.backward.draw(ctx, w.rng)
	if err == nil {
		for _, group := range w.backward.paths {
			w.record(out, w.measurer.MeasurePath(group), lanes)
		}
	}
	return err
}

func (w *worker[S]) trace(ctx context.Context, out *replicate) error {
	out.merged = sort.SearchInts(w.filter.DistinctAncestors(0), 2) - 1
	path, positions := ssm.NewStates[S](w.model.Shape().Columns, w.model.Steps()), kernel.Aligned[int](w.paths)
	if err := w.filter.Draw(positions, w.rng); err != nil {
		return err
	}
	for k := range positions {
		if err := cmp.Or(ctx.Err(), w.filter.TraceBack(path, positions[k:k+1])); err != nil {
			return err
		}
		w.record(out, w.measurer.MeasurePath(path), 1)
	}
	return nil
}

// record takes in paths that lie side by side, as far as they are wanted.
func (w *worker[S]) record(r *replicate, columns [][]float64, width int) {
	steps, count := w.model.Steps(), min(width, w.paths-r.count)
	copyOut := func(lane int) []float64 {
		values := make([]float64, 0, len(columns)*steps)
		for _, column := range columns {
			for t := range steps {
				values = append(values, column[t*width+lane])
			}
		}
		return values
	}
	if r.count == 0 {
		r.first = copyOut(0)
		r.sums, r.squares = make([]float64, len(r.first)), make([]float64, len(r.first))
	}
	for k, column := range columns {
		for t := range steps {
			at, sum, squares := k*steps+t, 0., 0.
			for _, value := range column[t*width:][:count] {
				value -= r.first[at]
				sum, squares = sum+value, squares+float64(value*value)
			}
			r.sums[at], r.squares[at] = r.sums[at]+sum, r.squares[at]+squares
		}
	}
	for lane := 0; lane < count && len(r.kept) < w.kept; lane++ {
		r.kept = append(r.kept, copyOut(lane))
	}
	for lane := 0; lane < count && len(r.final) < w.enough(); lane++ {
		final := make([]float64, 0, len(columns)*len(w.FinalTimes))
		for _, column := range columns {
			for _, t := range w.FinalTimes {
				final = append(final, column[t*width+lane])
			}
		}
		r.final = append(r.final, final)
	}
	w.recordReports(r, columns, width, count)
	r.count += count
}
