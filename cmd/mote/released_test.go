package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

// The folders in testdata/format* were written by earlier releases, and must open in every later
// one. If a test fails after a change to a sampler, raise runfolder.Revision, and leave them be.

// unpack copies one of those folders to the desk.
func (d desk) unpack(fixture, name string) *runfolder.Saved {
	d.Helper()
	modeltest.OK(d.T, os.CopyFS(d.path(name), os.DirFS("testdata/"+fixture)))
	saved, err := runfolder.Read(d.path(name))
	modeltest.OK(d.T, err)
	return saved
}

func TestAReleasedRunResumes(t *testing.T) {
	fixtures := map[string]int{"format1-more/vector": 30, "format1-more/stopped": 1000}
	formats, err := filepath.Glob("testdata/format[0-9]")
	modeltest.OK(t, err)
	for _, format := range formats {
		fixtures[filepath.Base(format)] = 30
	}
	for fixture, draws := range fixtures {
		t.Run(fixture, func(t *testing.T) {
			d := newDesk(t)
			saved := d.unpack(fixture, "run")
			checkpoint, err := saved.Checkpoint()
			modeltest.OK(t, err)
			inputs, err := saved.Inputs()
			modeltest.OK(t, err)
			says := "starts again from its seed"
			if checkpoint.Revision == runfolder.Revision {
				says = "continuing"
			}
			d.run(fmt.Sprint("resume run --draws ", draws), says)
			d.write(saved.ModelSource.Name, string(inputs.Model))
			d.write(saved.DataSource.Name, string(inputs.Data))
			flags := strings.Join(saved.With("draws", draws).Flags, " ")
			d.run(fmt.Sprintf("%s %s %s %s --no-report --out whole", saved.Command, saved.ModelSource.Name, saved.DataSource.Name, flags))
			d.same("run", "whole", runfolder.ManifestFile)
		})
	}
}

func TestAReleasedRunIsLeftAsItIs(t *testing.T) {
	d := newDesk(t)
	d.unpack("format1-more/vector", "run")
	before := d.files("run")
	d.run("resume run")
	d.refuses("resume run --draws 5", "already has 6")
	d.holds("run", before)
}

// The vector I has two elements and two times, so either order of the indices finds a column.
func TestAReleasedRunForecasts(t *testing.T) {
	d := newDesk(t)
	d.unpack("format1-more/vector", "run")
	d.run("forecast run --steps 1 --seed 1 --no-report --out ahead")
	var ahead struct{ States map[string]summary.Series }
	modeltest.OK(t, json.Unmarshal([]byte(d.read("ahead/summary.json")), &ahead))
	// The release's own forecasts, each a mean of 40000 futures with an sd of 1.5.
	for name, want := range map[string]float64{"I[1]": 12.114, "I[2]": 23.942} {
		near.Check(t, name, ahead.States[name].Mean[0], want, 4*1.5*1.42/200)
	}
}

// format1-more/merged holds the results that the release made of the same shards.
func TestReleasedShardsMergeToTheirOwnDraws(t *testing.T) {
	d := newDesk(t)
	d.unpack("format1-more/shard-1", "1")
	d.unpack("format1-more/shard-2", "2")
	modeltest.OK(t, os.CopyFS(d.path("want"), os.DirFS("testdata/format1-more/merged")))
	d.run("merge 2 1 --out run")
	timeFirst := strings.NewReplacer("I[1,2]", "I[2,1]", "I[2,1]", "I[1,2]")
	for _, name := range []string{runfolder.DrawsFile, runfolder.FinalFile, runfolder.StatesFile} {
		if got, want := d.read("run/"+name), timeFirst.Replace(d.read("want/"+name)); got != want {
			t.Errorf("%s is\n%.500s\nwant\n%.500s", name, got, want)
		}
	}
	d.run("forecast run --steps 1")
	d.run("resume run --draws 5", "starts again")
	d.run("resume 1 --restart")
	d.refuses("merge 1 2 --out mixed", "whose samplers differ")
}
