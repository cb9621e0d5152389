package mote_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mote/mote/"

// layers is the table of docs/architecture.md, from the bottom up. A package,
// with those below it in the tree, imports only from its own layer and earlier ones.
var layers = [][]string{
	{"internal/sys"},
	{"internal/simd", "vec", "random"},
	{"internal/symbolic", "dist"},
	{"ssm", "summary", "sampling"},
	{"internal/particle", "smc", "csmc"},
	{"internal/exact"},
	{"internal/mcmc"},
	{"internal/method"},
	{"filtering", "smooth", "fit", "forecast", "rules"},
	{"internal/lang", "lang"},
	{"internal/table", "data", "simulate"},
	{"internal/app", "cmd", "examples"},
	{"internal/testutil", "benchmarks"},
}

const languageLayer = 9

func layerOf(path string) int {
	path = strings.TrimPrefix(path, module)
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
	})
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	heavy := []string{"github.com/alecthomas/kong"}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		if own < 0 && paths[0]+"/" != module {
			t.Errorf("%s is in no layer", paths[0])
			continue
		}
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module) && layerOf(path) > own {
				t.Errorf("%s imports %s, which lies above it", paths[0], path)
			}
			if own <= languageLayer && slices.ContainsFunc(heavy, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
				t.Errorf("the library package %s links %s", paths[0], path)
			}
		}
	}
}
