package pgibbs_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

type moments struct{ mean, variance float64 }

// An axis is the range of a parameter that holds its posterior.
type axis struct {
	from, to float64
	cells    int
}

// integrate finds posterior moments by the midpoint rule. Besides the log density,
// f may give the moments at those parameters of more quantities, which come last.
func integrate(f func(at []float64) (float64, []moments), axes ...axis) (result []moments) {
	var logs []float64
	var given [][]moments
	var visit func(at []float64)
	visit = func(at []float64) {
		if len(at) < len(axes) {
			a := axes[len(at)]
			for k := range a.cells {
				visit(append(at, a.from+(a.to-a.from)*(float64(k)+0.5)/float64(a.cells)))
			}
			return
		}
		logDensity, more := f(at)
		var all []moments
		for _, value := range at {
			all = append(all, moments{value, 0})
		}
		logs, given = append(logs, logDensity), append(given, append(all, more...))
	}
	visit(nil)
	total := floats.LogSumExp(logs)
	for q := range given[0] {
		var m moments
		origin := given[floats.MaxIdx(logs)][q].mean
		for k, all := range given {
			weight, offset := math.Exp(logs[k]-total), all[q].mean-origin
			m = moments{m.mean + weight*offset, m.variance + weight*(offset*offset+all[q].variance)}
		}
		result = append(result, moments{origin + m.mean, m.variance - m.mean*m.mean})
	}
	return result
}

// final returns the moments of the first state at the last time.
func final(s kalmantest.Solution) []moments {
	last := len(s.Smoothed) - 1
	return []moments{{s.Smoothed.Means(0)[last], s.Smoothed.Variances(0)[last]}}
}

func compile(t *testing.T, text string, data lang.Data) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	return model
}

// run fits with no options but the method and an effective sample size, and wants convergence.
func run[S any](t *testing.T, model ssm.Bayesian[S]) *fit.Result {
	t.Helper()
	result, err := fit.Run(t.Context(), model, fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{Seed: 1, ESS: float64(modeltest.Draws(4000))}})
	modeltest.OK(t, err)
	if !result.Verdict.Converged {
		t.Errorf("%v", result.Verdict)
	}
	return result
}

// matches checks the means and variances of the first parameters or, where want
// goes on past them, of the first state at the last time. Chains are independent,
// so their own averages give the Monte Carlo error.
func matches(checks *modeltest.Checks, name string, result *fit.Result, want []moments) {
	for q, m := range want {
		chains, quantity := make([][]float64, result.Chains), "the final state"
		if q < len(result.ParameterNames) {
			chains, quantity = result.ParameterDraws[q], result.ParameterNames[q]
		} else {
			for _, draw := range result.Joint {
				chains[draw.Chain] = append(chains[draw.Chain], draw.States[0])
			}
		}
		for power, expected := range []float64{0, 1} {
			var averages []float64
			for _, draws := range chains {
				powers := slices.Clone(draws)
				for k, draw := range draws {
					powers[k] = math.Pow((draw-m.mean)/math.Sqrt(m.variance), float64(power+1))
				}
				averages = append(averages, stat.Mean(powers, nil))
			}
			mean, sd := stat.MeanStdDev(averages, nil)
			n := float64(len(averages))
			p := 2 * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Survival(math.Abs(mean-expected)/stat.StdErr(sd, n))
			checks.Add(fmt.Sprintf("%s: standardised moment %d of %s is %.3f", name, power+1, quantity, mean), p)
		}
	}
}

// noisyWalk returns an autoregression plus noise.
func noisyWalk(steps int, phi, stateSD, noiseSD float64) (y []float64) {
	rng, x := random.New(7), 0.
	for range steps {
		x = phi*x + stateSD*rng.Normal()
		y = append(y, x+noiseSD*rng.Normal())
	}
	return y
}

func halfSquare(z float64) float64 { return z * z / 2 }
