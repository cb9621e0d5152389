package resample

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
)

const almostOne = 1 - 0x1p-53

var (
	allSchemes = []Scheme{Multinomial, Stratified, Systematic, Residual}
	layouts    = []int{1, 8}
)

// weightsOf gives each lane the weights that ofLane returns.
func weightsOf(t *testing.T, lanes int, ofLane func(lane int) []float64) *Weights {
	particles := len(ofLane(0))
	w, logs := New(particles, lanes), kernel.Aligned[float64](particles*lanes)
	for lane := range lanes {
		for i, weight := range ofLane(lane) {
			logs[i*lanes+lane] = kernel.Log(weight)
		}
	}
	if !w.Set(logs) {
		t.Fatalf("the weights %v are broken", ofLane(0))
	}
	return w
}

func sameWeights(t *testing.T, lanes int, weights []float64) *Weights {
	return weightsOf(t, lanes, func(int) []float64 { return weights })
}

// rotated gives each lane other weights than its neighbours'.
func rotated(weights []float64) func(lane int) []float64 {
	return func(lane int) []float64 {
		return slices.Concat(weights[lane%len(weights):], weights[:lane%len(weights)])
	}
}

// particlesOf returns one chain's particle numbers, and fails on a position of another's.
func particlesOf(t *testing.T, positions []int, lane, lanes int) []int {
	particles := modeltest.Lane(positions, lane, lanes)
	for j, position := range particles {
		if position < 0 || position%lanes != lane {
			t.Fatalf("lane %d of %d has the position %d", lane, lanes, position)
		}
		particles[j] /= lanes
	}
	return particles
}

// invert resamples with every lane's j-th uniform value equal to u(j), and
// fails if anything is written either side of the ancestors.
func invert(t *testing.T, w *Weights, scheme Scheme, u func(j int) float64) []int {
	const guard = -7
	size := w.Particles * w.Lanes
	uniforms, buffer := kernel.Aligned[float64](size), slices.Repeat([]int{guard}, size+4*kernel.Width)
	for k := range uniforms {
		uniforms[k] = u(k / w.Lanes)
	}
	if scheme == Systematic {
		uniforms = uniforms[:w.Lanes]
	}
	ancestors := buffer[2*kernel.Width:][:size]
	w.Invert(scheme, ancestors, uniforms)
	if outside := slices.Concat(buffer[:2*kernel.Width], buffer[2*kernel.Width+size:]); slices.Min(outside) != guard || slices.Max(outside) != guard {
		t.Fatalf("scheme %d wrote outside its %d ancestors: %v", scheme, size, outside)
	}
	return ancestors
}

func TestWorkedCase(t *testing.T) {
	for _, lanes := range layouts {
		w, lane, probabilities := sameWeights(t, lanes, []float64{1, 3, 6}), lanes-1, make([]float64, 3)
		w.Probabilities(probabilities, lane)
		ess := make([]float64, w.Lanes)
		w.ESS(ess)
		got, want := append(probabilities, ess[lane], w.LogSum(lane)), []float64{0.1, 0.3, 0.6, 1 / 0.46, math.Log(10)}
		if !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%d lanes: the probabilities, ESS and log sum are %v, not %v", lanes, got, want)
		}
		ancestors := invert(t, w, Multinomial, func(j int) float64 { return []float64{0.05, 0.42, 0.91}[j] })
		if got := particlesOf(t, ancestors, lane, lanes); !slices.Equal(got, []int{0, 2, 2}) {
			t.Errorf("%d lanes: the ancestors are %v", lanes, got)
		}
	}
}

// roughWeights has runs of zeros, ties, and weights too small to add to the rest.
func roughWeights(particles int, rng *random.Stream) []float64 {
	weights, oddShare := make([]float64, particles), rng.Uniform()
	for i := range weights {
		if weights[i] = math.Exp(rng.Normal()); rng.Uniform() < oddShare {
			weights[i] = []float64{0, 0, 0, 0.1, 0.1, 1e-16, 1e-20, 1e-300, 5e-320}[int(9*rng.Uniform())]
		}
	}
	weights[int(rng.Uniform()*float64(particles))] = 1
	return weights
}

// quantileGap returns how far q lies outside particle i's share of (0, 1).
func quantileGap(weights []float64, i int, q float64) float64 {
	total := floats.Sum(weights)
	return max(floats.Sum(weights[:i])/total-q, q-floats.Sum(weights[:i+1])/total)
}

func checkInversion(t *testing.T, w *Weights, ofLane func(int) []float64, u func(j int) float64) {
	n := float64(w.Particles)
	for _, scheme := range allSchemes {
		ancestors := invert(t, w, scheme, u)
		for lane := range w.Lanes {
			weights := ofLane(lane)
			for j, i := range particlesOf(t, ancestors, lane, w.Lanes) {
				q := map[Scheme]float64{Multinomial: u(j), Stratified: (float64(j) + u(j)) / n, Systematic: (float64(j) + u(0)) / n}[scheme]
				if i >= w.Particles || weights[i] == 0 || scheme != Residual && quantileGap(weights, i, q) > 1e-12 {
					t.Fatalf("scheme %d, %d lanes: child %d, at quantile %v, has the parent %d among %v", scheme, w.Lanes, j, q, i, weights)
				}
			}
		}
	}
}

func TestSchemesInvertTheWeightsWhateverTheRounding(t *testing.T) {
	rng := random.New(1)
	cases := [][]float64{
		append(slices.Repeat([]float64{0.1}, 10), 0), {0, 0.5, 0.5}, slices.Repeat([]float64{1}, 49), {1, 0, 0, 1e-300},
		append(slices.Repeat([]float64{0.1}, 100), 0, 0, 0, 0, 0), append(make([]float64, 100), 1),
	}
	for _, particles := range []int{1, 2, 3, 7, 8, 9, 16, 63, 64, 65, 129} {
		for range modeltest.Draws(8) {
			cases = append(cases, roughWeights(particles, rng))
		}
	}
	for _, weights := range cases {
		ordinary := slices.Clone(rng.Uniforms(len(weights)))
		for _, lanes := range []int{1, 8, 16} {
			w := weightsOf(t, lanes, rotated(weights))
			checkInversion(t, w, rotated(weights), func(int) float64 { return 0 })
			checkInversion(t, w, rotated(weights), func(int) float64 { return almostOne })
			checkInversion(t, w, rotated(weights), func(j int) float64 { return []float64{0, almostOne}[j%2] })
			checkInversion(t, w, rotated(weights), func(j int) float64 { return ordinary[j] })
		}
	}
}

func TestResidualKeepsWholeParts(t *testing.T) {
	for _, lanes := range layouts {
		for _, c := range []struct{ weights, least []float64 }{
			{slices.Repeat([]float64{1. / 49}, 49), slices.Repeat([]float64{1}, 49)},
			{[]float64{1, 0, 0, 1e-300}, []float64{4, 0, 0, 0}},
			{[]float64{0.55, 0.05, 0.3, 0.1}, []float64{2, 0, 1, 0}},
		} {
			children := make([]float64, len(c.weights))
			ancestors := invert(t, sameWeights(t, lanes, c.weights), Residual, func(int) float64 { return almostOne })
			for _, i := range particlesOf(t, ancestors, lanes-1, lanes) {
				children[i]++
			}
			if floats.Min(floats.SubTo(make([]float64, len(children)), children, c.least)) < 0 {
				t.Errorf("%d lanes: the weights %v have %v children", lanes, c.weights, children)
			}
		}
	}
}

func TestSchemesAreUnbiased(t *testing.T) {
	checks, rng := modeltest.NewChecks(t), random.New(1)
	for _, particles := range []int{3, 13, 67} {
		weights := make([]float64, particles)
		for i := range weights[1:] {
			weights[i] = 0.1 + 3*rng.Uniform()
		}
		for _, lanes := range layouts {
			for _, scheme := range allSchemes {
				w, stream := sameWeights(t, lanes, weights), random.NewLanes(lanes, random.Key{Seed: rng.Uint64()})
				ancestors, children := make([]int, particles*lanes), make([][]float64, particles)
				repeats := modeltest.Draws(32_000) / lanes
				for i := range children {
					children[i] = make([]float64, repeats*lanes)
				}
				for repeat := range repeats {
					w.Resample(scheme, ancestors, stream)
					for _, position := range ancestors {
						children[position/lanes][repeat*lanes+position%lanes]++
					}
				}
				for i, weight := range weights[:particles-1] {
					name := fmt.Sprintf("scheme %d, %d lanes, particle %d of %d", scheme, lanes, i, particles)
					checks.Mean(name, children[i], float64(particles)*weight/floats.Sum(weights))
				}
			}
		}
	}
}

func TestBrokenWeightsAreFoundInTheirOwnLane(t *testing.T) {
	for _, lanes := range []int{1, 8, 16} {
		for _, particles := range []int{1, 3, 19} {
			for k := range particles * lanes {
				for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
					w, logs := New(particles, lanes), kernel.Aligned[float64](particles*lanes)
					logs[k] = bad
					broken := bad != math.Inf(-1) || particles == 1
					if w.Set(logs) == broken || w.Broken(k%lanes) != broken || lanes > 1 && w.Broken((k+1)%lanes) {
						t.Fatalf("%d lanes of %d particles, with %v at %d: broken should be %t", lanes, particles, bad, k, broken)
					}
				}
			}
		}
	}
}
