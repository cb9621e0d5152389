package pmmh

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/simd/kernel"
)

// A proposal has a Student's t for each of the posterior's peaks, which it refits to rounds of importance
// sampling by steps of expectation-maximisation (Cappé, Douc, Guillin, Marin and Robert, 2008).
type proposal struct {
	mixture *student.Mixture
	parts   []part
	// halves share the draws of all rounds, with partly tempered weights. One judges what is fitted to the other.
	halves student.Halves
	// points are those draws, and heights the log posterior's estimates there.
	points  [][]float64
	heights []float64
	fitter  student.Fitter
}

type part struct {
	shape *student.Mixture
	// sample holds its share of the weighted draws of all rounds, and mass is that share in total.
	sample student.Sample
	mass   float64
}

func newProposal(peaks []maximum.Peak) *proposal {
	const freedom = 8
	p := new(proposal)
	for _, peak := range peaks {
		root, _ := peak.Root()
		var axes [][]float64
		for k := range peak.Centre {
			axes = append(axes, mat.Col(nil, k, root))
		}
		shape := &student.Mixture{Freedom: freedom}
		shape.Add(1, peak.Centre, axes)
		p.parts = append(p.parts, part{shape: shape, mass: 1 / float64(len(peaks))})
	}
	p.mixture = p.core()
	return p
}

// core returns the mixture of the parts. Light ones have more than their mass, which may be underestimated.
func (p *proposal) core() *student.Mixture {
	const evenShare = 0.15
	mixture, total := &student.Mixture{Freedom: p.parts[0].shape.Freedom}, 0.
	for _, part := range p.parts {
		weight := float64((1-evenShare)*part.mass) + evenShare/float64(len(p.parts))
		total += weight
		mixture = mixture.With(part.shape, weight/total)
	}
	return mixture
}

// widening is by how much a guard is wider than the posterior. In many dimensions a much wider one would spread too thin to cover any.
func (p *proposal) widening() float64 {
	const inOne = 3
	return kernel.Exp(kernel.Log(inOne) / math.Sqrt(float64(len(p.mixture.Components[0].Centre))))
}

// remix makes the mixture. It splits the core where the posterior is skewed or curved, and
// adds a wide copy of it, which bounds the weights in tails that no draw has shown.
func (p *proposal) remix() {
	const drawsEach, heavyFreedom, mostOutposts, outpostShare = 10, 3, 8, 0.7
	p.mixture = p.core()
	wide, guard := p.mixture.Widened(p.widening()), 0.2
	least := float64(drawsEach * len(wide.Components[0].Centre))
	if fitted, unseen := p.halves[0], p.halves[1]; fitted.Size() > least && unseen.Size() > least {
		p.mixture = p.fitter.Refine(context.Background(), p.mixture, fitted, unseen)
	}
	if len(p.mixture.Components) > len(p.parts) { // the tails of such a posterior are seldom normal either
		p.mixture = &student.Mixture{Freedom: heavyFreedom, Components: p.mixture.Components}
		if count := min(student.Room-len(p.mixture.Components)-len(wide.Components), mostOutposts); count > 0 {
			wide, guard = wide.With(p.outposts(count), outpostShare), 1./3
		}
	}
	p.mixture = p.mixture.With(wide, guard)
}

// outposts returns wide copies of the components, moved out to the extremes of the high draws, or to the farthest
// of those that there is room for. Their own draws lead further, so from refit to refit they advance along an arm.
// One that narrows bears on a variance, but has too little volume for tempering to favour it.
func (p *proposal) outposts(room int) *student.Mixture {
	const depth, beyondGuards = 7, 1.4
	type extreme struct {
		point []float64
		sds   float64
	}
	d := len(p.points[0])
	level := floats.Max(p.heights) - depth - float64(d)/2
	var high [][]float64
	for i, point := range p.points {
		if p.heights[i] > level {
			high = append(high, point)
		}
	}
	var extremes []extreme
	column := make([]float64, len(high))
	for k := range d {
		for i, point := range high {
			column[i] = point[k]
		}
		mean, sd := stat.PopMeanStdDev(column, nil)
		for _, i := range []int{floats.MinIdx(column), floats.MaxIdx(column)} {
			extremes = append(extremes, extreme{high[i], math.Abs(column[i]-mean) / sd})
		}
	}
	slices.SortStableFunc(extremes, func(a, b extreme) int { return cmp.Compare(b.sds, a.sds) })
	extremes = extremes[:min(room, len(extremes))]
	m := &student.Mixture{Freedom: p.mixture.Freedom}
	for _, e := range extremes {
		c := p.mixture.Components[floats.MaxIdx(p.mixture.Shares(e.point, slices.Clone(e.point)))]
		c.Centre, c.Weight = e.point, 1/float64(len(extremes))
		m.Components = append(m.Components, c)
	}
	return m.Widened(beyondGuards * p.widening())
}

// clone returns a proposal whose refits leave this one alone.
func (p *proposal) clone() *proposal {
	clip := func(s student.Sample) student.Sample {
		return student.Sample{Points: slices.Clip(s.Points), Weights: slices.Clip(s.Weights)}
	}
	parts := slices.Clone(p.parts)
	for k, part := range parts {
		parts[k].sample = clip(part.sample)
	}
	return &proposal{
		mixture: p.mixture, parts: parts, halves: student.Halves{clip(p.halves[0]), clip(p.halves[1])},
		points: slices.Clip(p.points), heights: slices.Clip(p.heights),
	}
}

// add leaves out a weight whose square is near underflow.
func add(s *student.Sample, point []float64, weight float64) {
	if weight > 1e-100 {
		s.Add(point, weight)
	}
}

// tempered returns the weights of the mixture's draws for a power of the posterior that is as wide as a guard.
// That reaches along the posterior's own arms, which the plain weights would seldom find.
func (p *proposal) tempered(points [][]float64, logWeights []float64) []float64 {
	power, scratch := 1/(p.widening()*p.widening()), slices.Clone(points[0])
	logs := make([]float64, len(points))
	for i, point := range points {
		logs[i] = float64(power*logWeights[i]) - float64((1-power)*p.mixture.LogDensity(point, scratch))
	}
	return importance.Smoothed(logs)
}

// refit adds a round of the mixture's draws, which counts for the effective size of its weights.
// It returns the round's efficiency, or that of a part with some mass if that is less.
func (p *proposal) refit(points [][]float64, logWeights []float64) (efficiency float64) {
	const someMass, temperedShare = 0.02, 0.35
	size := importance.Summarise(logWeights).Size
	if size == 0 {
		return 0
	}
	core, d := p.core(), len(points[0])
	round, scratch := make([]student.Sample, len(p.parts)), make([]float64, d)
	tempered := p.tempered(points, logWeights)
	for i, weight := range importance.Smoothed(logWeights) {
		add(&p.halves[i%2], points[i], size*(float64((1-temperedShare)*weight)+float64(temperedShare*tempered[i])))
		if height := logWeights[i] + p.mixture.LogDensity(points[i], scratch); kernel.IsFinite(height) {
			p.points, p.heights = append(p.points, points[i]), append(p.heights, height)
		}
		for k, share := range core.Shares(points[i], scratch) {
			add(&round[k], points[i], weight*size*share)
		}
	}
	total := 0.
	for k := range p.parts {
		part := &p.parts[k]
		s := &part.sample
		s.Points, s.Weights = append(s.Points, round[k].Points...), append(s.Weights, round[k].Weights...)
		if part.mass = floats.SumCompensated(s.Weights); part.mass > 0 {
			part.shape, _ = p.fitter.Blend(*s, s.Size()/(s.Size()+3*float64(d)), part.shape, 1)
		}
		total += part.mass
	}
	efficiency = size / float64(len(points))
	for k := range p.parts {
		if p.parts[k].mass /= total; p.parts[k].mass > someMass {
			efficiency = min(efficiency, round[k].Size()/(core.Components[k].Weight*float64(len(points))))
		}
	}
	p.remix()
	return efficiency
}
