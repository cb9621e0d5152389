package family

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
)

// The bounds on G must never decide otherwise than G itself.
func TestGammaProposalsAreAcceptedWithTheirExactChance(t *testing.T) {
	for _, d := range []float64{2.0 / 3, 1, 2.5, 10, 300} {
		for z := -9.0; z < 9; z += 0.013 {
			s, chance := z/math.Sqrt(9*d), 0.0
			if s > -1 {
				chance = math.Exp(-3 * d * (s - s*s/2 + s*s*s/3 - math.Log1p(s)))
			}
			const margin = 1e-11
			if chance > margin && !acceptsGamma(d, s, chance-margin) || chance < 1-margin && acceptsGamma(d, s, chance+margin) {
				t.Fatalf("d %v, z %v: the chance of acceptance is not %v", d, z, chance)
			}
			if s > -5 && !math.IsNaN(kernel.Apply(kernel.OpGamma, s, chance+margin, d, 0)) {
				t.Fatalf("d %v, z %v: the kernels accept with a chance above %v", d, z, chance)
			}
		}
	}
}
