package vm

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Select computes both its branches. Where it chooses between two formulas,
// such as one for large arguments and one for small, a whole block usually takes
// the same, and the instructions that only the other needs are skipped.

// A branch is taken where its condition is not 0 or, if negated, is 0.
type branch struct {
	condition *value
	negated   bool
}

// worthSkipping is the least work, in simple instructions, that repays a test.
const worthSkipping = 10

func (v *value) work() int {
	if v.scalar != nil || v.op == kernel.OpLogGamma {
		return 25
	}
	switch v.op {
	case kernel.OpExp, kernel.OpExpMul, kernel.OpExpMulAdd, kernel.OpExpm1, kernel.OpLog, kernel.OpLog1p, kernel.OpSin, kernel.OpCos:
		return 6
	}
	return 1
}

// findBranches gives each value the innermost branch, if any, that alone needs it.
func findBranches(order []*value) {
	const deepest = 4
	forks := map[*value]bool{}
	for _, v := range order {
		if v.op == kernel.OpSelect && v.operands[1].computed && v.operands[2].computed {
			forks[v.operands[0]] = true
		}
	}
	within := map[*value][]branch{}
	for _, v := range slices.Backward(order) {
		// A draw is never skipped, or a chain's stream would depend on its neighbours.
		if v.output != nil || v.draws() {
			within[v] = nil
		}
		own := within[v]
		if len(own) > 0 {
			v.branch = own[len(own)-1]
		}
		for k, operand := range v.operands {
			needed := slices.Clone(own)
			if v.op == kernel.OpSelect && k > 0 && forks[v.operands[0]] && len(needed) < deepest {
				needed = append(needed, branch{v.operands[0], k == 2})
			}
			if others, read := within[operand]; read {
				needed = slices.DeleteFunc(needed, func(b branch) bool { return !slices.Contains(others, b) })
			}
			within[operand] = needed
		}
	}
}

// skippable returns, for the first of each run of values that is worth skipping, its length.
func skippable(order []*value) map[*value]int {
	runs := map[*value]int{}
	for first, end := 0, 0; first < len(order); first = end {
		work := 0
		for ; end < len(order) && order[end].branch == order[first].branch; end++ {
			work += order[end].work()
		}
		if order[first].branch.condition != nil && work >= worthSkipping {
			runs[order[first]] = end - first
		}
	}
	return runs
}

// A skip comes before some steps, and tests whether any element takes their branch.
type skip struct {
	negated bool
	steps   int
}

func (s *skip) applies(condition view) bool {
	if s.negated {
		return !slices.Contains(condition.values, 0)
	}
	var bits uint64 // of which -0 has one, and then the steps run for nothing
	for _, c := range condition.values {
		bits |= math.Float64bits(c)
	}
	return bits == 0
}
