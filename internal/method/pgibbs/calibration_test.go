package pgibbs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
)

// Simulation-based calibration (Talts et al., 2018): values that data were
// simulated from have a uniform rank among draws given those data. The draws are
// the last of each chain, and so independent.
func TestCalibration(t *testing.T) {
	const chains, steps = 8, 8
	const text = `
		param mu    ~ normal(0, 1)
		param phi   ~ uniform(-0.9, 0.9)
		param sigma ~ gamma(4, 8)
		param noise ~ gamma(4, 4)
		x[1] ~ normal(mu, sigma / sqrt(1 - phi^2))
		x[t] ~ student_t(6, mu + phi * (x[t-1] - mu) + tanh(x[t-1]) / 4, sigma)
		observe y[t] ~ poisson(exp(tanh(x[t])))
		observe z[t] ~ logistic(x[t], noise)`
	names := []string{"mu", "phi", "sigma", "noise", "the final state"}
	ranks := make([][chains + 1]float64, len(names))
	for replicate := range uint64(modeltest.Draws(180)) {
		truth, data := simulate(random.New(replicate), steps)
		result, err := fit.Run(t.Context(), compile(t, text, data), fit.Options{
			Method: fit.PGibbs, Particles: 4, Sampling: fit.Sampling{Seed: replicate, Chains: chains, Warmup: new(40), Draws: 20},
		})
		modeltest.OK(t, err)
		below := make([]int, len(names))
		for _, draw := range result.Joint {
			for q, value := range slices.Concat(draw.Parameters, draw.States) {
				if draw.Iteration == result.Draws-1 && value < truth[q] {
					below[q]++
				}
			}
		}
		for q, rank := range below {
			ranks[q][rank]++
		}
	}
	checks := modeltest.NewChecks(t)
	for q, name := range names {
		checks.Fit(name, ranks[q][:], slices.Repeat([]float64{1}, chains+1))
	}
}

func simulate(rng *random.Stream, steps int) (truth []float64, data lang.Data) {
	mu, phi := rng.Normal(), 1.8*rng.Uniform()-0.9
	sigma, noise := dist.Gamma{Shape: 4, Rate: 8}.Draw(rng), dist.Gamma{Shape: 4, Rate: 4}.Draw(rng)
	x, data := mu+sigma/math.Sqrt(1-phi*phi)*rng.Normal(), lang.Data{}
	for t := range steps {
		if t > 0 {
			x = mu + phi*(x-mu) + math.Tanh(x)/4 + sigma*rng.Normal()/math.Sqrt(dist.Gamma{Shape: 3, Rate: 3}.Draw(rng))
		}
		data["y"] = append(data["y"], dist.Poisson{Mean: math.Exp(math.Tanh(x))}.Draw(rng))
		data["z"] = append(data["z"], dist.Logistic{Location: x, Scale: noise}.Draw(rng))
	}
	return []float64{mu, phi, sigma, noise, x}, data
}
