// Package evidence finds the marginal likelihood from draws of the posterior, and confirms one
// estimate by another. A Student mixture is fitted to the draws. Importance sampling from it is
// unbiased, and sees mass that the draws have missed. Where its weights have too heavy a tail,
// bridge sampling takes its place, whose variance is always finite.
//
// The likelihood may be an unbiased estimate (Tran, Scharth, Pitt and Kohn, 2016). Each draw then
// comes with the estimate that its chain held.
package evidence

import (
	"context"
	"math"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// A Sample is draws of the posterior on the free scale, chain after chain, with the log of the prior times the likelihood.
type Sample struct {
	Points       [][]float64
	LogDensities []float64
}

// A Proposal is the even mixture of its parts. It is shared between goroutines.
type Proposal []*student.Mixture

// Fit returns a proposal for the posterior that the sample is from, and for the modes of any survey.
func Fit(ctx context.Context, sample Sample, survey *modes.Survey) Proposal {
	if len(sample.Points[0]) == 0 {
		return nil
	}
	var fitter student.Fitter
	all, half := student.Unweighted(sample.Points), len(sample.Points)/2
	fitted := fitter.Refine(ctx, fitter.Single(all), student.Unweighted(sample.Points[:half]), student.Unweighted(sample.Points[half:]))
	if fitted = fitter.Guarded(fitted, all); survey == nil {
		return Proposal{fitted}
	}
	return Proposal{fitted, survey.Mixture}
}

// Draw draws a point. It takes a scratch slice as long.
func (p Proposal) Draw(to, scratch []float64, rng *random.Stream) {
	if p != nil {
		p[int(rng.Uniform()*float64(len(p)))].Jump(to, scratch, rng)
	}
}

// LogDensity returns log q(x).
func (p Proposal) LogDensity(x, scratch []float64) float64 {
	switch len(p) {
	case 0:
		return 0
	case 1:
		return p[0].LogDensity(x, scratch)
	}
	return kernel.LogSum(p[0].LogDensity(x, scratch), p[1].LogDensity(x, scratch)) - math.Ln2
}

// An Estimate is a log evidence with its standard error.
type Estimate struct {
	Log, SE float64
	// Method names how it was found.
	Method string
}

// mostTail is the limit of a finite variance of weights. Beyond it their standard error is too small more often than not.
const mostTail = 0.5

// Weigh returns the estimate from the log weights of a proposal's draws, or if their tail is too heavy, that of Bridge.
func (p Proposal) Weigh(logWeights []float64, unseen Sample) Estimate {
	// Weights that were chosen for their light tail would be too low, so others make the choice.
	trial, rest := logWeights[:len(logWeights)/4], logWeights[len(logWeights)/4:]
	if importance.Summarise(trial).Tail < mostTail {
		s := importance.Summarise(rest)
		return Estimate{s.LogMean, s.SE, "importance sampling"}
	}
	return p.Bridge(rest, unseen)
}

// Bridge returns the optimal bridge estimate (Meng and Wong, 1996), from the log weights of a proposal's
// draws and a sample that it was not fitted to. The error is that of Frühwirth-Schnatter (2004), with batch means.
func (p Proposal) Bridge(logWeights []float64, unseen Sample) Estimate {
	const batches, halvings = 32, 40
	own, scratch := make([]float64, len(unseen.Points)), make([]float64, len(unseen.Points[0]))
	for k, point := range unseen.Points {
		own[k] = unseen.LogDensities[k] - p.LogDensity(point, scratch)
	}
	// At the right cut, as many of the proposal's draws seem to be the posterior's as the other way round.
	mistaken := func(logWeights []float64, sign, cut float64) (sum, relativeVariance float64) {
		var sums [batches]float64
		for k, logWeight := range logWeights {
			if chance := 1 / (1 + kernel.Exp(sign*(cut-logWeight))); chance > 0 {
				sums[k*batches/len(logWeights)] += chance
				sum += chance
			}
		}
		for _, batch := range sums {
			deviation := batch/sum - 1.0/batches
			relativeVariance += deviation * deviation * batches / (batches - 1)
		}
		return sum, relativeVariance
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, logWeight := range own {
		low, high = min(low, logWeight-100), max(high, logWeight+100)
	}
	var variance float64
	for range halvings {
		cut := (low + high) / 2
		rising, first := mistaken(logWeights, 1, cut)
		falling, second := mistaken(own, -1, cut)
		if variance = first + second; rising > falling {
			low = cut
		} else {
			high = cut
		}
	}
	return Estimate{low + kernel.Log(float64(len(own))/float64(len(logWeights))), math.Sqrt(variance), "bridge sampling"}
}

// A Confirmed estimate pools two independent ones.
type Confirmed struct {
	Log, SE       float64
	First, Second Estimate
}

// Confirm weighs two estimates by their precisions. If they are more than one standard error apart,
// the result's grows in proportion (Birge, 1932).
func Confirm(first, second Estimate) Confirmed {
	c := Confirmed{Log: first.Log, SE: math.Inf(1), First: first, Second: second}
	switch a, b := float64(first.SE*first.SE), float64(second.SE*second.SE); {
	case a+b == 0:
		c.SE = math.Abs(second.Log - first.Log)
	case a+b < math.Inf(1):
		c.Log += (second.Log - first.Log) * a / (a + b)
		c.SE = math.Sqrt(a*b/(a+b)) * max(1, c.Distance())
	}
	return c
}

// Average is Confirm with equal weights, for estimates of like design. One that has met few large weights
// is both low and seemingly precise, so weighing them by their precisions would bias the result.
func Average(first, second Estimate) Confirmed {
	se := math.Hypot(first.SE, second.SE) / math.Sqrt2
	c := Confirm(Estimate{Log: first.Log, SE: se}, Estimate{Log: second.Log, SE: se})
	c.First, c.Second = first, second
	return c
}

// Distance returns how many standard errors apart the two are.
func (c Confirmed) Distance() float64 {
	return math.Abs(c.First.Log-c.Second.Log) / math.Sqrt(float64(c.First.SE*c.First.SE)+float64(c.Second.SE*c.Second.SE))
}

// MostSE is the standard error beyond which it is itself in doubt.
const MostSE = 0.3

// Fault returns what keeps the estimate from being relied on, with advice, or else false.
func (c Confirmed) Fault() (summary.Problem, summary.Warning, bool) {
	// A gap under harmless changes no comparison of models.
	const mostDistance, harmless = 4, 0.1
	gap := math.Abs(c.First.Log - c.Second.Log)
	switch {
	case c.Distance() > mostDistance && gap > harmless:
		problem := summary.Problem{Figure: summary.EvidenceGap, Value: summary.Number(gap), Limit: summary.Number(mostDistance * gap / c.Distance())}
		return problem, summary.Warning{Kind: summary.UnconfirmedEvidence}, true
	case !(c.SE <= MostSE):
		return summary.Problem{Figure: summary.EvidenceError, Value: summary.Number(c.SE), Limit: MostSE}, summary.Warning{Kind: summary.ImpreciseEvidence}, true
	}
	return summary.Problem{}, summary.Warning{}, false
}
