package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/internal/sys/phrase"
)

type exampleCommand struct {
	Name  string `arg:"" optional:"" help:"The example to write. Leave it out for a list."`
	Out   string `placeholder:"DIR" default:"." group:"Output" help:"Write to this folder instead of the current one."`
	Force bool   `group:"Output" help:"Replace files of the same names."`
}

func (c *exampleCommand) Run(e *env) error {
	if c.Name == "" {
		for _, name := range examples.Names() {
			example, _ := examples.Find(name)
			fmt.Fprintf(e.stdout, "%-12s %s\n", name, example.Title())
		}
		return nil
	}
	example, found := examples.Find(c.Name)
	if !found {
		return usagef("there is no example %q; there are %s", c.Name, phrase.List(examples.Names()))
	}
	files := []inputFile{{filepath.Join(c.Out, c.Name+".mote"), example.Model}, {filepath.Join(c.Out, c.Name+".csv"), example.Data}}
	for _, f := range files {
		if existing, err := os.ReadFile(f.name); !c.Force && !errors.Is(err, fs.ErrNotExist) && !bytes.Equal(existing, f.content) {
			return usagef("%s exists and differs from the example. Name another folder with --out, or add --force to replace it", f.name)
		}
	}
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.WriteFile(f.name, f.content, 0o666); err != nil {
			return err
		}
	}
	fmt.Fprintf(e.stdout, "Wrote %s and %s. Beside them, try:\n  %s\n",
		files[0].name, files[1].name, strings.Join(example.Commands(), "\n  "))
	return nil
}
