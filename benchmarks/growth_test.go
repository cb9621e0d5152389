package benchmarks

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mote/mote/internal/app/cli"
	"github.com/mote/mote/internal/testutil/modeltest"
)

// A dimension is a way in which a problem grows. N stands for its size in the model.
type dimension struct {
	name, model string
	usual, rows int
	// power is that of the size in the work which the job needs.
	power int
}

const (
	scale  = "param s ~ half_normal(1)\n"
	level  = scale + "x[1] ~ normal(0, 1)\nx[t] ~ normal(0.8 * x[t-1], s)\n"
	lagged = scale + "x[1:N] ~ normal(0, 1)\nx[t] ~ normal(0.4 * x[t-1] + 0.4 * x[t-N], s)\n"
	normal = "observe y[t] ~ normal(x[t], 1)\n"
	counts = "observe y[t] ~ poisson(exp(x[t] / 4))\n"
)

var dimensions = []dimension{
	{"width/normal", level + "for (k in 1:N) observe y[t, k] ~ normal(x[t], 3)\n", 20, 100, 1},
	{"width/counts", level + "for (k in 1:N) observe y[t, k] ~ poisson(exp(x[t] / 4))\n", 20, 100, 1},
	{"lag/normal", lagged + normal, 12, 200, 2},
	{"lag/counts", lagged + counts, 12, 200, 1},
	{"groups/normal", "group g\n" + level + normal, 100, 5, 1},
	{"groups/counts", "group g\n" + level + counts, 100, 5, 1},
}

// write puts the model m and the data d in the current folder.
func (d dimension) write(t testing.TB, size int) {
	header, groups, columns := "g,y", 1, 1
	switch {
	case strings.HasPrefix(d.name, "groups"):
		groups = size
	case strings.HasPrefix(d.name, "width"):
		header, columns = "g", size
		for k := range size {
			header += fmt.Sprint(",y", k+1)
		}
	}
	data := []byte(header + "\n")
	for row := range groups * d.rows {
		data = fmt.Appendf(data, "site%d", row/d.rows)
		for column := range columns {
			data = fmt.Appendf(data, ",%d", (row*row+column)%3)
		}
		data = append(data, '\n')
	}
	modeltest.OK(t, os.WriteFile("m", []byte(strings.ReplaceAll(d.model, "N", fmt.Sprint(size))), 0o600))
	modeltest.OK(t, os.WriteFile("d", data, 0o600))
}

// lines returns every command that applies, in an order in which each finds the folders that it reads.
func (d dimension) lines(size int) []string {
	const fixed, short, out = " --seed 1 --set s=0.5", " --chains 8 --warmup 5 --draws 5", " --force --out "
	lines := []string{"check m d --set s=0.5"}
	for _, line := range []string{"filter m d" + fixed, "smooth m d" + fixed + short, "fit m d --seed 1" + short} {
		lines = append(lines, line, line+out+"run")
	}
	lines = append(lines, "resume run --restart", "fit m d --seed 1 --shard 1/1"+short+out+"shard", "merge shard"+out+"run")
	if strings.HasPrefix(d.name, "groups") {
		return append(lines, fmt.Sprint("simulate m", fixed, " --steps 5 --groups ", size))
	}
	const forecast, rules = "forecast run --seed 1 --steps 5 --draws 4000", "rules m --steps 200 --replicates 16 --particles 4" + fixed
	for _, line := range []string{forecast, rules} {
		lines = append(lines, line, line+out+"other")
	}
	return append(lines, "simulate m --steps 200"+fixed)
}

// finishes runs a line, which need not converge.
func finishes(t testing.TB, line string) {
	var messages strings.Builder
	if status := cli.Main(strings.Fields(line), nil, io.Discard, &messages); status != 0 && status != 3 {
		t.Fatalf("%s: exit status %d: %s", line, status, &messages)
	}
}

// BenchmarkGrowth times every command, with and without --out, at a usual size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	for _, d := range dimensions {
		for _, size := range []int{d.usual, 10 * d.usual} {
			b.Run(fmt.Sprint(d.name, "=", size), func(b *testing.B) {
				b.Chdir(b.TempDir())
				d.write(b, size)
				for _, line := range d.lines(size) {
					name, _, _ := strings.Cut(line, " ")
					if _, folder, saves := strings.Cut(line, "--out "); saves {
						name += "-out-" + folder
					}
					b.Run(name, func(b *testing.B) {
						for b.Loop() {
							finishes(b, line)
						}
						perRun(b)
					})
				}
			})
		}
	}
}

func allocations(t *testing.T, d dimension, size int, line string) float64 {
	d.write(t, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	finishes(t, line)
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs - before.Mallocs)
}

// Allocations count the work of compiling and planning, so the filter is held to one pass. Each further unit of size may cost
// no more, by half, between 5 and 10 times the least size than between 1 and 5 times.
func TestAllocationsGrowNoFasterThanTheJob(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, d := range dimensions {
		for _, line := range []string{"check m d --set s=0.5", "filter m d --seed 1 --set s=0.5 --particles 100 --force --out run"} {
			var counted, work [3]float64
			for k, times := range []int{1, 5, 10} {
				size := times * d.usual / 2
				counted[k], work[k] = allocations(t, d, size, line), math.Pow(float64(size), float64(d.power))
			}
			early, late := (counted[1]-counted[0])/(work[1]-work[0]), (counted[2]-counted[1])/(work[2]-work[1])
			if !(late <= 1.5*early) {
				t.Errorf("%s, %s: %v allocations", d.name, line, counted)
			}
		}
	}
}

// Compiling a model takes thousands of allocations, so it must not be done for each group.
func TestGroupsShareTheirCompiledCode(t *testing.T) {
	t.Chdir(t.TempDir())
	d, line := dimensions[len(dimensions)-1], "check m d --set s=0.5"
	if each := (allocations(t, d, 200, line) - allocations(t, d, 100, line)) / 100; !(each < 1000) {
		t.Errorf("each group takes %.0f allocations", each)
	}
}
