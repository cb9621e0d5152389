package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

// The observation rules out no value, and says nothing of b.
const regimesModel = "s[t] ~ categorical(0.2, 0.3, 0.5)\nb[t] ~ bernoulli(0.25)\nobserve y[t] ~ normal(s[t], 1)"

func readProbabilities(t *testing.T, folder string) map[string]struct{ Probabilities map[string][]float64 } {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, "summary.json"))
	modeltest.OK(t, err)
	var read struct {
		States map[string]struct{ Probabilities map[string][]float64 }
	}
	modeltest.OK(t, json.Unmarshal(text, &read))
	return read.States
}

func TestEveryMethodGivesARegimesProbabilities(t *testing.T) {
	want, total := []float64{0.2, 0.3, 0.5}, 0.0
	for k := range want {
		want[k] *= math.Exp(modeltest.LogNormal(1.5, float64(k+1), 1))
		total += want[k]
	}
	const limit = 4 * 0.5 / 31 // four standard errors at an ESS of 1000
	for _, run := range []string{"smooth", "smooth --method csmc --paths", "smooth --method ffbs", "filter", "filter --particles 4000", "fit"} {
		command, flags, _ := strings.Cut(run, " ")
		o := runOn(t, command, regimesModel, "y\n0\n1.5\n", flags)
		states := readProbabilities(t, o.folder)
		for k, weight := range want {
			if got := states["s"].Probabilities[fmt.Sprint(k+1)]; len(got) != 2 || !near.Within(got[1], weight/total, limit) {
				t.Errorf("%s: P(s = %d) is %v, want %v at the end", run, k+1, got, weight/total)
			}
		}
		if got := states["b"].Probabilities["0"]; len(states) != 2 || len(got) != 2 || !near.Within(got[0], 0.75, limit) {
			t.Errorf("%s: P(b = 0) is %v, among %d states", run, got, len(states))
		}
		if final := o.columns(t, "final.csv"); len(final) != 4 {
			t.Errorf("%s: final.csv has %d columns", run, len(final))
		}
		if rows, _ := os.ReadFile(filepath.Join(o.folder, "regimes.csv")); bytes.Count(rows, []byte("\n")) != 1+2*5 {
			t.Errorf("%s: regimes.csv is\n%s", run, rows)
		}
		var shown bytes.Buffer
		if Main([]string{"forecast", o.folder, "--steps=1", "--seed=1"}, nil, &shown, &shown); !strings.Contains(shown.String(), "P(3)") {
			t.Errorf("%s: the forecast is\n%s", run, &shown)
		}
	}
}

func TestTablesLeaveOutHelpers(t *testing.T) {
	dir := t.TempDir()
	model, data := filepath.Join(dir, "model.mote"), filepath.Join(dir, "data.csv")
	modeltest.OK(t, os.WriteFile(data, []byte("y\n0\n1\n"), 0o600))
	modeltest.OK(t, os.WriteFile(model, []byte(`
		param a ~ normal(0, 1)
		helper = rep_vector(a, 40)
		twice = 2 * a
		noise[t, 1:20] ~ normal(0, 1)
		x[1] = 0
		x[t] = x[t-1] + sum(noise[t])
		observe y[t] ~ normal(x[t] + a, 1)`), 0o600))
	var shown bytes.Buffer
	Main([]string{"fit", model, data, "--seed=1", "--ess=100"}, nil, &shown, &shown)
	for part, want := range map[string]bool{
		"twice": true, "2      x": true, "helper (40 values)": true, "noise (20 values)": true, "helper[": false, "noise[": false,
	} {
		if strings.Contains(shown.String(), part) != want {
			t.Errorf("%q is shown: %v\n%s", part, !want, &shown)
		}
	}
}
