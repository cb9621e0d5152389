package lang_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/smooth"
)

// Two of the groups are of one length, and one has a single row.
var (
	sites     = strings.Fields("a a a a b c c c d d d d")
	siteTimes = []int{0, 1, 2, 3, 0, 0, 1, 2, 0, 1, 2, 3}
	panelData = lang.Data{"y": {1.2, 2.0, nan, 1.1, -0.9, 0.3, -0.4, 0.5, 2.6, 1.9, 3.1, 2.2}}
)

// inSite is the covariance of two rows of independent autoregressions with variance 1.
func inSite(i, j int) float64 {
	if sites[i] != sites[j] {
		return 0
	}
	return math.Pow(0.6, math.Abs(float64(i-j)))
}

func TestPanelAtFixedParameters(t *testing.T) {
	checks, y := modeltest.NewChecks(t), slices.Clone(panelData["y"])
	for row, site := range sites {
		y[row] -= map[string]float64{"a": 1, "b": 0.5, "c": 0.5, "d": 2}[site] + float64(siteTimes[row]+1)/10
	}
	exact := seen(y, func(i, j int) float64 { return inSite(i, j) + ifSame(i, j, 1) })
	state := func(t int) (float64, float64) { return exact.given(1, func(row int) float64 { return inSite(t, row) }) }
	for name, transition := range map[string]string{
		"density":    "x[t] ~ normal(0.6 * x[t-1], 0.8)",
		"lags":       "x[2] ~ normal(0.6 * x[1], 0.8)\n x[t] ~ normal(0.6 * x[t-1] + 1e-300 * x[t-2], 0.8)",
		"no density": "x[t] = 0.6 * x[t-1] + z[t-1]\n z[t] ~ normal(0, 0.8)",
	} {
		t.Run(name, func(t *testing.T) {
			model, err := lang.Compile(`
				group site
				param level[site] ~ normal(0, 1)
				x[1] ~ normal(0, 1)
				`+transition+`
				observe y[t] ~ normal(level[site] + x[t] + t / 10, 1)`, panelData,
				lang.Options{Groups: sites, Set: map[string]float64{"level": 0.5, "level[a]": 1, "level[d]": 2}})
			modeltest.OK(t, err)
			agrees(t, checks, model, exact.logLikelihood, state)
		})
	}
}

// Ancestor tracing would hardly reach the first of many groups, were they one series.
func TestPanelRestartsItsParticles(t *testing.T) {
	const groups, rows = 100, 3
	var names []string
	for row := range groups * rows {
		names = append(names, fmt.Sprint(row/rows))
	}
	model, err := lang.Compile(`
		group g
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], 1)
		observe y[t] ~ normal(x[t], 3)`, lang.Data{"y": make([]float64, len(names))}, lang.Options{Groups: names, Proposal: lang.Bootstrap})
	modeltest.OK(t, err)
	for _, scheme := range []smc.Resampling{smc.Multinomial, smc.Systematic} {
		sampling := smooth.Sampling{Seed: 1, Chains: 8, Draws: 40, Warmup: new(5)}
		smoothed, err := smooth.Run(context.Background(), model, smooth.Options{Particles: 8, Rule: csmc.AT, Resampling: scheme, Sampling: sampling})
		if modeltest.OK(t, err); slices.Min(smoothed.UpdateRate) < 0.5 {
			t.Errorf("under %v resampling the lowest update rate is %v", scheme, slices.Min(smoothed.UpdateRate))
		}
	}
	filtered, err := filtering.Run(context.Background(), model, filtering.Options{Seed: 1, Particles: 100})
	modeltest.OK(t, err)
	for _, group := range model.Groups()[1:] {
		if !filtered.Steps[group.From].Resampled {
			t.Fatalf("the group %s began with the weights of the one before", group.Name)
		}
	}
}

// Groups of two counts each have a posterior that a grid can integrate.
func TestSteeredPanel(t *testing.T) {
	y, levels := []float64{0, 4, 9, 2}, []float64{0, 1.5}
	model, err := lang.Compile(`
		group site
		level[site] = 0
		x[1] ~ normal(level[site], 1)
		x[t] ~ normal(x[t-1], 0.5)
		observe y[t] ~ poisson(exp(x[t]))`, lang.Data{"y": y}, lang.Options{Groups: []string{"a", "a", "b", "b"}, Set: map[string]float64{"level[b]": levels[1]}})
	modeltest.OK(t, err)
	smoothed, err := smooth.Run(context.Background(), model, smooth.Options{Sampling: smooth.Sampling{Seed: 1, Draws: modeltest.Draws(1000), Threads: 1}})
	if modeltest.OK(t, err); !smoothed.Steered {
		t.Fatal("the panel was not steered")
	}
	checks, s := modeltest.NewChecks(t), smoothed.States[0]
	for g, level := range levels {
		var points [2][]float64
		var weights []float64
		for a := -5.; a < 5; a += 0.05 {
			for b := -5.; b < 5; b += 0.05 {
				logLikelihood := y[2*g]*a - math.Exp(a) + y[2*g+1]*b - math.Exp(b)
				weights = append(weights, math.Exp(modeltest.LogNormal(a, level, 1)+modeltest.LogNormal(b, a, 0.5)+logLikelihood))
				points[0], points[1] = append(points[0], a), append(points[1], b)
			}
		}
		for k, values := range points {
			mean, sd := stat.PopMeanStdDev(values, weights)
			step := 2*g + k
			se := sd / math.Sqrt(min(s.ESS[step], float64(smoothed.Chains*smoothed.Draws)))
			within(checks, "mean", s.Mean[step], mean, se)
			within(checks, "sd", s.SD[step], sd, se)
		}
	}
}

// moments is an exact posterior mean and sd.
type moments struct{ mean, sd float64 }

// hierarchy gives the posterior of a panel in which, given tau, all is Gaussian:
// mu ~ normal(0, 2), level ~ normal(mu, tau), and the rows vary about their level
// with the covariance about. It integrates over tau ~ lognormal(0, 0.5) on a grid.
func hierarchy(about func(i, j int) float64) map[string]moments {
	var weights []float64
	means, sds := map[string][]float64{}, map[string][]float64{}
	for logTau := -4.; logTau <= 4; logTau += 0.02 {
		tau := math.Exp(logTau)
		between := func(a, b string) float64 { return 4 + ifSame(a, b, tau*tau) }
		exact := seen(panelData["y"], func(i, j int) float64 { return between(sites[i], sites[j]) + about(i, j) })
		weights = append(weights, math.Exp(exact.logLikelihood+modeltest.LogNormal(logTau, 0, 0.5)))
		add := func(name string, variance float64, with func(row int) float64) {
			mean, sd := exact.given(variance, with)
			means[name], sds[name] = append(means[name], mean), append(sds[name], sd)
		}
		add("mu", 4, func(int) float64 { return 4 })
		for _, site := range slices.Compact(slices.Clone(sites)) {
			add("level["+site+"]", between(site, site), func(row int) float64 { return between(site, sites[row]) })
		}
		means["tau"], sds["tau"] = append(means["tau"], tau), append(sds["tau"], 0)
	}
	posterior := map[string]moments{}
	for name := range means {
		mean, between := stat.PopMeanVariance(means[name], weights)
		posterior[name] = moments{mean, math.Sqrt(between + stat.MomentAbout(2, sds[name], 0, weights))}
	}
	return posterior
}

const hierarchicalPrior = `
	group site
	param mu ~ normal(0, 2)
	param tau ~ lognormal(0, 0.5)
	param level[site] ~ normal(mu, tau)
`

// fitsAs checks the chains' own means and second moments, which are independent.
func fitsAs(t *testing.T, checks *modeltest.Checks, text string, method fit.Method, want map[string]moments) {
	model, err := lang.Compile(text, panelData, lang.Options{Groups: sites})
	modeltest.OK(t, err)
	const chains = 64
	options := fit.Options{Method: method, Sampling: fit.Sampling{Seed: 1, Chains: chains, Draws: modeltest.Draws(250), Warmup: new(150), Threads: 1}}
	if method != fit.Exact && model.Shape().Columns > 0 {
		options.Particles = 8
	}
	fitted, err := fit.Run(context.Background(), model, options)
	if modeltest.OK(t, err); len(fitted.ParameterNames) != len(want) {
		t.Fatalf("the parameters are %q", fitted.ParameterNames)
	}
	for k, name := range fitted.ParameterNames {
		var means, squares []float64
		for _, draws := range fitted.ParameterDraws[k] {
			means, squares = append(means, stat.Mean(draws, nil)), append(squares, stat.MomentAbout(2, draws, want[name].mean, nil))
		}
		checks.Mean(t.Name()+": "+name, means, want[name].mean)
		checks.Mean(t.Name()+": variance of "+name, squares, want[name].sd*want[name].sd)
	}
}

func TestHierarchicalPanel(t *testing.T) {
	checks, want := modeltest.NewChecks(t), hierarchy(func(i, j int) float64 { return inSite(i, j) + ifSame(i, j, 1) })
	for _, method := range []fit.Method{fit.PGibbs, fit.Exact, fit.PMMH} {
		t.Run(string(method), func(t *testing.T) {
			fitsAs(t, checks, hierarchicalPrior+`
				x[1] ~ normal(level[site], 1)
				x[t] ~ normal(level[site] + 0.6 * (x[t-1] - level[site]), 0.8)
				observe y[t] ~ normal(x[t], 1)`, method, want)
		})
	}
	t.Run("static", func(t *testing.T) {
		fitsAs(t, checks, hierarchicalPrior+"observe y[t] ~ normal(level[site], 1)", fit.PGibbs, hierarchy(func(i, j int) float64 { return ifSame(i, j, 1) }))
	})
}

// The shared tau scales every group's states, so its updates add up all the groups' densities.
func TestSharedScale(t *testing.T) {
	var taus, weights []float64
	for logTau := -4.; logTau <= 4; logTau += 0.02 {
		tau := math.Exp(logTau)
		exact := seen(panelData["y"], func(i, j int) float64 { return tau*tau*inSite(i, j) + ifSame(i, j, 1) })
		taus, weights = append(taus, tau), append(weights, math.Exp(exact.logLikelihood+modeltest.LogNormal(logTau, 0, 0.5)))
	}
	mean, sd := stat.PopMeanStdDev(taus, weights)
	fitsAs(t, modeltest.NewChecks(t), `
		group site
		param tau ~ lognormal(0, 0.5)
		x[1] ~ normal(0, tau)
		x[t] ~ normal(0.6 * x[t-1], 0.8 * tau)
		observe y[t] ~ normal(x[t], 1)`, fit.PGibbs, map[string]moments{"tau": {mean, sd}})
}

func TestBadPanels(t *testing.T) {
	text := hierarchicalPrior + "observe y[t] ~ normal(level[site], 1)"
	for want, options := range map[string]lang.Options{
		"Groups has 0 names":           {},
		`"a" do not lie together`:      {Groups: append(slices.Clone(sites[:11]), "a")},
		`"e", but there is none of th`: {Groups: sites, Set: map[string]float64{"level[e]": 1}},
		"cannot set tau[a]":            {Groups: sites, Set: map[string]float64{"tau[a]": 1}},
	} {
		if _, err := lang.Compile(text, panelData, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
