package resolve_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

// checkPromises holds m to what package ir says of any model.
func checkPromises(t *testing.T, m *ir.Model) {
	t.Helper()
	check := func(timeline ir.Timeline, statesBefore int) {
		for time := range 2 * m.Phases() {
			if timeline.At(time) == nil {
				continue
			}
			expr.Walk(func(n *expr.Node) {
				if n.Lag > time || n.Op == expr.State && (m.States[n.Index].At(time-n.Lag) == nil || n.Lag == 0 && n.Index >= statesBefore) {
					t.Fatalf("at time %d, %s reads %s, which is not there:\n%s", time+1, timeline.At(time).Span, n, printModel(m))
				}
			}, timeline.At(time).Roots()...)
		}
	}
	for k, v := range m.States {
		check(v.Timeline, k)
	}
	for _, v := range m.Intermediates {
		check(v.Timeline, len(m.States))
	}
	for _, o := range m.Observations {
		check(o.Timeline, len(m.States))
	}
}

func wantModel(t *testing.T, m *ir.Model, want string) {
	t.Helper()
	checkPromises(t, m)
	if got := printModel(m); got != strings.ReplaceAll(want, "\t", "")+"\n" {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEquivalentModels(t *testing.T) {
	for _, chunk := range chunks(t, "same.txt") {
		var printed []string
		for text := range strings.SplitSeq(chunk, "===\n") {
			m := mustLoad(t, text, nil)
			checkPromises(t, m)
			m.Fixed, m.Intermediates = nil, nil
			printed = append(printed, printModel(m))
		}
		if printed[0] != printed[1] {
			t.Errorf("%s\ngave\n%s\nand\n%s", chunk, printed[0], printed[1])
		}
	}
}

const epidemic = `n = 100
	param p ~ beta(1, 1)
	param k ~ gamma(2, 1)
	odds = p / (1 - p)
	S[1] = n - 3
	infected[t] ~ binomial(S[t-1], p)
	S[t] = S[t-1] - infected[t]
	ill[t] = n - S[t]
	trend[t] = t / n
	observe y[t] ~ neg_binomial_2(ill[t] + y[t-1], k)
`

func TestTimelines(t *testing.T) {
	wantModel(t, mustLoad(t, epidemic, nil), `fixed n = 100
		param p ~ beta[1 1]
		param k ~ gamma[2 1]
		derived odds = (param0 / (1 - param0))
		state infected at 1 none
		state infected ~ binomial[state1[t-1] param0]
		state S at 1 = 97
		state S = (state1[t-1] - state0)
		intermediate ill = (100 - state1)
		observe data0 y at 1 none
		observe data0 y ~ neg_binomial_2[((100 - state1) + data0[t-1]) param1]`)
}

func TestSet(t *testing.T) {
	m := mustLoad(t, epidemic, map[string]float64{"n": 10, "p": 0.75})
	m.Intermediates, m.Observations = nil, nil
	wantModel(t, m, `fixed n = 10
		fixed p = 0.75
		fixed odds = 3
		param k ~ gamma[2 1]
		state infected at 1 none
		state infected ~ binomial[state1[t-1] 0.75]
		state S at 1 = 7
		state S = (state1[t-1] - state0)`)
	wantModel(t, mustLoad(t, "K = 1\nparam b[K] ~ normal(0, 1)", map[string]float64{"K": 3, "b[2]": 5}), `fixed K = 3
		fixed b[2] = 5
		param b[1] ~ normal[0 1]
		param b[3] ~ normal[0 1]`)
}

func TestCarriedStateMayChangePlaceInTheOrder(t *testing.T) {
	wantModel(t, mustLoad(t, "x[1] ~ normal(0, 1)\ns[1] = x[1]\ns[t] = s[t-1] + x[t-1]\nx[t] ~ normal(s[t], 1)", nil),
		`state x at 1 ~ normal[0 1]
		state x ~ normal[(state1[t-1] + state0[t-1]) 1]
		state s at 1 = state0
		state s = (state1[t-1] + state0[t-1])`)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := printModel(mustLoad(t, epidemic, nil))
	for _, text := range []string{
		source.ByteOrderMark + strings.ReplaceAll(epidemic, "\n", "\r\n"),
		strings.ReplaceAll(epidemic, "\n", " # caf\xe9\r"),
		strings.ReplaceAll(strings.TrimSpace(epidemic), " ", "\u00a0"),
	} {
		if got := printModel(mustLoad(t, text, nil)); got != want {
			t.Errorf("%q gave\n%s", text, got)
		}
	}
}

func TestColumnSpellings(t *testing.T) {
	column := mustLoad(t, "observe y[t, 1:2] ~ normal(0, 1)", nil).Columns[1]
	if column.Name != "y[2]" || !column.Observed || !slices.Equal(column.Spellings, []string{"y_2", "y.2", "y2"}) {
		t.Errorf("got %+v", column)
	}
}

// TestExpressions evaluates each both folded, with σ a constant, and as a graph.
func TestExpressions(t *testing.T) {
	for text, want := range map[string]float64{
		"-σ^2": -4, "σ^3^2": 512, "σ^-1": 0.5, "-σ^-σ": -0.25, "1 / σ": 0.5, "8 / σ / σ": 2, "8 - σ - 1": 5, "1 + σ * 3": 7,
		"(1 + σ) * 3": 9, "7 % σ * 3": 3, "-7 % σ": -1, "+σ - -1": 3, ".5e1 + 1. + 2E-1 * σ": 6.4,
		"σ < 3": 1, "σ > 2": 0, "σ >= 2": 1, "σ <= 1": 0, "σ == 2": 1, "σ != 2": 0, "σ<-1": 0, "0 == σ < 1": 1, "1 + σ > 2": 1,
		"!σ": 0, "!σ + 1": 1, "σ && 3": 1, "σ && 0": 0, "0 || σ": 1, "σ || 0 && 0": 1, "σ < 0 && log(-σ) > 0": 0,
		"σ ? 1 : 0 ? 3 : 4": 1, "σ < 1 ? 1 : σ < 3 ? 5 : 6": 5, "σ > 0 ? 1 : sqrt(-σ)": 1,
		"exp(σ)": math.E * math.E, "log(σ)": math.Ln2, "log1p(σ * 1e-20)": 2e-20, "expm1(σ * 1e-20)": 2e-20, "sqrt(σ)": math.Sqrt2,
		"abs(-σ)": 2, "pow(σ, 5)": 32, "sin(pi / σ)": 1, "cos(σ * pi())": 1, "tanh(σ)": math.Tanh(2), "floor(-σ / 4)": -1,
		"min(σ, 1)": 1, "max(σ, 1)": 2, "lgamma(σ + 2)": math.Log(6), "lgamma(-1 / σ)": math.Log(2 * math.SqrtPi),
		"logit(1 / (σ + 2))": -math.Log(3), "logit(1e-300 * σ)": math.Log(2e-300), "logit(1 - σ^-50)": 50 * math.Ln2,
		"inv_logit(-350 * σ)": math.Exp(-700), "inv_logit(-1000 * σ)": 0, "inv_logit(1000 * σ)": 1,
		"[4, 5, 6][σ]": 5, "[[1, 2], [3, 4]][σ, σ - 1]": 3, "sum([[1, 2], [3, 4]][1:2, σ])": 6, "[4][σ]/σ^0": math.NaN(),
		"sum([1, σ] .* [3, 4] ./ σ)": 5.5, "([[1, σ], [3, 4]] * [[5, 6], [7, 8]])[1, 2]": 22, "([1, σ] * [[5, 6], [7, 8]])[1]": 19,
		"max([1, σ, 0]) + min(exp(rep_vector(0, 3)))": 3, "sum(k in 1:3, k^σ)": 14, "σ + sum(k in 1:0, k)": 2,
	} {
		m := mustLoad(t, "param σ ~ normal(0, 1)\nv = "+text, nil)
		values := []float64{expr.Eval(m.Derived[0].Value, func(*expr.Node) float64 { return 2 })}
		if !math.IsNaN(want) {
			values = append(values, mustLoad(t, "σ = 2\nv = "+text, nil).Fixed[1].Value.Value)
		}
		for _, got := range values {
			if !near.OrAbsent(got, want, 1e-14*math.Abs(want)) {
				t.Errorf("%s = %v, want %v", text, got, want)
			}
		}
	}
}

func TestTheManualsModelsResolve(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```mote\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the manual has no models")
	}
	for _, block := range blocks {
		text, _, _ := strings.Cut(block, "```")
		checkPromises(t, mustLoad(t, text, nil))
	}
}
