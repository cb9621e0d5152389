package interweave

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// mostRegressors is where the products of all pairs come to cost more than the
// evaluations that they save.
const mostRegressors = 5

// squares stands for the normal terms of the last phase whose sd does not change
// with time, and whose deviation is linear in quantities q that do:
//
//	d(theta) = d(held) + (a(theta) - a(held)) + sum (c(theta) - c(held)) (q - mean q)
//
// where a is the deviation at the means. The sums of products of d(held), 1 and
// the centred q then give the density, with no large numbers left to cancel.
type squares struct {
	// means must be found before products.
	means, products []handover
	// density is a function of the parameters and of those sums.
	density *expr.Node
}

// absorb takes over a term if it can.
func (s *squares) absorb(w *workspace, b block, term int) bool {
	last := w.phases - 1
	statement, x, present := w.statement(term, last)
	law := statement.Normal()
	if law == nil || !w.scan.Timeless(law.Args[1]) {
		return false
	}
	deviation, sd := x.Sub(law.Args[0]), law.Args[1]
	if expr.Reads(deviation, b.moved) {
		return false
	}
	regressors, slopes, intercept, linear := w.regression(deviation, b)
	if !linear || len(regressors) > mostRegressors {
		return false
	}
	// sum adds up n over the times at which the term counts, and returns the leaf that holds the result.
	sum := func(list *[]handover, n *expr.Node) *expr.Node {
		phases := slices.Repeat([]*expr.Node{n.Const(0)}, w.phases)
		phases[last] = w.Optimize([]*expr.Node{present.Select(n, n.Const(0))})[0]
		*list = append(*list, handover{w.scan.Total(w.overTime(phases)), w.scan.Row()})
		return (*list)[len(*list)-1].leaf
	}
	count := w.count(present)
	if count == 0 {
		return false
	}
	columns, weights := []*expr.Node{deviation}, []*expr.Node{x.Const(1)}
	for k, q := range regressors {
		mean := sum(&s.means, q).Times(1 / count)
		columns, weights = append(columns, q.Sub(mean)), append(weights, slopes[k].Sub(w.asHeld(slopes[k])))
		intercept = expr.Sum(intercept, slopes[k].Mul(mean))
	}
	total := x.Const(0)
	for i := range columns {
		row := sum(&s.products, columns[i].Square()).Mul(weights[i])
		for j := range i {
			row = row.Add(sum(&s.products, columns[i].Mul(columns[j])).Times(2).Mul(weights[j]))
		}
		total = expr.Sum(total, row.Mul(weights[i]))
	}
	if expr.Reads(intercept, b.changed) {
		// The centred q add up to nothing.
		shift := intercept.Sub(w.asHeld(intercept))
		total = total.Add(shift.Times(count).Add(sum(&s.products, deviation).Times(2)).Mul(shift))
	}
	s.density = expr.Sum(s.density, total.Times(-0.5).Div(sd.Square()).Sub(sd.Log().Times(count)))
	return true
}

// count returns the number of the last phase's times at which a term is present.
func (m Model) count(present *expr.Node) (count float64) {
	for t := min(m.Phases(), m.Steps) - 1; t < m.Steps; t++ {
		if present.Op == expr.Const || m.Leaf(present, t, 0) != 0 {
			count++
		}
	}
	return count
}

// regression writes n as intercept + sum slopes[k] regressors[k], up to terms
// that the block leaves alone. Only the regressors change with time, and only
// the others read the block.
func (w *workspace) regression(n *expr.Node, b block) (regressors, slopes []*expr.Node, intercept *expr.Node, ok bool) {
	var quantities, symbols []*expr.Node
	known := map[*expr.Node]*expr.Node{}
	var abstract func(*expr.Node) *expr.Node
	abstract = func(n *expr.Node) *expr.Node {
		switch {
		case w.scan.Timeless(n):
			return n
		case known[n] != nil:
		case n.Op == expr.Call || !expr.Reads(n, b.changed):
			known[n] = w.Graph.Leaf(expr.Input, len(symbols), 0)
			quantities, symbols = append(quantities, n), append(symbols, known[n])
		default:
			args := make([]*expr.Node, len(n.Args))
			for k, arg := range n.Args {
				args[k] = abstract(arg)
			}
			known[n] = w.Graph.Apply(n.Op, args...)
		}
		return known[n]
	}
	root := abstract(n)
	all, intercept, ok := expr.Affine(root, symbols)
	for k, slope := range all {
		ok = ok && !expr.Reads(quantities[k], b.changed)
		if expr.Reads(slope, b.changed) {
			regressors, slopes = append(regressors, quantities[k]), append(slopes, slope)
		}
	}
	return regressors, slopes, intercept, ok
}
