package pmmh

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/random"
)

// The data tell only u exp(v), so the ridge narrows as v rises. Beyond 3.5 it has 0.4% of the mass, and 8% of v's variance.
func TestTheProposalReachesAlongAnArmThatNarrows(t *testing.T) {
	logDensity := func(x []float64) float64 {
		u, v, miss := (x[0]-2)/3, x[1]/2, (x[0]*math.Exp(x[1])-9)/0.55
		return -(u*u + v*v + miss*miss) / 2
	}
	far, scratch := []float64{9 * math.Exp(-3.5), 3.5}, make([]float64, 2)
	var stays []float64
	for seed := range uint64(15) {
		p, rng := newProposal([]maximum.Peak{{Quadratic: ascent.Diagonal([]float64{4, 0.8}, []float64{1, 0.3})}}), random.New(seed)
		var all []float64
		for len(all) < 2000 {
			var points [][]float64
			var logWeights []float64
			for range max(len(all)/4, firstRefit) {
				x := make([]float64, 2)
				p.mixture.Jump(x, scratch, rng)
				noise := 0.8*rng.Normal() - 0.32 // as of a filter
				points, logWeights = append(points, x), append(logWeights, logDensity(x)+noise-p.mixture.LogDensity(x, scratch))
			}
			p.refit(points, logWeights)
			all = append(all, logWeights...)
		}
		stays = append(stays, math.Exp(logDensity(far)-p.mixture.LogDensity(far, scratch)-importance.Summarise(all).LogMean))
	}
	// A default run has about 5000 proposals, and so expects to meet that mass more than once only if its weight is under 20.
	if slices.Sort(stays); !(stays[len(stays)*3/4] < 20) {
		t.Errorf("the weights of a point far along the arm are %.1f", stays)
	}
}
