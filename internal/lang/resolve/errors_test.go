package resolve_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// chunks returns the cases in a file, and in those of single topics, such as errors_arrays.txt beside errors.txt.
func chunks(t testing.TB, name string) (all []string) {
	paths, _ := filepath.Glob("testdata/" + strings.Replace(name, ".", "*.", 1))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, strings.Split(string(text), "---\n")...)
	}
	if len(all) == 0 {
		t.Fatalf("there is no %s", name)
	}
	return all
}

func TestErrors(t *testing.T) {
	expectation := regexp.MustCompile(`(?m) ### (.*?)(?: @ (.*))?$`)
	for _, chunk := range chunks(t, "errors.txt") {
		chunk = regexp.MustCompile(`(?m)^# .*\n`).ReplaceAllString(chunk, "")
		want := expectation.FindStringSubmatch(chunk)
		line := 1 + strings.Count(chunk[:strings.Index(chunk, want[0])], "\n")
		_, err := load(chunk, nil)
		fault, ok := errors.AsType[*source.Error](err)
		if !ok || fault.Span.Line() != line || !strings.HasPrefix(chunk[fault.Span.From:], want[2]) ||
			!regexp.MustCompile(want[1]).MatchString(fault.Message+" "+fault.Hint) {
			t.Errorf("%sgave %v", chunk, err)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestWrongFiles(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":         "model.mote: the model has no statements",
		"year,y\n1871,1120\n": "Is this the data file?",
		"\xff\xfea\x00":       "UTF-8",
		"\xe9 = 1":            "UTF-8",
	} {
		_, err := load(text, nil)
		wantError(t, err, want)
	}
}

func TestBadSettings(t *testing.T) {
	const text = `n = 3
		param sigma ~ half_normal(1)
		param k ~ poisson(3)
		param cut ~ normal(0, 1) T[, 2]
		param b[n] ~ normal(0, 1)
		param p ~ dirichlet([1, 1])
		v = sigma^2
		x[t] ~ normal(0, sigma)`
	type set = map[string]float64
	for want, set := range map[string]set{
		"Did you mean sigma?":            {"sgima": 1},
		"It has sigma, k, cut, b[1]":     {"omega": 1},
		"must be at least 0":             {"sigma": -1},
		"must be at most 2":              {"cut": 3},
		"must be a whole number":         {"k": 0.5},
		"must be a finite number":        {"sigma": math.NaN()},
		"it is a function of parameters": {"v": 1, "sigma": 1},
		"x: it changes with time":        {"x": 1},
		"b is a vector of size 3":        {"b": 1},
		"b[3]: b is a vector of size 2":  {"b[3]": 1, "n": 2},
		"b[1] is set twice":              {"b[1]": 1, "b[ 1 ]": 2},
		"p[2] must be set too":           {"p[1]": 0.5},
		"add up to 1, but are set to a":  {"p[1]": 0.5, "p[2]": 0.6},
		"cannot set p[1] to -1":          {"p[1]": -1, "p[2]": 2},
	} {
		_, err := load(text, set)
		wantError(t, err, want)
	}
}

// chain returns lines numbered from 1, in which %[1]d is the number and %[2]d the one before.
func chain(format string, lines int) string {
	var text strings.Builder
	for k := range lines {
		fmt.Fprintf(&text, format+"\n", k+1, k)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const state = "a0[t] ~ normal(0, 1)\n"
	for _, c := range []struct{ text, want string }{
		{strings.Repeat("#", syntax.MaxFileSize+1), "limit of 1048576 bytes"},
		{strings.Repeat("a", 201) + " = 1", "limit of 200 bytes"},
		{"a = " + strings.Repeat("(", 100_000), "limit of 200 levels"},
		{"a = " + strings.Repeat("-", 100_000), "limit of 200 levels"},
		{"a = " + strings.Repeat("2^", 100_000), "limit of 200 levels"},
		{"a = " + strings.Repeat("1?1:", 100_000), "limit of 200 levels"},
		{strings.Repeat("for (k in 1:2) ", 1000), "limit of 200 levels"},
		{"a = 1" + strings.Repeat("+1", 20_000), "limit of 10000 operations"},
		{state + chain("a%[1]d[t] = exp(a%[2]d[t] + 1)", 5001), "limit of 10000 operations"},
		{"param a0 ~ normal(0, 1)\n" + chain("a%[1]d = exp(a%[2]d + 1)", 5001), "limit of 10000 operations"},
		{"for (i in 1:1000) for (j in 1:1000) for (k in 1:0) a[k] = 1", "limit of 100000 statements"},
		{"param b[1000000, 1000000, 1000000, 1000000] ~ normal(0, 1)", "limit of 1000000 operations"},
		{"param b[1e18] ~ normal(0, 1)", "limit of 1000000 for a size"},
		{"a = sum(i in 1:900000, sum(j in 1:900000, 1))", "limit of 1000000 operations"},
	} {
		_, err := load(c.text, nil)
		wantError(t, err, c.want)
	}
}

func TestSharedValuesDoNotMultiply(t *testing.T) {
	m := mustLoad(t, "data u\na0[t] ~ normal(u[t], 1)\n"+chain("a%[1]d[t] = a%[2]d[t] * a%[2]d[t] + u[t]", 200)+"observe y[t] ~ normal(a200[t-1], 1)", nil)
	if len(m.States) != 1 || len(m.Intermediates) != 200 {
		t.Errorf("%d states and %d intermediates", len(m.States), len(m.Intermediates))
	}
}

// FuzzModel holds that any text gives a located error or a model that keeps the promises of package ir.
func FuzzModel(f *testing.F) {
	for _, name := range []string{"errors.txt", "same.txt"} {
		for _, chunk := range chunks(f, name) {
			for text := range strings.SplitSeq(chunk, "===\n") {
				f.Add(text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := load(text, nil)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "model.mote:") {
				t.Fatalf("no place in %v", err)
			}
			return
		}
		checkPromises(t, m)
		data := &ir.Data{Steps: m.Phases() + 1, Place: func(int, int) string { return "cell" }}
		for range m.Columns {
			data.Columns = append(data.Columns, append(make([]float64, m.Phases()), math.NaN()))
		}
		_ = m.Check(data) // Either verdict will do; a panic will not.
	})
}
