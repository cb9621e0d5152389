package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mote/mote/internal/runfolder"
)

// command returns the line that makes the run again, inside its folder.
func command(m runfolder.Manifest) string {
	const covariates = "--covariates="
	words := append([]string{"mote", m.Command, m.Model}, m.Flags...)
	if at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, covariates) }); at >= 0 {
		words[at] = covariates + m.Data
	} else if m.Data != "" {
		words = slices.Insert(words, 3, m.Data)
	}
	plain := regexp.MustCompile(`^[\w.,:/=+-]+$`)
	for k, word := range words {
		if !plain.MatchString(word) {
			words[k] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(append(words, "--out", "again"), " ")
}
