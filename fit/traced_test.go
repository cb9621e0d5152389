package fit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
)

// The count of the living is carried with no noise of its own, so there is no transition density.
const broods = `group brood
param mu ~ normal(-1, 0.7)
param seen ~ beta(4, 2)
param risk[brood] ~ normal(mu, 0.6)
alive[1] = 5
died[t] ~ binomial(alive[t-1], 1 - exp(-exp(risk[brood])))
alive[t] = alive[t-1] - died[t]
observe count[t] ~ binomial(alive[t], seen)`

var broodCounts = [][]float64{
	{4, 3, 1}, {3, 0, 0}, {5, 4, 4}, {2, 2, 1}, {4, 1, 1}, {3, 4, 2}, {4, 2, 0}, {3, 3, 3}, {5, 1, 0}, {4, 2},
}

func panelOf(t *testing.T, source, column string, series [][]float64) *lang.Model {
	var groups []string
	for g, values := range series {
		groups = append(groups, slices.Repeat([]string{fmt.Sprint("g", g)}, len(values))...)
	}
	model, err := lang.Compile(source, lang.Data{column: slices.Concat(series...)}, lang.Options{Groups: groups})
	modeltest.OK(t, err)
	return model
}

// moments holds a total weight, and then the weighted sums of some quantities and of their squares in turn.
type moments []float64

func powersOf(values ...float64) moments {
	m := moments{1}
	for _, value := range values {
		m = append(m, value, value*value)
	}
	return m
}

// broodMoments sums over every path of one brood. Its quantities are the risk, and the living at the last time.
func broodMoments(counts []float64, risk, seen float64) moments {
	chance := func(k, n, p float64) float64 { return distuv.Binomial{N: n, P: p}.Prob(k) }
	sums := make(moments, 5)
	var visit func(t int, alive, weight float64)
	visit = func(t int, alive, weight float64) {
		if alive < counts[t] {
			return
		}
		if weight *= chance(counts[t], alive, seen); t == len(counts)-1 {
			floats.AddScaled(sums, weight, powersOf(risk, alive))
			return
		}
		for died := range int(alive) + 1 {
			visit(t+1, alive-float64(died), weight*chance(float64(died), alive, -math.Expm1(-math.Exp(risk))))
		}
	}
	visit(0, 5, 1)
	return sums
}

// broodPosterior has the moments of mu, seen, and each brood's two quantities, on a grid.
func broodPosterior() moments {
	risks, total := floats.Span(make([]float64, 36), -5, 2), make(moments, 5+4*len(broodCounts))
	for seen := 0.01; seen < 1; seen += 0.02 {
		given := make([][]moments, len(broodCounts))
		for g, counts := range broodCounts {
			for _, risk := range risks {
				given[g] = append(given[g], broodMoments(counts, risk, seen))
			}
		}
		for mu := -3.0; mu < 1; mu += 0.1 {
			weight, all := math.Exp(modeltest.LogNormal(mu, -1, 0.7))*distuv.Beta{Alpha: 4, Beta: 2}.Prob(seen), powersOf(mu, seen)
			for g := range given {
				own := make(moments, 5)
				for k, risk := range risks {
					floats.AddScaled(own, math.Exp(modeltest.LogNormal(risk, mu, 0.6)), given[g][k])
				}
				weight, all = weight*own[0], append(all, floats.ScaleTo(make([]float64, 4), 1/own[0], own[1:])...)
			}
			floats.AddScaled(total, weight, all)
		}
	}
	floats.Scale(1/total[0], total)
	return total
}

func TestAPanelWithNoTransitionDensityHasThePosteriorOfItsEnumeratedPaths(t *testing.T) {
	model, want := panelOf(t, broods, "count", broodCounts), broodPosterior()
	for method, says := range map[fit.Method]string{fit.Auto: "tracing ancestors", fit.PMMH: "filters of its own"} {
		got := fitBy(t, model, fit.Options{Method: method}, says)
		if !got.Verdict.Converged {
			t.Fatal(got.Verdict)
		}
		check := func(name string, quantity int, mean, sd float64) {
			wantedMean := want[1+2*quantity]
			wantedSD := math.Sqrt(want[2+2*quantity] - wantedMean*wantedMean)
			limit := 4 * wantedSD / math.Sqrt(float64(got.Verdict.MinESS))
			near.Check(t, fmt.Sprint(method, ": ", name), mean, wantedMean, limit)
			near.Check(t, fmt.Sprint(method, ": the sd of ", name), sd, wantedSD, limit)
		}
		for k, name := range got.ParameterNames {
			check(name, k+max(k-2, 0), float64(got.Parameters[k].Mean), float64(got.Parameters[k].SD))
		}
		for g, counts := range broodCounts {
			exact := broodMoments(counts, float64(got.Parameters[2+g].Mean), float64(got.Parameters[1].Mean))[0]
			// The standard error of eight filters is itself uncertain.
			near.Check(t, "the log-likelihood of "+got.Groups[g], float64(got.ByGroup[g].Log), math.Log(exact), 7*float64(got.ByGroup[g].SE))
		}
		alive, last := got.States[slices.Index(got.StateNames, "alive")], -1
		for g, counts := range broodCounts {
			last += len(counts)
			check(fmt.Sprint("the living of brood ", g), 3+2*g, alive.Mean[last], alive.SD[last])
		}
	}
}

// One thread runs sixteen chains in one sampler. Counts that are seen exactly make some of their first filters die.
func TestATracedPanelDrawsTheSameOnAnyThreads(t *testing.T) {
	model := panelOf(t, `group g
param rate ~ lognormal(1, 0.3)
size[1] = 10
born[t] ~ poisson(rate)
died[t] ~ binomial(size[t-1], 0.3)
size[t] = size[t-1] + born[t] - died[t]
observe count[t] ~ binomial(size[t], 1)`, "count", [][]float64{{10, 15, 9, 13}, {10, 6, 11, 8}})
	draws := func(threads int) string {
		sampling := fit.Sampling{Draws: 2, Warmup: new(0), Threads: threads}
		return fmt.Sprint(fitBy(t, model, fit.Options{Method: fit.PGibbs, Particles: 8, Sampling: sampling}, "").ParameterDraws)
	}
	if draws(1) != draws(2) {
		t.Error("the draws depend on the threads")
	}
}

func normalSeries(groups, steps int) (series [][]float64) {
	rng := random.New(3)
	for range groups {
		series = append(series, slices.Clone(rng.Normals(steps)))
	}
	return series
}

func TestTracedPathsFollowTheParametersThatComputeThem(t *testing.T) {
	model := panelOf(t, `group g
param phi ~ uniform(0, 1)
param s ~ lognormal(-0.5, 0.5)
x[1] ~ normal(0, 1)
e[t] ~ normal(0, s)
x[t] = phi * x[t-1] + e[t]
observe y[t] ~ normal(x[t], 0.8)`, "y", normalSeries(8, 4))
	samePosterior(t, fitBy(t, model, fit.Options{Method: fit.PGibbs}, "tracing ancestors"), fitBy(t, model, fit.Options{Method: fit.Exact}, ""))
}

func TestAPanelWhosePathsHoldItsParametersStillGoesToPMMH(t *testing.T) {
	// The paths tell the chance to five digits, and the data to one.
	model := panelOf(t, `group g
param chance ~ beta(2, 2)
total[1] = 0
flow[t] ~ binomial(1e9, chance)
total[t] = total[t-1] + flow[t]
observe y[t] ~ normal(total[t] / 1e9 - (t - 1) / 2, 1)`, "y", normalSeries(8, 3))
	got := fitBy(t, model, fit.Options{Sampling: fit.Sampling{ESS: 200}}, "some parameters hardly moved")
	if got.Method != fit.PMMH || !got.Verdict.Converged || strings.Contains(strings.Join(got.Reasons, " "), "tracing") {
		t.Error(got.Method, got.Verdict, got.Reasons)
	}
}
