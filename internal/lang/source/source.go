// Package source ties messages to places in a model file.
package source

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// ByteOrderMark may start a File. It is not part of the first line.
const ByteOrderMark = "\uFEFF"

// A File is the text of a model.
type File struct{ Name, Text string }

// A Span is the bytes From to To-1 of a File.
type Span struct {
	File     *File
	From, To int
}

// Text returns the spanned text.
func (s Span) Text() string { return s.File.Text[s.From:s.To] }

// Through returns the span from the start of s to the end of last.
func (s Span) Through(last Span) Span { return Span{s.File, s.From, last.To} }

// Line returns the number, from 1, of the line on which the span starts.
func (s Span) Line() int { return 1 + strings.Count(s.File.Text[:s.From], "\n") }

// Column returns where in its line the span starts, in characters from 1.
func (s Span) Column() int {
	before, _ := s.splitLine()
	return 1 + utf8.RuneCountInString(before)
}

// String returns file:line:column.
func (s Span) String() string { return fmt.Sprintf("%s:%d:%d", s.File.Name, s.Line(), s.Column()) }

// splitLine returns the span's first line, cut where the span starts.
func (s Span) splitLine() (before, after string) {
	before = strings.TrimPrefix(s.File.Text[:s.From], ByteOrderMark)
	after, _, _ = strings.Cut(s.File.Text[s.From:], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], strings.TrimSuffix(after, "\r")
}
