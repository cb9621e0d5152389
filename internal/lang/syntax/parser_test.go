package syntax

import (
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/source"
)

func parse(text string) (*Model, error) { return Parse(&source.File{Name: "m", Text: text}) }

func first(t *testing.T, text string) *Statement {
	t.Helper()
	m, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m.Statements[0]
}

func TestRoles(t *testing.T) {
	for text, want := range map[string]Role{
		"start -1": Start, "ode x[t] = 1": Ode, "interpolate u, v[2]": Data, "target += 1": Increment, "target[t] += 1": Increment,
		"function f(a, b) = a": Function, "columns y = a, b": Columns, "report peak = max(I)": Report,
	} {
		if s := first(t, text); s.Role != want || s.Interpolated != (want == Data) {
			t.Errorf("%s: %+v", text, s)
		}
	}
}

func TestNewWordsAreNotReserved(t *testing.T) {
	for _, name := range strings.Fields("start ode interpolate target function columns report C T") {
		for _, rest := range []string{" = 1", "[t] ~ normal(0, 1)", "[1] = " + name} {
			if s := first(t, name+rest); s.Role != Define || s.Target.Name != name {
				t.Errorf("%s%s: %+v", name, rest, s)
			}
		}
	}
}

func TestLawsInsideLaws(t *testing.T) {
	law := first(t, "observe y[t] ~ mixture(w, normal(C[t], 1) T[0, ], gamma(1, 2)) T[, 9] C[1, C[t]]").Law
	inner := law.Args[1].AsLaw()
	if inner.Text != "normal" || inner.Lower.Value != 0 || inner.Upper != nil || law.Args[2].AsLaw().Text != "gamma" ||
		law.Args[0].AsLaw() != nil || law.Upper.Value != 9 || law.CensorLower.Value != 1 || law.CensorUpper.Span.Text() != "C[t]" {
		t.Errorf("%+v holds %+v", law, inner)
	}
}

func TestBarsAndTransposes(t *testing.T) {
	call := first(t, "a = f(y || z | m, A'[1]')\nb = 1").Value
	if !call.Given || len(call.Args) != 3 || call.Args[2].Kind != Transpose || call.Args[2].Args[0].Args[0].Kind != Transpose {
		t.Errorf("%+v", call)
	}
	if s := first(t, "a = A'\nb = 1"); s.Span.Text() != "a = A'" {
		t.Errorf("the statement is %q", s.Span.Text())
	}
}

func TestTransformedObservations(t *testing.T) {
	for _, left := range []string{"log(y[t])", "100 * log(y[t] / n[t])", "y[t] - y[t-1]", "y[t]^2"} {
		if s := first(t, "observe "+left+" ~ normal(0, 1)"); s.Target.Span.Text() != "y[t]" || s.Transform.Span.Text() != left {
			t.Errorf("%s: %+v", left, s)
		}
	}
}

func TestHints(t *testing.T) {
	for text, want := range map[string]string{
		"x[t] += 1":                              "Only target takes +=",
		"a = b | c":                              "Write || for or",
		"f(x) = x":                               "function f(a, b)",
		"function f(x) { x }":                    "with one expression",
		"ode x[t] ~ normal(0, 1)":                "ode x[t] = ...",
		"observe log(y) ~ normal(0, 1)":          "observes no column",
		"observe [a[t], b[t]] ~ normal(0, 1)":    "columns y = a, b",
		"observe y[t] ~ normal(0, 1) C[0]":       "Censoring is written",
		"observe y[t] ~ poisson(1) C[0,] T[, 3]": "Truncation comes first",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
