package smooth_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func byFFBS(particles int, sampling smooth.Sampling) smooth.Options {
	return smooth.Options{Method: smooth.FFBS, Particles: particles, Sampling: sampling}
}

func withoutDensity(lg modeltest.LinearGaussian) ssm.OneByOne[float64] {
	model := lg.OneByOne()
	model.LogTransition = nil
	return model
}

func TestFFBSMatchesKalman(t *testing.T) {
	lg := modeltest.NewLinearGaussian(8, false)
	lagged, err := lang.Compile(`
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0.2 * x[1], 1)
		x[t] ~ normal(0.2 * x[t-1] + 0.7 * x[t-2], 1)
		observe y[t] ~ normal(x[t], 1)`, lang.Data{"y": lg.Y}, lang.Options{})
	modeltest.OK(t, err)
	var rows [][]float64
	for _, y := range lg.Y {
		rows = append(rows, []float64{y})
	}
	type matrix = [][]float64
	laggedTruth := kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 0}}, Transition: matrix{{0.2, 0.7}, {1, 0}}, StateCov: matrix{{1, 0}, {0, 0}},
		Observation: matrix{{1, 0}}, ObservationCov: matrix{{1}},
	}.Solve(rows)
	for name, c := range map[string]struct {
		model ssm.Model[float64]
		truth kalmantest.Solution
	}{
		"bootstrap": {lg, lg.Exact()}, "optimal": {modeltest.NewLinearGaussian(8, true), lg.Exact()}, "guided": {lg.Misguided(), lg.Exact()},
		"traced": {withoutDensity(lg), lg.Exact()}, "lagged": {lagged, laggedTruth},
	} {
		result, err := smooth.Run(t.Context(), c.model, byFFBS(2001, smooth.Sampling{Seed: 1, Quantiles: true}))
		modeltest.OK(t, err)
		x := result.States[0]
		for time, mean := range c.truth.Smoothed.Means(0) {
			// Five errors, as the ESS is itself estimated, from 15 degrees of freedom.
			sd := math.Sqrt(c.truth.Smoothed.Variances(0)[time])
			limit, ofQuantile := 5*sd/math.Sqrt(x.ESS[time]), 5*2.1*sd*math.Sqrt(1/x.ESS[time]+1./4096)
			if !(near.Within(x.Mean[time], mean, limit) && near.Within(x.SD[time], sd, limit) && near.Within(x.Q95[time]-mean, 1.645*sd, ofQuantile) && result.Verdict.Converged) {
				t.Errorf("%s, time %d: mean %v, sd %v, q95 %v, ESS %v; want %v and %v", name, time, x.Mean[time], x.SD[time], x.Q95[time], x.ESS[time], mean, sd)
			}
		}
	}
}

// The ESS must tell the real error, whether or not the paths have merged.
func TestFFBSKnowsItsError(t *testing.T) {
	lg := modeltest.NewLinearGaussian(30, false)
	var claimed [2]float64
	for k, model := range []ssm.Model[float64]{lg, withoutDensity(lg)} {
		const seeds = 30
		var means []float64
		for seed := range uint64(seeds) {
			result, err := smooth.Run(t.Context(), model, byFFBS(64, smooth.Sampling{Seed: seed}))
			modeltest.OK(t, err)
			x := result.States[0]
			means, claimed[k] = append(means, x.Mean[0]), claimed[k]+x.SD[0]*x.SD[0]/x.ESS[0]/seeds
		}
		if ratio := stat.Variance(means, nil) / claimed[k]; !(math.Abs(math.Log(ratio)) < 3.5*math.Sqrt(2./seeds)) {
			t.Errorf("%T: the variance of the mean is %v times what the ESS claims", model, ratio)
		}
	}
	if claimed[1] < 4*claimed[0] {
		t.Errorf("backward sampling gains too little on tracing: variances %v", claimed)
	}
}

func TestFFBSIsTheSameOnAnyThreads(t *testing.T) {
	var results [2][]summary.Draw
	for k, threads := range []int{1, 3} {
		options := byFFBS(50, smooth.Sampling{Seed: 1, Threads: threads, Paths: func(d summary.Draw) error { results[k] = append(results[k], d); return nil }})
		options.Resampling, options.Trigger = smc.Residual, smc.WhenESSBelow(1)
		_, err := smooth.Run(t.Context(), modeltest.NewLinearGaussian(5, false), options)
		modeltest.OK(t, err)
	}
	if len(results[0]) != 16*50 || !reflect.DeepEqual(results[0], results[1]) {
		t.Errorf("the %d paths depend on the threads", len(results[0]))
	}
}

func TestFFBSTellsOfDegeneracy(t *testing.T) {
	outlier := modeltest.NewLinearGaussian(5, false)
	outlier.Y[2] = 60
	for want, model := range map[string]ssm.Model[float64]{
		"collapsed at t = 3": outlier, "share one ancestor": withoutDensity(modeltest.NewLinearGaussian(400, false)),
	} {
		result, err := smooth.Run(t.Context(), model, byFFBS(100, smooth.Sampling{Seed: 1, Chains: 4}))
		modeltest.OK(t, err)
		if result.Verdict.Converged || !strings.Contains(fmt.Sprint(result.Warnings), want) {
			t.Errorf("%v, with warnings %q; want %q", result.Verdict, result.Warnings, want)
		}
	}
}

func TestFFBSRefusesWhatWouldNotFit(t *testing.T) {
	long := modeltest.NewLinearGaussian(1, false)
	long.Y = make([]float64, 100_000)
	for _, model := range []ssm.Model[float64]{long, withoutDensity(long)} {
		options := byFFBS(10_000_000, smooth.Sampling{})
		options.Trigger = smc.WhenESSBelow(0) // so that no tree is pruned
		if _, err := smooth.Run(t.Context(), model, options); !errors.As(err, new(*resources.MemoryError)) {
			t.Errorf("%T: got %v", model, err)
		}
	}
}
