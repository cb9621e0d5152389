package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mote/mote/backtest"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// An output is where one run's progress and results go.
type output struct {
	outputFlags
	env      *env
	problem  *problem
	seed     uint64
	progress *progress
	// folder is nil without --out.
	folder *runfolder.Folder
	// streamed finishes the files that are written during the run.
	streamed []func() error
	// withGaps is the model, if it has missing cells to describe.
	withGaps *lang.Model
	checkpointing
}

// A result is what a finished run has to show.
type result struct {
	summary runfolder.Summary
	// heading says in a line what was run. show, which may be nil, prints what
	// follows the tables of parameters and states.
	heading string
	show    func(w io.Writer)
	// files go in the run folder, beside the summary, the states and the inputs.
	files []file
	// times is nil unless the states' times are not the data's.
	times *runfolder.Times
	// origin is the run folder that a forecast starts from.
	origin string
	// These are for the report: a filter's predictions, a forecast's fans and a backtest's origins.
	predictions []filtering.Predictions
	fans        map[string][]summary.Numbers
	origins     []backtest.Origin
	// posterior is a fit's or a smoother's.
	posterior *summary.Posterior
}

func (r *result) warn(warnings ...string) {
	r.summary.Warnings = append(r.summary.Warnings, warnings...)
}

func (r *result) note(notes ...string) { r.summary.Notes = append(r.summary.Notes, notes...) }

func (o *output) times(r *result) runfolder.Times {
	if r.times != nil {
		return *r.times
	}
	return o.problem.times
}

type file struct {
	name  string
	write func(io.Writer) error
}

// produce is the course of every run: it claims the run folder, calls run,
// and shows and writes the result.
func (e *env) produce(p *problem, seed seedFlags, flags outputFlags, run func(*output) (*result, error)) (err error) {
	o := &output{outputFlags: flags, env: e, problem: p, seed: seed.seed(), progress: e.progress}
	if err := o.checkKept(p.model); err != nil {
		return err
	}
	if err := o.claimFolder(seed); err != nil {
		return usage(err)
	}
	defer func() { o.releaseFolder(err) }()
	if err := p.holdsResults(); err != nil {
		return err
	}
	if err := o.begin(); err != nil {
		return err
	}
	if o.folder != nil && resumable(e.parsed) != nil {
		o.progress.resumableFrom(o.Out)
	}
	e.note(p.notes()...)
	r, err := run(o)
	if err != nil {
		return locate(err, p.times)
	}
	if r, err = o.conclude(r); err != nil {
		return err
	}
	o.describeMissing(r)
	// An interrupt that has come already asks for these results. A later one does not wait for them.
	o.progress.keep(e.ctx.Err() != nil)
	o.progress.tell(phaseWriting, 0, 0)
	return o.emit(r)
}

func (e *env) note(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(e.stderr, "note:", note)
	}
}

func (e *env) warn(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(e.stderr, "warning:", warning)
	}
}

// emit shows the result even if it cannot be saved, so that the run is not lost.
func (o *output) emit(r *result) error {
	s := &r.summary
	s.Seed, s.Notes = o.seed, slices.Concat(o.problem.notes(), s.Notes)
	gatherRegimes(s, o.problem.model)
	if o.problem.data != nil {
		s.Steps, s.Groups = o.problem.data.Steps, o.times(r).Extents()
		if o.problem.data.Rows != nil && r.times == nil {
			s.Times = o.problem.data.Times
		}
	}
	if tally := o.problem.tally; tally != nil {
		s.ObservationsUsed = &tally.Scored
	}
	o.dropStates(s)
	var unsaved error
	if o.folder != nil {
		if err := o.save(r); err != nil {
			unsaved = o.writeError(err)
		}
	}
	o.progress.hide()
	o.progress.keep(true)
	stdout := bufio.NewWriter(o.env.stdout)
	var unshown error
	if o.JSON {
		unshown = s.Write(stdout)
	} else {
		o.show(stdout, r, o.folder != nil && unsaved == nil)
	}
	unshown = cmp.Or(unshown, stdout.Flush())
	o.showWarnings(s)
	if err := cmp.Or(unsaved, unshown); err != nil || s.Converged {
		return err
	}
	return errNotConverged
}

// showWarnings does not repeat the verdict to a reader who has just seen it under the tables.
func (o *output) showWarnings(s *runfolder.Summary) {
	seen := !o.JSON && s.Verdict != nil && sameDestination(o.env.stdout.to, o.env.stderr.to)
	for _, warning := range s.Warnings {
		if seen {
			warning = strings.TrimSpace(strings.TrimPrefix(warning, o.verdict(*s.Verdict)))
		}
		if warning != "" {
			o.env.warn(warning)
		}
	}
}

// sameDestination reports whether both write to one terminal, pipe or file.
func sameDestination(a, b io.Writer) bool {
	info := func(w io.Writer) (info os.FileInfo) {
		if file, ok := w.(*os.File); ok {
			info, _ = file.Stat() // nil is the same as no file
		}
		return info
	}
	return os.SameFile(info(a), info(b))
}

func (o *output) show(w io.Writer, r *result, saved bool) {
	s := &r.summary
	fmt.Fprintf(w, "%s, seed %d.\n", r.heading, s.Seed)
	if s.ObservationsUsed != nil {
		fmt.Fprintf(w, "%s.\n", describeScored(*s.ObservationsUsed))
	}
	for _, note := range s.Notes[len(o.problem.notes()):] {
		fmt.Fprintln(w, note)
	}
	model := o.problem.model
	showParameters(w, s.Parameters, helperParameters(model))
	showMissing(w, o.times(r), s.Missing)
	abridged := seriesTables{"state", s.States, s.Regimes, s.UpdateRate, helperStates(model, s)}.show(w, o.times(r))
	abridged = seriesTables{kind: "column", namedSeries: s.Observations}.show(w, o.times(r)) || abridged
	if r.show != nil {
		fmt.Fprintln(w)
		r.show(w)
	}
	switch {
	case saved:
		fmt.Fprintf(w, "The full results are in %s.\n", o.Out)
	case abridged:
		fmt.Fprintf(w, "Only some rows are shown: --out DIR writes them all to %s.\n", runfolder.StatesFile)
	}
}

func (o *output) save(r *result) error {
	for _, finish := range o.streamed {
		if err := finish(); err != nil {
			return err
		}
	}
	if o.unsaved != nil {
		return o.unsaved
	}
	s, files := &r.summary, r.files
	if !s.States.IsZero() {
		files = append(files, file{runfolder.StatesFile, func(w io.Writer) error {
			return runfolder.WriteSeries(w, o.times(r), "state", s.States, s.UpdateRate)
		}})
	}
	if len(s.Regimes) > 0 {
		files = append(files, file{runfolder.RegimesFile, func(w io.Writer) error { return runfolder.WriteRegimes(w, o.times(r), s) }})
	}
	for _, f := range files {
		if err := o.folder.Write(f.name, f.write); err != nil {
			return err
		}
	}
	if err := o.writeReport(r); err != nil {
		return err
	}
	return o.folder.Commit(o.manifest, s)
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}
