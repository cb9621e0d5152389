package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/mote/mote/data"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// streamName is DATA for standard input, and stdinName is that in messages.
const streamName, stdinName = "-", "standard input"

// A streaming answers each row of standard input on standard output.
type streaming struct {
	*env
	// states are those that a row describes, and chances the probabilities that end it.
	states  []string
	chances []chance
	rows    *data.Stream
	filter  *filtering.Stream
	out     answers
	figures []float64
	model   *ir.Model
	// collapses counts the rows at which the particles collapsed.
	collapses int
	// told holds the kinds of the other warnings so far.
	told []summary.Kind
}

// answers is where a stream's figures go.
type answers interface {
	write(t int, label string, figures []float64) error
	Flush() error
}

func (c *filterCommand) stream(e *env) error {
	if err := e.refuse("to a stream, which keeps no past", "replicates", "out", "force", "paths", "keep", "no-report", "shard", "checkpoint-every"); err != nil {
		return err
	}
	if err := e.refuse("to a stream, whose rows must hold their own covariates", "covariates", "covariates-time", "covariates-skip"); err != nil {
		return err
	}
	p, err := c.loadModel(c.scoringFlags)
	if err != nil {
		return err
	}
	request, err := p.request(c.columnFlags, p.model.Given())
	if err = cmp.Or(p.requireFixed("filter"), err); err != nil {
		return err
	}
	s, options := &streaming{env: e, model: p.model}, c.methodOptions(c.seed())
	options.Quantiles = func(int) bool { return true }
	e.measureRegimes(p.model)
	place := func(row int, name string) string { return s.place(row, indexOf(p.model.Given(), name)) }
	feed, err := p.program.CompileFeed(lang.Options{Proposal: c.Proposal, Place: place})
	if err != nil {
		return usage(err)
	}
	if s.filter, err = filtering.NewStream(feed, options); err != nil {
		return err
	}
	if e.note(s.filter.Reasons...); c.Seed == nil {
		e.note(fmt.Sprintf("the seed is %d", options.Seed))
	}
	input, stop := s.input()
	defer stop()
	if s.rows, err = data.NewStream(stdinName, input, request); err != nil {
		return cmp.Or(e.ctx.Err(), usage(err))
	}
	s.states, s.chances = ir.WithoutIndicators(s.filter.StateNames), chancesOf(p.model, s.filter.StateNames)
	s.out = s.newAnswers(c.JSON)
	err = s.answerAll()
	err = cmp.Or(s.out.Flush(), err)
	if err == nil || errors.Is(err, errNotConverged) {
		e.note(scoringNotes(p.model, feed.Tally())...)
		e.note("the likelihood scores " + phrase.Count(feed.ObservationsUsed(), "observation"))
	}
	return err
}

// place names a cell of the latest row by its line, and an earlier one by its time.
func (s *streaming) place(row, column int) string {
	if row == s.filter.Time() {
		return s.rows.Place(column)
	}
	return fmt.Sprintf("%s, at t = %d", stdinName, row+1)
}

// input returns standard input, which an interrupt ends even while it is silent.
func (s *streaming) input() (_ io.Reader, stop func()) {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, s.stdin)
		writer.CloseWithError(err)
	}()
	forget := context.AfterFunc(s.ctx, func() { writer.CloseWithError(s.ctx.Err()) })
	return flushing{reader, s}, func() { forget(); reader.Close() }
}

// flushing sends the answers so far before it waits for input.
type flushing struct {
	io.Reader
	*streaming
}

func (f flushing) Read(into []byte) (int, error) {
	if f.out != nil {
		_ = f.out.Flush() // the next write returns any error
	}
	return f.Reader.Read(into)
}

func (s *streaming) answerAll() error {
	for {
		row, err := s.rows.Next()
		switch {
		case s.ctx.Err() != nil:
			return fmt.Errorf("interrupted after %s", phrase.Count(s.filter.Time(), "row"))
		case err == io.EOF:
			return s.conclude()
		case err != nil:
			return usage(err)
		}
		s.note(row.Notes...)
		if s.model.Dated() {
			row.Time, err = s.date(row)
		}
		if err != nil {
			return err
		}
		if s.model.Timed() {
			row.Values = append(slices.Clip(row.Values), row.Time)
		}
		if err := s.answer(row); err != nil {
			return err
		}
	}
}

// date returns a row's time by its own clock, for a model that reads the calendar.
func (s *streaming) date(row data.Row) (float64, error) {
	number, err := strconv.ParseFloat(row.Label, 64)
	offset := s.rows.Offset(row)
	switch {
	case row.Label == "" || err == nil && number == row.Time:
		return 0, errNoDates
	case offset != 0 && s.model.Ordered():
		return 0, usagef("%s: a stream cannot give a model both the local calendar and the time between rows; give the data as a whole", s.rows.Place(0))
	}
	return row.Time + offset, nil
}

func (s *streaming) answer(row data.Row) error {
	e, err := s.filter.Next(row.Values...)
	if _, failed := errors.AsType[*ssm.Failure](err); failed && len(row.Values) > 0 {
		return fmt.Errorf("%w\n(that is the row of %s)", err, s.rows.Place(0))
	} else if failed {
		return err
	} else if err != nil {
		return usage(err)
	}
	if e.Collapsed {
		if s.collapses++; s.collapses == 1 {
			words := summary.Wording{Option: flagOf}
			if s.rows.LabelName != "" {
				words.Time = func(int) string { return phrase.Printable(s.rows.LabelName + " " + row.Label) }
			}
			collapse := summary.Warning{Kind: summary.Collapse, Time: e.Time + 1, Value: e.ESS, Particles: s.filter.Particles}
			s.warn(words.Warning(collapse) + " The ess column shows any further such rows.")
		}
	}
	s.warnOnce(false)
	s.figures = s.figures[:0]
	for _, x := range e.States[:len(s.states)] {
		s.figures = append(s.figures, x.Mean, x.SD, x.Q05, x.Q50, x.Q95)
	}
	for _, y := range e.Predictions {
		s.figures = append(s.figures, y.Q05, y.Q50, y.Q95, y.PIT)
	}
	if s.figures = append(s.figures, e.LogIncrement, e.LogLikelihood); s.filter.Method == filtering.Particle {
		s.figures = append(s.figures, e.ESS)
	}
	for _, c := range s.chances {
		s.figures = append(s.figures, c.of(e.States[c.variable].Mean))
	}
	return s.out.write(e.Time, row.Label, s.figures)
}

// names returns those of the figures of answer.
func (s *streaming) names() (names []string) {
	for _, x := range s.states {
		names = append(names, x+".mean", x+".sd", x+".q05", x+".q50", x+".q95")
	}
	for _, y := range s.filter.Observed {
		names = append(names, y+".q05", y+".q50", y+".q95", y+".pit")
	}
	if names = append(names, "log_increment", "log_likelihood"); s.filter.Method == filtering.Particle {
		names = append(names, "ess")
	}
	for _, c := range s.chances {
		names = append(names, s.states[c.state]+".p"+decimals(c.value, 0))
	}
	return names
}

func (s *streaming) conclude() error {
	s.note(s.rows.Notes()...)
	if s.warnOnce(true); s.collapses > 0 {
		s.warn(fmt.Sprintf("The particles collapsed at %d of the %d rows. Look there for outliers, or use more --particles.",
			s.collapses, s.filter.Time()))
	}
	if s.collapses > 0 || s.told != nil {
		return errNotConverged
	}
	return nil
}

// warnOnce names a row by its number, as a stream keeps no earlier label.
func (s *streaming) warnOnce(ended bool) {
	for _, warning := range s.filter.Warnings(ended) {
		if !slices.Contains(s.told, warning.Kind) {
			s.told = append(s.told, warning.Kind)
			s.warn(summary.Wording{Option: flagOf}.Warning(warning))
		}
	}
}

func (s *streaming) newAnswers(asJSON bool) answers {
	times := runfolder.Times{Name: s.rows.LabelName}
	labelled := times.Name != ""
	if labelled {
		times.Labels = []string{}
	}
	header := times.Header(s.names()...)
	if !asJSON {
		w := table.NewWriter(s.stdout)
		w.Header(header...)
		return csvAnswers{w, labelled}
	}
	lines := &jsonAnswers{Writer: bufio.NewWriter(s.stdout), labelled: labelled}
	for _, name := range header[1:] {
		quoted, _ := json.Marshal(name)
		lines.keys = append(lines.keys, fmt.Sprintf(",%s:", quoted))
	}
	return lines
}

type csvAnswers struct {
	*table.Writer
	labelled bool
}

func (w csvAnswers) write(t int, label string, figures []float64) error {
	if w.Int(t + 1); w.labelled {
		w.Text(label)
	}
	for _, figure := range figures {
		w.Float(figure)
	}
	return w.EndRow()
}

// jsonAnswers writes an object on each line, with the keys of the CSV's header.
type jsonAnswers struct {
	*bufio.Writer
	labelled bool
	keys     []string
}

func (w *jsonAnswers) write(t int, label string, figures []float64) error {
	line, keys := fmt.Appendf(w.AvailableBuffer(), `{"t":%d`, t+1), w.keys
	if w.labelled {
		quoted, _ := json.Marshal(label)
		line, keys = append(append(line, keys[0]...), quoted...), keys[1:]
	}
	for k, figure := range figures {
		number, _ := summary.Number(figure).MarshalJSON()
		line = append(append(line, keys[k]...), number...)
	}
	_, err := w.Write(append(line, "}\n"...))
	return err
}
