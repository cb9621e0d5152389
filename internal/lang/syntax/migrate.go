package syntax

import (
	"strings"

	"github.com/mote/mote/internal/lang/source"
)

// DividingElements writes each / of a model as ./, which is what it meant in the first
// release, also between matrices. The models in that release's run folders are read so.
func DividingElements(text string) string {
	var written strings.Builder
	l, copied := lexer{file: &source.File{Text: strings.TrimPrefix(text, source.ByteOrderMark)}}, 0
	err := func() (err error) {
		defer source.Catch(&err)
		for t := l.next(); t.kind != endOfFile; t = l.next() {
			if t.text == "/" {
				written.WriteString(l.file.Text[copied:t.span.From] + " .")
				copied = t.span.From
			}
		}
		return nil
	}()
	if err != nil {
		return text
	}
	return written.String() + l.file.Text[copied:]
}
