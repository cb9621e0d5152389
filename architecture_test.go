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
	{"filtering", "smooth", "fit", "mle", "rules"},
	{"internal/lang", "lang"},
	{"internal/table", "data", "simulate", "forecast"},
	{"internal/rolling", "backtest", "compare"},
	{"internal/app", "cmd", "examples"},
	{"internal/testutil", "benchmarks"},
}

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
		}
	}
}

// Where there is a C compiler, one import of net or os/user makes a plain go build link the C library.
func TestTheCommandLinksNoC(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if .CgoFiles}}{{.ImportPath}}{{end}}", "./cmd/mote")
	list.Env = append(list.Environ(), "CGO_ENABLED=1", "GOOS=linux", "GOFLAGS=")
	packages, err := list.Output()
	if err != nil || len(packages) > 0 {
		t.Errorf("the command links %q (%v)", packages, err)
	}
}
