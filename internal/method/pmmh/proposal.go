package pmmh

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/simd/kernel"
)

// A proposal has a Student's t for each of the posterior's peaks, which it refits to rounds of importance
// sampling by steps of expectation-maximisation (Cappé, Douc, Guillin, Marin and Robert, 2008).
type proposal struct {
	parts  []part
	fitter student.Fitter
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

// guarded adds a wide copy of the core, which bounds the weights in tails that the pilot did not see.
// In many dimensions a much wider one would spread too thin to cover any.
func (p *proposal) guarded() *student.Mixture {
	const share, widening = 0.2, 3
	core := p.core()
	d := float64(len(core.Components[0].Centre))
	return core.With(core.Widened(kernel.Exp(kernel.Log(widening)/math.Sqrt(d))), share)
}

// clone returns a proposal whose refits leave this one alone.
func (p *proposal) clone() *proposal {
	parts := slices.Clone(p.parts)
	for k, part := range parts {
		parts[k].sample = student.Sample{Points: slices.Clip(part.sample.Points), Weights: slices.Clip(part.sample.Weights)}
	}
	return &proposal{parts: parts}
}

// refit adds a round of draws, which counts for the effective size of its weights.
// It returns the round's efficiency, or that of a part with some mass if that is less.
func (p *proposal) refit(points [][]float64, logWeights []float64) (efficiency float64) {
	const someMass = 0.02
	const negligible = 1e-100 // whose square is still far from underflow
	size := importance.Summarise(logWeights).Size
	if size == 0 {
		return 0
	}
	core, d := p.core(), len(points[0])
	round, scratch := make([]student.Sample, len(p.parts)), make([]float64, d)
	for i, weight := range importance.Smoothed(logWeights) {
		for k, share := range core.Shares(points[i], scratch) {
			if own := weight * size * share; own > negligible {
				round[k].Points, round[k].Weights = append(round[k].Points, points[i]), append(round[k].Weights, own)
			}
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
	return efficiency
}
