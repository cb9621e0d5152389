package source

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// An Error is a fault at a place in a model.
type Error struct {
	Span Span
	// Hint, if set, says what to do about it.
	Message, Hint string
}

// Errorf returns an Error without a hint.
func Errorf(span Span, format string, args ...any) *Error {
	return &Error{Span: span, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error gives the place and the message, then the line with a caret, then the hint.
func (e *Error) Error() string {
	text := e.Message
	if e.Span.File != nil {
		text = fmt.Sprintf("%s: %s\n%s", e.Span, e.Message, e.Span.excerpt())
	}
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return text
}

// excerptReach is the most characters shown on either side of the caret.
const excerptReach = 120

// excerpt returns the span's first line, and below it a caret at its start.
func (s Span) excerpt() string {
	left, right := s.splitLine()
	before, after := []rune(strings.Map(printable, left)), []rune(strings.Map(printable, right))
	if len(before) > excerptReach {
		before = append([]rune("..."), before[len(before)-excerptReach:]...)
	}
	if len(after) > excerptReach {
		after = append(after[:excerptReach], []rune("...")...)
	}
	var padding strings.Builder
	for _, r := range before {
		padding.WriteString(blank(r))
	}
	return fmt.Sprintf("    %s%s\n    %s^", string(before), string(after), padding.String())
}

// printable keeps a file's control characters away from the terminal.
func printable(r rune) rune {
	if r == '\t' || unicode.IsGraphic(r) {
		return r
	}
	return unicode.ReplacementChar
}

// blank returns white space as wide as r is on a terminal.
func blank(r rune) string {
	switch kind := width.LookupRune(r).Kind(); {
	case r == '\t':
		return "\t"
	case unicode.In(r, unicode.Mn, unicode.Me):
		return ""
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return "  "
	}
	return " "
}
