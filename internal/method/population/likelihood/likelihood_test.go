package likelihood

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// inTwoParts evaluates up to the second of four ends, and goes on from there with
// the lanes in reverse order. It returns the results at the last three.
func inTwoParts(t *testing.T, worker Worker[float64], request Request[float64]) []float64 {
	out, ends := kernel.Aligned[float64](4*Lanes), request.Ends
	request.Ends = ends[:2]
	modeltest.OK(t, worker.Evaluate(context.Background(), out[:2*Lanes], request))
	for lane := range Lanes {
		request.From = append(request.From, new(Carried[float64]))
		worker.Keep(request.From[lane], Lanes-1-lane)
	}
	request.Values, request.Ends, request.Key.Block = slices.Clone(request.Values), ends[1:], 1
	slices.Reverse(request.Values)
	slices.Reverse(out[Lanes : 2*Lanes])
	modeltest.OK(t, worker.Evaluate(context.Background(), out[Lanes:], request))
	for row := range slices.Chunk(out, Lanes) {
		slices.Reverse(row)
	}
	return out[Lanes:]
}

func TestFiltersGoOnInOtherLanes(t *testing.T) {
	const text = "param s ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(0.9 * x[t-1], s)\nobserve y[t] ~ normal(x[t], 1)"
	y, checks := []float64{1, 0.2, -1, 0.5, 1.5, 1}, modeltest.NewChecks(t)
	request := Request[float64]{Values: []float64{0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6}, Ends: []int{0, 4, 5, 6}}
	var want []float64
	for _, end := range request.Ends[1:] {
		for _, s := range request.Values {
			oracle := modeltest.LinearGaussian{Y: y[:end]}
			oracle.InitialSD, oracle.Phi, oracle.StateSD, oracle.ObservationSD = 1, 0.9, s, 1
			want = append(want, oracle.Exact().LogLikelihood)
		}
	}
	for _, proposal := range []lang.Proposal{lang.Auto, lang.Bootstrap} {
		model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{Proposal: proposal})
		modeltest.OK(t, err)
		if solver, err := exact.Of(model); proposal == lang.Auto {
			modeltest.OK(t, err)
			for k, got := range inTwoParts(t, Exact[float64](solver), request) {
				if !near.Within(got, want[k], 1e-10) {
					t.Errorf("exact result %d is %v, want %v", k, got, want[k])
				}
			}
		}
		worker, ratios := Estimated(model, smc.Options{Particles: 2}), make([][]float64, len(want))
		for seed := range uint64(modeltest.Draws(1500)) {
			request := request
			request.Doublings, request.Key = []int{1, 4, 4}, random.Key{Seed: seed}
			for k, got := range inTwoParts(t, worker, request) {
				ratios[k] = append(ratios[k], math.Exp(got-want[k]))
			}
		}
		for k := range ratios {
			checks.Mean(fmt.Sprint(proposal, " estimate ", k), ratios[k], 1)
		}
	}
}

func TestRowsAddUpAsTheyDoOneByOne(t *testing.T) {
	rng, data := random.New(1), lang.Data{}
	for row := range 300 {
		data["u"], data["y"], data["z"] = append(data["u"], 3*rng.Normal()), append(data["y"], math.Round(rng.Uniform())), append(data["z"], rng.Normal())
		if row%7 == 3 {
			data["y"][row] = math.NaN()
		}
	}
	const text = "data u\nparam a ~ normal(0, 1)\nobserve y[t] ~ bernoulli_logit(a * u[t] + 1)\nobserve z[t] ~ normal(a * z[t-1], 2)"
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	request := Request[float64]{Values: []float64{-900, -2, 0, 1e-9, 0.3, 1, 40, math.NaN()}, Ends: []int{0, 1, 150, 300}}
	slow := Direct(model).(*direct[float64])
	slow.add = slow.addOneByOne
	want := inTwoParts(t, slow, request)
	for k, got := range inTwoParts(t, Direct(model), request) {
		if !near.OrAbsent(got, want[k], 1e-12*(1+math.Abs(want[k]))) {
			t.Errorf("result %d is %v, want %v", k, got, want[k])
		}
	}
}
