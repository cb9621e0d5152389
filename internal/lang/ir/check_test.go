package ir_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

func load(t testing.TB, text string, columns ...[]float64) (*ir.Model, *ir.Data) {
	t.Helper()
	parsed, err := syntax.Parse(&source.File{Name: "m", Text: strings.ReplaceAll(text, "; ", "\n")})
	if err != nil {
		t.Fatal(err)
	}
	m, err := resolve.Model(parsed, resolve.Options{})
	if err != nil {
		t.Fatal(err)
	}
	place := func(row, column int) string { return fmt.Sprintf("%s in row %d", m.Columns[column].Name, row+1) }
	return m, &ir.Data{Steps: len(columns[0]), Columns: columns, Place: place}
}

func wantVerdict(t *testing.T, model string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", model, err, want)
	}
}

func TestCheck(t *testing.T) {
	na := math.NaN()
	type columns = [][]float64
	const walk = "x[1] ~ normal(0, 1); x[t] ~ normal(x[t-1], 1); "
	for _, c := range []struct {
		model string
		data  columns
		want  string
	}{
		{"observe y[t] ~ poisson(1)", columns{{0, na, 3}}, ""},
		{"observe y[t] ~ poisson(1)", columns{{0, 2.5}}, "y in row 2: 2.5 is impossible: under poisson it must be a whole number\nm:1:1:"},
		{"observe y[t] ~ poisson(1)", columns{{-1}}, "must be at least 0"},
		{"observe y[t] ~ bernoulli(0.5)", columns{{1, 0, 2}}, "row 3: 2 is impossible: under bernoulli it must be at most 1"},
		{"observe y[t] ~ categorical(0.5, 0.5)", columns{{2, 0}}, "must be at least 1"},
		{"observe y[t] ~ gamma(1, 1)", columns{{0, -0.1}}, "row 2"},
		{"observe y[t] ~ exponential(1)", columns{{0}}, ""},
		{walk + "observe y[t] ~ lognormal(x[t], 1)", columns{{1, 0}}, "must be above 0"},
		{"param a ~ gamma(2, 1); observe y[t] ~ beta(a, a)", columns{{1}}, "must be below 1"},
		{"observe y[t] ~ normal(0, 1) T[-1, ]", columns{{-1, -2}}, "row 2"},
		{"observe y[t] ~ normal(0, 1)", columns{{0, math.Inf(-1)}}, "y in row 2: the value is infinite"},
		{walk + "observe y[t] ~ uniform(x[t] - 1, x[t] + 1)", columns{{1e6}}, ""},
		{"data n; observe y[t] ~ binomial(n[t] + t, 0.5)", columns{{3, 3}, {4, 6}}, "row 2: 6 is impossible: under binomial it must be at most 5"},
		{"observe y[1] ~ normal(0, 1); observe y[t] ~ poisson(1)", columns{{-0.5, 1}}, ""},

		{"data u; observe y[t] ~ normal(u[t], 1)", columns{{1, na}, {1, 1}}, "u in row 2: the value is missing\nm:2:1: this statement needs it at t = 2"},
		{"data u; observe y[t] ~ normal(u[t], 1)", columns{{1, na}, {1, na}}, ""},
		{"data u; observe y[t] ~ normal(0, 1)", columns{{na}, {1}}, ""},
		{"data u; x[1] ~ normal(0, 1); x[t] ~ normal(u[t], 1)", columns{{na, 1}}, ""},
		{"data u; x[1] ~ normal(0, 1); x[t] ~ normal(u[t-1], 1)", columns{{1, 1, na}}, ""},
		{"data u; x[t] ~ normal(u[t-3], 1)", columns{{1, na, 1, 1, 1}}, "u in row 2"},
		{"data u; observe y[t] ~ normal(u[1], 1)", columns{{na, 1, 1, 1}, {na, na, na, 1}}, "u in row 1"},
		{"observe y[t] ~ normal(y[t-1], 1)", columns{{1, na, 1}}, "y in row 2"},
		{"observe y[t] ~ normal(y[t-1], 1)", columns{{1, 1, na, na}}, ""},
		{"data on, u; observe y[t] ~ normal(on[t] ? u[t] : 0, 1)", columns{{0, 1}, {na, 1}, {1, 1}}, ""},
		{"data on, u; observe y[t] ~ normal(on[t] ? u[t] : 0, 1)", columns{{0, 1}, {na, na}, {1, 1}}, "u in row 2"},
		{"data on, u; observe y[t] ~ normal(on[t] ? u[t] : 0, 1)", columns{{na}, {1}, {1}}, "on in row 1"},
		{"data u; " + walk + "observe y[t] ~ normal(x[t] > 9 ? u[t] : 0, 1)", columns{{na}, {1}}, "u in row 1"},
		{"data u; " + walk + "m[t] = x[t] + u[t]", columns{{1, na}}, "u in row 2"},

		{"data u; " + walk + "y[t] ~ normal(x[t], 1)", columns{{1}}, "start this line with observe"},
	} {
		m, data := load(t, c.model, c.data...)
		wantVerdict(t, c.model, m.Check(data), c.want)
	}
}

func TestCheckCovariates(t *testing.T) {
	const model = "data u; observe y[t] ~ lognormal(u[t] + y[t-1], 1)"
	m, data := load(t, model, []float64{math.NaN(), 1, 2}, nil)
	wantVerdict(t, model, m.CheckCovariates(data), "")
	data.Columns[0][2] = math.NaN()
	wantVerdict(t, model, m.CheckCovariates(data), "u in row 3")
}

const guarded = "data n; observe z[t] ~ binomial(n[t-1] + 1, 0.5); observe y[t] ~ multi_normal(n[t], [[2, 1], [1, 2]])"

func TestARowAllocatesNothing(t *testing.T) {
	m, data := load(t, guarded, nil)
	checker, row := m.NewChecker(data.Place), []float64{3, 4, math.NaN(), 1}
	if allocations := testing.AllocsPerRun(100, func() { wantVerdict(t, guarded, checker.Next(row), "") }); allocations > 0 {
		t.Errorf("%v allocations a row", allocations)
	}
}

func BenchmarkCheckRow(b *testing.B) {
	m, data := load(b, guarded, nil)
	checker, row := m.NewChecker(data.Place), []float64{3, 4, math.NaN(), 1}
	for b.Loop() {
		if err := checker.Next(row); err != nil {
			b.Fatal(err)
		}
	}
}
