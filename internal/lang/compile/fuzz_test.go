package compile_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
)

// FuzzRun holds that any model that resolves can be simulated, filtered and
// sampled, or gives an error: never a panic, and never a NaN for a likelihood.
func FuzzRun(f *testing.F) {
	for _, name := range examples.Names() {
		example, _ := examples.Find(name)
		f.Add(string(example.Model))
	}
	for _, text := range []string{
		"x[1] ~ normal(0, 1)\nx[2] ~ normal(x[1], 1)\nx[t] ~ student_t(4, x[t-1] - x[t-2] / 2, 1) T[-9, 9]\nobserve y[t] ~ bernoulli_logit(x[t])",
		"data u\nx[1] ~ gamma(2, 1)\nm[t] = x[t] * u[t]\nx[t] ~ lognormal(log(x[t-1]), 1)\nobserve y[1] ~ poisson(1)\nobserve y[t] ~ poisson(m[t] + y[t-1])",
		"param P ~ dirichlet([[8, 2], [2, 8]])\nparam m[2] ~ normal([-1, 1], 1)\ns[1] ~ categorical(0.5, 0.5)\ns[t] ~ categorical(P[s[t-1]])\nobserve y[t] ~ normal(m[s[t]], 1)",
		"x[1] ~ normal([0, 0], 9)\nx[t] ~ multi_normal([[1, 1], [0, 1]] * x[t-1], [[2, 1], [1, 2]])\nobserve y[t] ~ multi_normal(x[t], [[2, 1], [1, 2]])",
		"param R[2, 2] ~ lkj_corr(2)\nparam W ~ inv_wishart(3, R)\nx[t] ~ multi_student_t(4, 0, W)\nobserve y[t] ~ categorical_logit(x[t])",
		"p[1] = [0.2, 0.8]\np[t] ~ dirichlet(9 * p[t-1])\nobserve y[t] ~ dirichlet_multinomial(5, p[t])\nreport a = argmax(p) - mean(y)",
		"n[1] = 9\nout[t] ~ euler_multinomial(n[t-1], [1, 2], 0.1)\nn[t] = n[t-1] - sum(out[t])\nobserve y[t] ~ multinomial(n[t], [0.5, 0.5])",
		"function f(a) = atan(a)\nparam c[2] ~ ordered(normal(0, 1))\nx[t] ~ normal(0, 1)\nobserve y[t] ~ ordered_logistic(f(x[t]), c)",
		"param a ~ beta(2, 2)\nparam n ~ poisson(9)\nparam b ~ uniform(a, 2)\nobserve y[t] ~ binomial(n, t > 2 ? a : b / 2)",
		"param p ~ gamma(2, 9) T[, 1]\nx[t] ~ gumbel(0, 1) T[2, ]\nobserve y[t] ~ hurdle(p, neg_binomial_2_log(x[t], 2)) C[, 9]",
		"param a ~ von_mises(0, 1)\nx[t] ~ mixture([0.5, 0.5], skew_normal(a, 1, 2), pareto(1, 2))\nobserve y[t] ~ wrapped_cauchy(x[t], 0.5)",
		"n[t] ~ zero_inflated(0.2, rounded(chi_square(3)))\nobserve log1p(y[t] / 2) ~ normal(n[t], 1) C[0, ]",
		"param a ~ normal(0, 1)\ntarget += -a^2\ndata u\nx[t] ~ discrete_range(0, 3)\ntarget[t] += student_t_lccdf(u[t] | 3, a * x[t], 1)",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const mostNames = 20
		parsed, err := syntax.Parse(&source.File{Name: "model", Text: text})
		if err != nil {
			return
		}
		model, err := resolve.Model(parsed, resolve.Options{})
		if err != nil || len(model.Parameters)+len(model.States)+len(model.Columns)+model.Phases() > mostNames {
			return
		}
		data, set := simulateAny(model)
		if model.Check(data) != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if compiled, err := compile.New(model, data, compile.Options{}); err == nil && len(model.Parameters) > 0 {
			_, _ = fit.Run(ctx, compiled, fit.Options{Sampling: briefly(), Particles: 4})
			_, _ = fit.Run(ctx, compiled, fit.Options{Sampling: briefly()})
		}
		if fixed, err := resolve.Model(parsed, resolve.Options{Set: set}); err == nil && len(fixed.Parameters) == 0 && fixed.Check(data) == nil {
			filterAndSmooth(ctx, t, fixed, data)
		}
	})
}

func briefly() fit.Sampling { return fit.Sampling{Chains: 8, Warmup: new(1), Draws: 2, Threads: 1} }

// simulateAny returns a few steps of data, all ones if the simulation fails,
// and the parameters that were drawn.
func simulateAny(model *ir.Model) (*ir.Data, map[string]float64) {
	data := &ir.Data{Steps: model.Phases() + 2, Place: func(int, int) string { return "cell" }}
	for range model.Columns {
		data.Columns = append(data.Columns, slices.Repeat([]float64{1}, data.Steps))
	}
	compiled, err := compile.New(model, data, compile.Options{Proposal: compile.Bootstrap})
	if err != nil || model.CheckCovariates(data) != nil {
		return data, nil
	}
	batch := compiled.Batch(1)
	if batch.(ssm.Simulator[float64]).Simulate(ssm.NewStates[float64](len(model.States), data.Steps), random.New(1)) != nil {
		return data, nil
	}
	simulated, set := batch.(compile.Simulated), map[string]float64{}
	for _, observation := range model.Observations {
		data.Columns[observation.Column] = simulated.Data(observation.Column)
	}
	for k, parameter := range model.Parameters {
		set[parameter.Name] = simulated.Parameters()[k]
	}
	return data, set
}

func filterAndSmooth(ctx context.Context, t *testing.T, model *ir.Model, data *ir.Data) {
	compiled, err := compile.New(model, data, compile.Options{})
	if err != nil {
		return
	}
	// Naming no number of particles allows the exact methods.
	for _, particles := range []int{0, 3} {
		filtered, err := filtering.Run(ctx, compiled, filtering.Options{Particles: particles, ESS: 1, Final: true, Threads: 1})
		if err == nil && math.IsNaN(filtered.LogLikelihood) {
			t.Errorf("with %d particles the log-likelihood is NaN", particles)
		}
		if len(model.States) > 0 {
			_, _ = smooth.Run(ctx, compiled, smooth.Options{Sampling: briefly(), Particles: particles})
		}
	}
}
