package dist

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// A triangle is a lower triangular matrix, by rows. The few loops on it are
// here, rather than in a library, so that they round alike on every CPU.
type triangle struct {
	size  int
	cells []float64
}

func newTriangle(size int) triangle { return triangle{size, make([]float64, size*size)} }

func (l triangle) row(i int) []float64 { return l.cells[i*l.size:][:i+1] }

// cholesky returns L with L L' = a, or says why a is no covariance.
func cholesky(law, field string, a []float64) (triangle, error) {
	l := newTriangle(int(math.Sqrt(float64(len(a)))))
	if len(a) == 0 || len(l.cells) != len(a) {
		return l, fmt.Errorf("the %s of %s must be a square matrix, but has %d elements", field, law, len(a))
	}
	for i := range l.size {
		row := l.row(i)
		for j := range row {
			cell := a[i*l.size+j]
			if math.Abs(cell-a[j*l.size+i]) > 1e-8*math.Sqrt(a[i*l.size+i]*a[j*l.size+j]) || math.IsNaN(a[j*l.size+i]) {
				return l, fmt.Errorf("the %s of %s must be symmetric", field, law)
			}
			switch rest := cell - kernel.Dot(row[:j], l.row(j)); {
			case j < i:
				row[j] = rest / l.row(j)[j]
			case family.Positive.Contains(rest):
				row[j] = math.Sqrt(rest)
			default:
				return l, fmt.Errorf("the %s of %s must be positive definite", field, law)
			}
		}
	}
	return l, nil
}

// logDeterminant is that of L L'.
func (l triangle) logDeterminant() (total float64) {
	for i := range l.size {
		total += 2 * kernel.Log(l.row(i)[i])
	}
	return total
}

// over returns inverse(m) * l.
func (l triangle) over(m triangle) triangle {
	result := newTriangle(l.size)
	for i := range l.size {
		row := result.row(i)
		copy(row, l.row(i))
		for k, weight := range m.row(i)[:i] {
			for j, earlier := range result.row(k) {
				row[j] -= float64(weight * earlier)
			}
		}
		for j := range row {
			row[j] /= m.row(i)[i]
		}
	}
	return result
}

func (l triangle) times(m triangle) triangle {
	result := newTriangle(l.size)
	for i := range l.size {
		for k, weight := range l.row(i) {
			for j, cell := range m.row(k) {
				result.row(i)[j] += float64(weight * cell)
			}
		}
	}
	return result
}

// square sets x to L L'.
func (l triangle) square(x []float64) {
	for k := range x {
		i, j := k/l.size, k%l.size
		x[k] = kernel.Dot(l.row(min(i, j)), l.row(max(i, j)))
	}
}

// distance is the squared length of inverse(L) * (x - mean).
func (l triangle) distance(x, mean []float64) float64 {
	if math.IsInf(kernel.Sum(x), 0) {
		return math.Inf(1)
	}
	z := make([]float64, l.size)
	for i := range z {
		z[i] = (x[i] - mean[i] - kernel.Dot(z[:i], l.row(i))) / l.row(i)[i]
	}
	return kernel.Dot(z, z)
}

// scatter sets x to mean + scale L z, for standard normal z.
func (l triangle) scatter(x, mean []float64, scale float64, rng *random.Stream) {
	for i := range x {
		x[i] = rng.Normal()
	}
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = mean[i] + float64(scale*kernel.Dot(l.row(i), x))
	}
}

// located returns the Cholesky factor of a matrix that goes with a location.
func located(law, field string, location, matrix []float64) (triangle, error) {
	l, err := cholesky(law, field, matrix)
	if err == nil && l.size != len(location) {
		err = fmt.Errorf("the %s of %s is of size %d, but its location is of size %d", field, law, l.size, len(location))
	}
	return l, cmp.Or(err, checkEach(law, "location", family.Real, location...))
}

// MultiNormal is the distribution multi_normal of the model language.
type MultiNormal struct {
	Mean       []float64 // must be finite
	Covariance []float64 // row by row; must be symmetric and positive definite
}

func (d MultiNormal) factor() (triangle, error) {
	return located("multi_normal", "covariance", d.Mean, d.Covariance)
}

// LogDensity returns the log density at x.
func (d MultiNormal) LogDensity(x []float64) float64 {
	l, err := d.factor()
	if err != nil || len(x) != l.size {
		return math.NaN()
	}
	return -(l.distance(x, d.Mean) + l.logDeterminant() + float64(l.size)*kernel.Log(2*math.Pi)) / 2
}

// Draw sets x to a random vector.
func (d MultiNormal) Draw(x []float64, rng *random.Stream) {
	l, err := d.factor()
	if err != nil || len(x) != l.size {
		kernel.Fill(x, math.NaN())
		return
	}
	l.scatter(x, d.Mean, 1, rng)
}

// Check says which field is invalid and why, or returns nil.
func (d MultiNormal) Check() error {
	_, err := d.factor()
	return err
}

// MultiStudentT is the distribution multi_student_t of the model language.
type MultiStudentT struct {
	DegreesOfFreedom float64   // must be positive
	Location         []float64 // must be finite
	Scale            []float64 // row by row; must be symmetric and positive definite
}

func (d MultiStudentT) factor() (triangle, error) {
	l, err := located("multi_student_t", "scale", d.Location, d.Scale)
	return l, cmp.Or(checkEach("multi_student_t", "degrees of freedom", family.Positive, d.DegreesOfFreedom), err)
}

// LogDensity returns the log density at x.
func (d MultiStudentT) LogDensity(x []float64) float64 {
	l, err := d.factor()
	if err != nil || len(x) != l.size {
		return math.NaN()
	}
	// The constant is that of a chain of scalar laws, which is precise however large nu is.
	nu, total := d.DegreesOfFreedom, -l.logDeterminant()/2
	for range l.size {
		total += StudentT{DegreesOfFreedom: nu, Scale: math.Sqrt(d.DegreesOfFreedom / nu)}.LogDensity(0)
		nu++
	}
	return total - nu/2*kernel.Log1p(l.distance(x, d.Location)/d.DegreesOfFreedom)
}

// Draw sets x to a random vector.
func (d MultiStudentT) Draw(x []float64, rng *random.Stream) {
	l, err := d.factor()
	if err != nil || len(x) != l.size {
		kernel.Fill(x, math.NaN())
		return
	}
	l.scatter(x, d.Location, math.Sqrt(d.DegreesOfFreedom)/chi(d.DegreesOfFreedom, rng), rng)
}

// Check says which field is invalid and why, or returns nil.
func (d MultiStudentT) Check() error {
	_, err := d.factor()
	return err
}

// chi draws the root of a chi-square value.
func chi(nu float64, rng *random.Stream) float64 {
	return math.Sqrt(Gamma{Shape: nu / 2, Rate: 0.5}.Draw(rng))
}
