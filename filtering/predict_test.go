package filtering

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func TestPredictionsMatchKalman(t *testing.T) {
	lg := modeltest.NewLinearGaussian(7, false)
	guided := lg.Misguided()
	guided.Observed = []ssm.Observed[float64]{{
		Name: "y", Value: func(t int) float64 { return lg.Y[t] }, Draw: func(_ int, x float64, rng *random.Stream) float64 { return x + rng.Normal() },
	}}
	y := []float64{0.5, -1, math.NaN(), 2, 1.5, -0.5, 1}
	lagged, err := lang.Compile(`
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0.2 * x[1], 1)
		x[3] ~ normal(0.2 * x[2], 1)
		x[t] ~ normal(0.2 * x[t-1] + 0.7 * x[t-3], 1)
		observe y[t] ~ normal(x[t], 1)`, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	type matrix = [][]float64
	var rows matrix
	for _, value := range y {
		rows = append(rows, []float64{value})
	}
	first := matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}}
	laggedTruth := kalmantest.Model{
		InitialMean: make([]float64, 3), InitialCov: first, Transition: matrix{{0.2, 0, 0.7}, {1, 0, 0}, {0, 1, 0}}, StateCov: first,
		Observation: first[:1], ObservationCov: matrix{{1}},
	}.Solve(rows)
	for name, c := range map[string]struct {
		model  ssm.Model[float64]
		method Method
		truth  kalmantest.Solution
	}{"guided": {guided, Particle, lg.Exact()}, "optimal": {lagged, Particle, laggedTruth}, "exact": {lagged, Exact, laggedTruth}} {
		result, err := Run(t.Context(), c.model, Options{Seed: 1, Method: c.method, ESS: 4000, Predict: true})
		modeltest.OK(t, err)
		p := result.Predictions[0]
		// The error is that of the 40000 draws, and of at least 4000 effective particles.
		errorOf := func(probability float64) float64 {
			return math.Sqrt(probability * (1 - probability) * (1./40000 + 1./4000))
		}
		for time, mean := range c.truth.PredictedData.Means(0) {
			law := distuv.Normal{Mu: mean, Sigma: math.Sqrt(c.truth.PredictedData.Variances(0)[time])}
			if want := law.CDF(p.Observed[time]); !near.OrAbsent(p.PIT[time], want, 4*errorOf(want)) {
				t.Errorf("%s, time %d: PIT %v, want %v", name, time, p.PIT[time], want)
			}
			for probability, quantile := range map[float64]float64{0.05: p.Q05[time], 0.5: p.Q50[time], 0.95: p.Q95[time]} {
				if !near.Within(law.CDF(quantile), probability, 4*errorOf(probability)) {
					t.Errorf("%s, time %d: quantile %v is %v, want %v", name, time, probability, quantile, law.Quantile(probability))
				}
			}
		}
	}
}

func TestCalibrationOfCounts(t *testing.T) {
	const text = `
		low = 0.3
		high = 4
		stay = 0.95
		s[1] ~ bernoulli(0.5)
		s[t] ~ bernoulli(s[t-1] == 1 ? stay : 1 - stay)
		observe y[t] ~ poisson(s[t] == 1 ? high : low)`
	rng, y, state := random.New(1), make([]float64, 1000), 0
	for time := range y {
		if rng.Uniform() > 0.95 {
			state = 1 - state
		}
		y[time] = distuv.Poisson{Lambda: []float64{0.3, 4}[state], Src: rng}.Rand()
	}
	for want, set := range map[string]map[string]float64{"look uniform": nil, "too narrow": {"high": 2}, "not uniform": {"stay": 0.5}} {
		model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{Set: set})
		modeltest.OK(t, err)
		result, err := Run(t.Context(), model, Options{Seed: 1, ESS: 30, Predict: true})
		modeltest.OK(t, err)
		// Either fault leaves some of the state's persistence in the PIT values.
		if got := result.Predictions[0].Calibration(); !strings.Contains(got.String(), want) || (got.Independent < 0.01) != (set != nil) {
			t.Errorf("%v: %v; want %q", set, got, want)
		}
	}
}

func TestKolmogorovsCriticalValues(t *testing.T) {
	for distance, want := range map[float64]float64{1.3581: 0.05, 1.6276: 0.01, 0.8276: 0.5} {
		if got := kolmogorov(distance/1e5, 1e10); !near.Within(got, want, 1e-4) {
			t.Errorf("%v: got %v, want %v", distance, got, want)
		}
	}
}

func TestPredictionsOfManyColumnsTakeNoMoreDrawsInAll(t *testing.T) {
	const times = 100
	for _, columns := range []int{20, 200} {
		model := modeltest.NewLinearGaussian(times, false).Misguided()
		model.Observed = make([]ssm.Observed[float64], columns)
		predictor, err := newPredictor(model, Options{Predict: true})
		modeltest.OK(t, err)
		if drawn := predictor.parents.Len() * columns * times; drawn != 2e7 {
			t.Errorf("%d columns take %d draws", columns, drawn)
		}
	}
}
