package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func TestResultsSayWhatTheyScored(t *testing.T) {
	const model, data = "observe y[t] ~ normal(y[t-2] / 2, 1)", "y\n1\n2\n1\n0\n1\n"
	wantIn := func(where, text, want string) {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", where, want, text)
		}
	}
	wantIn("the notes", strings.Join(runOn(t, "filter", model, data, "--no-report").Notes, "\n"), "a lag leaves 2 observations unscored")

	run := runOn(t, "filter", model, data, "--condition-on 3")
	for name, want := range map[string]string{"summary.json": `"observations_used": 2`, "report.html": "scores 2 observations"} {
		text, err := os.ReadFile(filepath.Join(run.folder, name))
		modeltest.OK(t, err)
		wantIn(name, string(text), want)
	}
	for _, args := range [][]string{
		{"forecast", run.folder, "--steps=1"},
		{"resume", run.folder, "--restart"},
		{"filter", filepath.Join(run.folder, "input-model.mote"), "-", "--condition-on=3"},
	} {
		var out bytes.Buffer
		Main(args, strings.NewReader(data), &out, &out)
		wantIn(args[0], out.String(), "scores 2 observations")
	}
}
