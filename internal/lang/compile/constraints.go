package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A constraint is a formula of the parameters alone, with the domain that its statement asks of it.
type constraint struct {
	formula *expr.Node
	domain  family.Domain
}

// Forbidden returns a test of whether a single series' parameters make a statement invalid whatever the states and
// the data, as a negative sd does. It does not count overflow or underflow, and is nil if the priors leave no doubt.
func (m *Model) Forbidden() func(values []float64) bool {
	constraints := constraintsOf(m.IR())
	if constraints = slices.DeleteFunc(constraints, isAssured(m.IR())); len(constraints) == 0 {
		return nil
	}
	return func(values []float64) bool {
		eval := func(n *expr.Node) float64 {
			return expr.Eval(n, func(leaf *expr.Node) float64 { return values[leaf.Index] })
		}
		return slices.ContainsFunc(constraints, func(c constraint) bool { return c.isBroken(eval) })
	}
}

func (c constraint) isBroken(eval func(*expr.Node) float64) bool {
	ordinary := func(value float64) bool { return value != 0 && kernel.IsFinite(value) }
	if value := eval(c.formula); !math.IsNaN(value) {
		return ordinary(value) && !c.domain.Contains(value) && value != 1 // which a probability may be rounded to
	}
	cause := firstNaN(c.formula, eval)
	return !cause.IsLeaf() && !slices.ContainsFunc(cause.Args, func(arg *expr.Node) bool { return !ordinary(eval(arg)) })
}

func constraintsOf(model *ir.Model) (constraints []constraint) {
	readsMore := expr.Union(func(n *expr.Node) uint8 {
		if n.Op == expr.Draw || n.IsLeaf() && n.Op != expr.Const && n.Op != expr.Parameter {
			return 1
		}
		return 0
	})
	seen := map[constraint]bool{}
	var visit func(c constraint)
	visit = func(c constraint) {
		if seen[c] {
			return
		}
		if seen[c] = true; readsMore(c.formula) == 0 {
			constraints = append(constraints, c)
			return
		}
		if c.formula.Op == expr.Select && readsMore(c.formula.Args[0]) == 0 {
			return // the parameters may guard the branch that they would make invalid
		}
		for k, arg := range c.formula.Args {
			if c.formula.Op == expr.Select && k > 0 {
				visit(constraint{arg, c.domain})
			} else {
				visit(constraint{arg, family.Real})
			}
		}
	}
	var statements []*ir.Statement
	for k := range model.Parameters {
		statements = append(statements, &model.Parameters[k].Prior)
	}
	for term := range model.TermCount() {
		statements = append(statements, model.Timeline(term).Statements()...)
	}
	for _, statement := range statements {
		for k, root := range statement.Roots() {
			domain := family.Real
			if statement.Law != nil {
				law, _ := statement.Law.Flatten()
				domain = law.Argument(k).Domain
			}
			visit(constraint{root, domain})
		}
	}
	return constraints
}

// isAssured returns a test of whether the signs of the priors keep a constraint.
func isAssured(model *ir.Model) func(constraint) bool {
	signed := expr.Substitution(func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Parameter && model.Parameters[leaf.Index].Prior.Law.Range().Lower >= 0 {
			return leaf.Abs()
		}
		return leaf
	})
	return func(c constraint) bool {
		formula := signed(c.formula)
		needsSign := c.domain == family.Positive || c.domain == family.NonNegative
		assured := c.domain == family.Real || c.domain == family.Bound || needsSign && expr.NonNegative(formula)
		expr.Walk(func(n *expr.Node) {
			switch n.Op {
			case expr.Sqrt, expr.Log, expr.Log1p, expr.LogGamma, expr.Pow:
				assured = assured && expr.NonNegative(n.Args[0])
			case expr.Call, expr.Select:
				assured = false
			}
		}, formula)
		return assured || !expr.Reads(formula, isParameter)
	}
}
