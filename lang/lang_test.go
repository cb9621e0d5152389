package lang_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

func setParameters(batch ssm.Batch[float64], values ...float64) {
	batch.(ssm.Parametric).SetParameters(values)
}

func compile(t *testing.T, text string, options lang.Options) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, linearData, options)
	modeltest.OK(t, err)
	return model
}

func TestWhichModelsHaveAnOptimalProposal(t *testing.T) {
	const walk = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\n"
	for text, want := range map[string]lang.Proposal{
		walk + "observe w[t] ~ normal(2 * x[t] + 1, 1)":                                      lang.Optimal,
		"x[1] ~ normal(0, 1)\nx[t] ~ normal(sin(x[t-1]), 1)\nobserve w[t] ~ normal(x[t], 1)": lang.Optimal,
		walk + "v[t] ~ normal(0, exp(x[t]))\nobserve w[t] ~ normal(v[t], 1)":                 lang.Optimal,
		walk + "v[t] ~ normal(0, 1)\nobserve w[t] ~ normal(v[t] * x[t], 1)":                  lang.Optimal,
		walk + "observe w[t] ~ normal(x[t], 1)\nobserve y[t] ~ normal(x[t]^2, 1)":            lang.Optimal,
		walk + "observe w[t] ~ normal(x[t]^2, 1)":                                            lang.Bootstrap,
		walk + "observe w[t] ~ normal(x[t], exp(x[t]))":                                      lang.Bootstrap,
		walk + "observe w[t] ~ normal(x[t], 1) T[-5, ]":                                      lang.Bootstrap,
		walk + "observe w[t] ~ student_t(4, x[t], 1)":                                        lang.Bootstrap,
		walk + "v[t] ~ logistic(x[t], 1)\nobserve w[t] ~ normal(x[t] + v[t], 1)":             lang.Bootstrap,
	} {
		model := compile(t, text, lang.Options{})
		if model.Proposal() != want {
			t.Errorf("the proposal is %v for\n%s", model.Proposal(), text)
		}
		if want == lang.Bootstrap {
			if _, err := lang.Compile(text, linearData, lang.Options{Proposal: lang.Optimal}); err == nil {
				t.Errorf("an optimal proposal was accepted for\n%s", text)
			}
			continue
		}
		// Both proposals estimate one likelihood.
		checks := modeltest.NewChecks(t)
		guided, blind := likelihoods(t, model), likelihoods(t, compile(t, text, lang.Options{Proposal: lang.Bootstrap}))
		for k := range guided {
			guided[k] -= blind[len(blind)-1-k]
		}
		checks.Mean(text, guided, 0)
	}
}

func likelihoods(t *testing.T, model *lang.Model) (estimates []float64) {
	filter, err := smc.NewFilter(model, smc.Options{Particles: 200})
	modeltest.OK(t, err)
	for k := range modeltest.Draws(2000) {
		filter.Restart(random.Key{Seed: 3, Chain: uint64(k)})
		modeltest.OK(t, filter.Finish(t.Context()))
		estimates = append(estimates, math.Exp(filter.LogLikelihood(0)))
	}
	return estimates
}

func TestFailuresNameTheTimeStatementAndValues(t *testing.T) {
	for _, c := range []struct {
		text  string
		cause error
		want  []string
	}{
		{"x[t] ~ uniform(-1, 1)\nobserve y[t] ~ uniform(x[t] - 0.9, x[t] + 0.9)", ssm.ErrZeroWeights,
			[]string{"time step 5", "model:2:", `y = 2 (data["y"][4]) is impossible`, "uniform("}},
		{"x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(sqrt(x[t]), 1)", ssm.ErrNotANumber, []string{"time step 2", "model:2:", "sqrt(-"}},
		{"x[t] ~ normal(0, 1)\nv[t] ~ normal(0, x[t])\nobserve y[t] ~ cauchy(x[t], 1)", ssm.ErrNotANumber,
			[]string{"time step 1", "model:2:", "normal(0, -", "positive"}},
		{"param s ~ half_normal(1)\nx[t] ~ normal(0, s)\nobserve y[t] ~ normal(x[t], 1)", ssm.ErrNotANumber, []string{"s has no value"}},
	} {
		filter, err := smc.NewFilter(compile(t, c.text, lang.Options{}), smc.Options{Particles: 500})
		modeltest.OK(t, err)
		err = filter.Finish(t.Context())
		if !errors.Is(err, c.cause) {
			t.Fatalf("got %v for\n%s", err, c.text)
		}
		for _, want := range c.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q is not in\n%v", want, err)
			}
		}
	}
}

const withIntermediates = `
	x[1] ~ normal(0, 1)
	m[t] = 0.5 * x[t-1] + t
	x[t] ~ normal(m[t], 1)
	e[t] = exp(x[t])
	observe w[t] ~ cauchy(x[t], 1)`

func TestIntermediatesFollowThePath(t *testing.T) {
	for _, lanes := range []int{1, 8} {
		chain, err := csmc.NewChain(compile(t, withIntermediates, lang.Options{}), csmc.Options{Particles: 3, Lanes: lanes})
		modeltest.OK(t, err)
		modeltest.OK(t, chain.Start(t.Context(), random.Key{}))
		measurer := chain.Batch().(ssm.Measurer[float64])
		if names := measurer.Names(); !slices.Equal(names, []string{"x", "m", "e"}) {
			t.Fatalf("the names are %v", names)
		}
		columns := measurer.MeasurePath(chain.Path())
		for k, x := range columns[0] {
			if k < lanes && !math.IsNaN(columns[1][k]) || k >= lanes && !near.Within(columns[1][k]-0.5*columns[0][k-lanes], float64(k/lanes+1), 1e-12) {
				t.Errorf("m is %v at element %d", columns[1][k], k)
			}
			if !near.Within(columns[2][k]/math.Exp(x), 1, 1e-12) {
				t.Errorf("e is %v at element %d", columns[2][k], k)
			}
		}
	}
}

func TestIntermediatesFollowTheFiltersAncestors(t *testing.T) {
	filter, err := smc.NewFilter(compile(t, withIntermediates, lang.Options{}), smc.Options{Particles: 21, Trigger: smc.WhenESSBelow(0.7)})
	modeltest.OK(t, err)
	var previous []float64
	modeltest.OK(t, filter.Each(t.Context(), func() error {
		columns := filter.Measure(filter.Batch().(ssm.Measurer[float64]))
		for k := range previous {
			parent := k
			if ancestors := filter.Ancestors(); ancestors != nil {
				parent = ancestors[k]
			}
			if want := 0.5*previous[parent] + float64(filter.Time()); !near.Within(columns[1][k], want, 1e-12) {
				t.Errorf("m is %v, want %v", columns[1][k], want)
			}
		}
		previous = slices.Clone(columns[0])
		return nil
	}))
}

// A simulated path is a posterior draw, so a sweep must leave it a prior draw.
func TestSimulationAndSweepAgree(t *testing.T) {
	model := compile(t, `
		param mu ~ normal(1, 2)
		x[1] ~ normal(mu, 1)
		x[t] ~ normal(x[t-1], 1)
		observe y[1] ~ normal(x[1], 1)
		observe y[t] ~ normal(x[t] + 0.5 * y[t-1], 1)`, lang.Options{Steps: 4})
	checks := modeltest.NewChecks(t)
	for _, lanes := range []int{1, 8} {
		chain, err := csmc.NewChain(model, csmc.Options{Particles: 2, Lanes: lanes})
		modeltest.OK(t, err)
		rng := random.NewLanes(lanes, random.Key{Seed: 4})
		var simulated, swept []float64
		for len(swept) < modeltest.Draws(20_000) {
			modeltest.OK(t, chain.Batch().(ssm.Simulator[float64]).Simulate(chain.Path(), rng))
			simulated = append(simulated, chain.Path().Column(0)[3*lanes:]...)
			modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Seed: 5, Block: uint64(len(swept))}))
			swept = append(swept, chain.Path().Column(0)[3*lanes:]...)
		}
		checks.Normal("simulated", simulated, 1, 8)
		checks.Normal("swept", swept, 1, 8)
	}
}

func TestSimulationNeedsAFirstValue(t *testing.T) {
	model := compile(t, "observe y[t] ~ normal(y[t-1], 1)", lang.Options{Steps: 3})
	err := model.Batch(1).(ssm.Simulator[float64]).Simulate(ssm.NewStates[float64](0, 3), random.New(1))
	if err == nil || !strings.Contains(err.Error(), "observe y[1]") {
		t.Errorf("got %v", err)
	}
}

func TestASweepAllocatesNothing(t *testing.T) {
	model := compile(t, "param s ~ half_normal(1)\nx[1] ~ gamma(2, 1)\nx[t] ~ gamma(2 + x[t-1], 1)\nobserve y[t] ~ normal(x[t], s)", lang.Options{})
	chain, err := csmc.NewChain(model, csmc.Options{Particles: 5, Lanes: 8})
	modeltest.OK(t, err)
	parameters := slices.Repeat([]float64{2}, 8)
	setParameters(chain.Batch(), parameters...)
	modeltest.OK(t, chain.Start(t.Context(), random.Key{}))
	if allocations := testing.AllocsPerRun(10, func() {
		setParameters(chain.Batch(), parameters...)
		modeltest.OK(t, chain.Sweep(t.Context(), random.Key{}))
	}); allocations != 0 {
		t.Errorf("a sweep makes %v allocations", allocations)
	}
}
