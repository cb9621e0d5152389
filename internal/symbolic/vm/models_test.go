package vm

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/testutil/near"
)

const particleLevel = 3

func levels(leaf *expr.Node) int {
	switch leaf.Op {
	case expr.Parameter:
		return 1
	case expr.State:
		return particleLevel
	}
	return 2
}

func optimize(n *expr.Node) *expr.Node { return expr.Optimize([]*expr.Node{n}, levels)[0] }

// particleOps names the instructions that remain once all else is hoisted.
func particleOps(n *expr.Node) string {
	code := Compile([]Output{{n, Place{Base: outBase}}}, func(m *expr.Node) (Place, bool) {
		return Place{}, m.Op == expr.State || m.Op != expr.Const && expr.Levels(levels).Memo()(m) < particleLevel
	})
	var ops []string
	for line := range strings.Lines(code.String()) {
		ops = append(ops, strings.Fields(line)[2])
	}
	return strings.Join(ops, " ")
}

func density(name string, x *expr.Node, args ...*expr.Node) *expr.Node {
	return family.Lookup(name).LogDensity(x, args)
}

func TestInstructionsOfCommonModels(t *testing.T) {
	g, x, noise, sd := leaves()
	mu, phi, y, c := g.Leaf(expr.Parameter, 1, 0), g.Leaf(expr.Parameter, 2, 0), g.Leaf(expr.Data, 0, 0), g.Const
	forcing := g.Apply(expr.Cos, g.Leaf(expr.Time, 0, 0).Times(1.2)).Times(8)
	volatility := x.Div(c(2)).Exp()
	guarded := c(0).Less(volatility).Select(volatility, c(math.NaN()))
	predictor := mu
	for k := range 4 {
		predictor = predictor.Add(g.Leaf(expr.State, k, 0).Mul(g.Leaf(expr.Data, k, 0)))
	}
	logWeight := noise
	for _, model := range []struct {
		name string
		node *expr.Node
		want string
	}{
		{"normal", density("normal", y, x, sd), "SquareDiff"},
		{"standardised", y.Sub(x).Div(sd).Pow(c(2)).Times(-0.5).Sub(sd.Log()), "SquareDiff"},
		{"offset normal", density("normal", y, mu.Add(x), sd), "SquareDiff"},
		{"state given data", density("normal", x, mu.Add(y), sd), "SquareDiff"},
		{"join", logWeight.Add(expr.DropTerms(optimize(density("normal", y, x, sd)), levels, particleLevel)), "SquareDiff"},
		{"move", family.Lookup("normal").Draw(family.Noise{Normal: func() *expr.Node { return noise }}, []*expr.Node{x, sd}), "MulAdd"},
		{"autoregression", mu.Add(phi.Mul(x.Sub(mu))), "Sub MulAdd"},
		{"volatility", density("normal", y, c(0), volatility), "MulAdd ExpMulAdd"},
		{"guarded volatility", density("normal", y, c(0), guarded), "MulAdd ExpMulAdd"},
		{"scaled volatility", density("normal", y, mu, sd.Mul(volatility)), "MulAdd ExpMulAdd"},
		{"log variance", density("normal", y, mu, x.Exp().Sqrt()), "ExpMulAdd MulAdd"},
		{"poisson", density("poisson", y, x.Exp()), "MulAdd Select Exp Sub"},
		{"growth", x.Div(c(2)).Add(x.Times(25).Div(x.Pow(c(2)).Plus(1))).Add(forcing), "MulAdd Div MulAdd MulAdd"},
		{"quadratic", density("normal", y, x.Pow(c(2)).Div(c(20)), sd), "SquareDiff SquareDiff"},
		{"predictor", predictor, "MulAdd MulAdd MulAdd MulAdd"},
		{"student", density("student_t", y, phi, x, sd), "SquareDiff Log1p MulAdd"},
		{"overdispersed", density("neg_binomial_2", y, x.Exp(), sd), "Sub Abs ExpMul Log1p Min Sub MulAdd Select MulAdd"},
		{"lognormal", density("lognormal", y, x, sd), "SquareDiff Select"},
	} {
		if got := particleOps(optimize(model.node)); got != model.want {
			t.Errorf("%s: %s, want %s\n%v", model.name, got, model.want, optimize(model.node))
		}
	}
}

func TestVolatilityAtAZeroReturn(t *testing.T) {
	g, x, _, _ := leaves()
	n := optimize(density("normal", g.Leaf(expr.Data, 0, 0), g.Const(0), x.Times(0.5).Exp()))
	for _, state := range []float64{-600, -3, 0, 600} {
		got := expr.Eval(n, func(leaf *expr.Node) float64 { return map[*expr.Node]float64{x: state}[leaf] })
		if want := -0.5 * (state + math.Log(2*math.Pi)); !near.Within(got, want, 1e-12) {
			t.Errorf("at %v: %v, want %v", state, got, want)
		}
	}
}

// Every density must keep its value, its -Inf and its NaN, whichever of its
// operands belong to the particles and wherever they lie.
func TestOptimizedDensitiesAgree(t *testing.T) {
	values := []float64{0, 1, 3, 0.25, 0.5, 7, -1, -0.5, math.NaN()}
	rng := rand.New(rand.NewPCG(7, 1))
	for _, name := range family.Names() {
		for range 24 {
			g := &expr.Graph{}
			operands := make([]*expr.Node, 1+len(family.Lookup(name).Args))
			for k := range operands {
				state, parameter := g.Leaf(expr.State, k, 0), g.Leaf(expr.Parameter, k, 0)
				scaled := state.Exp().Mul(parameter)
				operands[k] = []*expr.Node{state, parameter, g.Leaf(expr.Data, k, 0), state.Exp(), scaled}[rng.IntN(3+2*min(k, 1))]
			}
			raw := density(name, operands[0], operands[1:]...)
			optimized := optimize(raw)
			for range 30 {
				at := map[*expr.Node]float64{}
				leaf := func(n *expr.Node) float64 {
					if _, ok := at[n]; !ok {
						at[n] = values[rng.IntN(len(values))]
					}
					return at[n]
				}
				want, got := expr.Eval(raw, leaf), expr.Eval(optimized, leaf)
				if !sameBits(got, want) && (math.IsInf(want, 0) || !near.Within(got, want, 1e-11*(1+math.Abs(want)))) {
					t.Errorf("%s%v at %v: %v, want %v\n%v", name, operands, at, got, want, optimized)
					break
				}
			}
		}
	}
}
