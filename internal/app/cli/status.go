package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

const (
	statusDone = iota
	statusFailed
	statusUsage
	statusNotConverged
)

// errNotConverged ends a command whose results, with the reason, have been shown.
var errNotConverged = errors.New("not converged")

var errInterrupted = errors.New("interrupted before there were results")

// A usageError is a fault in the flags, the model or the data.
type usageError struct{ error }

func (u usageError) Unwrap() error { return u.error }

// usage marks an error, which may be nil, as the user's to mend.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// finish shows how a command ended, and returns its exit status.
func (e *env) finish(err error) int {
	e.progress.hide()
	if unwritten := e.stdout.err; unwritten != nil && (err == nil || errors.Is(err, errNotConverged)) {
		err = unwritten
	}
	status := statusOf(err)
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	if status == statusFailed || status == statusUsage {
		fmt.Fprintln(e.stderr, "mote:", err)
	}
	return status
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return statusDone
	case errors.Is(err, errNotConverged):
		return statusNotConverged
	}
	_, isUsage := errors.AsType[usageError](err)
	_, isUnsuited := errors.AsType[*ssm.MethodError](err)
	_, isBadStart := errors.AsType[*sampling.InitError](err)
	refusals := []error{ssm.ErrTooLarge, sampling.ErrIndivisible, csmc.ErrBiased, csmc.ErrNoDensity}
	if isUsage || isUnsuited || isBadStart || slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return statusUsage
	}
	return statusFailed
}
