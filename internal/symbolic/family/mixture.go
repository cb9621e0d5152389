package family

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Mixture returns the law of a value from one of parts, chosen at random. Its arguments
// are a weight for each part, and then those of each. The parts must all be discrete or
// all be continuous, and have fixed numbers of arguments.
func Mixture(parts ...*Family) *Family {
	count := len(parts)
	f, starts := &Family{Discrete: parts[0].Discrete, Parts: parts}, []int{count}
	for k := range parts {
		f.Args = append(f.Args, Argument{fmt.Sprint("weight ", k+1), Probability})
	}
	var names []string
	for _, part := range parts {
		f.Args, names = append(f.Args, part.Args...), append(names, part.Name)
		starts = append(starts, len(f.Args))
	}
	if !slices.ContainsFunc(parts, func(part *Family) bool { return part.recorded == nil }) {
		f.recorded = parts[0].recorded // only angles have one, which reads no argument
	}
	f.Name = "mixture of " + strings.Join(names, " and ")
	own := func(args []*expr.Node, k int) []*expr.Node { return args[starts[k]:starts[k+1]] }
	weighted := func(args []*expr.Node, term func(part *Family, args []*expr.Node) *expr.Node) *expr.Node {
		_, valid := runningSums(args[:count])
		sum := minusInfinity(valid)
		for k, part := range parts {
			logWeight, _ := logChances(args[k])
			sum = logAddExp(sum, logWeight.Add(term(part, own(args, k))))
		}
		return expr.Sum(sum, require(valid))
	}
	f.Support = func(args []*expr.Node) (lower, upper *expr.Node) {
		lower, upper = infinity(args[0]), minusInfinity(args[0])
		for k, part := range parts {
			from, to := part.Ends(own(args, k))
			lower, upper = lesser(lower, from), higher(upper, to)
		}
		return unlessInfinite(lower), unlessInfinite(upper)
	}
	f.LogDensity = func(x *expr.Node, args []*expr.Node) *expr.Node {
		return weighted(args, func(part *Family, args []*expr.Node) *expr.Node { return part.LogDensity(x, args) })
	}
	if !slices.ContainsFunc(parts, func(part *Family) bool { return !part.HasMass() }) {
		f.logMass = func(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
			return weighted(args, func(part *Family, args []*expr.Node) *expr.Node { return part.LogMass(lower, upper, args) })
		}
	}
	f.Draw = func(noise Noise, args []*expr.Node) *expr.Node {
		choice, value := categorical.Draw(noise, args[:count]), parts[0].Draw(noise, own(args, 0))
		for k := 1; k < count; k++ {
			value = choice.Equal(choice.Const(float64(k+1))).Select(parts[k].Draw(noise, own(args, k)), value)
		}
		return expr.Sum(value, f.requireValid(args))
	}
	f.joint = func(args []float64) error {
		if total, valid := SumProbabilities(args[:count]); !valid {
			return fmt.Errorf("the weights of a mixture must sum to 1, but sum to %.12g", total)
		}
		for k, part := range parts {
			if err := part.checkJoint(args[starts[k]:starts[k+1]]); err != nil {
				return err
			}
		}
		return nil
	}
	f.written = func(args []string) string {
		text := "mixture([" + strings.Join(args[:count], ", ") + "]"
		for k, part := range parts {
			text += ", " + part.Written(args[starts[k]:starts[k+1]])
		}
		return text + ")"
	}
	return truncatable(f)
}

// ZeroInflated returns the law that is 0 with some probability, its first argument, and else f.
func ZeroInflated(f *Family) *Family { return withZeros("zero_inflated", f, f) }

// Hurdle is like ZeroInflated, but takes f given that it is not 0. A discrete f must have a
// distribution function.
func Hurdle(f *Family) *Family {
	if !f.Discrete {
		return withZeros("hurdle", f, f)
	}
	return withZeros("hurdle", f, nonzero(f))
}

// withZeros mixes 0 with rest, which is inner or made from it.
func withZeros(name string, inner, rest *Family) *Family {
	f := &Family{
		Name: name + " " + inner.Name, Args: slices.Concat([]Argument{{"probability of zero", Probability}}, rest.Args),
		Discrete: rest.Discrete, recorded: rest.recorded,
		Support: func(args []*expr.Node) (lower, upper *expr.Node) {
			lower, upper = rest.Ends(args[1:])
			return unlessInfinite(lesser(lower, lower.Const(0))), unlessInfinite(higher(upper, upper.Const(0)))
		},
		joint:   func(args []float64) error { return inner.checkJoint(args[1:]) },
		written: func(args []string) string { return name + "(" + args[0] + ", " + inner.Written(args[1:]) + ")" },
	}
	f.LogDensity = func(x *expr.Node, args []*expr.Node) *expr.Node {
		logZero, logRest := logChances(args[0])
		logRest = logRest.Add(rest.LogDensity(x, args[1:]))
		if rest == inner && rest.Discrete {
			return expr.Sum(isZero(x).Select(logAddExp(logZero, logRest), logRest), require(isProbability(args[0])))
		}
		return expr.Sum(isZero(x).Select(logZero, logRest), f.requireValid(args))
	}
	f.Draw = func(noise Noise, args []*expr.Node) *expr.Node {
		value := bernoulli.Draw(noise, args[:1]).Select(args[0].Const(0), rest.Draw(noise, args[1:]))
		return expr.Sum(value, rest.requireValid(args[1:]))
	}
	if rest.HasMass() {
		f.logMass = func(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
			logZero, logRest := logChances(args[0])
			holdsZero := lower.Less(lower.Const(0)).Mul(isNonNegative(upper))
			sum := logAddExp(inside(holdsZero, logZero), logRest.Add(rest.LogMass(lower, upper, args[1:])))
			return expr.Sum(sum, require(isProbability(args[0])))
		}
	}
	if !f.Discrete {
		f.isAtom = func(x *expr.Node, _ []*expr.Node) *expr.Node { return isZero(x) }
	}
	return truncatable(f)
}

// nonzero returns a discrete f, given that it is not 0. Its density does not rule 0 out.
func nonzero(f *Family) *Family {
	cut := f.Truncated
	if cut == nil { // it is truncated already
		again := *f
		cut = truncatable(&again).Truncated
	}
	sides := func(lower, upper *expr.Node, args []*expr.Node) (negative, positive *expr.Node) {
		negative, positive = minusInfinity(lower), f.LogMass(higher(lower, lower.Const(0)), upper, args)
		if least, _ := f.Ends(args); !isNonNegative(least).Is(1) {
			negative = f.LogMass(lower, lesser(upper, upper.Const(-1)), args)
		}
		return negative, positive
	}
	logTotal := func(args []*expr.Node) *expr.Node {
		// 1 - P(0) is quick, but cancels where 0 is all but certain.
		logZero := f.LogDensity(args[0].Const(0), args)
		summed := logAddExp(sides(minusInfinity(logZero), infinity(logZero), args))
		return isNegligible(logZero, logZero.Const(0)).Select(logZero.Const(0),
			logZero.Less(logZero.Const(-1e-4)).Select(logOneMinusExp(logZero), summed))
	}
	return &Family{
		Name: f.Name, Args: f.Args, Discrete: true, Support: f.Support,
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			return f.conditioned(f.LogDensity(x, args), logTotal(args))
		},
		logMass: func(lower, upper *expr.Node, args []*expr.Node) *expr.Node {
			return f.conditioned(logAddExp(sides(lower, upper, args)), logTotal(args))
		},
		Draw: func(noise Noise, args []*expr.Node) *expr.Node {
			one, open := args[0].Const(1), infinity(args[0])
			negative, positive := sides(open.Neg(), open, args)
			goesDown := args[0].Const(0)
			if negative != open.Neg() {
				goesDown = logit(noise.Uniform()).Less(negative.Sub(positive))
			}
			return cut.Draw(noise, append(slices.Clip(args), goesDown.Select(open.Neg(), one), goesDown.Select(one.Neg(), open)))
		},
	}
}
