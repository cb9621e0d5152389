package pmmh

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

// stationary is not valid where |phi| >= 1, which its prior allows.
const stationary = `
param phi ~ normal(0, 1)
x[1] ~ normal(0, 1 / sqrt(1 - phi^2))
x[t] ~ normal(phi * x[t-1], 1)
shifted[t] = x[t] + phi
observe y[t] ~ normal(x[t], 1.5)`

var y = []float64{0.8, 1.9, math.NaN(), -0.4, 1.2}

func compile(t *testing.T, text string, y []float64) *lang.Model {
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{Proposal: lang.Bootstrap})
	modeltest.OK(t, err)
	return model
}

func run(t *testing.T, model *lang.Model, particles int, options sampling.Options) *chains.Result {
	method, err := Method(model, Options{Filter: smc.Options{Particles: particles}, Chains: options.Chains})
	modeltest.OK(t, err)
	result, err := chains.Run(t.Context(), method, options)
	modeltest.OK(t, err)
	return result
}

// moments are what the tests average: of phi, and of the state at the missing cell.
func moments(phi, mean, variance float64) []float64 {
	return []float64{phi, phi * phi, mean, mean*mean + variance, phi * mean}
}

func exactMoments() []float64 {
	sums, total := make([]float64, 5), 0.
	for phi := -0.999; phi < 1; phi += 0.002 {
		s := kalmantest.Scalar{InitialSD: 1 / math.Sqrt(1-phi*phi), Phi: phi, StateSD: 1, ObservationSD: 1.5}.Solve(y)
		weight := math.Exp(s.LogLikelihood - phi*phi/2)
		for k, value := range moments(phi, s.Smoothed.Means(0)[2], s.Smoothed.Variances(0)[2]) {
			sums[k] += weight * value
		}
		total += weight
	}
	for k := range sums {
		sums[k] /= total
	}
	return sums
}

func TestTwoParticlesGiveTheExactPosterior(t *testing.T) {
	const count = 128
	draws := modeltest.Draws(1500)
	means, last := make([][count]float64, 5), make([][]float64, count)
	result := run(t, compile(t, stationary, y), 2, sampling.Options{Seed: 1, Chains: count, Draws: draws, Paths: func(d summary.Draw) error {
		phi, x, before := d.Parameters[0], d.States[2], last[d.Chain]
		for k, value := range moments(phi, x, 0) {
			means[k][d.Chain] += value / float64(draws)
		}
		if before != nil && (phi == before[0]) != slices.Equal(d.States, before[1:]) || d.States[len(y)+2] != x+phi {
			t.Fatalf("the path does not go with phi: %v follows %v", d, before)
		}
		last[d.Chain] = append(append(before[:0], phi), d.States...)
		return nil
	}})
	checks := modeltest.NewChecks(t)
	for k, want := range exactMoments() {
		checks.Mean([]string{"phi", "phi^2", "x", "x^2", "phi x"}[k], means[k][:], want)
	}
	if warnings := move.TallyOf(result).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0].String(), "sqrt(-") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestZeroWeightsOnlyReject(t *testing.T) {
	// The posterior of m is its prior within (-2, 2), times a triangle.
	model := compile(t, "param m ~ uniform(-9, 9)\nx[t] ~ uniform(m - 1, m + 1)\nobserve y[t] ~ uniform(x[t] - 1, x[t] + 1)", []float64{0})
	result := run(t, model, 3, sampling.Options{Seed: 2, Chains: 64, Draws: 500})
	var squares []float64
	for _, draws := range result.ParameterDraws[0] {
		sum := 0.
		for _, m := range draws {
			sum += m * m
		}
		squares = append(squares, sum/float64(len(draws)))
	}
	modeltest.NewChecks(t).Mean("m^2", squares, 2./3)
	if tally := move.TallyOf(result); tally.Invalid > 0 {
		t.Errorf("zero weights were counted as invalid: %+v", tally)
	}
}

func TestTuningReachesTheIdealNoise(t *testing.T) {
	data := modeltest.NewLinearGaussian(40, false).Y
	model := compile(t, "param phi ~ uniform(0.89, 0.91)\nx[1] ~ normal(0, 2)\nx[t] ~ normal(phi * x[t-1], 1)\nobserve y[t] ~ normal(x[t], 0.6)", data)
	particles := TuningOf[float64](run(t, model, 0, sampling.Options{Seed: 3, Chains: 8, Draws: 4})).Most
	e, err := newEstimator(model, smc.Options{Particles: particles, Lanes: 8})
	modeltest.OK(t, err)
	logs := make([]float64, 400)
	for k := 0; k < len(logs); k += 8 {
		modeltest.OK(t, e.Evaluate(t.Context(), logs[k:k+8], slices.Repeat([]float64{0.9}, 8), random.Key{Block: uint64(k)}))
	}
	var sum, squares float64
	for _, log := range logs {
		sum, squares = sum+log/400, squares+log*log/400
	}
	if variance := squares - sum*sum; !(variance > move.IdealVariance/2 && variance < move.IdealVariance*2) {
		t.Errorf("with the %d particles chosen, the variance is %.2f", particles, variance)
	}
}

func TestFramesAndTreeGiveTheSamePaths(t *testing.T) {
	var paths [2][]float64
	for k, keep := range []smc.Memory{0, smc.Paths} {
		e, err := newEstimator(compile(t, stationary, y), smc.Options{Particles: 5, Lanes: 8, Keep: keep})
		modeltest.OK(t, err)
		modeltest.OK(t, e.Evaluate(t.Context(), kernel.Aligned[float64](8), slices.Repeat([]float64{0.5}, 8), random.Key{}))
		for lane := range 8 {
			e.Accept(lane)
		}
		paths[k] = e.path.Column(0)
	}
	if !slices.Equal(paths[0], paths[1]) || slices.Contains(paths[0], 0) {
		t.Errorf("the paths are %v", paths)
	}
}

func TestResumingChangesNoDraw(t *testing.T) {
	model := compile(t, stationary, y)
	for _, count := range []int{1, 16} {
		options := sampling.Options{Seed: 4, Chains: count, Draws: 30}
		whole, resumed := run(t, model, 0, options), options
		var states []*sampling.Checkpoint
		options.Checkpoint = func(state *sampling.Checkpoint) error { states = append(states, state); return nil }
		run(t, model, 0, options)
		for _, resumed.Resume = range states {
			if got := run(t, model, 0, resumed); !reflect.DeepEqual(got.Joint, whole.Joint) || move.TallyOf(got) != move.TallyOf(whole) {
				t.Errorf("%d chains differ when resumed at %+v", count, resumed.Resume.Counters)
			}
		}
	}
}
