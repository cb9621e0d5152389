package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

// An outcome is what a run printed and wrote.
type outcome struct {
	folder        string
	status        int
	Rule          string
	Notes         []string
	LogLikelihood float64 `json:"log_likelihood"`
	States        map[string]summary.Series
}

// runOn runs a command with flags on the text of a model and its data.
func runOn(t *testing.T, command, model, data, flags string) outcome {
	t.Helper()
	dir := t.TempDir()
	o := outcome{folder: filepath.Join(dir, "run")}
	modelFile, dataFile := filepath.Join(dir, "model.mote"), filepath.Join(dir, "data.csv")
	modeltest.OK(t, os.WriteFile(modelFile, []byte(model), 0o600))
	modeltest.OK(t, os.WriteFile(dataFile, []byte(data), 0o600))
	var stdout, stderr bytes.Buffer
	args := append([]string{command, modelFile, dataFile, "--json", "--seed=1", "--out", o.folder}, strings.Fields(flags)...)
	o.status = Main(args, nil, &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &o); err != nil {
		t.Fatalf("%s %s: status %d, %v\n%s", command, flags, o.status, err, &stderr)
	}
	return o
}

// columns reads a file of numbers from the run folder.
func (o outcome) columns(t *testing.T, name string) map[string][]float64 {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(o.folder, name))
	modeltest.OK(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	modeltest.OK(t, err)
	columns := map[string][]float64{}
	for _, row := range rows[1:] {
		for c, cell := range row {
			value, err := strconv.ParseFloat(strings.Replace(cell, "NA", "NaN", 1), 64)
			modeltest.OK(t, err)
			columns[rows[0][c]] = append(columns[rows[0][c]], value)
		}
	}
	return columns
}

// matches checks a state's means and sds to four standard errors. It allows
// twice the variance that the ESS implies, for a filter's earlier resampling and
// for squares that mix more slowly than values.
func (o outcome) matches(t *testing.T, state string, means, variances []float64) {
	t.Helper()
	if o.status != statusDone {
		t.Errorf("exit status %d", o.status)
	}
	got := o.States[state]
	for time, mean := range means {
		sd := math.Sqrt(variances[time])
		if limit := 4 * sd * math.Sqrt(2/got.ESS[time]); !(near.Within(got.Mean[time], mean, limit) && near.Within(got.SD[time], sd, limit)) {
			t.Errorf("%s[%d] has mean %v and sd %v, want %v and %v", state, time+1, got.Mean[time], got.SD[time], mean, sd)
		}
	}
}
