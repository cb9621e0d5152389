package vm

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Select computes both its branches. Where it chooses between two formulas,
// such as one for large arguments and one for small, a whole block usually takes
// the same, and the instructions that only the other needs are skipped. So is an
// observation's term at a time that has none.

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

// findBranches gives each value the branches that alone need it.
func findBranches(order []*value) {
	const deepest = 4
	forks := map[*value]bool{}
	for _, v := range order {
		if v.op == kernel.OpSelect && (v.operands[0].home.Row || v.operands[1].computed && v.operands[2].computed) {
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
		v.branches = own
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

// A run is some values in a row that only one branch needs.
type run struct {
	branch
	values, work int
}

// findRuns lists, under the first value of each, the runs from some depth on that are worth skipping, from the outermost.
func findRuns(runs map[*value][]run, order []*value, depth int) {
	branchOf := func(v *value) branch {
		if depth < len(v.branches) {
			return v.branches[depth]
		}
		return branch{}
	}
	for first, end := 0, 0; first < len(order); first = end {
		r := run{branch: branchOf(order[first])}
		for ; end < len(order) && branchOf(order[end]) == r.branch; end++ {
			r.values, r.work = r.values+1, r.work+order[end].work()
		}
		if r.condition != nil && r.work >= worthSkipping {
			runs[order[first]] = append(runs[order[first]], r)
			findRuns(runs, order[first:end], depth+1)
		}
	}
}

// A skip comes before some steps, and tests whether any element takes their branch.
type skip struct {
	negated     bool
	steps, work int
}

func (s *skip) applies(condition view) bool {
	if s.negated {
		return !slices.Contains(condition.values, 0)
	}
	var bits uint64 // of which -0 has one, and then the steps run for nothing
	rest := condition.values
	for ; len(rest) >= 4 && bits == 0; rest = rest[4:] {
		bits = math.Float64bits(rest[0]) | math.Float64bits(rest[1]) | math.Float64bits(rest[2]) | math.Float64bits(rest[3])
	}
	for _, c := range rest[:min(len(rest), 3)] {
		bits |= math.Float64bits(c)
	}
	return bits == 0
}
