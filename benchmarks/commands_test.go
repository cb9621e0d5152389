package benchmarks

import (
	"io"
	"strings"
	"testing"

	"github.com/mote/mote/examples"
	"github.com/mote/mote/internal/cli"
)

// BenchmarkCommands times whole commands, on all cores. The second word of each
// line is an example, which stands for its model and data.
func BenchmarkCommands(b *testing.B) {
	const nile = " --set sx=38 --set sy=123"
	lines := []string{
		"fit nile --method pgibbs", "fit nile --method pmmh", "fit nile --method temper", "fit nile --method ibis", "fit flu --method smc2",
		"smooth nile" + nile, "smooth nile --method csmc" + nile, "smooth nile --method ffbs" + nile,
		"filter nile" + nile, "filter nile --particles 100000" + nile, "check nile",
	}
	for _, name := range examples.Names() {
		lines = append(lines, "fit "+name)
	}
	for _, line := range lines {
		words := strings.Fields(line)
		args := append([]string{words[0], "../examples/" + words[1] + ".mote", "../examples/" + words[1] + ".csv"}, words[2:]...)
		if words[0] != "check" {
			args = append(args, "--seed", "1")
		}
		b.Run(strings.TrimSuffix(line, nile), func(b *testing.B) {
			for b.Loop() {
				var messages strings.Builder
				if status := cli.Main(args, nil, io.Discard, &messages); status != 0 {
					b.Fatalf("exit status %d: %s", status, &messages)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/run")
		})
	}
}
