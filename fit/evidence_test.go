package fit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/summary"
)

func TestParticleGibbsGivesTheEvidence(t *testing.T) {
	const text = "param a ~ normal(1, 3)\n" + hiddenNoise + "observe y[t] ~ normal(x[t] + a, 0.5)"
	y := noise(12, 2)
	want := integrate(-8, 8, func(a float64) float64 {
		return logNormal(a, 1, 3) + kalman(y, 0.3, 0.5, 0.3, 0.5, func(int) float64 { return a })
	})
	result, err := fit.Run(t.Context(), opaque{fromText(t, text, y...)}, fit.Options{Method: fit.PGibbs, Evidence: true})
	modeltest.OK(t, err)
	want.check(t, modeltest.NewChecks(t), "pgibbs", result)
}

// Particle Gibbs was asked for, so the filters are the model's own, and none of them tries the jump.
func TestTheEvidenceOfAnUntriedJumpIsRefused(t *testing.T) {
	const text = "param s ~ half_normal(2)\nj[t] ~ bernoulli(1e-9)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], j[t] ? 30 : 0.5)\n" +
		"observe y[t] ~ normal(x[t], s)"
	result := fitText(t, text, noise(8, 0), fit.Options{Method: fit.PGibbs, Evidence: true, Sampling: fit.Sampling{ESS: 100}})
	if result.Evidence != nil || result.Verdict.Converged || !has(result.Advice, summary.UnfilteredEvidence) {
		t.Errorf("the evidence is %v: %v, with the advice %v", result.Evidence, result.Verdict, result.Advice)
	}
}

func TestTheEvidenceIsThatOfThePriorCutToWhatIsValid(t *testing.T) {
	checks, y := modeltest.NewChecks(t), noise(30, 0)
	for _, c := range []struct {
		prior, sd string
		// The prior is normal(0, width), and the posterior lies between from and to.
		width, from, to, valid float64
		of                     func(a float64) float64
	}{
		{"normal(0, 2)", "a", 2, 0.01, 8, 0.5, math.Abs},
		{"normal(0, 2)", "sqrt(1 - a^2)", 2, -0.9999, 0.9999, math.Erf(0.5 / math.Sqrt2), func(a float64) float64 { return math.Sqrt(1 - a*a) }},
		{"normal(0, 1000)", "exp(a)", 1000, -5, 5, 1, math.Exp}, // overflow cuts nothing
	} {
		want := integrate(c.from, c.to, func(a float64) float64 {
			return logNormal(a, 0, c.width) + kalman(y, 0.3, 0.5, 0.3, c.of(a), func(int) float64 { return 0 }) - math.Log(c.valid)
		})
		text := "param a ~ " + c.prior + "\n" + hiddenNoise + "observe y[t] ~ normal(x[t], " + c.sd + ")"
		for _, method := range []fit.Method{fit.Exact, fit.IBIS} {
			result := fitText(t, text, y, fit.Options{Method: method, Evidence: true, Sampling: fit.Sampling{ESS: 200}})
			want.check(t, checks, c.sd+" by "+string(method), result)
			if told := strings.Contains(strings.Join(result.Reasons, ""), "prior cut"); told != (c.valid < 1) {
				t.Errorf("%s by %s: %v", c.sd, method, result.Reasons)
			}
			if method == fit.IBIS {
				last := result.Steps[len(y)-1]
				within(checks, c.sd+": the last row", summary.Number(last.LogEvidence), summary.Number(last.SE), want.logEvidence)
			}
		}
	}
}
