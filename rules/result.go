package rules

import (
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/summary"
)

// A Result is a finished experiment.
type Result struct {
	Design
	// Rows has an element for each rule, for one number of particles after another.
	Rows []Row
	// Warnings tells of replicates that failed.
	Warnings []summary.Warning
}

// A Row is how one rule did with one number of particles.
type Row struct {
	Particles int    `json:"particles"`
	Rule      string `json:"rule"`
	// Replicates counts those behind the figures, and Failed those left out.
	Replicates int `json:"replicates"`
	Failed     int `json:"failed"`
	// Figures are averages over time, and Times has those of each time under ByTime.
	Figures
	Times []Figures `json:"-"`
	// SweepSeconds is the CPU time of one forward and one backward pass, or NaN
	// under Exact. It alone is not reproducible.
	SweepSeconds float64 `json:"-"`
}

// Figures are means over replicates, and their ratios to the baseline rule's.
// Each has its standard error, which for a ratio uses the pairing.
type Figures struct {
	UpdateRate        summary.Number `json:"update_rate"`
	UpdateRateSE      summary.Number `json:"update_rate_se"`
	UpdateRateRatio   summary.Number `json:"update_rate_ratio"`
	UpdateRateRatioSE summary.Number `json:"update_rate_ratio_se"`
	ESJD              summary.Number `json:"esjd"`
	ESJDSE            summary.Number `json:"esjd_se"`
	ESJDRatio         summary.Number `json:"esjd_ratio"`
	ESJDRatioSE       summary.Number `json:"esjd_ratio_se"`
}

// ESJDPerSecond returns the squared jump at an average time that sweeps make in
// one CPU second. It says which rule and number of particles pay best.
func (r Row) ESJDPerSecond() float64 { return float64(r.ESJD) / r.SweepSeconds }

// Result returns the figures. It is an error if batches are missing, or if so
// many replicates failed that there is no standard error.
func (s *Sums) Result() (*Result, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	result := &Result{Design: s.Design}
	for k, particles := range s.Particles {
		total, err := s.Parts[k].total(s.Batches())
		if err != nil {
			return nil, err
		}
		if total.Replicates < 2 {
			return nil, fmt.Errorf("with %d particles, %d of %d replicates failed. In one of them, %s",
				particles, total.Failed, s.Replicates, total.Failure)
		}
		if total.Failed > 0 {
			result.Warnings = append(result.Warnings, summary.Warning{
				Kind: summary.FailedReplicates, Particles: particles, Count: total.Failed, Total: s.Replicates,
				Cause: errors.New(total.Failure),
			})
		}
		for rule := range s.Rules {
			result.Rows = append(result.Rows, s.row(k, rule, total))
		}
	}
	return result, nil
}

func (s *Sums) row(part, rule int, total Block) Row {
	figures := make([]Figures, s.rows())
	for k := range figures {
		f, own, baseline := &figures[k], total.Cells[rule*s.rows()+k], total.Cells[s.Baseline*s.rows()+k]
		f.UpdateRate, f.UpdateRateSE = own.Updates.mean(total.Replicates)
		f.UpdateRateRatio, f.UpdateRateRatioSE = own.Updates.ratio(baseline.Updates, total.Replicates)
		f.ESJD, f.ESJDSE = own.Jumps.mean(total.Replicates)
		f.ESJDRatio, f.ESJDRatioSE = own.Jumps.ratio(baseline.Jumps, total.Replicates)
	}
	row := Row{s.Particles[part], s.Rules[rule], total.Replicates, total.Failed, figures[0], figures[1:], math.NaN()}
	if timing := s.Parts[part].Timing; !s.Exact && timing.Batches > 0 {
		row.SweepSeconds = timing.sweepSeconds(rule)
	}
	return row
}

// standardError is that of the mean of n values, given their squared deviations.
func standardError(deviations float64, n int) float64 {
	return math.Sqrt(max(deviations, 0) / (float64(n) * float64(n-1)))
}

func (m Moments) mean(n int) (mean, se summary.Number) {
	average := m.Sum / float64(n)
	return summary.Number(average), summary.Number(standardError(m.Squares-average*m.Sum, n))
}

// ratio uses the delta method: the error of r = mean(x) / mean(y) is that of
// mean(x - r y) / mean(y).
func (m Moments) ratio(baseline Moments, n int) (ratio, se summary.Number) {
	r := m.Sum / baseline.Sum
	deviations := m.Squares - 2*r*m.Products + r*r*baseline.Squares
	return summary.Number(r), summary.Number(standardError(deviations, n) * float64(n) / baseline.Sum)
}
