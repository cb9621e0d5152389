package vm

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// attempts is the number of rounds on the kernels, after which few elements are
// left. It is fixed, or a chain's draws would depend on its neighbours.
const attempts = 2

// The columns of a redraw's table.
const (
	uColumn = iota
	vColumn
	valueColumn
	slackColumn
	firstArgColumn
)

// A redraw runs a Function that Mends. It packs the arguments of the NaNs side by
// side, so that an attempt works on those alone.
type redraw struct {
	function *expr.Function
	// attempt is nil if the function has none.
	attempt *Machine
	// pending lists the elements that have no value yet, one for each row of
	// table. rows is room for a list of those.
	pending, rows []int
	table         [][]float64
	args          []float64
}

func newRedraw(f *expr.Function, args, block int) *redraw {
	r := &redraw{function: f, pending: make([]int, block), rows: make([]int, block), args: make([]float64, args)}
	stride := block + kernel.Width
	values := kernel.Aligned[float64]((firstArgColumn + args) * stride)
	graph := new(expr.Graph)
	var leaves []*expr.Node
	for column := range firstArgColumn + args {
		r.table, leaves = append(r.table, values[column*stride:][:block]), append(leaves, graph.Leaf(expr.Input, column, 0))
	}
	if f.Attempt != nil {
		value, slack := f.Attempt(leaves[uColumn], leaves[vColumn], leaves[firstArgColumn:])
		outputs := []Output{{value, Place{Column: valueColumn}}, {slack, Place{Column: slackColumn}}}
		r.attempt = Compile(outputs, func(n *expr.Node) (Place, bool) { return Place{Column: n.Index}, n.Op == expr.Input }).Machine(1)
		r.attempt.BindTable(0, values, stride)
	}
	return r
}

// run sets out, which may be any of the inputs, to first with its NaNs redrawn.
func (r *redraw) run(out []float64, first view, args []view, rng *random.Stream) {
	if first.mask != kernel.Column {
		for k := range out {
			r.table[valueColumn][k] = first.values[k&first.mask]
		}
		first.values = r.table[valueColumn][:len(out)]
	}
	pending := r.findNaNs(first.values)
	for i, arg := range args {
		column := r.table[firstArgColumn+i][:len(pending)]
		for row, k := range pending {
			column[row] = arg.values[k&arg.mask]
		}
	}
	copy(out, first.values)
	for round := 0; round < attempts && r.attempt != nil && len(pending) > 0; round++ {
		r.drawUniforms(pending, rng)
		r.attempt.Run(len(pending))
		pending = r.accept(out, pending)
	}
	for row, k := range pending {
		for i := range r.args {
			r.args[i] = r.table[firstArgColumn+i][row]
		}
		if f := r.function; f.Draw == nil {
			out[k] = f.Eval(r.args)
		} else {
			out[k] = f.Draw(rng.Lane(k&(rng.Lanes()-1)), r.args)
		}
	}
}

func (r *redraw) findNaNs(values []float64) []int {
	count, found := 0, r.pending
	for _, start := range kernel.RowsWithNaN(r.rows, values) {
		for k, value := range values[start:min(start+kernel.Width, len(values))] {
			found[count] = start + k
			if math.IsNaN(value) {
				count++
			}
		}
	}
	return found[:count]
}

func (r *redraw) drawUniforms(pending []int, rng *random.Stream) {
	const width = kernel.Width
	u, v := r.table[uColumn], r.table[vColumn]
	if rng.Lanes() == 1 {
		for row := 0; row < len(pending); row += width {
			fresh := rng.Lane(0).Uniforms(2 * width)
			*(*[width]float64)(u[row:]), *(*[width]float64)(v[row:]) = [width]float64(fresh), [width]float64(fresh[width:])
		}
		return
	}
	for row, k := range pending {
		fresh := rng.Lane(k & (rng.Lanes() - 1)).Uniforms(2)
		u[row], v[row] = fresh[0], fresh[1]
	}
}

// accept writes the attempt's values, and returns the elements that it rejected.
func (r *redraw) accept(out []float64, pending []int) []int {
	values, slacks := r.table[valueColumn][:len(pending)], r.table[slackColumn][:len(pending)]
	// The rejected rows are listed first, with no branch to mispredict.
	rejected, count := r.rows[:len(pending)], 0
	for row, k := range pending {
		out[k], rejected[count] = values[row], row
		if !(slacks[row] >= 0) {
			count++
		}
	}
	for to, row := range rejected[:count] {
		pending[to] = pending[row]
		for _, column := range r.table[firstArgColumn:] {
			column[to] = column[row]
		}
	}
	return pending[:count]
}
