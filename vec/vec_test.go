package vec_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/vec"
)

func TestEveryLengthGivesTheFormulaAndStaysInBounds(t *testing.T) {
	kernel.EachTier(func(tier kernel.Tier) { t.Run(tier.String(), everyLength) })
}

func everyLength(t *testing.T) {
	const longest, untouched = 26, -7
	rng := random.New(1)
	x, y := slices.Clone(rng.Uniforms(longest)), slices.Clone(rng.Uniforms(longest))
	for name, c := range map[string]struct {
		run  func(out []float64)
		want func(x, y float64) float64
	}{
		"Exp":       {func(out []float64) { vec.Exp(out, x) }, func(x, _ float64) float64 { return math.Exp(x) }},
		"Log":       {func(out []float64) { vec.Log(out, x) }, func(x, _ float64) float64 { return math.Log(x) }},
		"Sqrt":      {func(out []float64) { vec.Sqrt(out, x) }, func(x, _ float64) float64 { return math.Sqrt(x) }},
		"Add":       {func(out []float64) { vec.Add(out, x, y) }, func(x, y float64) float64 { return x + y }},
		"Mul":       {func(out []float64) { vec.Mul(out, x, y) }, func(x, y float64) float64 { return x * y }},
		"Div":       {func(out []float64) { vec.Div(out, x, y) }, func(x, y float64) float64 { return x / y }},
		"Affine":    {func(out []float64) { vec.Affine(out, 2, x, 3) }, func(x, _ float64) float64 { return 2*x + 3 }},
		"AddScaled": {func(out []float64) { vec.AddScaled(out, 2, x, y) }, func(x, y float64) float64 { return 2*x + y }},
		"Parabola":  {func(out []float64) { vec.Parabola(out, 2, x, 3, 4) }, func(x, _ float64) float64 { return 2*(x-3)*(x-3) + 4 }},
	} {
		for n := range longest {
			out := slices.Repeat([]float64{untouched}, longest)
			c.run(out[:n])
			for k, got := range out {
				if want := c.want(x[k], y[k]); k < n && !near.Within(got/want, 1, 1e-15) || k >= n && got != untouched {
					t.Fatalf("%s of %d values: element %d is %v", name, n, k, got)
				}
			}
		}
		out := make([]float64, 13)
		if allocations := testing.AllocsPerRun(3, func() { c.run(out) }); allocations != 0 {
			t.Errorf("%s allocates", name)
		}
	}
}
