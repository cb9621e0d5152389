package data

import (
	"cmp"
	"fmt"
	"maps"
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
	commented  bool  // written as a comment, as numpy does
	groupField int   // or -1
	timeFields []int // of the columns that the request names
	asked      []int // for each of the fields, its place among the request's columns
	conditions []condition
	request    *Request
	missing    codes
	loose      []string
}

// headerFault says why a row is not the header.
type headerFault struct {
	error
	matched int  // how many of the request's names the row has
	hasData bool // whether any row holds a number or date
}

func (f *headerFault) Unwrap() error { return f.error }

// condition keeps the rows that have one of some values in a field.
type condition struct {
	field  int
	values codes
}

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
func matchHeader(h header) (header, *headerFault) {
	request := h.request
	var fault *headerFault
	matched := 0
	find := func(spellings []string, flag string) int {
		field, problem := h.find(spellings, flag)
		if problem == "" {
			matched++
		} else if fault == nil {
			fault = &headerFault{error: h.errorAt(h.headerLine, "%s", problem)}
		}
		return field
	}
	h.fields, h.groupField, h.missing = nil, -1, newCodes(request.Missing)
	h.asked = nil
	lacks := func(c Column) bool { return c.Optional && h.matching(c.spellings()) == nil }
	hasAny := slices.ContainsFunc(request.Columns, func(c Column) bool { return !lacks(c) })
	for k, want := range request.Columns {
		if hasAny && lacks(want) {
			continue
		}
		h.asked = append(h.asked, k)
		h.fields = append(h.fields, find(want.spellings(), "--column "+want.Name+"="))
		if fault != nil && len(h.fields) > matched+8 {
			break // enough to know that this is no header
		}
	}
	if request.Group != "" && (request.Like == nil || !h.lacks(request.Group)) {
		h.groupField = find([]string{request.Group}, "")
	}
	times, where := h.timeNames(request.Time), map[string][]string{}
	if like := request.Like; like != nil {
		if inherited := h.timeNames(like.request.Time); request.Time == "" && !slices.ContainsFunc(inherited, h.lacks) {
			times = inherited
		}
		maps.Copy(where, like.request.Where)
		maps.DeleteFunc(where, func(name string, _ []string) bool { return h.lacks(name) })
	}
	for _, name := range times {
		h.timeFields = append(h.timeFields, find([]string{name}, "--time "))
	}
	maps.Copy(where, request.Where)
	for _, name := range slices.Sorted(maps.Keys(where)) {
		h.conditions = append(h.conditions, condition{find([]string{name}, ""), newCodes(where[name])})
	}
	if fault != nil {
		fault.matched = matched
	}
	return h, fault
}

func (h *header) lacks(name string) bool {
	return !slices.ContainsFunc(h.headers, func(header string) bool { return fold(header) == fold(name) })
}

// timeNames splits a request's Time at its commas, unless they are a header's own.
func (h *header) timeNames(time string) []string {
	switch {
	case time == "" || time == NoTime:
		return nil
	case h.lacks(time):
		return strings.Split(time, ",")
	}
	return []string{time}
}

// excludes says whether a row fails a condition. One whose cells may have slipped
// into other columns is kept if it has the value anywhere, so that it is refused.
func (h *header) excludes(cells []string) bool {
	return slices.ContainsFunc(h.conditions, func(c condition) bool {
		if h.separator != sheetCells && len(cells) != len(h.headers) && slices.ContainsFunc(cells, c.values.has) {
			return false
		}
		return !c.values.has(cellAt(cells, c.field))
	})
}

// selects says whether a condition asks for a value, which is then no mark of a total.
func (h *header) selects(value string) bool {
	return slices.ContainsFunc(h.conditions, func(c condition) bool { return c.values.has(value) })
}

// cellsOf splits the current row, and writes NA for each declared code.
func (h *header) cellsOf(source rowSource) ([]string, error) {
	cells, err := source.cells(h.separator)
	for _, field := range h.fields {
		if h.missing.texts != nil && field < len(cells) && h.missing.has(cells[field]) {
			cells[field] = "NA"
		}
	}
	return cells, err
}

func (w Column) spellings() []string {
	if len(w.Spellings) == 0 {
		return []string{w.Name}
	}
	return w.Spellings
}

// find returns the one field with one of the spellings, or says what is wrong.
// The flag is how a user names another column.
func (h *header) find(spellings []string, flag string) (field int, problem string) {
	found := h.matching(spellings)
	if len(found) == 1 && !slices.Contains(spellings, h.headers[found[0]]) {
		h.loose = append(h.loose, fmt.Sprintf("column %s is read as %s", quote(h.headers[found[0]]), spellings[0]))
	}
	switch len(found) {
	case 0:
		return -1, h.absent(spellings[0], flag)
	case 1:
		return found[0], ""
	}
	return -1, fmt.Sprintf("columns %d (%s) and %d (%s) both match %s; rename one",
		found[0]+1, quote(h.headers[found[0]]), found[1]+1, quote(h.headers[found[1]]), quote(spellings[0]))
}

// matching returns the fields that have one of the spellings exactly or, if none has, loosely.
func (h *header) matching(spellings []string) []int {
	if exact := h.fieldsWhere(func(name string) bool { return slices.Contains(spellings, name) }); exact != nil {
		return exact
	}
	return h.fieldsWhere(func(name string) bool {
		return slices.ContainsFunc(spellings, func(s string) bool { return fold(s) == fold(name) }) && !h.request.spells(name)
	})
}

// spells says whether a header is exactly that of a requested column, which
// then keeps it: a model may read both y and Y.
func (r Request) spells(name string) bool {
	return slices.ContainsFunc(r.Columns, func(w Column) bool { return slices.Contains(w.spellings(), name) })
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
func (h *header) absent(name, flag string) string {
	const shown, longestName = 12, 100
	var list, candidates []string
	for _, field := range h.fieldsWhere(func(name string) bool { return len(name) <= longestName }) {
		if len(list) < shown {
			list = append(list, quote(h.headers[field]))
		} else if len(list) == shown {
			list = append(list, "...")
		}
		if !h.request.spells(h.headers[field]) {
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
	h.fields, h.timeFields, h.conditions = slices.Clone(h.fields), slices.Clone(h.timeFields), slices.Clone(h.conditions)
	for _, fields := range [][]int{h.fields, h.timeFields} {
		for i := range fields {
			fields[i]++
		}
	}
	for i := range h.conditions {
		h.conditions[i].field++
	}
	if h.groupField >= 0 {
		h.groupField++
	}
	return h
}
