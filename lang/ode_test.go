package lang_test

import (
	"math"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// Halving the step of a method of order four leaves a sixteenth of the error.
func TestODEIsOfOrderFour(t *testing.T) {
	for text, solution := range map[string]float64{
		"x[1] = 0.1\node x[t] = x[t] * (1 - x[t])":                                     1 / (1 + 9*math.Exp(-2)),
		"x[1] = 1\node x[t] = cos(time) * x[t]":                                        math.Exp(math.Sin(2)),
		"interpolate u\nx[1] = 1\node x[t] = -u[t] * x[t]":                             math.Exp(-2),
		"x[1] = 0\nv[1] = 1\npull[t] = -x[t]\node x[t] = v[t]\node v[t] = pull[t]":     math.Sin(2),
		"x[1] = [0, 1]\node x[t] = [[0, 1], [-1, 0]] * x[t]":                           math.Sin(2),
		"x[1, 1:2] = [0, 1]\nfor (k in 1:2) ode x[t, k] = k == 1 ? x[t, 2] : -x[t, 1]": math.Sin(2),
	} {
		var errors []float64
		for _, h := range []float64{0.02, 0.01} {
			options := lang.Options{Set: map[string]float64{"h": h}, Covariates: lang.Data{"time": {0, 2}, "u": {0, 2}}}
			x := filtered(t, "h = 1\nstart 0\nstep h\n"+text+"\nobserve y[t] ~ normal(0, 1)", lang.Data{"time": {2}, "y": {0}}, options).States[0]
			errors = append(errors, x.Mean[len(x.Mean)-1]-solution)
		}
		near.Check(t, text, errors[0], 0, 1e-7)
		near.Check(t, text+": the order", math.Log2(errors[0]/errors[1]), 4, 0.1)
	}
}

func TestODEHoldsACovariateOverTheStep(t *testing.T) {
	const text = "start 0\nstep 1\ndata u\nx[1] = 0\node x[t] = u[t]\nobserve y[t] ~ normal(x[t], 1)"
	rows := lang.Data{"time": {2, 4}, "y": {3, 9}, "u": {1, 5}}
	wantMeans(t, text, rows, lang.Options{}, 2, 12)
	wantAhead(t, text, rows, lang.Options{}, forecast.Options{Times: []float64{7}, Covariates: lang.Data{"u": {-1}}}, 9)
	wantMeans(t, text, rows, lang.Options{Covariates: lang.Data{"time": {0, 3}, "u": {1, 5}}}, 2, 8)
}

// growth is the factor of one Runge-Kutta step of x' = z x / dt.
func growth(z float64) float64 { return 1 + z + z*z/2 + z*z*z/6 + z*z*z*z/24 }

func TestLinearODEKeepsItsKalmanFilter(t *testing.T) {
	const text = `
		start 0
		step 1
		push[t] ~ normal(0, 1)
		x[1] ~ normal(0, 1)
		ode x[t] = push[t] - x[t] / 2
		twice[1] = 0
		twice[t] = 2 * x[t] + 0 * twice[t-1]
		observe y[t] ~ normal(twice[t] / 2, 1)`
	data, a := lang.Data{"time": {1, 3, 4}, "y": {0.4, -1, 2}}, growth(-0.5)
	b := 2 * (1 - a)
	exact := seen(data["y"], func(i, j int) float64 {
		s, u := data["time"][i], data["time"][j]
		covariance := math.Pow(a, s+u) + ifSame(i, j, 1)
		for k := 1.; k <= min(s, u); k++ {
			covariance += b * b * math.Pow(a, s+u-2*k)
		}
		return covariance
	})
	wantNear(t, "the log-likelihood", filtered(t, text, data, lang.Options{}).LogLikelihood, exact.logLikelihood)
	likelihoodByParticles(t, modeltest.NewChecks(t), mustCompile(t, text, data, lang.Options{}), exact.logLikelihood)
}

// posteriorMean integrates a likelihood against a standard normal prior, on a grid.
func posteriorMean(logLikelihood func(theta float64) float64) float64 {
	var total, moment float64
	for theta := -8.; theta < 8; theta += 0.005 {
		weight := math.Exp(logLikelihood(theta) - theta*theta/2)
		total, moment = total+weight, moment+weight*theta
	}
	return moment / total
}

func wantFit(t *testing.T, model *lang.Model, method fit.Method, mean float64) {
	t.Helper()
	fitted, err := fit.Run(t.Context(), model, fit.Options{Method: method, Sampling: fit.Sampling{Seed: 1, Threads: 1}})
	modeltest.OK(t, err)
	within(modeltest.NewChecks(t), "the posterior mean", float64(fitted.Parameters[0].Mean), mean, float64(fitted.Parameters[0].MCSE))
}

func TestFitOfAnODE(t *testing.T) {
	const text = "param r ~ normal(0, 1)\nstart 0\nstep 0.25\nx[1] = 1\node x[t] = r * x[t]\nobserve y[t] ~ normal(x[t], 0.5)"
	wantFit(t, mustCompile(t, text, lang.Data{"time": {1, 2}, "y": {1.5, 2.5}}, lang.Options{}), "", posteriorMean(func(r float64) float64 {
		return modeltest.LogNormal(1.5, math.Pow(growth(r/4), 4), 0.5) + modeltest.LogNormal(2.5, math.Pow(growth(r/4), 8), 0.5)
	}))
}

func TestAFlowNeedsNoFirstValue(t *testing.T) {
	const text = "n[1] = 1\nborn[t] = n[t-1]\nn[t] = n[t-1] + born[t]\nlate[t] = born[t-1] + born[t-2]\n"
	data := lang.Data{"time": {1, 2, 3, 4, 5}, "y": {1, 2, 3, 5, 8}}
	wantMeans(t, text+"start 0\nobserve y[t] ~ normal(born[t], 1)", data, lang.Options{}, 1, 2, 4, 8, 16)
	wantMeans(t, text+"start -2\nobserve y[t] ~ normal(late[t], 1)", data, lang.Options{}, 3, 6, 12, 24, 48)
	wantMeans(t, "start 0\nobserve y[t] ~ normal(dt, 1)", data, lang.Options{}, 1, 1, 1, 1, 1)
	got := filtered(t, text+"observe y[t] ~ normal(late[t], 1)", data, lang.Options{})
	wantNear(t, "the log-likelihood", got.LogLikelihood, modeltest.LogNormal(5, 3, 1)+modeltest.LogNormal(8, 6, 1))
	wantNear(t, "the count", float64(got.ObservationsUsed), 2)
}

func TestHistoryGivesTheFirstTimes(t *testing.T) {
	data := lang.Data{"y": {1, 2, 3, 5, 8}}
	for _, text := range []string{
		"N[1:3] = [9, 7, 4]\nN[t] = N[t-3] + 1\nobserve y[t] ~ normal(N[t], 1)",
		"N[1] = 9\nN[2:3] = [7, 4]\nN[t] = N[t-3] + 1\nobserve y[t] ~ normal(N[t], 1)",
		"N[1:3, 1:2] = [[9, 0], [7, 0], [4, 0]]\nN[t] = N[t-3] + 1\nobserve y[t] ~ normal(N[t, 1], 1)",
	} {
		wantMeans(t, text, data, lang.Options{}, 9, 7, 4, 10, 8)
	}
	// A vector of as many elements stays one.
	wantMeans(t, "v[1:2] = [9, 7]\nv[t] = v[t-2] + 1\nobserve y[t] ~ normal(v[t, 2], 1)", data, lang.Options{}, 7, 7, 8, 8, 9)
	got := filtered(t, "v[1:2] = [9, 7]\nv[t] = v[t-2]\nobserve y[t, 1:2] ~ normal(v[t], 1)", lang.Data{"y1": {9}, "y2": {7}}, lang.Options{})
	wantNear(t, "the log-likelihood", got.LogLikelihood, 2*modeltest.LogNormal(0, 0, 1))
}
