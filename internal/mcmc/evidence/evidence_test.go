package evidence

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// A proposal that is far too narrow has weights of infinite variance, and the bridge must still be right about its error.
func TestTheBridgeServesWhereWeightsAreHeavy(t *testing.T) {
	const logEvidence = -30
	target, proposal := student.Diagonal(5, []float64{1, 1}), Proposal{student.Diagonal(200, []float64{0.3, 0.3})}
	rng, scratch := random.New(1), make([]float64, 2)
	var errors []float64
	bridged := 0
	for range 60 {
		var sample Sample
		var logWeights []float64
		for range 1000 {
			x := make([]float64, 2)
			proposal.Draw(x, scratch, rng)
			logWeights = append(logWeights, logEvidence+target.LogDensity(x, scratch)-proposal.LogDensity(x, scratch))
			target.Jump(x, scratch, rng)
			sample = Sample{append(sample.Points, x), append(sample.LogDensities, logEvidence+target.LogDensity(x, scratch))}
		}
		e := proposal.Bridge(logWeights[:600], sample)
		errors = append(errors, (e.Log-logEvidence)/e.SE)
		if proposal.Weigh(logWeights, sample).Method == e.Method {
			bridged++
		}
	}
	modeltest.NewChecks(t).Normal("errors", errors, 0, 1)
	if bridged < 45 {
		t.Errorf("the tail was found heavy %d times in 60", bridged)
	}
}

func TestDisagreementEntersTheErrorAndTheVerdict(t *testing.T) {
	for _, c := range []struct {
		gap, se, want float64
		figure        summary.Figure
	}{
		{0.1, 0.1, 0.1 / math.Sqrt2, ""}, {0.4, 0.1, 0.2, ""}, {0.58, 0.1, 0.29, summary.EvidenceGap},
		{0.05, 0.001, 0.025, ""}, {0, 1, 1 / math.Sqrt2, summary.EvidenceError},
	} {
		pooled := Confirm(Estimate{Log: 0, SE: c.se}, Estimate{Log: c.gap, SE: c.se})
		near.Check(t, "log", pooled.Log, c.gap/2, 1e-12)
		near.Check(t, "se", pooled.SE, c.want, 1e-12)
		if problem, _, _ := pooled.Fault(); problem.Figure != c.figure {
			t.Errorf("%+v has the problem %v", c, problem)
		}
	}
	if _, _, faulty := Confirm(Estimate{SE: 0.01}, Estimate{SE: math.NaN()}).Fault(); !faulty {
		t.Error("an estimate is confirmed by one that failed")
	}
}

func TestAnAverageDoesNotFavourTheSteadierEstimate(t *testing.T) {
	pooled := Average(Estimate{Log: 0, SE: 0.3}, Estimate{Log: 0.2, SE: 0.4})
	near.Check(t, "log", pooled.Log, 0.1, 1e-12)
	near.Check(t, "se", pooled.SE, 0.25, 1e-12)
}
