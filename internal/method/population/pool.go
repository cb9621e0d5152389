package population

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/summary"
)

// A pool puts finished populations end to end, in the first of them. Each has the same weight, as chains do.
type pool[S any] struct {
	*sampler[S]
	// firsts and seconds are each population's two estimates of the evidence.
	firsts, seconds []evidence.Estimate
	// together is the sum of their chances that two chains are of one family.
	together float64
}

func (p *pool[S]) add(s *sampler[S]) {
	p.firsts, p.seconds = append(p.firsts, s.evidence.First), append(p.seconds, s.evidence.Second)
	p.together += 1 - s.families.apart
	s.poorest = slices.MinFunc(s.history.steps, byESS)
	if s.options.Populations > 1 {
		_, logSum := importance.Normalise(s.logWeights)
		for i := range s.logWeights {
			s.logWeights[i] -= logSum
		}
	}
	if p.sampler == nil {
		p.sampler = s
		return
	}
	earlier := len(p.families.of)
	for _, family := range s.families.of {
		p.families.of = append(p.families.of, earlier+family)
	}
	for k, values := range s.shown.values {
		p.shown.values[k] = slices.Concat(p.shown.values[k], values)
	}
	p.particles, p.logWeights = append(p.particles, s.particles...), append(p.logWeights, s.logWeights...)
	p.tallies, p.poorest = append(p.tallies, s.tallies...), slices.MinFunc([]summary.Step{p.poorest, s.poorest}, byESS)
	// What follows must suit the population that had the most trouble.
	p.moves.spacing, p.moves.ceiling = max(p.moves.spacing, s.moves.spacing), min(p.moves.ceiling, s.moves.ceiling)
	if s.stalled && !p.stalled || !p.stalled && len(s.target.doublings) > len(p.target.doublings) {
		p.stalled, p.target = s.stalled, s.target
	}
}

func byESS(a, b summary.Step) int { return cmp.Compare(a.ESS, b.ESS) }

// joined returns one population that stands for all.
func (p *pool[S]) joined() *sampler[S] {
	if count := float64(len(p.firsts)); count > 1 {
		p.families.apart = 1 - p.together/(count*count)
		p.evidence = evidence.Confirm(average(p.firsts), average(p.seconds))
		p.evidence.First.Method = "the populations"
	}
	return p.sampler
}

// average returns the mean of independent estimates of the evidence, which is unbiased if they are.
// Its error is the greater of what their own errors and their spread say.
func average(estimates []evidence.Estimate) evidence.Estimate {
	var logs []float64
	for _, e := range estimates {
		logs = append(logs, e.Log)
	}
	shares, logSum := importance.Normalise(logs)
	count, own, spread, method := float64(len(logs)), 0., 0., estimates[0].Method
	for k, e := range estimates {
		own, spread = math.Hypot(own, shares[k]*e.SE), math.Hypot(spread, shares[k]-1/count)
		if e.Method != method {
			method = "importance and bridge sampling"
		}
	}
	return evidence.Estimate{Log: logSum - kernel.Log(count), SE: max(own, spread*math.Sqrt(count/(count-1))), Method: method}
}
