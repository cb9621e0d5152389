package data

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// uncalculated stands for a formula that has no stored value, as scripts write them.
const uncalculated = "#UNCALCULATED!"

// sheetSource gives a sheet's stored values, not their rounded display, with
// dates written as 2024-01-31.
type sheetSource struct {
	*workbook
	origin            origin
	xml               *xmlPart
	marksUncalculated bool

	line int
	// row is the next that holds anything, from rowLine. The lines before it are blank.
	row       []string
	rowLine   int
	cellCount int
	closed    bool // whether the end of the rows has been seen
}

func (s *sheetSource) advance() (int, error) {
	if s.line == s.rowLine {
		if err := s.readRow(); err == io.EOF {
			return s.line, err
		} else if err != nil {
			return s.line, s.origin.unreadableWorkbook(err)
		}
	}
	s.line++
	return s.line, nil
}

func (s *sheetSource) separators() []separator { return []separator{sheetCells} }

func (s *sheetSource) cells(separator) ([]string, error) {
	if s.line < s.rowLine {
		return []string{}, nil
	}
	return s.row, nil
}

func (s *sheetSource) hasRowName([]string) bool { return false }

func (s *sheetSource) readRow() error {
	s.row = s.row[:0]
	field, bytes := -1, 0
	for {
		token, err := s.xml.next()
		if err == io.EOF && !s.closed && s.rowLine > 0 {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		switch e := token.(type) {
		case xml.StartElement:
			switch e.Name.Local {
			case "row":
				field, err = -1, s.beginRow(e)
			case "c":
				field = fieldOf(attribute(e, "r"), field+1)
				err = s.readCell(e, field)
				bytes += len(cellAt(s.row, field))
			}
		case xml.EndElement:
			s.closed = s.closed || e.Name.Local == "sheetData"
			if e.Name.Local == "row" && len(s.row) > 0 && s.rowLine > s.line {
				return s.countCells()
			}
		}
		if err != nil {
			return err
		}
		if bytes > maxLineBytes {
			return fmt.Errorf("row %d is longer than the limit of %d bytes", s.rowLine, maxLineBytes)
		}
	}
}

func (s *sheetSource) beginRow(e xml.StartElement) error {
	line, err := strconv.Atoi(attribute(e, "r"))
	if err != nil {
		line = s.rowLine + 1
	}
	if line <= s.rowLine || line > maxWorkbookCells {
		return fmt.Errorf("row %d follows row %d", line, s.rowLine)
	}
	s.rowLine = line
	return nil
}

func (s *sheetSource) countCells() error {
	if s.cellCount += len(s.row); s.cellCount > maxWorkbookCells {
		return fmt.Errorf("sheet %q has more cells than the limit of %d", s.origin.sheet, maxWorkbookCells)
	}
	return nil
}

// fieldOf is the column, from 0, of a cell such as B12. A cell need not give its name.
func fieldOf(cell string, otherwise int) int {
	column := 0
	for i := 0; i < len(cell) && isLetter(cell[i]) && column <= maxColumns; i++ {
		column = 26*column + int(cell[i]|0x20-'a') + 1
	}
	if column == 0 {
		return otherwise
	}
	return column - 1
}

func (s *sheetSource) readCell(e xml.StartElement, field int) error {
	c, err := s.xml.content("c")
	if err != nil {
		return err
	}
	text := trim(c.text)
	switch kind := attribute(e, "t"); {
	case text == "":
		if c.hasFormula && !(kind == "str" && c.hasValue) && s.marksUncalculated {
			text = uncalculated
		}
	case kind == "s":
		i, err := strconv.Atoi(text)
		if err != nil || i < 0 || i >= len(s.ends)-1 {
			return errors.New("a cell's text is lost")
		}
		text = trim(s.texts.String()[s.ends[i]:s.ends[i+1]])
	case kind == "" || kind == "n":
		// A cell without a style has the first, whatever its row's or its column's.
		if style, _ := strconv.Atoi(attribute(e, "s")); 0 <= style && style < len(s.formats) {
			text = s.formats[style].spell(text, s.from1904)
		}
	}
	if text == "" {
		return nil
	}
	if field < len(s.row) || field >= maxColumns {
		return fmt.Errorf("the cells of row %d are out of order, or more than %d", s.rowLine, maxColumns)
	}
	s.row = append(append(s.row, make([]string, field-len(s.row))...), text)
	return nil
}

// format is what a cell's number format shows.
type format uint8

const (
	numberFormat format = iota
	dateFormat
	clockFormat
	durationFormat // [h]:mm, whose hours go on past 24
)

// builtinFormat follows ECMA-376, part 1, section 18.8.30.
func builtinFormat(id int) format {
	switch {
	case id == 46:
		return durationFormat
	case 18 <= id && id <= 21 || id == 45 || id == 47:
		return clockFormat
	case 14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58:
		return dateFormat
	}
	return numberFormat
}

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	elapsedUnit    = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func customFormat(code string) format {
	code = strings.ToLower(code)
	switch shown := formatLiterals.ReplaceAllString(code, ""); {
	case elapsedUnit.MatchString(code):
		return durationFormat
	case strings.ContainsAny(shown, "hs") && !strings.ContainsAny(shown, "yd"):
		return clockFormat
	case strings.ContainsAny(shown, "ymd"):
		return dateFormat
	}
	return numberFormat
}

// spell writes a count of days as the date or the time that the format makes of it.
func (f format) spell(text string, from1904 bool) string {
	if f == numberFormat {
		return text
	}
	serial, err := strconv.ParseFloat(text, 64)
	if err != nil || !(-1e6 < serial && serial < 3e6) {
		return text
	}
	const longestClock = 366 // days. Beyond that the format hides a date
	if serial >= 0 && (f == durationFormat || f == clockFormat && serial < longestClock || serial < 1 && !from1904) {
		t := utc(serial * secondsPerDay).Round(time.Millisecond)
		return fmt.Sprintf("%02d:%s", t.Unix()/3600, t.Format("04:05.999"))
	}
	if !from1904 && 1 <= serial && serial < 60 {
		serial++ // spreadsheets count a 29 February 1900
	}
	return isoLabel(utc((serial - serialOf1970(from1904)) * secondsPerDay).Round(time.Millisecond))
}

// serialOf1970 is the first of January 1970 in a spreadsheet's count of days.
func serialOf1970(from1904 bool) float64 {
	if from1904 {
		return 24107
	}
	return 25569
}
