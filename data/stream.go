package data

import (
	"cmp"
	"io"
	"math"
	"slices"
)

// Row is one time step of a Stream.
type Row struct {
	// Values are as requested, and valid until the next call of Next.
	Values []float64
	// Label and Time are as in Table, if the stream has a LabelName.
	Label string
	Time  float64
	// Notes say which reading was taken, on the row where it was settled.
	Notes []string
}

// Stream reads delimited text one row at a time, in constant memory. It never
// waits for input beyond the row that it returns, so it decides from the rows
// so far, and fails if a later row proves it wrong.
type Stream struct {
	// LabelName is the header of the time column, or "".
	LabelName string

	body    *body
	numbers *numbers
	tracker *tracker // or nil
	line    int      // of the row returned last; negated if it was inserted
	held    Row      // the row read last
	absent  int      // rows to insert before it
	given   int      // how many of those, and of it, have been returned
	blank   []float64
	err     error
}

// NewStream reads up to the first row of data. The name is for messages.
func NewStream(name string, r io.Reader, request Request) (*Stream, error) {
	o := origin{name: name}
	request, err := request.completed(&o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(request.Columns, func(c Column) bool { return c.Optional }) {
		return nil, o.errorAt(0, "a stream must have every column, so none can be Optional")
	}
	if request.Group != "" {
		return nil, o.errorAt(0, "a panel cannot be streamed; pass its file by name")
	}
	b, err := (&opening{source: newTextSource(name, r), origin: o, request: &request, streaming: true}).open()
	if err != nil {
		return nil, err
	}
	s := &Stream{body: b, numbers: newNumbers(b), given: 1, blank: make([]float64, len(b.fields))}
	s.held.Values = make([]float64, len(b.fields))
	b.start(streamTimes(b))
	switch {
	case b.times == nil && request.Timed:
		return nil, b.needsTimes()
	case b.times == nil:
		return s, nil
	case b.times.isText:
		noteTextTimes(b)
	default:
		s.tracker = newTracker(b)
	}
	s.LabelName = labelName(b.times)
	return s, nil
}

// streamTimes picks the time column. Whether a counter will rise is unknown, so
// it must at least start like one.
func streamTimes(b *body) *timeColumn {
	for _, c := range b.timeColumns() {
		if first := c.label(b.first); c.trust != counter || c.name != "" && (first == "0" || first == "1") {
			return c
		}
	}
	return nil
}

// Next returns the next row, or io.EOF after the last. An error is final.
func (s *Stream) Next() (Row, error) {
	if s.err == nil && s.given > s.absent {
		s.err = s.read()
	}
	if s.err != nil {
		return Row{}, s.err
	}
	row := s.held
	s.line = s.body.line
	if s.given++; s.given <= s.absent {
		row = s.inserted()
		s.line = -s.line
	}
	row.Notes, s.body.notes = s.body.notes, nil
	return row, nil
}

// Notes returns those that no row has carried, such as a footer's, at the end.
func (s *Stream) Notes() []string { return slices.Clone(s.body.notes) }

// Place names a cell of the row that Next returned last.
func (s *Stream) Place(column int) string { return s.body.place(s.line, column) }

func (s *Stream) read() error {
	b := s.body
	err := b.next()
	if err == io.EOF && s.tracker != nil {
		return cmp.Or(s.tracker.end(), err)
	}
	if err != nil {
		return err
	}
	s.given, s.absent = 0, 0
	s.numbers.survey()
	for c := range s.held.Values {
		if s.held.Values[c], err = s.value(c); err != nil {
			return err
		}
	}
	if b.times == nil {
		return nil
	}
	s.held.Label, s.held.Time = b.times.label(b.row), math.NaN()
	if s.tracker != nil {
		if s.absent, err = s.tracker.add(s.held.Label, b.line); err != nil {
			return err
		}
		if s.tracker.doubt == nil {
			s.held.Label, s.held.Time = s.tracker.latest()
			return nil
		}
	}
	s.held.Label = readable(s.held.Label)
	return nil
}

func (s *Stream) value(column int) (float64, error) {
	b, c := s.body, &s.numbers.columns[column]
	known := c.mark
	n, err := s.numbers.read(column)
	if err == nil && n.doubtful && c.mark == 0 {
		err = s.numbers.settle(column, witness{b.text(b.fields[column]), b.line})
	}
	if c.mark != known {
		s.numbers.noteCommas(column)
	}
	if err != nil {
		return 0, err
	}
	c.suspects.observe(n.under(c.mark), b.line)
	return n.under(c.mark), c.suspects.refusal(b, column, true)
}

func (s *Stream) inserted() Row {
	row := Row{Values: s.blank}
	for c := range row.Values {
		row.Values[c] = math.NaN()
	}
	row.Label, row.Time = s.tracker.between(s.given, s.absent)
	if c := s.tracker.plan.readColumn(s.body); c >= 0 {
		row.Values[c] = row.Time
	}
	s.body.noteOnce("absent", "the times in %s are regular, so absent rows are read as missing observations; the first is %s",
		quote(s.LabelName), row.Label)
	return row
}
