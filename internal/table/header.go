package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/sys/phrase"
)

// header is a row that names everything in a request.
type header struct {
	origin
	headerLine int
	separator  separator
	commented  bool // written as a comment, as numpy does
	groupField int  // or -1
	timeField  int  // of the column that the request names, or -1
	loose      []string
}

// headerFault says why a row is not the header.
type headerFault struct {
	message string
	matched int  // how many of the request's names the row has
	hasData bool // whether any row holds a number or date
}

func (f *headerFault) Error() string { return f.message }

// headerNames copies a row without its trailing blanks and comment sign.
func headerNames(cells []string, sep separator) (names []string, commented bool) {
	names = slices.Clone(withoutTrailingBlanks(cells))
	if len(names) > 0 && isComment(names[0]) && (names[0] != "#" || sep == spaces) {
		commented = true
		if names[0] = trim(strings.TrimLeft(names[0], "#")); names[0] == "" {
			names = names[1:]
		}
	}
	return names, commented
}

func withoutTrailingBlanks(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// matchHeader finds the request's columns among the names in h.headers.
func matchHeader(h header, request Request) (header, *headerFault) {
	var fault *headerFault
	matched := 0
	find := func(spellings []string, flag string) int {
		field, problem := h.find(spellings, flag, request)
		if problem == "" {
			matched++
		} else if fault == nil {
			fault = &headerFault{message: h.at(h.headerLine) + ": " + problem}
		}
		return field
	}
	h.fields, h.groupField, h.timeField = nil, -1, -1
	for _, want := range request.Columns {
		h.fields = append(h.fields, find(want.spellings(), "--column "+want.Name+"="))
		if fault != nil && len(h.fields) > matched+8 {
			break // enough to know that this is no header
		}
	}
	if request.Group != "" {
		h.groupField = find([]string{request.Group}, "")
	}
	if request.Time != "" && request.Time != noTime {
		h.timeField = find([]string{request.Time}, "--time ")
	}
	if fault != nil {
		fault.matched = matched
	}
	return h, fault
}

func (w Want) spellings() []string {
	if len(w.Spellings) == 0 {
		return []string{w.Name}
	}
	return w.Spellings
}

// find returns the one field with one of the spellings, or says what is wrong.
// The flag is how a user names another column.
func (h *header) find(spellings []string, flag string, request Request) (field int, problem string) {
	found := h.fieldsWhere(func(name string) bool { return slices.Contains(spellings, name) })
	if len(found) == 0 {
		found = h.fieldsWhere(func(name string) bool {
			return slices.ContainsFunc(spellings, func(s string) bool { return fold(s) == fold(name) }) && !request.spells(name)
		})
		if len(found) == 1 {
			h.loose = append(h.loose, fmt.Sprintf("column %s is read as %s", quote(h.headers[found[0]]), spellings[0]))
		}
	}
	switch len(found) {
	case 0:
		return -1, h.absent(spellings[0], flag, request)
	case 1:
		return found[0], ""
	}
	return -1, fmt.Sprintf("columns %d (%s) and %d (%s) both match %s; rename one",
		found[0]+1, quote(h.headers[found[0]]), found[1]+1, quote(h.headers[found[1]]), quote(spellings[0]))
}

// spells says whether a header is exactly that of a requested column, which
// then keeps it: a model may read both y and Y.
func (r Request) spells(name string) bool {
	return slices.ContainsFunc(r.Columns, func(w Want) bool { return slices.Contains(w.spellings(), name) })
}

func (h *header) fieldsWhere(matches func(name string) bool) (fields []int) {
	for field, name := range h.headers {
		if name != "" && matches(name) {
			fields = append(fields, field)
		}
	}
	return fields
}

// fold drops what people vary when they write the same name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// absent explains that a column is missing and suggests the likeliest one.
func (h *header) absent(name, flag string, request Request) string {
	const shown, longestName = 12, 100
	var list, candidates []string
	for _, field := range h.fieldsWhere(func(name string) bool { return len(name) <= longestName }) {
		if len(list) < shown {
			list = append(list, quote(h.headers[field]))
		} else if len(list) == shown {
			list = append(list, "...")
		}
		if !request.spells(h.headers[field]) {
			candidates = append(candidates, h.headers[field])
		}
	}
	problem := fmt.Sprintf("no column %s; the header has %s", quote(name), cmp.Or(strings.Join(list, ", "), "no names"))
	nearest := source.Nearest(name, candidates)
	if others := slices.DeleteFunc(candidates, namesTime); nearest == "" && len(others) == 1 {
		nearest = others[0]
	}
	switch {
	case flag != "" && nearest != "":
		return fmt.Sprintf("%s; if you mean %s, add %s%s", problem, quote(nearest), flag, shellWord(nearest))
	case flag != "":
		return fmt.Sprintf("%s; choose one with %sNAME", problem, flag)
	case nearest != "":
		return fmt.Sprintf("%s; did you mean %s?", problem, quote(nearest))
	}
	return problem
}

// shellWord quotes a name, so that advice can be pasted into a shell.
func shellWord(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "NAME"
	}
	return phrase.ShellWord(name)
}

// shifted is the header with an unnamed first column before it.
func (h header) shifted() header {
	h.headers = append([]string{""}, h.headers...)
	h.fields = slices.Clone(h.fields)
	for i := range h.fields {
		h.fields[i]++
	}
	for _, field := range []*int{&h.groupField, &h.timeField} {
		if *field >= 0 {
			*field++
		}
	}
	return h
}
