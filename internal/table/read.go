package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

type origin struct {
	name    string
	headers []string
}

func (o origin) place(line, column int) string {
	return fmt.Sprintf("%s:%d: column %q", o.name, line, o.headers[column])
}

// Read reads a whole file. The name is for messages.
func Read(name string, content []byte, request Request) (*Table, error) {
	s, err := NewStream(name, bytes.NewReader(content), request)
	if err != nil {
		return nil, err
	}
	t := &Table{Columns: make([][]float64, len(request.Columns)), origin: s.origin, LabelName: s.LabelName}
	for {
		row, err := s.Next()
		if err == io.EOF {
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		for c, x := range row.Values {
			t.Columns[c] = append(t.Columns[c], x)
		}
		if t.LabelName != "" {
			t.Labels = append(t.Labels, row.Label)
		}
		t.lines = append(t.lines, int32(s.line))
		t.Steps++
	}
}

// Row is one time step of a Stream. Values is valid until the next call of Next.
type Row struct {
	Values []float64
	// Label and Time are as in Table, if the stream has a LabelName.
	Label string
	Time  float64
	// Notes say which reading was taken, on the row where it was settled.
	Notes []string
}

// Stream reads rows one at a time, as they arrive.
type Stream struct {
	// LabelName is the header of the time column, or "".
	LabelName string

	origin origin
	in     *csv.Reader
	fields []int
	values []float64
	line   int
}

// NewStream reads up to the first row of data.
func NewStream(name string, r io.Reader, request Request) (*Stream, error) {
	s := &Stream{in: csv.NewReader(r), origin: origin{name: name}, values: make([]float64, len(request.Columns))}
	header, err := s.in.Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, want := range request.Columns {
		field := slices.IndexFunc(header, func(h string) bool {
			return slices.Contains(want.Spellings, h) || len(want.Spellings) == 0 && h == want.Name
		})
		if field < 0 {
			return nil, fmt.Errorf("%s: no column %q", name, want.Name)
		}
		s.fields = append(s.fields, field)
		s.origin.headers = append(s.origin.headers, header[field])
	}
	if !slices.Contains(s.fields, 0) {
		s.LabelName = header[0]
	}
	return s, nil
}

// Next returns the next row, or io.EOF after the last.
func (s *Stream) Next() (Row, error) {
	record, err := s.in.Read()
	if err != nil {
		return Row{}, err
	}
	s.line, _ = s.in.FieldPos(0)
	for c, field := range s.fields {
		if record[field] == "" || record[field] == "NA" {
			s.values[c] = math.NaN()
		} else if s.values[c], err = strconv.ParseFloat(record[field], 64); err != nil {
			return Row{}, fmt.Errorf("%s: %q is not a number", s.Place(c), record[field])
		}
	}
	return Row{Values: s.values, Label: record[0]}, nil
}

// Place names a cell of the row that Next returned last.
func (s *Stream) Place(column int) string {
	return s.origin.place(s.line, column)
}
