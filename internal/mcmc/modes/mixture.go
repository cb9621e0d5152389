package modes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// A Survey describes a posterior that is more than one plain peak, though perhaps only one has any mass.
// It is shared between goroutines.
type Survey struct {
	// Mixture has a component for each peak that has some mass, the heaviest first, and then any that cover the rest.
	// Light ones have more than their share.
	Mixture *student.Mixture
	// masses are the peaks' shares of the posterior.
	masses []float64
	// separate describes the modes that a valley parts.
	separate []string
}

// A bump is a normal law that stands for a peak. Its axes are conjugate, and one sd long.
type bump struct {
	point
	axes    [][]float64
	logMass float64
}

// leastMass is the share of the posterior below which a peak is left out.
const leastMass = 1e-6

func (s *search) describe() *Survey {
	const mostShaped, gap, margin = 3 * student.MostComponents, 50, 5
	var bumps []bump
	for _, p := range s.peaks[:min(len(s.peaks), mostShaped)] {
		if s.peaks[0].height-p.height < gap {
			bumps = append(bumps, s.shape(p.point, s.whole))
		}
	}
	if bumps = heaviest(bumps, kernel.Log(leastMass)-margin); len(bumps) > 1 {
		s.weigh(bumps)
	}
	bumps = heaviest(bumps, kernel.Log(leastMass))
	survey := &Survey{masses: massesOf(bumps)}
	if survey.Mixture = generous(bumps, survey.masses); s.covers() {
		survey.Mixture = s.cover(s.withRidges(survey.Mixture, bumps))
	}
	survey.separate = s.separate(bumps, survey.masses)
	return survey
}

// heaviest sorts the bumps, and keeps those whose mass is at least that share, in logs, of the first's.
func heaviest(bumps []bump, least float64) []bump {
	slices.SortStableFunc(bumps, func(a, b bump) int { return cmp.Compare(b.logMass, a.logMass) })
	count := 1
	for count < min(len(bumps), student.MostComponents) && bumps[count].logMass > bumps[0].logMass+least {
		count++
	}
	return bumps[:count]
}

func freedom(d int) float64 { return float64(4 + d) }

// generous returns a mixture in which light bumps have more than their share.
func generous(bumps []bump, masses []float64) *student.Mixture {
	const evenShare = 0.2
	return mixtureOf(bumps, func(k int) float64 { return float64((1-evenShare)*masses[k]) + evenShare/float64(len(bumps)) })
}

func massesOf(bumps []bump) []float64 {
	logs := make([]float64, len(bumps))
	for k, b := range bumps {
		logs[k] = b.logMass
	}
	masses, _ := importance.Normalise(logs)
	return masses
}

func mixtureOf(bumps []bump, weight func(k int) float64) *student.Mixture {
	m := &student.Mixture{Freedom: freedom(len(bumps[0].free))}
	for k, b := range bumps {
		m.Add(weight(k), b.free, b.axes)
	}
	return m
}

// shape finds a peak's axes by Gram-Schmidt in its curvature, and its mass by Laplace's formula. The curvature
// is measured over about an sd, so a peak that is flat or sharp at the very top has a shape too. A coordinate that is
// held is given a cell of length 1.
func (s *search) shape(top point, held []bool) bump {
	const cellSD, short = 0.3, 0.25
	b := bump{point: top, logMass: top.height}
	for i := range s.d {
		axis := make([]float64, s.d)
		if held[i] {
			axis[i] = cellSD
			b.axes = append(b.axes, axis)
			continue
		}
		axis[i] = s.scale[i]
		axis = s.toOneSD(top, axis)
		var corners []point
		for _, earlier := range b.axes {
			for _, signs := range [][2]float64{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}} {
				corners = append(corners, point{free: along(along(top.free, signs[0]*short, axis), signs[1]*short, earlier)})
			}
		}
		s.measure(corners)
		for j, earlier := range b.axes {
			c := corners[4*j:]
			if cross := (c[0].height + c[1].height - c[2].height - c[3].height) / (4 * short * short); kernel.IsFinite(cross) && !held[j] {
				axis = along(axis, min(max(cross, -1), 1), earlier)
			}
		}
		b.axes = append(b.axes, s.toOneSD(top, axis))
		b.logMass += kernel.Log(b.axes[i][i] * math.Sqrt(2*math.Pi))
	}
	return b
}

// toOneSD rescales an axis to where the height has fallen by a half, on the side that falls less.
func (s *search) toOneSD(top point, axis []float64) []float64 {
	const rounds, rungs, ratio, span = 8, Lanes / 2, 3, 81
	length := 1.0 / ratio
	for range rounds {
		var ladder []point
		for rung := length; len(ladder) < Lanes; rung *= ratio {
			ladder = append(ladder, point{free: along(top.free, rung, axis)}, point{free: along(top.free, -rung, axis)})
		}
		s.measure(ladder)
		fall := func(rung int) float64 { return top.height - max(ladder[2*rung].height, ladder[2*rung+1].height) }
		if fall(0) > 0.5*ratio*ratio {
			length /= span
			continue
		}
		for rung := range rungs {
			if fall(rung) > 0.25 {
				return along(make([]float64, s.d), length/math.Sqrt(2*min(fall(rung), 0.5*ratio*ratio)), axis)
			}
			length *= ratio
		}
	}
	return along(make([]float64, s.d), length, axis)
}

// weigh replaces Laplace's masses by those of importance sampling, in which each draw is shared among the bumps near it.
func (s *search) weigh(bumps []bump) {
	const drawsEach = 256
	m := mixtureOf(bumps, func(int) float64 { return 1 / float64(len(bumps)) })
	s.key.Block++
	rng, scratch := random.NewLanes(1, s.key), make([]float64, s.d)
	draws, logWeights := make([]point, drawsEach*len(bumps)), make([]float64, drawsEach*len(bumps))
	for k := range draws {
		draws[k].free = make([]float64, s.d)
		m.DrawFrom(k%len(bumps), draws[k].free, scratch, rng)
	}
	for k, p := range s.measure(draws) {
		logWeights[k] = p.height - m.LogDensity(p.free, scratch)
	}
	weights, logSum := importance.Normalise(logWeights)
	masses := make([]float64, len(bumps))
	for k, p := range draws {
		if weights[k] > 0 {
			masses = along(masses, weights[k], m.Shares(p.free, scratch))
		}
	}
	for k := 0; k < len(bumps) && kernel.IsFinite(logSum); k++ {
		bumps[k].logMass = kernel.Log(masses[k])
	}
}

// separate pools the bumps that no deep valley parts, and describes each pool that has a noticeable mass.
func (s *search) separate(bumps []bump, masses []float64) (described []string) {
	const deep, noticeable = 2, 0.005
	var heads []bump
	var pooled []float64
	for k, b := range bumps {
		pool := slices.IndexFunc(heads, func(head bump) bool { return s.valley(head.point, b.point) < deep })
		if pool < 0 {
			pool, heads, pooled = len(heads), append(heads, b), append(pooled, 0)
		}
		pooled[pool] += masses[k]
	}
	for k, head := range heads {
		if pooled[k] > noticeable {
			described = append(described, fmt.Sprintf("about %.0f%% near %s", 100*pooled[k], initial.Describe(s.Prior, s.values(head.point), 0, Lanes)))
		}
	}
	return described
}

// values returns a table of the parameters at a point.
func (s *search) values(p point) []float64 {
	values, free := bylane.Table(s.d, Lanes), s.table
	if s.load([]point{p}); s.Free != nil {
		free = s.Free(free)
	}
	s.Prior.Constrain(values, s.heights, free)
	return values
}

// Several reports whether the mass lies in several parts, between which chains should jump. It is false for nil.
func (s *Survey) Several() bool { return s != nil && len(s.Mixture.Components) > 1 }

// Warnings tells of separate modes, if there are any.
func (s *Survey) Warnings() []summary.Warning {
	const shown = 4
	if s == nil || len(s.separate) < 2 {
		return nil
	}
	return []summary.Warning{{Kind: summary.SeveralModes, Count: len(s.separate), Name: strings.Join(s.separate[:min(len(s.separate), shown)], "; ")}}
}

// Heavy returns the number of peaks that chains should start in.
func (s *Survey) Heavy() int {
	const least = 0.01
	count := 1
	for count < len(s.masses) && s.masses[count] > least {
		count++
	}
	return count
}

// Peak returns the top of the heavy peak that a chain should start at.
func (s *Survey) Peak(chain int) []float64 { return s.Mixture.Components[chain%s.Heavy()].Centre }

// Near returns a point near the heaviest peak.
func (s *Survey) Near(rng *random.Stream) []float64 {
	top := s.Mixture.Components[0].Centre
	free := make([]float64, len(top))
	s.Mixture.Step(free, top, make([]float64, len(top)), 1, rng)
	return free
}
