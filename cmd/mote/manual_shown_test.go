package main

import (
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

// omission is a line of a block that stands for lines left out.
const omission = "..."

// Go code in the manual is compiled and run, as part of an example with a checked output.
func TestManualGoCodeIsFromExamples(t *testing.T) {
	var sources []string
	project := os.DirFS(root)
	modeltest.OK(t, fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(project, path)
		for _, rest := range strings.Split(string(text), "\nfunc Example")[1:] {
			if source, _, _ := strings.Cut(rest, "\n}\n"); strings.Contains(source, "// Output:") {
				sources = append(sources, source)
			}
		}
		return err
	}))
	sameCode := func(shown, source string) bool { return slices.Equal(strings.Fields(shown), strings.Fields(source)) }
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language == "go" && !slices.ContainsFunc(sources, func(source string) bool { return isExcerpt(b.text, source, sameCode) }) {
				t.Errorf("%s: no example holds this code:\n%s", p.path, b.text)
			}
		}
	}
}

// isExcerpt reports whether the whole has each stretch of lines between omissions, in order.
func isExcerpt(shown, whole string, same func(shown, whole string) bool) bool {
	rest := strings.Split(whole, "\n")
	for stretch := range strings.SplitSeq(shown, omission+"\n") {
		lines := slices.Collect(strings.Lines(stretch))
		for len(rest) >= len(lines) && !slices.EqualFunc(lines, rest[:len(lines)], same) {
			rest = rest[1:]
		}
		if len(rest) < len(lines) {
			return false
		}
		rest = rest[len(lines):]
	}
	return true
}

// showsOutput reports whether a page shows what a command printed, up to Monte Carlo error.
func showsOutput(shown, printed string) bool {
	headers := map[string][]string{} // of the table that each printed line is in
	var header []string
	for line := range strings.SplitSeq(printed, "\n") {
		if cells := strings.Fields(line); len(cells) == 0 {
			header = nil
		} else if header != nil {
			headers[line] = header
		} else if slices.Contains(cells, "sd") {
			header = cells
		}
	}
	// In a sentence, the length of the run and its diagnostics depend on the draws.
	figure := regexp.MustCompile(` \d+(\.\d+)?`)
	return isExcerpt(shown, printed, func(shown, printed string) bool {
		if header := headers[printed]; header != nil {
			return sameRow(header, strings.Fields(shown), strings.Fields(printed))
		}
		return figure.ReplaceAllString(strings.TrimSpace(shown), " N") == figure.ReplaceAllString(strings.TrimSpace(printed), " N")
	})
}

// sameRow compares the labels exactly, and the posterior's figures to four standard errors
// of the difference of two converged runs.
func sameRow(header, shown, printed []string) bool {
	labels := slices.Index(header, "mean")
	if len(shown) != len(header) || !slices.Equal(shown[:labels], printed[:labels]) {
		return false
	}
	value := func(row []string, name string) float64 {
		number, _ := strconv.ParseFloat(row[slices.Index(header, name)], 64)
		return number
	}
	limit := 4 * value(printed, "sd") * math.Sqrt(2./summary.DefaultESS)
	// These are the standard errors for a normal law, over that of its mean.
	for name, ratio := range map[string]float64{"mean": 1, "sd": 0.71, "q05": 2.11, "q50": 1.25, "q95": 2.11} {
		if !near.Within(value(shown, name), value(printed, name), ratio*limit) {
			return false
		}
	}
	return true
}

func TestShownOutputMayDifferOnlyByChance(t *testing.T) {
	const table = "name mean sd q05 q50 q95 ess\n"
	const printed = "Ran 100 draws.\n\n" + table + "a 10 2 7 10 13 1500\nb 5 1 3 5 7 1200\n"
	for shown, want := range map[string]bool{
		"Ran 120 draws.\n...\nb 5.1 1 3 5 7.2 1900\n": true,
		"Ran 100 sweeps.\n":                           false,
		table + "a 11 2 7 10 13 1500\n":               false,
		table + "b 5 1 3 5 7 1200\n":                  false,
		"c 5 1 3 5 7 1200\n":                          false,
	} {
		if showsOutput(shown, printed) != want {
			t.Errorf("want %v for\n%s", want, shown)
		}
	}
}
