package student

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

// twoClusters has a tenth of its points far out along the last of three axes.
func twoClusters(rng *random.Stream) (s Sample) {
	for i := range 2000 {
		z := slices.Clone(rng.Normals(3))
		if z[1] += z[0]; i%10 == 0 {
			z[2] = z[2]/3 + 30
		}
		s.Points, s.Weights = append(s.Points, z), append(s.Weights, 1)
	}
	return s
}

func TestMovesKeepTheMixtureThatLogDensityDescribes(t *testing.T) {
	checks, rng := modeltest.NewChecks(t), random.New(1)
	var fitter Fitter
	sample := twoClusters(rng)
	m := fitter.Refine(t.Context(), fitter.Single(sample), sample, twoClusters(rng))
	if len(m.Components) != 2 || !near.Within(min(m.Components[0].Weight, m.Components[1].Weight), 0.1, 0.02) {
		t.Fatalf("the fit is %+v", m)
	}
	m = fitter.Guarded(m, sample)
	// Over draws from q, the mean of p/q is 1 for any density p: here, each cluster's.
	from, to, scratch := make([]float64, 3), make([]float64, 3), make([]float64, 3)
	for _, stride := range []float64{0, 0.3, 0.9} {
		var near, far []float64
		for range modeltest.Draws(20000) {
			m.Jump(from, scratch, rng)
			m.Slide(to, from, scratch, stride, rng)
			shared := -(to[0]*to[0]+(to[1]-to[0])*(to[1]-to[0]))/2 - 1.5*math.Log(2*math.Pi) - m.LogDensity(to, scratch)
			near, far = append(near, math.Exp(shared-to[2]*to[2]/2)), append(far, 3*math.Exp(shared-4.5*(to[2]-30)*(to[2]-30)))
		}
		checks.Mean(fmt.Sprint("near, stride ", stride), near, 1)
		checks.Mean(fmt.Sprint("far, stride ", stride), far, 1)
	}
}

func TestPointsThatCoincideStillHaveADensity(t *testing.T) {
	point := []float64{1e9, 0}
	m := new(Fitter).Single(Sample{Points: [][]float64{point, point}, Weights: []float64{1, 2}})
	if logDensity := m.LogDensity(point, make([]float64, 2)); math.IsNaN(logDensity) || math.IsInf(logDensity, 0) {
		t.Errorf("the log density is %v", logDensity)
	}
}
