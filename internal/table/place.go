package table

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// origin names places in a file, for messages.
type origin struct {
	name    string
	sheet   string   // of a workbook
	headers []string // by field
	fields  []int    // of the requested columns
}

func (o *origin) at(line int) string {
	if o.sheet != "" {
		return fmt.Sprintf("%s: sheet %q, row %d", o.name, o.sheet, line)
	}
	return fmt.Sprintf("%s:%d", o.name, line)
}

func (o *origin) cell(line, field int) string {
	column := "column " + quote(o.headers[field])
	if o.headers[field] == "" {
		column = fmt.Sprintf("column %d", field+1)
	}
	if o.sheet != "" {
		return fmt.Sprintf("%s: sheet %q, cell %s: %s", o.name, o.sheet, cellName(line, field), column)
	}
	return o.at(line) + ": " + column
}

// place names a requested column. A negated line stands for a row inserted
// next to that line.
func (o *origin) place(line, column int) string {
	field := o.fields[column]
	if line < 0 {
		return fmt.Sprintf("%s: column %s, in a row inserted next to this one for an absent time", o.at(-line), quote(o.headers[field]))
	}
	return o.cell(line, field)
}

// cellName is a cell's name in a spreadsheet, such as B12.
func cellName(line, field int) string {
	name, _ := excelize.CoordinatesToCellName(field+1, line) // in range, by the limits
	return name
}

// quote shows text from a file in a message, shortened if it is long.
func quote(text string) string {
	const longest = 60
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

// rowText shows a row in a message.
func rowText(cells []string) string {
	return quote(strings.TrimSpace(strings.Join(cells, " ")))
}

// readable replaces bytes that are not UTF-8, so that text can be written out.
func readable(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}
