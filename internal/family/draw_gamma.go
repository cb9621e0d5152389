package family

import (
	"math"

	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// standardGamma draws with rate 1 and a shape of at least 1, by the method of
// Marsaglia and Tsang (2000): d (1 + c z)^3 for a normal z, with rejection.
func standardGamma(rng *random.Stream, shape float64) float64 {
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		z := rng.Normal()
		step := c * z
		if step <= -1 {
			continue
		}
		cube, square, u := (1+step)*(1+step)*(1+step), z*z, rng.Uniform()
		// The test is log u < z^2/2 + d (1 - cube + log cube), with the terms
		// that cancel for a large shape taken out.
		if u < 1-0.0331*square*square ||
			kernel.Log(u) < 3*d*(kernel.Log1p(step)-step+step*step*(0.5-step/3)) {
			return d * cube
		}
	}
}

// logStandardGamma draws the logarithm for any shape: with a small one, the
// value itself underflows.
func logStandardGamma(rng *random.Stream, shape float64) float64 {
	if shape >= 1 {
		return kernel.Log(standardGamma(rng, shape))
	}
	return kernel.Log(standardGamma(rng, shape+1)) + kernel.Log(rng.Uniform())/shape
}
