package cli

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// A textWriter is standard output or standard error. Whatever a file's name or content holds, only text
// passes: a character that a terminal would obey is spelled as in JSON, \u001b, so JSON keeps its meaning.
type textWriter struct {
	to io.Writer
	// shares is nil unless the status line goes to the same place.
	shares *progress
	// err is the first failure, which the command reports however the writing code treated it.
	err error
	// cut is the start of a character whose end is yet to come, and text is room for one write.
	cut, text []byte
}

func (w *textWriter) Write(given []byte) (int, error) {
	rest, text := given, w.text[:0]
	if len(w.cut) > 0 {
		rest = append(w.cut, given...)
	}
	for utf8.FullRune(rest) {
		plain := 0
		for plain < len(rest) && (' ' <= rest[plain] && rest[plain] <= '~' || rest[plain] == '\n' || rest[plain] == '\t') {
			plain++
		}
		if plain > 0 {
			text, rest = append(text, rest[:plain]...), rest[plain:]
			continue
		}
		r, size := utf8.DecodeRune(rest)
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			text = fmt.Appendf(text, `\u%04x`, r)
		} else {
			text = utf8.AppendRune(text, r)
		}
		rest = rest[size:]
	}
	w.cut, w.text = append([]byte(nil), rest...), text
	if w.shares != nil {
		defer w.shares.giveWay()()
	}
	if _, err := w.to.Write(text); err != nil {
		if w.err == nil {
			w.err = err
		}
		return 0, err
	}
	return len(given), nil
}
