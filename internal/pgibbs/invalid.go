package pgibbs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mote/mote/internal/bylane"
	"github.com/mote/mote/internal/chains"
	"github.com/mote/mote/internal/marginal"
	"github.com/mote/mote/internal/start"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A tally counts each chain's proposals after warm-up, and those at which the
// model was not valid. It keeps the first of these as an example.
type tally struct{ proposed, invalid, example, scratch []float64 }

func newTally(parameters, lanes int) tally {
	return tally{bylane.Table(1, lanes), bylane.Table(1, lanes), bylane.Table(parameters, lanes), bylane.Table(1, lanes)}
}

// count tallies one chain's proposal. An update that moves the path is left out:
// it may make a statement invalid by a path that the model itself rules out.
func (t *target) count(lane int) {
	if !t.Essential {
		return
	}
	tally := t.tally
	if tally.proposed[lane]++; !math.IsNaN(t.proposed.logDensity[lane]) {
		return
	}
	if tally.invalid[lane]++; tally.invalid[lane] == 1 {
		bylane.Copy(tally.example, t.free, lane, t.lanes)
		for i, row := range t.Parameters {
			tally.example[row*t.lanes+lane] = t.proposed.at[i*t.lanes+lane]
		}
	}
}

// Rejections counts the proposals of a result of Run, and explains one that was invalid.
func (d *Design[S]) Rejections(ctx context.Context, result *chains.Result) (r marginal.Tally) {
	left := result.Chains
	var example []float64
	for _, s := range samplers[S](result) {
		for lane := range min(s.lanes, left) {
			r.Proposed, r.Invalid = r.Proposed+int(s.tally.proposed[lane]), r.Invalid+int(s.tally.invalid[lane])
			if r.Invalid > 0 && example == nil {
				example = bylane.Append(nil, s.tally.example, lane, s.lanes)
			}
		}
		left -= s.lanes
	}
	if example != nil {
		r.FirstInvalid = cmp.Or(d.explain(ctx, example), "in the density of its chain's path.")
	}
	return r
}

// explain runs a filter at invalid parameters, to have the model say what is wrong.
func (d *Design[S]) explain(ctx context.Context, example []float64) string {
	problem, err := start.ByFilter(d.model, nil)
	if err != nil {
		return ""
	}
	free, values, logs := bylane.Table(len(example), start.Lanes), bylane.Table(len(example), start.Lanes), bylane.Table(1, start.Lanes)
	for k := range free {
		free[k] = example[k/start.Lanes]
	}
	problem.Prior.Constrain(values, logs, free)
	if problem.Likelihood.Evaluate(ctx, logs, values, random.Key{}) != nil {
		return ""
	}
	if failure, ok := errors.AsType[*ssm.Failure](problem.Likelihood.Err(0)); ok && failure.Cause == ssm.ErrNotANumber {
		return failure.Error()
	}
	return ""
}
