package compile

import (
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// Whatever does not vary between particles must stay out of the step.
func TestCommonModelsTakeFewInstructions(t *testing.T) {
	const start = "param a ~ normal(0, 1)\nparam s ~ half_normal(1)\nx[1] ~ normal(0, 1)\n"
	const autoregression = start + "x[t] ~ normal(a * x[t-1], s)\n"
	for _, c := range []struct {
		text                         string
		proposal                     Proposal
		move, weigh, join, inherited int
	}{
		{autoregression + "observe y[t] ~ normal(x[t], s)", Bootstrap, 1, 2, 1, 1},
		{autoregression + "observe y[t] ~ normal(x[t], s)", Optimal, 3, 3, 1, 1},
		{autoregression + "observe y[t] ~ normal(0, exp(x[t] / 2))", Auto, 1, 4, 1, 1},
		{autoregression + "observe y[t] ~ poisson(exp(x[t]))", Auto, 1, 5, 1, 1},
		{start + "x[t] ~ normal(x[t-1] / 2 + 25 * x[t-1] / (1 + x[t-1]^2) + 8 * cos(1.2 * t), s)\nobserve y[t] ~ normal(x[t]^2 / 20, s)", Auto, 1, 7, 1, 1},
	} {
		parsed, err := syntax.Parse(&source.File{Text: c.text})
		modeltest.OK(t, err)
		resolved, err := resolve.Model(parsed, resolve.Options{})
		modeltest.OK(t, err)
		data := &ir.Data{Steps: 3, Columns: [][]float64{{1, 2, 3}}}
		model, err := newSeriesModel(resolved, data, factsOf(data), Options{Proposal: c.proposal})
		modeltest.OK(t, err)
		code := model.programs[0]().phases[1]
		move, weigh, join := code.move.code, code.weigh.code, code.joins[0].code
		if move.Len() > c.move || weigh.Len() > c.weigh || join.Len() > c.join || len(model.shape.Inherited) > c.inherited {
			t.Errorf("%s\ninherits %v\nmove:\n%v\nweigh:\n%v\njoin:\n%v", c.text, model.shape.Inherited, move, weigh, join)
		}
	}
}

// Saved streams hold this number, so it must outlast new kinds of leaf and the tests for a singular covariance.
func TestFingerprintIsThatOfTheFirstRelease(t *testing.T) {
	parsed, err := syntax.Parse(&source.File{Text: `
		data u
		x[1] ~ normal([0, 0], 1)
		x[t] ~ multi_normal(x[t-1], [[u[t]^3/3, u[t]^2/2], [u[t]^2/2, u[t]]])
		observe y[t] ~ multi_normal(x[t], [[1, 0.3], [0.3, 2]])`})
	modeltest.OK(t, err)
	resolved, err := resolve.Model(parsed, resolve.Options{})
	modeltest.OK(t, err)
	feed, err := NewFeed(resolved, nil, Options{})
	modeltest.OK(t, err)
	if got := feed.fingerprint(); got != 0xb7a51ceb1dbf02d7 {
		t.Errorf("the fingerprint is %#x", got)
	}
}
