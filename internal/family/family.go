// Package family defines each distribution of the model language once: its
// arguments, support, log density and draws.
package family

import (
	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/random"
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
	// Draw returns one value, or NaN if an argument is invalid.
	Draw func(rng *random.Stream, args []float64) float64
	// FromNoise, if set, gives a draw as a formula of one standard normal or
	// uniform value, which runs on the vector kernels. It too gives NaN if an
	// argument is invalid.
	FromNoise func(noise *expr.Node, args []*expr.Node) *expr.Node
	Noise     Noise
	// LocationScale, if set, says which arguments shift and stretch the law.
	LocationScale *LocationScale
}

// An Argument is a name, for messages, and the values that it may take.
type Argument struct {
	Name   string
	Domain Domain
}

// A Domain is a set of valid values for an argument.
type Domain uint8

const (
	Real Domain = iota
	Positive
	NonNegative
	Probability
	Count
)

// Noise is the kind of standard draw that FromNoise takes.
type Noise uint8

const (
	NormalNoise Noise = iota
	UniformNoise
)

// LocationScale holds the indices of two arguments.
type LocationScale struct{ Location, Scale int }
