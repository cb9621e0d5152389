// Package compare ranks models of the same observations: by their evidence, by how well they predict
// each row from the rows before it (leave-future-out), and from all other rows (leave-one-out).
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/rolling"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// A Run is a model with its data, and what a fit or a smoother found.
type Run struct {
	Name  string
	Model *lang.Model
	// Posterior may be nil if the model has no unknown parameters.
	Posterior *summary.Posterior
	// Evidence is estimated if it is nil.
	Evidence *fit.Evidence
}

// Options configure Models. Every field has a default.
type Options struct {
	// First is the number of rows before the first that leave-future-out scores: by default half of them.
	First int
	// NoRefit leaves that score out, as it takes a few further fits of each model.
	NoRefit bool
	// Fit makes those fits. Its Seed, Threads and Progress serve the whole comparison.
	Fit fit.Options
}

func (o Options) sampling() Sampling { return Sampling{Seed: o.Fit.Seed, Threads: o.Fit.Threads} }

// A Score is a log density, of which more is better. It is NaN where it could not be had.
type Score struct {
	Log summary.Number
	// SE is the Monte Carlo error of an evidence. Of a sum over rows it is their scatter, sqrt(n var).
	SE summary.Number
	// Difference is from the first model. For a sum over rows, DifferenceSE is paired: the SE of their differences.
	Difference, DifferenceSE summary.Number
	// Rows are the terms of such a sum.
	Rows []float64
}

// A Model holds the scores of one run.
type Model struct {
	Name                                  string
	Evidence, LeaveFutureOut, LeaveOneOut Score
}

// A Result lists the Models, best first by the first score that all of them have.
type Result struct {
	Models []Model
	// RankedBy names that score, or is empty if there is none.
	RankedBy string
	// First is as in Options, or 0 if there is no leave-future-out score.
	First int
	// Notes say why a score is absent, and Warnings why one may mislead.
	Notes, Warnings []string
}

// Check says why runs cannot be compared. If they scored different observations, the error is a *MismatchError.
func Check(runs []Run, options Options) error {
	if len(runs) < 2 {
		return errors.New("a comparison needs at least two runs")
	}
	if err := checkScored(runs); err != nil || options.First == 0 {
		return err
	}
	return checkFirst(runs, options.First)
}

func checkFirst(runs []Run, first int) error {
	for _, run := range runs {
		if err := rolling.Check(run.Model, first); err != nil {
			return err
		}
	}
	return nil
}

// Models compares runs that pass Check.
func Models(ctx context.Context, runs []Run, options Options) (*Result, error) {
	if err := Check(runs, options); err != nil {
		return nil, err
	}
	r := &Result{First: cmp.Or(options.First, len(runs[0].Model.Rows())/2)}
	if options.NoRefit {
		r.First = 0
	} else if err := checkFirst(runs, r.First); err != nil {
		r.First, r.Notes = 0, []string{fmt.Sprintf("There is no leave-future-out score: %v.", err)}
	}
	for _, run := range runs {
		r.Models = append(r.Models, Model{
			run.Name, r.evidence(ctx, run, options), r.leaveFutureOut(ctx, run, options), r.leaveOneOut(ctx, run, options),
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r.doubt(run, runs)
	}
	r.rank()
	return r, nil
}

// doubt says what may keep a run's scores from being like the others'.
func (r *Result) doubt(run Run, all []Run) {
	if countsDiscrete(run.Model) != countsDiscrete(all[0].Model) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Of %s and %s, one gives a column probabilities and the other densities. "+
			"Those are comparable only if the density hardly changes from one whole number to the next.", all[0].Name, run.Name))
	}
	if run.Model.IR().HasTerms() {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The scores of %s take its terms of target[t] as they stand. "+
			"They are comparable only if those are normalised log densities of the same cells, which cannot be checked.", run.Name))
	}
	estimates := func(run Run) bool { return len(run.Model.Unknowns()) > 0 }
	if !estimates(run) && slices.ContainsFunc(all, estimates) {
		r.Notes = append(r.Notes, fmt.Sprintf("%s has no unknown parameters. If its values were estimated from these data, every score flatters it.", run.Name))
	}
}

func (r *Result) absent(run Run, score string, cause error) Score {
	if cause != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%s has no %s: %v.", run.Name, score, cause))
	}
	return Score{Log: summary.Number(math.NaN()), SE: summary.Number(math.NaN())}
}

func (r *Result) evidence(ctx context.Context, run Run, options Options) Score {
	found := run.Evidence
	if found == nil {
		options.Fit.Progress.Tell("evidence of "+run.Name, 0, 0)
		var err error
		if found, err = Evidence(ctx, run.Model, run.Posterior, options.sampling()); err != nil {
			return r.absent(run, "evidence", err)
		}
	}
	return Score{Log: found.Log, SE: found.SE}
}

func (r *Result) leaveFutureOut(ctx context.Context, run Run, options Options) Score {
	const name = "leave-future-out score"
	if r.First == 0 {
		return r.absent(run, name, nil)
	}
	followed, err := rolling.Run(ctx, run.Model, rolling.Options{First: r.First, Fit: options.Fit})
	switch {
	case err != nil:
		return r.absent(run, name, err)
	case followed.Unconverged != nil:
		return r.absent(run, name, fmt.Errorf("the fit of its first %d rows did not converge", followed.Unconverged[0]))
	case followed.Rough != nil:
		r.Warnings = append(r.Warnings, fmt.Sprintf("The %s of %s may be too low: it rests on few draws in %s, from row %d.",
			name, run.Name, phrase.Count(len(followed.Rough), "surprising row"), followed.Rough[0]))
	}
	return total(ofScored(followed.LogPredictive, scoredRows(run.Model)[r.First:]))
}

func (r *Result) leaveOneOut(ctx context.Context, run Run, options Options) Score {
	const name = "leave-one-out score"
	densities, err := LeaveOneOut(ctx, run.Model, run.Posterior, options.sampling())
	if err != nil {
		return r.absent(run, name, err)
	}
	rows := ofScored(densities.Log, scoredRows(run.Model))
	if unsound := floats.Count(math.IsNaN, rows); unsound > 0 {
		return r.absent(run, name, fmt.Errorf("its importance weights cannot be trusted in %s", phrase.Count(unsound, "row")))
	}
	return total(rows)
}

func ofScored(rows []float64, scored []bool) (kept []float64) {
	for row, value := range rows {
		if scored[row] {
			kept = append(kept, value)
		}
	}
	return kept
}

func total(rows []float64) Score {
	se := math.Sqrt(float64(len(rows)) * stat.Variance(rows, nil))
	return Score{Log: summary.Number(floats.Sum(rows)), SE: summary.Number(se), Rows: rows}
}

func (m *Model) scores() [3]*Score {
	return [...]*Score{&m.Evidence, &m.LeaveFutureOut, &m.LeaveOneOut}
}

func (r *Result) rank() {
	for k, name := range []string{"evidence", "leave-future-out", "leave-one-out"} {
		if !slices.ContainsFunc(r.Models, func(m Model) bool { return math.IsNaN(float64(m.scores()[k].Log)) }) {
			slices.SortStableFunc(r.Models, func(a, b Model) int { return cmp.Compare(b.scores()[k].Log, a.scores()[k].Log) })
			r.RankedBy = name
			break
		}
	}
	for m := range r.Models {
		for k, score := range r.Models[m].scores() {
			best := r.Models[0].scores()[k]
			score.Difference, score.DifferenceSE = score.Log-best.Log, summary.Number(math.Hypot(float64(score.SE), float64(best.SE)))
			if m == 0 {
				score.DifferenceSE = score.Difference
			} else if score.Rows != nil && best.Rows != nil {
				score.DifferenceSE = total(floats.SubTo(make([]float64, len(score.Rows)), score.Rows, best.Rows)).SE
			}
		}
	}
}
