package joint

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// observeEffects adds the chains' points, which have that gradient, to a regression for the effects' site.
func (p *pilot) observeEffects(r *regression, gradient []float64) {
	if p.Effects > 0 {
		r.add([]whiten.Probe{p.density.ProbeEffects(p.x, gradient)}, nil)
	}
}

// refitEffects fits that site to what some lanes have observed. The chains must then be placed.
func (p *pilot) refitEffects(r *regression, lanes []int) {
	if r.draws == 0 {
		return
	}
	if p.coordinates.Effects.Precision == nil {
		p.coordinates.Effects = whiten.Site{Precision: bylane.Table(p.Effects, Lanes), Shift: bylane.Table(p.Effects, Lanes)}
	}
	r.refit(approximation{sites: []whiten.Site{p.coordinates.Effects}}, lanes)
	p.recentre(p.coordinates)
}

// A cloud holds draws of the shared parameters' free values, and the slopes of the log density there.
type cloud struct{ values, slopes [][]float64 }

func (c *cloud) add(x, gradient []float64, rows int) {
	c.values, c.slopes = append(c.values, slices.Clone(x[:rows*Lanes])), append(c.slopes, slices.Clone(gradient[:rows*Lanes]))
}

// row returns one parameter's draws in some lanes.
func (c *cloud) row(k int, lanes []int) (values, slopes []float64) {
	for j := range c.values {
		for _, lane := range lanes {
			values, slopes = append(values, c.values[j][k*Lanes+lane]), append(slopes, c.slopes[j][k*Lanes+lane])
		}
	}
	return values, slopes
}

// bend gives a Bend to each bounded parameter that one suits. The chains must then be placed.
func (p *pilot) bend(c *cloud, lanes []int) {
	for k, bounds := range p.Bounds {
		if bounds == 0 {
			continue
		}
		values, slopes := c.row(k, lanes)
		side := 1.0
		if bounds == 2 && median(values) > 0 {
			side = -1
		}
		if knee, rate, suits := fitBend(values, slopes, side); suits {
			p.coordinates.Bends = append(p.coordinates.Bends, whiten.Bend{Row: k, Knee: knee, Rate: rate})
		}
	}
	p.recentre(p.coordinates)
}

// fitBend puts the knee near the sd of exp(side u), and keeps the unit of u at its median. It judges a
// coordinate by its variance times its mean squared slope, which is least for a normal. A tie goes to the
// bend, as few draws may miss a tail. The sums are written out, so that they are the same on every CPU.
func fitBend(values, slopes []float64, side float64) (knee, rate float64, suits bool) {
	const kneeInSDs, tie, narrow = 0.7, 1.1, 0.08
	middle := side * median(values)
	relative := make([]float64, len(values))
	for j, u := range values {
		relative[j] = kernel.Exp(float64(side*u) - middle)
	}
	width := kneeInSDs * math.Sqrt(variance(relative))
	// stretch is dx/du, at a rate of 1, where the softplus is s.
	stretch := func(s float64) float64 { return s / -kernel.Expm1(-s) }
	bent, plain, squares := make([]float64, len(values)), 0.0, 0.0
	for j, value := range relative {
		s := value / width
		bent[j] = s + kernel.Log(-kernel.Expm1(-s))
		slope := (float64(side*slopes[j])-1)/stretch(s) + kernel.Exp(-s)
		plain, squares = plain+float64(slopes[j]*slopes[j]), squares+float64(slope*slope)
	}
	return middle + kernel.Log(width), side * stretch(1/width), width > narrow && variance(bent)*squares < tie*variance(values)*plain
}

func variance(values []float64) (squares float64) {
	mean, count := 0.0, float64(len(values))
	for _, value := range values {
		mean += value / count
	}
	for _, value := range values {
		squares += float64((value - mean) * (value - mean))
	}
	return squares / count
}
