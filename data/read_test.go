package data

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func wanting(names ...string) Request { return Request{Columns: Columns(names...)} }

func seeded(t *testing.T, property func(*rapid.T)) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// fileCase is a file, with | for a line end, and what reading it gives: the
// table as show writes it and part of a note, or "error" and part of the message.
type fileCase struct{ name, file, want, says string }

func content(file string) []byte { return []byte(strings.ReplaceAll(file, "|", "\n")) }

func showRow(label string, values []float64) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", "/")
	if label != "" {
		return label + "=" + text
	}
	return text
}

func show(t *Table) string {
	var rows []string
	for row := range t.Steps {
		var values []float64
		for _, column := range t.Columns {
			values = append(values, column[row])
		}
		rows = append(rows, showRow(cellAt(t.Labels, row), values))
	}
	return strings.Join(rows, " ")
}

func (c fileCase) check(t *testing.T, got, said string, err error) {
	t.Helper()
	if err != nil {
		got, said = "error", err.Error()
	}
	if got != c.want || !strings.Contains(said, c.says) {
		t.Errorf("%s:\n got %s, saying %s\nwant %s, saying %s", c.name, got, said, c.want, c.says)
	}
}

func readShown(name string, data []byte, request Request) (shown, notes string, err error) {
	table, err := Read(name, data, request)
	if err != nil {
		return "", "", err
	}
	return show(table), strings.Join(table.Notes, "\n"), nil
}

func checkFiles(t *testing.T, request Request, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		got, said, err := readShown("f.csv", content(c.file), request)
		c.check(t, got, said, err)
	}
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	const clean = "1871=1120.5 1872=-3 1873=963"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("year\ty\r1871\t1120.5\r1872\t-3\r1873\t963")
	checkFiles(t, wanting("y"), []fileCase{
		{"clean", "year,y|1871,1120.5|1872,-3|1873,963|", clean, ""},
		{"BOM and CRLF", "\uFEFFyear,y\r|1871,1120.5\r|1872,-3\r|1873,963", clean, ""},
		{"UTF-16, tabs and CR", utf16, clean, ""},
		{"Latin-1", "year,y,r\xe9f|1871,1120.5,\xe9|1872,-3,a|1873,963,b", clean, ""},
		{"decimal commas", "sep=;|year;y|1871;1120,5|1872;-3|1873;963", clean, "decimal marks"},
		{"quoted thousands", `"year","y"|"1871","1,120.5"|"1872","(3)"|"1873","963"`, clean, ""},
		{"thousands points", "year;y|1871;1.120,5|1872;\u22123|1873;963", clean, ""},
		{"thousands spaces", "year;y|1871;1\u202F120,5|1872;-3|1873;963", clean, ""},
		{"aligned", "  year      y| 1871 1120.5|\t1872     -3 | 1873 9.63e2", clean, ""},
		{"title naming the column", "Annual y at Aswan|y|From 1871 to 1873||year,y|1871,1120.5|1872,-3|1873,963", clean, "header is line 5"},
		{"padded title and footer", "Nile,|,|year,y|1871,1120.5|,||1872,-3|1873,963|,|Source: gauge,|,", clean, "footer"},
		{"total and mean", "year,y|1871,1120.5|1872,-3|1873,963|Total,2080.5|Mean,693.5", clean, `"Total 2080.5"`},
		{"units", "year,y|(AD),10^8 m^3|1871,1120.5|1872,-3|1873,963", clean, "line 2"},
		{"no units", "year,y|,-|1871,1120.5|1872,-3|1873,963", clean, "line 2"},
		{"repeated header", "year,y|1871,1120.5|year,y|1872,-3|1873,963", clean, "repeated on line 3"},
		{"comments", "# year y|# y in m|year,y|# y is rounded|1871,1120.5|1872,-3|# checked|1873,963", clean, "#"},
		{"numpy", "# year y|1871 1120.5|1872 -3|1873 963", clean, ""},
		{"header case", "Year , Y |1871, 1120.5|1872, -3|1873, 963", clean, `"Y" is read as y`},
		{"R row names, shuffled", `"","year","y"|"7",1871,1120.5|"2",1872,-3|"40",1873,963`, clean, ""},
		{"write.table", `"year" "y"|"7" 1871 1120.5|"2" 1872 -3|"4" 1873 963`, clean, "one name short"},
		{"pandas index", "Unnamed: 0,year,y|0,1871,1120.5|5,1872,-3|6,1873,963", clean, ""},
		{"time last", "y,year|1120.5,1871|-3,1872|963,1873", clean, ""},
		{"trailing separator", "year,y|1871,1120.5,|1872,-3,|1873,963,", clean, ""},
		{"remarks left out", `year,y,note|1871,1120.5|1872,-3,"a, ""b""|c"|1873,963`, clean, ""},
		{"newest first", "year,y|1873,963|1872,-3|1871,1120.5", clean, "reversed"},
		{"code fence", "```csv|year,y|1871,1120.5|1872,-3|1873,963|```", clean, ""},
	})
}

func TestTitleSpacesAndFooter(t *testing.T) {
	request := Request{Columns: []Column{{Name: "y", Spellings: []string{"AAA/BBB"}}}}
	checkFiles(t, request, []fileCase{{"rates", "Daily rates|Jul.Day YYYY/MM/DD Wdy AAA/BBB|2460314 2024/01/04 Thu 0.51|" +
		"2460315 2024/01/05 Fri 0.52|2460318 2024/01/08 Mon 0.53|(C) 2024 by the 3 authors, Some Place|",
		"2024/01/04=0.51 2024/01/05=0.52 2024/01/08=0.53", "trading days"}})
}

func TestCells(t *testing.T) {
	checkFiles(t, wanting("y"), []fileCase{
		{"missing", `y|NA|nan|""|#N/A|.|null|TRUE`, "NaN NaN NaN NaN NaN NaN 1", ""},
		{"blank between values", "y||1||3|||", "1 NaN 3", "line 4"},
		{"dashes on top", "y,u|-,-|1,2", "error", "--skip 2, or add --missing=-"},
		{"doubled CR", "y\r\r|1\r\r|3\r\r|", "1 3", ""},
		{"one column, commas", "y|1,5|2,25|1,125", "1.5 2.25 1.125", ""},
		{"one column with a footer", "y|1|2||Source: gauge", "1 2", "footer"},
		{"one column with row names", `"y"|"1" 5|"2" 7`, "5 7", ""},
		{"thousands by whole numbers", `y|"1,120"|963|"1,234"`, "1120 963 1234", "thousands"},
		{"thousands by another column", "y;u|1.234;0,5|2.345;1", "1234 2345", "thousands"},
		{"decimals by a later cell", "y;u|1.234;1|2.3;1", "1.234 2.3", ""},
		{"decimal commas by separator", "y;u|1,234;1|2,345;1", "1.234 2.345", ""},
		{"three decimals", `y,u|1.234,"1,5"|2.345,1`, "1.234 2.345", ""},
		{"doubtful comma", `t,y|1,"1,234"|2,"2,345"`, "error", `f.csv:2: column "y": "1,234" may be 1.234 or 1234`},
		{"doubtful point", "t;y|1;1.234|2;2.345", "error", "may be 1.234 or 1234"},
		{"both marks", "t;y|1;1.5|2;2,5", "error", `f.csv:3: column "y": "2,5" and "1.5" on line 2`},
		{"infinity", "t,y|1,1|2,-Inf", "error", "not a finite number"},
		{"overflow", "t,y|1,1|2,1e999", "error", "f.csv:3"},
		{"spreadsheet error", "y|1|#DIV/0!|2", "error", "spreadsheet's error"},
		{"percent", "t,y|1,5%", "error", "percent sign"},
		{"bad first value", "y|about 12|3", "error", `f.csv:2: column "y": "about 12"`},
		{"bad last value", "y|3|less than about 12", "error", "f.csv:3"},
		{"word as last value", "y|3|high", "error", "f.csv:3"},
		{"numbered rows", "y|1,5|2,7|3,2", "error", "name both columns"},
	})
}

func TestRowsThatAreNotData(t *testing.T) {
	checkFiles(t, wanting("y"), []fileCase{
		{"short last row", "year,y|1871,1|1872", "error", "f.csv:3: the row \"1872\" has 1 cell"},
		{"long last row", "year,y|1871,1|1872,1,5", "error", "f.csv:3"},
		{"unquoted commas", "year,y|1871,1,5|1872,2,5", "error", "f.csv:2"},
		{"comma slips into remarks", "year,y,note|1871,963|1872,1,120", "error", "f.csv:2"},
		{"text amid data", "year,y|1871,1|Subtotal,1|1872,2", "error", `f.csv:3: "Subtotal 1" is not a row of data`},
		{"total on top", "year,y|Total,3|1871,1|1872,2", "error", "f.csv:2: \"Total 3\" is a summary"},
		{"word as first time", "year,y|before,3|1871,1|1872,2", "error", `"before" is not a time`},
		{"total without a time", "year,y|1871,1|1872,2|,3", "error", "time is missing"},
		{"unlabelled total", "y|1|2|3|4|5|6|7|8|36", "error", "sum of those above"},
		{"slip in the last time", "year,y|1871,1|187x,2", "error", `"187x" is not a time`},
		{"named rows", "site,y|Oslo,1|Max,2|New York City,|Total,3", "1 2 NaN", "footer"},
		{"ditto marks", `t,y,note|1,1,a|2,2,"|3,3,"|4,4,b`, "error", "f.csv:3: a quotation mark"},
		{"no header", "1120|1160|963", "error", `no header; add a first line that names the columns, such as "y"`},
		{"no rows", "t,y|", "error", "no rows"},
		{"empty", "", "error", "empty"},
		{"binary", "t\x00,\x00y\x00|\x00", "error", "not text"},
		{"old workbook", "\xD0\xCF\x11\xE0", "error", ".xls"},
	})
}

func TestHeaders(t *testing.T) {
	checkFiles(t, wanting("y"), []fileCase{
		{"other name", "Nile at Aswan|year,Flow (m3)|AD,m3|1871,1|1872,2|a,b,c", "error", `f.csv:2: no column "y"; the header has "year", "Flow (m3)"; if you mean "Flow (m3)", add --column y='Flow (m3)'`},
		{"exact wins", "Y,y|3,1|2,2", "1 2", ""},
		{"twice", "y,y|1,2", "error", "columns 1"},
	})
	checkFiles(t, wanting("flow_rate"), []fileCase{
		{"loose", "Flow Rate|1|2", "1 2", "Flow Rate"},
		{"slip", "u,flowrat|1,2", "error", "--column flow_rate=flowrat"},
		{"two loose", "flow.rate,Flow Rate|1,2", "error", "both match"},
	})
	checkFiles(t, wanting("y", "Y"), []fileCase{{"one for two", "t,y|1,2", "error", `no column "Y"`}})
	checkFiles(t, wanting("a", "b"), []fileCase{
		{"empty rows are steps", "a,b|,|1,||,|3,4|,|", "NaN/NaN 1/NaN NaN/NaN 3/4 NaN/NaN", ""},
		{"all empty", "t,a,b|1,,|2,,", "1=NaN/NaN 2=NaN/NaN", ""},
	})
}

func TestPlace(t *testing.T) {
	table, err := Read("flow.csv", content("Title|year,Y|1874,4||1872,2|1871,1"), wanting("y"))
	if err != nil {
		t.Fatal(err)
	}
	for row, want := range []string{`flow.csv:6: column "Y"`, `flow.csv:5: column "Y"`, `flow.csv:3: column "Y", in a row inserted`} {
		if got := table.Place(row, 0); !strings.HasPrefix(got, want) {
			t.Errorf("row %d is at %s, want %s", row, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	checkFiles(t, wanting("y"), []fileCase{
		{"line", "y|" + strings.Repeat("1", maxLineBytes+1), "error", "f.csv:2: the line is longer than the limit of 1048576"},
		{"columns", "y" + strings.Repeat(",a", maxColumns), "error", "16385 columns, and the limit is 16384"},
		{"title", strings.Repeat("text|", maxTitleLines) + "y|1", "error", "first 1000 lines"},
	})
	if _, err := Read("f", []byte(strings.Repeat("\n", MaxRows+2)), wanting("y")); err == nil || !strings.Contains(err.Error(), "20000001 rows") {
		t.Errorf("too many rows: %v", err)
	}
	if CheckSize("f", MaxBytes) != nil || CheckSize("f", MaxBytes+1) == nil {
		t.Error("the limit on bytes is not MaxBytes")
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.csv")
	if _, err := ReadFile(path, wanting("y")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
	modeltest.OK(t, os.WriteFile(path, []byte("y\n1\n2\n"), 0o600))
	table, err := ReadFile(path, wanting("y"))
	modeltest.OK(t, err)
	if got := table.Data()["y"]; !slices.Equal(got, []float64{1, 2}) {
		t.Errorf("the column is %v", got)
	}
}
