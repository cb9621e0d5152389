package table

import (
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook has a sheet of remarks, then one with the rows, from cell B2.
func workbook(t *testing.T, rows [][]any, edit func(*excelize.File) error) []byte {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	book := excelize.NewFile()
	must(book.SetCellValue("Sheet1", "A1", "About the data"))
	_, err := book.NewSheet("Data")
	must(err)
	if edit != nil {
		must(edit(book))
	}
	for i, row := range rows {
		must(book.SetSheetRow("Data", cellName(i+2, 1), &row))
	}
	saved, err := book.WriteToBuffer()
	must(err)
	return saved.Bytes()
}

func TestWorkbook(t *testing.T) {
	day := func(d int) time.Time { return time.Date(2024, 1, d, 0, 0, 0, 0, time.UTC) }
	dated := [][]any{{"Flow"}, {"when", "Y"}, {day(8), 1.234}, {day(6), "NA"}, {}, {day(5), 0.125}, {"Total", 1.359}}
	const result = "2024-01-05=0.125 2024-01-06=NaN 2024-01-07=NaN 2024-01-08=1.234"
	from1904 := func(f *excelize.File) error {
		return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
	}
	rounded := func(f *excelize.File) error {
		style, _ := f.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0 "days"`)})
		return f.SetColStyle("Data", "C", style)
	}
	formula := func(f *excelize.File) error { return f.SetCellFormula("Data", "C4", "C3*2") }
	for _, c := range []struct {
		fileCase
		data []byte
	}{
		{fileCase{name: "dates", want: result, says: `sheet "Data"`}, workbook(t, dated, nil)},
		{fileCase{name: "1904", want: result}, workbook(t, dated, from1904)},
		{fileCase{name: "rounded display", want: result}, workbook(t, dated, rounded)},
		{fileCase{name: "one column", want: "1 NaN 3"}, workbook(t, [][]any{{"y"}, {1}, {}, {3}}, nil)},
		{fileCase{name: "bad cell", want: "error", says: `sheet "Data", cell C4: column "y": "x"`}, workbook(t, [][]any{{"t", "y"}, {1, 1}, {2, "x"}}, nil)},
		{fileCase{name: "bare formula", want: "error", says: "no stored value"}, workbook(t, [][]any{{"t", "y"}, {1, 1}, {2}}, formula)},
		{fileCase{name: "other name", want: "error", says: "--column y=flow"}, workbook(t, [][]any{{"t", "flow"}, {1, 1}}, nil)},
		{fileCase{name: "cut short", want: "error", says: "cannot be read"}, workbook(t, dated, nil)[:2000]},
	} {
		got, said, err := readShown("f.xlsx", c.data, wanting("y"))
		c.check(t, got, said, err)
	}
}
