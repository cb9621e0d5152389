package cli

import (
	"bytes"
	"encoding/csv"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

func TestAPanelIsSimulatedAtItsEstimatesAndOnItsRows(t *testing.T) {
	const model = "group pen\nparam mu ~ normal(0, 5)\nparam m[pen] ~ normal(mu, 1)\nobserve y[t] ~ normal(m[pen], 0.01)"
	estimate := runOn(t, "mle", model, "pen,y\nnorth,1\nnorth,1.02\nsouth,-3\n", "").folder
	var stdout, stderr bytes.Buffer
	status := Main([]string{"simulate", filepath.Join(estimate, "..", "model.mote"), "--params", estimate, "--seed=1"}, nil, &stdout, &stderr)
	rows, err := csv.NewReader(&stdout).ReadAll()
	if status != statusDone || err != nil || len(rows) != 4 || !slices.Equal(rows[0], []string{"pen", "t", "y", "m"}) || stderr.Len() > 0 {
		t.Fatal(status, err, rows, &stderr)
	}
	for k, mean := range []float64{1.01, 1.01, -3} {
		for column, limit := range map[int]float64{2: 4 * 0.01, 3: 1e-4} {
			value, err := strconv.ParseFloat(rows[k+1][column], 64)
			modeltest.OK(t, err)
			near.Check(t, rows[0][column], value, mean, limit)
		}
	}
}
