package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the first visible sheet that has the requested columns.
func readWorkbook(name string, content []byte, request Request) (*Table, error) {
	var book *excelize.File
	err := guarded(func() (err error) {
		// With equal limits nothing is unpacked to temporary files.
		options := excelize.Options{RawCellValue: true, UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes}
		book, err = excelize.OpenReader(bytes.NewReader(content), options)
		return err
	})
	if err != nil {
		return nil, unreadableWorkbook(name, err)
	}
	defer book.Close()
	var nearest *headerFault
	for _, sheetName := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheetName); !visible {
			continue
		}
		t, err := readSheet(book, origin{name: name, sheet: sheetName}, request)
		fault, lacksHeader := errors.AsType[*headerFault](err)
		if !lacksHeader {
			return t, err
		}
		if nearest == nil || fault.matched > nearest.matched || fault.hasData && !nearest.hasData {
			nearest = fault
		}
	}
	if nearest == nil {
		return nil, unreadableWorkbook(name, errors.New("it has no visible sheet"))
	}
	return nil, nearest
}

func unreadableWorkbook(name string, cause error) error {
	return fmt.Errorf("%s: this archive cannot be read as an .xlsx workbook (%w); save the data as .xlsx or as CSV", name, cause)
}

// guarded turns the library's panic on a damaged workbook into an error.
func guarded(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it is damaged")
		}
	}()
	return call()
}

func readSheet(book *excelize.File, o origin, request Request) (*Table, error) {
	s := sheetSource{book: book, name: o.sheet}
	if err := guarded(s.load); err != nil {
		return nil, unreadableWorkbook(o.name, err)
	}
	rewind := func() rowSource {
		fresh := s
		return &fresh
	}
	t, err := file{origin: o, request: request, rewind: rewind}.read()
	if sheets := len(book.GetSheetList()); err == nil && sheets > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("sheet %q is read, as the first of %d that has the model's columns", o.sheet, sheets))
	}
	return t, err
}

// sheetSource gives a sheet's stored values, not their rounded display, with
// dates written as 2024-01-31.
type sheetSource struct {
	book *excelize.File
	name string
	rows [][]string
	line int
}

func (s *sheetSource) load() error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return err
	}
	count := 0
	for rows.Next() {
		cells, err := rows.Columns()
		if err != nil {
			return errors.Join(err, rows.Close())
		}
		if count += len(cells); count > maxWorkbookCells {
			return errors.Join(fmt.Errorf("sheet %q has more cells than the limit of %d", s.name, maxWorkbookCells), rows.Close())
		}
		s.rows = append(s.rows, cells)
	}
	if err := rows.Close(); err != nil || count == 0 {
		return err
	}
	// The rows end silently at damage, which reading the whole sheet reports.
	if _, err := s.book.GetCellStyle(s.name, "A1"); err != nil {
		return err
	}
	for len(s.rows[len(s.rows)-1]) == 0 {
		s.rows = s.rows[:len(s.rows)-1]
	}
	return s.spellDates()
}

// spellDates rewrites the numbers that are formatted as dates or times.
func (s *sheetSource) spellDates() error {
	properties, err := s.book.GetWorkbookProps()
	if err != nil {
		return err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	isDateStyle := map[int]bool{}
	for row, cells := range s.rows {
		for field, cell := range cells {
			cells[field] = trim(cell)
			serial, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				continue
			}
			style, err := s.book.GetCellStyle(s.name, cellName(row+1, field))
			if err != nil {
				return err
			}
			if _, known := isDateStyle[style]; !known {
				isDateStyle[style] = s.showsDate(style)
			}
			if isDateStyle[style] && -1e6 < serial && serial < 3e6 {
				cells[field] = serialLabel(serial, from1904)
			}
		}
	}
	return nil
}

func (s *sheetSource) showsDate(id int) bool {
	style, err := s.book.GetStyle(id)
	if err != nil {
		return false // a workbook need not have styles
	}
	if style.CustomNumFmt != nil {
		literals := regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
		return strings.ContainsAny(literals.ReplaceAllString(*style.CustomNumFmt, ""), "ymdhsYMDHS")
	}
	// The built-in date formats of ECMA-376, part 1, section 18.8.30.
	n := style.NumFmt
	return 14 <= n && n <= 22 || 27 <= n && n <= 36 || 45 <= n && n <= 47 || 50 <= n && n <= 58
}

func serialLabel(serial float64, from1904 bool) string {
	days := serial - serialOf1970
	if from1904 {
		days += 1462
	} else if 1 <= serial && serial < 60 {
		days++ // spreadsheets count a 29 February 1900
	}
	t := utc(days * secondsPerDay).Round(time.Millisecond)
	if 0 <= serial && serial < 1 {
		return t.Format(time.TimeOnly + ".999")
	}
	return isoLabel(t)
}

func (s *sheetSource) advance() (int, error) {
	if s.line == len(s.rows) {
		return s.line, io.EOF
	}
	s.line++
	return s.line, nil
}

func (s *sheetSource) separators() []separator { return []separator{sheetCells} }

func (s *sheetSource) cells(separator) ([]string, error) {
	if s.rows[s.line-1] == nil {
		return []string{}, nil
	}
	return s.rows[s.line-1], nil
}

func (s *sheetSource) hasRowName([]string) bool { return false }

// checkBlank refuses a formula that was never calculated, as scripts write them.
func (s *sheetSource) checkBlank(field int) error {
	return guarded(func() error {
		cell := cellName(s.line, field)
		formula, err := s.book.GetCellFormula(s.name, cell)
		if err != nil || formula == "" {
			return err
		}
		if kind, err := s.book.GetCellType(s.name, cell); err != nil || kind == excelize.CellTypeFormula && strings.Contains(formula, `""`) {
			return err // it gave empty text
		}
		return fmt.Errorf("the formula %s has no stored value; open the workbook in a spreadsheet program and save it", quote("="+formula))
	})
}
