package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mote/mote/internal/lang/source"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	endOfLine
	word
	number
	symbol
)

type token struct {
	kind tokenKind
	text string
	span source.Span
}

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the file"
	case endOfLine:
		return "the end of the line"
	}
	return `"` + t.text + `"`
}

// symbols has each symbol before its prefixes.
var symbols = strings.Fields("== != <= >= && || .* ./ += | ' + - * / % ^ ! < > ? : = ~ , ( ) [ ] { }")

// foreign is what other languages and word processors write, each before its prefixes.
var foreign = []struct{ text, hint string }{
	{";", "A statement ends with its line: leave out the semicolon."},
	{"//", "A comment starts with #."},
	{"/*", "A comment starts with #."},
	{"**", "A power is written x^2."},
	{"%%", "A remainder is written a % b."},
	{"%*%", "A matrix product is written A * x."},
	{"−", "Type a plain minus sign, -."},
	{"–", "Type a plain minus sign, -."},
	{"∼", "Type a plain tilde, ~."},
	{"\xff\xfe", "Save the model as UTF-8 text."},
	{"\xfe\xff", "Save the model as UTF-8 text."},
}

// strayHints explain characters that are no symbol on their own.
var strayHints = map[rune]string{
	'&':            "Write && for and.",
	'.':            "A name holds letters, digits and _ only.",
	'$':            "A column is read by its own name: declare it with data u, then write u[t].",
	'"':            "A column is named without quotes. For a header that is not a name, use --column y=Header.",
	utf8.RuneError: "Save the model as UTF-8 text.",
}

type lexer struct {
	file *source.File
	at   int
	// open holds the round and square brackets that are not closed yet.
	open []token
	// continues says that the last token cannot end a statement.
	continues bool
}

func (l *lexer) rest() string { return l.file.Text[l.at:] }

func (l *lexer) take(kind tokenKind, length int) token {
	span := source.Span{File: l.file, From: l.at, To: l.at + length}
	l.at += length
	return token{kind, span.Text(), span}
}

func (l *lexer) next() token {
	l.skipSpace()
	l.continues = false
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return l.take(endOfFile, 0)
	case isLineBreak(first):
		return l.take(endOfLine, 1)
	case unicode.IsLetter(first) || first == '_':
		return l.take(word, prefixLength(rest, inName))
	case startsWithDigit(strings.TrimPrefix(rest, ".")):
		return l.take(number, numberLength(rest))
	}
	return l.symbol()
}

// skipSpace passes blanks, comments and the line breaks inside a statement.
func (l *lexer) skipSpace() {
	joined := l.continues || len(l.open) > 0
	for {
		l.at += prefixLength(l.rest(), func(r rune) bool { return unicode.IsSpace(r) && (joined || !isLineBreak(r)) })
		if !strings.HasPrefix(l.rest(), "#") {
			return
		}
		l.at += prefixLength(l.rest(), func(r rune) bool { return !isLineBreak(r) })
	}
}

func (l *lexer) symbol() token {
	for _, f := range foreign {
		if strings.HasPrefix(l.rest(), f.text) {
			panic(source.Errorf(l.take(symbol, len(f.text)).span, "unexpected %q", f.text).WithHint("%s", f.hint))
		}
	}
	for _, text := range symbols {
		if strings.HasPrefix(l.rest(), text) {
			t := l.take(symbol, len(text))
			l.track(t)
			return t
		}
	}
	stray, length := utf8.DecodeRuneInString(l.rest())
	t := l.take(symbol, length)
	panic(source.Errorf(t.span, "unexpected %q", t.text).WithHint("%s", strayHints[stray]))
}

func (l *lexer) track(t token) {
	switch t.text {
	case "(", "[":
		l.open = append(l.open, t)
	case ")", "]":
		l.open = l.open[:max(0, len(l.open)-1)]
	case "{", "}", "'":
	default:
		l.continues = true
	}
}

func numberLength(text string) int {
	length := prefixLength(text, isDigit)
	if strings.HasPrefix(text[length:], ".") {
		length += 1 + prefixLength(text[length+1:], isDigit)
	}
	for _, marker := range []string{"e", "e+", "e-", "E", "E+", "E-"} {
		if exponent, ok := strings.CutPrefix(text[length:], marker); ok && startsWithDigit(exponent) {
			return length + len(marker) + prefixLength(exponent, isDigit)
		}
	}
	return length
}

func prefixLength(text string, in func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, in))
}

func isLineBreak(r rune) bool          { return r == '\n' || r == '\r' }
func isDigit(r rune) bool              { return '0' <= r && r <= '9' }
func startsWithDigit(text string) bool { return text != "" && isDigit(rune(text[0])) }

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}
