package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func streamShown(r io.Reader, request Request) (shown, notes string, err error) {
	s, err := NewStream("f.csv", r, request)
	if err != nil {
		return "", "", err
	}
	var rows, said []string
	for len(rows) < 10_000 {
		row, err := s.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return "", "", err
		}
		rows, said = append(rows, showRow(row.Label, row.Values)), append(said, row.Notes...)
	}
	return strings.Join(rows, " "), strings.Join(append(said, s.Notes()...), "\n"), nil
}

func TestStream(t *testing.T) {
	for _, c := range []fileCase{
		{"saved form", "\uFEFFTitle\r|year;Y\r|1871;1,5\r|\r|1872;NA\r|Total;1,5\r|", "1871=1.5 1872=NaN", "footer"},
		{"one column", "y|1||3||", "1 NaN 3", "missing"},
		{"absent row", withTimes("year", "1871", "1872", "1874"), "1871=1 1872=2 1873=NaN 1874=3", "1873"},
		{"trading days", withTimes("date", "2024-01-09", "2024-01-10", "2024-01-12", "2024-01-15"), "2024-01-09=1 2024-01-10=2 2024-01-12=3 2024-01-15=4", ""},
		{"month first", withTimes("date", "01/12/2024", "01/13/2024"), "01/12/2024=1 01/13/2024=2", ""},
		{"repeat", withTimes("t", "1", "2", "2"), "error", `f.csv:4: column "t": "2" repeats`},
		{"backwards", withTimes("t", "3", "2"), "error", "out of order"},
		{"absent before the step is known", withTimes("t", "1", "3", "4", "5", "6", "7", "8", "9"), "error", "pass the file by name"},
		{"the same in a short stream", withTimes("t", "1", "3", "4", "5"), "error", `1 absent row should precede "3"`},
		{"a holiday until the weekend comes", withTimes("date", "2024-01-02", "2024-01-03", "2024-01-05", "2024-01-06"), "error", "1 absent row"},
		{"mark proved wrong", "t\ty|1\t1.234|2\t2,5", "error", `"1.234" on line 2`},
		{"bad cell", withTimes("t", "1") + "|2,x", "error", `f.csv:3: column "y": "x"`},
	} {
		got, said, err := streamShown(iotest.OneByteReader(bytes.NewReader(content(c.file))), wanting("y"))
		c.check(t, got, said, err)
	}
}

func TestLongStreamAgreesWithRead(t *testing.T) {
	for name, label := range map[string]func(int) string{
		"year":    func(i int) string { return fmt.Sprint(1000 + i + i/70) },
		"month":   func(i int) string { i += i / 70; return fmt.Sprintf("%d-%02d", 1990+i/12, 1+i%12) },
		"date":    func(i int) string { return isoLabel(utc(float64(4+i/5*7+i%5) * secondsPerDay)) },
		"quarter": func(i int) string { return fmt.Sprintf("01/%02d/%d", 1+i%4*3, 1990+i/4) },
	} {
		var times []string
		for i := range 300 {
			times = append(times, label(i))
		}
		file := content(withTimes(name, times...))
		want, _, readErr := readShown("f", file, wanting("y"))
		if got, _, err := streamShown(bytes.NewReader(file), wanting("y")); got != want || readErr != nil {
			t.Errorf("%s: the stream gives %.200s, %v\nand the file %.200s, %v", name, got, err, want, readErr)
		}
	}
}

func TestStreamNeverWaitsForTheNextRow(t *testing.T) {
	errWaited := errors.New("waited")
	for _, end := range []string{"\n", "\r\n", "\r"} {
		sent := strings.NewReader("t,y" + end + "1,5" + end + "2,6" + end)
		s, err := NewStream("f", io.MultiReader(sent, iotest.ErrReader(errWaited)), wanting("y"))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []float64{5, 6} {
			if row, err := s.Next(); err != nil || row.Values[0] != want {
				t.Fatalf("got %v, %v, want %v", row, err, want)
			}
		}
		if got := s.Place(0); got != `f:3: column "y"` {
			t.Errorf("the row is at %s", got)
		}
		if _, err := s.Next(); !errors.Is(err, errWaited) {
			t.Errorf("a failed read gives %v", err)
		}
	}
}
