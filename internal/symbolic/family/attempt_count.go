package family

import "github.com/mote/mote/internal/symbolic/expr"

// On the vector kernels, a count's first attempt is inversion. That leaves the
// large means to transformed rejection, with the hats of draw_rejection.go. There
// is no squeeze, as every lane would have to pass it.

// invertColumnsBelow is invertBelow for the vector kernels.
const invertColumnsBelow = 64

// events draws from the Poisson distribution.
func (noise Noise) events(mean *expr.Node) *expr.Node {
	first := noise.invert(mean, nonNegative(mean), mean, mean.Const(0))
	return noise.reject(first, expr.Function{Name: "DrawEvents", Draw: DrawEvents, Attempt: attemptEvents}, mean)
}

// rareSuccesses draws from the binomial distribution, for 0 <= p <= 1/2 or NaN.
func (noise Noise) rareSuccesses(n, p *expr.Node) *expr.Node {
	n = guard(isCount(n), n)
	odds := p.Div(oneMinus(p))
	first := noise.invert(n.Mul(p), n.Mul(odds.Log1p()), n.Plus(1).Mul(odds), odds).Min(n)
	return noise.reject(first, expr.Function{Name: "DrawRareSuccesses", Draw: DrawRareSuccesses, Attempt: attemptSuccesses}, n, p)
}

// invert draws k with P(0) = exp(-surprise) and P(k) / P(k-1) = a/k - b, or
// gives NaN if the mean is large.
func (noise Noise) invert(mean, surprise, a, b *expr.Node) *expr.Node {
	total := guard(mean.Less(mean.Const(invertColumnsBelow)), surprise.Exp())
	return mean.Graph().Apply(expr.Invert, noise.Uniform().Mul(total), a, b)
}

func attemptEvents(u, v *expr.Node, args []*expr.Node) (k, slack *expr.Node) {
	mean := args[0]
	sd := mean.Sqrt()
	b := sd.Times(2.53).Plus(0.931)
	k, slope := propose(u, b.Times(0.02483).Plus(-0.059), b, mean.Plus(0.43))
	height := mean.Const(1.01 * 1.1328 * root2Pi).Div(b.Plus(-3.4)).Plus(1.01 * 1.1239 * root2Pi).Mul(sd)
	middle := k.Plus(0.5)
	excess := middle.Sub(mean)
	return k, largeEnough(mean, logShare(middle, excess, mean).Add(excess).Sub(v.Mul(height).Div(slope).Log()))
}

func attemptSuccesses(u, v *expr.Node, args []*expr.Node) (k, slack *expr.Node) {
	n, p := args[0], args[1]
	mean, q, total := n.Mul(p), oneMinus(p), n.Plus(1)
	b := mean.Mul(q).Sqrt().Times(2.53).Plus(1.15)
	k, slope := propose(u, b.Times(0.0248).Add(p.Times(0.01).Plus(-0.0873)), b, mean.Plus(0.5))
	// The published hat is relative to the mode's probability, which is less than
	// 1.01 times that of the normal curve.
	successes, failures := total.Mul(p), total.Mul(q)
	height := n.Const(1.01 * 5.1).Div(b).Plus(1.01 * 2.83).Mul(successes.Mul(q).Sqrt())
	middle := k.Plus(0.5)
	excess, inverse := middle.Sub(successes), n.Const(1).Div(total)
	logMass := inverse.Square().Times(-1.0 / 360).Plus(1.0 / 12).Mul(inverse).
		Add(logShare(middle, excess, successes)).Add(logShare(total.Sub(middle), excess.Neg(), failures))
	return k, largeEnough(mean, logMass.Sub(v.Mul(height).Div(slope).Log()))
}

// propose is hat.propose and hat.slope, for u in (0, 1).
func propose(u, a, b, c *expr.Node) (k, slope *expr.Node) {
	centred := u.Plus(-0.5)
	inverse := u.Const(1).Div(u.Min(oneMinus(u)))
	pull := a.Mul(inverse)
	return pull.Add(pull).Add(b).Mul(centred).Add(c).Floor(), pull.Mul(inverse).Add(b)
}

// logShare is log(sqrt(2 pi) mean^middle exp(-middle) / k!) for middle = k + 1/2
// = mean + excess, and NaN if k < 0. Stirling's series about the middle is off by
// under 1e-12 from k = 18 on. With a mean of 64 or more, lower counts have
// under 1e-11 of the mass, and in all the error is below rounding.
func logShare(middle, excess, mean *expr.Node) *expr.Node {
	inverse := middle.Const(1).Div(middle)
	square := inverse.Square()
	series := square.Times(31.0 / 40320).Plus(-7.0 / 2880).Mul(square).Plus(1.0 / 24).Mul(inverse)
	return series.Sub(middle.Mul(excess.Div(mean).Log1p()))
}

// largeEnough makes the slack negative for a mean that is left to inversion.
func largeEnough(mean, slack *expr.Node) *expr.Node { return slack.Min(mean.Plus(-invertColumnsBelow)) }
