package pgibbs

import (
	"context"
	"errors"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/ssm"
)

// A tally counts each chain's proposals after warm-up, and those at which the
// model was not valid. It keeps the first of these as an example.
type tally struct{ proposed, invalid, example []float64 }

func newTally(parameters, lanes int) tally {
	return tally{bylane.Table(1, lanes), bylane.Table(1, lanes), bylane.Table(parameters, lanes)}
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
				example = bylane.Append(bylane.Table(s.prior.Dimension(), 1)[:0], s.tally.example, lane, s.lanes)
			}
		}
		left -= s.lanes
	}
	if example != nil {
		r.FirstInvalid = d.explain(ctx, example)
	}
	return r
}

// explain has the model say what is wrong at some free parameters.
func (d *Design[S]) explain(ctx context.Context, free []float64) string {
	if err := initial.Explain(ctx, d.model, d.constrain(free)); errors.Is(err, ssm.ErrNotANumber) {
		return err.Error()
	}
	return "in the density of its chain's path."
}
