package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// acceptance is many times what a command takes to refuse its flags, model or data.
const acceptance = 250 * time.Millisecond

var (
	// callsMote picks the lines to run. Those that only call other programs, such as go or sbatch, are left out.
	callsMote = regexp.MustCompile(`(^|; do )mote [a-z-]`)
	readsRun  = regexp.MustCompile(`mote (forecast|compare|update|resume|merge) |--params `)
	writesRun = regexp.MustCompile(`--out |mote resume `)
	isModel   = regexp.MustCompile(`(?m)^observe `)
)

// A step is a line for the shell, with what the page shows of its output, if anything.
type step struct{ line, output string }

// steps returns the page's lines that call mote, and its blocks that have an output.
func (p page) steps() (steps []step) {
	runnable := strings.NewReplacer("\\\n", "", "go run ./cmd/mote", "mote", "MODEL DATA", "nile.mote nile.csv --set sx=38 --set sy=123")
	for _, b := range p.blocks {
		if b.output != "" {
			steps = append(steps, step{b.text, b.output})
			continue
		}
		for line := range strings.Lines(runnable.Replace(b.text)) {
			if callsMote.MatchString(line) {
				steps = append(steps, step{line: strings.TrimSpace(line)})
			}
		}
	}
	return steps
}

// besideExamples returns a new folder that holds the examples, both loose and as in a checkout.
func besideExamples(t *testing.T) string {
	dir := t.TempDir()
	for _, to := range []string{dir, filepath.Join(dir, "examples")} {
		modeltest.OK(t, os.CopyFS(to, os.DirFS(root+"/examples")))
	}
	return dir
}

// follow takes steps in turn, as a reader would. Unless MOTE_LONG_TESTS is set, a
// run is stopped once it has been accepted, unless its output is shown or a later
// step may need its folder.
func follow(t *testing.T, dir string, steps []step) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands are for a POSIX shell")
	}
	for k, s := range steps {
		needed := s.output != "" || strings.HasPrefix(s.line, "mote example ") ||
			slices.ContainsFunc(steps[k+1:], func(later step) bool { return readsRun.MatchString(later.line) }) && writesRun.MatchString(s.line)
		printed, err := runLine(t.Context(), dir, s.line, needed || os.Getenv("MOTE_LONG_TESTS") != "")
		if err != nil {
			t.Errorf("%s: %v", s.line, err)
		} else if !showsOutput(s.output, printed) {
			t.Errorf("%s printed\n%s\nand the page shows\n%s", s.line, printed, s.output)
		}
	}
}

func runLine(ctx context.Context, dir, line string, toEnd bool) (printed string, _ error) {
	if !toEnd && strings.HasPrefix(line, "mote ") {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, acceptance)
		defer cancel()
		line = "exec " + line // so that stopping the shell stops mote
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, "sh", "-ec", line)
	command.Dir, command.Stderr = dir, &stderr
	if !toEnd {
		command.Env = append(os.Environ(), "GOMAXPROCS=1")
	}
	stdout, err := command.Output()
	// Most lines give no seed, so a run may by chance end as not converged. The status
	// decides, as there is an error even for a command that succeeds just as its deadline passes.
	const done, notConverged, stopped = 0, 3, -1
	status := command.ProcessState.ExitCode()
	if status == done || status == notConverged || status == stopped && ctx.Err() != nil {
		return string(stdout), nil
	}
	return "", fmt.Errorf("%w\n%s", err, &stderr)
}

func TestManualModelsAndCommandsRun(t *testing.T) {
	for _, p := range manual(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			dir := besideExamples(t)
			for k, b := range p.blocks {
				if b.language != "mote" && !isModel.MatchString(b.text) {
					continue
				}
				// A first line such as "# river.mote" names the file for the page's commands.
				name := append(captures(`^# (\w+\.mote)\n`, b.text), fmt.Sprintf("block%d.mote", k+1))[0]
				modeltest.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(b.text), 0o600))
				if output, err := exec.Command("mote", "check", filepath.Join(dir, name)).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, output)
				}
			}
			follow(t, dir, p.steps())
		})
	}
}

func TestExamplesCommandsRun(t *testing.T) {
	for _, name := range examples.Names() {
		t.Run(name, func(t *testing.T) {
			example, _ := examples.Find(name)
			if suggested := example.Commands(); len(suggested) == 0 || !strings.HasPrefix(suggested[0], "mote fit ") {
				t.Errorf("the suggestions %q do not start with mote fit", suggested)
			}
			var steps []step
			for _, line := range captures(`(?m)^#.* (mote [a-z]+ \S+\.mote.*)`, string(example.Model)) {
				steps = append(steps, step{line: line})
			}
			follow(t, besideExamples(t), steps)
		})
	}
}

func TestAVerdictIsShownOnceWhereBothStreamsMeet(t *testing.T) {
	command := exec.Command("mote", "fit", "nile.mote", "nile.csv", "--seed=1", "--warmup=20", "--draws=10")
	command.Dir = root + "/examples"
	output, _ := command.CombinedOutput() // the status is 3
	text := string(output)
	if strings.Count(text, "Not converged") != 1 || !strings.Contains(text, "warning: Leave out --draws") || strings.Contains(text, "--particles") {
		t.Errorf("want one verdict, and advice that suits an exact fit:\n%s", text)
	}
}
