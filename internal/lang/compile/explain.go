package compile

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Explain implements ssm.Explainer, by going through the statements as written.
func (b *batch) Explain(t, lane int, parent, state []float64) error {
	return particleAt{b, t, lane, func(k, lag int) float64 {
		if lag == 0 {
			return state[k]
		}
		return parent[b.model.columnOf(k, lag-1)]
	}}.explain()
}

// A particleAt is one particle at one time.
type particleAt struct {
	*batch
	t, lane int
	state   func(k, lag int) float64
}

func (s particleAt) eval(n *expr.Node) float64 {
	return expr.Eval(n, func(leaf *expr.Node) float64 {
		if leaf.Op == expr.State {
			return s.state(leaf.Index, leaf.Lag)
		}
		return s.leaf(leaf, s.t, s.lane)
	})
}

// explain returns the first statement with a value that is not valid or, if
// there is none, the first observation that is impossible.
func (s particleAt) explain() error {
	model := s.model.ir
	for k, parameter := range model.Parameters {
		if math.IsNaN(s.eval(model.Graph.Leaf(expr.Parameter, k, 0))) {
			unset := source.Errorf(parameter.Prior.Span, "the parameter %s has no value", parameter.Name)
			return cmp.Or(s.invalid(&parameter.Prior), error(unset))
		}
	}
	for _, k := range model.Order(s.t) {
		state := model.States[k]
		if statement := state.At(s.t); statement != nil {
			if err := s.invalid(statement); err != nil {
				return err
			}
			if value := s.state(k, 0); math.IsInf(value, 0) {
				return source.Errorf(statement.Span, "%s has overflowed to %v", state.Name, value)
			}
		}
	}
	var impossible error
	for _, observation := range model.Observations {
		statement, y := observation.At(s.t), s.cell(observation.Column, s.t, s.lane)
		simulated := s.simulated[observation.Column] != nil && !s.model.data.Between(s.t)
		if statement == nil || math.IsNaN(y) && !simulated {
			continue
		}
		if err := s.invalid(statement); err != nil {
			return err
		}
		subject := fmt.Sprintf("%s = %.6g", model.Columns[observation.Column].Name, y)
		if model.Columns[observation.Column].Origin == ir.Row {
			subject = "this row"
		} else if !simulated && s.model.data.Place != nil {
			subject += " (" + s.model.data.Place(s.t, observation.Column) + ")"
		}
		_, logJacobian := statement.Law.Family.OnBaseScale(model.Graph.Const(y), statement.Law.Args)
		switch logDensity := s.eval(statement.Law.LogDensity(model.Graph.Const(y))); {
		case !simulated && math.IsInf(s.eval(logJacobian), -1):
			return source.Errorf(statement.Span, "%s is a value that the formula on the left cannot take", subject).
				WithHint("a logarithm or a power needs a positive value; for zeros, write such as log(y[t] + 1), or censor them with C[lo, ]")
		case !(logDensity < math.Inf(1)):
			return source.Errorf(statement.Span, "%s has log density %v under %s", subject, logDensity, s.describe(statement.Law))
		case math.IsInf(logDensity, -1) && impossible == nil:
			impossible = source.Errorf(statement.Span, "%s is impossible for every particle, such as one with %s",
				subject, s.describe(statement.Law)).
				WithHint("check that value, or give the observation a law with wider support; more particles may help")
		}
	}
	return impossible
}

// invalid says what is wrong with a statement's value or arguments, if anything.
func (s particleAt) invalid(statement *ir.Statement) error {
	nodes := statement.Roots()
	values := make([]float64, len(nodes))
	for k, n := range nodes {
		values[k] = s.eval(n)
	}
	for k, n := range nodes {
		if cause := firstNaN(n, s.eval); math.IsNaN(values[k]) && !cause.IsLeaf() {
			return source.Errorf(statement.Span, "%s is not a number", s.call(cause.Name(), cause.Args))
		}
	}
	if statement.Law == nil {
		if math.IsNaN(values[0]) {
			return source.Errorf(statement.Span, "the value is not a number; is an index out of range?")
		}
		return nil
	}
	if statement.Normal() != nil && values[1] == 0 {
		return source.Errorf(statement.Span, "%s is not valid: the sd of normal must be positive, but is 0", s.describe(statement.Law)).
			WithHint("Only a Kalman filter takes an sd that is 0 at some times, or a covariance that is singular at some. " +
				"Otherwise give each noise a state of its own, as in e[t] ~ normal(0, 1), and compute with it: x[t] = mean + sd * e[t].")
	}
	law, _ := statement.Law.Flatten()
	if err := law.Check(values); err != nil {
		return source.Errorf(statement.Span, "%s is not valid: %v", s.describe(statement.Law), err)
	}
	return nil
}

// firstNaN follows a NaN down to the node that made it.
func firstNaN(n *expr.Node, eval func(*expr.Node) float64) *expr.Node {
	args := n.Args
	if n.Op == expr.Select {
		if condition := eval(args[0]); condition == 0 {
			args = args[2:]
		}
	}
	for _, arg := range args {
		if math.IsNaN(eval(arg)) {
			return firstNaN(arg, eval)
		}
	}
	return n
}

func (s particleAt) describe(law *ir.Law) string { return law.Family.Written(s.written(law.Args)) }

func (s particleAt) written(args []*expr.Node) []string {
	values := make([]string, len(args))
	for k, arg := range args {
		values[k] = fmt.Sprintf("%.6g", s.eval(arg))
	}
	return values
}

// call writes a function or an operator with the values of its arguments.
func (s particleAt) call(name string, args []*expr.Node) string {
	values := s.written(args)
	if len(name) == 1 && len(args) == 2 {
		return values[0] + " " + name + " " + values[1]
	}
	return name + "(" + strings.Join(values, ", ") + ")"
}
