package compile

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// LogDensity implements ssm.PathDensity. It takes computed states as the path
// has them, whatever the parameters.
func (b *densityBatch) LogDensity(out []float64, path ssm.States[float64]) {
	clear(out)
	b.addTerms(out[:b.lanes], path, 0, b.model.data.Steps)
}

// AddRows implements ssm.RowAdder, for a model with no states.
func (b *batch) AddRows(sums []float64, from, to int) {
	b.addTerms(sums, ssm.States[float64]{}, from, to)
}

// addTerms adds the terms of the times from to to-1 to each chain's sum.
func (b *batch) addTerms(sums []float64, path ssm.States[float64], from, to int) {
	if b.density == nil {
		b.density = b.model.newDensity(b.inputs)
	}
	for d := b.density; from < to; {
		first := min(from-from%d.window, b.model.data.Steps-d.window)
		end := min(to, first+d.window)
		d.load(path, first)
		d.RunOver(from-first, end-first)
		floats.Add(sums, d.results[0])
		if len(d.results) > 1 {
			for divisors := range slices.Chunk(d.results[1][(from-first)*b.lanes:(end-first)*b.lanes], mostDivisors*b.lanes) {
				divide(sums, divisors)
			}
		}
		from = end
	}
}

// newDensity computes the sum of the terms, and any divisors that splitTerms takes out of them.
func (m *seriesModel) newDensity(in *inputs) *alongTime {
	f, split := scan.New(m.ir.Graph), m.byPhase(m.splitTerms)
	outputs := []*expr.Node{f.Total(split[0])}
	if !split[1].Is(1) {
		outputs = append(outputs, asSeries(f, split[1]))
	}
	// With no path to hold, a long table is taken a window at a time, which bounds the memory.
	const mostBytes = 16 << 20
	program, window := f.Compile(in.lanes, outputs...), m.data.Steps
	for len(m.ir.States) == 0 && window > mostDivisors && program.Bytes(window) > mostBytes {
		window /= 2
	}
	return m.newAlongTime(in, program, outputs, window)
}

// mostDivisors is a number of them whose product cannot overflow.
const mostDivisors = 512

// splitTerms writes the sum of the terms of phase t as rest - log(divisor). The divisor is 1, unless the sum holds a
// logistic term's log(1 + exp(-|a|)). It then lies between 1 and 2, so that many of them need only one logarithm.
func (m *seriesModel) splitTerms(t int) []*expr.Node {
	sum := m.ir.Graph.Const(0)
	for _, term := range m.terms(t) {
		if term != nil {
			sum = sum.Add(term)
		}
	}
	rest, divisor := takeDivisor(sum)
	return []*expr.Node{rest, cmp.Or(divisor, sum.Const(1))}
}

func takeDivisor(n *expr.Node) (rest, divisor *expr.Node) {
	switch n.Op {
	case expr.Add:
		for k, arg := range n.Args {
			if rest, divisor := takeDivisor(arg); divisor != nil {
				return rest.Add(n.Args[1-k]), divisor
			}
		}
	case expr.Select:
		if rest, divisor := takeDivisor(n.Args[1]); divisor != nil {
			return n.Args[0].Select(rest, n.Args[2]), n.Args[0].Select(divisor, n.Const(1))
		}
	case expr.Sub:
		if log := n.Args[1]; log.Op == expr.Log1p && log.Args[0].Op == expr.Exp {
			if a := log.Args[0].Args[0]; a.Op == expr.Neg && a.Args[0].Op == expr.Abs {
				return n.Args[0], log.Args[0].Plus(1)
			}
		}
	}
	return n, nil
}

// divide takes from each chain's sum the log of the product of its divisors, which it spoils.
func divide(sums, divisors []float64) {
	if len(sums) == 1 {
		sums[0] -= kernel.Log(floats.Prod(divisors))
		return
	}
	lanes := len(sums)
	for len(divisors) > lanes {
		half := len(divisors) / lanes / 2 * lanes
		kernel.Map(kernel.OpMul, divisors[:half], divisors[:half], divisors[len(divisors)-half:])
		divisors = divisors[:len(divisors)-half]
	}
	kernel.Map(kernel.OpLog, divisors, divisors)
	floats.Sub(sums, divisors)
}
