// Package report writes report.html: one page about a run, which needs no other
// file and no network.
//
// It knows no method. Each section looks at the summary and at the run folder's
// tables, and is left out if they hold nothing for it. The page's size is bounded
// by limits on what each section shows, and by the width of its figures.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io/fs"
	"slices"
	"strings"

	"github.com/mote/mote/backtest"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// A Run is all that a report is made from.
type Run struct {
	Summary  *runfolder.Summary
	Manifest runfolder.Manifest
	// Predictions are a filter's.
	Predictions []filtering.Predictions
	// Files are the run folder's.
	Files fs.FS
	// Origin is the folder of the run that a forecast starts from.
	Origin string

	// Heading, Findings and ParameterTable are as the command prints them.
	Heading, Findings string
	ParameterTable    [][]string

	ModelName, DataName string
	Model               *lang.Model
	Data                *ir.Data
	Times               runfolder.Times

	// Ahead labels a forecast's steps, and Fans holds its variables' quantiles at the FanEdges.
	Ahead runfolder.Times
	Fans  map[string][]summary.Numbers
	// Origins are a backtest's forecasts.
	Origins []backtest.Origin
}

// The most that a page shows.
const (
	mostTableRows, mostParameters, mostStates, mostColumns = 200, 18, 8, 4
	mostMessages, mostMessageRunes, mostListingRunes       = 20, 600, 20_000
	mostNameRunes                                          = 80
)

type page struct {
	Title, Verdict, Tone string
	Heading, Findings    []string
	FindingsTable        string
	Warnings, Notes      []string
	Sections             []section
	Command, Model       string
	Seed                 uint64
	Version              string
	InFolder             bool
}

// A section has a table, a figure as wide as the page, small figures, or several of these.
type section struct {
	ID, Title string
	Text      []string
	Table     [][]string
	Stacks    []stack
	Tiles     []tile
	// Faulty marks checks that the model fails.
	Faulty bool
}

//go:embed page.html
var layout string

// Page returns the HTML.
func (r Run) Page() ([]byte, error) {
	model, err := fs.ReadFile(r.Files, r.Manifest.Model)
	if err != nil {
		return nil, err
	}
	p := r.opening()
	p.Command, p.Model = listing(command(r.Manifest, r.Origin), runfolder.ManifestFile), listing(string(model), r.Manifest.Model)
	if p.Sections, err = r.sections(); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = template.Must(template.New("").Parse(layout)).Execute(&out, p)
	return out.Bytes(), err
}

func (r Run) sections() ([]section, error) {
	if r.Summary.Horizon > 0 {
		rows, _ := r.onRows(prediction{})
		if r.Origins != nil {
			return []section{rows.backtest()}, nil
		}
		return rows.forecasts(), nil
	}
	if r.Summary.Starts != nil {
		return r.maximumSections(), nil
	}
	draws, err := r.readDraws()
	if err != nil {
		return nil, err
	}
	steps, err := runfolder.ReadColumns(r.Files, runfolder.StepsFile, isStepColumn)
	if err != nil {
		return nil, err
	}
	pointwise, err := runfolder.ReadColumns(r.Files, runfolder.PointwiseFile, isDensityColumn)
	if err != nil {
		return nil, err
	}
	predicted, err := r.predictions(draws)
	if err != nil {
		return nil, err
	}
	rows, predicted := r.onRows(predicted)
	return slices.DeleteFunc([]section{
		r.parameters(draws), r.signals(), r.missing(), rows.observations(predicted), r.states(), r.checks(predicted), rows.densities(pointwise),
		r.traces(draws), r.mixing(), r.steps(steps), r.rules(),
	}, func(s section) bool { return s.Title == "" }), nil
}

// opening returns the page as far as words tell it.
func (r Run) opening() page {
	s := r.Summary
	p := page{
		Title:   label("mote "+r.Manifest.Command+": "+strings.TrimSuffix(r.ModelName+", "+r.DataName, ", "), mostMessageRunes),
		Heading: messages(strings.Split(r.Heading+".", "\n")), Warnings: messages(s.Warnings), Notes: messages(s.Notes),
		Seed: s.Seed, Version: r.Manifest.Version, InFolder: r.Origin == "",
	}
	// The command aligns a table's columns with runs of spaces.
	if findings := strings.TrimRight(r.Findings, "\n"); strings.Contains(findings, "  ") {
		p.FindingsTable = listing(findings, runfolder.SummaryFile)
	} else {
		p.Findings = slices.DeleteFunc(messages(strings.Split(findings, "\n")), func(line string) bool {
			return line == "" || slices.ContainsFunc(p.Warnings, func(warning string) bool { return strings.HasPrefix(warning, line) })
		})
	}
	p.Verdict, p.Tone = "Finished", "good"
	switch {
	case !s.Converged:
		p.Verdict, p.Tone = "Not converged: do not rely on these results", "bad"
	case s.Verdict != nil || s.Starts != nil:
		p.Verdict = "Converged"
	}
	if s.Converged && len(s.Warnings) > 0 {
		p.Verdict, p.Tone = p.Verdict+", with warnings", "wary"
	}
	for k, line := range p.Findings {
		p.Findings[k] = strings.Replace(line, "Converged: the ", "The ", 1)
	}
	return p
}

// label cuts a user's text to a length, and blanks its control characters.
func label(text string, mostRunes int) string {
	return phrase.Printable(cut(text, mostRunes, "…"))
}

func cut(text string, mostRunes int, ending string) string {
	if start := fmt.Sprintf("%.*s", mostRunes, text); len(start) < len(text) {
		return start + ending
	}
	return text
}

func listing(text, file string) string {
	return cut(strings.ToValidUTF8(text, "\uFFFD"), mostListingRunes, "\n… cut short: see "+file)
}

func messages(all []string) (shown []string) {
	for _, message := range all[:min(len(all), mostMessages)] {
		shown = append(shown, label(message, mostMessageRunes))
	}
	if len(shown) < len(all) {
		shown = append(shown, fmt.Sprintf("%d more are in %s.", len(all)-len(shown), runfolder.SummaryFile))
	}
	return shown
}

// choose returns the places of at most that many names, in order: those that
// the verdict blames, and then the first.
func (r Run) choose(names []string, most int) (chosen []int) {
	var problems []summary.Problem
	if r.Summary.Verdict != nil {
		problems = r.Summary.Verdict.Problems
	}
	add := func(place int) {
		if place >= 0 && !slices.Contains(chosen, place) {
			chosen = append(chosen, place)
		}
	}
	for k := 0; k < len(problems) && len(chosen) < most; k++ {
		add(slices.Index(names, problems[k].Name))
	}
	for k := 0; k < len(names) && len(chosen) < most; k++ {
		add(k)
	}
	slices.Sort(chosen)
	return chosen
}

// say adds a sentence to the section's text.
func (s *section) say(format string, args ...any) {
	s.Text = append(s.Text, fmt.Sprintf(format, args...))
}

// sayLeftOut tells of those that choose passed over.
func (s *section) sayLeftOut(what string, shown, all int, file string) {
	if shown < all {
		s.say("Only %d of the %d %s, those that failed to converge first; %s has them all.", shown, all, what, file)
	}
}
