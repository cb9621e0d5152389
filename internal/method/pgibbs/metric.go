package pgibbs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A metric holds for each chain an upper triangular L such that the target is
// about a standard normal in u, where the block is L u. It comes from the
// target's curvature, as the spread of the draws is that of the whole posterior,
// not of one conditional.
type metric struct {
	*target
	prior extent
	d     int
	// factor has a row of lanes for each entry of L, and so has curvature for
	// each entry of minus the Hessian in u.
	factor, curvature []float64
	change, whitened  []float64
}

func newMetric(t *target, prior extent) *metric {
	d := len(t.Parameters)
	return &metric{t, prior, d, bylane.Table(d*d, t.lanes), bylane.Table(d*d, t.lanes), bylane.Table(d, t.lanes), bylane.Table(d, t.lanes)}
}

func (m *metric) entry(matrix []float64, i, j int) []float64 {
	return matrix[(i*m.d+j)*m.lanes:][:m.lanes]
}

// colour sets out to L u.
func (m *metric) colour(out, u []float64) {
	clear(out)
	for i := range m.d {
		for j := i; j < m.d; j++ {
			addProducts(out[i*m.lanes:], m.entry(m.factor, i, j), u[j*m.lanes:])
		}
	}
}

// whiten sets out to the transpose of L times a gradient.
func (m *metric) whiten(out, gradient []float64) {
	clear(out)
	for i := range m.d {
		for j := i; j < m.d; j++ {
			addProducts(out[j*m.lanes:], m.entry(m.factor, i, j), gradient[i*m.lanes:])
		}
	}
}

func addProducts(sums, a, b []float64) {
	sums, b = sums[:len(a)], b[:len(a)]
	for k := range a {
		sums[k] += float64(a[k] * b[k])
	}
}

func (m *metric) guess(deviations []float64) {
	clear(m.factor)
	for k, deviation := range deviations {
		i := k / m.lanes
		if limit := m.prior.spread[m.Parameters[i]]; !(deviation > 0 && deviation < limit) {
			deviation = limit
		}
		m.entry(m.factor, i, i)[k%m.lanes] = deviation
	}
}

// share gives the chains of each group the factor of its first.
func (m *metric) share(width int) {
	for group := range slices.Chunk(m.factor, width) {
		kernel.Fill(group, group[0])
	}
}

// fit measures the curvature, and refits the factor that each run of width lanes
// shares. The old one counts for so many measurements.
func (m *metric) fit(width, weight int) {
	m.measure()
	for first := 0; first < m.lanes; first += width {
		old := mat.NewTriDense(m.d, mat.Upper, nil)
		for i := range m.d {
			for j := i; j < m.d; j++ {
				old.SetTri(i, j, m.entry(m.factor, i, j)[first])
			}
		}
		precision := m.precision(old, first, width)
		precision.ScaleSym(1/float64(weight+1), precision)
		for i := range m.d {
			precision.SetSym(i, i, precision.At(i, i)+float64(weight)/float64(weight+1))
		}
		var cholesky mat.Cholesky
		var inverse, fitted mat.TriDense
		if !cholesky.Factorize(precision) || inverse.InverseTri(cholesky.RawU()) != nil {
			continue
		}
		fitted.MulTri(old, &inverse)
		for i := range m.d {
			for j := i; j < m.d; j++ {
				kernel.Fill(m.entry(m.factor, i, j)[first:][:width], fitted.At(i, j))
			}
		}
	}
}

// measure takes differences of the gradient along each column of L.
func (m *metric) measure() {
	const step = 0.25
	for j := range m.d {
		clear(m.whitened)
		kernel.Fill(m.whitened[j*m.lanes:][:m.lanes], step)
		m.colour(m.change, m.whitened)
		for k, change := range m.change {
			m.proposed.at[k] = m.current.at[k] + change
		}
		m.evaluate()
		for k := range m.change {
			// Outside the target's support a gradient means nothing.
			m.change[k] = (m.current.gradient[k]-m.proposed.gradient[k])/step + 0*m.proposed.logDensity[k%m.lanes]
		}
		m.whiten(m.curvature[j*len(m.change):][:len(m.change)], m.change)
	}
}

// One fit may stretch a direction by 10, or shrink it by 1000.
const leastCurvature, mostCurvature = 1e-2, 1e6

// precision returns the lanes' mean curvature, made positive definite. A little
// of the prior's is added, which bounds a step where the target is flat.
func (m *metric) precision(factor *mat.TriDense, first, width int) *mat.SymDense {
	mean := mat.NewSymDense(m.d, nil)
	for i := range m.d {
		for j := range i + 1 {
			mean.SetSym(i, j, m.meanCurvature(i, j, first, width))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	precision := mat.NewSymDense(m.d, nil)
	if !eigen.Factorize(mean, true) {
		return precision
	}
	eigen.VectorsTo(&vectors)
	for k, value := range eigen.RawValues() {
		precision.SymRankOne(precision, min(max(math.Abs(value), leastCurvature), mostCurvature), vectors.ColView(k))
	}
	for i, row := range m.Parameters {
		spread, distance := m.prior.spread[row], m.current.at[i*m.lanes+first]-m.prior.centre[row]
		precision.SymRankOne(precision, 0.1/(spread*spread+distance*distance), mat.NewVecDense(m.d, mat.Row(nil, i, factor)))
	}
	return precision
}

// meanCurvature leaves out the lanes whose step left the support. If all did, the step was too long.
func (m *metric) meanCurvature(i, j, first, width int) float64 {
	var sum, count float64
	for lane := first; lane < first+width; lane++ {
		if value := (m.entry(m.curvature, i, j)[lane] + m.entry(m.curvature, j, i)[lane]) / 2; value-value == 0 {
			sum, count = sum+value, count+1
		}
	}
	switch {
	case count > 0:
		return sum / count
	case i == j:
		return 1 / leastCurvature
	}
	return 0
}

// An extent is the median of each parameter's prior, and a robust standard deviation.
type extent struct{ centre, spread []float64 }

func extentOf(prior ssm.Prior) (e extent) {
	const rounds, interquartile = 16, 1.35
	rng, free := random.NewLanes(initial.Lanes, random.Key{}), bylane.Table(prior.Dimension(), initial.Lanes)
	draws := make([][]float64, prior.Dimension())
	for range rounds {
		prior.Draw(free, rng)
		for k, value := range free {
			if value-value == 0 {
				draws[k/initial.Lanes] = append(draws[k/initial.Lanes], value)
			}
		}
	}
	for _, values := range draws {
		centre, spread := 0., 1.
		if slices.Sort(values); len(values) > 0 && values[len(values)*3/4] > values[len(values)/4] {
			centre, spread = values[len(values)/2], (values[len(values)*3/4]-values[len(values)/4])/interquartile
		}
		e.centre, e.spread = append(e.centre, centre), append(e.spread, spread)
	}
	return e
}
