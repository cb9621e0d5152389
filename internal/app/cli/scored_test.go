package cli

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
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

func TestAMissingLagIsReported(t *testing.T) {
	run := runOn(t, "smooth", "observe y[t] ~ normal(y[t-1], 1)", "t,y\n1,0\n2,1\n3,NA\n4,4\n", "--no-report")
	text, err := os.ReadFile(filepath.Join(run.folder, "summary.json"))
	modeltest.OK(t, err)
	var got struct{ Missing map[string]runfolder.Cells }
	modeltest.OK(t, json.Unmarshal(text, &got))
	if y := got.Missing["y"]; len(y.T) != 1 || y.T[0] != 3 || !near.Within(y.Mean[0], 2.5, 1e-9) || !near.Within(y.SD[0], math.Sqrt(0.5), 1e-9) {
		t.Errorf("got %+v", got)
	}
}
