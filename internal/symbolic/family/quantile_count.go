package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// On the vector kernels a count is the quantile of one uniform value, so nothing
// is rejected and drawn again. The kernels (gen/counts.go) find over 98% of them,
// and leave those that they cannot be sure of to countQuantile. The distribution
// function is right to 1e-13 for small means, and to 1e-10 for any.

// events draws from the Poisson distribution.
func (noise Noise) events(mean *expr.Node) *expr.Node {
	if noise.oneByOne {
		return mean.Graph().Draw(expr.Function{Name: "DrawEvents", Draw: DrawEvents}, mean)
	}
	return noise.count(mean, mean.Const(0))
}

// successes draws from the binomial distribution with a chance of own / (own + others). It counts
// the rarer outcome, whose chance stays precise however near 1 the other's is.
func (noise Noise) successes(n, own, others *expr.Node) *expr.Node {
	g := n.Graph()
	if noise.oneByOne {
		least := own.Min(others)
		p := guard(n.Const(-rounding).LessEqual(least), atLeastZero(least).Div(own.Add(others).Max(n.Const(smallest))))
		rare := g.Draw(expr.Function{Name: "DrawRareSuccesses", Draw: DrawRareSuccesses}, guard(isCount(n), n), p)
		return others.Less(own).Select(n.Sub(rare), rare)
	}
	p := g.Instruction(kernel.OpRarer, own, others)
	rare := noise.count(g.Instruction(kernel.OpCountTimes, n, p), p)
	if own.LessEqual(others).Is(1) {
		return rare
	}
	return g.Instruction(kernel.OpFlip, own, others, n, rare)
}

// count draws from the binomial distribution with a mean, or for p = 0 from the Poisson.
func (noise Noise) count(mean, p *expr.Node) *expr.Node {
	g, u := mean.Graph(), noise.Uniform()
	target := g.Instruction(kernel.OpTarget, u, mean, g.Instruction(kernel.OpHazard, p))
	return g.Call(exactCount, g.Instruction(kernel.OpQuantile, target, mean, p), u, mean, p)
}

var exactCount = &expr.Function{
	Name: "count_quantile", Mends: true,
	Eval: func(args []float64) float64 { return countQuantile(args[0], args[1], args[2]) },
}

// countQuantile returns the least count whose distribution function reaches u.
func countQuantile(u, mean, p float64) float64 {
	const searchBelow, expandFrom = 40, 100
	if !NonNegative.Contains(mean) {
		return math.NaN()
	}
	n, odds := math.Inf(1), p/(1-p)
	if p > 0 {
		n = math.Round(mean / p)
	}
	if mean < searchBelow {
		surprise := mean
		if p > 0 {
			surprise *= -kernel.Log1p(-p) / p
		}
		if k, found := search(u*kernel.Exp(surprise), (mean+p)/(1-p), odds); found && k <= n {
			return k
		}
	}
	// Three terms of the kernels' expansion, at the exact z, spare the exact functions where those are slow.
	z, variance := math.Sqrt2*math.Erfinv(2*u-1), mean*(1-p)
	y, sd := z*z, math.Sqrt(variance)
	x := mean + (sd*z + (1-2*p)*(y-1)/6 + 0.5 + z*(p*(1-p)*(14-2*y)-2-y)/(72*max(sd, 1)))
	k, doubt := min(max(math.Floor(x), 0), n), (y*y+1)/25/variance
	if variance >= expandFrom && math.Floor(x-doubt) == math.Floor(x+doubt) {
		return k
	}
	oddsAbove := kernel.Log((1 - u) / u)
	for k > 0 && countOddsAbove(k-1, mean, n, odds) <= oddsAbove {
		k--
	}
	for k < n && countOddsAbove(k, mean, n, odds) > oddsAbove {
		k++
	}
	return k
}

// countOddsAbove is the log odds of a count above k.
func countOddsAbove(k, mean, n, odds float64) (logOdds float64) {
	if math.IsInf(n, 1) {
		logOdds, _ = gammaOdds([]float64{k + 1, kernel.Log(mean)})
	} else {
		logOdds, _ = incompleteBeta(k+1, n-k, odds, kernel.Log(odds))
	}
	return logOdds
}
