package lang_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

const counts = `
	data u
	param s ~ half_normal(1)
	x[1] ~ normal(0, 1)
	x[t] ~ normal((0.5 + t / 20) * x[t-1] + u[t] - u[t-1] / 2, s * (6 - t + 1) / 4)
	observe k[t] ~ poisson(exp(x[t]))`

var countData = lang.Data{"k": {0, 1, nan, 40, 2, nan}, "u": {0.2, 0, -0.4, 0.3, 0, 0.1}}

// countsOnAGrid returns the likelihood of that model, and the smoothed moments.
func countsOnAGrid(s float64) (likelihood float64, means, squares []float64) {
	const points, step = 600, 0.025
	grid := func(i int) float64 { return float64(i-points/2) * step }
	k, u := countData["k"], countData["u"]
	link := func(t, from, to int) float64 {
		law := dist.Normal{SD: 1}
		if t > 0 {
			law = dist.Normal{Mean: (0.5+float64(t+1)/20)*grid(from) + u[t] - u[t-1]/2, SD: s * float64(6-t) / 4}
		}
		logDensity := law.LogDensity(grid(to))
		if !math.IsNaN(k[t]) {
			logDensity += dist.Poisson{Mean: math.Exp(grid(to))}.LogDensity(k[t])
		}
		return step * math.Exp(logDensity)
	}
	var forward, backward [6][points]float64
	for i := range points {
		forward[0][i], backward[5][i] = link(0, 0, i), 1
	}
	for t := 1; t < 6; t++ {
		for n := range points * points {
			from, to := n/points, n%points
			forward[t][to] += forward[t-1][from] * link(t, from, to)
			backward[5-t][from] += link(6-t, from, to) * backward[6-t][to]
		}
	}
	for _, mass := range forward[5] {
		likelihood += mass
	}
	means, squares = make([]float64, 6), make([]float64, 6)
	for n := range 6 * points {
		t, i := n/points, n%points
		p := forward[t][i] * backward[t][i] / likelihood
		means[t], squares[t] = means[t]+p*grid(i), squares[t]+p*grid(i)*grid(i)
	}
	return likelihood, means, squares
}

func TestSteeringChangesNeitherLikelihoodNorPosterior(t *testing.T) {
	const s = 0.6
	likelihood, means, squares := countsOnAGrid(s)
	model, err := lang.Compile(counts, countData, lang.Options{})
	modeltest.OK(t, err)
	checks := modeltest.NewChecks(t)
	for _, steeredFor := range []float64{s, 0.5} {
		steered := model.Steered([]float64{steeredFor})
		if steered == nil {
			t.Fatal("the model was not steered")
		}
		filter, err := smc.NewFilter(steered, smc.Options{Particles: 20})
		modeltest.OK(t, err)
		setParameters(filter.Batch(), s)
		chain, err := csmc.NewChain(steered, csmc.Options{Particles: 4, Resampling: smc.Systematic})
		modeltest.OK(t, err)
		setParameters(chain.Batch(), s)
		modeltest.OK(t, chain.Start(t.Context(), random.Key{Seed: 10}))
		var ratios []float64
		var moments [12][]float64
		for replicate := range uint64(modeltest.Draws(4000)) {
			filter.Restart(random.Key{Seed: 8, Chain: replicate})
			modeltest.OK(t, filter.Finish(t.Context()))
			ratios = append(ratios, math.Exp(filter.LogLikelihood(0))/likelihood)
			for sweep := range uint64(20) {
				modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Seed: 9, Chain: replicate, Block: sweep}))
			}
			for time, x := range chain.Path().Column(0) {
				moments[time], moments[6+time] = append(moments[time], x), append(moments[6+time], x*x)
			}
		}
		checks.Mean(fmt.Sprint("likelihood, steered for ", steeredFor), ratios, 1)
		for time := range 6 {
			checks.Mean(fmt.Sprint("mean at ", time), moments[time], means[time])
			checks.Mean(fmt.Sprint("square at ", time), moments[6+time], squares[time])
		}
		// Twenty blind particles would hardly ever reach the count of 40.
		if ratio := ratios[0]; steeredFor == s && (ratio < 0.5 || ratio > 2) {
			t.Errorf("one estimate is %v times the likelihood", ratio)
		}
	}
}

func TestOnlyPosteriorsWithOneModeAreSteered(t *testing.T) {
	const walk = "x[1] ~ normal(1, 1)\nx[t] ~ normal(x[t-1], 0.3)\n"
	for text, want := range map[string]bool{
		walk + "observe w[t] ~ normal(0, exp(x[t] / 2))":                                       true,
		walk + "observe y[t] ~ student_t(5, 0, exp(x[t] / 2))":                                 true,
		walk + "observe w[t] ~ logistic(x[t], 1)":                                              true,
		walk + "observe w[t] ~ normal(x[t]^2, 1)":                                              false,
		walk + "observe w[t] ~ normal(abs(x[t]), 1)":                                           false,
		walk + "v[t] ~ normal(0, 1)\nobserve w[t] ~ logistic(x[t] + v[t], 1)":                  false,
		walk + "observe w[t] ~ cauchy(x[t], 1)":                                                false,
		walk + "observe w[t] ~ logistic(x[t] - x[t-1], 1)":                                     false,
		"x[1] ~ normal(0, 1)\nx[t] ~ normal(sin(x[t-1]), 1)\nobserve w[t] ~ logistic(x[t], 1)": false,
	} {
		if got := compile(t, text, lang.Options{}).Steered(nil) != nil; got != want {
			t.Errorf("steered is %v for\n%s", got, text)
		}
		if compile(t, text, lang.Options{Proposal: lang.Bootstrap}).Steered(nil) != nil {
			t.Errorf("the bootstrap proposal was steered for\n%s", text)
		}
	}
}

func TestSteeringCoupledStatesKeepsTheLikelihood(t *testing.T) {
	model, err := lang.Compile(`
		a[1] ~ normal(0, 1)
		b[1] ~ normal(0, 1)
		a[t] ~ normal(0.7 * a[t-1] + 0.3 * b[t-1], 0.5)
		b[t] ~ normal(0.5 * b[t-1] - 0.2 * a[t-1], 1)
		observe y[t] ~ logistic(a[t], 0.5)
		observe w[t] ~ normal(0, exp(b[t] / 2))`, linearData, lang.Options{})
	modeltest.OK(t, err)
	steered, ok := model.Steered(nil).(*lang.Model)
	if !ok {
		t.Fatal("the model was not steered")
	}
	guided, blind := likelihoods(t, steered), likelihoods(t, model)
	if ratio := stat.Variance(guided, nil) / stat.Variance(blind, nil); ratio > 0.5 {
		t.Errorf("steering leaves %v of the variance", ratio)
	}
	for k := range guided {
		guided[k] -= blind[len(blind)-1-k]
	}
	modeltest.NewChecks(t).Mean("difference", guided, 0)
}
