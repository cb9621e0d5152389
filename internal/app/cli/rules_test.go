package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/app/cli"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// inRulesFolder moves to a new folder with some models, and returns a way to run mote rules.
func inRulesFolder(t *testing.T) func(args string, status int) (stdout, stderr string) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"ar.mote":     "param phi ~ uniform(0, 1.25)\nx[1] ~ normal(0, 1 / sqrt(1 - phi^2))\nx[t] ~ normal(phi * x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)\n",
		"sum.mote":    "x[1] ~ normal(0, 1)\nv[t] ~ normal(0, 1)\nx[t] = x[t-1] + v[t]\nobserve y[t] ~ poisson_log(x[t] / 9)\n",
		"driven.mote": "data u\nx[t] ~ normal(0, u[t])\nobserve y[t] ~ normal(x[t], 100)\n",
		"u.csv":       "year,u\n2001,1\n2002,10\n2003,1\n",
	} {
		modeltest.OK(t, os.WriteFile(name, []byte(text), 0o666))
	}
	return func(args string, status int) (string, string) {
		t.Helper()
		var stdout, stderr strings.Builder
		if got := cli.Main(strings.Fields("rules --seed 1 "+args), nil, &stdout, &stderr); got != status {
			t.Errorf("mote rules %s ended with status %d, want %d:\n%s", args, got, status, &stderr)
		}
		return stdout.String(), stderr.String()
	}
}

func TestRulesPrintsTheSameOnAnyThreads(t *testing.T) {
	run := inRulesFolder(t)
	const args = "ar.mote --set phi=0.9 --steps 10 --particles 2,4 --replicates 300 --json "
	want, timings := run(args+"--threads 1", 0)
	if got, _ := run(args+"--threads 3 --out run", 0); got != want {
		t.Errorf("on three threads it prints\n%s\nand on one\n%s", got, want)
	}
	var summary struct {
		Rules []struct {
			Particles int
			Rule      string
			ESJDSE    float64 `json:"esjd_se"`
		}
	}
	modeltest.OK(t, json.Unmarshal([]byte(want), &summary))
	if rows := summary.Rules; len(rows) != 8 || rows[7].Particles != 4 || rows[7].Rule != "cm-bs" || !(rows[7].ESJDSE > 0) {
		t.Errorf("the rows are %+v", rows)
	}
	if !strings.Contains(timings, "ESJD per CPU second") {
		t.Errorf("standard error has no timings:\n%s", timings)
	}
}

func TestRulesWritesEachTime(t *testing.T) {
	inRulesFolder(t)("driven.mote --covariates u.csv --particles 2,3 --rule cm-bs --replicates 20 --out run", 0)
	for name, want := range map[string]string{
		"rules.csv":         "\n3,cm-bs,",
		"rules-by-time.csv": "\n2,2002,3,cm-bs,",
		"timing.csv":        "esjd_per_cpu_second\n2,cm-bs,",
		"rules.svg":         "Update rate, 3 particles",
		"summary.json":      `"baseline": "cm-bs"`,
	} {
		if text, err := os.ReadFile(filepath.Join("run", name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v):\n%s", name, want, err, text)
		}
	}
}

func TestRulesSaysWhatHappened(t *testing.T) {
	run := inRulesFolder(t)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"sum.mote --steps 5 --replicates 20", 0, "The rules are at and fm-at"},
		{"ar.mote --steps 5 --replicates 99 --particles 2", 0, "of 99 replicates failed, and the figures describe only the others"},
		{"ar.mote --steps 1 --replicates 20 --set phi=0 --exact --rule auto --out one", 0, "averaged exactly"},
		{"ar.mote", 2, "--steps"},
		{"ar.mote --steps 5 --particles 2,1", 2, "particles is 1"},
		{"ar.mote --steps 5 --particles 2,x", 2, `"x" is not a whole number`},
		{"ar.mote --steps 5 --rule bs,best", 2, `"best" is not one of`},
		{"ar.mote --steps 5 --replicates 1", 2, "replicates is 1"},
		{"ar.mote --steps 5 --resampling residual", 2, "not residual"},
		{"ar.mote --steps 5 --out run --paths", 2, "unknown flag --paths"},
		{"ar.mote --steps 1e6 --particles 1e7", 2, "GB of memory"},
		{"sum.mote --steps 5 --rule at,bs", 2, "sum.mote:3"},
		{"sum.mote --steps 5 --exact", 2, "--exact needs a transition density"},
		{"driven.mote --steps 5", 2, "--covariates"},
	} {
		if stdout, stderr := run(c.args, c.status); !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("mote rules %s does not say %q:\n%s%s", c.args, c.want, stdout, stderr)
		}
	}
}
