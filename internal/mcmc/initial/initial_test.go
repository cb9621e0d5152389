package initial

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// find returns the starting values of each parameter.
func find(t *testing.T, text string, y []float64, init map[string]float64, key random.Key, lanes int) ([][]float64, error) {
	t.Helper()
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	problem, err := ByFilter(model, init)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Find(t.Context(), problem, lanes, key)
	values := make([]float64, len(result.Free))
	model.Prior(lanes).Constrain(values, make([]float64, lanes), result.Free)
	return slices.Collect(slices.Chunk(values, lanes)), err
}

const stationary = `
param phi ~ normal(0, 30)
x[1] ~ normal(0, 1 / sqrt(1 - phi^2))
x[t] ~ normal(phi * x[t-1], 1)
observe y[t] ~ normal(x[t], 1)`

func TestStartsArePlausible(t *testing.T) {
	y := []float64{1234.1, 1233.9, 1234.2, 1233.8, 1234, 1234.1, 1233.9, 1234}
	for _, c := range []struct {
		name, text string
		y          []float64
		low, high  float64
	}{
		{"a vague prior", "param m ~ normal(0, 1e8)\nobserve y[t] ~ normal(m, 1e-3)", []float64{1234}, 1233.99, 1234.01},
		{"heavy tails", "param m ~ cauchy(0, 1)\nparam s ~ half_cauchy(1)\nobserve y[t] ~ normal(m, 0.1 + s / (1 + s))", y, 1231, 1237},
		{"draws that overflow", "param m ~ normal(0, 1e8)\nparam p ~ gamma(0.001, 0.001)\nobserve y[t] ~ normal(exp(m), 1 / sqrt(1 + p))", y, 7.11, 7.13},
		{"mostly invalid", stationary, []float64{1, 0, -1}, -1, 1},
		{"mostly impossible", "param m ~ normal(1200, 50)\nobserve y[t] ~ uniform(m - 1, m + 1)", y, 1233.2, 1234.8},
	} {
		for seed := range uint64(10) {
			values, err := find(t, c.text, c.y, nil, random.Key{Seed: seed}, 8)
			if err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			if low, high := slices.Min(values[0]), slices.Max(values[0]); !(c.low < low && low < high && high < c.high) {
				t.Errorf("%s: the starts are %v", c.name, values[0])
			}
		}
	}
}

func TestBothModesAreShown(t *testing.T) {
	for seed := range uint64(10) {
		values, err := find(t, "param m ~ normal(0.3, 3)\nparam c ~ normal(0, 5)\nobserve y[t] ~ normal(t == 1 ? m^2 : c, 0.1)", []float64{9, 1}, nil, random.Key{Seed: seed}, 16)
		if low, high := slices.Min(values[0]), slices.Max(values[0]); err != nil || !near.Within(low, -3, 0.1) || !near.Within(high, 3, 0.1) {
			t.Errorf("seed %d: the starts are %v (%v)", seed, values[0], err)
		}
	}
}

func TestGroupsSearchApart(t *testing.T) {
	y := []float64{1, 0, -1}
	both, _ := find(t, stationary, y, nil, random.Key{}, 16)
	second, _ := find(t, stationary, y, nil, random.Key{Chain: 8}, 8)
	if !slices.Equal(both[0][8:], second[0]) || slices.Equal(both[0][:8], second[0]) {
		t.Errorf("two groups start at %v, and the second alone at %v", both[0], second[0])
	}
}

func TestInit(t *testing.T) {
	const text = "param a ~ uniform(0, 10)\nparam b ~ uniform(0, a)\ntwice = 2 * a\nobserve y[t] ~ normal(a, 1)"
	values, err := find(t, text, []float64{5}, map[string]float64{"b": 2}, random.Key{}, 8)
	if err != nil || slices.Min(values[0]) <= 2 || slices.ContainsFunc(values[1], func(b float64) bool { return !near.Within(b, 2, 1e-12) }) {
		t.Errorf("the starts are %v (%v)", values, err)
	}
	for name, want := range map[string]string{"twice": "that can are [a b]", "a": "a = 11 is not inside"} {
		_, err := find(t, text, []float64{5}, map[string]float64{name: 11}, random.Key{}, 8)
		if !errors.As(err, new(*sampling.InitError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("for %s the error is %v", name, err)
		}
	}
}

func TestFailureIsExplained(t *testing.T) {
	_, err := find(t, "param s ~ uniform(1, 2)\nx[t] ~ normal(0, s)\nobserve y[t] ~ uniform(x[t] - 1, x[t] + 1)", append([]float64{0, 1e6}, make([]float64, 500)...), nil, random.Key{}, 1)
	for _, want := range []string{"no starting values", "s = 1.", "time step 2", "observe y[t]"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
