package family

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A vector that divides a whole among categories is drawn a part at a time. Each family here is the
// law of one part given the earlier ones, and bears the name of the vector's law for messages. All
// begin with the same arguments: what is left of the whole, the weight of this category, that of
// the categories still open, and a flag that is 1 if none is, so that this part must be all that is left.

// MultinomialPart and EulerMultinomialPart are binomial(left, weight / (weight + others)).
// Their last argument is the sum of all the vector's probabilities.
var MultinomialPart, EulerMultinomialPart = binomialPart("multinomial"), binomialPart("euler_multinomial")

func binomialPart(name string) *Family {
	sumsToOne := func(args []*expr.Node) *expr.Node {
		return args[4].Plus(-1).Abs().LessEqual(args[4].Const(sumTolerance))
	}
	isValid := func(args []*expr.Node) *expr.Node {
		return args[0].Const(-rounding).LessEqual(args[1].Min(args[2])).Mul(sumsToOne(args))
	}
	return &Family{
		Name: name, Divides: true,
		Args: []Argument{
			{"trials", Count}, {"probability", Probability}, {"probability of the other outcomes", Probability},
			{"flag", Real}, {"sum of the probabilities", Real},
		},
		Discrete: true,
		joint: func(args []float64) error {
			if math.Abs(args[4]-1) > sumTolerance {
				return fmt.Errorf("the probabilities of %s must sum to 1, but sum to %.12g", name, args[4])
			}
			return nil
		},
		Support: countsLeft,
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			// Both probabilities are quotients, since 1 - p would lose a small one.
			own, others := atLeastZero(args[1]), atLeastZero(args[2])
			total := own.Add(others).Max(own.Const(smallest))
			logSequence := timesLog(x, own.Div(total).Log()).Add(timesLog(args[0].Sub(x), others.Div(total).Log()))
			return overTrials(x, args[0], logSequence).Add(require(isValid(args)))
		},
		Draw: func(noise Noise, args []*expr.Node) *expr.Node {
			n := args[0]
			if args[3].Is(1) {
				return guard(isValid(args).Mul(isCount(n)), n)
			}
			return noise.successes(n, guard(sumsToOne(args), args[1]), args[2])
		},
	}
}

func countsLeft(args []*expr.Node) (lower, upper *expr.Node) {
	return args[3].Select(args[0], args[0].Const(0)), args[0]
}

// DirichletMultinomialPart is beta_binomial(left, weight, others).
var DirichletMultinomialPart = &Family{
	Name: "dirichlet_multinomial", Divides: true,
	Args: []Argument{
		{"trials", Count}, {"concentration", Positive}, {"concentration of the other outcomes", NonNegative}, {"flag", Real},
	},
	Discrete: true,
	Support:  countsLeft,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		all := inside(x.Equal(guard(isCount(args[0]), args[0])), require(isPositive(args[1])))
		return args[3].Select(all, betaBinomial.LogDensity(x, args[:3]))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		if args[3].Is(1) {
			return guard(isCount(args[0]), args[0])
		}
		return betaBinomial.Draw(noise, args[:3])
	},
}

// ShareTolerance is how far from 1 observed shares may sum, as they are often rounded.
const ShareTolerance = 1e-6

// DirichletPart is left * beta(weight, others), for observed shares. The last share has no density of
// its own. Its term puts its value in the place of what the others left, which is imprecise if it is tiny.
var DirichletPart = &Family{
	Name: "dirichlet", Divides: true,
	Args: []Argument{
		{"share that is left", Real}, {"concentration", Positive}, {"concentration of the other shares", NonNegative}, {"flag", Real},
	},
	Support: sharesLeft,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		left, a, b := args[0], args[1].Positive(), args[2]
		logLeft := keptPositive(left).Log()
		logRest := keptPositive(left.Sub(x)).Log().Sub(logLeft)
		shared := b.Plus(-1).Mul(logRest).Sub(logLeft).Sub(LogBeta(a, b.Positive()))
		own := logPower(x, x.Log().Sub(logLeft), a.Plus(-1))
		lower, upper := sharesLeft(args)
		return inside(isPositive(x).Mul(isBetween(lower, x, upper)), own.Add(args[3].Select(x.Const(0), shared)))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		if args[3].Is(1) {
			return keptPositive(args[0])
		}
		return keptPositive(args[0].Mul(betaDraw(noise, args[1:3])))
	},
}

func sharesLeft(args []*expr.Node) (lower, upper *expr.Node) {
	return args[3].Select(atLeastZero(args[0].Plus(-ShareTolerance)), args[0].Const(0)), args[0].Plus(ShareTolerance)
}
