package resolve

import (
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A function maps scalars to a scalar. On arrays it acts on each element.
type function struct {
	arity int
	apply func(args []*expr.Node) *expr.Node
}

func primitive(op expr.Op, arity int) function {
	return function{arity, func(args []*expr.Node) *expr.Node { return args[0].Graph().Apply(op, args...) }}
}

func unary(f func(x *expr.Node) *expr.Node) function {
	return function{1, func(args []*expr.Node) *expr.Node { return f(args[0]) }}
}

func binary(f func(a, b *expr.Node) *expr.Node) function {
	return function{2, func(args []*expr.Node) *expr.Node { return f(args[0], args[1]) }}
}

func ternary(f func(a, b, c *expr.Node) *expr.Node) function {
	return function{3, func(args []*expr.Node) *expr.Node { return f(args[0], args[1], args[2]) }}
}

// external is a function that has no vector kernel.
func external(name string, arity int, eval func(args []float64) float64) function {
	f := &expr.Function{Name: name, Eval: eval}
	return function{arity, func(args []*expr.Node) *expr.Node { return args[0].Graph().Call(f, args...) }}
}

func not(x *expr.Node) *expr.Node { return x.Equal(x.Const(0)) }

var prefixOperators = map[string]function{
	"-": primitive(expr.Neg, 1),
	"+": unary(func(x *expr.Node) *expr.Node { return x }),
	"!": unary(not),
}

var operators = map[string]function{
	"+":  primitive(expr.Add, 2),
	"-":  primitive(expr.Sub, 2),
	"*":  primitive(expr.Mul, 2),
	".*": primitive(expr.Mul, 2),
	"/":  primitive(expr.Div, 2),
	"./": primitive(expr.Div, 2),
	"^":  primitive(expr.Pow, 2),
	"%":  external("mod", 2, func(args []float64) float64 { return math.Mod(args[0], args[1]) }),
	"<":  primitive(expr.Less, 2),
	"<=": primitive(expr.LessEqual, 2),
	"==": primitive(expr.Equal, 2),
	">":  binary(func(a, b *expr.Node) *expr.Node { return b.Less(a) }),
	">=": binary(func(a, b *expr.Node) *expr.Node { return b.LessEqual(a) }),
	"!=": binary(func(a, b *expr.Node) *expr.Node { return not(a.Equal(b)) }),
	"&&": binary(func(a, b *expr.Node) *expr.Node { return a.Select(not(not(b)), a.Const(0)) }),
	"||": binary(func(a, b *expr.Node) *expr.Node { return a.Select(a.Const(1), not(not(b))) }),
}

var functions = map[string]function{
	"exp":   primitive(expr.Exp, 1),
	"log":   primitive(expr.Log, 1),
	"log1p": primitive(expr.Log1p, 1),
	"expm1": primitive(expr.Expm1, 1),
	"sqrt":  primitive(expr.Sqrt, 1),
	"abs":   primitive(expr.Abs, 1),
	"floor": primitive(expr.Floor, 1),
	"sin":   primitive(expr.Sin, 1),
	"cos":   primitive(expr.Cos, 1),
	"tanh":  primitive(expr.Tanh, 1),
	"pow":   primitive(expr.Pow, 2),
	"min":   primitive(expr.Min, 2),
	"max":   primitive(expr.Max, 2),
	"logit": unary(func(p *expr.Node) *expr.Node { return p.Log().Sub(p.Neg().Log1p()) }),
	// Nothing cancels in this form, and an overflow of exp gives the limit, 0.
	"inv_logit": unary(family.InverseLogit),
	// The kernel's log-gamma does not take negative arguments.
	"lgamma": external("lgamma", 1, func(args []float64) float64 {
		value, _ := math.Lgamma(args[0])
		return value
	}),
	"round":       unary(round),
	"ceil":        unary(func(x *expr.Node) *expr.Node { return x.Const(0).Sub(x.Neg().Floor()) }),
	"square":      unary((*expr.Node).Square),
	"inv":         unary(func(x *expr.Node) *expr.Node { return x.Const(1).Div(x) }),
	"log1m":       unary(func(x *expr.Node) *expr.Node { return x.Neg().Log1p() }),
	"log10":       unary(func(x *expr.Node) *expr.Node { return x.Log().Times(math.Log10E) }),
	"log1p_exp":   unary(func(x *expr.Node) *expr.Node { return logSumExp(x.Const(0), x) }),
	"log_sum_exp": binary(logSumExp),
	"log_mix": ternary(func(p, a, b *expr.Node) *expr.Node {
		return logSumExp(p.Log().Add(a), p.Neg().Log1p().Add(b))
	}),
	"lchoose": binary(family.LogChoose),
	"lbeta":   binary(family.LogBeta),
	"tan":     unary(family.Tan),
	"atan":    unary(func(x *expr.Node) *expr.Node { return atan2(x, x.Const(1)) }),
	"Phi":     unary(family.NormalCDF),
	"inv_Phi": unary(inversePhi),
	"erf":     unary(erf),
	"erfc":    unary(erfc),
	"atan2":   binary(atan2),
}

// foreignFunctions translates from R and other languages.
var foreignFunctions = map[string]string{
	"plogis": "inv_logit(x)", "expit": "inv_logit(x)", "ilogit": "inv_logit(x)", "invlogit": "inv_logit(x)",
	"logistic": "inv_logit(x)", "sigmoid": "inv_logit(x)", "qlogis": "logit(p)", "ifelse": "condition ? a : b",
	"ln": "log(x)", "fabs": "abs(x)", "ceiling": "ceil(x)", "pnorm": "Phi(x)", "qnorm": "inv_Phi(p)", "probit": "inv_Phi(p)",
	"fmin": "min(a, b)", "pmin": "min(a, b)", "fmax": "max(a, b)", "pmax": "max(a, b)",
	"c": "[a, b, c]", "rep": "rep_vector(x, K)", "diag": "diag_matrix(v) or diagonal(A)", "cumsum": "cumulative_sum(v)",
	"rbind": "append_row(a, b)", "cbind": "append_col(a, b)", "solve": "inverse(A)", "chol": "cholesky_decompose(A)'",
	"expm": "matrix_exp(A)", "t": "A'", "transpose": "A'", "logsumexp": "log_sum_exp(v)",
}

func (r *resolver) call(e *syntax.Expr) array {
	if defined := r.definedFunction(e); defined != nil {
		return r.inlineCall(defined, e)
	}
	if r.report != nil {
		if value, ok := r.report.reduce(e); ok {
			return value
		}
	}
	f, ok := functions[e.Text]
	switch {
	case isLawFunction(e):
		return r.lawFunction(e)
	case e.Text == accumulate:
		panic(misplacedAccumulator(e.Span))
	case e.Text == "sum" && len(e.Args) == 2 && e.Args[0].Kind == syntax.In:
		return r.foldOver(e.Args[0], e.Args[1], 0, expr.Sum)
	case e.Text == "prod" && len(e.Args) == 2 && e.Args[0].Kind == syntax.In:
		return r.foldOver(e.Args[0], e.Args[1], 1, (*expr.Node).Mul)
	case (e.Text == "min" || e.Text == "max" || e.Text == "log_sum_exp") && len(e.Args) == 1:
		return r.reduce(r.vector(e.Args[0]), f)
	case ok:
		checkArity(e, f.arity)
		return r.elementwise(e, r.evaluateAll(e.Args), f)
	}
	onArrays, ok := arrayFunctions[e.Text]
	if !ok {
		panic(r.unknownFunction(e))
	}
	if e.Text != "rep_matrix" || len(e.Args) != 2 {
		checkArity(e, onArrays.arity)
	}
	return onArrays.apply(r, e)
}

func checkArity(call *syntax.Expr, arity int) {
	if len(call.Args) != arity {
		panic(wrongArity(call, arity))
	}
}

func wrongArity(call *syntax.Expr, arity int) *source.Error {
	noun := "arguments"
	if arity == 1 {
		noun = "argument"
	}
	return source.Errorf(call.Span, "%s takes %d %s, not %d", call.Text, arity, noun, len(call.Args))
}

func (r *resolver) unknownFunction(call *syntax.Expr) *source.Error {
	name := call.Text
	fault := source.Errorf(call.Span, "unknown function %s", name)
	switch {
	case r.formulas[name] != nil:
		return readEarly(call.Span, name, r.formulas[name].Span)
	case r.symbols[name] != nil:
		return fault.WithHint("An index takes square brackets, as in %s[t], and a product needs its *.", name)
	case reductions[name] > ir.Mean:
		return fault.WithHint("It is a function of a whole path, as in report a = %s(x).", name)
	case foreignFunctions[name] != "":
		return fault.WithHint("Write %s.", foreignFunctions[name])
	case family.Lookup(name) != nil || foreignLaws[name] != "" || slices.Contains(combinators, name):
		return fault.WithHint("A distribution stands alone after ~, as in x[t] ~ normal(x[t-1], sigma).")
	}
	names := slices.Concat(slices.Sorted(maps.Keys(r.formulas)), slices.Sorted(maps.Keys(functions)), slices.Sorted(maps.Keys(arrayFunctions)))
	return suggest(fault, name, names)
}
