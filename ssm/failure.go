package ssm

import (
	"errors"
	"fmt"
)

// The causes of a Failure.
var (
	ErrZeroWeights = errors.New("every particle has weight zero")
	ErrNotANumber  = errors.New("a particle's weight is not a finite number")
)

// A Failure ends one chain's run. Its neighbours in other lanes go on.
type Failure struct {
	// Time counts from 0.
	Time int
	// Cause is ErrZeroWeights or ErrNotANumber.
	Cause error
	// Detail is what the model had to say, if it is an Explainer.
	Detail error
	// Lane tells which of several chains side by side it was.
	Lane int
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("at time step %d, %v", f.Time+1, f.Cause)
	if f.Detail != nil {
		text += "\n" + f.Detail.Error()
	}
	return text
}

func (f *Failure) Unwrap() error { return f.Cause }
