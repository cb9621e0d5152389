package benchmarks

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/simulate"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/vec"
)

const (
	autoregression = "x[1] ~ normal(0, 1)\nx[t] ~ normal(0.9 * x[t-1], 0.4)\n"
	volatility     = autoregression + "observe y[t] ~ normal(0, exp(x[t] / 2))"
)

// simulated compiles a model for data drawn from it, with the bootstrap proposal.
func simulated(b *testing.B, text string, steps int) (*lang.Model, lang.Data) {
	source, err := lang.Compile(text, nil, lang.Options{Steps: steps})
	modeltest.OK(b, err)
	drawn, err := simulate.Run(source, 1)
	modeltest.OK(b, err)
	data := drawn.Data()
	model, err := lang.Compile(text, data, lang.Options{Proposal: lang.Bootstrap})
	modeltest.OK(b, err)
	return model, data
}

// eachInterface runs the volatility model as each of the three ways writes it.
func eachInterface(b *testing.B, run func(*testing.B, ssm.Model[float64])) {
	model, data := simulated(b, volatility, 200)
	y := data["y"]
	b.Run("language", func(b *testing.B) { run(b, model) })
	b.Run("batch", func(b *testing.B) { run(b, &volatilityBatch{y: y}) })
	b.Run("onebyone", func(b *testing.B) {
		run(b, ssm.OneByOne[float64]{
			Times:         len(y),
			First:         func(rng *random.Stream) float64 { return rng.Normal() },
			Next:          func(_ int, x float64, rng *random.Stream) float64 { return 0.9*x + 0.4*rng.Normal() },
			LogPotential:  func(t int, x float64) float64 { return -0.5 * (x + y[t]*y[t]*math.Exp(-x)) },
			LogTransition: func(_ int, from, to float64) float64 { return -0.5 / 0.16 * (to - 0.9*from) * (to - 0.9*from) },
		})
	})
}

type volatilityBatch struct {
	y, scratch []float64
	lanes      int
}

func (m *volatilityBatch) Steps() int       { return len(m.y) }
func (m *volatilityBatch) Shape() ssm.Shape { return ssm.Shape{Columns: 1} }

func (m *volatilityBatch) Batch(lanes int) ssm.Batch[float64] {
	return &volatilityBatch{y: m.y, lanes: lanes}
}

func (m *volatilityBatch) Move(step *ssm.Step[float64], rng *random.Stream) {
	x := step.States.Column(0)
	if step.Time == 0 {
		copy(x, rng.Normals(len(x)))
		return
	}
	vec.Affine(x, 0.9, step.Parents.Column(0), 0)
	vec.AddScaled(x, 0.4, rng.Normals(len(x)), x)
}

func (m *volatilityBatch) Weigh(step *ssm.Step[float64], out []float64) {
	x, y := step.States.Column(0), m.y[step.Time]
	vec.Affine(out, -1, x, 0)
	vec.Exp(out, out)
	vec.Affine(out, -0.5*y*y, out, dist.Normal{SD: 1}.LogDensity(0))
	vec.AddScaled(out, -0.5, x, out)
}

func (m *volatilityBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	x, next := previous.Column(0), path.Column(0)[t*m.lanes:][:m.lanes]
	if m.lanes == 1 {
		vec.Parabola(out, -0.5*0.81/0.16, x, next[0]/0.9, 0)
	} else {
		m.scratch = slices.Grow(m.scratch[:0], len(x))
		for len(m.scratch) < len(x) {
			m.scratch = append(m.scratch, next...)
		}
		vec.AddScaled(out, -0.9, x, m.scratch)
		vec.Parabola(out, -0.5/0.16, out, 0, 0)
	}
	vec.Add(out, out, logWeights)
}
