package adapt

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// A window holds each chain's moments since the covariance was last fitted.
type window struct{ Lanes []moments }

type moments struct {
	Count, Moves float64
	// Scatter is the lower triangle of the summed products about Mean.
	Last, Mean, Scatter []float64
}

func newWindow(d, lanes int) window {
	w := window{make([]moments, lanes)}
	for lane := range w.Lanes {
		w.Lanes[lane] = moments{Last: make([]float64, d), Mean: make([]float64, d), Scatter: make([]float64, d*d)}
	}
	return w
}

func (w window) fits(d, lanes int) bool {
	return len(w.Lanes) == lanes && !slices.ContainsFunc(w.Lanes, func(m moments) bool {
		return len(m.Last) != d || len(m.Mean) != d || len(m.Scatter) != d*d
	})
}

// add is Welford's update. It overwrites point.
func (m *moments) add(point []float64) {
	if m.Count > 0 && !slices.Equal(point, m.Last) {
		m.Moves++
	}
	copy(m.Last, point)
	m.Count++
	for i := range point {
		point[i] -= m.Mean[i]
		m.Mean[i] += point[i] / m.Count
	}
	addOuter(m.Scatter, (m.Count-1)/m.Count, point)
}

func addOuter(lower []float64, weight float64, v []float64) {
	for i := range v {
		addScaled(lower[i*len(v):][:i+1], weight*v[i], v)
	}
}

func (m *moments) variance(i int) float64 { return m.Scatter[i*len(m.Mean)+i] / m.Count }

type scratch struct{ point, middle, typical, covariance []float64 }

func newScratch(d int) scratch {
	return scratch{make([]float64, d), make([]float64, d), make([]float64, d), make([]float64, d*d)}
}

func (w window) median(of func(*moments) float64) float64 {
	var values [kernel.Width]float64
	for lane := range w.Lanes {
		values[lane] = of(&w.Lanes[lane])
	}
	slices.Sort(values[:len(w.Lanes)])
	return values[len(w.Lanes)/2]
}

// pool writes the chains' covariance to s and their mean to centre, and returns
// the number of moves behind them. A chain that travels far more than the
// others is left out. One that sits far from them gives only its own spread.
func (w window) pool(s *scratch, centre []float64) (moves float64) {
	const strayVariances = 36
	for i := range s.middle {
		s.middle[i] = w.median(func(m *moments) float64 { return m.Mean[i] })
		s.typical[i] = w.median(func(m *moments) float64 { return m.variance(i) })
	}
	clear(s.covariance)
	clear(centre)
	var count, near float64
	for lane := range w.Lanes {
		m, travels, far := &w.Lanes[lane], false, false
		for i, typical := range s.typical {
			s.point[i] = m.Mean[i] - s.middle[i]
			travels = travels || !(m.variance(i) <= strayVariances*typical)
			far = far || s.point[i]*s.point[i] > strayVariances*typical
		}
		if travels {
			continue
		}
		count, moves = count+m.Count, moves+m.Moves
		addScaled(s.covariance, 1, m.Scatter)
		if !far {
			near += m.Count
			addOuter(s.covariance, m.Count, s.point)
			addScaled(centre, m.Count, s.point)
		}
	}
	addOuter(s.covariance, -1/max(near, 1), centre)
	for i := range centre {
		centre[i] = s.middle[i] + centre[i]/max(near, 1)
	}
	for k := range s.covariance {
		s.covariance[k] /= max(count, 1)
	}
	return moves
}

// refit ends a window. Its covariance is blended with the one that the present
// steps imply, which keeps it positive definite after few moves or none.
func (g *group) refit(s *scratch) {
	d := len(g.Centre)
	moves := g.Window.pool(s, g.Centre)
	for lane := range g.Window.Lanes {
		m := &g.Window.Lanes[lane]
		m.Count, m.Moves = 0, 0
		clear(m.Mean)
		clear(m.Scatter)
	}
	share := moves / (moves + g.Moves/4 + float64(2+d*d/2))
	implied := g.Size.Value / idealSize(d)
	for i := range d {
		for j := range i + 1 {
			old := implied * implied * dot(g.Factor[i*d:][:j+1], g.Factor[j*d:])
			s.covariance[i*d+j] = float64(share*s.covariance[i*d+j]) + float64((1-share)*old)
		}
	}
	if !cholesky(s.covariance, d) {
		return
	}
	// Steps keep their mean squared length under the new covariance, and so their acceptance.
	squares := 0.
	for j := range d {
		for i := range d {
			s.point[i] = g.Factor[i*d+j]
		}
		squares += whiten(s.point, s.covariance)
	}
	copy(g.Factor, s.covariance)
	g.Moves = moves
	g.Size = tuner{Value: g.Size.Value * math.Sqrt(squares/float64(d)), Crossings: min(g.Size.Crossings, 4)}
}

func dot(a, b []float64) (sum float64) {
	for k, value := range a {
		sum += float64(value * b[k])
	}
	return sum
}

// cholesky factors a lower triangle in place, and says whether it could. Unlike
// a library's, it rounds alike on every CPU, as draws depend on it.
func cholesky(a []float64, d int) bool {
	for i := range d {
		row := a[i*d:][:i+1]
		for j := range i {
			row[j] = (row[j] - dot(row[:j], a[j*d:])) / a[j*d+j]
		}
		pivot := row[i] - dot(row[:i], row)
		if !(pivot > 0 && pivot < math.Inf(1)) {
			return false
		}
		row[i] = math.Sqrt(pivot)
	}
	return true
}

// whiten solves factor * z = v in place, and returns the squared length of z.
func whiten(v, factor []float64) float64 {
	d := len(v)
	for i := range v {
		v[i] = (v[i] - dot(v[:i], factor[i*d:])) / factor[i*d+i]
	}
	return dot(v, v)
}
