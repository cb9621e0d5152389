package smooth_test

import (
	"errors"
	"math"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func smoothText(t *testing.T, text string, data lang.Data, options smooth.Options) *smooth.Result {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	result, err := smooth.Run(t.Context(), model, options)
	modeltest.OK(t, err)
	return result
}

// checkSeries allows four standard errors. A square may mix no faster than independent draws.
func checkSeries(t *testing.T, result *smooth.Result, state int, want modeltest.Moments) {
	t.Helper()
	if !result.Verdict.Converged {
		t.Fatal(result.Verdict)
	}
	got := result.States[state]
	for time, sd := range want.SD {
		limit := 4 * sd / math.Sqrt(min(got.ESS[time], float64(result.Chains*result.Draws)))
		near.Check(t, "a mean of "+result.StateNames[state], got.Mean[time], want.Mean[time], limit)
		near.Check(t, "an sd of "+result.StateNames[state], got.SD[time], sd, limit)
	}
}

// A t with so many degrees of freedom is normal, but not as it is written.
func TestJointMatchesKalmanWithNoTransitionDensity(t *testing.T) {
	const states = `
level[1] ~ normal(0, 2)
season[1:3] ~ normal(0, 1)
season[t] ~ normal(-season[t-1] - season[t-2] - season[t-3], 0.1)
level[t] = level[t-1] + 0.1 * season[t-1]
`
	data := lang.Data{"y": {1.2, 0.1, math.NaN(), 2, 1.5, -0.2, 0.4, math.NaN(), 1.1, 0.3}}
	exact := smoothText(t, states+"observe y[t] ~ normal(level[t] + season[t], 0.4)", data, smooth.Options{})
	got := smoothText(t, states+"observe y[t] ~ student_t(1e6, level[t] + season[t], 0.4)", data, smooth.Options{})
	if exact.Method != smooth.Exact || got.Method != smooth.Joint {
		t.Fatal(exact.Method, got.Method)
	}
	for state, want := range exact.States {
		checkSeries(t, got, state, modeltest.Moments{Mean: want.Mean, SD: want.SD})
	}
}

func TestJointRefusesWhatItCannotRun(t *testing.T) {
	model, err := lang.Compile("n[t] ~ poisson(3)\nobserve y[t] ~ normal(n[t], 1)", lang.Data{"y": {1, 2}}, lang.Options{})
	modeltest.OK(t, err)
	_, err = smooth.Run(t.Context(), model, smooth.Options{Method: smooth.Joint})
	if _, refused := errors.AsType[*ssm.MethodError](err); !refused {
		t.Error(err)
	}
}

// The first rows capture every filter, but the later ones have all the mass.
func TestEveryMethodFindsTheHeavyMode(t *testing.T) {
	y, lattice := modeltest.LevelShift(8, 14)
	_, _, want := lattice.Solve()
	data := lang.Data{"y": y}
	checkSeries(t, smoothText(t, modeltest.LevelShiftText, data, smooth.Options{Method: smooth.Joint}), 0, want)

	swept := smoothText(t, modeltest.LevelShiftText, data, smooth.Options{Particles: 64, Sampling: smooth.Sampling{Draws: 100, Warmup: new(50)}})
	near.Check(t, "the last mean of short chains", swept.States[0].Mean[21], want.Mean[21], 4*want.SD[21]/math.Sqrt(float64(swept.Chains)))

	if backward := smoothText(t, modeltest.LevelShiftText, data, smooth.Options{Method: smooth.FFBS}); backward.Verdict.Converged {
		t.Error("ffbs vouches for", backward.States[0].Mean)
	}
}

func TestAGridWeighsModesOfLikeMass(t *testing.T) {
	y, lattice := modeltest.LevelShift(9, 8)
	_, _, want := lattice.Solve()
	data, last := lang.Data{"y": y}, len(y)-1
	if want.SD[last] < 1 {
		t.Fatal("the example has one mode:", want.SD)
	}
	var ends, steps []float64
	got := smoothText(t, modeltest.LevelShiftText, data, smooth.Options{Sampling: smooth.Sampling{Paths: func(d summary.Draw) error {
		ends, steps = append(ends, d.States[last]), append(steps, math.Pow(d.States[2]-d.States[1], 2))
		return nil
	}}})
	for time, sd := range want.SD {
		near.Check(t, "a mean", got.States[0].Mean[time], want.Mean[time], 0.01*sd)
		near.Check(t, "an sd", got.States[0].SD[time], sd, 0.01*sd)
	}
	checks := modeltest.NewChecks(t)
	checks.Mean("the paths' ends", ends, want.Mean[last])
	checks.Mean("their squared steps, of which the data say little", steps, 0.03*0.03)

	// Conditional SMC cannot cross between the modes, and must not agree on one.
	options := smooth.Options{Particles: 16, Sampling: smooth.Sampling{Draws: 200, ESS: 10, Warmup: new(20)}}
	if swept := smoothText(t, modeltest.LevelShiftText, data, options); swept.Verdict.MaxRHat < 2 {
		t.Error(swept.Verdict)
	}
}

func TestHopsWeighModesOfLikeMass(t *testing.T) {
	y, lattice := modeltest.LevelShift(9, 8)
	_, _, want := lattice.Solve()
	checkSeries(t, smoothText(t, modeltest.LevelShiftText, lang.Data{"y": y}, smooth.Options{Method: smooth.Joint}), 0, want)
}

// The last row is an outlier or, far less likely, a jump. That changes the last sd alone.
func TestARareFarModeLengthensARunOrFailsIt(t *testing.T) {
	const text = "x[1] ~ normal(0, 1)\nx[t] ~ student_t(4, x[t-1], 0.1)\nobserve y[t] ~ student_t(3, x[t], 0.3)"
	run := func(last float64, draws int) summary.Verdict {
		options := smooth.Options{Method: smooth.Joint, Sampling: smooth.Sampling{Draws: draws}}
		return smoothText(t, text, lang.Data{"y": {0.1, -0.2, 0.2, 0, last}}, options).Verdict
	}
	if short := run(20, 400); short.Converged || short.Problems[0].Name != "a mode of the path" || short.Problems[0].Time != 5 {
		t.Error(short)
	}
	if far := run(2e4, 400); far.Converged || far.Problems[0].Figure != summary.UnweighedModes || far.Problems[0].Time != 5 {
		t.Error(far)
	}
}
