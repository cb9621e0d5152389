package fit_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// Three rows are outliers, or else the level followed them. That mode exists only where s is five times its usual size.
func TestHopsReachAModeAtOtherParameters(t *testing.T) {
	const text = `
		param s ~ lognormal(log(0.1), 0.4)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], s)
		observe y[t] ~ student_t(5, x[t], 0.15)`
	y := []float64{0.05, 0.13, 0.15, 0.33, 1.21, -0.17, -0.17, -0.31, -0.23, 0.12, -0.06, 0.05, -0.05, 0.01, -0.13, -0.01, -0.15, 1.9, 1.77, 1.76, -0.58, -0.55, -0.59, -0.54}
	const burst, width, points = 18, 0.04, 140
	noise := distuv.StudentsT{Sigma: 0.15, Nu: 5}
	var total, mean, square float64
	for z := -2.4; z < 6.5; z += 0.4 {
		step, moves := distuv.Normal{Sigma: 0.1 * math.Exp(0.4*z)}, make([]float64, points)
		for k := range moves {
			moves[k] = step.Prob(width * float64(k))
		}
		logLikelihood, _, smoothed := modeltest.Lattice{
			Low: -2, High: -2 + width*(points-1), Points: points, Steps: len(y),
			Transition: func(t int, from, to float64) float64 {
				if t == 0 {
					return distuv.UnitNormal.Prob(to)
				}
				return moves[int(math.Abs(to-from)/width+0.5)]
			},
			Potential: func(t int, x float64) float64 { return noise.Prob(y[t] - x) },
		}.Solve()
		weight, m, sd := math.Exp(logLikelihood-z*z/2), smoothed.Mean[burst], smoothed.SD[burst]
		total, mean, square = total+weight, mean+weight*m, square+weight*(m*m+sd*sd)
	}
	mean /= total
	sd := math.Sqrt(square/total - mean*mean)

	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	result, err := fit.Run(t.Context(), model, fit.Options{})
	modeltest.OK(t, err)
	if result.Method != fit.Joint || !result.Verdict.Converged {
		t.Fatal(result.Method, result.Verdict)
	}
	// The run is long enough for five times a mean's error in an sd.
	standardError := sd / math.Sqrt(1000)
	near.Check(t, "the mean in the burst", result.States[0].Mean[burst], mean, 4*standardError)
	near.Check(t, "its sd", result.States[0].SD[burst], sd, 2*5*standardError)
}
