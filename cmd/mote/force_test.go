package main

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

const (
	unfinished = "run/mote-unfinished"
	quick      = " --set s=1 --seed 1 --no-report --out run --force"
)

func (d desk) unchanged(folder string, before map[string]string) {
	d.Helper()
	if after := d.files(folder); !maps.Equal(after, before) {
		d.Fatalf("%s has changed: it held %d files, and holds %d", folder, len(before), len(after))
	}
}

func TestAStoppedRunOutlivesACommandThatComesToNothing(t *testing.T) {
	d := newDesk(t)
	d.unpack("format1-more/stopped", "run")
	d.write("impossible.mote", "param s ~ half_normal(1)\nx[t] ~ uniform(0, s)\nobserve y[t] ~ uniform(x[t] + 5, x[t] + 6)\n")
	before := d.files(unfinished)
	for line, status := range map[string]int{
		"smooth m.mote d.csv --particles 1" + quick:                         2,
		"smooth m.mote d.csv --particles 1e8 --chains 4096 --paths" + quick: 2,
		"filter impossible.mote d.csv --paths" + quick:                      1,
		"resume run --draws 10":                                             2,
		"resume run --restart --draws 1e9 --ess 5 --max-draws 1e9":          2,
	} {
		command, stderr := d.command("mote", strings.Fields(line)...)
		d.ended(command, stderr, status)
		d.unchanged(unfinished, before)
		d.unchanged("run", map[string]string{"mote-unfinished": ""})
	}
}

func TestAUsersFileAmongAStoppedRunsIsKept(t *testing.T) {
	for _, line := range []string{"filter m.mote d.csv" + quick, "resume run"} {
		t.Run(line, func(t *testing.T) {
			d := newDesk(t)
			d.unpack("format1-more/stopped", "run")
			d.write(unfinished+"/notes.txt", "mine")
			for _, line := range []string{line, "filter m.mote d.csv" + quick, "resume run --ess 2000"} {
				d.run(line)
				d.unchanged(unfinished, map[string]string{"notes.txt": "mine"})
			}
			d.write(unfinished+"/draws.csv", "mine too")
			d.refuses("filter m.mote d.csv"+quick, "draws.csv that is not part of a run")
			d.unchanged(unfinished, map[string]string{"notes.txt": "mine", "draws.csv": "mine too"})
		})
	}
}

func TestForceKeepsEditedCopiesAndTheRunsOwnInputs(t *testing.T) {
	d := newDesk(t)
	d.run("filter m.mote d.csv" + quick)
	d.write("run/input-model.mote", deskModel+"# an edit\n")
	before := d.files("run")
	d.refuses("filter m.mote d.csv"+quick, "input-model.mote has been edited")
	d.refuses("filter static.mote run/states.csv --column y=mean --set mu=0 --out run --force", "run/states.csv, which this run reads")
	d.unchanged("run", before)

	// A copy that the new run reads, and so writes again, is not lost.
	d.run("filter run/input-model.mote run/input-data.csv" + quick)
	if model := d.read("run/input-model.mote"); model != before["input-model.mote"] {
		t.Errorf("the model is now %s", model)
	}

	const forecast = "forecast run --covariates future.csv --no-report --draws 10 --out ahead --force"
	d.write("future.csv", "u\n1\n")
	d.run(forecast)
	d.run(forecast)
	d.write("ahead/input-covariates.csv", "u\n2\n")
	d.refuses(forecast, "input-covariates.csv has been edited")

	modeltest.OK(t, os.RemoveAll(d.path("run")))
	d.unpack("format1-more/stopped", "run")
	d.refuses("filter "+unfinished+"/input-model.mote "+unfinished+"/input-data.csv"+quick, "which this run reads")
	d.write(unfinished+"/input-data.csv", "y\n1\n")
	d.refuses("filter m.mote d.csv"+quick, "input-data.csv has been edited")
}
