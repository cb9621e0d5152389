package main

import (
	"encoding/json"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

// The release took these rows as they stand: 4, -999, 2, 1. They would now be refused
// for the code and, with that settled, reversed and filled by their column of years.
func TestAReleasedRunKeepsItsReadingOfTheData(t *testing.T) {
	d := newDesk(t)
	d.unpack("format1-more/laxly-read", "run")
	d.refuses("fit run/input-model.mote run/input-data.csv", "--missing=-999")
	means := func(folder string) []float64 {
		var result struct{ States map[string]summary.Series }
		modeltest.OK(t, json.Unmarshal([]byte(d.read(folder+"/summary.json")), &result))
		return result.States["x"].Mean
	}
	d.run("forecast run --steps 1 --draws 100 --out ahead")
	for _, draws := range []string{"20", "30"} { // the second finds a folder that this release has written
		d.run("resume run --draws " + draws)
		got, want := means("run"), []float64{4, -999, 2, 1}
		if len(got) != len(want) {
			t.Fatalf("the states are %v", got)
		}
		for k := range want {
			near.Check(t, "x", got[k], want[k], 4*0.01) // the observations have an sd of 0.01
		}
	}
	d.run("forecast run --steps 1 --draws 100")
}
