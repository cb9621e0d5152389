package interweave_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const priors = "data u\nparam a ~ uniform(0.2, 0.8)\nparam b ~ normal(0.5, 0.1)\nparam s ~ lognormal(0, 0.1)\nparam r ~ gamma(50, 50)\n"

// Each case lists its blocks: what they are given, their parameters, and a ~ if they have no gradient.
var cases = []struct {
	name, text string
	blocks     []string
	// fixed are the states that have no density of their own, or a discrete one.
	fixed []int
}{
	{name: "autoregression", text: `
		x[1] ~ normal(b, s / sqrt(1 - a^2))
		x[t] ~ normal(b + a * (x[t-1] - b), s)
		observe y[t] ~ normal(x[t], r)`,
		blocks: []string{"states[0 1 2]", "states[3]", "innovations[0 1 2 3]", "residuals[3]"}},
	{name: "a nonlinear state that its observation guides, through a slope that is sometimes zero", text: `
		v[t] ~ normal(0, a)
		x[1] ~ normal(v[1], 1)
		x[t] ~ normal(sin(x[t-1]) + v[t], s * exp(x[t-1] / 9))
		observe y[1] ~ normal(x[1], r)
		observe y[t] ~ normal(b * u[t] * x[t] + v[t-1], r * exp(x[t-1] / 7))`,
		blocks: []string{"states[0]", "states[1 3]", "states[2]", "innovations[0 1 2 3]", "residuals[1 3]"}},
	{name: "nonlinear, with a parameter in the innovations' law", text: `
		x[1] ~ cauchy(0, 0.1)
		x[t] ~ student_t(4 + r, a * tanh(x[t-1]) + cos(t), s * exp(b * x[t-1] / 9))
		observe y[t] ~ normal(0, exp(x[t] / 2))`,
		blocks: []string{"states[0 1 2 3]", "innovations[0 1 2]"}},
	{name: "a trend, with a covariate that is sometimes zero as a slope", text: `
		v[1] ~ normal(0, 1)
		v[t] ~ normal(v[t-1], a)
		x[1] ~ normal(0, 1)
		x[t] ~ logistic(x[t-1] + v[t], s)
		observe y[t] ~ double_exponential(b * u[t] * x[t] + b, r)`,
		blocks: []string{"states[0]", "states[1 3]", "states[2]", "innovations[0 2]", "unobserved states' innovations[0]", "residuals[1 3]"}},
	{name: "states that feed each other, with lags and two observations", text: `
		x[1] ~ normal(0, 1)
		x[2] ~ normal(x[1], s)
		w[1] ~ normal(0, 1)
		w[t] ~ normal(a * w[t-1] + x[t-1] / 3, 1)
		x[t] ~ normal(b * x[t-2] - w[t-1] / 4, s)
		observe y[t] ~ normal(x[t] + w[t], r)
		observe z[t] ~ lognormal(w[t] / 2, r)`,
		blocks: []string{"states[0]", "states[1 2]", "states[3]", "innovations[0 1 2]", "residuals[3]", "residuals[3]"}},
	{name: "lognormal and truncated states", text: `
		x[1] ~ lognormal(0, s)
		x[t] ~ lognormal(a * log(x[t-1]), s)
		w[t] ~ normal(x[t], r) T[-20, 30]
		observe y[t] ~ normal(b * w[t]^2, 3)`,
		blocks: []string{"states[0 2]", "states[1]", "states[3]", "innovations[0 2]"}},
	{name: "a computed state beside a random one", text: `
		h[1] = r
		h[t] = r + a * (z[t-1] - b)^2 + h[t-1] / 2
		x[t] ~ normal(0, s * sqrt(h[t]))
		observe z[t] ~ normal(x[t]^3, sqrt(h[t]))`,
		blocks: []string{"states[0 1 2 3]", "innovations[0 1 2 3]"}, fixed: []int{0}},
	{name: "regimes, a threshold and a whole number", text: `
		param k ~ poisson(3)
		x[1] ~ bernoulli(0.5)
		x[t] ~ bernoulli(x[t-1] ? a : 1 - a)
		observe y[t] ~ normal(x[t] * s + (u[t] < b) + (t > k), r)`,
		blocks: []string{"states[0]", "states[2 3]", "states[1]~", "states[4]~"}, fixed: []int{0}},
	{name: "an observation with a linear predictor, and no residual", text: `
		x[1] ~ normal(0, 1)
		x[t] ~ normal(a * x[t-1], s)
		observe y[t] ~ normal(0, exp(b + r * u[t] / 9 + x[t] / 2)) T[-99, 99]`,
		blocks: []string{"states[0 2]", "states[1 3]", "innovations[0 2]", "residuals[1 3]"}},
	{name: "priors that read parameters", text: `
		param c ~ uniform(0, a)
		param m ~ student_t(5, b, s)
		param n ~ lognormal(m / 4, s / 2)
		observe y[t] ~ normal(c * u[t] + m, r + n)`,
		blocks: []string{"states[0 3 4 5 6]", "states[1 2]", "standardised effects[1 2]"}},
}

var data = lang.Data{
	"y": {0.3, math.NaN(), -0.4, 1.1, 0.2, 0.7}, "z": {0.5, 1.2, 0.8, 2, 1.5, 0.4}, "u": {1, -1, 0, 2, 0.7, 1},
}

// A bench holds some chains at draws of the parameters and the path.
type bench struct {
	lanes int
	batch ssm.Batch[float64]
	prior ssm.Prior
	free  []float64
	path  ssm.States[float64]
	model *lang.Model
}

func newBench(t *testing.T, text string, lanes int) *bench {
	model, err := lang.Compile(priors+text, data, lang.Options{})
	modeltest.OK(t, err)
	b := &bench{lanes: lanes, batch: model.Batch(lanes), prior: model.Prior(lanes), model: model}
	b.free, b.path = table(b.prior.Dimension()*lanes), ssm.NewStates[float64](model.Shape().Columns, model.Steps()*lanes)
	b.prior.Draw(b.free, random.NewLanes(lanes, random.Key{Seed: 1}))
	b.set(b.free)
	filter, err := smc.NewFilter(ssm.WithBatch(model, b.batch), smc.Options{Particles: 16, Lanes: lanes, Keep: smc.Paths})
	modeltest.OK(t, err)
	modeltest.OK(t, filter.Finish(t.Context()))
	modeltest.OK(t, filter.DrawPaths(b.path))
	return b
}

func table(n int) []float64 { return kernel.Aligned[float64](n) }

// set returns the last chain's log prior.
func (b *bench) set(free []float64) float64 {
	values, logPrior := table(len(free)), table(b.lanes)
	b.prior.Constrain(values, logPrior, free)
	b.batch.(ssm.Parametric).SetParameters(values)
	return logPrior[b.lanes-1]
}

func (b *bench) logPosterior(free []float64, path ssm.States[float64]) float64 {
	logPrior, logDensity := b.set(free), table(b.lanes)
	b.batch.(ssm.PathDensity[float64]).LogDensity(logDensity, path)
	return logPrior + logDensity[b.lanes-1]
}

// A move is the last chain's, by a step in each of a block's parameters.
type move struct {
	*bench
	conditional ssm.Conditional[float64]
	free        []float64
	path        ssm.States[float64]
	// coordinates point at what may follow the block continuously.
	coordinates []*float64
}

func (b *bench) newMove(conditional ssm.Conditional[float64], fixed []int) move {
	m := move{b, conditional, slices.Clone(b.free), ssm.NewStates[float64](b.model.Shape().Columns, b.path.Len()), nil}
	for c := range b.model.Shape().Columns {
		copy(m.path.Column(c), b.path.Column(c))
		for k := b.lanes - 1; k < b.path.Len() && !slices.Contains(fixed, c); k += b.lanes {
			m.coordinates = append(m.coordinates, &m.path.Column(c)[k])
		}
	}
	for row := range b.prior.Dimension() {
		if !slices.Contains(conditional.Block().Parameters, row) {
			m.coordinates = append(m.coordinates, &m.free[(row+1)*b.lanes-1])
		}
	}
	return m
}

func (m move) position() (values []float64) {
	for _, at := range m.coordinates {
		values = append(values, *at)
	}
	return values
}

// make returns the change in the conditional's density, and its gradients before and after.
func (m move) make(steps []float64) (change float64, gradients [2][]float64) {
	rows, last := m.conditional.Block().Parameters, m.lanes-1
	block, before, after := table(len(rows)*m.lanes), table(m.lanes), table(m.lanes)
	if m.conditional.Block().Smooth {
		gradients = [2][]float64{table(len(block)), table(len(block))}
	}
	m.conditional.Hold(m.path, m.free, before, gradients[0])
	for i, row := range rows {
		m.free[row*m.lanes+last] += steps[i]
		copy(block[i*m.lanes:][:m.lanes], m.free[row*m.lanes:])
	}
	m.conditional.Evaluate(block, after, gradients[1])
	m.conditional.Rebuild(m.path, m.free, block)
	return after[last] - before[last], [2][]float64{modeltest.Lane(gradients[0], last, m.lanes), modeltest.Lane(gradients[1], last, m.lanes)}
}

func eachConditional(t *testing.T, check func(t *testing.T, fresh func() move, steps []float64)) {
	for _, c := range cases {
		for _, lanes := range []int{1, 8, 16} {
			t.Run(fmt.Sprint(c.name, " ", lanes), func(t *testing.T) {
				b := newBench(t, c.text, lanes)
				var blocks []string
				for _, conditional := range b.batch.(ssm.Interweaver[float64]).Conditionals() {
					block := conditional.Block()
					name := fmt.Sprint(block.Given[len("the "):], block.Parameters, map[bool]string{false: "~"}[block.Smooth])
					blocks = append(blocks, name)
					steps := []float64{0.6, -0.2, 0.15, 0.3, -0.1}[:len(block.Parameters)]
					t.Run(name, func(t *testing.T) { check(t, func() move { return b.newMove(conditional, c.fixed) }, steps) })
				}
				if !slices.Equal(blocks, c.blocks) {
					t.Errorf("the blocks are %q", blocks)
				}
			})
		}
	}
}

// A move is a change of variables, so the density must change as the posterior
// does, times the Jacobian. That is found here by finite differences.
func TestDensityIsThePosteriorTimesTheJacobian(t *testing.T) {
	eachConditional(t, func(t *testing.T, fresh func() move, steps []float64) {
		m := fresh()
		from, before := m.position(), m.logPosterior(m.free, m.path)
		got, _ := m.make(steps)
		want := m.logPosterior(m.free, m.path) - before
		jacobian := mat.NewDense(len(from), len(from), nil)
		fd.Jacobian(jacobian, func(to, from []float64) {
			m := fresh()
			for k, at := range m.coordinates {
				*at = from[k]
			}
			m.make(steps)
			copy(to, m.position())
		}, from, &fd.JacobianSettings{Formula: fd.Central})
		logJacobian, _ := mat.LogDet(jacobian)
		if !near.Within(got-want, logJacobian, 1e-6) {
			t.Errorf("the density changed by %v, the posterior by %v, and the log Jacobian is %v", got, want, logJacobian)
		}
		for c := range m.model.Shape().Columns {
			if m.lanes > 1 && !slices.Equal(modeltest.Lane(m.path.Column(c), 0, m.lanes), modeltest.Lane(m.bench.path.Column(c), 0, m.lanes)) {
				t.Error("the path of a chain that stayed has changed")
			}
		}
	})
}

func TestGradientsMatchDifferences(t *testing.T) {
	eachConditional(t, func(t *testing.T, fresh func() move, steps []float64) {
		_, gradients := fresh().make(steps)
		for k, at := range [][]float64{make([]float64, len(steps)), steps} {
			want := fd.Gradient(nil, func(steps []float64) float64 {
				change, _ := fresh().make(steps)
				return change
			}, at, &fd.Settings{Formula: fd.Central})
			for i, got := range gradients[k] {
				if !near.Within(got, want[i], 1e-5*(1+math.Abs(got))) {
					t.Errorf("at %v the gradient is %v, want %v", at, gradients[k], want)
				}
			}
		}
	})
}

func TestInvalidArgumentsAreNaNInEveryView(t *testing.T) {
	// No observation reads w, and y has a gap: neither may hide a scale below zero.
	b := newBench(t, "w[t] ~ normal(0, b)\nx[t] ~ normal(a, s)\nobserve y[t] ~ normal(x[t], b + r / 9)", 8)
	for _, conditional := range b.batch.(ssm.Interweaver[float64]).Conditionals() {
		block := conditional.Block()
		if i := slices.Index(block.Parameters, 1); i >= 0 {
			steps := make([]float64, len(block.Parameters))
			steps[i] = -5
			if change, _ := b.newMove(conditional, nil).make(steps); !math.IsNaN(change) {
				t.Errorf("given %s the density changed by %v", block.Given, change)
			}
		}
	}
}
