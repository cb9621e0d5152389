package family

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Arguments such as exp(x), n * exp(x), inv_logit(x) and 1 - exp(-rate) round to 0,
// 1 or infinity long before their logarithms leave the range of a float. So a
// density takes such a logarithm from the way that the argument is written.

// InverseLogit is 1 / (1 + exp(-x)), in the form that LogOdds knows.
func InverseLogit(x *expr.Node) *expr.Node { return x.Const(1).Div(x.Neg().Exp().Plus(1)) }

// LogOdds returns x where p is InverseLogit(x), and else nil.
func LogOdds(p *expr.Node) *expr.Node {
	if p.Op != expr.Div || p.Args[1].Op != expr.Add {
		return nil
	}
	against := p.Args[1].Args[0]
	if against.Op != expr.Exp || against.Args[0].Op != expr.Neg || InverseLogit(against.Args[0].Args[0]) != p {
		return nil
	}
	return against.Args[0].Args[0]
}

// splitExp writes a as rest * exp(exponent). The exponent is nil if a has no such factor.
func splitExp(a *expr.Node) (rest, exponent *expr.Node) {
	const deepestFactor = 4
	var split func(a *expr.Node, depth int) (rest, exponent *expr.Node)
	split = func(a *expr.Node, depth int) (rest, exponent *expr.Node) {
		switch {
		case a.Op == expr.Exp:
			return a.Const(1), a.Args[0]
		case LogOdds(a) != nil:
			return a.Const(1), logSigmoid(LogOdds(a))
		case depth == 0 || a.Op != expr.Mul && a.Op != expr.Div:
			return a, nil
		}
		left, first := split(a.Args[0], depth-1)
		right, second := split(a.Args[1], depth-1)
		if second != nil && a.Op == expr.Div {
			second = second.Neg()
		}
		return a.Graph().Apply(a.Op, left, right), sumOfPresent(first, second)
	}
	return split(a, deepestFactor)
}

func sumOfPresent(a, b *expr.Node) *expr.Node {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return a.Add(b)
}

// withLog returns a and its logarithm, both NaN unless a passes a test of its sign.
// The logarithm is finite where a has overflowed, so that k log(a) - a is -Inf there.
func withLog(a *expr.Node, valid func(*expr.Node) *expr.Node) (value, log *expr.Node) {
	rest, exponent := splitExp(a)
	checked := guard(valid(rest), rest)
	log = checked.Log().Min(a.Const(beyondLargestLog))
	if exponent == nil {
		return checked, log
	}
	return expr.Sum(a, require(valid(rest))), expr.Sum(log, exponent)
}

// logOfPositive is log(a), or NaN unless a is positive.
func logOfPositive(a *expr.Node) *expr.Node {
	rest, exponent := splitExp(a)
	return sumOfPresent(rest.Positive().Log(), exponent)
}

// logChances returns log(p) and log(1 - p). It does not check that p is a probability.
func logChances(p *expr.Node) (logP, logQ *expr.Node) {
	logP, logQ = exactLogChances(p)
	if logP != nil {
		return logP, logQ
	}
	rest, exponent := splitExp(p)
	return sumOfPresent(atLeastZero(rest).Log(), exponent), p.Min(p.Const(1)).Neg().Log1p()
}

// isExponential reports whether logChances does better than the logarithm of p's value.
func isExponential(p *expr.Node) bool {
	logP, _ := exactLogChances(p)
	_, exponent := splitExp(p)
	return logP != nil || exponent != nil
}

// exactLogChances is logChances for the forms that give both without p, and else nil.
func exactLogChances(p *expr.Node) (logP, logQ *expr.Node) {
	switch {
	case LogOdds(p) != nil:
		return logSigmoid(LogOdds(p)), logSigmoid(LogOdds(p).Neg())
	case p.Op == expr.Exp:
		logP = p.Args[0].Min(p.Const(0))
		return logP, logOneMinusExp(logP)
	case p.Op == expr.Neg && p.Args[0].Op == expr.Expm1:
		logQ = p.Args[0].Args[0].Min(p.Const(0))
		return logOneMinusExp(logQ), logQ
	case p.Op == expr.Sub && p.Args[0].Is(1):
		logQ, logP = exactLogChances(p.Args[1])
	}
	return logP, logQ
}

// logOneMinusExp is log(1 - exp(a)) for a <= 0. Each form is precise on its own side of -log 2.
func logOneMinusExp(a *expr.Node) *expr.Node {
	return a.Less(a.Const(-math.Ln2)).Select(a.Exp().Neg().Log1p(), a.Expm1().Neg().Log())
}
