package filtering

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func ExampleNewStream() {
	model, err := lang.CompileFeed(`
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], 1)
		observe y[t] ~ normal(x[t], 1)`, lang.Options{})
	if err != nil {
		panic(err)
	}
	stream, err := NewStream(model, Options{})
	if err != nil {
		panic(err)
	}
	for _, y := range []float64{1, math.NaN(), 4} {
		estimate, err := stream.Next(y)
		if err != nil {
			panic(err)
		}
		fmt.Printf("%.2f ", estimate.States[0].Mean)
	}
	// Output: 0.50 0.50 3.00
}

// These read y and u, with lags of both, and have between them every method.
var streamed = map[string]string{
	"kalman": `data u
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0, 1)
		x[t] ~ normal(0.3 * x[t-1] + 0.2 * x[t-2] + u[t-2], 1)
		square[t] = x[t]^2
		observe y[t] ~ normal(x[t] + u[1], 0.3)`,
	"finite": `data u
		s[1] ~ bernoulli(0.5)
		s[t] ~ bernoulli(s[t-1] == 1 ? 0.9 : 0.2)
		observe y[t] ~ normal(s[t] + u[t], 1)`,
	"plain": `data u
		v[1] = 1
		v[t] = 0.5 * v[t-1] + u[t-1]^2 + 0.1
		observe y[t] ~ normal(0, sqrt(v[t]))`,
	"volatility": `data u
		x[1] ~ normal(0, 1)
		x[t] ~ student_t(5, 0.9 * x[t-1] + 0.1 * cos(t), 0.5)
		observe y[t] ~ normal(u[t], exp(x[t] / 2))`,
}

func newStream(t *testing.T, text string, options Options) *Stream {
	t.Helper()
	feed, err := lang.CompileFeed(text, lang.Options{})
	modeltest.OK(t, err)
	stream, err := NewStream(feed, options)
	modeltest.OK(t, err)
	return stream
}

func TestAStreamGivesTheFiguresOfRunAcrossRestorations(t *testing.T) {
	const times = 60 // enough for the Kalman filter to become steady
	u, y := slices.Clone(random.New(1).Normals(times)), slices.Clone(random.New(2).Normals(times))
	y[3] = math.NaN()
	for name, text := range streamed {
		for _, particles := range []int{0, 100} {
			options := Options{Seed: 1, Particles: particles, ESS: 10, Predict: true, Quantiles: func(int) bool { return true }}
			model, err := lang.Compile(text, lang.Data{"u": u, "y": y}, lang.Options{})
			modeltest.OK(t, err)
			if particles == 0 && !IsExact(model, options) {
				continue
			}
			whole, err := Run(t.Context(), model, options)
			modeltest.OK(t, err)
			stream := newStream(t, text, options)
			pieces := &Result{States: diagnose.NewSeries(len(whole.States), times, true), Predictions: []Predictions{{Name: "y"}}}
			for time := range times {
				if time%19 < 2 {
					saved, err := stream.MarshalBinary()
					modeltest.OK(t, err)
					options.Seed++
					stream = newStream(t, text, options)
					modeltest.OK(t, stream.UnmarshalBinary(saved))
				}
				estimate, err := stream.Next(u[time], y[time])
				modeltest.OK(t, err)
				pieces.record(estimate)
				pieces.LogLikelihood = estimate.LogLikelihood
			}
			figures := func(r *Result) string { return fmt.Sprint(r.LogLikelihood, r.Steps, r.States, r.Predictions) }
			if stream.Method != whole.Method || figures(pieces) != figures(whole) {
				t.Errorf("%s, %s: the stream's log-likelihood is %v, and the whole run's %v", name, whole.Method, pieces.LogLikelihood, whole.LogLikelihood)
			}
		}
	}
}

func TestAStreamOutlivesABadRowButNotAFailure(t *testing.T) {
	stream := newStream(t, "data u\nx[t] ~ uniform(0, 1)\nobserve y[t] ~ uniform(x[t] - 1, x[t] + u[t])", Options{Particles: 10})
	for want, row := range map[string][]float64{`row 1, column "u": the value is missing`: {math.NaN(), 0}, "has 1 values": {1}} {
		if _, err := stream.Next(row...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	estimate, err := stream.Next(1, 0.5)
	if modeltest.OK(t, err); estimate.Time != 0 {
		t.Errorf("the first good row has time %d", estimate.Time)
	}
	for _, y := range []float64{1e6, 0.5} {
		if _, err := stream.Next(1, y); !errors.Is(err, ssm.ErrZeroWeights) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAStreamIsNotRestoredToAnotherModel(t *testing.T) {
	text := streamed["volatility"]
	saved, err := newStream(t, text, Options{Particles: 10}).MarshalBinary()
	modeltest.OK(t, err)
	for _, other := range []*Stream{
		newStream(t, strings.Replace(text, "0.9", "0.8", 1), Options{Particles: 10}), newStream(t, text, Options{Particles: 11}),
		newStream(t, text, Options{Particles: 10, Predict: true}), newStream(t, streamed["finite"], Options{}),
	} {
		if other.UnmarshalBinary(saved) == nil {
			t.Error("it was restored")
		}
	}
}

func TestAStreamsRowAllocatesNothing(t *testing.T) {
	stream := newStream(t, streamed["volatility"], Options{Particles: 100, Quantiles: func(int) bool { return true }})
	row := []float64{0, 1}
	for range 2 { // the first prediction compiles its code
		_, err := stream.Next(row...)
		modeltest.OK(t, err)
	}
	if allocations := testing.AllocsPerRun(500, func() { _, err := stream.Next(row...); modeltest.OK(t, err) }); allocations > 0 {
		t.Errorf("%v allocations for a row", allocations)
	}
}

func TestASavedParticleFilterGoesOnWhereAnExactOneWouldBeChosen(t *testing.T) {
	first := newStream(t, streamed["finite"], Options{Method: Particle, Seed: 1})
	saved, err := first.MarshalBinary()
	modeltest.OK(t, err)
	second := newStream(t, streamed["finite"], Options{})
	modeltest.OK(t, second.UnmarshalBinary(saved))
	want, _ := first.Next(0, 1)
	if got, _ := second.Next(0, 1); second.Method != Particle || got.LogLikelihood != want.LogLikelihood {
		t.Errorf("the method %s gives %v, want %v", second.Method, got.LogLikelihood, want.LogLikelihood)
	}
}
