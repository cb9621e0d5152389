package maximum

import (
	"testing"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/sampling"
)

// The likelihood has a hill near -2, and one near 2 that is 0.8 higher. The best start is on top of the first, and another on the side of the second.
func TestAStartOnAHigherHillIsFollowed(t *testing.T) {
	model, err := lang.Compile("param m ~ normal(0, 3)\nx[t] ~ normal(0, 0.1)\nobserve y[t] ~ student_t(30, m^2 + x[t], 1)\nobserve z[t] ~ normal(m, 3)",
		lang.Data{"y": {4, 4, 4, 4}, "z": {0.45, 0.45, 0.45, 0.45}}, lang.Options{})
	modeltest.OK(t, err)
	p, err := New(model, Options{})
	modeltest.OK(t, err)
	l, f := ledger.New(t.Context(), sampling.Options{Seed: 1}), &Found{Particles: scouts, Read: []int{0}}
	for _, x := range []float64{-2, 2.17} {
		f.Starts = append(f.Starts, Start{X: []float64{x}, SDs: []float64{0.1}, Trace: []float64{0}})
	}
	best, err := p.rank(l, f)
	modeltest.OK(t, err)
	if best.X[0] != -2 {
		t.Fatalf("the best start is at %v", best.X)
	}
	modeltest.OK(t, p.summit(l, f, best))
	near.Check(t, "m", f.X[0], 2, f.Quadratic.SD(0)/2)
}
