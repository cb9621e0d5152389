package student

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Fitter holds the room for fits. The zero value is ready, and serves one goroutine.
type Fitter struct{ columns, roots []float64 }

// Single returns one component with the sample's mean and covariance, and tails a
// little heavier than the normal's.
func (f *Fitter) Single(s Sample) *Mixture {
	m := &Mixture{Freedom: float64(10 + 4*len(s.Points[0]))}
	f.add(m, 1, s.Points, s.Weights)
	return m
}

// Blend returns one component with the sample's mean. Its scale matrix is a share of the
// sample's covariance, and for the rest that of old's first component times scale^2, so it is
// positive definite however few the points. Ratio is the root mean square length, under the
// new matrix, of a step of unit length under old's.
func (f *Fitter) Blend(s Sample, share float64, old *Mixture, scale float64) (m *Mixture, ratio float64) {
	d, sum := len(s.Points[0]), kernel.Sum(s.Weights)
	mean, z := make([]float64, d), make([]float64, d)
	for k, point := range s.Points {
		floats.AddScaled(mean, s.Weights[k]/sum, point)
	}
	// The 2 d points at sqrt(d) times each column of a factor, on either side, have its covariance.
	points, weights := slices.Clone(s.Points), floats.ScaleTo(make([]float64, len(s.Points)), share/sum, s.Weights)
	reach := scale * math.Sqrt(float64(d))
	for k := range 2 * d {
		point := make([]float64, d)
		clear(z)
		z[k/2] = reach * float64(1-2*(k%2))
		old.Components[0].place(point, mean, z)
		points, weights = append(points, point), append(weights, (1-share)/float64(2*d))
	}
	m = &Mixture{Freedom: old.Freedom}
	f.add(m, 1, points, weights)
	for _, point := range points[len(s.Points):] {
		ratio += m.Components[0].distance(z, point) / float64(2*d)
	}
	return m, math.Sqrt(ratio) / reach
}

// add gives m a component with the moments of the points. It factors the points
// themselves, by Gram-Schmidt: their covariance would lose a ridge that is 1e8
// times as long as it is wide, which one row of data makes of a vague prior.
func (f *Fitter) add(m *Mixture, weight float64, points [][]float64, weights []float64) {
	d, n, sum := len(points[0]), len(points), kernel.Sum(weights)
	f.columns, f.roots = slices.Grow(f.columns[:0], d*n)[:d*n], slices.Grow(f.roots[:0], n)[:n]
	for k, w := range weights {
		f.roots[k] = math.Sqrt(w / sum)
	}
	c := component{Weight: weight, Centre: make([]float64, d), Factor: make([][]float64, d)}
	origin := points[floats.MaxIdx(weights)]
	for i := range d {
		column, row := f.columns[i*n:][:n], make([]float64, i+1)
		for k, point := range points {
			column[k] = (point[i] - origin[i]) * f.roots[k]
		}
		c.Centre[i] = origin[i] + removeAlong(column, f.roots)
		for j := range i {
			row[j] = removeAlong(column, f.columns[j*n:][:n])
		}
		// Points that coincide still get a width that rounding can tell from zero.
		const leastRelative, least, most = 1e-15, 1e-150, 1e150
		row[i] = math.Sqrt(floats.Dot(column, column))
		if !(row[i] < most) {
			row[i] = most
		}
		row[i] = max(row[i], leastRelative*math.Abs(c.Centre[i]), least)
		floats.Scale(1/row[i], column)
		c.Factor[i] = row
	}
	m.include(c)
}

// removeAlong takes from column its part along a unit vector, and returns that part's length.
func removeAlong(column, unit []float64) float64 {
	length := floats.Dot(column, unit)
	floats.AddScaled(column, -length, unit)
	return length
}

// Refine looks for a mixture that describes s better than single does, for a
// sample that is skewed, curved, heavy-tailed or in several clusters. It splits
// every component in two for as long as that raises the density of other points,
// and ctx is not cancelled.
func (f *Fitter) Refine(ctx context.Context, single *Mixture, s, other Sample) *Mixture {
	const worthwhile = 0.03 // in mean log density
	d := len(s.Points[0])
	count := min(1024+8*d*d, len(s.Points))
	points, unseen := s.thinned(count), other.thinned(count)
	best, bestScore := single, single.score(unseen)
	m, lastScore := f.improve(ctx, &Mixture{Freedom: float64(4 + d), Components: single.Components}, points, 4), math.Inf(-1)
	for ctx.Err() == nil {
		score := m.score(unseen)
		if score > bestScore+worthwhile {
			best, bestScore = m, score
		}
		// Two halves of a ring, or of a grid of modes, may be no better than the whole.
		gains := score > lastScore+worthwhile || len(m.Components) == 2 && score > lastScore
		if !gains || 2*len(m.Components) > MostComponents {
			break
		}
		m, lastScore = f.improve(ctx, f.split(m, points), points, 6), score
	}
	return best
}

// Guarded returns m with a small, wide component around all of the sample. A chain
// sticks wherever the target has a tail that the sample was too small to show.
func (f *Fitter) Guarded(m *Mixture, s Sample) *Mixture {
	const share, widening = 0.1, 3
	whole := &Mixture{Freedom: m.Freedom}
	f.add(whole, 1, s.Points, s.Weights)
	return whole.Widened(widening).With(m, 1-share)
}

func (m *Mixture) score(points [][]float64) (mean float64) {
	scratch := make([]float64, len(points[0]))
	for _, point := range points {
		mean += m.LogDensity(point, scratch) / float64(len(points))
	}
	return mean
}

// assign returns each component's share of each point, and those shares with
// outlying points discounted.
func (m *Mixture) assign(points [][]float64) (shares, discounted [][]float64) {
	for range m.Components {
		shares, discounted = append(shares, make([]float64, len(points))), append(discounted, make([]float64, len(points)))
	}
	var in membership
	scratch := make([]float64, len(points[0]))
	for i, point := range points {
		if logDensity := m.locate(&in, point, scratch); !(logDensity > math.Inf(-1)) {
			continue
		}
		for k := range m.Components {
			shares[k][i], discounted[k][i] = in.shares[k], in.shares[k]/(m.Freedom+in.distances[k])
		}
	}
	return shares, discounted
}

// refit returns the mixture with a component for each row of weights that has
// enough points to shape one, or m itself if none has.
func (f *Fitter) refit(m *Mixture, points, shares, weights [][]float64) *Mixture {
	counts, fewest := make([]float64, len(shares)), float64(2*len(points[0])+4)
	for k := range shares {
		if count := kernel.Sum(shares[k]); count >= fewest {
			counts[k] = count
		}
	}
	fitted := &Mixture{Freedom: m.Freedom}
	for k, count := range counts {
		if count > 0 {
			f.add(fitted, count/kernel.Sum(counts), points, weights[k])
		}
	}
	if fitted.Components == nil {
		return m
	}
	return fitted
}

// improve takes steps of expectation-maximisation (Peel and McLachlan, 2000).
func (f *Fitter) improve(ctx context.Context, m *Mixture, points [][]float64, steps int) *Mixture {
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		shares, discounted := m.assign(points)
		m = f.refit(m, points, shares, discounted)
	}
	return m
}

// split cuts each component in two, across the axis along which it looks most like two.
func (f *Fitter) split(m *Mixture, points [][]float64) *Mixture {
	shares, _ := m.assign(points)
	for k, below := range shares {
		axis, cut := mostDivided(points, below, m.Components[k].Centre)
		above := make([]float64, len(points))
		for i, point := range points {
			if point[axis] > cut {
				above[i], below[i] = below[i], 0
			}
		}
		shares = append(shares, above)
	}
	return f.refit(m, points, shares, shares)
}

// mostDivided returns the axis with the highest (skewness^2 + 1) / kurtosis, which
// is 1 for two distant clusters of any sizes, and the mean along it.
func mostDivided(points [][]float64, weights, centre []float64) (axis int, cut float64) {
	sum, highest := kernel.Sum(weights), 0.
	for j, mean := range centre {
		for i, point := range points {
			mean += float64(weights[i] / sum * (point[j] - centre[j]))
		}
		var second, third, fourth float64
		for i, point := range points {
			gap := point[j] - mean
			square := float64(weights[i] / sum * gap * gap)
			second, third, fourth = second+square, third+float64(square*gap), fourth+float64(square*gap*gap)
		}
		if divided := (third*third/second + float64(second*second)) / fourth; divided > highest {
			axis, cut, highest = j, mean, divided
		}
	}
	return axis, cut
}
