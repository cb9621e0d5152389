package diagnose

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

// goldenDraws regenerates the input of a case in testdata/posterior.R.
func goldenDraws(shape string, chains, draws int, phi float64) [][]float64 {
	state := int64(1)
	uniform := func() float64 {
		state = state * 48271 % 2147483647
		return float64(state)
	}
	out := make([][]float64, chains)
	for c := range out {
		level := 0.0
		for i := range draws {
			level = math.Floor(phi*level) + uniform() - uniform()
			x := level / (1 << 30)
			switch shape {
			case "far", "outlier":
				x += 1e9
			case "heavy":
				x = 1 / x
			case "counts":
				x = math.Floor(x)
			case "binary":
				x = float64(indicator(x > 1))
			case "repeats":
				if i%3 != 0 {
					x = out[c][i-1]
				}
			case "apart":
				x += float64(c + 1)
			case "spread":
				x *= float64(c + 1)
			case "trend":
				x += float64(i+1) / 128
			}
			out[c] = append(out[c], x)
		}
	}
	if shape == "outlier" {
		out[0][6] = -1e9
	}
	return out
}

// autoregression returns stationary Gaussian chains of unit variance.
func autoregression(rng *rand.Rand, chains, draws int, phi float64) [][]float64 {
	out := make([][]float64, chains)
	for c := range out {
		out[c] = make([]float64, draws)
		x, sd := rng.NormFloat64(), math.Sqrt(1-phi*phi)
		for i := range out[c] {
			x = phi*x + sd*rng.NormFloat64()
			out[c][i] = x
		}
	}
	return out
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func figures(q summary.Quantity) []summary.Number {
	return []summary.Number{q.Mean, q.SD, q.MCSE, q.Q05, q.Q50, q.Q95, q.ESSBulk, q.ESSTail, q.RHat}
}

func TestSummarizeMatchesPosterior(t *testing.T) {
	file, err := os.Open("testdata/posterior.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var workspace Workspace // shared, so that stale buffers would show
	for _, row := range rows[1:] {
		t.Run(strings.Join(row[:4], "_"), func(t *testing.T) {
			number := func(column int) float64 {
				value, err := strconv.ParseFloat(row[column], 64)
				if err != nil {
					t.Fatal(err)
				}
				return value
			}
			chains := goldenDraws(row[0], int(number(1)), int(number(2)), number(3))
			q := workspace.Summarize(chains)
			for k, got := range figures(q) {
				want := number(4 + k)
				tolerance := min(1e-10*math.Abs(want), 1e-6)
				if row[0] == "far" {
					tolerance = min(1e-7*want, 1e-6) // R rounds its chain means to 1e-7 here
				}
				if !near.OrAbsent(float64(got), want, tolerance) {
					t.Errorf("%s is %v, want %v", rows[0][4+k], got, want)
				}
			}
			if got, want := fmt.Sprint(workspace.Mixing("a", chains)), fmt.Sprint(q.Mixing("a")); got != want {
				t.Errorf("Mixing gives %s, Summarize %s", got, want)
			}
		})
	}
}

func TestSummarizeDegenerateDraws(t *testing.T) {
	repeated := func(values ...float64) (chains [][]float64) {
		for _, value := range values {
			chain := make([]float64, 101)
			for i := range chain {
				chain[i] = value
			}
			chains = append(chains, chain)
		}
		return chains
	}
	spoiled := func(value float64) [][]float64 {
		chains := autoregression(seeded(), 4, 1001, 0)
		chains[2][500] = value // the middle draw, which no half-chain holds
		return chains
	}
	for name, c := range map[string]struct {
		chains [][]float64
		want   string
	}{
		"constant":      {repeated(0.1, 0.1, 0.1), "converged: every quantity is constant"},
		"stuck apart":   {repeated(0.1, 0.1, 0.3), "not converged: a is stuck"},
		"stuck in two":  {repeated(0.1, 0.3), "not converged: a is stuck"},
		"infinite":      {repeated(math.Inf(1), math.Inf(1)), "not converged: a cannot be judged"},
		"one NaN":       {spoiled(math.NaN()), "not converged: a cannot be judged"},
		"one infinity":  {spoiled(math.Inf(-1)), "not converged: a cannot be judged"},
		"unspoiled":     {spoiled(0), "converged: the lowest"},
		"no chains":     {nil, "not converged: a cannot be judged"},
		"no draws":      {[][]float64{{}, {}}, "not converged: a cannot be judged"},
		"a single draw": {[][]float64{{1}}, "not converged: a cannot be judged"},
		"three draws":   {[][]float64{{1, 2, 3}, {3, 1, 2}}, "not converged: a cannot be judged"},
	} {
		for _, mixing := range []summary.Mixing{new(Workspace).Summarize(c.chains).Mixing("a"), new(Workspace).Mixing("a", c.chains)} {
			if got := summary.Judge(10, []summary.Mixing{mixing}, nil).String(); !strings.HasPrefix(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
	if q := new(Workspace).Summarize(repeated(0.1, 0.1)); q.Mean != 0.1 || q.SD != 0 || q.Q95 != 0.1 {
		t.Errorf("a constant 0.1 gives %+v", q)
	}
}

func TestEvenlySplitBinaryDrawsHaveAnRHat(t *testing.T) {
	chain := make([]float64, 4000)
	for i := range chain {
		chain[i] = float64(i % 2)
	}
	seeded().Shuffle(len(chain), func(i, j int) { chain[i], chain[j] = chain[j], chain[i] })
	if q := new(Workspace).Summarize([][]float64{chain[:2000], chain[2000:]}); !(q.RHat < 1.01) {
		t.Errorf("R-hat is %v", q.RHat)
	}
}

func TestUnequalChainsAreCut(t *testing.T) {
	chains := autoregression(seeded(), 2, 300, 0.5)
	got, want := new(Workspace).Summarize([][]float64{chains[0], chains[1][:201]}), new(Workspace).Summarize([][]float64{chains[0][:201], chains[1][:201]})
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func BenchmarkDraws(b *testing.B) {
	for _, c := range []struct {
		draws int
		phi   float64
	}{{2000, 0.5}, {2000, 0.9}, {62500, 0.5}, {62500, 0.99}} {
		chains := autoregression(seeded(), 16, c.draws, c.phi)
		var workspace Workspace
		b.Run(fmt.Sprintf("Summarize/draws=%d/phi=%g", c.draws, c.phi), func(b *testing.B) {
			perValue(b, 16*c.draws, func() { workspace.Summarize(chains) })
		})
		b.Run(fmt.Sprintf("Mixing/draws=%d/phi=%g", c.draws, c.phi), func(b *testing.B) {
			perValue(b, 16*c.draws, func() { workspace.Mixing("", chains) })
		})
	}
}

func perValue(b *testing.B, values int, call func()) {
	for b.Loop() {
		call()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*values), "ns/value")
}
