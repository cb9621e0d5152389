package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
)

// command returns the shell command that makes the run again: inside its
// folder, unless it starts from the folder of another.
func command(m runfolder.Manifest, origin string) string {
	const covariates, lineWidth = "--covariates=", 100
	words := append([]string{"mote", m.Command, m.Model}, m.Flags...)
	if origin != "" {
		words[2] = origin
	} else if at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, covariates) }); at >= 0 {
		words[at] = covariates + cmp.Or(m.Covariates, m.Data)
	}
	if origin == "" && m.Data != "" && !slices.Contains(words, covariates+m.Data) {
		words = slices.Insert(words, 3, m.Data)
	}
	lines := []string{""}
	for _, word := range append(words, "--out=again") {
		word = phrase.ShellWord(word)
		if len(lines[len(lines)-1])+len(word) > lineWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, " \\\n")[1:]
}
