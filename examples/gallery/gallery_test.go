package main

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

func TestThePageShowsTheModels(t *testing.T) {
	page, err := os.ReadFile("../../docs/gallery.md")
	modeltest.OK(t, err)
	for _, e := range entries() {
		example, _ := examples.Find(e.name)
		if _, statements, _ := bytes.Cut(example.Model, []byte("\n\n")); !bytes.Contains(page, statements) {
			t.Errorf("the page does not show %s as it is", e.name)
		}
	}
}

// Each fit must have a picture, and find any values that its data were simulated with.
func TestTheGalleryRecoversItsParameters(t *testing.T) {
	settings := regexp.MustCompile(`--set '?([^=]+)=([0-9.]+)`)
	for _, e := range entries() {
		t.Run(e.name, func(t *testing.T) {
			f, err := e.fit(t.Context(), fit.Sampling{Chains: 8, Draws: 100, Threads: 1})
			modeltest.OK(t, err)
			example, _ := examples.Find(e.name)
			truths := settings.FindAllStringSubmatch(string(example.Model), -1)
			simulated := !bytes.Contains(example.Model, []byte("# Data:"))
			if simulated && len(truths) < 2 || !bytes.Contains(e.picture(f), []byte("<path")) {
				t.Fatalf("there are %d true values, or there is no picture", len(truths))
			}
			for _, set := range truths {
				truth, _ := strconv.ParseFloat(set[2], 64)
				if q := f.Parameters[slices.Index(f.ParameterNames, set[1])]; !near.Within(float64(q.Mean), truth, 4*float64(q.SD)) {
					t.Errorf("%s is %v with an sd of %v, and was %v", set[1], q.Mean, q.SD, truth)
				}
			}
		})
	}
}
