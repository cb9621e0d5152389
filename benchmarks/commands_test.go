package benchmarks

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/internal/app/cli"
)

// BenchmarkCommands times whole commands, on all cores. The second word of each
// line is an example, which stands for its model and data.
func BenchmarkCommands(b *testing.B) {
	const nile = " --set sx=38 --set sy=123"
	lines := []string{
		"fit nile --method pgibbs", "fit nile --method pmmh", "fit nile --method temper", "fit nile --method ibis", "fit flu --method smc2",
		"smooth nile" + nile, "smooth nile --method csmc" + nile, "smooth nile --method ffbs" + nile,
		"filter nile" + nile, "filter nile --particles 100000" + nile, "check nile",
		"simulate nile" + nile + " --steps 100000", "rules nile" + nile + " --steps 100 --replicates 2000",
		"backtest nile", "backtest vans --first 170", "backtest populations", "mle seasonal", "profile seasonal --over drift",
	}
	for _, name := range examples.Names() {
		lines = append(lines, "fit "+name)
	}
	for _, line := range lines {
		words := strings.Fields(line)
		args := append([]string{words[0], "../examples/" + words[1] + ".mote", "../examples/" + words[1] + ".csv"}, words[2:]...)
		if slices.Contains(words, "--steps") { // the data are simulated
			args = slices.Delete(args, 2, 3)
		}
		if words[0] != "check" {
			args = append(args, "--seed", "1")
		}
		b.Run(strings.Replace(line, nile, "", 1), func(b *testing.B) {
			for b.Loop() {
				command(b, args)
			}
			perRun(b)
		})
	}
}

func command(b *testing.B, args []string) []byte {
	var output, messages bytes.Buffer
	if status := cli.Main(args, nil, &output, &messages); status != 0 {
		b.Fatalf("exit status %d: %s", status, &messages)
	}
	return output.Bytes()
}

func perRun(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/run")
}

func BenchmarkForecast(b *testing.B) {
	run := b.TempDir() + "/run"
	command(b, []string{"fit", "../examples/discoveries.mote", "../examples/discoveries.csv", "--seed", "1", "--out", run})
	for b.Loop() {
		command(b, []string{"forecast", run, "--steps", "100", "--seed", "1"})
	}
	perRun(b)
}

// BenchmarkThreads gives sixteen chains to one thread, and to two.
func BenchmarkThreads(b *testing.B) {
	for _, particles := range []string{"4", "16", "64"} {
		for _, threads := range []string{"1", "2"} {
			b.Run("N="+particles+"/threads="+threads, func(b *testing.B) {
				for b.Loop() {
					command(b, strings.Fields("smooth ../examples/nonlinear.mote ../examples/nonlinear.csv --set sv=3 --set sw=1 --seed 1 "+
						"--chains 16 --warmup 0 --draws 4000 --particles "+particles+" --threads "+threads))
				}
				perRun(b)
			})
		}
	}
}
