package family

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The discrete families with finitely many values.

var bernoulli = &Family{
	Name:     "bernoulli",
	Args:     []Argument{{"probability", Probability}},
	Discrete: true,
	Support:  zeroToOne,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		if isExponential(args[0]) {
			return inside(isBinary(x), x.Select(logChances(args[0]))).Add(require(isProbability(args[0])))
		}
		p := guard(isProbability(args[0]), args[0])
		return inside(isBinary(x), atLeastZero(x.Select(p, oneMinus(p))).Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return noise.Uniform().Less(guard(isProbability(args[0]), args[0]))
	},
	tails: func(_ *expr.Node, args []*expr.Node) tails {
		logP, logQ := logChances(args[0])
		return tails{logQ, logP}
	},
}

func isBinary(x *expr.Node) *expr.Node { return isZero(x.Mul(oneMinus(x))) }

var bernoulliLogit = &Family{
	Name:     "bernoulli_logit",
	Args:     []Argument{{"log odds", Real}},
	Discrete: true,
	Support:  zeroToOne,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		sign := x.Select(x.Const(1), x.Const(-1))
		return logSigmoid(sign.Mul(args[0])).Add(inside(isBinary(x), x.Const(0)))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return logit(noise.Uniform()).Less(args[0])
	},
	tails: func(_ *expr.Node, args []*expr.Node) tails { return oddsTails(args[0].Neg()) },
}

// overTrials returns the log probability of x successes in n trials, given
// that of one such sequence of successes and failures.
func overTrials(x, n, logSequence *expr.Node) *expr.Node {
	logChoose := logRising(n.Sub(x).Plus(1), x).Sub(x.Plus(1).LogGamma())
	return inside(isCount(x).Mul(x.LessEqual(guard(isCount(n), n))), logSequence.Add(logChoose))
}

var binomial = &Family{
	Name:     "binomial",
	Args:     []Argument{{"trials", Count}, {"probability", Probability}},
	Discrete: true,
	Support:  zeroToTrials,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		n, p := args[0], args[1]
		if logOdds := LogOdds(p); logOdds != nil {
			return binomialLogit.LogDensity(x, []*expr.Node{n, logOdds})
		}
		logP, logQ := logChances(p)
		logSequence := timesLog(x, logP).Add(timesLog(n.Sub(x), logQ))
		return overTrials(x, n, logSequence).Add(require(isProbability(p)))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node { return binomialDraw(noise, args[0], args[1]) },
	tails: func(x *expr.Node, args []*expr.Node) tails {
		logP, logQ := logChances(args[1])
		return binomialTails(x, args[0], logP.Sub(logQ))
	},
}

func binomialTails(x, n, logOdds *expr.Node) tails {
	return betaTails(x.Plus(1), n.Sub(x), logOdds).mirrored()
}

func binomialDraw(noise Noise, n, p *expr.Node) *expr.Node { return noise.successes(n, p, oneMinus(p)) }

var binomialLogit = &Family{
	Name:     "binomial_logit",
	Args:     []Argument{{"trials", Count}, {"log odds", Real}},
	Discrete: true,
	Support:  zeroToTrials,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		// Each trial has at most the likelier outcome's probability; the rarer
		// outcomes have the odds against them as a further factor.
		n, logOdds := args[0], args[1]
		successIsRarer := logOdds.Less(x.Const(0))
		logRareOdds := successIsRarer.Select(logOdds, logOdds.Neg())
		rare := successIsRarer.Select(x, n.Sub(x))
		return overTrials(x, n, timesLog(rare, logRareOdds).Sub(n.Mul(logRareOdds.Exp().Log1p())))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return noise.successes(args[0], args[0].Const(1), args[1].Neg().Exp())
	},
	tails: func(x *expr.Node, args []*expr.Node) tails { return binomialTails(x, args[0], args[1]) },
}

var betaBinomial = &Family{
	Name:     "beta_binomial",
	Args:     []Argument{{"trials", Count}, {"alpha", Positive}, {"beta", Positive}},
	Discrete: true,
	Support:  zeroToTrials,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		n, a, b := args[0], args[1].Positive(), args[2].Positive()
		return overTrials(x, n, logRising(a, x).Add(logRising(b, n.Sub(x))).Sub(logRising(a.Add(b), n)))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return binomialDraw(noise, args[0], betaDraw(noise, args[1:]))
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return oddsTails(x.Graph().Call(betaBinomialSum, args[0], args[1], args[2], x))
	},
}

var betaBinomialSum = &expr.Function{Name: "beta_binomial_tail_odds", Eval: betaBinomialOdds}

// sumTolerance is how far from 1 the probabilities of categorical may sum.
const sumTolerance = 1e-8

var categorical = &Family{
	Name:     "categorical",
	Args:     []Argument{{"probability", Probability}},
	Variadic: true,
	Discrete: true,
	joint: func(probabilities []float64) error {
		if total, valid := SumProbabilities(probabilities); !valid {
			return fmt.Errorf("the probabilities of categorical must sum to 1, but sum to %.12g", total)
		}
		return nil
	},
	Support: func(args []*expr.Node) (lower, upper *expr.Node) {
		return args[0].Const(1), args[0].Const(float64(len(args)))
	},
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		chosen, logFactor := x.Const(0), x.Const(0)
		for k, p := range args {
			rest, exponent := splitExp(p)
			isChosen := x.Equal(x.Const(float64(k + 1)))
			chosen = isChosen.Select(rest, chosen)
			if exponent != nil {
				logFactor = isChosen.Select(exponent, logFactor)
			}
		}
		_, valid := runningSums(args)
		return expr.Sum(atLeastZero(chosen).Log(), logFactor).Add(require(valid))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		u := noise.Uniform()
		sums, valid := runningSums(args)
		last := len(sums) - 1
		value, target := guard(valid, u.Const(1)), u.Mul(sums[last])
		for _, sum := range sums[:last] {
			value = value.Add(sum.Less(target))
		}
		return value
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		below, above := x.Const(0), x.Const(0)
		for k, p := range args {
			reached := x.Const(float64(k + 1)).LessEqual(x)
			below, above = below.Add(reached.Mul(atLeastZero(p))), above.Add(oneMinus(reached).Mul(atLeastZero(p)))
		}
		_, valid := runningSums(args)
		return tails{guard(valid, below).Log(), guard(valid, above).Log()}
	},
}

func runningSums(probabilities []*expr.Node) (sums []*expr.Node, valid *expr.Node) {
	total, least := atLeastZero(probabilities[0]), probabilities[0]
	sums = append(sums, total)
	for _, p := range probabilities[1:] {
		total, least = total.Add(atLeastZero(p)), least.Min(p)
		sums = append(sums, total)
	}
	return sums, least.Const(-rounding).LessEqual(least).Mul(total.Plus(-1).Abs().LessEqual(total.Const(sumTolerance)))
}

// SumProbabilities adds the arguments of categorical, and says if they are valid.
func SumProbabilities(probabilities []float64) (total float64, valid bool) {
	for _, p := range probabilities {
		if p < -rounding {
			return math.NaN(), false
		}
		total += max(p, 0)
	}
	return total, math.Abs(total-1) <= sumTolerance
}
