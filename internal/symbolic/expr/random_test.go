package expr

import (
	"math"
	"math/rand/v2"

	"github.com/mote/mote/internal/testutil/near"
)

// Leaf k of a test graph is Input k, at level 1 + k/2.
const leafCount = 6

func testLevels(leaf *Node) int { return 1 + leaf.Index/2 }

func testLeaves(g *Graph) []*Node {
	leaves := make([]*Node, leafCount)
	for k := range leaves {
		leaves[k] = g.Leaf(Input, k, 0)
	}
	return leaves
}

// randomNodes returns expressions that share their parts, the largest last.
func randomNodes(rng *rand.Rand, g *Graph, size int) []*Node {
	nodes := testLeaves(g)
	pick := func() *Node {
		switch rng.IntN(8) {
		case 0:
			return g.Const([]float64{0, 1, -1, 2, 0.5, -3, 0.3}[rng.IntN(7)])
		case 1, 2, 3:
			return nodes[rng.IntN(leafCount)]
		case 4:
			return nodes[rng.IntN(len(nodes))]
		}
		return nodes[len(nodes)-1-rng.IntN(2)]
	}
	for range size {
		nodes = append(nodes, randomOperation(rng, pick(), pick(), pick()))
	}
	return nodes
}

func randomOperation(rng *rand.Rand, a, b, c *Node) *Node {
	g := a.graph
	zero, nan, low := g.Const(0), g.Const(math.NaN()), g.Leaf(Input, rng.IntN(3), 0)
	switch choice := rng.IntN(30); choice {
	case 0:
		return a.Pow(g.Const([]float64{0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.5, 0.3, -1.7}[rng.IntN(11)]))
	case 1:
		return g.Apply([]Op{Less, LessEqual}[rng.IntN(2)], zero, a).Select(a, nan)
	case 2:
		return a.Less(b).Select(c, []*Node{a, nan, zero}[rng.IntN(3)])
	case 3:
		return low.Less(zero).Select(a, []*Node{b, nan, zero}[rng.IntN(3)])
	case 4:
		return low.Less(g.Const(1)).Select(g.Const(2), a)
	case 5:
		return a.Square()
	case 6, 7, 8, 9, 10:
		return g.Apply([]Op{Exp, Exp, Log, Sqrt, Neg}[choice-6], a)
	case 11, 12:
		return g.Apply([]Op{Abs, Log1p, Expm1, Sin, Cos, Tanh, LogGamma}[rng.IntN(7)], a)
	case 13:
		return g.Apply([]Op{Min, Max, Pow}[rng.IntN(3)], a, b)
	}
	return g.Apply([]Op{Add, Sub, Mul, Div, Mul}[rng.IntN(5)], a, b)
}

type point [leafCount]float64

func randomPoint(rng *rand.Rand) (p point) {
	for k := range p {
		p[k] = 3*rng.Float64() - 1
	}
	return p
}

func (p point) eval(n *Node) float64 {
	return Eval(n, func(leaf *Node) float64 { return p[leaf.Index] })
}

// moderate reports whether every value under n is NaN or of a middling size,
// so that rounding, overflow and the sign of a zero decide nothing.
func (p point) moderate(n *Node) bool {
	ok := true
	Walk(func(m *Node) {
		size := math.Abs(p.eval(m))
		switch {
		case m.Op == Less || m.Op == LessEqual || m.Op == Min || m.Op == Max:
			ok = ok && !near.Within(p.eval(m.Args[0]), p.eval(m.Args[1]), 1e-3)
		case m.Op == Pow && m.Args[1].Op != Const, m.Op == Log1p:
			last := p.eval(m.Args[len(m.Args)-1])
			ok = ok && !near.Within(last, math.Round(last), 1e-3)
		case m.Op == Const:
			ok = ok && !math.IsInf(size, 0)
			return
		}
		ok = ok && !(size > 1e3) && (m.Op == Less || m.Op == LessEqual || m.Op == Select || !(size < 1e-3))
	}, n)
	return ok
}

func agrees(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) ||
		!math.IsInf(want, 0) && near.Within(got, want, tolerance*(1+math.Abs(want)))
}

func count(op Op, roots ...*Node) (total int) {
	Walk(func(n *Node) {
		if n.Op == op {
			total++
		}
	}, roots...)
	return total
}
