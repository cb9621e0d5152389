package ssm

import (
	"fmt"

	"github.com/mote/mote/internal/sys/resources"
)

// ErrTooLarge is found by errors.Is in the refusal of a job that would not fit in memory.
var ErrTooLarge = resources.ErrTooLarge

// A MethodError says why a method cannot run a model with the options given.
type MethodError struct {
	// Method is empty if none was insisted on, and none suits.
	Method string
	Cause  error
}

func (e *MethodError) Error() string {
	if e.Method == "" {
		return fmt.Sprintf("no method suits this model and these options. %v", e.Cause)
	}
	return fmt.Sprintf("the method %s cannot be used: %v", e.Method, e.Cause)
}

func (e *MethodError) Unwrap() error { return e.Cause }
