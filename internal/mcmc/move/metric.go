package move

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// A metric is a matrix L such that the target is about a standard normal in z, where
// x = L z; the inverse mass matrix is L L'. L is lower triangular in the dense
// coordinates, which come first, and diagonal in the rest. A group's lanes share it.
//
// L L' is the geometric mean of cov(x) and the inverse of cov(gradient), as in nutpie:
// on the diagonal, sqrt(var(x) / var(gradient)). For a normal target that is exact
// from very few draws. Both covariances are taken from the differences between the two
// ends of trajectories. These need no centre, so they are right for chains in separate
// modes, and for a conditional whose centre shifts from one iteration to the next.
type metric struct {
	dense, lanes int
	// rows and columns each hold the dense part's triangle, and diagonal the rest.
	rows, columns, diagonal []float64
	// drifted and kicked hold diagonal times the step sizes that were last used.
	drifted, kicked scaling

	// A window sums the weighted products of differences, of z and of the gradient in z.
	positions, gradients products
	// pairs sums the trajectories' acceptance probabilities.
	pairs []float64

	// dz and dg hold the last trajectory's differences.
	dz, dg, table, row, weights []float64
}

// A scaling is a table times a row, by.
type scaling struct{ table, by []float64 }

// products holds the squares of all coordinates, and by rows the triangle of the dense ones' products.
type products struct{ squares, triangle []float64 }

func triangle(rows int) int { return rows * (rows + 1) / 2 }

func newMetric(dimension, dense, lanes int) *metric {
	table := func(rows int) []float64 { return bylane.Table(rows, lanes) }
	m := &metric{
		dense: dense, lanes: lanes, rows: table(triangle(dense)), columns: table(triangle(dense)), diagonal: table(dimension - dense),
		drifted: scaling{table(dimension - dense), table(1)}, kicked: scaling{table(dimension - dense), table(1)}, pairs: table(1),
		positions: products{table(dimension), table(triangle(dense))}, gradients: products{table(dimension), table(triangle(dense))},
		dz: table(dimension), dg: table(dimension), table: table(dimension), row: table(1), weights: table(1),
	}
	m.guess(m.table, 1)
	return m
}

// at returns one row of a table.
func (m *metric) at(table []float64, i int) []float64 { return table[i*m.lanes:][:m.lanes] }

// column returns column j of the dense part, from the diagonal down.
func (m *metric) column(j int) []float64 {
	return m.columns[(triangle(m.dense)-triangle(m.dense-j))*m.lanes:][:(m.dense-j)*m.lanes]
}

// set gives an entry of the dense part to width lanes, from the first.
func (m *metric) set(i, j, first, width int, value float64) {
	kernel.Fill(m.at(m.rows, triangle(i)+j)[first:][:width], value)
	kernel.Fill(m.at(m.column(j), i-j)[first:][:width], value)
}

// variance returns one lane's entry i on the diagonal of L L', for a dense coordinate.
func (m *metric) variance(i, lane int) (total float64) {
	for j := range i + 1 {
		total += square(m.at(m.rows, triangle(i)+j)[lane])
	}
	return total
}

// guess makes L diagonal, with the deviations of the first of each width lanes.
func (m *metric) guess(deviations []float64, width int) {
	clear(m.rows)
	clear(m.columns)
	for k := 0; k < len(deviations); k += width {
		i, deviation := k/m.lanes, deviations[k]
		if !(deviation > 0 && kernel.IsFinite(deviation)) {
			deviation = 1
		}
		if i < m.dense {
			m.set(i, i, k%m.lanes, width, deviation)
		} else {
			kernel.Fill(m.diagonal[k-m.dense*m.lanes:][:width], deviation)
		}
	}
	m.forget()
}

// share gives width lanes the L of the one with the median determinant.
func (m *metric) share(first, width int) {
	logs := make([]float64, width)
	for j := range logs {
		for i := range m.dense {
			logs[j] += kernel.Log(m.column(i)[first+j])
		}
	}
	typical := first + max(slices.Index(logs, median(slices.Clone(logs))), 0)
	for _, table := range [][]float64{m.rows, m.columns, m.diagonal} {
		for row := range slices.Chunk(table, m.lanes) {
			kernel.Fill(row[first:][:width], row[typical])
		}
	}
}

// forget begins a window.
func (m *metric) forget() {
	for _, table := range m.window() {
		clear(table)
	}
	m.changed()
}

func (m *metric) changed() {
	kernel.Fill(m.drifted.by, math.NaN())
	kernel.Fill(m.kicked.by, math.NaN())
}

func (m *metric) window() [][]float64 {
	return [][]float64{m.pairs, m.positions.squares, m.positions.triangle, m.gradients.squares, m.gradients.triangle}
}

// drift adds steps L momentum to x.
func (m *metric) drift(x, momentum, steps []float64) {
	for j := range m.dense {
		addScaled(x[j*m.lanes:m.dense*m.lanes], m.column(j), m.times(m.at(momentum, j), steps))
	}
	m.addDiagonal(x, momentum, steps, m.drifted)
}

// kick adds steps L' gradient to the momentum.
func (m *metric) kick(momentum, gradient, steps []float64) {
	for i := range m.dense {
		addScaled(momentum[:(i+1)*m.lanes], m.rows[triangle(i)*m.lanes:], m.times(m.at(gradient, i), steps))
	}
	m.addDiagonal(momentum, gradient, steps, m.kicked)
}

// times returns the product of two rows, which lasts until the next call.
func (m *metric) times(a, b []float64) []float64 {
	row, b := m.row[:len(a)], b[:len(a)]
	for lane, value := range a {
		row[lane] = value * b[lane]
	}
	return row
}

func (m *metric) addDiagonal(out, values, steps []float64, scaled scaling) {
	if len(m.diagonal) == 0 {
		return
	}
	if !slices.Equal(steps, scaled.by) {
		copy(scaled.by, steps)
		clear(scaled.table)
		addScaled(scaled.table, m.diagonal, steps)
	}
	out, values = out[m.dense*m.lanes:], values[m.dense*m.lanes:]
	if m.lanes > 1 {
		kernel.Map(kernel.OpMulAdd, out, scaled.table, values, out)
		return
	}
	for k, scale := range scaled.table { // in one lane the kernels would run past the end
		out[k] += float64(scale * values[k])
	}
}

// whiten solves L z = v in place.
func (m *metric) whiten(v []float64) {
	for j := range m.dense {
		column, z := m.column(j), m.at(v, j)
		for lane := range z {
			z[lane] /= column[lane]
			m.row[lane] = -z[lane]
		}
		addScaled(v[(j+1)*m.lanes:m.dense*m.lanes], column[m.lanes:], m.row)
	}
	rest := v[m.dense*m.lanes:]
	for k, scale := range m.diagonal {
		rest[k] /= scale
	}
}

// addSquares adds each lane's sum of squares to a row.
func (m *metric) addSquares(sums, table []float64) {
	kernel.Map(kernel.OpMul, m.table, table, table)
	addRows(sums, m.table)
}

// observe adds to the window a trajectory's ends, weighted by the chance of accepting it.
func (m *metric) observe(from, to Point, acceptances []float64) {
	kernel.Map(kernel.OpSub, m.dz, to.X, from.X)
	m.whiten(m.dz)
	kernel.Map(kernel.OpSub, m.table, to.Gradient, from.Gradient)
	clear(m.dg)
	kernel.Fill(m.weights, 1)
	m.kick(m.dg, m.table, m.weights)

	// Independent standard normal draws have |dz|^2 + |dg|^2 of about 4 d. A chain
	// that is far out in a tail counts for no more than a few of those.
	mostSize := float64(8*len(m.dz)/m.lanes + 16)
	clear(m.weights)
	m.addSquares(m.weights, m.dz)
	m.addSquares(m.weights, m.dg)
	for lane, size := range m.weights {
		if !kernel.IsFinite(size) {
			m.weights[lane] = 0
			clearLane(m.dz, lane, m.lanes)
			clearLane(m.dg, lane, m.lanes)
			continue
		}
		m.weights[lane] = acceptances[lane] * min(1, mostSize/size)
		m.pairs[lane] += acceptances[lane]
	}
	m.addProducts(m.positions, m.dz)
	m.addProducts(m.gradients, m.dg)
}

func (m *metric) addProducts(sums products, v []float64) {
	kernel.Map(kernel.OpMul, m.table, v, v)
	addScaled(sums.squares, m.table, m.weights)
	for i := range m.dense {
		addScaled(sums.triangle[triangle(i)*m.lanes:triangle(i+1)*m.lanes], v, m.times(m.at(v, i), m.weights))
	}
}

// refit fits one group's L to the window. It returns the factor by which the step
// size may grow: the leapfrog scheme's error goes by the sum of (step / scale)^4.
func (m *metric) refit(first, width int) (stepFactor float64) {
	pooled := func(table []float64, i int) float64 { return kernel.Sum(m.at(table, i)[first:][:width]) }
	pairs, dimension := pooled(m.pairs, 0), len(m.dz)/m.lanes
	// Where the log density is nearly linear the gradient tells of no scale, so growth is bounded by the evidence.
	leastScale, mostScale := 1e-10, min(1+square(pairs)/2, 30)
	scales, stiffness := make([]float64, dimension), 0.
	for i := range scales {
		scales[i] = 1
		if ratio := pooled(m.positions.squares, i) / pooled(m.gradients.squares, i); ratio > 0 {
			trust := pairs / (pairs + 1)
			scales[i] = clamp(kernel.Exp(trust/4*kernel.Log(ratio)), leastScale, mostScale)
		}
		stiffness += 1 / square(square(scales[i])) / float64(dimension)
	}
	for j, scale := range scales {
		if j >= m.dense {
			group := m.at(m.diagonal, j-m.dense)[first:][:width]
			kernel.Fill(group, group[0]*scale)
		}
		for i := j; i < m.dense; i++ {
			m.set(i, j, first, width, m.at(m.column(j), i-j)[first]*scale)
		}
	}
	if m.dense > 1 && pairs > max(3, float64(m.dense)/3) {
		m.refitCorrelations(first, width, scales, pairs)
	}
	return math.Sqrt(math.Sqrt(stiffness))
}

// refitCorrelations fits to the dense part what the scales have left.
func (m *metric) refitCorrelations(first, width int, scales []float64, pairs float64) {
	d := m.dense
	factor, positions, gradients := mat.NewTriDense(d, mat.Lower, nil), mat.NewSymDense(d, nil), mat.NewSymDense(d, nil)
	for i := range d {
		for j := range i + 1 {
			k := (triangle(i)+j)*m.lanes + first
			factor.SetTri(i, j, m.rows[k])
			positions.SetSym(i, j, kernel.Sum(m.positions.triangle[k:][:width])/(scales[i]*scales[j]))
			gradients.SetSym(i, j, kernel.Sum(m.gradients.triangle[k:][:width])*(scales[i]*scales[j]))
		}
		// A ridge on both leaves L as it was in the directions that few pairs have shown.
		ridge := float64(0.05 * float64(d) / pairs * max(positions.At(i, i), gradients.At(i, i)))
		positions.SetSym(i, i, positions.At(i, i)+ridge)
		gradients.SetSym(i, i, gradients.At(i, i)+ridge)
	}
	root := geometricMean(positions, gradients)
	if root == nil {
		return
	}
	factor.MulTri(factor, root)
	for i := range d {
		for j := range i + 1 {
			m.set(i, j, first, width, factor.At(i, j))
		}
	}
}

// geometricMean returns the lower Cholesky factor of the S for which S b S = a, or nil
// if it cannot be found. With b = R' R, that is S = inv(R) sqrt(R a R') inv(R)'.
func geometricMean(a, b *mat.SymDense) *mat.TriDense {
	var (
		cholesky       mat.Cholesky
		eigen          mat.EigenSym
		inverse, lower mat.TriDense
		inner, root    mat.Dense
		mean           mat.SymDense
	)
	if !kernel.IsFinite(mat.Trace(a)+mat.Trace(b)) || !cholesky.Factorize(b) || inverse.InverseTri(cholesky.RawU()) != nil {
		return nil
	}
	d := a.SymmetricDim()
	inner.Product(cholesky.RawU(), a, cholesky.RawU().T())
	if !eigen.Factorize(mat.NewSymDense(d, inner.RawMatrix().Data), true) || !(eigen.RawValues()[0] > 0) {
		return nil
	}
	eigen.VectorsTo(&root)
	root.Apply(func(_, j int, value float64) float64 { return value * math.Sqrt(math.Sqrt(eigen.RawValues()[j])) }, &root)
	root.Mul(&inverse, &root)
	mean.SymOuterK(1, &root)
	if !cholesky.Factorize(&mean) {
		return nil
	}
	cholesky.LTo(&lower)
	return &lower
}

func clearLane(table []float64, lane, lanes int) {
	for k := lane; k < len(table); k += lanes {
		table[k] = 0
	}
}
