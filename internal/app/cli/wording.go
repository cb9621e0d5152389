package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/summary"
)

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// flagOf returns the flag that sets a field of the library's options: --max-draws for MaxDraws.
func flagOf(field string) string {
	return "--" + strings.ToLower(wordBoundary.ReplaceAllString(field, "$1-$2"))
}

// wordingFor speaks of flags, and of times as the data name them: by group and date.
func wordingFor(times runfolder.Times) summary.Wording {
	words := summary.Wording{Option: flagOf}
	if times.Labels != nil || times.Groups != nil {
		words.Time = func(t int) string {
			if times.Labels != nil && t > len(times.Labels) {
				return fmt.Sprintf("t = %d", t)
			}
			return phrase.Printable(times.Describe(t - 1))
		}
	}
	return words
}

func (o *output) wording() summary.Wording { return wordingFor(o.problem.times) }

// verdict returns a verdict as a sentence.
func (o *output) verdict(v summary.Verdict) string { return sentence(o.wording().Verdict(v)) }

// A locatedError is an error in the data's terms.
type locatedError struct {
	error
	words summary.Wording
}

func (e locatedError) Error() string { return e.words.Message(e.error.Error()) }
func (e locatedError) Unwrap() error { return e.error }

// locate names the group and the date where an error, which may be nil, names a time step.
func locate(err error, times runfolder.Times) error {
	if err == nil {
		return nil
	}
	return locatedError{err, wordingFor(times)}
}

// located does the same for the library's reasons.
func (o *output) located(messages []string) (lines []string) {
	for _, message := range messages {
		lines = append(lines, o.wording().Message(message))
	}
	return lines
}

// worded returns the library's warnings as the command shows them.
func (o *output) worded(warnings []summary.Warning) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, o.wording().Warning(warning))
	}
	return lines
}
