package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/mote/mote/internal/simd/kernel"
)

func TestGradientMatchesDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 2))
	compared := 0
	const cases = 4000
	for range cases {
		nodes := randomNodes(rng, &Graph{}, 1+rng.IntN(10))
		n, p := nodes[len(nodes)-1], randomPoint(rng)
		if !p.moderate(n) || math.IsNaN(p.eval(n)) {
			continue
		}
		for _, form := range []*Node{n, optimized(n)} {
			for k, derivative := range Gradient(form, nodes[:leafCount]) {
				difference := func(step float64) float64 {
					up, down := p, p
					up[k], down[k] = p[k]+step, p[k]-step
					return (up.eval(n) - down.eval(n)) / (2 * step)
				}
				want := difference(1e-6)
				if !kernel.IsFinite(want) || !agrees(difference(1e-5), want, 1e-5) {
					continue
				}
				compared++
				if got := p.eval(derivative); !agrees(got, want, 1e-5) {
					t.Fatalf("at %v, leaf %d of %v\n%v = %v, want %v", p, k, form, derivative, got, want)
				}
			}
		}
	}
	if compared < cases {
		t.Errorf("only %d comparisons", compared)
	}
}

func TestDerivativesAreSimple(t *testing.T) {
	leaves := testLeaves(&Graph{})
	a, x := leaves[0], leaves[4]
	for _, pair := range [][2]*Node{
		{a.Exp(), a.Const(0)},
		{x.Floor(), a.Const(0)},
		{x.Add(a), a.Const(1)},
		{a.Mul(x).Plus(2), a},
		{x.Exp(), x.Exp()},
		{a.Const(0).Less(x).Select(x, a.Const(math.NaN())).Log(), a.Const(1).Div(a.Const(0).Less(x).Select(x, a.Const(math.NaN())))},
	} {
		if got := Derivative(pair[0], x); got != pair[1] {
			t.Errorf("%v has derivative %v, want %v", pair[0], got, pair[1])
		}
	}
}

func TestBranchNotTakenLeavesNoNaN(t *testing.T) {
	x := testLeaves(&Graph{})[4]
	n := x.Const(0).Less(x).Select(x.Sqrt().Mul(x), x.Times(3))
	if got := (point{4: -1}).eval(Derivative(n, x)); got != 3 {
		t.Errorf("got %v", got)
	}
}

func TestDigamma(t *testing.T) {
	x := testLeaves(&Graph{})[0]
	for at := 1e-8; at < 1e200; at *= 1.9 {
		// The tolerance is the accuracy of the reference.
		if got, want := (point{at}).eval(Derivative(x.LogGamma(), x)), mathext.Digamma(at); !agrees(got, want, 1e-10) {
			t.Errorf("digamma(%v) = %v, want %v", at, got, want)
		}
	}
}

func TestDerivativeOfCall(t *testing.T) {
	g := &Graph{}
	leaves := testLeaves(g)
	hypot := func(args []float64) float64 { return math.Hypot(args[0], args[1]) }
	exact := func(args []*Node, k int) *Node { return args[k].Div(args[0].Square().Add(args[1].Square()).Sqrt()) }
	for tolerance, f := range map[float64]*Function{1e-9: {Eval: hypot}, 1e-16: {Eval: hypot, Partial: exact}} {
		if got := (point{3, 4}).eval(Derivative(g.Call(f, leaves[0], leaves[1]), leaves[1])); !agrees(got, 0.8, tolerance) {
			t.Errorf("got %v, want 0.8 within %v", got, tolerance)
		}
	}
}

func TestAffineRebuildsTheValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 2))
	found := 0
	const cases = 6000
	for range cases {
		nodes := randomNodes(rng, &Graph{}, 1+rng.IntN(8))
		n, leaves, p := nodes[len(nodes)-1], nodes[4:6], randomPoint(rng)
		slopes, intercept, ok := Affine(n, leaves)
		if !ok || !Reads(n, among(leaves)) || !p.moderate(n) || math.IsNaN(p.eval(n)) {
			continue
		}
		found++
		got := p.eval(intercept) + p.eval(slopes[0])*p[4] + p.eval(slopes[1])*p[5]
		reads := slices.ContainsFunc(append(slopes, intercept), func(m *Node) bool { return Reads(m, among(leaves)) })
		if reads || !agrees(got, p.eval(n), 1e-9) {
			t.Fatalf("%v has slopes %v and intercept %v", n, slopes, intercept)
		}
	}
	if found < cases/20 {
		t.Errorf("only %d were affine", found)
	}
}

func TestAffineForms(t *testing.T) {
	leaves := testLeaves(&Graph{})
	mu, phi, x, y := leaves[0], leaves[1], leaves[4], leaves[5]
	for n, want := range map[*Node]bool{
		mu.Add(phi.Mul(x.Sub(mu))):            true,
		mu.Less(phi).Select(x, y.Div(phi)):    true,
		x.Less(phi).Select(x, y):              false,
		x.Mul(y):                              false,
		phi.Div(x):                            false,
		mu.Less(phi).Select(x, y.Exp()).Neg(): false,
	} {
		if _, _, ok := Affine(n, []*Node{x, y}); ok != want {
			t.Errorf("%v: %v", n, ok)
		}
	}
}
