// Package grid integrates one continuous state on a grid of points (Kitagawa, 1987). It works
// in logarithms, so no mode is ever lost, and it checks itself against a coarser grid.
// It costs the square of the points at each time, and so serves where particles fail.
package grid

import (
	"context"
	"fmt"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A Kernel gives the densities of a model whose one state ranges over all real numbers. It serves one goroutine.
type Kernel interface {
	// Transition writes log m_t(from[k], to[k]), and Potential log g_t(x[k]).
	Transition(t int, from, to ssm.States[float64], out []float64)
	Potential(t int, x ssm.States[float64], out []float64)
	// Repeats reports whether the transition at time t is that of the time before.
	Repeats(t int) bool
}

// A Model can say whether it suits a grid.
type Model interface {
	ssm.Model[float64]
	// Kernel returns nil if it does not.
	Kernel() Kernel
}

const (
	fewestPoints, mostPoints = 128, 2400
	// usualPoints are so often needed that no grid is tried unless they can be afforded.
	usualPoints = 400
	// tolerance bounds the error of the log-likelihood, and of means and sds in units of the sd.
	tolerance = 0.01
)

// An Effort bounds the pairs of points at all times, over all the grids that are tried.
type Effort float64

const (
	// Slight is about the work of a run that goes well, and Great is for where one does not.
	Slight Effort = 3e8
	Great  Effort = 2e9
)

// Solve returns the filter of a model with no unknown parameters, or nil if it does not suit a grid, or
// none is fine enough. Unless it is to smooth, the filtered laws are checked as well as the smoothed.
func Solve[S any](ctx context.Context, given ssm.Model[S], smooth bool, effort Effort) *exact.Solver {
	if 2*usualPoints*usualPoints*Effort(given.Steps()) > effort || !Takes(given) {
		return nil
	}
	model := given.(Model)
	core, ok := explore(ctx, model)
	var coarser *solution
	for points, work := fewestPoints, 0.0; ok && points <= mostPoints; {
		if work += float64(points*points) * float64(model.Steps()); work > float64(effort) {
			break
		}
		s := solve(ctx, model, newAxis(core, points))
		if s == nil {
			break
		}
		laws := s.smoothed
		if !smooth {
			laws = append(laws[:len(laws):len(laws)], s.filtered...)
		}
		s.describe(laws)
		if coarser != nil && s.agrees(coarser) {
			return &exact.Solver{
				Model: model, Name: fmt.Sprintf("a grid of %d points, which a coarser one confirms to within %g", points, tolerance),
				Reason: "the model has one state, which particles or chains might not follow",
				New:    func(ssm.Batch[float64]) exact.Recursion { return s.newReader() },
			}
		}
		core, coarser, points = s.span(), s, kernel.Padded(points*7/5)
	}
	return nil
}

// An interval is where a grid's points are to be dense.
type interval struct{ low, high float64 }

func nowhere() interval { return interval{math.Inf(1), math.Inf(-1)} }

func (i interval) covering(m moments) interval {
	const reach = 4
	return interval{min(i.low, m.mean-float64(reach*m.sd)), max(i.high, m.mean+float64(reach*m.sd))}
}

// explore returns where a small filter goes. The grid reaches far beyond, so that may well be wrong.
func explore(ctx context.Context, model Model) (interval, bool) {
	const particles = 512
	filter, err := smc.NewFilter(model, smc.Options{Particles: particles})
	if err != nil {
		return interval{}, false
	}
	core := nowhere()
	err = filter.Each(ctx, func() error {
		core = core.covering(momentsOf(filter.States().Column(0), filter.Weights()))
		return nil
	})
	return core, err == nil && core.low < core.high
}

// An axis has evenly spaced points in its core. A third of them lie outside, ever further apart, out to 150 times its width.
type axis struct {
	centre, radius    float64
	points, logWidths []float64
}

func newAxis(core interval, count int) axis {
	a := axis{(core.low + core.high) / 2, (core.high - core.low) / 2, kernel.Aligned[float64](count), kernel.Aligned[float64](count)}
	for k := range count {
		point, width := a.at(float64(k))
		a.points[k], a.logWidths[k] = point, kernel.Log(width)
	}
	return a
}

// at returns the point with a number that need not be whole, and the spacing there.
func (a axis) at(k float64) (point, width float64) {
	const end, growth, bend = 1.5, 16, 0.05
	step := 2 * end / float64(len(a.points)-1)
	u := float64(k*step) - end
	right, left := float64(bend*kernel.Exp(growth*(u-1))), float64(bend*kernel.Exp(-growth*(u+1)))
	return a.centre + float64(a.radius*(u+right-left)), a.radius * step * (1 + float64(growth*(right+left)))
}

type moments struct{ mean, sd float64 }

func momentsOf(points, weights []float64) (m moments) {
	var total, variance float64
	for k, weight := range weights {
		total, m.mean = total+weight, m.mean+float64(weight*points[k])
	}
	m.mean /= total
	for k, weight := range weights {
		variance += float64(weight * (points[k] - m.mean) * (points[k] - m.mean))
	}
	m.sd = math.Sqrt(variance / total)
	return m
}

// describe finds the moments of some laws, and whether the grid is fine enough for their quantiles.
func (s *solution) describe(laws [][]float64) {
	const pointsPerSD = 2
	for _, law := range laws {
		m, width := momentsOf(s.points, law), 0.0
		for k, probability := range law {
			width += float64(probability * kernel.Exp(s.logWidths[k]))
		}
		s.moments, s.coarse = append(s.moments, m), s.coarse || !(pointsPerSD*width < m.sd)
	}
}

// span returns the core that the laws call for. A law that is narrower than the spacing may lie anywhere within it.
func (s *solution) span() interval {
	core := nowhere()
	for _, m := range s.moments {
		nearest := 0
		for nearest < len(s.points)-1 && s.points[nearest] < m.mean {
			nearest++
		}
		core = core.covering(moments{m.mean, max(m.sd, kernel.Exp(s.logWidths[nearest])/2)})
	}
	return core
}

func (s *solution) agrees(coarser *solution) bool {
	agrees := !s.coarse && math.Abs(s.logLikelihood-coarser.logLikelihood) < tolerance
	for k, m := range s.moments {
		agrees = agrees && max(math.Abs(m.mean-coarser.moments[k].mean), math.Abs(m.sd-coarser.moments[k].sd)) < tolerance*m.sd
	}
	return agrees
}

// Takes reports whether a model is of the form that Solve needs.
func Takes[S any](given ssm.Model[S]) bool {
	model, ok := given.(Model)
	return ok && model.Kernel() != nil
}
