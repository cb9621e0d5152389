// Package family defines each distribution of the model language once: its
// arguments, support, log density and draws.
//
// To add one, write its Family, list it in families, and run go generate, which
// writes its type in package dist.
package family

//go:generate go run ./gen

import (
	"slices"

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
	// LocationScale, if set, says which arguments shift and stretch the law.
	LocationScale *LocationScale
	// Truncated, if set, is the family cut to a range. It takes the range's ends,
	// which may be infinite, as two more arguments.
	Truncated *Family
	// joint checks what the arguments' domains cannot.
	joint func(args []float64) error
}

// LocationScale holds the indices of two arguments.
type LocationScale struct{ Location, Scale int }

// families is every distribution, in the order of the manual.
var families = []*Family{
	normal, lognormal, studentT, cauchy, doubleExponential, logistic, uniform,
	exponential, gamma, invGamma, beta, weibull, halfNormal, halfCauchy,
	bernoulli, bernoulliLogit, binomial, binomialLogit, betaBinomial,
	poisson, poissonLog, negBinomial2, negBinomial2Log, categorical,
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
