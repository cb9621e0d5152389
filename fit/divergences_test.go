package fit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
	"github.com/mote/mote/vec"
)

func TestParticleGibbsFailsInANeckThatNoUpdateEnters(t *testing.T) {
	const text = `
		param tau ~ lognormal(0, 3)
		param a ~ normal(0, 1)
		param b ~ normal(0, 1)
		observe y[t] ~ normal(a + b, tau)`
	model, err := lang.Compile(text, lang.Data{"y": {1}}, lang.Options{})
	modeltest.OK(t, err)
	result, err := fit.Run(t.Context(), model, fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{Draws: 400}})
	modeltest.OK(t, err)
	if result.Verdict.Converged || result.Verdict.Problems[0].Figure != summary.Divergences {
		t.Error(result.Verdict)
	}
}

func TestParticleGibbsShortensItsStepsWhereAPriorIsNarrow(t *testing.T) {
	y := []float64{0.5, -0.3, 1, -0.9, 0.1, 0.4}
	model := panelOf(t, "group g\nparam tau ~ lognormal(-1.5, 1.5)\nparam a[g] ~ normal(0, tau)\nobserve y[t] ~ normal(a[g], 1)",
		"y", slices.Collect(slices.Chunk(y, 1)))
	want := integrate(-10, 4, func(logTau float64) float64 {
		logDensity := logNormal(logTau, -1.5, 1.5)
		for _, y := range y {
			logDensity += logNormal(y, 0, math.Hypot(1, math.Exp(logTau)))
		}
		return logDensity
	})
	result := fitBy(t, model, fit.Options{Method: fit.PGibbs}, "")
	if !result.Verdict.Converged {
		t.Fatal(result.Verdict)
	}
	logs := slices.Concat(result.ParameterDraws[0]...)
	vec.Log(logs, logs)
	mean, sd := stat.MeanStdDev(logs, nil)
	limit := 4 * want.sd / math.Sqrt(float64(result.Parameters[0].ESSBulk))
	near.Check(t, "log tau", mean, want.mean, limit)
	near.Check(t, "the sd of log tau", sd, want.sd, limit)
}

// The mean meets the data at a = -2, and 26 times as steeply at a = 0.1. The other parameters call for the gradient,
// and the start shows the search the narrow mode.
func TestJointShortensItsStepsInANarrowMode(t *testing.T) {
	const text = `
		param a ~ normal(0, 2)
		param b[1:6] ~ normal(0, 1)
		observe y[t] ~ normal(exp(10 * a) - a - 0.6 * exp(a), 0.05)
		observe z[t] ~ normal(b[1] + b[2] + b[3] + b[4] + b[5] + b[6], 1)`
	var total, narrow float64
	for a := -4.0; a < 1; a += 1e-4 {
		residual := (2 - math.Exp(10*a) + a + 0.6*math.Exp(a)) / 0.05
		weight := math.Exp(-a*a/8 - residual*residual/2)
		if total += weight; a > -0.5 {
			narrow += weight
		}
	}
	model, err := lang.Compile(text, lang.Data{"y": {2}, "z": {0}}, lang.Options{})
	modeltest.OK(t, err)
	result, err := fit.Run(t.Context(), model, fit.Options{Method: fit.Joint, Init: map[string]float64{"a": 0.1}})
	modeltest.OK(t, err)
	if !result.Verdict.Converged {
		t.Fatal(result.Verdict)
	}
	share := 0.0
	for _, chain := range result.ParameterDraws[0] {
		for _, a := range chain {
			if a > -0.5 {
				share += 1 / float64(result.Chains*result.Draws)
			}
		}
	}
	want := narrow / total
	near.Check(t, "the narrow mode's mass", share, want, 4*math.Sqrt(want*(1-want)/float64(result.Parameters[0].ESSBulk)))
}
