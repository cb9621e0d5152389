package compile

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/ssm"
)

// stretch is the number of terms that are computed at a time, to be added up
// while they are in the first-level cache.
const stretch = 512

// A rowSums adds up the terms of a model with no states. Unlike a series it
// hoists nothing that reads both parameters and data, so that a few rows cost
// only their share of the whole.
type rowSums struct {
	phases []call
	// terms has a column of them, and one of the divisors that some phases take out.
	terms   ssm.States[float64]
	divides []bool
}

func (b *batch) newRowSums() *rowSums {
	m, s := b.model, &rowSums{terms: ssm.NewStates[float64](2, stretch)}
	for t := range min(len(m.phases), m.data.Steps) {
		roots := m.optimize(m.splitTerms(t))
		h, r := m.newHoisted(t, b.lanes, roots), &routine{}
		r.code = vm.Compile(intoColumns(logsOutBase, 0, roots...), func(n *expr.Node) (vm.Place, bool) {
			if reads := h.reads(n); reads&fromParameters != 0 && reads&perTime != 0 {
				return vm.Place{}, false
			}
			return h.place(n, false)
		})
		h.finish()
		c := h.newTables(b.inputs).newCall(r)
		first, stride := s.terms.Raw()
		c.BindTable(logsOutBase, first, stride)
		s.phases, s.divides = append(s.phases, c), append(s.divides, len(roots) > 1)
	}
	return s
}

// splitTerms returns the sum of the terms of phase t or, if that holds a logistic
// term's log(1 + exp(-|a|)), a rest and a divisor: the sum is rest - log(divisor).
// A divisor lies between 1 and 2, so a stretch of them needs only one logarithm.
func (m *seriesModel) splitTerms(t int) []*expr.Node {
	sum := m.sumOfTerms(t)
	if rest, divisor := takeDivisor(sum); divisor != nil {
		return []*expr.Node{rest, divisor}
	}
	return []*expr.Node{sum}
}

func takeDivisor(n *expr.Node) (rest, divisor *expr.Node) {
	switch n.Op {
	case expr.Add:
		for k, arg := range n.Args {
			if rest, divisor = takeDivisor(arg); divisor != nil {
				return rest.Add(n.Args[1-k]), divisor
			}
		}
	case expr.Select:
		if rest, divisor = takeDivisor(n.Args[1]); divisor != nil {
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

// AddRows implements ssm.RowAdder, for a model with no states.
func (b *batch) AddRows(sums []float64, from, to int) {
	if b.rowSums == nil {
		b.rowSums = b.newRowSums()
	}
	for s := b.rowSums; from < to; {
		phase := min(from, len(s.phases)-1)
		c := &s.phases[phase]
		c.seek(from)
		rows := min(to-from, c.tables.first+c.tables.rows-from, stretch/b.lanes)
		c.Run(rows * b.lanes)
		addUp(sums, s.terms.Column(0)[:rows*b.lanes])
		if s.divides[phase] {
			divide(sums, s.terms.Column(1)[:rows*b.lanes])
		}
		from += rows
	}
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

// addUp adds each chain's values to its sum.
func addUp(sums, values []float64) {
	if len(sums) > 1 {
		kernel.SumRows(sums, values)
		return
	}
	for _, value := range values {
		sums[0] += value
	}
}
