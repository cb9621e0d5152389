package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/rules"
)

// The figures are the paper's, for bs, fm-bs, m-bs and cm-bs with two particles.
func TestThePapersUpdateRates(t *testing.T) {
	published := map[string][]float64{
		"lg1, bootstrap, multinomial":  {0.310, 0.312, 0.419, 0.500},
		"nl10, bootstrap, multinomial": {0.274, 0.277, 0.379, 0.450},
		"lg1, optimal, multinomial":    {0.418, 0.420, 0.539, 0.696},
		"lg1, bootstrap, stratified":   {0.304, 0.306, 0.411, 0.490},
	}
	for _, s := range settings() {
		if published[s.String()] == nil {
			continue
		}
		modeltest.OK(t, s.run(rules.Options{Particles: []int{2}, Replicates: 1000}))
		for k, want := range published[s.String()] {
			const rounding = 0.0005
			if row := s.rows[k]; !near.Within(float64(row.UpdateRate), want, rounding+4*float64(row.UpdateRateSE)) {
				t.Errorf("for %v, the update rate of %s is %v, and the paper has %v", s, row.Rule, row.UpdateRate, want)
			}
		}
		delete(published, s.String())
	}
	if len(published) > 0 {
		t.Errorf("these were not run: %v", published)
	}
}

// A record is a row of table.csv: its configuration and rule, and its figures.
type record struct {
	name    string
	figures map[string]float64
}

func records(t *testing.T, table []byte) (all []record) {
	const labels = 6
	lines := strings.Fields(string(table))
	header := strings.Split(lines[0], ",")
	for _, line := range lines[1:] {
		cells := strings.Split(line, ",")
		r := record{strings.Join(cells[:labels], ","), map[string]float64{}}
		for k := labels; k < len(cells); k++ {
			value, err := strconv.ParseFloat(cells[k], 64)
			modeltest.OK(t, err)
			r.figures[header[k]] = value
		}
		all = append(all, r)
	}
	return all
}

func read(t *testing.T, name string) []byte {
	text, err := os.ReadFile("../../docs/" + name)
	modeltest.OK(t, err)
	return text
}

func TestAShortRerunAgreesWithTheManualsTable(t *testing.T) {
	const configurations, ruleCount, manualsReplicates = 72, 4, 100_000.
	all, replicates := settings(), modeltest.Draws(128)
	for k := range all {
		modeltest.OK(t, all[k].run(rules.Options{Particles: particles, Replicates: replicates, Seed: 2}))
	}
	got, want := records(t, csv(all)), records(t, read(t, "paper/table.csv"))
	if len(got) != configurations*ruleCount || !slices.EqualFunc(got, want, func(a, b record) bool { return a.name == b.name }) {
		t.Fatalf("the %d rows are not the manual's %d", len(got), len(want))
	}
	checks := modeltest.NewChecks(t)
	for k, r := range want {
		for _, name := range []string{"update_rate", "esjd"} {
			se := r.figures[name+"_se"] * math.Sqrt(1+manualsReplicates/float64(replicates))
			z := (got[k].figures[name] - r.figures[name]) / se
			checks.Add(r.name+" "+name, modeltest.ChiSquare{Statistic: z * z, Freedom: 1}.P())
		}
	}
	if lines := strings.Count(markdown(all), "\n"); lines != 2+configurations {
		t.Errorf("the Markdown table has %d lines", lines)
	}
	if titles := bytes.Count(figure(all).SVG(), []byte(", stratified<")); titles != len(all)/2 {
		t.Errorf("the figure has %d stratified panels", titles)
	}
}

func TestTheManualQuotesItsTable(t *testing.T) {
	table := records(t, read(t, "paper/table.csv"))
	gains := func(ending string) (percents []float64) {
		for _, r := range table {
			if regexp.MustCompile("," + ending + "$").MatchString(r.name) {
				percents = append(percents, 100*(r.figures["esjd_ratio"]-1))
			}
		}
		return percents
	}
	span := func(ending string) string {
		return fmt.Sprintf("%.0f%% to %.0f%%", slices.Min(gains(ending)), slices.Max(gains(ending)))
	}
	for _, claim := range []string{
		fmt.Sprintf("gains %s on `bs` with 2 particles, %s with 4, and %s with 64", span("cm-bs,2"), span("cm-bs,4"), span("cm-bs,64")),
		fmt.Sprintf("`m-bs` gains %s with 2 particles, and at most %.0f%% with 16", span("m-bs,2"), slices.Max(gains("m-bs,16"))),
		fmt.Sprintf("`fm-bs` never gains more than %.0f%%", math.Ceil(slices.Max(gains(`fm-bs,\d+`)))),
	} {
		if !bytes.Contains(read(t, "rules.md"), []byte(claim)) {
			t.Errorf("the page does not say: %s", claim)
		}
	}
}
