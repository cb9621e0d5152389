//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// stop signals a run in the folder run once it has come so far. The signal may
// land later than that, or too late, and what the tests check holds all the same.
func (d desk) stop(signal syscall.Signal, line string, reached func(*runfolder.Saved) bool) {
	d.Helper()
	command, stderr := d.command("mote", strings.Fields(line+" --checkpoint-every 0 --threads 1")...)
	modeltest.OK(d.T, command.Start())
	defer func() { _ = command.Process.Kill() }() // in case the test fails first
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for signalled := false; ; {
		select {
		case err := <-ended:
			d.Logf("%s: %v\n%s", line, err, stderr)
			if command.ProcessState.ExitCode() == 2 {
				d.FailNow()
			}
			return
		case <-time.After(time.Millisecond):
		}
		if saved, err := runfolder.Read(d.path("run")); !signalled && err == nil && reached(saved) {
			signalled = true
			_ = command.Process.Signal(signal)
		}
	}
}

func recorded(*runfolder.Saved) bool { return true }

// progress counts the steps, iterations or batches in the last checkpoint.
func progress(saved *runfolder.Saved) int {
	c, err := saved.Checkpoint()
	switch {
	case err != nil || c == nil:
		return 0
	case c.Chains != nil:
		count := c.Chains.Warmed + c.Chains.Drawn
		for _, population := range c.Chains.Populations {
			count += population.Steps
		}
		return count
	}
	return c.Batches.To
}

// past waits for a new checkpoint with that much progress.
func (d desk) past(count int) func(*runfolder.Saved) bool {
	if saved, err := runfolder.Read(d.path("run")); err == nil {
		count = max(count, progress(saved)+1)
	}
	return func(saved *runfolder.Saved) bool { return progress(saved) >= count }
}

func (d desk) writingResults(*runfolder.Saved) bool {
	_, err := os.Stat(d.path("run/mote-unfinished/final.csv"))
	return err == nil
}

// unbroken makes the run that the folder run recorded, with the seed that it drew.
func (d desk) unbroken(line string) {
	d.Helper()
	saved, err := runfolder.Read(d.path("run"))
	modeltest.OK(d.T, err)
	d.run(line + " --out whole --seed " + saved.Value("seed"))
}

func TestAKilledRunResumesToTheUnbrokenOne(t *testing.T) {
	for name, line := range map[string]string{
		"pgibbs": "fit m.mote d.csv --method pgibbs --warmup 600 --draws 2000 --paths",
		"pmmh":   "fit m.mote d.csv --method pmmh --particles 16 --warmup 600 --ess 8000 --no-report",
		"smc2":   "fit m.mote d.csv --method smc2 --chains 2 --ess 200 --draws 800 --paths --no-report",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.stop(syscall.SIGKILL, line+" --out run", recorded)
			d.stop(syscall.SIGKILL, "resume run", d.past(1))
			d.stop(syscall.SIGTERM, "resume run", d.past(1))
			d.stop(syscall.SIGKILL, "resume run", d.past(601))
			d.stop(syscall.SIGINT, "resume run", d.past(1))
			d.stop(syscall.SIGKILL, "resume run", d.past(1))
			d.stop(syscall.SIGKILL, "resume run", d.writingResults)
			d.run("resume run")
			d.unbroken(line)
			d.same("run", "whole")
		})
	}
}

func TestKilledReplicatesResume(t *testing.T) {
	for name, line := range map[string]string{
		"rules":  "rules m.mote --covariates d.csv --particles 4 --replicates 100000 --no-report",
		"filter": "filter m.mote d.csv --set s=1 --particles 100 --replicates 10000 --no-report --paths",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.stop(syscall.SIGKILL, line+" --out run", d.past(1))
			d.stop(syscall.SIGTERM, "resume run", d.past(100))
			d.run("resume run")
			d.unbroken(line)
			d.same("run", "whole")
		})
	}
}

// endless is stopped long before it could finish.
const endless = "smooth m.mote d.csv --set s=1 --particles 4 --warmup 5 --no-report --seed 1 --draws 1e9"

func TestAnInterruptedRunKeepsItsDrawsAndItsFolder(t *testing.T) {
	d := newDesk(t)
	d.stop(syscall.SIGINT, endless+" --out run", func(s *runfolder.Saved) bool {
		if progress(s) < 6 {
			return false
		}
		d.refuses("resume run", "another mote is using it")
		d.refuses(endless+" --out run --force", "another mote is using it")
		return true
	})
	saved, err := runfolder.Read(d.path("run"))
	modeltest.OK(t, err)
	checkpoint, err := saved.Checkpoint()
	modeltest.OK(t, err)
	summary := d.read("run/summary.json")
	if !saved.Interrupted || !strings.Contains(summary, fmt.Sprintf(`"draws": %d,`, checkpoint.Chains.Drawn)) {
		t.Errorf("%+v, with %d draws, has the summary %s", saved, checkpoint.Chains.Drawn, summary)
	}
	d.stop(syscall.SIGTERM, "resume run --restart", func(s *runfolder.Saved) bool { return s.Pending && progress(s) >= 6 })
	if outcome, err := runfolder.ReadOutcome(d.path("run")); err != nil || outcome.Draws < checkpoint.Chains.Drawn {
		t.Errorf("%d draws have replaced %d (%v)", outcome.Draws, checkpoint.Chains.Drawn, err)
	}
}

func TestAnUnfinishedShardIsNeitherMergedNorReplaced(t *testing.T) {
	d := newDesk(t)
	d.stop(syscall.SIGTERM, endless+" --shard 1/1 --out run", d.past(6))
	d.refuses("merge run --out merged", "have not finished: run")
	d.refuses(endless+" --out run", "unfinished run", "mote resume")
	before := d.read("run/mote-unfinished/run.json")
	d.refuses("resume run --ess 2000", "--shard needs --draws")
	if after := d.read("run/mote-unfinished/run.json"); after != before {
		t.Errorf("flags that were refused are on record:\n%s", after)
	}
}

// A limit on the size of files makes writes fail midway, as a full disk does.
func TestAFullDiskHarmsNoEarlierResult(t *testing.T) {
	for _, flags := range []string{"", "--paths"} {
		t.Run(flags, func(t *testing.T) {
			d := newDesk(t)
			line := "fit m.mote d.csv --chains 8 --warmup 20 --no-report --seed 1 " + flags
			d.run(line + " --draws 10 --out run")
			d.run(line + " --draws 1500 --out whole")
			before := d.files("run")
			for _, blocks := range []int{0, 4, 100} {
				script := fmt.Sprintf("ulimit -f %d && exec mote resume run --draws 1500 --checkpoint-every 0", blocks)
				command, stderr := d.command("sh", "-c", script)
				d.ended(command, stderr, 1, "file too large")
				d.holds("run", before, "mote-unfinished")
			}
			d.run("resume run", "continuing")
			d.same("run", "whole")
		})
	}
}
