package main

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/internal/modeltest"
	"github.com/mote/mote/rules"
)

func TestAllConfigurationsAreWritten(t *testing.T) {
	all := settings()
	for k := range all {
		modeltest.OK(t, all[k].run(rules.Options{Particles: particles, Replicates: 2}))
	}
	const configurations, ruleCount = 72, 4
	if lines := strings.Count(markdown(all), "\n"); lines != 2+configurations {
		t.Errorf("the Markdown table has %d lines", lines)
	}
	if lines := bytes.Count(csv(all), []byte("\n")); lines != 1+configurations*ruleCount {
		t.Errorf("the CSV table has %d lines", lines)
	}
	if titles := bytes.Count(figure(all).SVG(), []byte(", stratified<")); titles != len(all)/2 {
		t.Errorf("the figure has %d stratified panels", titles)
	}
}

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
			if row := s.rows[k]; !(math.Abs(float64(row.UpdateRate)-want) <= rounding+4*float64(row.UpdateRateSE)) {
				t.Errorf("for %v, the update rate of %s is %v, and the paper has %v", s, row.Rule, row.UpdateRate, want)
			}
		}
		delete(published, s.String())
	}
	if len(published) > 0 {
		t.Errorf("these were not run: %v", published)
	}
}
