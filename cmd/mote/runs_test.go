package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// A desk is a folder with a small model and its data, in which to run the command.
type desk struct {
	*testing.T
	dir string
}

const deskModel = `param s ~ half_normal(1)
data u
x[1] ~ normal(0, 2)
x[t] ~ normal(0.8 * x[t-1] + u[t], s)
observe y[t] ~ normal(x[t], 1)
`

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{t, t.TempDir()}
	d.write("m.mote", deskModel)
	d.write("static.mote", "param mu ~ normal(0, 1)\nobserve y[t] ~ normal(mu, 1)\n")
	d.write("d.csv", "year;u;y\n2001;0;0,5\n2002;1;1,5\n2003;0;NA\n2004;-1;0,8\n")
	d.write("panel.mote", "group site\nparam s ~ half_normal(1)\nx[1] ~ normal(0, 1)\n"+
		"x[t] ~ normal(x[t-1], s)\nobserve y[t] ~ poisson(exp(x[t]))\n")
	d.write("panel.csv", "site,y\n\"a,b\",1\n\"a,b\",2\nc,0\nc,3\n")
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d desk) write(name, content string) {
	d.Helper()
	modeltest.OK(d.T, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d desk) read(name string) string {
	d.Helper()
	content, err := os.ReadFile(d.path(name))
	modeltest.OK(d.T, err)
	return string(content)
}

func (d desk) command(program string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = d.dir, &stderr
	return command, &stderr
}

// ended checks a command's status and messages. It need not converge unless it must fail.
func (d desk) ended(command *exec.Cmd, stderr *bytes.Buffer, status int, says ...string) {
	d.Helper()
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		modeltest.OK(d.T, err)
	}
	got := command.ProcessState.ExitCode()
	unsaid := func(text string) bool { return !strings.Contains(stderr.String(), text) }
	if got != status && (status != 0 || got != 3) || slices.ContainsFunc(says, unsaid) {
		d.Fatalf("%v: status %d, want %d with %q:\n%s", command.Args, got, status, says, stderr)
	}
}

// run runs a line of arguments that must give results, and returns its messages.
func (d desk) run(line string, says ...string) string {
	d.Helper()
	command, stderr := d.command("mote", strings.Fields(line)...)
	d.ended(command, stderr, 0, says...)
	return stderr.String()
}

func (d desk) refuses(line string, says ...string) {
	d.Helper()
	command, stderr := d.command("mote", strings.Fields(line)...)
	d.ended(command, stderr, 2, says...)
}

// files returns what a run folder holds. A folder within it has no content.
func (d desk) files(folder string) map[string]string {
	d.Helper()
	entries, err := os.ReadDir(d.path(folder))
	modeltest.OK(d.T, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = ""
		if !entry.IsDir() {
			files[entry.Name()] = d.read(filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// same compares two runs, but for the files that hold CPU times and for those named.
func (d desk) same(folder, want string, but ...string) {
	d.Helper()
	d.holds(folder, d.files(want), append(but, runfolder.CheckpointFile, runfolder.TimingFile)...)
}

func (d desk) holds(folder string, want map[string]string, but ...string) {
	d.Helper()
	got := d.files(folder)
	if want[runfolder.SummaryFile] == "" {
		d.Fatal("there is no run to compare with")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		_, has := got[name]
		if _, wanted := want[name]; !slices.Contains(but, name) && (has != wanted || got[name] != want[name]) {
			d.Fatalf("%s/%s differs:\n%.700s\nwant:\n%.700s", folder, name, got[name], want[name])
		}
	}
}

// chainMethods have checkpoints and shards. Their chains leave the last group ragged.
func chainMethods() map[string]string {
	const fit, smooth = "fit m.mote d.csv --chains 18 --paths ", "smooth m.mote d.csv --set s=0.7 --chains 18 --paths "
	return map[string]string{
		"fit exact":    fit + "--warmup 50 --init s=1",
		"pgibbs":       fit + "--method pgibbs --warmup 50",
		"pmmh":         fit + "--method pmmh --warmup 50 --particles 8 --ess-threshold 0.7",
		"static":       "fit static.mote d.csv --method pgibbs --chains 18 --warmup 50",
		"panel":        "fit panel.mote panel.csv --chains 18 --paths --warmup 50",
		"csmc":         smooth + "--method csmc --rule auto --proposal bootstrap --resampling systematic",
		"smooth exact": smooth,
	}
}

func TestAnExtendedOrMergedRunIsTheWholeOne(t *testing.T) {
	for name, line := range chainMethods() {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			line += " --no-report --seed 1"
			d.run(line + " --draws 70 --out whole")
			d.run(line + " --draws 25 --out run --threads 1")
			d.run("resume run --draws 70 --threads 3", "25 draws in each chain")
			d.same("run", "whole")
			for shard := 1; shard <= 3; shard++ {
				d.run(fmt.Sprintf("%s --draws 25 --shard %d/3 --out %[2]d", line, shard))
			}
			d.run("merge 3 1 2 --out merged")
			d.run("resume merged --draws 70", "25 draws in each chain")
			d.same("merged", "whole")
		})
	}
}

func TestMergedShardsAreTheWholeRun(t *testing.T) {
	for name, line := range map[string]string{
		"chains":          "fit m.mote d.csv --chains 20 --draws 30 --warmup 20 --method pgibbs",
		"temper":          "fit static.mote d.csv --method temper --chains 4 --ess 50 --paths",
		"smc2":            "fit m.mote d.csv --method smc2 --chains 3 --ess 20 --paths --no-report",
		"rules":           "rules m.mote --covariates d.csv --particles 2,3 --rule cm-bs,bs --replicates 1000 --no-report",
		"exact rules":     "rules m.mote --covariates d.csv --particles 2 --exact --replicates 40 --no-report",
		"filter in lanes": "filter m.mote d.csv --set s=1 --particles 16 --replicates 300 --paths --no-report",
		"filter":          "filter m.mote d.csv --set s=1 --ess 20 --replicates 3 --no-report",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.run(line + " --seed 5 --out whole")
			for shard := 1; shard <= 3; shard++ {
				d.run(fmt.Sprintf("%s --seed 5 --shard %d/3 --out %[2]d", line, shard))
			}
			modeltest.OK(t, errors.Join(os.Remove(d.path("m.mote")), os.Remove(d.path("d.csv"))))
			d.run("merge 2 3 1 --out merged")
			d.same("merged", "whole")
		})
	}
}

func TestARunGoesOnToALargerESSOrCap(t *testing.T) {
	const line = "smooth m.mote d.csv --set s=0.7 --rule at --particles 3 --chains 8 --no-report --seed 2 "
	for name, c := range map[string]struct{ first, more, whole, says string }{
		"ess":          {"--ess 300", "--ess 3000", "--ess 3000", "continuing"},
		"a little ess": {"--ess 900", "--ess 901", "--ess 901", "note"},
		"cap":          {"--max-draws 1200", "--max-draws 100000", "--max-draws 100000", "150 draws"},
		"fixed":        {"--max-draws 1200", "--draws 500", "--draws 500", "150 draws"},
		"free":         {"--draws 150", "--ess 2000", "--ess 2000", "starts again from its seed"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.run(line + c.first + " --out run")
			d.run("resume run "+c.more, c.says)
			d.run(line + c.whole + " --out whole")
			d.same("run", "whole")
		})
	}
}

func TestARunWhoseSizeIsSetAtTheOutsetIsExtendedFromItsSeed(t *testing.T) {
	for name, line := range map[string]string{
		"temper":       "fit static.mote d.csv",
		"ibis":         "fit m.mote d.csv --method ibis",
		"smc2":         "fit m.mote d.csv --method smc2",
		"ffbs":         "smooth m.mote d.csv --set s=1 --method ffbs --paths",
		"smooth exact": "smooth m.mote d.csv --set s=1",
		"filter exact": "filter m.mote d.csv --set s=1",
		"filter":       "filter m.mote d.csv --set s=1 --method particle --paths",
		"replicates":   "filter m.mote d.csv --set s=1 --replicates 3",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			line += " --no-report --seed 3 --ess "
			d.run(line + "20 --out run")
			d.run("resume run --ess 40", "starts again from its seed")
			d.run(line + "40 --out whole")
			d.same("run", "whole")
		})
	}
}

func TestADamagedCheckpointIsRefusedAndHarmsNothing(t *testing.T) {
	d := newDesk(t)
	const line, checkpoint = "smooth m.mote d.csv --set s=1 --particles 4 --chains 8 --draws 20 --paths --no-report", "run/checkpoint.bin"
	d.run(line + " --seed 1 --out run")
	d.run(line + " --seed 2 --out other")
	before, good, draws := d.files("run"), d.read(checkpoint), d.read("run/draws.csv")
	flipped := []byte(good)
	flipped[len(good)/2] ^= 1
	for _, c := range []struct{ file, content, says string }{
		{checkpoint, "", "is not a checkpoint"},
		{checkpoint, good[:len(good)/2], "cut short"},
		{checkpoint, string(flipped), "checksum"},
		{checkpoint, strings.Replace(good, "checkpoint 1", "checkpoint 7", 1), "format 7"},
		{checkpoint, d.read("other/checkpoint.bin"), "belongs to another run"},
		{"run/draws.csv", draws[:len(draws)-1], "draws.csv has changed"},
		{"run/draws.csv", strings.Replace(draws, "\n1,1,", "\n1,2,", 1), "draws.csv has changed"},
	} {
		d.write(c.file, c.content)
		d.refuses("resume run --draws 30", c.says, "--restart")
		d.holds("run", before, filepath.Base(c.file))
		d.write(c.file, before[filepath.Base(c.file)])
	}
	modeltest.OK(t, os.Remove(d.path(checkpoint)))
	d.refuses("resume run --draws 30", "checkpoint.bin")
	d.run("resume run --restart")
	d.holds("run", before, runfolder.CheckpointFile)
}
