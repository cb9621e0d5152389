package benchmarks

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

// BenchmarkFits fits, with no flags, models of many kinds that are not among the
// examples. A comment in each says how its data are simulated.
func BenchmarkFits(b *testing.B) {
	models, err := filepath.Glob("models/*.mote")
	modeltest.OK(b, err)
	for _, model := range models {
		b.Run(strings.TrimSuffix(filepath.Base(model), ".mote"), func(b *testing.B) {
			text, err := os.ReadFile(model)
			modeltest.OK(b, err)
			flags := regexp.MustCompile(`# Simulated with: (.*)`).FindSubmatch(text)[1]
			data := filepath.Join(b.TempDir(), "data.csv")
			modeltest.OK(b, os.WriteFile(data, command(b, append([]string{"simulate", model, "--seed", "3"}, strings.Fields(string(flags))...)), 0o644))
			var output []byte
			for b.Loop() {
				output = command(b, []string{"fit", model, data, "--seed", "1", "--json"})
			}
			perRun(b)
			b.ReportMetric(leastESS(b, output)*float64(b.N)/b.Elapsed().Seconds(), "ESS/s")
		})
	}
}

func leastESS(b *testing.B, summary []byte) float64 {
	var fit struct {
		Parameters map[string]struct {
			ESS float64 `json:"ess_bulk"`
		}
	}
	modeltest.OK(b, json.Unmarshal(summary, &fit))
	least := math.Inf(1)
	for _, parameter := range fit.Parameters {
		least = min(least, parameter.ESS)
	}
	return least
}
