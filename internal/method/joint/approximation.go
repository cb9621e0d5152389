package joint

import (
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// An approximation is what a Density whitens by.
type approximation struct {
	sites     []whiten.Site
	reference whiten.Path
}

func clone(p whiten.Path) whiten.Path {
	copied := make(whiten.Path, len(p))
	for k, column := range p {
		copied[k] = bylane.Table(len(column)/Lanes, Lanes)
		copy(copied[k], column)
	}
	return copied
}

func copyLane(p, from whiten.Path, lane int) {
	for k, column := range p {
		bylane.Copy(column, from[k], lane, Lanes)
	}
}

// leastPrecision is that of a site. An innovation may have no other.
func leastPrecision(probe whiten.Probe) float64 {
	if probe.OfInnovation {
		return 0.05
	}
	return 0
}

// expansion returns each chain's own second-order expansion about its path, for a step of Newton's method.
func expansion(probes []whiten.Probe, path whiten.Path) approximation {
	a := approximation{reference: clone(path)}
	for _, probe := range probes {
		site := whiten.Site{Precision: slices.Clone(probe.Curvature), Shift: slices.Clone(probe.Slope)}
		for k, predictor := range probe.Predictor {
			site.Precision[k] = max(site.Precision[k], leastPrecision(probe))
			if site.Shift[k] += float64(site.Precision[k] * predictor); !kernel.IsFinite(site.Shift[k]) {
				site.Precision[k], site.Shift[k] = leastPrecision(probe), 0
			}
		}
		a.sites = append(a.sites, site)
	}
	return a
}

func cloneSites(sites []whiten.Site) (copied []whiten.Site) {
	for _, site := range sites {
		copied = append(copied, whiten.Site{Precision: slices.Clone(site.Precision), Shift: slices.Clone(site.Shift)})
	}
	return copied
}

// sharing gives every chain one lane's approximation, in place.
func (a approximation) sharing(lane int) approximation {
	columns := slices.Clone(a.reference)
	for _, site := range a.sites {
		columns = append(columns, site.Precision, site.Shift)
	}
	for _, column := range columns {
		for row := range slices.Chunk(column, Lanes) {
			kernel.Fill(row, row[lane])
		}
	}
	return a
}

// A regression fits each site, at each time, so that its slope is the least-squares line
// through the factor's slope at some draws. By Stein's lemma that matches the factor's
// mean gradient and Hessian, as a variational approximation does (Opper and Archambeau,
// 2009), with no second derivative. The reference path is the mean of the draws.
type regression struct {
	draws int
	sites []moments
	paths whiten.Path
}

// moments are each chain's sums of a predictor's distance d from origin, and of a slope g.
type moments struct {
	origin, d, dd, g, dg []float64
	leastPrecision       float64
}

func (r *regression) add(probes []whiten.Probe, path whiten.Path) {
	if r.draws++; r.draws == 1 {
		r.paths, r.sites = clone(path), nil
		for _, probe := range probes {
			table := func() []float64 { return make([]float64, len(probe.Predictor)) }
			r.sites = append(r.sites, moments{slices.Clone(probe.Predictor), table(), table(), table(), table(), leastPrecision(probe)})
		}
	} else {
		for k, column := range path {
			kernel.Map(kernel.OpAdd, r.paths[k], r.paths[k], column)
		}
	}
	for k, probe := range probes {
		m := r.sites[k]
		for j, predictor := range probe.Predictor {
			d, g := predictor-m.origin[j], probe.Slope[j]
			m.d[j], m.dd[j], m.g[j], m.dg[j] = m.d[j]+d, m.dd[j]+float64(d*d), m.g[j]+g, m.dg[j]+float64(d*g)
		}
	}
}

// refit fits an approximation to the draws of some lanes, and starts afresh. A site
// whose predictor did not vary keeps its precision.
func (r *regression) refit(a approximation, lanes []int) {
	draws, count := float64(r.draws), float64(r.draws*len(lanes))
	for k, m := range r.sites {
		site := a.sites[k]
		for row := 0; row < len(m.origin); row += Lanes {
			var d, dd, g, dg float64
			origin := m.origin[row+lanes[0]]
			for _, lane := range lanes {
				j, offset := row+lane, m.origin[row+lane]-origin
				d, g = d+m.d[j]+float64(draws*offset), g+m.g[j]
				dd += m.dd[j] + float64(offset*(float64(2*m.d[j])+float64(draws*offset)))
				dg += m.dg[j] + float64(offset*m.g[j])
			}
			precision := max((d*g/count-dg)/(dd-d*d/count), m.leastPrecision)
			if !kernel.IsFinite(precision) {
				precision = max(site.Precision[row], m.leastPrecision)
			}
			if shift := g/count + float64(precision*(origin+d/count)); kernel.IsFinite(shift) {
				kernel.Fill(site.Precision[row:][:Lanes], precision)
				kernel.Fill(site.Shift[row:][:Lanes], shift)
			}
		}
	}
	for k, sums := range r.paths {
		for row := 0; row < len(sums); row += Lanes {
			sum := 0.0
			for _, lane := range lanes {
				sum += sums[row+lane]
			}
			kernel.Fill(a.reference[k][row:][:Lanes], sum/count)
		}
	}
	r.draws = 0
}
