package rules

import (
	"context"
	"math"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/csmc/pairchain"
	"github.com/mote/mote/random"
)

// An exactMeter averages over each rule's backward passes, by the chain of index pairs.
type exactMeter struct {
	reader *pairchain.Reader[float64]
	// recursions has one for each rule in each lane. The rest is for one lane and time.
	recursions [BatchSize][]*pairchain.Recursion
	weights    []float64
	states     [][]float64
}

func newExactMeter(forward *csmc.Forward[float64], rules []csmc.Rule, columns int) (*exactMeter, error) {
	reader, err := pairchain.NewReader(forward)
	if err != nil {
		return nil, err
	}
	m := &exactMeter{reader: reader, weights: make([]float64, forward.Particles)}
	for range columns {
		m.states = append(m.states, make([]float64, forward.Particles))
	}
	for lane := range m.recursions {
		for _, rule := range rules {
			m.recursions[lane] = append(m.recursions[lane], pairchain.NewRecursion(rule, forward.Particles))
		}
	}
	return m, nil
}

func (m *exactMeter) measure(ctx context.Context, w *worker, key random.Key) error {
	last, lanes := w.Steps-1, min(BatchSize, w.Replicates-int(key.Chain))
	for lane := range lanes {
		w.forward.Weights(m.weights, last, lane)
		m.record(w, last, lane, func(r *pairchain.Recursion) pairchain.Marginal { return r.Start(m.weights) })
	}
	for t := last - 1; t >= 0; t-- {
		for lane, b := range m.reader.Backward(t)[:lanes] {
			if err := ctx.Err(); err != nil {
				return err
			}
			m.record(w, t, lane, func(r *pairchain.Recursion) pairchain.Marginal { return r.Step(t, b) })
		}
	}
	for _, o := range w.outcomes {
		average(o.updates)
		average(o.jumps)
	}
	return nil
}

// record advances each rule of one lane to time t, and notes its figures there.
func (m *exactMeter) record(w *worker, t, lane int, advance func(*pairchain.Recursion) pairchain.Marginal) {
	for c, x := range m.states {
		clear(x)
		if math.IsNaN(row(w.reference.Column(c), t)[lane]) {
			continue // the state does not exist at this time
		}
		for i := range x {
			x[i] = row(w.forward.States[t].Column(c), i)[lane]
		}
	}
	for k, recursion := range m.recursions[lane] {
		marginal, jump := advance(recursion), 0.
		for _, x := range m.states {
			jump += marginal.SquaredJump(x)
		}
		row(w.outcomes[k].updates, 1+t)[lane], row(w.outcomes[k].jumps, 1+t)[lane] = marginal.UpdateRate(), jump
	}
}
