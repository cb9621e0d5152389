package dist_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distmat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

var (
	centre = []float64{1, -2, 3}
	spread = []float64{4, 1, -1, 1, 3, 0.7, -1, 0.7, 2}
	shapes = []float64{0.3, 2, 5}
)

func inverse(a []float64) *mat.SymDense {
	var factors mat.Cholesky
	var result mat.SymDense
	factors.Factorize(mat.NewSymDense(3, a))
	_ = factors.InverseTo(&result)
	return &result
}

func TestVectorDensities(t *testing.T) {
	x, shares, w := []float64{0.3, -1, 4.5}, []float64{0.2, 0.7, 0.1}, []float64{2, 0.5, 0.1, 0.5, 1, -0.3, 0.1, -0.3, 6}
	correlations := []float64{1, 0.5, 0.1, 0.5, 1, -0.3, 0.1, -0.3, 1}
	normal, _ := distmv.NewNormal(centre, mat.NewSymDense(3, spread), nil)
	student, _ := distmv.NewStudentsT(centre, mat.NewSymDense(3, spread), 3.5, nil)
	wishart, _ := distmat.NewWishart(mat.NewSymDense(3, spread), 4.5, nil)
	ofInverse, _ := distmat.NewWishart(inverse(spread), 4.5, nil)
	leave := 1 - math.Exp(-1.5)
	for _, c := range []struct {
		law  dist.Vector
		x    []float64
		want float64
	}{
		{dist.MultiNormal{Mean: centre, Covariance: spread}, x, normal.LogProb(x)},
		{dist.MultiStudentT{DegreesOfFreedom: 3.5, Location: centre, Scale: spread}, x, student.LogProb(x)},
		{dist.MultiStudentT{DegreesOfFreedom: 1e15, Location: centre, Scale: spread}, x, normal.LogProb(x)},
		{dist.Dirichlet{Concentrations: shapes}, shares, distmv.NewDirichlet(shapes, nil).LogProb(shares)},
		{dist.Wishart{DegreesOfFreedom: 4.5, Scale: spread}, w, wishart.LogProbSym(mat.NewSymDense(3, w))},
		// Inverting a symmetric matrix of size K has the Jacobian det^-(K+1).
		{dist.InvWishart{DegreesOfFreedom: 4.5, Scale: spread}, w, ofInverse.LogProbSym(inverse(w)) - 4*math.Log(mat.Det(mat.NewDense(3, 3, w)))},
		// The correlation matrices of size 3 have the volume pi^2 / 2, and their determinant has the mean 3/8.
		{dist.LKJCorr{Size: 3, Shape: 1}, correlations, math.Log(2 / (math.Pi * math.Pi))},
		{dist.LKJCorr{Size: 3, Shape: 2}, correlations, math.Log(mat.Det(mat.NewDense(3, 3, correlations)) * 16 / (3 * math.Pi * math.Pi))},
		{dist.Multinomial{Trials: 4, Probabilities: shares}, []float64{1, 2, 1}, math.Log(12 * 0.2 * 0.49 * 0.1)},
		{dist.EulerMultinomial{Trials: 3, Rates: []float64{1, 2}, Time: 0.5}, []float64{1, 1}, math.Log(6*leave*leave*2/9) - 1.5},
		{dist.DirichletMultinomial{Trials: 3, Concentrations: shapes[:2]}, []float64{1, 2}, math.Log(3) + mathext.Lbeta(1.3, 4) - mathext.Lbeta(0.3, 2)},

		{dist.Multinomial{Trials: 2, Probabilities: []float64{0, 1}}, []float64{0, 2}, 0},
		{dist.Multinomial{Trials: 4, Probabilities: shares}, []float64{1, 1, 1}, -inf},
		{dist.Multinomial{Trials: 4, Probabilities: shares}, []float64{1.5, 1.5, 1}, -inf},
		{dist.EulerMultinomial{Trials: 3, Rates: []float64{0, 0}, Time: 1}, []float64{0, 0}, 0},
		{dist.EulerMultinomial{Trials: 3, Rates: []float64{1, 2}, Time: 1}, []float64{2, 2}, -inf},
		{dist.DirichletMultinomial{Trials: 4, Concentrations: shapes}, []float64{1, 1, 1}, -inf},
		{dist.Dirichlet{Concentrations: shapes}, []float64{0.2, 0.2, 0.2}, -inf},
		{dist.MultiNormal{Mean: centre, Covariance: spread}, []float64{inf, 0, 0}, -inf},
		{dist.Wishart{DegreesOfFreedom: 3, Scale: []float64{1, 0, 0, 1}}, []float64{1, 2, 2, 1}, -inf},
		{dist.LKJCorr{Size: 3, Shape: 2}, w, -inf},
	} {
		modeltest.OK(t, c.law.Check())
		near.Check(t, fmt.Sprintf("%T%v at %v", c.law, c.law, c.x), c.law.LogDensity(c.x), c.want, 1e-11)
	}
}

func TestInvalidVectorLaws(t *testing.T) {
	for _, law := range []dist.Vector{
		dist.MultiNormal{}, dist.MultiNormal{Mean: centre[:2], Covariance: spread}, dist.MultiStudentT{Location: centre, Scale: spread},
		dist.Wishart{DegreesOfFreedom: 0.9, Scale: []float64{1, 0, 0, 1}}, dist.InvWishart{DegreesOfFreedom: 3, Scale: []float64{1, 2, 2, 1}},
		dist.Wishart{DegreesOfFreedom: 3, Scale: []float64{1, 0.5, 0, 1}}, dist.LKJCorr{Size: 2},
		dist.Dirichlet{Concentrations: []float64{1, 1, 1, 0}}, dist.Multinomial{Trials: 2, Probabilities: []float64{0.2, 0.2, 0.2, 0.2}},
		dist.EulerMultinomial{Trials: 2, Rates: []float64{1, 1, 1, -1}, Time: 1},
		dist.DirichletMultinomial{Trials: 2.5, Concentrations: []float64{1, 1, 1, 1}},
	} {
		x := []float64{1, 0, 0, 1}
		logDensity := law.LogDensity(x)
		law.Draw(x, random.New(1))
		if law.Check() == nil || !math.IsNaN(logDensity) || !math.IsNaN(x[0]) {
			t.Errorf("%T%v gives the density %v, the draw %v and the error %v", law, law, logDensity, x, law.Check())
		}
	}
}

func TestDrawsOfCounts(t *testing.T) {
	checks, rng := modeltest.NewChecks(t), random.New(1)
	for _, law := range []dist.Vector{
		dist.Multinomial{Trials: 4, Probabilities: []float64{0.2, 0.7, 0.1}},
		dist.EulerMultinomial{Trials: 4, Rates: shapes, Time: 0.2},
		dist.DirichletMultinomial{Trials: 4, Concentrations: shapes},
		dist.DirichletMultinomial{Trials: 4, Concentrations: []float64{1e-4, 2e-4, 3e-4}},
	} {
		x, counts, masses, total := make([]float64, 3), make([]float64, 125), make([]float64, 125), 0.0
		for range modeltest.Draws(20_000) {
			law.Draw(x, rng)
			counts[int(25*x[0]+5*x[1]+x[2])]++
		}
		for k := range masses {
			masses[k] = math.Exp(law.LogDensity([]float64{float64(k / 25), float64(k / 5 % 5), float64(k % 5)}))
			total += masses[k]
		}
		near.Check(t, "the total mass", total, 1, 1e-10)
		checks.Fit(fmt.Sprintf("%T%v", law, law), counts, masses)
	}
}

// Each case gives a function of a draw that is uniform under the law.
func TestDrawsOfVectorsAndMatrices(t *testing.T) {
	v := mat.NewVecDense(3, []float64{1, -2, 1.5})
	form := func(a mat.Matrix) float64 { return mat.Inner(v, a, v) }
	scale := mat.NewSymDense(3, spread)
	score := func(x []float64) float64 {
		return (mat.Dot(v, mat.NewVecDense(3, x)) - mat.Dot(v, mat.NewVecDense(3, centre))) / math.Sqrt(form(scale))
	}
	checks, rng := modeltest.NewChecks(t), random.New(2)
	for _, c := range []struct {
		law     dist.Vector
		size    int
		uniform func(x []float64) float64
	}{
		{dist.MultiNormal{Mean: centre, Covariance: spread}, 3, func(x []float64) float64 { return distuv.UnitNormal.CDF(score(x)) }},
		{dist.MultiStudentT{DegreesOfFreedom: 3, Location: centre, Scale: spread}, 3, func(x []float64) float64 {
			return distuv.StudentsT{Sigma: 1, Nu: 3}.CDF(score(x))
		}},
		{dist.Dirichlet{Concentrations: shapes}, 3, func(x []float64) float64 { return distuv.Beta{Alpha: 0.3, Beta: 7}.CDF(x[0]) }},
		{dist.Wishart{DegreesOfFreedom: 3.5, Scale: spread}, 9, func(x []float64) float64 {
			return distuv.ChiSquared{K: 3.5}.CDF(form(mat.NewDense(3, 3, x)) / form(scale))
		}},
		{dist.InvWishart{DegreesOfFreedom: 3.5, Scale: spread}, 9, func(x []float64) float64 {
			return distuv.ChiSquared{K: 3.5}.CDF(form(inverse(slices.Clone(x))) / form(inverse(spread)))
		}},
		{dist.LKJCorr{Size: 4, Shape: 0.7}, 16, func(x []float64) float64 { return distuv.Beta{Alpha: 1.7, Beta: 1.7}.CDF((1 + x[11]) / 2) }},
	} {
		x, counts := make([]float64, c.size), make([]float64, 20)
		for range modeltest.Draws(10_000) {
			c.law.Draw(x, rng)
			counts[int(20*c.uniform(x))]++
		}
		checks.Fit(fmt.Sprintf("%T", c.law), counts, slices.Repeat([]float64{1}, 20))
	}
}
