package family

import "github.com/mote/mote/internal/symbolic/expr"

// LogBeta is log B(a, b), which stays precise where one argument is huge.
func LogBeta(a, b *expr.Node) *expr.Node {
	rising := a.Less(b)
	small, large := rising.Select(a, b), rising.Select(b, a)
	return small.LogGamma().Sub(logRising(large, small))
}

// LogChoose is the log of the binomial coefficient, for real n and k. It is -Inf unless 0 <= k <= n.
func LogChoose(n, k *expr.Node) *expr.Node {
	fewer := k.Min(n.Sub(k))
	return inside(isNonNegative(fewer), logRising(n.Sub(fewer).Plus(1), fewer).Sub(fewer.Plus(1).LogGamma()))
}
