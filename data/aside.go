package data

import (
	"slices"
	"strings"
	"unicode"
)

// This file tells rows of data from comments, totals and footers. When in doubt
// a row is data: it is then refused with its line, not dropped.

// leadOf is the first cell of a row that is not blank.
func leadOf(cells []string) string {
	for _, cell := range cells {
		if cell != "" {
			return cell
		}
	}
	return ""
}

// words lists the runs of letters in a text, in lower case.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// isComment tells a comment from a spreadsheet's #N/A, #DIV/0! and ####.
func isComment(lead string) bool {
	if !strings.HasPrefix(lead, "#") || isWord(lead) {
		return false
	}
	isError := lead == strings.ToUpper(lead) && !strings.Contains(lead, " ") && strings.ContainsAny(lead[len(lead)-1:], "!?")
	return !isError && (lead == "#" || strings.Trim(lead, "#") != "")
}

// isCommentRow tells a comment from a row of data whose name starts with #.
func (h *header) isCommentRow(cells []string) bool {
	return isComment(cellAt(cells, 0)) && (h.rowFault(cells, 0) != nil || isValue(trim(cells[0][1:])) && namesTime(h.headers[0]))
}

// isPlainlyData is the quick test that nearly every row passes.
func (b *body) isPlainlyData(cells []string, lead string) bool {
	if b.times != nil && b.times.field < len(cells) {
		lead = cells[b.times.field]
	}
	if len(cells) != len(b.headers) || lead == "" {
		return false
	}
	last := lead[len(lead)-1]
	return (isDigit(lead[0]) || lead[0] == '-') && (isDigit(last) || last == 'Z' || last == 'M')
}

// isAside says whether a row is a total or a remark, which may only follow the data.
func (b *body) isAside(cells []string, lead string) bool {
	text := strings.Join(cells, " ")
	switch {
	case isValue(lead) || isWord(lead) || b.selects(lead):
		return false
	case strings.Trim(lead, "-=_*`~") == "" && !strings.ContainsFunc(text, unicode.IsDigit),
		strings.HasPrefix(lead, "©") || strings.HasPrefix(strings.ToLower(text), "(c) "),
		b.separator == spaces && len(cells) > len(b.headers)+2 && len(words(text)) >= len(cells)/2+2:
		return true
	case b.times != nil && isValue(cellAt(cells, b.times.field)):
		return false
	}
	// Where rows of data start with a name, only a plain word marks a total.
	firstLead := leadOf(b.first)
	named := firstLead != "" && !isValue(firstLead) && !isWord(firstLead) && (b.times == nil || b.times.isText)
	switch first := cellAt(words(lead), 0); {
	case isTotal(first) || !named && (isStatistic(first) || isRemark(first)):
		return true
	case b.rowFault(cells, 0) == nil && (named || slices.ContainsFunc(b.fields, func(f int) bool { return isNumber(cellAt(cells, f)) })):
		return isRemark(first) && len(withoutTrailingBlanks(cells)) == 1
	case b.times != nil && !b.times.isText && !isDigit(lead[0]):
		return true
	}
	isProse := !strings.ContainsFunc(text, unicode.IsDigit) || len(b.headers) > 1 && len(withoutTrailingBlanks(cells)) == 1
	return isProse && (len(words(text)) >= 3 || slices.ContainsFunc(words(text), isRemark))
}

func isTotal(word string) bool {
	switch word {
	case "total", "totals", "subtotal", "grand", "sum", "mean", "average", "summe", "gesamt", "insgesamt", "totale", "totaal":
		return true
	}
	return false
}

func isStatistic(word string) bool {
	switch word {
	case "avg", "median", "min", "minimum", "max", "maximum", "sd", "std", "stdev", "variance", "count", "n", "all", "overall":
		return true
	}
	return false
}

func isRemark(word string) bool {
	switch word {
	case "source", "sources", "note", "notes", "copyright", "generated", "exported", "downloaded", "updated", "rows", "records", "end":
		return true
	}
	return false
}
