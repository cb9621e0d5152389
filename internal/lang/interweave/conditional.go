package interweave

import (
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A conditional is one block in one view. It implements ssm.Conditional.
type conditional struct {
	*workspace
	block ssm.Block
	// holding fills the held columns and the sums that stand for terms.
	holding  []*pass
	builders []builder
	// density adds up the other terms with their derivatives, and pullback what
	// the gradient gains through the moving states.
	density, pullback *pass
	adjoint           adjoint
	// finish gives the log prior, the log density and its gradient.
	finish formulas
	moving []movingState
	// following gives the free values of the parameters that follow the block.
	children  []int
	following formulas
	// moved is 1 for each chain whose block has moved.
	moved []float64
}

// A movingState's column is the path's when it is held, and then the rebuilt one.
type movingState struct {
	index           int
	column, rebuilt *[]float64
}

func (w *workspace) newConditional(v view, b block) *conditional {
	children, free := w.follow(v, b)
	w.usedRows, w.usedColumns = 2*len(w.values), 0
	c := &conditional{workspace: w, children: children, following: w.newFormulas(free), moved: kernel.Aligned[float64](w.width)}
	m, sums := w.newMotion(v, b), &squares{density: w.Graph.Const(0)}
	for _, k := range m.states {
		c.moving = append(c.moving, movingState{k, w.column(w.state(k)), w.column(w.columnOf(rebuiltColumns, k))})
	}
	densities, checks := m.densities(v, sums)
	inLast := func(outputs []output) func(int) []output {
		return func(t int) []output {
			if t < w.phases-1 {
				return nil
			}
			return outputs
		}
	}
	c.holding = []*pass{w.newPass(false, m.holds), w.newPass(false, inLast(sums.totals)), w.newPass(false, inLast(sums.products))}
	c.builders = m.builders()
	total, tangent := c.compileSums(m, densities, checks)
	c.compileFinish(b, sums.density, total, tangent)
	c.block = ssm.Block{Given: v.given, Parameters: b.parameters, Essential: v.essential, Smooth: b.smooth, Cost: c.cost()}
	return c
}

// densities returns, for each phase, the sum of the terms that the block touches
// and squares does not absorb, and a sum that is 0 or, if anything is invalid, NaN.
func (m motion) densities(v view, sums *squares) (densities, checks []*expr.Node) {
	for t, solutions := range v.solutions {
		density, check, replaced := m.Graph.Const(0), m.Graph.Const(0), map[int]*expr.Node{}
		for _, k := range m.states {
			if m.States[k].At(t) != nil {
				check = expr.Sum(check, m.state(k).Times(0))
			}
			if s := solutions[k]; s != nil && s.held != nil {
				replaced[s.term], check = s.density, check.Add(s.check)
			}
		}
		for _, term := range slices.Sorted(maps.Keys(m.block.terms)) {
			n, isReplaced := replaced[term]
			if !isReplaced {
				n = m.workspace.terms[t][term]
			}
			if n != nil && expr.Reads(n, m.changed) && (isReplaced || t < m.phases-1 || !sums.absorb(m.workspace, m.block, term)) {
				density = expr.Sum(density, expr.DropTerms(n, expr.Marking(m.changed), 1))
			}
		}
		densities, checks = append(densities, density), append(checks, check)
	}
	// Simplified first, as the derivative of exp(x/2)^2 does not simplify afterwards.
	return m.Optimize(densities), checks
}

// compileSums returns the row that holds the densities' sum, and a function
// of the parameters whose gradient is that sum's.
func (c *conditional) compileSums(m motion, densities, checks []*expr.Node) (total, tangent *expr.Node) {
	total, tangent = c.Graph.Const(0), c.Graph.Const(0)
	rows := map[*expr.Node]*expr.Node{}
	var leaves []*expr.Node
	if m.smooth {
		c.adjoint = m.newAdjoint(densities)
		for _, k := range m.indices(expr.Parameter) {
			leaves = append(leaves, c.row(k))
		}
	}
	derivatives := func(root *expr.Node) (outputs []output) {
		for k, derivative := range expr.Gradient(root, leaves) {
			if derivative.Is(0) {
				continue
			}
			if rows[leaves[k]] == nil {
				rows[leaves[k]] = c.newRow()
				tangent = expr.Sum(tangent, rows[leaves[k]].Mul(leaves[k]))
			}
			outputs = append(outputs, output{derivative, rows[leaves[k]]})
		}
		return outputs
	}
	c.density = c.newPass(false, func(t int) []output {
		value := expr.Sum(checks[t], densities[t])
		if value.Is(0) && len(m.states) == 0 {
			return nil
		}
		if total.Is(0) {
			total = c.newRow()
		}
		outputs := append(derivatives(densities[t]), output{value, total})
		if m.smooth {
			outputs = append(outputs, c.adjoint.outputs[t]...)
		}
		return outputs
	})
	clear(rows)
	c.pullback = c.newPass(false, func(t int) []output { return derivatives(m.weighted(t)) })
	return total, tangent
}

func (c *conditional) compileFinish(b block, absorbed, total, tangent *expr.Node) {
	var free []*expr.Node
	for _, k := range b.parameters {
		free = append(free, c.row(k))
	}
	logPrior := expr.DropTerms(c.logPrior, expr.Marking(func(leaf *expr.Node) bool { return slices.Contains(free, leaf) }), 1)
	parts := c.ofFree(absorbed, tangent)
	closed := expr.Sum(parts[0], logPrior)
	results := []*expr.Node{logPrior, expr.Sum(total, closed)}
	if b.smooth {
		results = append(results, expr.Gradient(closed.Add(parts[1]), free)...)
	}
	c.finish = c.newFormulas(results)
}

// cost compares the work of an evaluation with that of sweeping one particle,
// which draws, resamples, and evaluates the terms about twice.
func (c *conditional) cost() float64 {
	const perParticle = 30
	particle := perParticle
	expr.Walk(func(n *expr.Node) {
		if !n.IsLeaf() && c.reads(n)&fromColumns != 0 {
			particle++
		}
	}, c.terms[c.phases-1]...)
	work := c.density.work + c.pullback.work + c.finish.work
	if c.adjoint.workspace != nil {
		work += c.adjoint.work()
	}
	for _, b := range c.builders {
		work += b.work
	}
	return work / float64(particle*c.Steps)
}

func (c *conditional) Block() ssm.Block { return c.block }

func (c *conditional) Hold(path ssm.States[float64], free, logDensity, gradient []float64) {
	for k := range c.values {
		c.setRow(k, free[k*c.lanes:])
	}
	copy(c.rows[len(c.values)*c.width:], c.rows[:len(c.values)*c.width])
	for k, column := range c.path {
		*column = path.Column(k)
	}
	for _, p := range c.holding {
		p.run()
	}
	// The path is taken as it is, not rebuilt: a recursion that magnifies
	// rounding errors would give another.
	c.evaluate(logDensity, gradient)
	for _, s := range c.moving {
		*s.column = *s.rebuilt
	}
}

func (c *conditional) Evaluate(block, logDensity, gradient []float64) {
	c.build(block)
	c.evaluate(logDensity, gradient)
}

func (c *conditional) build(block []float64) {
	for i, k := range c.block.Parameters {
		c.setRow(k, block[i*c.lanes:])
	}
	for _, b := range c.builders {
		b.run()
	}
}

func (c *conditional) evaluate(logDensity, gradient []float64) {
	c.density.run()
	if c.block.Smooth {
		c.adjoint.run()
		c.pullback.run()
	}
	c.finish.run()
	copy(logDensity, c.finish.result(1))
	for lane, logPrior := range c.finish.result(0) {
		if !(math.Abs(logPrior) < math.Inf(1)) {
			logDensity[lane] = math.Inf(-1)
		}
	}
	for i := range len(gradient) / c.lanes {
		copy(gradient[i*c.lanes:], c.finish.result(2+i))
	}
}

func (c *conditional) Rebuild(path ssm.States[float64], free, block []float64) {
	if len(c.moving)+len(c.children) == 0 {
		return
	}
	// The rebuilt columns are those of the last evaluation.
	stale := false
	for lane := range c.lanes {
		c.moved[lane] = 0
		if c.differs(block, len(c.values), lane) {
			c.moved[lane], stale = 1, stale || c.differs(block, 0, lane)
		}
	}
	if !slices.Contains(c.moved, 1) {
		return
	}
	if stale {
		c.build(block)
	}
	for _, s := range c.moving {
		c.adopt(path.Column(s.index), *s.rebuilt)
	}
	c.following.run()
	for i, k := range c.children {
		c.adopt(free[k*c.lanes:][:c.lanes], c.following.result(i))
	}
}

// differs compares a chain's block with the table of free parameters at a row.
func (c *conditional) differs(block []float64, first, lane int) bool {
	for i, k := range c.block.Parameters {
		if block[i*c.lanes+lane] != c.rowAt(first + k)[lane] {
			return true
		}
	}
	return false
}

// adopt copies the lanes that have moved.
func (c *conditional) adopt(column, rebuilt []float64) {
	if c.lanes == 1 {
		copy(column, rebuilt)
		return
	}
	own := kernel.Operand{Mask: kernel.Column}
	choose := [...]kernel.Instruction{{Op: kernel.OpSelect, In: [4]kernel.Operand{{Base: 2, Mask: c.lanes - 1}, {Base: 1, Mask: kernel.Column}, own}}}
	bases := [...]*float64{&column[0], &rebuilt[:len(column)][0], &c.moved[0]}
	kernel.Run(choose[:], bases[:], len(column))
}
