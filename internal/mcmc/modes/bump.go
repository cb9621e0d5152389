package modes

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A bump is a normal law that stands for a peak. Its axes are conjugate, and one sd long.
type bump struct {
	point
	axes    [][]float64
	logMass float64
}

// shape finds a peak's axes by Gram-Schmidt in its curvature, and its mass by Laplace's formula. The curvature
// is measured over about an sd, so a peak that is flat or sharp at the very top has a shape too. A coordinate that is
// held is given a cell of length 1.
func (s *search) shape(top point, held []bool) bump {
	const cellSD = 0.3
	b, short := bump{point: top, logMass: top.height}, max(0.25, 2*math.Sqrt(top.noise))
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

// coarseness is the number of sds over which a peak's fall stands out from its noise.
func (p point) coarseness() float64 { return math.Sqrt(max(1, 16*p.noise)) }

// toOneSD rescales an axis to where the height has fallen by a half, on the side that falls less.
func (s *search) toOneSD(top point, axis []float64) []float64 {
	const rounds, rungs, ratio, span = 8, Lanes / 2, 3, 81
	length, coarse := 1.0/ratio, top.coarseness()
	for range rounds {
		var ladder []point
		for rung := length; len(ladder) < Lanes; rung *= ratio {
			ladder = append(ladder, point{free: along(top.free, rung*coarse, axis)}, point{free: along(top.free, -rung*coarse, axis)})
		}
		s.measure(ladder)
		fall := func(rung int) float64 {
			return (top.height - max(ladder[2*rung].height, ladder[2*rung+1].height)) / (coarse * coarse)
		}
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

func (b bump) variance(i int) (sum float64) {
	for _, axis := range b.axes {
		sum += float64(axis[i] * axis[i])
	}
	return sum
}

// farthest returns the most squared sds by which one coordinate of a point differs from the bump's.
func (b bump) farthest(p point) (most float64) {
	for i, value := range p.free {
		most = max(most, (value-b.free[i])*(value-b.free[i])/b.variance(i))
	}
	return most
}

// weigh replaces Laplace's masses by those of importance sampling, in which each draw is shared among the bumps near it.
// It returns the effective number of draws.
func (s *search) weigh(bumps []bump) float64 {
	const drawsEach = 256
	m := mixtureOf(bumps, func(int) float64 { return 1 / float64(len(bumps)) })
	s.key.Block++
	rng, scratch := random.NewLanes(1, s.key), make([]float64, s.d)
	draws, logWeights := make([]point, drawsEach*len(bumps)), make([]float64, drawsEach*len(bumps))
	for k := range draws {
		draws[k].free = make([]float64, s.d)
		m.DrawFrom(k%len(bumps), draws[k].free, scratch, rng)
	}
	for k, p := range s.measureOnce(draws) {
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
	return 1 / kernel.Dot(weights, weights)
}

// pool joins the bumps that no deep valley parts. It returns the first of each pool, and the pool's mass.
func (s *search) pool(bumps []bump, masses []float64) (heads []int, pooled []float64) {
	const deep = 2
	for k, b := range bumps {
		pool := slices.IndexFunc(heads, func(head int) bool { return s.valley(bumps[head].point, b.point) < deep })
		if pool < 0 {
			pool, heads, pooled = len(heads), append(heads, k), append(pooled, 0)
		}
		pooled[pool] += masses[k]
	}
	return heads, pooled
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

func massesOf(bumps []bump) []float64 {
	logs := make([]float64, len(bumps))
	for k, b := range bumps {
		logs[k] = b.logMass
	}
	masses, _ := importance.Normalise(logs)
	return masses
}

// defensiveMixture returns a mixture in which light bumps have more than their share.
func defensiveMixture(bumps []bump, masses []float64) *student.Mixture {
	const evenShare = 0.2
	return mixtureOf(bumps, func(k int) float64 { return float64((1-evenShare)*masses[k]) + evenShare/float64(len(bumps)) })
}

func mixtureOf(bumps []bump, weight func(k int) float64) *student.Mixture {
	m := &student.Mixture{Freedom: float64(4 + len(bumps[0].free))}
	for k, b := range bumps {
		m.Add(weight(k), b.free, b.axes)
	}
	return m
}

func (b bump) covariance() (rows [][]float64) {
	for i := range b.free {
		row := make([]float64, len(b.free))
		for _, axis := range b.axes {
			row = along(row, axis[i], axis)
		}
		rows = append(rows, row)
	}
	return rows
}

// holding returns a covariance given one of its coordinates.
func holding(covariance [][]float64, held int) (rows [][]float64) {
	with := covariance[held]
	for i, row := range covariance {
		rows = append(rows, along(row, -with[i]/with[held], with))
		rows[i][held] = 0
	}
	clear(rows[held])
	return rows
}
