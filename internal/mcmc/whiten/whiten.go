// Package whiten is the contract between models whose posterior can be written as one
// smooth function of the parameters and of whitened innovations, and the method that
// samples it. Package lang/density writes that function, and method/joint uses it.
package whiten

import (
	"errors"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Lanes is the number of chains of a Density. Every table has rows of that many values.
const Lanes = kernel.Width

// Differentiable is a model that can look for a smooth form of its posterior.
type Differentiable interface {
	// Joint returns that form, or says where the model falls short.
	Joint() (*Posterior, error)
	// Switching returns the form given the finite states, if the others are then linear-Gaussian.
	Switching() (*Posterior, error)
}

// Of returns a model's smooth posterior, or says why it has none.
func Of[S any](model ssm.Model[S]) (*Posterior, error) {
	if differentiable, ok := model.(Differentiable); ok {
		return differentiable.Joint()
	}
	return nil, errors.New("gradients are found only for models in the language")
}

// A Posterior describes a model's smooth posterior. It is shared between goroutines.
type Posterior struct {
	// A point has a row for each of the Parameters, and then the whitened Innovations.
	Parameters, Innovations int
	// Shared counts the first parameters, which all the groups of a panel share.
	Shared int
	// Bounds counts those of each shared parameter: 0, 1 or 2.
	Bounds []int
	// Effects counts the normal parameters that others scale.
	Effects int
	// Linear, Finite and Whitened name the random states that a Kalman filter
	// integrates out, those that are summed out, and the rest.
	Linear, Finite, Whitened []string
	Shape                    Shape
	// Pinned says that the data leave the path no room for modes, whatever its Shape: each state has light
	// tails and is observed alone at every time through no fold, or the only folds are in shares of a whole.
	Pinned bool
	// Hops says that the only causes of modes are sites whose Probe has a Precision.
	Hops bool
	// Regimes lists the values of each of the Path's last columns, if it Switches.
	Regimes [][]float64
	// Switches says that the Finite states, the regimes, are not summed out but are part of the Path.
	// The Density is then their joint one with the parameters, and gives no likelihood.
	Switches bool
	// Gaussian says that the approximation is exact, and has nothing to learn.
	Gaussian bool
	// Bytes returns about the memory of a Density.
	Bytes func(gradient bool) float64
	New   func() Density
}

// A Shape says what the way a model is written suggests of the whitened states' modes.
type Shape int

const (
	// Unimodal has no cause for more than one.
	Unimodal Shape = iota
	// HeavyTailed has a law under which a path may either follow a value or ignore it.
	HeavyTailed
	// Folded has a function of the states that is not one to one, or has steps.
	Folded
)

// A Path has a column, of a row for each time, for each variable that is not integrated out.
type Path [][]float64

// A Site stands for a factor of the posterior that is not Gaussian. At each time it is
//
//	exp(Shift p - Precision p^2 / 2)
//
// in the factor's predictor p, which is a function of the states and the parameters.
type Site struct{ Precision, Shift []float64 }

// Coordinates say what a point's first rows stand for. Under the zero value they are the free parameters.
type Coordinates struct {
	// Effects has a row for each effect, which it whitens.
	Effects Site
	Bends   []Bend
}

// A Bend gives the free value u of a bounded parameter by the coordinate x:
//
//	exp(s u) = exp(Knee) log(1 + exp(Rate x)),   where s is the sign of Rate.
//
// An sd is then linear in x, except below exp(Knee). If it may be near 0, its logarithm
// has a long tail on one side and a wall on the other, and no step size suits both.
type Bend struct {
	Row        int
	Knee, Rate float64
}

// A Probe holds, at each time, a site's predictor and the first derivative in it of the
// factor's logarithm. Curvature is a positive stand-in for minus the second.
type Probe struct {
	Predictor, Slope, Curvature []float64
	// Precision is nil unless the factor is ever that of a normal predictor whose precision is random, as under Student's t.
	// It then has the parts of that precision's law, given the predictor. At other times the first Shape is 0.
	Precision []Gamma
	// OfInnovation says that the factor is a state's own law, and so tells nothing of the data.
	OfInnovation bool
}

// A Gamma is one part of a mixture of gamma laws, at each time.
type Gamma struct{ LogShare, Shape, Rate []float64 }

// A Density is a Posterior for one goroutine. What it returns lasts until its next call.
type Density interface {
	// Evaluate writes the log density at x with all its constants, so that its integral
	// is the evidence. It is NaN where the model is not valid. The gradient may be nil.
	Evaluate(x, logDensity, gradient []float64)
	// Path returns the path of the last Evaluate.
	Path() Path
	// Whiten writes to x the innovations that give a path at its parameters.
	Whiten(x []float64, path Path)
	// Approximate sets the sites, and the path about which what is not linear is taken to be.
	// The precision of an innovation's site must be above 0.
	Approximate(sites []Site, reference Path)
	// Condition makes the sites' precisions part of the posterior, wherever a Probe has a law for them, until the
	// next Approximate. Evaluate then adds the density of their logarithms under that law.
	Condition()

	// Free returns the free parameters of x, and Place gives it some.
	Free(x []float64) []float64
	Place(x, free []float64)
	// ProbeEffects returns a row for each of the Effects, given the gradient at x. It has no Curvature.
	ProbeEffects(x, gradient []float64) Probe
	// Recentre sets the coordinates, and rewrites x so that its free parameters stay as they were.
	Recentre(x []float64, to Coordinates)

	// Hold has Evaluate read the regimes from a path, whatever that then holds.
	Hold(path Path)
	// Sweep returns a path with each time's regimes drawn anew, given those of the others. If the path is
	// nil, it draws each given only the past: that is no draw from the posterior, but a start. With no rng it takes the likeliest.
	Sweep(x []float64, path Path, rng *random.Stream) Path

	// Unwhitened returns the path whose plain innovations are those of x.
	Unwhitened(x []float64) Path
	// Probe returns the log density of the parameters of x with a path's plain
	// innovations, and a Probe for each site.
	Probe(x []float64, path Path) (logDensity []float64, probes []Probe)
	// Precise reports, for each chain, whether rounding leaves the Kalman filter's
	// likelihood good to several digits.
	Precise(x []float64, path Path) []bool
	// Complete writes the model's own states, drawing those that were integrated out.
	Complete(out ssm.States[float64], x []float64, path Path, rng *random.Stream)
	// States returns the same. With no rng, the linear states are at their means.
	States(x []float64, path Path, rng *random.Stream) Path
}
