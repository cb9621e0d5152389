package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/sheettest"
)

func rowsOf(file string) []string { return strings.Split(file, "|") }

func TestWorkbook(t *testing.T) {
	const result = "2024-01-05=0.125 2024-01-06=NaN 2024-01-07=NaN 2024-01-08=1.234"
	book := func(file string) []byte { return sheettest.Book{Rows: rowsOf(file)}.Bytes() }
	from1904 := func(file string) []byte { return sheettest.Book{Rows: rowsOf(file), From1904: true}.Bytes() }
	sheet := func(rows string) []byte {
		return sheettest.Pack(false, `<worksheet><sheetData><row><c t="s"><v>0</v></c></row>`+rows, "<si><t>_x0079_</t></si>")
	}
	dated := book("|,Flow|,when,Y|,45299@1,1.234@4|,45297@1,NA||,45296@1,0.125@4|,Total,1.359||")
	for _, c := range []struct {
		fileCase
		data []byte
	}{
		{fileCase{name: "dates, and a rounded display", want: result, says: `sheet "Data"`}, dated},
		{fileCase{name: "1904", want: result}, from1904("when,y|43837@1,1.234|43835@1,NA|43834@1,0.125")},
		{fileCase{name: "bare serials of 1904", want: result}, from1904("date,y|43837,1.234|43835,NA|43834,0.125")},
		{fileCase{name: "a column's style", want: "2000=1 2001=2"},
			sheettest.Book{Rows: rowsOf("year,y|2000,1|2001,2"), Columns: `<cols><col min="1" max="1" style="1"/></cols>`}.Bytes()},
		{fileCase{name: "durations", want: "00:00:00=1 36:00:00=2 72:00:00=NaN 108:00:00=3"}, book("time,y|0@3,1|1.5@3,2|4.5@3,3")},
		{fileCase{name: "24:00", want: "2024-01-05 12:00:00=1 2024-01-05 24:00:00=2 2024-01-06 12:00:00=3"},
			book("date,time,y|45296@1,0.5@2,1|45296@1,1@2,2|45297@1,0.5@2,3")},
		{fileCase{name: "a date shown as a clock", want: "2024-01-05 12:00:00=1 2024-01-06=2"}, book("t,y|45296.5@2,1|45297@2,2")},
		{fileCase{name: "one column", want: "1 NaN 3"}, book("y|1||3")},
		{fileCase{name: "cells without names", want: "1 NaN 3"}, sheet(`<row><c><v>1</v></c></row><row r="4"><c><v>3</v></c></row></sheetData></worksheet>`)},
		{fileCase{name: "bad cell", want: "error", says: `sheet "Data", cell B3: column "y": "x"`}, book("t,y|1,1|2,x")},
		{fileCase{name: "bare formula", want: "error", says: "no stored value"}, book("t,y|1,1|2,=B2*2")},
		{fileCase{name: "bare formula alone in its row", want: "error", says: "no stored value"}, book("y|1|=A2*2|3")},
		{fileCase{name: "other name", want: "error", says: "--column y=flow"}, book("t,flow|1,1")},
		{fileCase{name: "archive cut short", want: "error", says: "cannot be read"}, dated[:len(dated)/2]},
		{fileCase{name: "sheet cut short", want: "error", says: "cannot be read"}, sheet("<row><c><v>1</v></c></row>")},
		{fileCase{name: "lost text", want: "error", says: "text is lost"}, sheet(`<row><c t="s"><v>1</v></c></row>`)},
		{fileCase{name: "huge cell", want: "error", says: "limit of 1048576"}, sheet("<row><c><v>" + strings.Repeat("1", 2*maxLineBytes) + "</v></c></row>")},
	} {
		got, said, err := readShown("f.xlsx", c.data, wanting("y"))
		c.check(t, got, said, err)
	}
}

func BenchmarkWorkbook(b *testing.B) {
	rows := []string{"t,y,u"}
	for row := range 100_000 {
		rows = append(rows, fmt.Sprintf("%d,%d.25,1", row, row%97))
	}
	data := sheettest.Book{Rows: rows}.Bytes()
	for b.Loop() {
		if _, err := Read("f.xlsx", data, wanting("y")); err != nil {
			b.Fatal(err)
		}
	}
}
