// Package family defines each distribution of the model language once: its
// arguments, support, log density and draws.
//
// To add one, write its Family, list it in families, and run go generate, which
// writes its type in package dist.
package family

//go:generate go run ./gen

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A Family is a distribution whose arguments have no values yet.
type Family struct {
	Name string
	Args []Argument
	// Variadic says that the last argument repeats.
	Variadic bool
	// Discrete says that every value is a whole number.
	Discrete bool
	// Support returns the ends of the range of values; nil is no bound.
	Support func(args []*expr.Node) (lower, upper *expr.Node)
	// LogDensity returns the log density at x with all its constants: -Inf
	// outside the support, and NaN only if x is NaN or an argument is invalid.
	LogDensity func(x *expr.Node, args []*expr.Node) *expr.Node
	// Draw returns a random value as a formula of noise: NaN if an argument is invalid.
	Draw func(noise Noise, args []*expr.Node) *expr.Node
	// LocationScale, if set, says which arguments are the law's location and scale.
	LocationScale *LocationScale
	// Truncated, if set, is the family cut to a range. It takes the range's ends,
	// which may be infinite, as two more arguments.
	Truncated *Family
	// OnCircle, for a law of angles, is the family that takes any real number modulo
	// 2 pi. The law itself has the one turn that is centred on its mean.
	OnCircle *Family
	// IsTilted says that Draw does not follow LogDensity: see Tilted.
	IsTilted bool
	// Divides says that it is the law of one part of a whole, as in parts.go.
	Divides bool
	// Limits are the positions of the bounds of censoring among the arguments.
	Limits []int
	// Parts are those of a Mixture.
	Parts []*Family

	// joint checks what the arguments' domains cannot.
	joint func(args []float64) error
	// A family with a distribution function has tails, for an x that has values on
	// both sides, or else logMass: see LogMass.
	tails   func(x *expr.Node, args []*expr.Node) tails
	logMass func(lower, upper *expr.Node, args []*expr.Node) *expr.Node
	// transformation is set by Transformed.
	transformation *transformation
	// drawBetween, if set, is a quicker Draw for Truncated than the general one.
	drawBetween func(noise Noise, args []*expr.Node) *expr.Node
	// isAtom, recorded and written are optional: see Mixed, Recorded and Written.
	isAtom, recorded func(x *expr.Node, args []*expr.Node) *expr.Node
	written          func(args []string) string
}

// Mixed reports whether the law is continuous but for some values that have a
// probability of their own. There LogDensity gives that probability.
func (f *Family) Mixed() bool { return f.isAtom != nil }

// Continuous reports whether LogDensity is a density that integrates to 1 over Support,
// so that a sampler may move a value by small steps. That of a law OnCircle repeats.
func (f *Family) Continuous() bool { return !f.Discrete && !f.Mixed() && f.recorded == nil }

// Recorded returns the value that Draw gives for the outcome that x stands for: the
// bound for a censored value beyond it, or an angle from -pi to pi.
func (f *Family) Recorded(x *expr.Node, args []*expr.Node) *expr.Node {
	if f.recorded == nil {
		return x
	}
	return f.recorded(x, args)
}

// Records reports whether Recorded may change a value.
func (f *Family) Records() bool { return f.recorded != nil }

// Written returns the law as a model would write it, given the text of each argument.
func (f *Family) Written(args []string) string {
	if f.written != nil {
		return f.written(args)
	}
	return f.Name + "(" + strings.Join(args, ", ") + ")"
}

// WithArity returns the family for that many arguments, which is not Variadic. Only
// such a family can be truncated, or be part of another.
func (f *Family) WithArity(count int) *Family {
	if !f.Variadic {
		return f
	}
	fixed := *f
	fixed.Variadic, fixed.Args = false, nil
	for k := range count {
		fixed.Args = append(fixed.Args, f.Argument(k))
	}
	return truncatable(&fixed)
}

// LocationScale holds the indices of two arguments.
type LocationScale struct{ Location, Scale int }

// families is every distribution, in the order of the manual.
var families = []*Family{
	normal, lognormal, studentT, cauchy, doubleExponential, logistic, uniform,
	exponential, gamma, invGamma, beta, weibull, halfNormal, halfCauchy,
	skewNormal, gumbel, pareto, chiSquare, vonMises, wrappedCauchy,
	bernoulli, bernoulliLogit, binomial, binomialLogit, betaBinomial,
	poisson, poissonLog, negBinomial2, negBinomial2Log, categorical, categoricalLogit, orderedLogistic, discreteRange,
}

func init() {
	for _, f := range families {
		truncatable(f)
	}
}

// Lookup returns the family of that name, or nil. The caller must not change it.
func Lookup(name string) *Family {
	if k := slices.IndexFunc(families, func(f *Family) bool { return f.Name == name }); k >= 0 {
		return families[k]
	}
	return nil
}

// Names returns the name of every family.
func Names() []string {
	names := make([]string, len(families))
	for k, f := range families {
		names[k] = f.Name
	}
	return names
}
