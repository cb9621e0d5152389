package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/xuri/excelize/v2"
)

// workbook FROM.csv TO.xlsx saves a table as a spreadsheet would, with numbers as numbers.
func workbook(ts *testscript.TestScript, _ bool, args []string) {
	book := excelize.NewFile()
	for r, line := range strings.Split(ts.ReadFile(args[0]), "\n") {
		for c, cell := range strings.Split(line, ",") {
			place := fmt.Sprintf("%c%d", 'A'+c, r+1)
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				ts.Check(book.SetCellValue("Sheet1", place, number))
			} else if cell != "" {
				ts.Check(book.SetCellValue("Sheet1", place, cell))
			}
		}
	}
	ts.Check(book.SaveAs(ts.MkAbs(args[1])))
}
