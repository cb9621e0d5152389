package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func TestCheckNamesTheMethodOfMaximumLikelihood(t *testing.T) {
	const level = "param s ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\n"
	for want, model := range map[string]string{
		"exact":      level + "observe y[t] ~ normal(x[t], 1)",
		"importance": level + "observe y[t] ~ poisson(exp(x[t]))",
		"if2":        "param r ~ half_normal(1)\nn[1] = 5\nn[t] ~ poisson(r * n[t-1])\nobserve y[t] ~ poisson(n[t])",
		"none":       "param k ~ poisson(3)\nobserve y[t] ~ normal(k, 1)",
	} {
		file := filepath.Join(t.TempDir(), "m.mote")
		modeltest.OK(t, os.WriteFile(file, []byte(model), 0o600))
		var stdout, stderr bytes.Buffer
		var u understanding
		Main([]string{"check", file, "--json"}, nil, &stdout, &stderr)
		modeltest.OK(t, json.Unmarshal(stdout.Bytes(), &u))
		if !slices.ContainsFunc(u.Plans, func(p plan) bool { return p.Command == "mle" && p.Method == want }) {
			t.Errorf("the plans are %v; want mle by %s", u.Plans, want)
		}
	}
}
