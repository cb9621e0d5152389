package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/rules"
)

func csv(all []setting) []byte {
	text := []byte("model,steps,proposal,resampling,rule,particles,update_rate,update_rate_se,esjd,esjd_se,esjd_ratio,esjd_ratio_se\n")
	for _, s := range all {
		for _, r := range s.rows {
			text = fmt.Appendf(text, "%s,%d,%v,%v,%s,%d,%.5f,%.2g,%.5g,%.2g,%.4f,%.2g\n", s.model, s.steps, s.proposal, s.resampling,
				r.Rule, r.Particles, r.UpdateRate, r.UpdateRateSE, r.ESJD, r.ESJDSE, r.ESJDRatio, r.ESJDRatioSE)
		}
	}
	return text
}

// byParticles groups a setting's rows, each group with all the rules.
func (s setting) byParticles() [][]rules.Row {
	return slices.Collect(slices.Chunk(s.rows, len(s.rows)/len(particles)))
}

func markdown(all []setting) string {
	var text strings.Builder
	names := all[0].byParticles()[0]
	text.WriteString("| model, proposal, resampling | N |")
	for _, figure := range []string{"rate", "ESJD"} {
		for _, r := range names {
			fmt.Fprintf(&text, " %s %s |", figure, r.Rule)
		}
	}
	text.WriteString("\n|---|" + strings.Repeat("--:|", 1+2*len(names)) + "\n")
	for _, s := range all {
		label := s.String()
		for _, group := range s.byParticles() {
			fmt.Fprintf(&text, "| %s | %d |", label, group[0].Particles)
			for _, r := range group {
				fmt.Fprintf(&text, " %.3f |", r.UpdateRate)
			}
			for _, r := range group {
				fmt.Fprintf(&text, " %#.3g |", r.ESJD)
			}
			text.WriteString("\n")
			label = ""
		}
	}
	return text.String()
}

// figure has a panel for each setting, with the rules' ESJD against that of BS.
func figure(all []setting) plot.Figure {
	const columns = 4
	var ticks []float64
	for _, n := range particles {
		ticks = append(ticks, float64(n))
	}
	var panels []plot.Panel
	for k, s := range all {
		panel := plot.Panel{Title: s.String(), X: plot.Axis{Ticks: ticks, Log: true}, Y: plot.Axis{Include: ratioRange(all)}}
		if k%columns == 0 {
			panel.Y.Label = "ESJD over that of bs"
		}
		if k >= len(all)-columns {
			panel.X.Label = "particles"
		}
		groups := s.byParticles()
		for rule, first := range groups[0] {
			line := plot.Line{Name: first.Rule, X: ticks}
			for _, group := range groups {
				line.Y = append(line.Y, float64(group[rule].ESJDRatio))
			}
			panel.Lines = append(panel.Lines, line)
		}
		panels = append(panels, panel)
	}
	return plot.Figure{
		Description: "The expected squared jump of each rule over that of backward sampling, against the number of particles",
		Rows:        slices.Collect(slices.Chunk(panels, columns)), Width: 900,
	}
}

// ratioRange gives all panels one scale.
func ratioRange(all []setting) (ratios []float64) {
	for _, s := range all {
		for _, r := range s.rows {
			ratios = append(ratios, float64(r.ESJDRatio))
		}
	}
	return ratios
}
