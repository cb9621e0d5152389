package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func checked(t *testing.T, model string) (u understanding) {
	file := filepath.Join(t.TempDir(), "m.mote")
	modeltest.OK(t, os.WriteFile(file, []byte(model), 0o600))
	var stdout, stderr bytes.Buffer
	Main([]string{"check", file, "--json"}, nil, &stdout, &stderr)
	modeltest.OK(t, json.Unmarshal(stdout.Bytes(), &u))
	return u
}

func TestCheckNamesTheMethodOfMaximumLikelihood(t *testing.T) {
	const level = "param s ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\n"
	for want, model := range map[string]string{
		"exact":      level + "observe y[t] ~ normal(x[t], 1)",
		"importance": level + "observe y[t] ~ poisson(exp(x[t]))",
		"if2":        "param r ~ half_normal(1)\nn[1] = 5\nn[t] ~ poisson(r * n[t-1])\nobserve y[t] ~ poisson(n[t])",
		"none":       "param k ~ poisson(3)\nobserve y[t] ~ normal(k, 1)",
	} {
		u := checked(t, model)
		if !slices.ContainsFunc(u.Plans, func(p plan) bool { return p.Command == "mle" && p.Method == want }) {
			t.Errorf("the plans are %v; want mle by %s", u.Plans, want)
		}
	}
}

func TestCheckTellsWhereAGridIsTried(t *testing.T) {
	for observed, want := range map[string]int{"student_t(3, x[t], 1)": 2, "logistic(x[t], 1)": 0} {
		got := 0
		for _, p := range checked(t, "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ "+observed).Plans {
			got += strings.Count(fmt.Sprint(p), "on a grid")
		}
		if got != want {
			t.Errorf("under %s, %d plans tell of a grid; want %d", observed, got, want)
		}
	}
}
