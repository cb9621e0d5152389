package expr

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

func optimized(n *Node) *Node { return Optimize([]*Node{n}, testLevels)[0] }

func TestOptimizeKeepsValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	compared := 0
	const cases = 6000
	for range cases {
		nodes := randomNodes(rng, &Graph{}, 1+rng.IntN(14))
		roots := []*Node{nodes[len(nodes)-1], nodes[rng.IntN(len(nodes))]}
		results := Optimize(roots, testLevels)
		for trial := range 4 {
			p := randomPoint(rng)
			if trial == 0 {
				p[rng.IntN(leafCount)] = math.NaN()
			}
			if !p.moderate(roots[0]) {
				continue
			}
			compared++
			if got, want := p.eval(results[0]), p.eval(roots[0]); !agrees(got, want, 1e-8) {
				t.Fatalf("at %v\n%v = %v\n%v = %v", p, roots[0], want, results[0], got)
			}
		}
		expensive := func(roots []*Node) int {
			return count(Exp, roots...) + count(Log, roots...) + count(LogGamma, roots...) + count(Sin, roots...) + 2*count(Pow, roots...)
		}
		if expensive(results) > expensive(roots)+count(Sqrt, roots...) {
			t.Fatalf("work is repeated:\n%v\n%v", roots, results)
		}
	}
	if compared < cases {
		t.Errorf("only %d comparisons", compared)
	}
}

func TestSpansHold(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	special := []float64{0, math.Copysign(0, -1), 1, -1, 800, -800, 1e300, math.Inf(1), math.Inf(-1), math.NaN()}
	for range 3000 {
		spanOf, p := spans(), randomPoint(rng)
		for range 4 {
			p[rng.IntN(leafCount)] = special[rng.IntN(len(special))]
		}
		for _, n := range randomNodes(rng, &Graph{}, 10) {
			s, value := spanOf(n), p.eval(n)
			if value < s.lo || value > s.hi || math.IsNaN(value) && !s.nan || s.positive && value < 0 {
				t.Fatalf("at %v, %v = %v is outside %+v", p, n, value, s)
			}
		}
	}
}

func TestRewrites(t *testing.T) {
	g := &Graph{}
	leaves := testLeaves(g)
	a, b, x, y := leaves[0], leaves[1], leaves[4], leaves[5]
	c, time, noise := g.Const, g.Leaf(Time, 0, 0), g.Leaf(Normal, 0, 0)
	positive := func(n *Node) *Node { return c(0).Less(n).Select(n, c(math.NaN())) }
	logistic := c(1).Div(x.Neg().Exp().Plus(1))
	for _, pair := range [][2]*Node{
		{x.Times(1).Plus(0).Sub(c(0)).Div(c(1)), x},
		{x.Times(0), c(0).Mul(x)},
		{time.Times(0), c(0)},
		{x.Div(x), x.Div(x)},
		{a.Add(x).Add(b), x.Add(a.Add(b))},
		{a.Mul(x).Mul(b), a.Mul(b).Mul(x)},
		{x.Div(a), c(1).Div(a).Mul(x)},
		{x.Mul(a).Add(b.Mul(x)), a.Add(b).Mul(x)},
		{x.Pow(c(3)), x.Square().Mul(x)},
		{x.Pow(c(-0.5)), c(1).Div(x.Sqrt())},
		{x.Exp().Pow(a), a.Mul(x).Exp()},
		{x.Exp().Log(), x},
		{x.Mul(y).Log(), x.Mul(y).Log()},
		{a.Mul(x.Exp()).Log(), x.Add(a.Log())},
		{x.Exp().Div(y.Exp()), x.Sub(y).Exp()},
		{x.Exp().Sqrt(), c(0.5).Mul(x).Exp()},
		{positive(x.Exp().Times(2)).Abs(), c(2).Mul(x.Exp())},
		{positive(a.Mul(x.Exp())), positive(a).Mul(x.Exp())},
		{positive(x.Sqrt()).Square(), positive(x)},
		{logistic.LessEqual(c(1)).Select(logistic, c(math.NaN())), optimized(logistic)},
		{a.Mul(x.Sub(y)), a.Mul(x.Sub(y))},
		{time.Div(c(49)).Floor(), time.Div(c(49)).Floor()},
		{c(1).Sub(x.Div(a)).Sqrt(), c(1).Sub(x.Div(a)).Sqrt()},
		{c(2).Pow(x).Floor(), c(2).Pow(x).Floor()},
		{noise.Div(c(4)).Floor(), c(0.25).Mul(noise).Floor()},
		{time.Div(c(49)).Add(noise).Floor(), time.Div(c(49)).Add(noise).Floor()},
	} {
		if got := optimized(pair[0]); got != pair[1] {
			t.Errorf("%v became %v, want %v", pair[0], got, pair[1])
		}
	}
}

func TestPowersAtTheEdges(t *testing.T) {
	g := &Graph{}
	leaves := testLeaves(g)
	for _, exponent := range []float64{0, 1, -1, 2, -3, 0.5, -0.5, 2.5, 0.3, -0.3, 100, 101, math.NaN()} {
		for _, n := range []*Node{leaves[4].Pow(leaves[0]), leaves[4].Pow(g.Const(exponent))} {
			for _, base := range []float64{0, 1, -1, 2.5, -2.5, math.Inf(1), math.NaN()} {
				p := point{0: exponent, 4: base}
				if got, want := p.eval(optimized(n)), p.eval(n); !agrees(got, want, 1e-13) || count(Pow, optimized(n)) > 0 {
					t.Errorf("%v^%v = %v as %v, want %v", base, exponent, got, optimized(n), want)
				}
			}
		}
	}
}

func TestLargeValuesKeepTheirDifferences(t *testing.T) {
	leaves := testLeaves(&Graph{})
	sd, small, data, x, y := leaves[0], leaves[1], leaves[2], leaves[4], leaves[5]
	p := point{0.7, 1e-9, 1e9 + 0.25, 0, 1e9 + 1.5, 1e9 - 0.5}
	for _, n := range []*Node{data.Sub(x).Div(sd).Square(), x.Sub(y).Mul(sd).Add(small), x.Sub(y).Add(small)} {
		if got, want := p.eval(optimized(n)), p.eval(n); !agrees(got, want, 1e-15) {
			t.Errorf("%v = %v, want %v", optimized(n), got, want)
		}
	}
}

func TestOptimizeIgnoresOrderOfCreation(t *testing.T) {
	for seed := range uint64(300) {
		var texts [2]string
		for k := range texts {
			g := &Graph{}
			randomNodes(rand.New(rand.NewPCG(seed, 9)), g, 60*k)
			nodes := randomNodes(rand.New(rand.NewPCG(seed, 3)), g, 25)
			texts[k] = optimized(nodes[len(nodes)-1]).String()
		}
		if texts[0] != texts[1] {
			t.Fatalf("%s\n%s", texts[0], texts[1])
		}
	}
}

// largeGraphs returns graphs of about size nodes that would take quadratic or
// exponential time if sharing or length were handled carelessly.
func largeGraphs(size int) map[string]*Node {
	g := &Graph{}
	leaves := testLeaves(g)
	a, x := leaves[0], leaves[4]
	graphs := map[string]*Node{"sum": x, "product": x, "squares": x, "shared": x, "logs": x, "selects": x, "absorbing": x}
	for k := range size / 4 {
		fresh := leaves[k%leafCount].Plus(float64(k)).Log1p()
		graphs["sum"] = graphs["sum"].Sub(fresh.Mul(a))
		graphs["product"] = graphs["product"].Div(fresh).Mul(fresh.Exp())
		graphs["squares"] = graphs["squares"].Square().Mul(fresh)
		graphs["shared"] = graphs["shared"].Mul(a).Add(graphs["shared"].Div(fresh))
		graphs["logs"] = graphs["logs"].Exp().Mul(fresh).Sqrt().Log()
		graphs["selects"] = a.Less(g.Const(float64(k))).Select(fresh, graphs["selects"])
		graphs["absorbing"] = a.Less(g.Const(float64(k))).Select(a, graphs["absorbing"]).Add(leaves[1])
	}
	return graphs
}

func TestLargeGraphsStaySmall(t *testing.T) {
	const size = 4000
	for name := range largeGraphs(0) {
		n := largeGraphs(size)[name]
		before := len(n.graph.nodes)
		Gradient(DropTerms(optimized(n), testLevels, 3), testLeaves(n.graph))
		if made := len(n.graph.nodes) - before; made > 20*size {
			t.Errorf("%s: %d new nodes", name, made)
		}
	}
}

func BenchmarkOptimize(b *testing.B) {
	for name, n := range largeGraphs(100_000) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				optimized(n)
			}
		})
	}
}

func TestDrawsStayApart(t *testing.T) {
	g := &Graph{}
	draw := Function{Draw: func(rng *random.Stream, _ []float64) float64 { return rng.Uniform() }}
	a := g.Leaf(Input, 0, 0)
	first, second := g.Draw(draw, a.Times(1)), g.Draw(draw, a.Times(1))
	n := Substitute(optimized(first.Sub(second).Add(first.Exp()).Add(g.Draw(draw))), func(*Node) *Node { return g.Const(1) })
	if count(Draw, n) != 3 || Levels(testLevels).Memo()(n) != drawLevel {
		t.Errorf("%v at level %d", n, Levels(testLevels).Memo()(n))
	}
}

func TestDropTermsShiftsByAConstant(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 2))
	for range 3000 {
		nodes := randomNodes(rng, &Graph{}, 1+rng.IntN(10))
		n := nodes[len(nodes)-1]
		n = optimized(nodes[5].Less(nodes[4]).Select(n.Add(nodes[0]), n.Const([]float64{0, math.Inf(-1)}[rng.IntN(2)])).Add(n))
		kept, p, q := DropTerms(n, testLevels, 3), randomPoint(rng), randomPoint(rng)
		copy(q[:4], p[:4])
		if want := p.eval(n) - q.eval(n); kernel.IsFinite(p.eval(n)) && math.Abs(p.eval(n)) < 1e6 {
			if got := p.eval(kept) - q.eval(kept); !agrees(got, want, 1e-8) {
				t.Fatalf("%v\n%v\ndifference %v, want %v", n, kept, got, want)
			}
		}
	}
}

func TestDropTermsKeepsGuards(t *testing.T) {
	leaves := testLeaves(&Graph{})
	a, x := leaves[0], leaves[4]
	guarded := a.Const(0).Less(a).Select(a, a.Const(math.NaN()))
	if got := DropTerms(guarded.Mul(x).Sub(guarded.Log()), testLevels, 3); got != guarded.Mul(x) {
		t.Errorf("got %v", got)
	}
	kept := DropTerms(x.Sub(guarded.Log()), testLevels, 3)
	if valid, invalid := (point{0: 2, 4: 7}).eval(kept), (point{0: -2, 4: 7}).eval(kept); valid != 7 || !math.IsNaN(invalid) {
		t.Errorf("%v gives %v and %v", kept, valid, invalid)
	}
}
