package vm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// State k is the column at base k, and parameter k is row k of rowBase.
const rowBase, rowStride, outBase = 3, 16, 4

func placeLeaves(n *expr.Node) (Place, bool) {
	if n.Op == expr.Parameter {
		return Place{Base: rowBase, Offset: n.Index * rowStride, Row: true}, true
	}
	return Place{Base: n.Index}, n.Op == expr.State
}

func leaves() (g *expr.Graph, x, y, p *expr.Node) {
	g = &expr.Graph{}
	return g, g.Leaf(expr.State, 0, 0), g.Leaf(expr.State, 1, 0), g.Leaf(expr.Parameter, 0, 0)
}

func compileOne(n *expr.Node) *Code { return Compile([]Output{{n, Place{Base: outBase}}}, placeLeaves) }

func filled(n int, value func(k int) float64) []float64 {
	values := kernel.Aligned[float64](n)
	for k := range values {
		values[k] = value(k)
	}
	return values
}

func sameBits(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// randomOutputs returns outputs that share nodes, repeat them, and overwrite
// their inputs. Small whole numbers keep the fused operations exact.
func randomOutputs(rng *rand.Rand) []Output {
	g, x, y, p := leaves()
	total := &expr.Function{Name: "total", Eval: func(a []float64) float64 { return a[0] + a[3] - a[7] }}
	nodes := []*expr.Node{x, y, g.Leaf(expr.State, 2, 0), p, g.Leaf(expr.Parameter, 1, 0), g.Const(2), g.Const(-1)}
	pick := func() *expr.Node { return nodes[rng.IntN(len(nodes))] }
	for range rng.IntN(12) {
		a, b, c, d := pick(), pick(), pick(), pick()
		choices := []*expr.Node{
			a.Add(b), a.Mul(b).Add(c), c.Sub(a.Mul(b)), a.Mul(b).Sub(g.Const(3)), a.Neg(), a.Sub(b).Square(),
			a.Sub(b).Square().Mul(c).Add(d), d.Add(c.Mul(a.Square())), a.Less(b).Select(c, d),
			a.Mul(b).Exp().Floor().Min(g.Const(9)), a.Neg().Exp().Floor().Min(g.Const(9)),
			g.Apply(expr.Sin, a).Times(9).Floor(), g.Apply(expr.Cos, a).Times(9).Floor(), a.Pow(g.Const(2)),
			g.Call(total, a, b, c, d, a, b, c, pick()),
			a.Less(g.Const(float64(rng.IntN(12)-6))).Select(g.Call(total, b, b, c, d, a, b, c, d), g.Apply(expr.Sin, c).Exp().Times(9).Floor()),
		}
		nodes = append(nodes, choices[rng.IntN(len(choices))].Min(g.Const(99)).Max(g.Const(-99)))
	}
	var outputs []Output
	for _, base := range rng.Perm(6)[:1+rng.IntN(5)] {
		if n := pick(); base != rowBase {
			if n.Op == expr.Max && rng.IntN(2) == 0 {
				n = n.Args[0].Args[0]
			}
			outputs = append(outputs, Output{n, Place{Base: base}})
		}
	}
	return outputs
}

func TestMachineAgreesWithEval(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 600 {
		outputs := randomOutputs(rng)
		code, lanes := Compile(outputs, placeLeaves), []int{1, 8, 16}[rng.IntN(3)]
		m := code.Machine(lanes)
		for _, n := range []int{3, 16 * rng.IntN(4), 1 + rng.IntN(1200), 16} {
			var before, after [6][]float64
			for base := range before {
				size := n
				if base == rowBase {
					size = 2 * rowStride
				}
				before[base] = filled(size, func(int) float64 { return float64(rng.IntN(9) - 4) })
				after[base] = filled(size, func(k int) float64 { return before[base][k] })
				m.Bind(base, after[base])
			}
			m.Run(n)
			for k := n - 1; k >= 0; k -= 1 + rng.IntN(1+n/8) {
				for _, output := range outputs {
					want := expr.Eval(output.Node, func(leaf *expr.Node) float64 {
						if leaf.Op == expr.Parameter {
							return before[rowBase][leaf.Index*rowStride+k%max(lanes, 8)]
						}
						return before[leaf.Index][k]
					})
					if got := after[output.Place.Base][k]; !sameBits(got, want) {
						t.Fatalf("element %d of %d, %d lanes: %v is %v, want %v\n%v", k, n, lanes, output.Node, got, want, code)
					}
				}
			}
		}
	}
}

func TestABranchThatNoElementTakesIsSkipped(t *testing.T) {
	g, x, _, _ := leaves()
	calls := 0
	double := &expr.Function{Name: "double", Eval: func(a []float64) float64 { calls++; return 2 * a[0] }}
	m := compileOne(x.Less(g.Const(0)).Select(g.Call(double, x), x.Plus(1))).Machine(1)
	for _, c := range []struct{ first, want, calls float64 }{{3, 4, 0}, {-3, -6, 16}} {
		in, out := filled(16, func(k int) float64 { return c.first + float64(k) }), filled(16, func(int) float64 { return 0 })
		m.Bind(0, in)
		m.Bind(outBase, out)
		if m.Run(16); out[0] != c.want || out[15] != in[15]+1 || float64(calls) != c.calls {
			t.Errorf("from %v: %v after %d calls", c.first, out, calls)
		}
	}
}

func TestATermWithNoObservationIsSkippedWithItsBranches(t *testing.T) {
	g, x, _, present := leaves()
	calls := 0
	double := &expr.Function{Name: "double", Eval: func(a []float64) float64 { calls++; return 2 * a[0] }}
	doubled := g.Call(double, x)
	term := doubled.Less(g.Const(0)).Select(g.Call(double, doubled), doubled.Plus(1))
	m := compileOne(present.Select(term, g.Const(0)).Add(x)).Machine(1)
	for _, c := range []struct{ present, x, want, calls float64 }{{0, -1, -1, 0}, {1, 1, 4, 16}, {1, -1, -5, 32}, {0, 1, 1, 0}} {
		out := kernel.Aligned[float64](16)
		m.Bind(0, slices.Repeat([]float64{c.x}, 16))
		m.Bind(rowBase, slices.Repeat([]float64{c.present}, 8))
		m.Bind(outBase, out)
		calls = 0
		if m.Run(16); out[15] != c.want || float64(calls) != c.calls {
			t.Errorf("%+v: %v after %d calls", c, out[15], calls)
		}
	}
}

func TestPowersHaveTheBitsOfEval(t *testing.T) {
	_, x, y, _ := leaves()
	values := []float64{0, math.Copysign(0, -1), 1, -1, 2, 0.5, 1.5, -0.3, 0.976, 1.02, 2.7, 1e-9, 1e300, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, b := range values {
		for _, power := range []*expr.Node{x.Pow(y), x.Pow(x.Const(b))} {
			m, out := compileOne(power).Machine(1), kernel.Aligned[float64](len(values))
			m.Bind(0, values)
			m.Bind(1, slices.Repeat([]float64{b}, len(values)))
			m.Bind(outBase, out)
			m.Run(len(values))
			for k, a := range values {
				if want := power.Compute([]float64{a, b}); !sameBits(out[k], want) {
					t.Errorf("%v ^ %v is %v, want %v", a, b, out[k], want)
				}
			}
		}
	}
}

func TestDisassembly(t *testing.T) {
	_, x, y, p := leaves()
	product := x.Mul(y)
	for _, c := range []struct {
		node *expr.Node
		want string
	}{
		{x, "col4+0 = Copy col0+0\n"},
		{y.Add(p.Mul(x)), "col4+0 = MulAdd row3+0 col0+0 col1+0\n"},
		{x.Sub(p).Square().Times(-0.5).Add(y), "col4+0 = SquareDiff col0+0 row3+0 -0.5 col1+0\n"},
		{y.Sub(x.Times(3)).Floor(), "r0 = MulThenAdd -3 col0+0 col1+0\ncol4+0 = Floor r0\n"},
		{x.Times(3).Neg().Add(y.Mul(p)).Floor(), "r0 = TwoProducts -3 col0+0 col1+0 row3+0\ncol4+0 = Floor r0\n"},
		{x.Mul(p).Exp(), "col4+0 = ExpMul col0+0 row3+0\n"},
		{product.Exp().Add(product), "r0 = Mul col0+0 col1+0\nr1 = Exp r0\ncol4+0 = Add r1 r0\n"},
	} {
		if got := compileOne(c.node).String(); got != c.want {
			t.Errorf("%v compiles to\n%swant\n%s", c.node, got, c.want)
		}
	}
}

func TestPlacedNodesAreNotComputed(t *testing.T) {
	_, x, _, p := leaves()
	hoisted := p.Mul(p.Exp())
	code := Compile([]Output{{hoisted.Add(x), Place{Base: outBase}}}, func(n *expr.Node) (Place, bool) {
		if n == hoisted {
			return Place{Base: 1, Row: true}, true
		}
		return Place{}, n == x
	})
	if got, want := code.String(), "col4+0 = Add row1+0 col0+0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongSumsReuseRegisters(t *testing.T) {
	_, x, sum, _ := leaves()
	for k := range 500 {
		sum = sum.Add(x.Plus(float64(k)).Log().Times(3))
	}
	if code := compileOne(sum); code.registers > 2 {
		t.Errorf("%d registers", code.registers)
	}
}

func TestRowOutputsAreFilledForOneChain(t *testing.T) {
	g, _, _, p := leaves()
	m := Compile([]Output{{g.Apply(expr.Cos, p), Place{Base: outBase, Offset: 0, Row: true}}}, placeLeaves).Machine(1)
	out := make([]float64, kernel.Width)
	m.Bind(rowBase, make([]float64, kernel.Width))
	m.Bind(outBase, out)
	m.Run(1)
	if slices.Min(out) != 1 {
		t.Errorf("cos(0) is %v", out)
	}
}

func TestDrawsDoNotDependOnNeighbours(t *testing.T) {
	g, x, _, _ := leaves()
	calls := 0
	shifted := expr.Function{Draw: func(rng *random.Stream, args []float64) float64 { calls++; return args[0] + rng.Uniform() }}
	first, second := g.Draw(shifted, x), g.Draw(shifted, x)
	free := g.Draw(expr.Function{Draw: func(rng *random.Stream, _ []float64) float64 { return rng.Normal() }})
	redrawn := g.Redraw(x.Plus(-50).Sqrt(), expr.Function{
		Draw: func(rng *random.Stream, args []float64) float64 { return args[0] + rng.Uniform() },
		Attempt: func(u, v *expr.Node, args []*expr.Node) (value, slack *expr.Node) {
			return args[0].Add(u), args[0].Times(0.02).Sub(v)
		},
	}, x)
	const rows, chain = 101, 13
	for shiftedDraws, n := range []*expr.Node{redrawn, first.Exp().Add(first), first.Sub(second).Add(free)} {
		var want []float64
		for _, lanes := range []int{8, 16} {
			m := compileOne(n).Machine(lanes)
			lane := chain % lanes
			m.Random, calls = random.NewLanes(lanes, random.Key{Seed: 1, Chain: uint64(chain - lane)}), 0
			out := kernel.Aligned[float64](rows * lanes)
			m.Bind(0, filled(rows*lanes, func(k int) float64 { return float64(k / lanes * (1 + (k-lane)%lanes)) }))
			m.Bind(outBase, out)
			m.Run(rows * lanes)
			got := filled(rows, func(row int) float64 { return out[row*lanes+lane] })
			if want == nil {
				want = got
			}
			if !slices.Equal(got, want) || calls != shiftedDraws*rows*lanes {
				t.Errorf("%v with %d lanes: %d draws; equal to those in 8 lanes: %v", n, lanes, calls, slices.Equal(got, want))
			}
			for row, value := range got {
				if x := float64(row); n == redrawn && (x < 50 && math.Floor(value) != x || x >= 50 && value != math.Sqrt(x-50)) {
					t.Errorf("row %d is redrawn as %v", row, value)
				}
			}
		}
	}
}

func TestShortSlicesPanic(t *testing.T) {
	_, x, _, p := leaves()
	for name, misuse := range map[string]func(*Machine){
		"too many elements": func(m *Machine) { m.Run(33) },
		"short column":      func(m *Machine) { m.Bind(0, make([]float64, 31)); m.Run(25) },
		"short row":         func(m *Machine) { m.Bind(rowBase, make([]float64, 8)); m.Run(16) },
		"unbound":           func(m *Machine) { m.Bind(outBase, nil); m.Run(1) },
	} {
		t.Run(name, func(t *testing.T) {
			m := boundMachine(x.Add(p), 32)
			m.Run(32)
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			misuse(m)
		})
	}
}

func boundMachine(n *expr.Node, elements int) *Machine {
	m := compileOne(n).Machine(16)
	for base := range outBase + 3 {
		m.Bind(base, kernel.Aligned[float64](elements))
	}
	return m
}

func TestRunAllocatesNothing(t *testing.T) {
	g, x, y, p := leaves()
	m := boundMachine(g.Apply(expr.Sin, x.Mul(p)).Pow(y).Add(x), 4000)
	if allocations := testing.AllocsPerRun(3, func() { m.Run(4000) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkBindAndRun(b *testing.B) {
	_, x, y, p := leaves()
	m := boundMachine(p.Mul(x).Add(y), 16)
	in, out := kernel.Aligned[float64](16), kernel.Aligned[float64](16)
	for range b.N {
		m.Bind(0, in)
		m.Bind(outBase, out)
		m.Run(16)
	}
}
