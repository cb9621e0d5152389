package vm

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A value is an input, a constant or the result of one instruction.
type value struct {
	op       kernel.Op
	scalar   *expr.Node
	operands []*value
	// computed is false for inputs and constants.
	computed bool
	constant float64
	home     location
	// output is where the value must end up, if anywhere.
	output *Place
	// depth is the length of the longest chain of instructions that ends here.
	depth int
	// branches lists those outside which the value is not needed, from the outermost.
	branches []branch
}

func (v *value) draws() bool { return v.scalar != nil && v.scalar.Op == expr.Draw }

// A lowering selects the instructions for a set of outputs.
type lowering struct {
	inputs map[*expr.Node]Place
	// uses counts the outputs and the operations that read a node.
	uses   map[*expr.Node]int
	values map[*expr.Node]*value
	needs  func(*expr.Node) expr.Need
	// fusesSub allows OpSubMul.
	fusesSub bool
}

// lower returns the instructions that give the outputs.
func lower(outputs []Output, place func(*expr.Node) (Place, bool), fusesSub bool) []*value {
	l := lowering{fusesSub: fusesSub, inputs: map[*expr.Node]Place{}, uses: map[*expr.Node]int{}, values: map[*expr.Node]*value{}}
	var roots []*expr.Node
	for _, output := range outputs {
		l.count(output.Node, place)
		roots = append(roots, output.Node)
	}
	l.needs = expr.Needs(roots)
	var results []*value
	for _, output := range outputs {
		if from, ok := l.inputs[output.Node]; ok && from == output.Place {
			continue
		}
		v := l.value(output.Node)
		if !v.computed || v.output != nil {
			v = &value{op: kernel.OpCopy, operands: []*value{v}, computed: true}
		}
		v.output = &output.Place
		results = append(results, v)
	}
	return results
}

// withBranches orders the instructions so that a branch that no element takes can be skipped.
func withBranches(results []*value) []*value {
	findBranches(schedule(results))
	return schedule(results)
}

func (l *lowering) count(n *expr.Node, place func(*expr.Node) (Place, bool)) {
	if l.uses[n]++; l.uses[n] > 1 {
		return
	}
	if at, ok := place(n); ok {
		l.inputs[n] = at
		return
	}
	if n.IsLeaf() && n.Op != expr.Const {
		panic("vm: no place for " + n.String())
	}
	for _, arg := range n.DistinctArgs() {
		l.count(arg, place)
	}
}

func (l *lowering) value(n *expr.Node) *value {
	if v := l.values[n]; v != nil {
		return v
	}
	v := &value{}
	if at, ok := l.inputs[n]; ok {
		v.home = location{placed, at}
	} else if n.Op == expr.Held || n.Op == expr.Sloped {
		v = l.value(n.Args[0])
	} else if quick := expr.OnKernels(n); quick != n {
		v = l.value(quick)
	} else if n.Op == expr.Const {
		v.home.kind, v.constant = constant, n.Value
	} else {
		op, operands, ok := l.instruction(n)
		v.op, v.computed = op, true
		if !ok {
			v.scalar = n
		}
		for _, operand := range operands {
			in := l.value(operand)
			v.operands, v.depth = append(v.operands, in), max(v.depth, in.depth+1)
		}
	}
	l.values[n] = v
	return v
}

// fusable reports whether n is an op that can vanish into its only reader.
func (l *lowering) fusable(n *expr.Node, op expr.Op) bool {
	_, input := l.inputs[n]
	return n.Op == op && l.uses[n] == 1 && !input
}

// instruction returns the kernel that covers the most of n, with its operands.
func (l *lowering) instruction(n *expr.Node) (op kernel.Op, operands []*expr.Node, ok bool) {
	args := n.Args
	switch {
	case (n.Op == expr.Add || n.Op == expr.Sub) && l.needs(n) == expr.NeedsValue:
		// With one rounding in place of two, 0.3*10 - 3 is below 0.
	case n.Op == expr.Add:
		if op, operands, ok = l.addProduct(args[0], args[1]); ok {
			return op, operands, true
		}
	case n.Op == expr.Sub && args[1].Op == expr.Const:
		if op, operands, ok = l.addProduct(args[0], args[1].Neg()); ok {
			return op, operands, true
		}
	case n.Op == expr.Sub && l.fusesSub && l.fusable(args[1], expr.Mul):
		return kernel.OpSubMul, append(slices.Clip(args[1].Args), args[0]), true
	case n.Op == expr.Mul:
		if operands, saved := l.squareDiff(n); saved > 0 {
			// Adding -0 changes nothing, not even the sign of a zero.
			return kernel.OpSquareDiff, append(operands, n.Const(math.Copysign(0, -1))), true
		}
	case n.Op == expr.Neg:
		return kernel.OpMul, []*expr.Node{args[0], n.Const(-1)}, true
	case n.Op == expr.Exp && l.fusable(args[0], expr.Mul):
		return kernel.OpExpMul, args[0].Args, true
	case n.Op == expr.Exp && l.fusable(args[0], expr.Neg):
		return kernel.OpExpMul, []*expr.Node{args[0].Args[0], n.Const(-1)}, true
	}
	if n.Op == expr.Add && l.fusable(args[0], expr.Neg) {
		n = args[1].Sub(args[0].Args[0])
	}
	if operands := l.mulThenAdd(n); operands != nil {
		if addend := operands[2]; l.fusable(addend, expr.Mul) {
			return kernel.OpTwoProducts, append(operands[:2], addend.Args...), true
		}
		return kernel.OpMulThenAdd, operands, true
	}
	op, ok = n.Kernel()
	return op, n.Args, ok
}

// mulThenAdd covers a*b + c and c - constant*b with the bits of two instructions.
func (l *lowering) mulThenAdd(n *expr.Node) []*expr.Node {
	if n.Op != expr.Add && n.Op != expr.Sub {
		return nil
	}
	for k, product := range n.Args {
		if !l.fusable(product, expr.Mul) {
			continue
		}
		a, b, c := product.Args[0], product.Args[1], n.Args[1-k]
		if b.Op == expr.Const {
			a, b = b, a
		}
		switch {
		case n.Op == expr.Add:
			return []*expr.Node{a, b, c}
		case k == 1 && a.Op == expr.Const:
			return []*expr.Node{a.Neg(), b, c}
		}
	}
	return nil
}

// addProduct covers a + b where either is a product.
func (l *lowering) addProduct(a, b *expr.Node) (op kernel.Op, operands []*expr.Node, ok bool) {
	mostSaved := -1
	for _, pair := range [][2]*expr.Node{{b, a}, {a, b}} {
		product, addend := pair[0], pair[1]
		if !l.fusable(product, expr.Mul) {
			continue
		}
		factors, saved := l.squareDiff(product)
		if saved > mostSaved {
			op, operands, mostSaved = kernel.OpSquareDiff, append(factors, addend), saved
			if saved == 0 {
				op, operands = l.mulAdd(product.Args[0], product.Args[1], addend)
			}
		}
	}
	return op, operands, mostSaved >= 0
}

// mulAdd covers a*b + addend, and takes in a factor that is the exp of a product.
func (l *lowering) mulAdd(a, b, addend *expr.Node) (kernel.Op, []*expr.Node) {
	for _, pair := range [][2]*expr.Node{{a, b}, {b, a}} {
		if l.fusable(pair[0], expr.Exp) && a != b {
			if op, factors, _ := l.instruction(pair[0]); op == kernel.OpExpMul {
				return kernel.OpExpMulAdd, []*expr.Node{factors[0], factors[1], pair[1], addend}
			}
		}
	}
	return kernel.OpMulAdd, []*expr.Node{a, b, addend}
}

// squareDiff writes a product as (a-b)^2 * c, and counts the operations under
// it that this saves.
func (l *lowering) squareDiff(product *expr.Node) (operands []*expr.Node, saved int) {
	square, scale := product, product.Const(1)
	if !product.IsSquare() {
		k := slices.IndexFunc(product.Args, func(n *expr.Node) bool { return l.fusable(n, expr.Mul) && n.IsSquare() })
		if k < 0 {
			return nil, 0
		}
		square, scale, saved = product.Args[k], product.Args[1-k], 1
	}
	base := square.Args[0]
	if l.fusable(base, expr.Sub) {
		return []*expr.Node{base.Args[0], base.Args[1], scale}, saved + 1
	}
	return []*expr.Node{base, base.Const(0), scale}, saved
}

// schedule orders the instructions. Taking the deepest operand first keeps a
// long sum from holding a register for each of its terms. A branch comes after its condition.
func schedule(results []*value) []*value {
	var order []*value
	seen := map[*value]bool{}
	var visit func(*value)
	visit = func(v *value) {
		if !v.computed || seen[v] {
			return
		}
		seen[v] = true
		for _, b := range v.branches {
			visit(b.condition)
		}
		for _, operand := range slices.SortedStableFunc(slices.Values(v.operands), func(a, b *value) int { return b.depth - a.depth }) {
			visit(operand)
		}
		order = append(order, v)
	}
	for _, v := range results {
		visit(v)
	}
	return order
}
