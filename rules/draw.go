package rules

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A drawingMeter draws one backward pass for each rule.
type drawingMeter struct {
	passes      []*csmc.Backward[float64]
	output      ssm.States[float64]
	differences []float64
	stays       []int
	// gaps lists, for each state, the positions at which it does not exist.
	gaps [][]int
}

func (e *Experiment) newDrawingMeter(forward *csmc.Forward[float64]) (*drawingMeter, error) {
	m := &drawingMeter{
		output: forward.NewPath(), differences: kernel.Aligned[float64](len(forward.Slots)),
		stays: kernel.Aligned[int](BatchSize), gaps: make([][]int, e.model.Shape().Columns),
	}
	var origin csmc.Origin
	if e.AncestorSampling {
		// From the ancestor, tracing would follow the sampled parents: that is BS by another road.
		origin = csmc.FromReference
	}
	for _, rule := range e.options.Rules {
		pass, err := forward.NewBackward(rule, origin)
		if err != nil {
			return nil, err
		}
		m.passes = append(m.passes, pass)
	}
	return m, nil
}

func (m *drawingMeter) measure(ctx context.Context, w *worker, key random.Key) error {
	m.findGaps(w.reference)
	for k, pass := range m.passes {
		w.watch.skip()
		w.rng.Reset(key)
		if err := cmp.Or(fatal(pass.Run(m.output, w.rng)), ctx.Err()); err != nil {
			return err
		}
		w.watch.lap(&w.watch.Backward[k])
		m.countUpdates(w.outcomes[k].updates, w.forward.Slots, pass.Slots, w.ByTime)
		m.squareJumps(w.outcomes[k].jumps, w.reference)
	}
	return nil
}

func (m *drawingMeter) findGaps(reference ssm.States[float64]) {
	for c := range m.gaps {
		m.gaps[c] = m.gaps[c][:0]
		// Most states exist throughout, which their sums show at the kernels' speed.
		sums := m.differences[:kernel.Width]
		clear(sums)
		kernel.SumRows(sums, reference.Column(c))
		if !floats.HasNaN(sums) {
			continue
		}
		for k, x := range reference.Column(c) {
			if math.IsNaN(x) {
				m.gaps[c] = append(m.gaps[c], k)
			}
		}
	}
}

func (m *drawingMeter) countUpdates(updates []float64, reference, output []int, byTime bool) {
	steps := len(output) / BatchSize
	clear(m.stays)
	for t := range steps {
		kernel.CountEqual(m.stays, row(reference, t), row(output, t))
	}
	for lane, stays := range m.stays {
		updates[lane] = float64(steps-stays) / float64(steps)
	}
	if byTime {
		for k, slot := range output {
			updates[BatchSize+k] = float64(min(slot^reference[k], 1))
		}
	}
}

func (m *drawingMeter) squareJumps(jumps []float64, reference ssm.States[float64]) {
	times, d := jumps[BatchSize:], m.differences
	clear(times)
	for c, gaps := range m.gaps {
		kernel.Map(kernel.OpSub, d, m.output.Column(c), reference.Column(c))
		for _, k := range gaps {
			d[k] = 0
		}
		kernel.Map(kernel.OpMulAdd, times, d, d, times)
	}
	average(jumps)
}
