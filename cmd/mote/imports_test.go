package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A program that imports the library must not link what only the command needs.
func TestLibraryLinksNoCommandLibraries(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "./...")
	list.Dir = "../.."
	lines, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	heavy, public := regexp.MustCompile(`\S*(v1/plot|excelize|kong|/mpb)\S*`), 0
	for line := range strings.Lines(string(lines)) {
		if name, imports, found := strings.Cut(line, " "); found && !strings.Contains(name, "/internal/") {
			public++
			if library := heavy.FindString(imports); library != "" {
				t.Errorf("%s links %s", name, library)
			}
		}
	}
	if public == 0 {
		t.Error("no package was checked")
	}
}
