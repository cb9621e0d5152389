package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

func (r *resolver) dirichletArguments(l *law) {
	if r.line != nil {
		panic(source.Errorf(l.Span, "dirichlet is a prior for parameters only").
			WithHint("For shares that change with time, divide a vector of gamma states by its sum."))
	}
	l.args = r.evaluateAll(l.Args)
	l.shape = l.args[0].shape
	if len(l.shape) == 0 {
		panic(source.Errorf(l.Args[0].Span, "dirichlet takes a vector").WithHint("Write [1, 1, 1] or rep_vector(1, K)."))
	}
	l.checkDomain(family.Argument{Name: "concentration", Domain: family.Positive}, l.args[0], l.Args[0].Span)
}

// breakSticks makes a Dirichlet simplex. Element k takes the share
// beta(alpha_k, alpha_k+1 + ... + alpha_K) of what the earlier ones left.
func (r *resolver) breakSticks(_ *law, args []array, row []*element, _ drawer) {
	if slices.ContainsFunc(row, func(e *element) bool { return r.settings.has(e.name) }) {
		r.setSimplex(row)
		return
	}
	size, alpha := len(row), args[0].nodes
	r.spend(4 * size)
	after, total := make([]*expr.Node, size), r.graph.Const(0)
	for k := size - 1; k >= 0; k-- {
		after[k], total = total, expr.Sum(total, alpha[k])
	}
	one := r.graph.Const(1)
	left := one
	for k, e := range row[:size-1] {
		prior := &ir.Law{Family: family.Lookup("beta"), Args: []*expr.Node{alpha[k], after[k]}}
		share := r.unknown(ir.Parameter{Name: e.name + ".share", Hidden: true}, prior)
		r.name(e, expr.Product(left, share))
		left = expr.Product(left, one.Sub(share))
	}
	r.name(row[size-1], left)
}

func (r *resolver) setSimplex(row []*element) {
	total := 0.0
	for _, e := range row {
		value, ok := r.settings.take(e.name)
		switch {
		case !ok:
			panic(source.Errorf(r.span, "%s must be set too", e.name).WithHint("The shares of a dirichlet are set together."))
		case value < 0:
			panic(source.Errorf(r.span, "cannot set %s to %v: under its prior it must be at least 0", e.name, value))
		}
		r.name(e, r.graph.Const(value))
		total += value
	}
	if math.Abs(total-1) > tolerance {
		panic(source.Errorf(r.span, "%s to %s must add up to 1, but are set to a total of %.9g", row[0].name, row[len(row)-1].name, total))
	}
}
