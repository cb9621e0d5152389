package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

var refusal = regexp.MustCompile(`would need ([\d.]+) GB of memory, and may take [\d.]+ GB of the ([\d.]+) GB`)

// limited runs a line under a ulimit of that many bytes, and returns its status, messages and peak memory.
func (d desk) limited(ulimit string, bytes float64, line string) (status int, messages string, peak float64) {
	command, stderr := d.command("sh", "-c", fmt.Sprintf("ulimit %s %.0f && exec mote %s", ulimit, bytes/1024, line))
	command.Env = append(os.Environ(), "GOMAXPROCS=2")
	_ = command.Run() // the status tells
	state := command.ProcessState
	return state.ExitCode(), stderr.String(), 1024 * float64(state.SysUsage().(*syscall.Rusage).Maxrss)
}

// tightest raises the limit by what each refusal says is lacking, until the line runs. It returns the last need stated, and the peak.
func (d desk) tightest(line string) (stated, peak float64) {
	d.Helper()
	const usable, leastStep = 0.85, 16e6
	for limit := 200e6; ; {
		status, messages, peak := d.limited("-d", limit, line)
		figures := refusal.FindStringSubmatch(messages)
		if figures == nil {
			if status != 0 && status != 3 {
				d.Fatalf("%s was accepted under a limit of %g, and ended with status %d: %.500s", line, limit, status, messages)
			}
			return stated, peak
		}
		needs, _ := strconv.ParseFloat(figures[1], 64)
		has, _ := strconv.ParseFloat(figures[2], 64)
		stated = 1e9 * needs
		limit += max(stated/usable-1e9*has, leastStep)
	}
}

func (d desk) writeRows(rows int) { d.write("long.csv", "u,y\n"+strings.Repeat("0,1\n0,2\n", rows/2)) }

func TestStatedMemoryIsNearTheMeasuredPeak(t *testing.T) {
	if testing.Short() || raceDetector() {
		t.Skip("it runs large jobs, and measures their memory")
	}
	const chains, fixed = " --warmup 1 --draws 255", " --set s=1"
	for name, c := range map[string]struct {
		line string
		rows int
	}{
		"exact fit":    {"fit m.mote long.csv" + chains, 4000},
		"csmc":         {"smooth m.mote long.csv --particles 2" + fixed + chains, 4000},
		"exact smooth": {"smooth m.mote long.csv" + fixed, 200_000},
		"ffbs":         {"smooth m.mote long.csv --method ffbs --particles 20000 --ess 1 --threads 2" + fixed, 80},
		"filter":       {"filter m.mote long.csv --particles 2e6" + fixed, 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.writeRows(c.rows)
			lines := []string{c.line + " --seed 1", c.line + " --seed 1 --out run"}
			if name == "exact fit" {
				lines = append(lines, "resume run --draws 256")
			}
			for _, line := range lines {
				stated, peak := d.tightest(line)
				t.Logf("%s: %.0f MB stated, %.0f MB used", line, stated/1e6, peak/1e6)
				// A job is allowed 85% of the memory, so it may overrun by that much and no more.
				if !(0.85*peak <= stated && stated <= 2.5*peak) {
					t.Fail()
				}
			}
		})
	}
}

func TestALimitOnAddressSpaceIsHonoured(t *testing.T) {
	if raceDetector() {
		t.Skip("the race detector takes terabytes of address space")
	}
	d := newDesk(t)
	status, messages, _ := d.limited("-v", 3e9, "filter m.mote d.csv --set s=1 --particles 3e7")
	if status != 2 || !refusal.MatchString(messages) {
		t.Errorf("status %d: %.500s", status, messages)
	}
}

func TestAnOversizedModelIsRefusedUnread(t *testing.T) {
	if raceDetector() {
		t.Skip("the race detector needs more memory than the limit")
	}
	d := newDesk(t)
	modeltest.OK(t, os.Truncate(d.path("m.mote"), 1e9)) // sparse
	for _, model := range []string{"m.mote", "/dev/zero"} {
		status, messages, _ := d.limited("-d", 200e6, "check "+model)
		if status != 2 || !strings.Contains(messages, "limit of 1048576 bytes") {
			t.Errorf("%s: status %d: %.500s", model, status, messages)
		}
	}
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
