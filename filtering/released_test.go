package filtering_test

import (
	"encoding"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
)

// The first release saved each NAME.bin of testdata/released after savedAfter rows,
// and went on to give the figures in NAME.txt. Those files must never change.
const savedAfter, releasedRows = 12, 20

var releasedModels = map[string]string{
	"kalman": `data u
		param s ~ half_normal(1)
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0, 1)
		x[t] ~ normal(0.3 * x[t-1] + 0.2 * x[t-2] + u[t-2], s)
		square[t] = x[t]^2
		observe y[t] ~ normal(x[t] + u[1], 0.3)`,
	"vector": `data u
		param s ~ half_normal(1)
		A = [[0.9, 0.1], [0, 0.5]]
		x[1, 1:2] ~ normal(0, 1)
		x[t] ~ multi_normal(A * x[t-1], [[1, 0.3], [0.3, 1]])
		observe y[t] ~ normal(x[t, 1] + x[t, 2] * u[t], s)`,
	"finite": `data u
		param s ~ half_normal(1)
		z[1] ~ bernoulli(0.5)
		z[t] ~ bernoulli(z[t-1] == 1 ? 0.9 : 0.2)
		observe y[t] ~ normal(z[t] + u[t], s)`,
	"plain": `data u
		param s ~ half_normal(1)
		v[1] = 1
		v[t] = s * v[t-1] + u[t-1]^2 + 0.1
		observe y[t] ~ normal(0, sqrt(v[t]))`,
	"volatility": `data u
		param s ~ half_normal(1)
		x[1] ~ normal(0, 1)
		x[t] ~ student_t(5, 0.9 * x[t-1] + 0.1 * cos(t), s)
		observe y[t] ~ normal(u[t], exp(x[t] / 2))`,
	"counts": `data u
		param s ~ half_normal(1)
		n[1] ~ poisson(20)
		n[t] ~ poisson(left[t-1] + 6 + u[t])
		left[t] ~ binomial(n[t], s)
		observe y[t] ~ normal(log(1 + n[t]) - 3, 1)`,
	// The release cached other columns for these two.
	"epidemic": `data u
		param s ~ half_normal(1)
		S[1] = 60
		I[1] = 9
		infected[t] ~ binomial(S[t-1], s * (1 + I[t-1]) / 200)
		recovered[t] ~ binomial(I[t-1], 0.1)
		S[t] = S[t-1] - infected[t]
		I[t] = I[t-1] + infected[t] - recovered[t]
		observe y[t] ~ normal(log(1 + I[t]) - 3 + u[t], 1)`,
	"thinning": `data u
		param s ~ half_normal(1)
		n[1] ~ poisson(60)
		n[t] ~ binomial(n[t-1], 1 - s / 20)
		observe y[t] ~ normal(log(1 + n[t]) - 3 + u[t], 1)`,
}

func releasedRow(t int) (u, y float64) {
	if t%7 == 1 {
		return 0.25, math.NaN()
	}
	return float64(t%5-2) / 4, float64(t*t%11-5) / 4
}

// A continued filter is restored from what was saved, and then gives each later row's figures.
type continued struct {
	saver interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	next func(t int) []float64
}

func releasedStream(t *testing.T, name string, particles int) continued {
	feed, err := lang.CompileFeed(releasedModels[name], lang.Options{Set: map[string]float64{"s": 0.7}})
	modeltest.OK(t, err)
	options := filtering.Options{Seed: 1, Particles: particles, ESS: 4, Predict: true, Quantiles: func(int) bool { return true }}
	stream, err := filtering.NewStream(feed, options)
	modeltest.OK(t, err)
	return continued{stream, func(time int) []float64 {
		e, err := stream.Next(releasedRow(time))
		modeltest.OK(t, err)
		figures := []float64{float64(e.Time), e.LogLikelihood, e.ESS}
		for _, s := range e.States {
			figures = append(figures, s.Mean, s.SD, s.Q50)
		}
		return append(figures, e.Predictions[0].PIT, e.Predictions[0].Q50)
	}}
}

func releasedFilter(t *testing.T, name string, options smc.Options) continued {
	data := lang.Data{}
	for time := range releasedRows {
		u, y := releasedRow(time)
		data["u"], data["y"] = append(data["u"], u), append(data["y"], y)
	}
	model, err := lang.Compile(releasedModels[name], data, lang.Options{Set: map[string]float64{"s": 0.7}})
	modeltest.OK(t, err)
	filter, err := smc.NewFilter(model, options)
	modeltest.OK(t, err)
	return continued{filter, func(int) []float64 {
		modeltest.OK(t, filter.Step())
		figures := []float64{filter.LogLikelihood(0), filter.Mean(0, func(x float64) float64 { return x })}
		for _, count := range filter.DistinctAncestors(0) {
			figures = append(figures, float64(count))
		}
		return figures
	}}
}

func releasedCases(t *testing.T) map[string]continued {
	cases := map[string]continued{
		"filter-paths": releasedFilter(t, "volatility", smc.Options{Seed: 1, Particles: 20, Keep: smc.Paths}),
		"filter-lanes": releasedFilter(t, "kalman", smc.Options{Seed: 1, Particles: 5, Lanes: 8, Resampling: smc.Multinomial}),
	}
	for _, name := range []string{"kalman", "vector", "finite", "plain"} {
		cases["exact-"+name] = releasedStream(t, name, 0)
	}
	for _, name := range []string{"kalman", "vector", "volatility", "counts", "epidemic", "thinning"} {
		cases["particle-"+name] = releasedStream(t, name, 30)
	}
	return cases
}

// A saved generator holds some draws in hand. Until those run out the figures are the release's,
// but for the rounding of weights. Later draws differ, and an exact filter's figures do not need them.
func TestWhatTheFirstReleaseSavedGoesOn(t *testing.T) {
	for name, c := range releasedCases(t) {
		saved, err := os.ReadFile("testdata/released/" + name + ".bin")
		modeltest.OK(t, err)
		text, err := os.ReadFile("testdata/released/" + name + ".txt")
		modeltest.OK(t, err)
		if err := c.saver.UnmarshalBinary(saved); err != nil {
			t.Errorf("%s does not open: %v", name, err)
			continue
		}
		want := strings.Fields(string(text))
		for time := savedAfter; time < releasedRows; time++ {
			got := c.next(time)
			compared, limit := 0, 1e-6
			switch {
			case strings.HasPrefix(name, "exact"):
				compared, limit = 6, 1e-9 // up to the first state's median; the rest may be simulated
			case time == savedAfter && strings.HasPrefix(name, "filter"):
				compared = 1 // up to the likelihood
			case time == savedAfter:
				compared = 2
			}
			if err := sameFigures(got[:compared], want, limit); err != nil {
				t.Errorf("%s, row %d: %v", name, time+1, err)
			}
			want = want[min(len(got), len(want)):]
		}
		if len(want) > 0 {
			t.Errorf("%s lacks %d figures", name, len(want))
		}
	}
}

func sameFigures(got []float64, want []string, limit float64) error {
	if len(got) > len(want) {
		return fmt.Errorf("there are %d figures, want %d", len(got), len(want))
	}
	for k, word := range want[:len(got)] {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil || !near.OrAbsent(got[k], value, limit) {
			return fmt.Errorf("figure %d is %v, want %s", k+1, got[k], word)
		}
	}
	return nil
}
