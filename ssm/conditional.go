package ssm

// An Interweaver is a Batch that offers particle Gibbs its own ways to update
// the parameters. Any that no Essential block holds are updated given the
// states, by PathDensity.
type Interweaver[S any] interface {
	// Conditionals returns the same list for any number of lanes.
	Conditionals() []Conditional[S]
}

// A Conditional is the posterior of some parameters while the others, and some
// function of the path, stay fixed: the states themselves, say, or their
// standardised innovations. For any parameters that function must be one to one.
//
// Its density is on the Prior's free scale. It holds the prior, the path's
// density and the Jacobian from what is fixed to the path, up to a constant. It
// is NaN where the parameters are not valid. Tables have a row of lanes for each
// parameter, and a gradient is nil unless the Block is Smooth.
//
// The sampler calls Hold, then Evaluate any number of times, then Rebuild.
type Conditional[S any] interface {
	Block() Block
	// Hold works out what stays fixed, from a path and all of the free
	// parameters. It writes the density there, and the block's gradient.
	Hold(path States[S], free, logDensity, gradient []float64)
	// Evaluate writes them for other free values of the block's parameters.
	Evaluate(block, logDensity, gradient []float64)
	// Rebuild gives each chain whose block has moved the path that goes with it,
	// and writes to free any other parameters that follow the block.
	Rebuild(path States[S], free, block []float64)
}

// A Block describes a Conditional.
type Block struct {
	// Given names what stays fixed, as in "the innovations".
	Given string
	// Parameters are the rows of the Prior that move.
	Parameters []int
	// Essential says that the sampler needs the block. Warm-up drops any other
	// that does not repay its Cost, which is the work of one Evaluate over that
	// of one particle in a sweep.
	Essential bool
	Cost      float64
	// Smooth says that the density has a gradient, and no steps.
	Smooth bool
	// OneOfMany marks a block of one group of a panel. The worst of all such blocks
	// ends the run, so their moves favour the mixing of spreads over that of means.
	OneOfMany bool
}

// A Deterministic is a Batch whose states may all follow from its parameters
// and data. If they do, its Conditionals rebuild them, and nothing is swept.
type Deterministic interface{ Deterministic() bool }
