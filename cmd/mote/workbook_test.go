package main

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mote/mote/internal/testutil/sheettest"
)

// workbook FROM.csv TO.xlsx saves a table as a spreadsheet would, with numbers as numbers.
func workbook(ts *testscript.TestScript, _ bool, args []string) {
	book := sheettest.Book{Rows: strings.Split(ts.ReadFile(args[0]), "\n")}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), book.Bytes(), 0o600))
}
