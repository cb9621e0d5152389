package scan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

// A problem is random formulas: recursions that run forward, then ones that run
// backward on those, and so on, of any size and with any lags.
type problem struct {
	*Formulas
	rng        *rand.Rand
	times      int
	rows, free []*expr.Node
	term       *expr.Node
	// values holds each chain's given leaves.
	values []map[*expr.Node][]float64
}

func datum(leaf *expr.Node, t, lane int) float64 {
	if leaf.Op == expr.Time {
		return float64(t + 1)
	}
	return math.Sin(float64(3*t + lane))
}

var cube = &expr.Function{
	Name: "cube", Eval: func(x []float64) float64 { return x[0] * x[0] * x[0] },
	Partial: func(x []*expr.Node, _ int) *expr.Node { return x[0].Square().Times(3) },
}

func (p *problem) formula(pool []*expr.Node, depth int) *expr.Node {
	if depth == 0 {
		return pool[p.rng.IntN(len(pool))]
	}
	a, b := p.formula(pool, depth-1), p.formula(pool, p.rng.IntN(depth))
	switch p.rng.IntN(12) {
	case 0:
		return p.Graph.Apply(expr.Sin, a)
	case 1:
		return a.Div(b.Square().Plus(1))
	case 2:
		return Piecewise([]*expr.Node{b, nil, b}, a)
	case 3:
		return p.Graph.Call(cube, a)
	case 4, 5, 6:
		return a.Mul(b)
	case 7, 8:
		return a.Sub(b).Times(0.5)
	}
	return a.Add(b).Times(0.5)
}

func newProblem(seed uint64) *problem {
	p := &problem{Formulas: New(new(expr.Graph)), rng: rand.New(rand.NewPCG(seed, 1))}
	p.times = []int{1, 2, 7, 40, 264, 300}[p.rng.IntN(6)]
	p.rows, p.free = []*expr.Node{p.Row(), p.Graph.Leaf(expr.Parameter, 0, 0)}, []*expr.Node{p.Series(), p.Graph.Leaf(expr.State, 0, 0)}
	pool := append([]*expr.Node{p.rows[0], p.rows[1], p.Graph.Leaf(expr.Data, 0, 0), p.Graph.Const(0.3), p.Shift(p.free[0], 2)}, p.free...)
	for range p.rng.IntN(4) {
		direction, series := 1-2*p.rng.IntN(2), make([]*expr.Node, 1+p.rng.IntN(6))
		for k := range series {
			series[k] = p.Series()
			pool = append(pool, p.Shift(series[k], direction), p.Shift(series[k], direction*(1+p.rng.IntN(3))))
		}
		for _, s := range series {
			p.Define(s, p.formula(pool, p.rng.IntN(5)))
			pool = append(pool, s)
		}
		pool = append(pool, p.Shift(p.formula(pool, 1), -direction))
	}
	p.term = p.formula(pool, 3).Add(pool[len(pool)-1])
	for range 16 {
		values := map[*expr.Node][]float64{}
		for _, leaf := range append(p.rows, p.free...) {
			for range p.times {
				values[leaf] = append(values[leaf], p.rng.Float64()-0.5)
			}
		}
		p.values = append(p.values, values)
	}
	return p
}

// oracle returns a function that evaluates a formula for one chain, straight from the definitions.
func (p *problem) oracle(lane int) func(n *expr.Node, t int) float64 {
	type key struct {
		leaf *expr.Node
		t    int
	}
	known := map[key]float64{}
	var eval func(n *expr.Node, t int) float64
	eval = func(n *expr.Node, t int) float64 {
		return expr.Eval(n, func(leaf *expr.Node) float64 {
			at := key{present(leaf), t - leaf.Lag}
			switch _, found := known[at]; {
			case p.reads(leaf) == fromData:
				return datum(leaf, t, lane)
			case p.Timeless(leaf):
				return p.values[lane][leaf][0]
			case at.t < 0 || at.t >= p.times:
				return 0
			case p.definitions[at.leaf] == nil:
				return p.values[lane][at.leaf][at.t]
			case !found:
				known[at] = eval(p.definitions[at.leaf], at.t)
			}
			return known[at]
		})
	}
	return eval
}

func (p *problem) total(lane int) (sum float64) {
	eval := p.oracle(lane)
	for t := range p.times {
		sum += eval(p.term, t)
	}
	return sum + math.Pow(p.values[lane][p.rows[0]][0], 2)
}

func (p *problem) run(lanes int, outputs []*expr.Node) *Machine {
	m := p.Compile(lanes, outputs...).Machine(p.times, datum)
	for leaf := range p.values[0] {
		table := make([]float64, p.times*lanes)
		for k := range table {
			table[k] = p.values[k%lanes][leaf][k/lanes]
		}
		m.Set(leaf, table)
	}
	m.Run()
	m.Run() // nothing may be left over from the run before
	return m
}

func TestValuesAndGradientsFollowTheDefinitions(t *testing.T) {
	for seed := range uint64(150) {
		p := newProblem(seed)
		leaves := append(p.rows, p.free...)
		gradient, total := p.Gradient(p.rows[0].Square(), p.term, leaves), p.Total(p.term).Add(p.rows[0].Square())
		lanes := []int{1, 8, 16}[seed%3]
		lane, time := p.rng.IntN(lanes), p.rng.IntN(p.times)
		m := p.run(lanes, append([]*expr.Node{total, p.term}, gradient...))
		result := func(n *expr.Node, t int) float64 {
			if p.Timeless(n) {
				t = 0
			}
			return m.Result(n)[t*lanes+lane]
		}
		name := fmt.Sprint("seed ", seed)
		near.Check(t, name+": the total", result(total, 0), p.total(lane), 1e-11)
		near.Check(t, name+": the term", result(p.term, time), p.oracle(lane)(p.term, time), 1e-13)
		for k, leaf := range leaves {
			const step = 1e-5
			at := time
			if p.Timeless(leaf) {
				at = 0
			}
			value := &p.values[lane][leaf][at]
			*value += step
			above := p.total(lane)
			*value -= 2 * step
			below := p.total(lane)
			*value += step
			want := (above - below) / (2 * step)
			near.Check(t, fmt.Sprint(name, ": derivative ", k), result(gradient[k], at), want, 1e-6*(1+math.Abs(want)))
		}
	}
}

func TestBitsDependOnNeitherLanesNorTier(t *testing.T) {
	for seed := range uint64(40) {
		p := newProblem(seed)
		outputs := append(p.Gradient(p.Graph.Const(0), p.term, p.rows), p.Total(p.term))
		want := p.run(8, outputs)
		kernel.EachTier(func(tier kernel.Tier) {
			got := p.run(16, outputs)
			for _, output := range outputs {
				if got.Result(output)[5] != want.Result(output)[5] {
					t.Errorf("seed %d, %v: %v in 16 lanes, and %v in 8", seed, tier, got.Result(output)[5], want.Result(output)[5])
				}
			}
		})
	}
}

func TestStretchesGiveTheResultsOfTheWhole(t *testing.T) {
	const times, lanes = 4000, 8
	var restarts []int
	for row, length := 0, 1; row < times; row, length = row+length, 1+7*length%61 {
		restarts = append(restarts, row)
	}
	run := func(divided bool) (results []float64) {
		f := New(new(expr.Graph))
		if divided {
			f.Restarts = restarts[1:]
		}
		goesOn, rate, u, x, ahead := f.Graph.Leaf(expr.Data, 0, 0), f.Row(), f.Series(), f.Series(), f.Series()
		f.Define(x, goesOn.Mul(rate).Mul(f.Shift(x, 1)).Add(u))
		f.Define(ahead, f.Shift(goesOn.Mul(ahead), -1).Times(0.5).Add(f.Graph.Apply(expr.Sin, x)))
		outputs := append(f.Gradient(f.Graph.Const(0), ahead.Square(), []*expr.Node{rate, u}), f.Total(ahead), ahead)
		m := f.Compile(lanes, outputs...).Machine(times, func(_ *expr.Node, t, _ int) float64 {
			if slices.Contains(restarts, t) {
				return 0
			}
			return 1
		})
		if divided != (len(m.stretches) > 2) {
			t.Fatal("stretches:", len(m.stretches))
		}
		for k := range m.Given(u) {
			m.Given(u)[k] = math.Cos(float64(k))
		}
		for _, value := range []float64{math.NaN(), 0.8} { // nothing may be left over from the first
			m.Set(rate, slices.Repeat([]float64{value}, lanes))
			m.Run()
		}
		for _, output := range outputs {
			results = append(results, m.Result(output)...)
		}
		return results
	}
	got := run(true)
	for k, want := range run(false) {
		near.Check(t, "a result", got[k], want, 1e-11*(1+math.Abs(want)))
	}
}
