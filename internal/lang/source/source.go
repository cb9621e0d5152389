// Package source ties messages to places in a model file.
package source

// A File is the text of a model.
type File struct{ Name, Text string }

// A Span is the bytes From to To-1 of a File.
type Span struct {
	File     *File
	From, To int
}

// Text returns the spanned text.
func (s Span) Text() string { return s.File.Text[s.From:s.To] }
