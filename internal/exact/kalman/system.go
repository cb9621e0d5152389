// Package kalman is a square-root Kalman filter and simulation smoother, for
// eight sets of parameters at once. It takes observations one by one (Koopman and
// Durbin, 2000), in the array form of Morf and Kailath (1975).
//
// Every value in play is held as a mean plus a sum of loadings on independent
// standard normal sources: a row of a matrix with a column for each source. A new
// variable is a new row, with a source of its own. Givens rotations of pairs of
// columns change no law, and serve twice: they gather an observation's loadings on
// one source, which is then known; and they gather the loadings of the rows that
// later times read on as few sources, so that the others can be dropped. No
// variance is ever subtracted from another, so the loadings may differ by many
// orders of magnitude, and variables may have no noise at all.
//
// Going back in time, a dropped source is still standard normal given all the
// data. Undoing the rotations therefore draws a path, or gives its moments.
//
// Which loadings are zero follows from the model's structure. The rotations are
// planned once from that (plan.go) and recorded for the kernels (forward.go,
// backward.go), so the work follows the model's sparsity.
package kalman

// A System is a linear-Gaussian model. Its numbers are rows of the table that
// its exact.Coefficients give for each time.
type System struct {
	Steps int
	// Phases are those of the first times. The last holds for all later ones.
	Phases []Phase
	// States is the number of variables that make up a path. Those after them are
	// intermediates: they have no noise, and nothing reads them.
	States int
	// Shown are the earlier values that a Law's particles must have, in their
	// Parents' columns, of which there are Width.
	Shown []Shown
	Width int
	// Earlier is as in ssm.Shape. A filtered Law's particles have those columns too.
	Earlier [][]int
}

// A Shown is an earlier value with its column.
type Shown struct {
	Ref
	Column int
}

// A Phase is the equations of one time.
type Phase struct {
	// A variable that is nil does not exist at this time or, if it is an
	// intermediate, is not affine.
	Variables []*Equation
	// Order is that in which the states are evaluated. The intermediates follow.
	Order []int
	// An observation's Intercept is the value observed less the true intercept.
	// Where that is missing, it and the slopes are 0, and the SD is 1.
	Observations []*Equation
	// Offset is what the log-likelihood gains besides -log(sd) - z^2/2 for each
	// observation: the densities' constants, or NaN if anything is invalid.
	Offset int
}

// An Equation is Intercept + the sum of its Terms + SD * a standard normal value.
type Equation struct {
	Intercept int
	Terms     []Term
	// SD is NoNoise for a computed value.
	SD int
	// MayVanish says that the SD may be 0.
	MayVanish bool
	// Size is the sum of the sizes of the Intercept's terms. Only an observation that MayVanish
	// needs it, and only if the system is MaybeDetermined.
	Size int
}

// NoNoise is the SD of a computed value.
const NoNoise = -1

// A Term is a value times the coefficient Slope.
type Term struct {
	Ref
	Slope int
	// Certain says that the slope is not 0, unless an observation is missing.
	Certain bool
}

// A Ref is a variable's value, Lag times back.
type Ref struct{ Variable, Lag int }
