package maximum

import (
	"testing"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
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

// Filters are tuned at the start, where the observations' sd is large and they are quiet. At the top it is small.
func TestFiltersThatAreNoisyAtTheTopGrow(t *testing.T) {
	const rows, sd = 100, 0.1
	rng, data := random.New(1), lang.Data{}
	for range rows {
		x := rng.Normal()
		data["y"], data["z"] = append(data["y"], x+sd*rng.Normal()), append(data["z"], x+sd*rng.Normal())
	}
	const text = "param s ~ half_normal(1)\nx[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], s)\nobserve z[t] ~ normal(x[t], s)"
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	l := ledger.New(t.Context(), sampling.Options{Seed: 1})
	p, err := New(model, Options{Exact: true, Starts: 1})
	modeltest.OK(t, err)
	want, err := p.Search(l)
	modeltest.OK(t, err)

	model, err = lang.Compile(text, data, lang.Options{Proposal: lang.Bootstrap})
	modeltest.OK(t, err)
	p, err = New(model, Options{})
	modeltest.OK(t, err)
	f := &Found{Particles: scouts, Read: []int{0}, Starts: []Start{{X: []float64{1.5}, SDs: []float64{0.1}, Trace: []float64{0}}}}
	best, err := p.rank(l, f)
	modeltest.OK(t, err)
	modeltest.OK(t, p.summit(l, f, best))
	if burden := f.Score.burden(); burden > 2*mostBurden || f.Score.SE > 0.5 {
		t.Errorf("%d particles left a variance of %v, and a standard error of %v", f.Particles, burden, f.Score.SE)
	}
	// Polish aims at a quarter of a standard error.
	near.Check(t, "log s", f.X[0], want.X[0], 3*want.Quadratic.SD(0)/4)
	near.Check(t, "the log-likelihood", f.Score.Value, want.Score.Value-want.Quadratic.Fall(f.X), 4*f.Score.SE)
}

// The likelihood has a hill near 2, and a far lower one near -2. Both starts are far down a side, and about as high as each other.
func TestStartsAgreeOnlyIfTheyLeadToOneTop(t *testing.T) {
	model, err := lang.Compile("param m ~ normal(0, 3)\nx[t] ~ normal(0, 0.1)\nobserve y[t] ~ student_t(30, m^2 + x[t], 0.3)\nobserve z[t] ~ normal(m, 2)",
		lang.Data{"y": {4, 4, 4, 4}, "z": {4, 4, 4, 4}}, lang.Options{})
	modeltest.OK(t, err)
	p, err := New(model, Options{})
	modeltest.OK(t, err)
	for _, second := range []float64{2.55, -2.4} {
		l, f := ledger.New(t.Context(), sampling.Options{Seed: 1}), &Found{Particles: scouts, Read: []int{0}}
		for _, x := range []float64{2.54, second} {
			f.Starts = append(f.Starts, Start{X: []float64{x}, SDs: []float64{0.04}, Trace: []float64{0}})
		}
		best, err := p.rank(l, f)
		modeltest.OK(t, err)
		modeltest.OK(t, p.summit(l, f, best))
		near.Check(t, "m", f.X[0], 2, f.Quadratic.SD(0)/2)
		if !f.Starts[0].Agrees || f.Starts[1].Agrees != (second > 0) {
			t.Errorf("the starts are %+v", f.Starts)
		}
	}
}
