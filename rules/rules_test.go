package rules_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/rules"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

const (
	walk       = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)\n"
	noDensity  = "x[1] ~ normal(0, 1)\nv[1] ~ normal(0, 1)\nv[t] ~ normal(v[t-1], 1)\nx[t] = x[t-1] + v[t-1]\nobserve y[t] ~ normal(x[t], 1)\n"
	lagged     = "x[1] ~ normal(0, 1)\nx[2] ~ normal(0, 1)\nx[t] ~ normal(x[t-1] - x[t-2] / 2, 1)\nobserve y[t] ~ normal(x[t], 1)\n"
	widePrior  = "param phi ~ uniform(0, 1.25)\nx[1] ~ normal(0, 1 / sqrt(1 - phi^2))\nx[t] ~ normal(phi * x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)\n"
	lateState  = walk + "z[t] ~ normal(x[t-1], 1)\nobserve w[t] ~ normal(z[t] - x[t-1], 1)\n"
	unobserved = "x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(0, 1)\n"
)

func paperModel(t testing.TB, name string) string {
	text, err := os.ReadFile("../examples/paper/" + name + ".mote")
	modeltest.OK(t, err)
	return string(text)
}

func compiled(t testing.TB, text string, steps int, proposal lang.Proposal) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, nil, lang.Options{Steps: steps, Proposal: proposal})
	modeltest.OK(t, err)
	return model
}

func experiment(t testing.TB, model *lang.Model, options rules.Options) *rules.Experiment {
	t.Helper()
	e, err := rules.New(model, options)
	modeltest.OK(t, err)
	return e
}

// run leaves out the one figure that is not reproducible.
func run(t testing.TB, model *lang.Model, options rules.Options) *rules.Result {
	t.Helper()
	result, err := experiment(t, model, options).Run(t.Context())
	modeltest.OK(t, err)
	return untimed(result)
}

func untimed(result *rules.Result) *rules.Result {
	for k := range result.Rows {
		result.Rows[k].SweepSeconds = 0
	}
	return result
}

func allRules() (all []csmc.Rule) {
	for _, rule := range csmc.Builtins() {
		all = append(all, rule)
	}
	return all
}

// agree checks that a difference with that standard error is zero.
func agree(checks *modeltest.Checks, name string, difference summary.Number, errors ...summary.Number) {
	variance := 1e-24 // some figures have no error but for rounding
	for _, se := range errors {
		variance += float64(se * se)
	}
	checks.Add(name, modeltest.ChiSquare{Statistic: float64(difference*difference) / variance, Freedom: 1}.P())
}

// With independent states and no information in the data, all weights are equal.
// Then BS moves with probability 1 - 1/N, a forced move always, and a jump
// between two standard normal values has a mean square of 2.
func TestClosedForms(t *testing.T) {
	const n, steps = 3, 3
	checks, model := modeltest.NewChecks(t), compiled(t, unobserved, steps, lang.Bootstrap)
	const free = 1 - 1./n
	// Paths that are apart meet with probability 1/N; paths that have met part only under M-BS.
	want := map[string][steps]summary.Number{
		"at": {free * free * free, free * free, free}, "fm-at": {free * free, free, 1}, "bs": {free, free, free},
		"fm-bs": {free, free, 1}, "m-bs": {free*free + 1./n, free, 1}, "cm-bs": {1, 1, 1},
	}
	for _, exact := range []bool{false, true} {
		for _, row := range run(t, model, rules.Options{Particles: []int{n}, Rules: allRules(), Replicates: 4001, Exact: exact, ByTime: true}).Rows {
			var mean summary.Number
			for time, got := range row.Times {
				name, rate := fmt.Sprintf("%s at %d, exact %v", row.Rule, time, exact), want[row.Rule][time]
				agree(checks, name+": update rate", got.UpdateRate-rate, got.UpdateRateSE)
				agree(checks, name+": ESJD", got.ESJD-2*rate, got.ESJDSE)
				mean += rate / steps
			}
			agree(checks, row.Rule+": mean update rate", row.UpdateRate-mean, row.UpdateRateSE)
			agree(checks, row.Rule+": mean ESJD", row.ESJD-2*mean, row.ESJDSE)
			agree(checks, row.Rule+": ratio", row.ESJDRatio-mean/free, row.ESJDRatioSE)
		}
	}
}

// lazy halves BS's chance of leaving the reference, where the paths are together.
type lazy struct{ csmc.Rule }

func (lazy) String() string { return "lazy" }

func (r lazy) Step(pair csmc.Pair, from int, row []float64) {
	r.Rule.Step(pair, from, row)
	if pair.Reference == pair.Output {
		for k := range row {
			row[k] /= 2
		}
		row[from] += 0.5
	}
}

func TestDrawsAgreeWithTheExactChain(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		text       string
		proposal   lang.Proposal
		resampling smc.Resampling
	}{
		{paperModel(t, "lg3"), lang.Bootstrap, smc.Multinomial},
		{paperModel(t, "lg3"), lang.Optimal, smc.Stratified},
		{paperModel(t, "lg1"), lang.Optimal, smc.Multinomial},
		{paperModel(t, "nl1"), lang.Bootstrap, smc.Stratified},
		{lateState, lang.Bootstrap, smc.Systematic},
	} {
		model := compiled(t, c.text, 6, c.proposal)
		options := rules.Options{Particles: []int{3}, Rules: allRules(), Resampling: c.resampling, Replicates: modeltest.Draws(4000)}
		if c.text == lateState {
			options.Rules = []csmc.Rule{csmc.CMBS, lazy{csmc.BS}}
		}
		drawn := run(t, model, options)
		options.Exact, options.Seed = true, 1
		for k, exact := range run(t, model, options).Rows {
			name, got := fmt.Sprintf("%s under %v and %v", exact.Rule, c.proposal, c.resampling), drawn.Rows[k]
			agree(checks, name+": update rate", got.UpdateRate-exact.UpdateRate, got.UpdateRateSE, exact.UpdateRateSE)
			agree(checks, name+": ESJD", got.ESJD-exact.ESJD, got.ESJDSE, exact.ESJDSE)
			if got.Failed+exact.Failed > 0 {
				t.Errorf("%s: %d and %d replicates failed", name, got.Failed, exact.Failed)
			}
		}
	}
}

func TestStandardErrorsMatchTheSpread(t *testing.T) {
	checks, model := modeltest.NewChecks(t), compiled(t, walk, 5, lang.Bootstrap)
	const runs = 300
	var sum, squares, variances [4]float64
	for seed := range uint64(runs) {
		f := run(t, model, rules.Options{Particles: []int{4}, Rules: []csmc.Rule{csmc.MBS, csmc.BS}, Replicates: 400, Seed: seed}).Rows[0].Figures
		for k, pair := range [][2]summary.Number{{f.UpdateRate, f.UpdateRateSE}, {f.ESJD, f.ESJDSE}, {f.UpdateRateRatio, f.UpdateRateRatioSE}, {f.ESJDRatio, f.ESJDRatioSE}} {
			sum[k], squares[k], variances[k] = sum[k]+float64(pair[0]), squares[k]+float64(pair[0]*pair[0]), variances[k]+float64(pair[1]*pair[1])
		}
	}
	for k := range sum {
		above := modeltest.ChiSquare{Statistic: (squares[k] - sum[k]*sum[k]/runs) / (variances[k] / runs), Freedom: runs - 1}.P()
		checks.Add(fmt.Sprint("figure ", k), 2*min(above, 1-above))
	}
}

func TestFiguresIgnoreThreadsAndCompany(t *testing.T) {
	model := compiled(t, widePrior, 9, lang.Auto)
	options := rules.Options{Particles: []int{2, 5}, Replicates: 1000, ByTime: true, Threads: 1}
	want := run(t, model, options)
	options.Threads = 5
	if got := run(t, model, options); !reflect.DeepEqual(got, want) {
		t.Errorf("five threads give %v, and one gives %v", got, want)
	}
	got := run(t, model, rules.Options{Particles: []int{5}, Rules: []csmc.Rule{csmc.CMBS, csmc.BS}, Replicates: 1000}).Rows[0]
	if last := want.Rows[len(want.Rows)-1]; got.Figures != last.Figures {
		t.Errorf("on its own a row is %v, and among others %v", got.Figures, last.Figures)
	}
}

func TestMergedBatchesAreTheWholeRun(t *testing.T) {
	model, options := compiled(t, widePrior, 4, lang.Bootstrap), rules.Options{Particles: []int{2, 3}, Replicates: 1601, ByTime: true}
	e := experiment(t, model, options)
	shard := func(from, to int) (saved *rules.Sums) {
		sums, err := e.RunBatches(t.Context(), from, to)
		modeltest.OK(t, err)
		if blocks := len(sums.Parts[0].Blocks); blocks > 2*bits.Len(uint(to-from)) {
			t.Errorf("%d batches are kept in %d blocks", to-from, blocks)
		}
		text, err := json.Marshal(sums)
		modeltest.OK(t, err)
		modeltest.OK(t, json.Unmarshal(text, &saved))
		return saved
	}
	sums := shard(37, 90)
	for _, ends := range [][2]int{{0, 1}, {90, e.Batches()}, {5, 5}, {1, 37}} {
		if _, err := sums.Result(); err == nil || !strings.Contains(err.Error(), "missing") {
			t.Errorf("with batches missing, the error is %v", err)
		}
		modeltest.OK(t, sums.Merge(shard(ends[0], ends[1])))
	}
	got, err := sums.Result()
	modeltest.OK(t, err)
	if want := run(t, model, options); !reflect.DeepEqual(untimed(got), want) {
		t.Errorf("the merged result is %v, want %v", got, want)
	}
	foreign, damaged := shard(0, 1), shard(0, 1)
	foreign.Seed++
	damaged.Parts[0].Blocks[0].Cells = nil
	for want, other := range map[string]*rules.Sums{"twice": shard(2, 4), "different options": foreign, "damaged": damaged} {
		if err := shard(3, 9).Merge(other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestFailedReplicatesAreCountedAndSpareTheOthers(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, exact := range []bool{false, true} {
		options := rules.Options{Particles: []int{2}, Replicates: 3001, Exact: exact}
		result := run(t, compiled(t, widePrior, 5, lang.Bootstrap), options)
		got := result.Rows[3]
		checks.Fit("failures", []float64{float64(got.Replicates), float64(got.Failed)}, []float64{1, 0.25})
		if got.Replicates+got.Failed != options.Replicates || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].String(), "sqrt(1 - phi^2)") {
			t.Errorf("%d replicates ran and %d failed, with the warnings %q", got.Replicates, got.Failed, result.Warnings)
		}
		options.Seed++
		want := run(t, compiled(t, strings.Replace(widePrior, "1.25", "1", 1), 5, lang.Bootstrap), options).Rows[3]
		agree(checks, "the others' ESJD", got.ESJD-want.ESJD, got.ESJDSE, want.ESJDSE)
	}
	for text, want := range map[string]string{
		strings.Replace(widePrior, "uniform(0,", "uniform(1,", 1):       "the simulation failed",
		"x[t] ~ normal(0, 1e100)\nobserve y[t] ~ normal(x[t], 1e100)\n": "squared jump",
	} {
		_, err := experiment(t, compiled(t, text, 20, lang.Bootstrap), rules.Options{Replicates: 20}).Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "20 of 20 replicates failed") || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestFailuresOfTheForwardPassAreCounted(t *testing.T) {
	// A replicate fails unless all its states are positive: the reference in the simulation, and the others later.
	result := run(t, compiled(t, "x[t] ~ uniform(-1, 3)\nobserve y[t] ~ normal(sqrt(x[t]), 1)\n", 2, lang.Bootstrap), rules.Options{Particles: []int{2}, Replicates: 2000})
	row, survival := result.Rows[0], math.Pow(0.75, 4)
	modeltest.NewChecks(t).Fit("failures", []float64{float64(row.Replicates), float64(row.Failed)}, []float64{survival, 1 - survival})
}

func TestIntermediatesDoNotJump(t *testing.T) {
	named := strings.Replace(walk, "observe y[t] ~ normal(x[t], 1)", "m[t] = x[t]\nobserve y[t] ~ normal(m[t], 1)", 1)
	options := rules.Options{Particles: []int{2}, Replicates: 50}
	if got, want := run(t, compiled(t, named, 5, lang.Auto), options), run(t, compiled(t, walk, 5, lang.Auto), options); !reflect.DeepEqual(got, want) {
		t.Errorf("with an intermediate the result is %v, want %v", got, want)
	}
}

func TestDefaultsFollowTheModel(t *testing.T) {
	for _, c := range []struct {
		text       string
		proposal   lang.Proposal
		resampling smc.Resampling
		rules      string
		sampled    bool
	}{
		{walk, lang.Bootstrap, 0, "bs fm-bs m-bs cm-bs", false},
		{walk, lang.Bootstrap, smc.Stratified, "bs fm-bs m-bs cm-bs", true},
		{walk, lang.Optimal, 0, "bs fm-bs m-bs cm-bs", true},
		{noDensity, lang.Bootstrap, smc.Stratified, "at fm-at", false},
		{lagged, lang.Auto, smc.Systematic, "bs fm-bs", false},
	} {
		e := experiment(t, compiled(t, c.text, 5, c.proposal), rules.Options{Particles: []int{4}, Resampling: c.resampling, Replicates: 40})
		if strings.Join(e.Rules, " ") != c.rules || e.AncestorSampling != c.sampled || (len(e.Reasons) == 0) != (c.text == walk) {
			t.Errorf("for %+v, the design is %+v, because %q", c, e.Design, e.Reasons)
		}
		result, err := e.Run(t.Context())
		modeltest.OK(t, err)
		if row := result.Rows[1]; row.Failed > 0 || !(row.ESJD > 0) || !(row.SweepSeconds >= 0) {
			t.Errorf("for %+v, a row is %+v", c, row)
		}
	}
}

type stubborn struct{ csmc.Rule }

func (stubborn) Step(_ csmc.Pair, from int, row []float64) { csmc.Keep.Row(nil, from, row) }

func TestBadOptionsAreRefused(t *testing.T) {
	for _, c := range []struct {
		text    string
		options rules.Options
		want    string
	}{
		{walk, rules.Options{Replicates: 1}, "replicates is 1"},
		{walk, rules.Options{Particles: []int{4, 1}}, "particles is 1"},
		{walk, rules.Options{Particles: []int{4, 4}}, "twice"},
		{walk, rules.Options{Particles: []int{1e6}, Exact: true}, "GB of memory"},
		{walk, rules.Options{Rules: []csmc.Rule{csmc.BS, csmc.BS}}, "twice"},
		{walk, rules.Options{Rules: []csmc.Rule{csmc.Builtin(0)}}, "name each rule"},
		{walk, rules.Options{Rules: []csmc.Rule{stubborn{csmc.BS}}, Exact: true}, "rule 1 is not admissible"},
		{walk, rules.Options{Resampling: smc.Residual}, "not residual"},
		{noDensity, rules.Options{Rules: []csmc.Rule{csmc.BS}}, "no transition density"},
		{noDensity, rules.Options{Exact: true}, "no transition density"},
		{lagged, rules.Options{Rules: []csmc.Rule{csmc.CMBS}}, "biased"},
		{lagged, rules.Options{Exact: true}, "lags"},
		{"param m ~ normal(0, 1)\nobserve y[t] ~ normal(m, 1)\n", rules.Options{}, "no states"},
	} {
		if _, err := rules.New(compiled(t, c.text, 5, lang.Auto), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("for %+v the error is %v, want %q", c.options, err, c.want)
		}
	}
	if _, err := rules.New(modeltest.NewTwoState(3, false), rules.Options{}); err == nil || !strings.Contains(err.Error(), "Simulator") {
		t.Errorf("for a model that cannot simulate, the error is %v", err)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := rules.Options{Replicates: rules.MaxReplicates, Progress: func(string, int, int) { cancel() }}
	if _, err := experiment(t, compiled(t, walk, 5, lang.Auto), options).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func BenchmarkRun(b *testing.B) {
	const steps, replicates = 200, 256
	model := compiled(b, paperModel(b, "lg1"), steps, lang.Bootstrap)
	for _, n := range []int{2, 16, 64} {
		b.Run(fmt.Sprint("N=", n), func(b *testing.B) {
			for b.Loop() {
				run(b, model, rules.Options{Particles: []int{n}, Replicates: replicates, Threads: 1})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*replicates*steps*n), "ns/particle-step")
		})
	}
}
