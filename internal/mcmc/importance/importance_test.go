package importance

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

// exponential weighs draws of rate 1 towards the rate 1 - k. The weights have mean 1, and a Pareto tail of shape k.
func exponential(k float64, count int) (values, logWeights []float64) {
	rng := random.NewLanes(1, random.Key{Seed: 1})
	for range count {
		x := -math.Log(rng.Uniform())
		values, logWeights = append(values, x), append(logWeights, math.Log(1-k)+k*x)
	}
	return values, logWeights
}

func TestTheTailIsFound(t *testing.T) {
	const count = 40000
	for _, k := range []float64{0.2, 0.45, 0.95} {
		_, logWeights := exponential(k, count)
		s := Summarise(logWeights)
		near.Check(t, "shape", s.Tail, k, 4*(1+k)/math.Sqrt(3*math.Sqrt(count)))
		if s.Reliable() != (k < 0.7) {
			t.Errorf("with shape %v, Reliable is %v", k, s.Reliable())
		}
	}
}

func TestEstimatesAndTheirErrors(t *testing.T) {
	const k, count = 0.2, 40000
	values, logWeights := exponential(k, count)
	s, variance := Summarise(logWeights), k*k/(1-2*k)
	near.Check(t, "log mean", s.LogMean, 0, 4*s.SE)
	near.Check(t, "se", s.SE, math.Sqrt(variance/count), 0.1*s.SE)
	near.Check(t, "size", s.Size, count/(1+variance), 0.02*count)
	shares := Smoothed(logWeights)
	mean, sd, se := Moments(values, shares)
	near.Check(t, "mean", mean, 1/(1-k), 4*se)
	near.Check(t, "sd", sd, 1/(1-k), 8*se)
	sum := 0.0
	for _, picked := range Resample(shares, count, 0.5) {
		sum += values[picked]
	}
	near.Check(t, "resampled mean", sum/count, mean, 4*se)
}

func TestWeightsAtTheEdges(t *testing.T) {
	if s := Summarise(slices.Repeat([]float64{-900}, 100)); !s.Reliable() || !near.Within(s.LogMean, -900, 1e-9) || s.SE > 1e-6 {
		t.Errorf("equal weights give %+v", s)
	}
	none := slices.Repeat([]float64{math.Inf(-1), math.NaN()}, 50)
	if s := Summarise(none); s.Reliable() || s.Size != 0 {
		t.Errorf("no weight gives %+v", s)
	}
	none[3] = 0
	if s := Summarise(none); s.Reliable() || s.Size != 1 || Smoothed(none)[3] != 1 {
		t.Errorf("one weight gives %+v", s)
	}
}
