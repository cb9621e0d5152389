package ssm

import "github.com/mote/mote/random"

// A Bayesian is a Model with unknown parameters, which package fit estimates.
// Its batches are Parametric. [Unknown] makes one from a OneByOne.
type Bayesian[S any] interface {
	Model[S]
	// Prior returns a worker for that many chains, as Batch does.
	Prior(lanes int) Prior
}

// A Prior is the parameters' law on a free scale, where each ranges over all
// real numbers. Its tables have a row of lanes for each parameter.
// [Independent] makes one from distributions.
type Prior interface {
	// Dimension returns the number of parameters.
	Dimension() int
	// Draw fills free from the prior.
	Draw(free []float64, rng *random.Stream)
	// Constrain turns free into the values that SetParameters takes, and writes
	// each chain's log density on the free scale, Jacobian included. That is
	// -Inf wherever it is not a finite number.
	Constrain(values, logDensity, free []float64)
	// Free undoes Constrain. A value outside its support is not finite.
	Free(free, values []float64)
	// Names returns what results show: parameters and functions of them.
	// Report writes a row of lanes for each.
	Names() []string
	Report(out, values []float64)
}

// IsTilted reports whether a prior's density has a term that its Draw ignores, as the
// language's target += gives. Such a prior has a method Tilted() bool, and its draws
// serve only as starting values.
func IsTilted(prior Prior) bool {
	tilted, ok := prior.(interface{ Tilted() bool })
	return ok && tilted.Tilted()
}

// A PathDensity is a Batch that knows the density of whole paths, which
// particle Gibbs needs. With no states, that is the likelihood.
type PathDensity[S any] interface {
	// LogDensity writes, for each chain, the sum over time of log m_t + log g_t
	// at its current parameters. It is NaN where they are not valid.
	LogDensity(out []float64, path States[S])
}
