package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/testutil/near"
)

// fitText runs mote fit on the text of a model and its data, and returns all that it printed.
func fitText(t *testing.T, model, data, flags string) (status int, printed string, o outcome) {
	t.Helper()
	folder := t.TempDir()
	args := []string{"fit"}
	for _, file := range [][2]string{{"model.mote", model}, {"data.csv", data}} {
		args = append(args, filepath.Join(folder, file[0]))
		if err := os.WriteFile(args[len(args)-1], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	o.folder = filepath.Join(folder, "run")
	var out bytes.Buffer
	status = Main(slices.Concat(args, strings.Fields(flags), []string{"--seed", "1", "--out", o.folder}), nil, &out, &out)
	return status, out.String(), o
}

func TestFitWritesDrawsAndEndsInAVerdict(t *testing.T) {
	status, printed, o := fitText(t, "param p ~ beta(2, 2)\nodds = p / (1 - p)\nobserve y[t] ~ bernoulli(p)", "y\n"+strings.Repeat("0\n", 10), "--method pgibbs --ess 4000")
	if status != statusDone || !strings.Contains(printed, "\nConverged: ") {
		t.Fatalf("status %d:\n%s", status, printed)
	}
	draws := o.columns(t, "draws.csv")
	// Four standard errors of 4000 draws whose sd is 0.09.
	if mean := stat.Mean(draws["p"], nil); !near.Within(mean, 1./7, 0.0057) || len(draws["odds"]) != len(draws["p"]) {
		t.Errorf("the mean of p is %v, and there are %d draws of odds", mean, len(draws["odds"]))
	}
}

func TestChainsInSeparateModesKeepTheirResults(t *testing.T) {
	status, printed, o := fitText(t, "param m ~ normal(1, 3)\nobserve y[t] ~ normal(m^2, 0.1)", "y\n9\n", "--method pgibbs --max-draws 20000")
	if status != statusNotConverged || !strings.Contains(printed, "separate modes") || !strings.Contains(printed, "--max-draws") {
		t.Errorf("status %d:\n%s", status, printed)
	}
	if draws := o.columns(t, "draws.csv")["m"]; len(draws) != 20000 || slices.Min(draws) > -2.9 || slices.Max(draws) < 2.9 {
		t.Errorf("%d draws were kept, from %v to %v", len(draws), slices.Min(draws), slices.Max(draws))
	}
}

func TestFitRefusals(t *testing.T) {
	const level = "param s ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ poisson_log(x[t])"
	const moving = "param s ~ half_normal(1)\nv[t] ~ normal(0, s)\nx[1] = 0\nx[t] = x[t-1] + v[t]\nobserve y[t] ~ poisson_log(x[t])"
	for _, c := range []struct{ model, flags, want string }{
		{level, "--init z=1", "z cannot be given a starting value"},
		{level, "--init s=-1", "not inside the range"},
		{level, "--method nuts", "pgibbs"},
		{level, "--method pgibbs --particles 1", "2 particles"},
		{level, "--method pgibbs --resampling residual", "residual"},
		{level, "--method pgibbs --ess-threshold 0.5", "every step"},
		{moving, "--method pgibbs", "x[t] = x[t-1] + v[t]"},
		{"observe y[t] ~ poisson(1)", "", "nothing to fit"},
	} {
		if status, printed, _ := fitText(t, c.model, "y\n1\n2\n", c.flags); status != statusUsage || !strings.Contains(printed, c.want) {
			t.Errorf("%s: status %d:\n%s", c.flags, status, printed)
		}
	}
}
