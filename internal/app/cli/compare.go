package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/mote/mote/compare"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

type compareCommand struct {
	Folders []string `arg:"" name:"run" help:"Two or more folders that fit, smooth or filter wrote with --out."`
	First   count    `placeholder:"N" group:"Length" help:"The rows before the first that leave-future-out scores. By default half of them."`
	NoRefit bool     `group:"Length" help:"Leave that score out, as it takes a few further fits of each model."`
	runFlags
	jsonFlags
}

func (*compareCommand) Help() string {
	return `The runs must have scored the same observations. All three scores are log densities, so more is better.

Examples:

	mote fit nile.mote nile.csv --out level
	mote fit nile.mote nile.csv --set sx=0.001 --out constant
	mote compare level constant`
}

// A comparison is what --json prints.
type comparison struct {
	Seed             uint64          `json:"seed"`
	ObservationsUsed int             `json:"observations_used"`
	First            int             `json:"first,omitempty"`
	RankedBy         string          `json:"ranked_by,omitempty"`
	Models           []comparedModel `json:"models"`
	Converged        bool            `json:"converged"`
	Notes            []string        `json:"notes,omitempty"`
	Warnings         []string        `json:"warnings"`
}

type comparedModel struct {
	Name                 string         `json:"name"`
	LogEvidence          summary.Number `json:"log_evidence"`
	LogEvidenceSE        summary.Number `json:"log_evidence_se"`
	EvidenceDifference   summary.Number `json:"evidence_difference"`
	EvidenceDifferenceSE summary.Number `json:"evidence_difference_se"`
	LFO                  summary.Number `json:"lfo"`
	LFODifference        summary.Number `json:"lfo_difference"`
	LFODifferenceSE      summary.Number `json:"lfo_difference_se"`
	LOO                  summary.Number `json:"loo"`
	LOODifference        summary.Number `json:"loo_difference"`
	LOODifferenceSE      summary.Number `json:"loo_difference_se"`
}

func (c *compareCommand) Run(e *env) error {
	if len(c.Folders) < 2 {
		return usagef("mote compare needs at least two runs")
	}
	if c.NoRefit && c.First != 0 {
		return usagef("--first does not apply with --no-refit")
	}
	runs, unconverged, err := c.readRuns()
	if err != nil {
		return err
	}
	options := compare.Options{First: int(c.First), NoRefit: c.NoRefit}
	options.Fit.Sampling = fit.Sampling{Seed: c.seed(), Threads: int(c.Threads), Progress: e.progress.tell}
	if err := compare.Check(runs, options); err != nil {
		return explainMismatch(err)
	}
	e.progress.starts("compare")
	compared, err := compare.Models(e.ctx, runs, options)
	if err != nil {
		return err
	}
	all := comparison{
		Seed: options.Fit.Seed, ObservationsUsed: runs[0].Model.ObservationsUsed(), First: compared.First, RankedBy: compared.RankedBy,
		Converged: unconverged == nil && compared.RankedBy != "", Notes: compared.Notes, Warnings: append([]string{}, unconverged...),
	}
	if all.Warnings = append(all.Warnings, compared.Warnings...); compared.RankedBy == "" {
		all.Warnings = append(all.Warnings, "No score could be had for every run, so they are not ranked.")
	}
	for _, m := range compared.Models {
		evidence, lfo, loo := m.Evidence, m.LeaveFutureOut, m.LeaveOneOut
		all.Models = append(all.Models, comparedModel{
			m.Name, evidence.Log, evidence.SE, evidence.Difference, evidence.DifferenceSE,
			lfo.Log, lfo.Difference, lfo.DifferenceSE, loo.Log, loo.Difference, loo.DifferenceSE,
		})
	}
	return c.emit(e, all)
}

func (c *compareCommand) readRuns() (runs []compare.Run, unconverged []string, err error) {
	for _, folder := range c.Folders {
		run, err := openRun(folder, "a comparison", "fit", "smooth", "filter")
		if err != nil {
			return nil, nil, err
		}
		model, posterior, err := run.posterior()
		if err != nil {
			return nil, nil, err
		}
		runs = append(runs, compare.Run{Name: filepath.Clean(folder), Model: model, Posterior: posterior})
		if o := run.outcome; o.LogEvidence != nil && o.LogEvidenceSE != nil {
			runs[len(runs)-1].Evidence = &fit.Evidence{Log: *o.LogEvidence, SE: *o.LogEvidenceSE}
		}
		unconverged = append(unconverged, run.unconverged("scores")...)
	}
	return runs, unconverged, nil
}

func explainMismatch(err error) error {
	switch mismatch, ok := errors.AsType[*compare.MismatchError](err); {
	case !ok:
		return usage(err)
	case mismatch.ConditionOn > 0:
		return usagef("%w, so they cannot be compared.\nFit each again with --condition-on %d.", err, mismatch.ConditionOn)
	}
	return usagef("%w, so they cannot be compared.\nFit each to the same cells. To compare a transformed column, "+
		"write the transformation in the model, as in observe log(y[t]) ~ ...", err)
}

func (c *compareCommand) emit(e *env, all comparison) error {
	e.progress.hide()
	if c.JSON {
		if err := runfolder.WriteJSON(e.stdout, all); err != nil {
			return err
		}
	} else {
		all.show(e.stdout)
	}
	e.warn(all.Warnings...)
	if !all.Converged {
		return errNotConverged
	}
	return nil
}

func (c comparison) show(w io.Writer) {
	fmt.Fprintf(w, "Comparison of %d runs on %s, seed %d.\n", len(c.Models), phrase.Count(c.ObservationsUsed, "observation"), c.Seed)
	if c.RankedBy != "" {
		fmt.Fprintf(w, "The best by %s comes first, and each difference is from that.\n", c.RankedBy)
	}
	if c.First > 0 {
		fmt.Fprintf(w, "Leave-future-out (lfo) scores the rows after the first %d, and leave-one-out (loo) all of them.\n", c.First)
	}
	for _, note := range c.Notes {
		fmt.Fprintln(w, note)
	}
	rows := [][]string{{"run", "log_evidence", "difference", "se", "lfo", "difference", "se", "loo", "difference", "se"}}
	for _, m := range c.Models {
		row := []string{m.Name}
		for _, value := range []summary.Number{
			m.LogEvidence, m.EvidenceDifference, m.EvidenceDifferenceSE, m.LFO, m.LFODifference, m.LFODifferenceSE, m.LOO, m.LOODifference, m.LOODifferenceSE,
		} {
			row = append(row, decimals(float64(value), 2))
		}
		rows = append(rows, row)
	}
	fmt.Fprintln(w)
	showTable(w, rows)
}

// addPointwise gives a fit's folder each row's predictive densities, where they come cheaply: from an exact filter, on few enough rows.
func (o *output) addPointwise(r *result, model *lang.Model, posterior *summary.Posterior, threads int) {
	const mostSteps = 5000
	if o.folder == nil || o.Shard.Count > 0 || model.Steps() > mostSteps || !r.summary.Converged {
		return
	}
	options := compare.Sampling{Seed: o.seed, Threads: threads, Quick: true}
	predictive, err := compare.Predictive(o.env.ctx, model, posterior, options)
	if err != nil {
		return
	}
	leftOut, _ := compare.LeaveOneOut(o.env.ctx, model, posterior, options)
	r.files = append(r.files, file{runfolder.PointwiseFile, func(w io.Writer) error {
		return runfolder.WritePointwise(w, o.problem.times, model.Rows(), predictive, leftOut)
	}})
}
