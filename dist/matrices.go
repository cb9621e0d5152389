package dist

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// The densities of symmetric matrices are over the elements on one side of the diagonal.

// Wishart is the distribution wishart of the model language. Its mean is DegreesOfFreedom * Scale.
type Wishart struct {
	DegreesOfFreedom float64   // must be above the size less 1
	Scale            []float64 // row by row; must be symmetric and positive definite
}

// InvWishart is the distribution inv_wishart of the model language: that of the
// inverse of a Wishart matrix, whose scale is the inverse of this one.
type InvWishart struct {
	DegreesOfFreedom float64   // must be above the size less 1
	Scale            []float64 // row by row; must be symmetric and positive definite
}

func (d Wishart) factor(name string) (triangle, error) {
	l, err := cholesky(name, "scale", d.Scale)
	if err == nil && !family.Positive.Contains(d.DegreesOfFreedom-float64(l.size-1)) {
		err = fmt.Errorf("the degrees of freedom of %s must be above %d, its size less 1, but are %v", name, l.size-1, d.DegreesOfFreedom)
	}
	return l, err
}

// logDensity is nu/2 log|G| - tr(G)/2 - (K+1)/2 log|X| - log(2^(nu K/2) Gamma_K(nu/2)),
// where G is inverse(Scale) * X or, for the inverse law, inverse(X) * Scale.
func (d Wishart) logDensity(x []float64, inverse bool) float64 {
	scale, err := d.factor("")
	if err != nil || len(x) != len(d.Scale) || math.IsNaN(kernel.Sum(x)) {
		return math.NaN()
	}
	value, err := cholesky("", "", x)
	if err != nil {
		return math.Inf(-1)
	}
	nu, size, ratio := d.DegreesOfFreedom, float64(scale.size), value.over(scale)
	if inverse {
		ratio = scale.over(value)
	}
	total := (nu*(ratio.logDeterminant()-size*math.Ln2) - kernel.Dot(ratio.cells, ratio.cells) - (size+1)*value.logDeterminant()) / 2
	for k := 0.0; k < size; k++ {
		total -= family.LogGamma((nu-k)/2) + k/2*kernel.Log(math.Pi)
	}
	return total
}

// draw uses Bartlett's decomposition. For the inverse law the degrees of freedom rise along the
// diagonal of A, so that it is A' A that is standard Wishart, and inverse(A) is a factor of its inverse.
func (d Wishart) draw(x []float64, inverse bool, rng *random.Stream) {
	scale, err := d.factor("")
	if err != nil || len(x) != len(d.Scale) {
		kernel.Fill(x, math.NaN())
		return
	}
	a, identity := newTriangle(scale.size), newTriangle(scale.size)
	for i := range a.size {
		for j := range i {
			a.row(i)[j] = rng.Normal()
		}
		used := i
		if inverse {
			used = a.size - 1 - i
		}
		a.row(i)[i], identity.row(i)[i] = chi(d.DegreesOfFreedom-float64(used), rng), 1
	}
	if inverse {
		a = identity.over(a)
	}
	scale.times(a).square(x)
}

// LogDensity returns the log density at the matrix x.
func (d Wishart) LogDensity(x []float64) float64 { return d.logDensity(x, false) }

// Draw sets x to a random matrix.
func (d Wishart) Draw(x []float64, rng *random.Stream) { d.draw(x, false, rng) }

// Check says which field is invalid and why, or returns nil.
func (d Wishart) Check() error {
	_, err := d.factor("wishart")
	return err
}

// LogDensity returns the log density at the matrix x.
func (d InvWishart) LogDensity(x []float64) float64 { return Wishart(d).logDensity(x, true) }

// Draw sets x to a random matrix.
func (d InvWishart) Draw(x []float64, rng *random.Stream) { Wishart(d).draw(x, true, rng) }

// Check says which field is invalid and why, or returns nil.
func (d InvWishart) Check() error {
	_, err := Wishart(d).factor("inv_wishart")
	return err
}

// LKJCorr is the distribution lkj_corr of the model language: correlation matrices R with a
// density proportional to det(R)^(Shape - 1) (Lewandowski, Kurowicka and Joe, 2009).
type LKJCorr struct {
	Size  int     // must be positive
	Shape float64 // must be positive
}

// partial returns the law of (1 + r) / 2, for a partial correlation r given that many variables.
func (d LKJCorr) partial(given int) Beta {
	shape := d.Shape + float64(d.Size-2-given)/2
	return Beta{Alpha: shape, Beta: shape}
}

// LogDensity returns the log density at the matrix x.
func (d LKJCorr) LogDensity(x []float64) float64 {
	if d.Check() != nil || len(x) != d.Size*d.Size || math.IsNaN(kernel.Sum(x)) {
		return math.NaN()
	}
	l, err := cholesky("", "", x)
	total := 0.0
	for k := range d.Size {
		if err != nil || math.Abs(x[k*d.Size+k]-1) > 1e-8 {
			return math.Inf(-1)
		}
		// The constant is the density at the identity, where each partial correlation is 0.
		if pairs := d.Size - 1 - k; pairs > 0 {
			total += float64(pairs) * (d.partial(k).LogDensity(0.5) - math.Ln2)
		}
	}
	return total + (d.Shape-1)*l.logDeterminant()
}

// Draw sets x to a random matrix.
func (d LKJCorr) Draw(x []float64, rng *random.Stream) {
	if d.Check() != nil || len(x) != d.Size*d.Size {
		kernel.Fill(x, math.NaN())
		return
	}
	l := newTriangle(d.Size)
	for i := range d.Size {
		length := 1.0 // of what is left of the unit row
		for j := range i {
			v := d.partial(j).Draw(rng)
			l.row(i)[j] = length * (2*v - 1)
			length *= 2 * math.Sqrt(v*(1-v))
		}
		l.row(i)[i] = length
	}
	l.square(x)
	for k := range d.Size {
		x[k*d.Size+k] = 1
	}
}

// Check says which field is invalid and why, or returns nil.
func (d LKJCorr) Check() error {
	return cmp.Or(checkEach("lkj_corr", "size", family.Positive, float64(d.Size)), checkEach("lkj_corr", "shape", family.Positive, d.Shape))
}
