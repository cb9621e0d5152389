package data

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// workbook is an .xlsx file (ECMA-376, part 1). Only its shared strings and the kinds of
// its number formats are held: a sheet is unpacked a row at a time, as often as it is read.
type workbook struct {
	archive  *zip.Reader
	sheets   []sheet // the visible ones
	from1904 bool
	formats  []format // by cell style
	// Shared string i is texts[ends[i]:ends[i+1]].
	texts strings.Builder
	ends  []int32
}

type sheet struct{ name, part string }

// readWorkbook reads the first visible sheet that has the requested columns.
func readWorkbook(o origin, content []byte, request Request) (*Table, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, o.unreadableWorkbook(err)
	}
	o.from1904 = book.from1904 && !request.FirstRelease
	var nearest *headerFault
	for _, s := range book.sheets {
		o.sheet = s.name
		rewind := func() rowSource {
			return &sheetSource{workbook: book, origin: o, xml: book.open(s.part), marksUncalculated: !request.FirstRelease}
		}
		t, err := file{origin: o, request: request, rewind: rewind}.read()
		if err == nil && len(book.sheets) > 1 {
			t.Notes = append(t.Notes, fmt.Sprintf("sheet %q is read, as the first of %d that has the model's columns",
				s.name, len(book.sheets)))
		}
		fault, lacksHeader := errors.AsType[*headerFault](err)
		if !lacksHeader {
			return t, err
		}
		if nearest == nil || fault.matched > nearest.matched || fault.hasData && !nearest.hasData {
			nearest = fault
		}
	}
	if nearest == nil {
		return nil, o.unreadableWorkbook(errors.New("it has no visible sheet"))
	}
	return nil, nearest
}

func (o *origin) unreadableWorkbook(cause error) error {
	return o.errorAt(0, "this archive cannot be read as an .xlsx workbook (%w); save the data as .xlsx or as CSV", cause)
}

func openWorkbook(content []byte) (*workbook, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	var unpacked uint64 // package zip holds each part to the size that it declares
	for _, f := range archive.File {
		if unpacked += min(f.UncompressedSize64, maxWorkbookBytes+1); unpacked > maxWorkbookBytes {
			return nil, fmt.Errorf("unpacked, it is larger than the limit of %d bytes", maxWorkbookBytes)
		}
	}
	book := &workbook{archive: archive, ends: []int32{0}}
	root, err := book.related("")
	if err != nil {
		return nil, err
	}
	main := root["officeDocument"]
	parts, err := book.related(main)
	if err != nil {
		return nil, err
	}
	return book, errors.Join(book.readSheets(main, parts), book.readFormats(parts["styles"]), book.readStrings(parts["sharedStrings"]))
}

// related returns the parts that a part refers to, by their id and by their kind.
func (w *workbook) related(part string) (map[string]string, error) {
	folder, name := path.Split(part)
	parts := map[string]string{}
	err := w.open(folder + "_rels/" + name + ".rels").each(func(e xml.StartElement) error {
		target, absolute := strings.CutPrefix(attribute(e, "Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		parts[attribute(e, "Id")], parts[path.Base(attribute(e, "Type"))] = target, target
		return checkEntries(len(parts))
	})
	return parts, err
}

func checkEntries(count int) error {
	if count > maxWorkbookEntries {
		return fmt.Errorf("it has more sheets or number formats than the limit of %d", maxWorkbookEntries)
	}
	return nil
}

func (w *workbook) readSheets(main string, parts map[string]string) error {
	return w.open(main).each(func(e xml.StartElement) error {
		if from1904 := attribute(e, "date1904"); from1904 == "1" || from1904 == "true" {
			w.from1904 = true
		}
		if state := attribute(e, "state"); e.Name.Local == "sheet" && (state == "" || state == "visible") {
			w.sheets = append(w.sheets, sheet{attribute(e, "name"), parts[attribute(e, "id")]})
		}
		return checkEntries(len(w.sheets))
	})
}

func (w *workbook) readFormats(part string) error {
	if part == "" {
		return nil
	}
	custom, inCellStyles := map[int]format{}, false
	return w.open(part).each(func(e xml.StartElement) error {
		id, _ := strconv.Atoi(attribute(e, "numFmtId"))
		switch e.Name.Local {
		case "numFmt":
			custom[id] = customFormat(attribute(e, "formatCode"))
		case "cellStyleXfs", "cellXfs":
			inCellStyles = e.Name.Local == "cellXfs"
		case "xf":
			if f, isCustom := custom[id]; inCellStyles && isCustom {
				w.formats = append(w.formats, f)
			} else if inCellStyles {
				w.formats = append(w.formats, builtinFormat(id))
			}
		}
		return checkEntries(len(custom))
	})
}

func (w *workbook) readStrings(part string) error {
	if part == "" {
		return nil
	}
	x := w.open(part)
	w.texts.Grow(x.size)
	return x.each(func(e xml.StartElement) error {
		if e.Name.Local != "si" {
			return nil
		}
		c, err := x.content("si")
		w.texts.WriteString(c.text)
		w.ends = append(w.ends, int32(w.texts.Len()))
		return err
	})
}

// xmlPart reads one file of the archive, in memory that does not grow with it.
type xmlPart struct {
	decoder *xml.Decoder
	// budget is what may yet be read before the next element, so that no token is huge.
	budget io.LimitedReader
	size   int
	err    error
}

func (w *workbook) open(part string) *xmlPart {
	x := &xmlPart{err: fmt.Errorf("it has no part %s", quote(part))}
	for _, f := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), part) {
			x.budget.R, x.err = f.Open()
			x.decoder, x.size = xml.NewDecoder(&x.budget), int(f.UncompressedSize64)
			break
		}
	}
	return x
}

func (x *xmlPart) token() (xml.Token, error) {
	if x.err != nil {
		return nil, x.err
	}
	token, err := x.decoder.RawToken()
	if x.budget.N == 0 {
		err = fmt.Errorf("a cell is longer than the limit of %d bytes", maxLineBytes)
	}
	return token, err
}

// next returns the next token outside a cell, or io.EOF.
func (x *xmlPart) next() (xml.Token, error) {
	x.budget.N = maxLineBytes
	return x.token()
}

func (x *xmlPart) each(visit func(xml.StartElement) error) error {
	for {
		token, err := x.next()
		if start, ok := token.(xml.StartElement); ok && err == nil {
			err = visit(start)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// cellContent is what lies within a cell or a shared string.
type cellContent struct {
	text                 string
	hasValue, hasFormula bool
}

// escapes are how a workbook writes the characters that XML cannot hold.
var escapes = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

// content reads to the end of the element that has just begun.
func (x *xmlPart) content(element string) (c cellContent, err error) {
	var text []byte
	inText, inPhonetics := false, false
	for {
		token, err := x.token()
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return c, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			name := t.Name.Local
			inText, inPhonetics = name == "v" || name == "t", inPhonetics || name == "rPh"
			c.hasValue, c.hasFormula = c.hasValue || name == "v", c.hasFormula || name == "f"
		case xml.CharData:
			if inText && !inPhonetics {
				text = append(text, t...)
			}
		case xml.EndElement:
			if inText = false; t.Name.Local == element {
				c.text = unescaped(string(text))
				return c, nil
			}
		}
	}
}

func unescaped(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
