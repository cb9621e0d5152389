package cli

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/examples"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/near"
)

// likelihoodError is four standard errors of a log-likelihood from 50000
// particles, where the relative variances of the weights add up to at most 10.
const likelihoodError = 0.057

// solves checks the filter and the smoother against Kalman's first component, x.
func solves(t *testing.T, model, data string, exact kalmantest.Solution, flags string) {
	t.Helper()
	filtered := runOn(t, "filter", model, data, "--particles 50000 "+flags)
	filtered.matches(t, "x", exact.Filtered.Means(0), exact.Filtered.Variances(0))
	if !near.Within(filtered.LogLikelihood, exact.LogLikelihood, likelihoodError) {
		t.Errorf("the log-likelihood is %v, want %v", filtered.LogLikelihood, exact.LogLikelihood)
	}
	runOn(t, "smooth", model, data, "--ess 4000 "+flags).matches(t, "x", exact.Smoothed.Means(0), exact.Smoothed.Variances(0))
}

func TestMissingCellsDropOnlyTheirTerms(t *testing.T) {
	const model = "x[1] ~ normal(0, 2)\nx[t] ~ normal(0.9 * x[t-1], 1)\nobserve a[t] ~ normal(x[t], 1)\nobserve b[t] ~ normal(2 * x[t], 3)"
	oracle := kalmantest.Model{
		InitialMean: []float64{0}, InitialCov: [][]float64{{4}}, Transition: [][]float64{{0.9}}, StateCov: [][]float64{{1}},
		Observation: [][]float64{{1}, {2}}, ObservationCov: [][]float64{{1, 0}, {0, 9}},
	}
	gap := math.NaN()
	for name, rows := range map[string][][]float64{
		"some":    {{gap, gap}, {1, 3}, {gap, -1}, {0.5, 2}, {gap, gap}},
		"all":     {{gap, gap}, {gap, gap}},
		"one row": {{1, 3}},
	} {
		data := "t,a,b\n"
		for k, row := range rows {
			data += strings.ReplaceAll(fmt.Sprintf("%d,%v,%v\n", k+1, row[0], row[1]), "NaN", "")
		}
		for _, proposal := range []string{"bootstrap", "optimal"} {
			t.Run(name+" "+proposal, func(t *testing.T) { solves(t, model, data, oracle.Solve(rows), "--proposal "+proposal) })
		}
	}
	if got := runOn(t, "filter", model, "t,a,b\n1,,\n2,,\n", "").LogLikelihood; got != 0 {
		t.Errorf("no data have log-likelihood %v", got)
	}
}

func TestEveryRuleJumpsWithTheCovariate(t *testing.T) {
	const model = "data u\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1] + u[t], 0.1)\nobserve y[t] ~ normal(x[t], 1)"
	exact := kalmantest.Scalar{InitialSD: 1, Phi: 1, StateSD: 0.1, ObservationSD: 1, Inputs: []float64{0, 0, 10, 0, 0}}.Solve([]float64{0, 1, 10, 9, 11}).Smoothed
	for _, rule := range csmc.Builtins() {
		runOn(t, "smooth", model, "u,y\n0,0\n0,1\n10,10\n0,9\n0,11\n", "--rule "+rule.String()).matches(t, "x", exact.Means(0), exact.Variances(0))
	}
}

func TestADeterministicStateIsTraced(t *testing.T) {
	const model = "x[1] ~ normal(0, 1)\nv[1] ~ normal(0, 1)\nv[t] ~ normal(v[t-1], 0.5)\nx[t] = x[t-1] + v[t-1]\nobserve y[t] ~ normal(x[t], 1)"
	const data = "y\n0\n1\n3\n3.5\n"
	exact := kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: [][]float64{{1, 0}, {0, 1}}, Transition: [][]float64{{1, 1}, {0, 1}},
		StateCov: [][]float64{{0, 0}, {0, 0.25}}, Observation: [][]float64{{1, 0}}, ObservationCov: [][]float64{{1}},
	}.Solve([][]float64{{0}, {1}, {3}, {3.5}}).Smoothed
	o := runOn(t, "smooth", model, data, "--method csmc --paths")
	o.matches(t, "x", exact.Means(0), exact.Variances(0))
	o.matches(t, "v", exact.Means(1), exact.Variances(1))
	if notes := strings.Join(o.Notes, " "); o.Rule != "fm-at" || !strings.Contains(notes, "model.mote:4:") || !strings.Contains(notes, "no transition density") {
		t.Errorf("the rule is %s because: %s", o.Rule, notes)
	}
	paths := o.columns(t, "draws.csv")
	for time := 2; time <= 4; time++ {
		at := func(state string, time int) []float64 { return paths[fmt.Sprintf("%s[%d]", state, time)] }
		for k, x := range at("x", time) {
			if want := at("x", time-1)[k] + at("v", time-1)[k]; x != want {
				t.Fatalf("draw %d has x[%d] = %v, want %v", k, time, x, want)
			}
		}
	}
}

func TestWrittenDrawsAreEquallyWeighted(t *testing.T) {
	normal := distuv.UnitNormal
	want := 1 + (normal.Prob(-1)-normal.Prob(0))/(normal.CDF(0)-normal.CDF(-1))
	for _, flags := range []string{"", "--paths"} {
		draws := runOn(t, "filter", "x[t] ~ uniform(0, 1)\nobserve y[t] ~ normal(x[t], 1)", "y\n1\n", flags).columns(t, "draws.csv")["x[1]"]
		// The draws' own error, and that of the 10000 particles behind them.
		if mean, sd := stat.MeanStdDev(draws, nil); !near.Within(mean, want, 4*sd*math.Sqrt(1/float64(len(draws))+1e-4)) {
			t.Errorf("%q: the draws average %v, want %v", flags, mean, want)
		}
	}
}

func TestParticlesThatCannotExplainACountWeighZero(t *testing.T) {
	const model, data = "n[t] ~ poisson(5)\nobserve y[t] ~ binomial(n[t], 0.6)", "y\n5\n5\n"
	// The unobserved part, n - y, is Poisson with mean 2.
	filtered := runOn(t, "filter", model, data, "--particles 50000")
	filtered.matches(t, "n", []float64{7, 7}, []float64{2, 2})
	if want := 2 * (distuv.Poisson{Lambda: 3}).LogProb(5); !near.Within(filtered.LogLikelihood, want, likelihoodError) {
		t.Errorf("the log-likelihood is %v, want %v", filtered.LogLikelihood, want)
	}
	runOn(t, "smooth", model, data, "").matches(t, "n", []float64{7, 7}, []float64{2, 2})
}

func TestAnOutlierSixtySDsAway(t *testing.T) {
	const model, data = "x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)", "y\n0\n85\n0\n"
	solves(t, model, data, kalmantest.Scalar{InitialSD: 1, StateSD: 1, ObservationSD: 1}.Solve([]float64{0, 85, 0}), "--proposal optimal")
	// Blind particles never get there, and the run says so.
	if o := runOn(t, "filter", model, data, "--proposal bootstrap --particles 1000"); o.status != statusNotConverged || !(o.LogLikelihood < -1000) {
		t.Errorf("filter: status %d, log-likelihood %v", o.status, o.LogLikelihood)
	}
	if o := runOn(t, "smooth", model, data, "--proposal bootstrap --max-draws 10000"); o.status != statusNotConverged || !(o.States["x"].Mean[1] > 2) {
		t.Errorf("smooth: status %d, means %v", o.status, o.States["x"].Mean)
	}
}

func TestLawsAtTheEdgesOfTheirRanges(t *testing.T) {
	const model = `a[t] ~ poisson(0)
b[t] ~ binomial(0, 0.5)
c[t] ~ binomial(1e9, 1)
d[t] ~ binomial(1e9, 0.5)
g[t] ~ gamma(0.001, 1)
observe y[t] ~ poisson(a[t])
observe z[t] ~ binomial(c[t], 0)`
	for _, command := range []string{"filter", "smooth"} {
		o := runOn(t, command, model, "y,z\n0,0\n0,0\n", "")
		o.matches(t, "d", []float64{5e8, 5e8}, []float64{2.5e8, 2.5e8})
		if got := fmt.Sprint(o.LogLikelihood, o.States["a"].Mean, o.States["b"].Mean, o.States["c"].Mean, o.States["g"].Mean[1] >= 0); got != "0 [0 0] [0 0] [1e+09 1e+09] true" {
			t.Errorf("%s: %s", command, got)
		}
	}
}

func TestChainsAndSeedsAreAllDistinct(t *testing.T) {
	var draws []float64
	for _, seed := range []string{"1", "2"} {
		o := runOn(t, "smooth", "x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)", "y\n1\n", "--particles 1001 --chains 18 --draws 1 --seed "+seed)
		draws = append(draws, o.columns(t, "final.csv")["x[1]"]...)
	}
	if slices.Sort(draws); len(slices.Compact(draws)) != 36 {
		t.Errorf("the draws are %v", draws)
	}
}

// The runs are cut short: this checks that the commands are right, not their results.
func TestTheExamplesCommandsRun(t *testing.T) {
	t.Chdir(t.TempDir())
	short := map[string]string{"smooth": " --particles 4 --warmup 0 --chains 4 --draws 5", "filter": " --particles 50",
		"fit": " --warmup 0 --chains 4 --draws 5"}
	for _, name := range examples.Names() {
		example, _ := examples.Find(name)
		for _, command := range append([]string{"mote example " + name}, example.Commands()...) {
			var output bytes.Buffer
			args := strings.Fields(command + short[strings.Fields(command)[1]])[1:]
			if status := Main(args, nil, &output, &output); status != statusDone && status != statusNotConverged {
				t.Errorf("%s: exit status %d\n%s", command, status, &output)
			}
		}
	}
}

func TestNumbersShowThreeDigitsOfTheirSpread(t *testing.T) {
	got := []string{number(1e9+0.123456, 1), number(1108.94, 62), number(1.23456e-12, 1e-13), number(760, 0), number(math.NaN(), 1)}
	if want := []string{"1000000000.12", "1108.9", "1.235e-12", "760", "-"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
