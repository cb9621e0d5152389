// Package examples holds the models that "mote example" writes. Each is a file
// NAME.mote beside its data, NAME.csv.
package examples

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.mote *.csv
var files embed.FS

// An Example is the text of a model and of its data.
type Example struct{ Model, Data []byte }

// Names lists the examples in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(files, "*.mote")
	for k, name := range names {
		names[k] = strings.TrimSuffix(name, ".mote")
	}
	return names
}

// Find returns the example of that name.
func Find(name string) (example Example, found bool) {
	model, err := files.ReadFile(name + ".mote")
	data, _ := files.ReadFile(name + ".csv")
	return Example{model, data}, err == nil
}

// Title returns the model's first comment.
func (e Example) Title() string {
	first, _, _ := strings.Cut(string(e.Model), "\n")
	return strings.Trim(first, "# \r")
}

// Commands returns the commands that the model's comments suggest.
func (e Example) Commands() (commands []string) {
	for line := range strings.Lines(string(e.Model)) {
		if command, found := strings.CutPrefix(line, "#   mote "); found {
			commands = append(commands, "mote "+strings.TrimSpace(command))
		}
	}
	return commands
}
