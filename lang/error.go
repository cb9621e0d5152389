package lang

import (
	"errors"

	"github.com/mote/mote/internal/lang/source"
)

// An Error is a fault at a place in a model's text: in the text itself, or in what a
// line there needs of the data. Find it in the error of [Compile] with errors.As.
type Error struct {
	// Name is that of the Options. Line and Column count from 1, the latter in characters.
	Name         string
	Line, Column int
	// Hint, if set, says what to do about it.
	Message, Hint string

	whole error
}

// Error gives the place and the message, then the line with a caret, then the hint.
func (e *Error) Error() string {
	if e.whole == nil {
		return e.Message
	}
	return e.whole.Error()
}

func (e *Error) Unwrap() error { return e.whole }

func newError(fault *source.Error, whole error) *Error {
	e := &Error{Message: fault.Message, Hint: fault.Hint, whole: whole}
	if span := fault.Span; span.File != nil {
		e.Name, e.Line, e.Column = span.File.Name, span.Line(), span.Column()
	}
	return e
}

// placed returns an error, which may be nil, as an *Error if it points at the text.
func placed(err error) error {
	if fault, ok := errors.AsType[*source.Error](err); ok {
		return newError(fault, err)
	}
	return err
}
