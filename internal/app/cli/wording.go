package cli

import (
	"regexp"
	"strings"

	"github.com/mote/mote/summary"
)

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// flagOf returns the flag that sets a field of the library's options: --max-draws for MaxDraws.
func flagOf(field string) string {
	return "--" + strings.ToLower(wordBoundary.ReplaceAllString(field, "$1-$2"))
}

// wording speaks of flags.
func (o *output) wording() summary.Wording { return summary.Wording{Option: flagOf} }

// worded returns the library's warnings as the command shows them.
func (o *output) worded(warnings []summary.Warning) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, o.wording().Warning(warning))
	}
	return lines
}
