// Package sheettest writes small .xlsx workbooks for tests.
package sheettest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"
)

// A Book has a sheet of remarks, a hidden one, and then its Rows in the sheet "Data".
type Book struct {
	// Rows are cells between commas. A number may end with its style: @1 is a date, @2 a clock, @3 a duration and @4 a rounded number;
	// a cell that starts with = is a formula that was never calculated.
	Rows     []string
	From1904 bool
	// Columns is the XML of the columns' own styles.
	Columns string
}

// Bytes returns the file.
func (b Book) Bytes() []byte {
	var rows, texts strings.Builder
	count := 0
	for r, row := range b.Rows {
		fmt.Fprintf(&rows, `<row r="%d">`, r+1)
		for c, cell := range strings.Split(row, ",") {
			number, style, _ := strings.Cut(cell, "@")
			_, err := strconv.ParseFloat(number, 64)
			fmt.Fprintf(&rows, `<c r="%c%d"`, 'A'+c, r+1)
			switch {
			case cell == "":
				rows.WriteString(`/>`)
			case cell[0] == '=':
				fmt.Fprintf(&rows, `><f>%s</f><v/></c>`, cell[1:])
			case err == nil && style != "":
				fmt.Fprintf(&rows, ` s="%s"><v>%s</v></c>`, style, number)
			case err == nil:
				fmt.Fprintf(&rows, `><v>%s</v></c>`, number)
			default:
				fmt.Fprintf(&rows, ` t="s"><v>%d</v></c>`, count)
				fmt.Fprintf(&texts, `<si><r><t>%s</t></r><rPh><t>sound</t></rPh></si>`, html.EscapeString(cell))
				count++
			}
		}
		rows.WriteString(`</row>`)
	}
	return Pack(b.From1904, "<worksheet>"+b.Columns+"<sheetData>"+rows.String()+"</sheetData></worksheet>", texts.String())
}

// Pack returns a workbook with that XML for the sheet "Data" and within its shared strings.
func Pack(from1904 bool, sheet, texts string) []byte {
	const kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relation := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id=%q Type="%s/%s" Target=%q/>`, id, kinds, kind, target)
	}
	inline := func(text string) string { return `<row><c t="inlineStr"><is><t>` + text + `</t></is></c></row>` }
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range [][2]string{
		{"_rels/.rels", "<Relationships>" + relation("r1", "officeDocument", "xl/workbook.xml") + "</Relationships>"},
		{"xl/_rels/workbook.xml.rels", "<Relationships>" + relation("r1", "worksheet", "about.xml") + relation("r2", "worksheet", "old.xml") +
			relation("r3", "worksheet", "/xl/data.xml") + relation("r4", "styles", "styles.xml") +
			relation("r5", "sharedStrings", "sharedStrings.xml") + "</Relationships>"},
		{"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns:r=%q><workbookPr date1904="%t"/><sheets><sheet name="About" r:id="r1"/>`+
			`<sheet name="Old" state="hidden" r:id="r2"/><sheet name="Data" r:id="r3"/></sheets></workbook>`, kinds, from1904)},
		{"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/><numFmt numFmtId="165" formatCode='0.0 "days"'/></numFmts>` +
			`<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="20"/>` +
			`<xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`},
		{"xl/sharedStrings.xml", "<sst>" + texts + "</sst>"},
		{"xl/about.xml", "<worksheet><sheetData>" + inline("About the data") + "</sheetData></worksheet>"},
		{"xl/old.xml", "<worksheet><sheetData>" + inline("y") + inline("0") + "</sheetData></worksheet>"},
		{"xl/data.xml", sheet},
	} {
		w, _ := archive.Create(part[0]) // nothing fails in memory
		_, _ = w.Write([]byte(part[1]))
	}
	_ = archive.Close()
	return file.Bytes()
}
