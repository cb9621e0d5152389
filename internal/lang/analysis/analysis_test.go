package analysis_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/modeltest"
)

func modelOf(t *testing.T, text string) *ir.Model {
	t.Helper()
	parsed, err := syntax.Parse(&source.File{Name: "model", Text: text})
	modeltest.OK(t, err)
	m, err := resolve.Model(parsed, resolve.Options{})
	modeltest.OK(t, err)
	return m
}

func named(m *ir.Model, names string) analysis.Set {
	set := analysis.SetOf(m)
	for state, variable := range m.States {
		set[state] = strings.Contains(" "+names+" ", " "+variable.Name+" ")
	}
	return set
}

func namesOf(m *ir.Model, terms []int) string {
	var names []string
	for _, term := range terms {
		names = append(names, m.TermName(term))
	}
	return strings.Join(names, " ")
}

func walks(names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf("%s[1] ~ normal(0, 1)\n%[1]s[t] ~ normal(%[1]s[t-1], 1)\n", name)
	}
	return text
}

func TestLargestLinear(t *testing.T) {
	for text, want := range map[string]string{
		walks("a", "b") + "observe y[t] ~ normal(a[t] + t * b[t], 1)":                                         "a b",
		walks("h", "x") + "observe y[t] ~ normal(x[t], exp(h[t]))":                                            "x",
		walks("a", "b", "f") + "observe y[t] ~ normal(a[t] * f[t], 1)\nobserve z[t] ~ normal(b[t] * f[t], 1)": "a b",
		walks("x") + "s[t] ~ bernoulli(0.1)\nobserve y[t] ~ normal(s[t] ? x[t] : 0, 1 + s[t])":                "x",
		walks("x") + "s[t] ~ bernoulli_logit(x[t])\nobserve y[t] ~ normal(x[t], 1 + s[t])":                    "",
		walks("x") + "observe y[t] ~ normal(x[t] * x[t-1], 1)":                                                "",
		walks("a", "b") + "observe y[t] ~ normal(0 * a[t] * b[t], 1)":                                         "a",
		walks("a", "b") + "observe y[t] ~ poisson_log(a[t])\nobserve z[t] ~ normal(b[t], 1)":                  "b",
		walks("v") + "p[1] = 0\np[t] = p[t-1] + v[t-1]\nobserve y[t] ~ normal(p[t], 1)":                       "v p",
		walks("v") + "p[1] = 0\np[t] = p[t-1] + v[t-1]\nobserve y[t] ~ poisson_log(p[t])":                     "",
		walks("v") + "p[1] = 0\np[t] ~ normal(p[t-1] + v[t-1], 1)\nobserve y[t] ~ poisson_log(p[t])":          "v",
		walks("x") + "g[1] = 1\ng[t] = 0.5 * g[t-1] + y[t-1]^2\nobserve y[t] ~ normal(x[t] * g[t], 1)":        "x",
	} {
		m := modelOf(t, text)
		free := analysis.LargestLinear(m, nil)
		if got := namesOf(m, free.States()); got != want {
			t.Errorf("%s\nis linear in %q, want %q", text, got, want)
		}
		if _, err := analysis.LinearGiven(m, free.Rest(m)); err != nil {
			t.Errorf("%s\nis not linear given the rest: %v", text, err)
		}
	}
}

func TestEquationsReadTheGivenStates(t *testing.T) {
	m := modelOf(t, walks("x")+"h[t] ~ normal(2 * x[t], 3)\nobserve y[t] ~ normal(5 + h[t] * x[t], exp(h[t]))\nobserve n[t] ~ poisson_log(h[t])")
	_, err := analysis.LinearGiven(m, nil)
	if blamed, ok := errors.AsType[*analysis.Obstacle](err); !ok || blamed.Statement.Span.Line() != 4 {
		t.Errorf("with nothing given, the obstacle is %v", err)
	}
	linear, err := analysis.LinearGiven(m, named(m, "h"))
	modeltest.OK(t, err)
	x, h, later := m.Graph.Leaf(expr.State, 0, 0), m.Graph.Leaf(expr.State, 1, 0), linear.Equations[1]
	if e := later[1]; !e.Slope(x).Is(2) || !e.SD.Is(3) {
		t.Errorf("the given state has %+v", e)
	}
	if e := later[2]; e.Slope(x) != h || !e.Intercept.Is(5) || e.SD != h.Exp() || later[3] != nil {
		t.Errorf("the observations have %+v and %+v", e, later[3])
	}
}

func TestBlocks(t *testing.T) {
	m := modelOf(t, walks("a", "f", "b")+"observe y[t] ~ normal(f[t], exp(a[t]))\nobserve z[t] ~ normal(f[t], exp(b[t]))")
	for given, want := range map[string]string{"": "a f b: a f b y z; ", "f": "a: a y; b: b z; ", "a f b": ""} {
		got := ""
		for _, block := range analysis.Blocks(m, named(m, given)) {
			got += namesOf(m, block.States) + ": " + namesOf(m, block.Terms) + "; "
		}
		if got != want {
			t.Errorf("given %q the blocks are %q, want %q", given, got, want)
		}
	}
}

func TestFinite(t *testing.T) {
	for text, want := range map[string]string{
		"x[t] ~ categorical(0.2, 0.3, 0.5)":                                     "[1 2 3]",
		"x[1] = 3\nx[t] ~ binomial(x[t-1], 0.9)":                                "[0 1 2 3]",
		"s[t] ~ bernoulli(0.5)\nx[1] = 1\nx[t] = s[t] ? 1 : min(x[t-1] + 1, 4)": "[1 2 3 4]",
		"s[t] ~ bernoulli(0.5)\nx[1] = 1\nx[t] = x[t-1] + s[t]":                 "past the limit of 20",
		"s[t] ~ bernoulli(0.5)\nx[1] = 1\nx[t] = x[t-1] / 2 + s[t]":             "no fixed, finite set",
		"x[t] ~ uniform(0, 1)":                                                  "no fixed, finite set",
		"data n\nx[t] ~ binomial(n[t], 0.5)":                                    "no fixed, finite set",
	} {
		m := modelOf(t, text+"\nobserve y[t] ~ normal(x[t], 1)")
		r := analysis.Finite(m, 20)[len(m.States)-1]
		got := fmt.Sprint(r.Obstacle)
		if r.Obstacle == nil {
			got = fmt.Sprint(r.Values())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
}
