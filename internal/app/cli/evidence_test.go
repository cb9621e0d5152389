package cli

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

func TestTheEvidenceIsWrittenWithItsSteps(t *testing.T) {
	const model = "param p ~ beta(2, 2)\nobserve y[t] ~ bernoulli(p)\n"
	for flags, method := range map[string]string{"": "temper", "--method ibis --paths": "ibis", "--method temper --draws 5000": "temper"} {
		o := runOn(t, "fit", model, "y\n"+strings.Repeat("0\n", 10), flags)
		var got struct {
			Method string
			Draws  int
			Log    float64 `json:"log_evidence"`
			SE     float64 `json:"log_evidence_se"`
		}
		text, err := os.ReadFile(filepath.Join(o.folder, "summary.json"))
		modeltest.OK(t, err)
		modeltest.OK(t, json.Unmarshal(text, &got))
		if o.status != statusDone || got.Method != method || !near.Within(got.Log, -math.Log(26), 4*got.SE) {
			t.Errorf("%q: status %d, %+v", flags, o.status, got)
		}
		steps := o.columns(t, "steps.csv")
		total, last := floats.Sum(steps["log_increment"]), len(steps["beta"])-1
		near.Check(t, "the last step's log evidence", steps["log_evidence"][last], -math.Log(26), 4*steps["log_evidence_se"][last])
		if !near.Within(total, steps["log_evidence"][last], 1e-9) || slices.Max(steps["beta"]) != 1 || method == "ibis" && len(steps["t"]) != 10 {
			t.Errorf("%q: the steps are %v", flags, steps)
		}
		// The posterior's sd is 0.09, and a converged run has an ESS of 1000.
		if draws := o.columns(t, "draws.csv")["p"]; len(draws) != got.Draws || !near.Within(stat.Mean(draws, nil), 1./7, 4*0.09/math.Sqrt(1000)) {
			t.Errorf("%q: %d draws have mean %v", flags, len(draws), stat.Mean(draws, nil))
		}
	}
}
