package population

import (
	"context"
	"math"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
)

// Filters that start with one particle must double again and again, between rows
// and within them, so any bias from doubling would be at its largest.
func TestDoublingKeepsTheEvidenceAndThePosterior(t *testing.T) {
	y := []float64{2, -1, 1.5}
	model, err := lang.Compile("param mu ~ normal(0, 3)\nx[t] ~ normal(mu, 1)\nobserve y[t] ~ normal(x[t], 0.5)", lang.Data{"y": y}, lang.Options{Proposal: lang.Bootstrap})
	modeltest.OK(t, err)
	mean, variance, logEvidence := 0., 9., 0.
	for _, value := range y {
		logEvidence += dist.Normal{Mean: mean, SD: math.Sqrt(variance + 1.25)}.LogDensity(value)
		gain := variance / (variance + 1.25)
		mean, variance = mean+gain*(value-mean), variance*(1-gain)
	}
	problem := Problem[float64]{
		Model: model, ByRow: true, StateParticles: 1, Grows: true,
		Likelihood: func() likelihood.Worker[float64] { return likelihood.Estimated(model, smc.Options{Particles: 1}) },
	}
	var ratios, errors, means, squares []float64
	for seed := range uint64(modeltest.Draws(40)) {
		result, err := Run(context.Background(), problem, Options{Options: sampling.Options{Seed: seed, ESS: 100}, Threshold: 0.5})
		modeltest.OK(t, err)
		if result.StateParticles < 8 || result.Steps[0].Stages < 2 {
			t.Fatalf("%d state particles, and %d stages in the first row", result.StateParticles, result.Steps[0].Stages)
		}
		mu, gap := result.Parameters[0], result.Evidence.Log-logEvidence
		ratios, errors = append(ratios, math.Exp(gap)), append(errors, gap/result.Evidence.SE+result.Evidence.SE/2)
		means, squares = append(means, (float64(mu.Mean)-mean)/float64(mu.MCSE)), append(squares, float64(mu.SD*mu.SD+mu.MCSE*mu.MCSE))
	}
	checks := modeltest.NewChecks(t)
	checks.Mean("evidence over the truth", ratios, 1)
	checks.Normal("error of the log evidence", errors, 0, 1)
	checks.Normal("error of the mean", means, 0, 1)
	checks.Mean("variance", squares, variance)
}
