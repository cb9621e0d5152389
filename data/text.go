package data

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rowSource gives the rows of a text file or of a sheet.
type rowSource interface {
	// advance moves to the next row and returns its line, or io.EOF.
	advance() (int, error)
	// separators lists those that the current row may use, likeliest first.
	separators() []separator
	// cells splits the current row. The slice is valid until the next call.
	cells(separator) ([]string, error)
	// hasRowName says whether the current row starts as R writes a row name.
	hasRowName(cells []string) bool
}

// separator is the byte between cells, or one of the constants below.
type separator byte

const (
	oneColumn  separator = '\n'
	spaces     separator = ' ' // any run of spaces and tabs
	sheetCells separator = 0
)

// textSource splits delimited text. Unlike encoding/csv it reports blank
// lines, splits at runs of spaces and can try several separators on one line.
type textSource struct {
	origin  origin
	in      io.Reader
	block   []byte
	unread  string // cells are substrings of it, so a row allocates nothing
	err     error  // of in, once unread is used up
	afterCR bool
	line    int
	row     string
	split   []string
}

func newTextSource(name string, r io.Reader) *textSource {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	return &textSource{origin: origin{name: name}, in: decoded, block: make([]byte, 4096)}
}

func (s *textSource) advance() (line int, err error) {
	s.row, err = s.readLine()
	return s.line, err
}

// fill appends what has arrived to unread, and reports whether more may come.
func (s *textSource) fill() bool {
	if s.err != nil {
		return false
	}
	var n int
	n, s.err = s.in.Read(s.block)
	s.unread += string(s.block[:n])
	return true
}

func (s *textSource) readLine() (string, error) {
	if s.afterCR {
		s.finishLineEnd()
	}
	end := 0
	for {
		for end < len(s.unread) && s.unread[end] != '\n' && s.unread[end] != '\r' {
			end++
		}
		if end > maxLineBytes {
			return "", s.origin.errorAt(s.line+1, "the line is longer than the limit of %d bytes", maxLineBytes)
		}
		if end < len(s.unread) || !s.fill() {
			break
		}
	}
	if end == len(s.unread) && s.err != io.EOF {
		return "", s.origin.errorAt(0, "%w", s.err)
	}
	if s.unread == "" {
		return "", io.EOF
	}
	line := s.unread[:end]
	s.afterCR = end < len(s.unread) && s.unread[end] == '\r'
	s.unread = s.unread[min(end+1, len(s.unread)):]
	s.line++
	return line, nil
}

// finishLineEnd drops the rest of a \r\n, or of the \r\r\n that Python's csv
// module leaves on Windows. It runs late, so that a row never waits for it.
func (s *textSource) finishLineEnd() {
	for (s.unread == "" || s.unread == "\r") && s.fill() {
	}
	if rest, found := strings.CutPrefix(s.unread, "\r\n"); found {
		s.unread = rest
	} else {
		s.unread = strings.TrimPrefix(s.unread, "\n")
	}
}

func (s *textSource) separators() []separator {
	var unquoted strings.Builder
	for i, part := range strings.Split(strings.TrimSpace(s.row), `"`) {
		if i%2 == 0 {
			unquoted.WriteString(part)
		}
	}
	var found []separator
	for _, sep := range []separator{'\t', ';', ',', '|'} {
		if strings.IndexByte(unquoted.String(), byte(sep)) >= 0 {
			found = append(found, sep)
		}
	}
	switch {
	case found != nil:
		return found
	case strings.Contains(s.row, "\t"): // as pandas writes an unnamed index
		return []separator{'\t', spaces}
	case strings.Count(s.row, `"`)%2 == 1: // the separator may follow on the next line
		return []separator{oneColumn, ',', ';', '\t'}
	}
	return []separator{oneColumn, spaces}
}

func (s *textSource) cells(sep separator) ([]string, error) {
	first := s.line
	for closed := s.splitRow(sep); !closed; closed = s.splitRow(sep) {
		line, err := s.readLine()
		if err != nil && err != io.EOF {
			return nil, err
		}
		if err != nil || s.line-first >= maxCellLines || len(s.row) > maxLineBytes || swallowsRow(s.row, line, sep) {
			return nil, s.origin.errorAt(first, "a quotation mark opens a cell and is not closed; close or remove it")
		}
		s.row += "\n" + line
	}
	if len(s.split) > maxColumns {
		return nil, s.origin.errorAt(first, "%d columns, and the limit is %d", len(s.split), maxColumns)
	}
	return s.split, nil
}

// swallowsRow says whether the next line of an open quotation is really a row
// of data, as after a ditto mark: it starts with a number and has as many cells.
func swallowsRow(row, next string, sep separator) bool {
	before, _, _ := strings.Cut(row, `"`)
	cells := max(1, strings.Count(before, string(rune(sep))))
	lead, _, _ := strings.Cut(next, string(rune(sep)))
	return isValue(lead) && (sep == oneColumn || strings.Count(next, string(rune(sep))) >= cells)
}

// splitRow reports false if the row ends inside a quotation.
func (s *textSource) splitRow(sep separator) bool {
	s.split = s.split[:0]
	rest := s.row
	for {
		for rest != "" && (rest[0] == ' ' || rest[0] == '\t' && sep != '\t') {
			rest = rest[1:]
		}
		if sep == spaces && rest == "" {
			return true
		}
		cell := ""
		if rest != "" && rest[0] == '"' {
			var closed bool
			if cell, rest, closed = cutQuoted(rest); !closed {
				return false
			}
		}
		end := 0
		for end < len(rest) && rest[end] != byte(sep) && (sep != spaces || rest[end] != '\t') {
			end++
		}
		if cell == "" {
			cell = rest[:end]
		} else {
			cell += rest[:end]
		}
		s.split = append(s.split, trim(cell))
		if end == len(rest) {
			return true
		}
		rest = rest[end+1:]
	}
}

func cutQuoted(text string) (cell, rest string, closed bool) {
	for end := 1; end < len(text); end++ {
		if text[end] != '"' {
			continue
		}
		if end+1 == len(text) || text[end+1] != '"' {
			return strings.ReplaceAll(text[1:end], `""`, `"`), text[end+1:], true
		}
		end++
	}
	return "", "", false
}

// trim drops spaces, and the invisible marks that come with pasted text.
func trim(cell string) string {
	if cell == "" || isVisibleASCII(cell[0]) && isVisibleASCII(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimSpace(strings.Trim(cell, " \t\uFEFF\u200B\u200E\u200F\x1A"))
}

func isVisibleASCII(c byte) bool { return ' ' < c && c < 0x7F }

func (s *textSource) hasRowName(cells []string) bool {
	if strings.HasPrefix(s.row, `"`) {
		return strings.Count(s.row, `"`) < 2*len(cells)
	}
	// Between commas, the extra cell may as well be half of a number.
	return cells[0] == "1" && !strings.HasPrefix(s.row, "1,")
}
