package lang_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// regimeLogLikelihood is the forward algorithm for the regime-switching model below.
func regimeLogLikelihood(y []float64) float64 {
	low, high := 0.5, 0.5
	for _, value := range y {
		low, high = low*distuv.Normal{Mu: -1, Sigma: 1}.Prob(value), high*distuv.Normal{Mu: 1, Sigma: 1}.Prob(value)
		low, high = 0.9*low+0.3*high, 0.1*low+0.7*high
	}
	return math.Log(low + high)
}

func TestUnrolledModelsHaveTheirExactLikelihoods(t *testing.T) {
	data := lang.Data{"y1": linearData["y"], "y_2": linearData["z"], "w": linearData["w"]}
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		name, text string
		exact      float64
	}{
		{"regimes", `
			P = [[0.9, 0.1], [0.3, 0.7]]
			s[1] ~ categorical(0.5, 0.5)
			s[t] ~ categorical(P[s[t-1]])
			observe w[t] ~ normal([-1, 1][s[t]], 1)`,
			regimeLogLikelihood(data["w"])},
		{"correlated vectors with gaps", `
			x[1] ~ normal([0, 1], 1)
			x[t] ~ multi_normal([[0.5, 0.3], [0, 0.8]] * x[t-1], [[1, -0.4], [-0.4, 0.5]])
			observe y[t] ~ multi_normal(x[t], [[2, 1.2], [1.2, 1.5]])`,
			kalmantest.Model{
				InitialMean: []float64{0, 1}, InitialCov: matrix{{1, 0}, {0, 1}},
				Transition: matrix{{0.5, 0.3}, {0, 0.8}}, StateCov: matrix{{1, -0.4}, {-0.4, 0.5}},
				Observation: matrix{{1, 0}, {0, 1}}, ObservationCov: matrix{{2, 1.2}, {1.2, 1.5}},
			}.Solve(rowsOf("y", "z")).LogLikelihood},
		{"an earlier intermediate with a first line", `
			x[1] ~ normal(0, 1)
			m[1] = x[1] / 2 + 2
			x[t] ~ normal(m[t-1], 1)
			m[t] = x[t] / 2
			observe w[t] ~ normal(x[t], 1)`,
			kalmantest.Scalar{InitialSD: 1, Phi: 0.5, StateSD: 1, ObservationSD: 1, Inputs: []float64{0, 2, 0, 0, 0, 0}}.Solve(data["w"]).LogLikelihood},
	} {
		model, err := lang.Compile(c.text, data, lang.Options{Name: c.name})
		modeltest.OK(t, err)
		filter, err := smc.NewFilter(model, smc.Options{Particles: 200})
		modeltest.OK(t, err)
		ratios := make([]float64, modeltest.Draws(1000))
		for k := range ratios {
			filter.Restart(random.Key{Seed: 1, Chain: uint64(k)})
			modeltest.OK(t, filter.Finish(t.Context()))
			ratios[k] = math.Exp(filter.LogLikelihood(0) - c.exact)
		}
		checks.Mean(c.name, ratios, 1)
	}
}
