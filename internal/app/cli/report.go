package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/app/report"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/lang"
)

// writeReport adds report.html to a folder that has all its other tables. A
// page that cannot be drawn costs a warning, and never the run.
func (o *output) writeReport(r *result) error {
	if o.NoReport {
		return nil
	}
	files, err := o.folder.Staged()
	if err != nil {
		return err
	}
	p := o.problem
	run := report.Run{
		Summary: &r.summary, Manifest: o.manifest, Files: files, Origin: r.origin, Heading: r.heading,
		ParameterTable: parameterTable(r.summary.Parameters), Predictions: r.predictions,
		ModelName: filepath.Base(p.modelFile.name), Data: p.data, Times: p.times,
	}
	run.Ahead, run.Fans, run.Origins = o.times(r), r.fans, r.origins
	run.Times.Days, run.Ahead.Days = p.days(r.summary.Labels)
	if p.dataFile.name != "" {
		run.DataName = filepath.Base(p.dataFile.name)
	}
	if used := r.summary.ObservationsUsed; used != nil {
		run.Heading += ".\n" + describeScored(*used)
	}
	if r.show != nil {
		var findings strings.Builder
		r.show(&findings)
		run.Findings = findings.String()
	}
	page, err := drawReport(p, run)
	if err != nil {
		fmt.Fprintf(o.env.stderr, "warning: %s is left out, as it could not be drawn: %v\n", runfolder.ReportFile, err)
		return nil
	}
	return o.folder.Write(runfolder.ReportFile, writing(page))
}

// days returns the date of each step by the data's own clock, and of those labels if they continue the data's.
func (p *problem) days(labelsAhead []string) (days, ahead []float64) {
	if !p.table.Dated() {
		return nil, nil
	}
	days = slices.Clone(p.table.Times)
	if p.data.Rows != nil {
		days = slices.Clone(p.data.Times)
	}
	if labels, times := p.table.Later(len(labelsAhead)); slices.Equal(labels, labelsAhead) {
		ahead = times
	}
	if offsets := p.table.Offsets(); offsets != nil {
		for t := range days {
			row := t
			if p.data.Rows != nil {
				row = p.data.Rows[t]
			}
			days[t] += offsets[row]
		}
		floats.AddConst(offsets[len(offsets)-1], ahead)
	}
	return days, ahead
}

func drawReport(p *problem, run report.Run) (page []byte, err error) {
	defer func() { // a fault in a figure must not cost the results
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if run.Model, err = p.compile(lang.Auto); err != nil {
		return nil, err
	}
	return run.Page()
}
