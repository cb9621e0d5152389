package pairchain_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/csmc/pairchain"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

const tolerance = 1e-12

func wantNear(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !near.Within(got, want, tolerance) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func nearMatrix(t *testing.T, name string, got, want [][]float64) {
	t.Helper()
	if !floats.EqualApprox(slices.Concat(got...), slices.Concat(want...), tolerance) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// opaque hides a built-in rule's structure, so that only its rows are used.
type opaque struct{ csmc.Rule }

// The reference values were computed in rational arithmetic.
func TestReferenceValues(t *testing.T) {
	var reference struct {
		W, Phi  []float64
		B       [][][]float64
		PhiPair [][]float64 `json:"phi_pair"`
		Rules   map[csmc.Builtin]struct {
			Marginal, Excess, Gain [][][]float64
			Product                []float64 `json:"expected_product"`
			PairProduct            []float64 `json:"expected_pair_product"`
		}
	}
	text, err := os.ReadFile("testdata/backward-chain.json")
	modeltest.OK(t, err)
	modeltest.OK(t, json.Unmarshal(text, &reference))
	for _, builtin := range csmc.Builtins() {
		for _, rule := range []csmc.Rule{builtin, opaque{builtin}} {
			want := reference.Rules[builtin]
			chain, err := pairchain.New(rule, reference.W, reference.B)
			modeltest.OK(t, err)
			for time := range chain.Steps() {
				name := fmt.Sprintf("under %v at time %d, the ", rule, time)
				nearMatrix(t, name+"marginal", chain.Marginal(time), want.Marginal[time])
				wantNear(t, name+"expected product", chain.Marginal(time).ExpectedProduct(reference.Phi), want.Product[time])
				if time < len(reference.B) {
					nearMatrix(t, name+"excess", chain.Excess(time, reference.Phi), want.Excess[time])
					nearMatrix(t, name+"gain", chain.Gain(time), want.Gain[time])
					wantNear(t, name+"pair product", chain.ExpectedPairProduct(time, reference.PhiPair), want.PairProduct[time])
				}
			}
		}
	}
}

// A sample is a set of random weights, with functions of the index.
type sample struct {
	w, f     []float64
	backward [][][]float64
	pairF    [][]float64
}

func repeat[T any](n int, draw func() T) []T {
	values := make([]T, n)
	for k := range values {
		values[k] = draw()
	}
	return values
}

// newSample has ties, zeros, dominant weights and weights whose products underflow.
func newSample(rng *rand.Rand, steps, particles int) sample {
	weights := func() []float64 {
		w := repeat(particles, func() float64 {
			u := rng.Float64()
			return []float64{u, u, u, 0, 0, 1, 1e-17 * u, 1e-160 * u, 1e-300}[rng.IntN(9)]
		})
		if floats.Sum(w) == 0 {
			w[rng.IntN(particles)] = 1
		}
		floats.Scale(1/floats.Sum(w), w)
		return w
	}
	function := func() []float64 { return repeat(particles, rng.NormFloat64) }
	return sample{weights(), function(), repeat(steps-1, func() [][]float64 { return repeat(particles, weights) }), repeat(particles, function)}
}

func (s sample) chain(t testing.TB, rule csmc.Rule) *pairchain.Chain {
	chain, err := pairchain.New(rule, s.w, s.backward)
	modeltest.OK(t, err)
	return chain
}

func forSamples(t *testing.T, mostSteps, mostParticles int, check func(s sample)) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		s := newSample(rng, 1+rng.IntN(mostSteps), 2+rng.IntN(mostParticles-1))
		if check(s); t.Failed() {
			t.Fatalf("the sample was %+v", s)
		}
	}
}

func forChains(t *testing.T, mostSteps, mostParticles int, check func(s sample, rule csmc.Builtin, chain *pairchain.Chain)) {
	forSamples(t, mostSteps, mostParticles, func(s sample) {
		for _, rule := range csmc.Builtins() {
			if check(s, rule, s.chain(t, rule)); t.Failed() {
				t.Logf("the rule was %v", rule)
				return
			}
		}
	})
}

func TestBuiltinsAreAdmissible(t *testing.T) {
	forChains(t, 3, 7, func(s sample, rule csmc.Builtin, _ *pairchain.Chain) {
		if err := csmc.CheckRuleAt(rule, s.w, s.backward); err != nil {
			t.Error(err)
		}
	})
}

func TestStructureAgreesWithRows(t *testing.T) {
	forChains(t, 4, 10, func(s sample, rule csmc.Builtin, chain *pairchain.Chain) {
		plain := s.chain(t, opaque{rule})
		nearMatrix(t, "the first marginal", chain.Marginal(0), plain.Marginal(0))
		if chain.Steps() > 1 {
			nearMatrix(t, "the excess", chain.Excess(0, s.f), plain.Excess(0, s.f))
			wantNear(t, "the pair product", chain.ExpectedPairProduct(0, s.pairF), plain.ExpectedPairProduct(0, s.pairF))
		}
	})
}

func slotPaths(steps, particles int) [][]int {
	if steps == 0 {
		return [][]int{nil}
	}
	var paths [][]int
	for _, rest := range slotPaths(steps-1, particles) {
		for slot := range particles {
			paths = append(paths, append([]int{slot}, rest...))
		}
	}
	return paths
}

func TestPathsAreExchangeableAndAddUp(t *testing.T) {
	forChains(t, 3, 3, func(s sample, _ csmc.Builtin, chain *pairchain.Chain) {
		paths := slotPaths(chain.Steps(), len(s.w))
		var total, rate, jump, pairProduct float64
		for _, b := range paths {
			for _, l := range paths {
				probability := chain.PathProbability(b, l)
				wantNear(t, "the probability of the exchanged paths", chain.PathProbability(l, b), probability)
				total += probability
				jump += probability * math.Pow(s.f[b[0]]-s.f[l[0]], 2)
				if b[0] != l[0] {
					rate += probability
				}
				if len(b) > 1 {
					pairProduct += probability * s.pairF[b[0]][b[1]] * s.pairF[l[0]][l[1]]
				}
			}
		}
		wantNear(t, "the total", total, 1)
		wantNear(t, "the update rate", chain.Marginal(0).UpdateRate(), rate)
		wantNear(t, "the squared jump", chain.Marginal(0).SquaredJump(s.f), jump)
		if chain.Steps() > 1 {
			wantNear(t, "the pair product", chain.ExpectedPairProduct(0, s.pairF), pairProduct)
		}
	})
}

func TestIdentities(t *testing.T) {
	forChains(t, 5, 8, func(s sample, _ csmc.Builtin, chain *pairchain.Chain) {
		for time, b := range s.backward {
			later, excess, gain := chain.Marginal(time+1), chain.Excess(time, s.f), chain.Gain(time)
			product, stays := later.ExpectedProduct(chain.BackwardMean(time, s.f)), 0.
			for j, row := range later {
				for k, probability := range row {
					product += probability * excess[j][k]
					stays += probability * (floats.Dot(b[j], b[k]) - gain[j][k])
				}
			}
			wantNear(t, "the expected product", chain.Marginal(time).ExpectedProduct(s.f), product)
			wantNear(t, "the update rate", chain.Marginal(time).UpdateRate(), 1-stays)
		}
	})
}

func TestOrderings(t *testing.T) {
	forSamples(t, 8, 8, func(s sample) {
		for _, rules := range [][2]csmc.Builtin{{csmc.MBS, csmc.FMBS}, {csmc.CMBS, csmc.FMBS}, {csmc.FMBS, csmc.BS}} {
			better, worse := s.chain(t, rules[0]), s.chain(t, rules[1])
			for time := range better.Steps() {
				low, high := better.Marginal(time).ExpectedProduct(s.f), worse.Marginal(time).ExpectedProduct(s.f)
				if !(low <= high+tolerance) {
					t.Errorf("at time %d, the expected products of %v are %v and %v", time, rules, low, high)
				}
			}
		}
	})
}

func TestBadInputIsRefused(t *testing.T) {
	even := []float64{0.5, 0.5}
	for name, s := range map[string]sample{
		"no weights":       {},
		"not normalised":   {w: []float64{1, 3}},
		"a negative":       {w: []float64{-1, 2}},
		"not a number":     {w: []float64{math.NaN(), 1}},
		"a missing row":    {w: even, backward: [][][]float64{{even}}},
		"a row too narrow": {w: even, backward: [][][]float64{{even, {1}}}},
	} {
		if _, err := pairchain.New(csmc.BS, s.w, s.backward); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if _, err := pairchain.New(nil, even, nil); err == nil {
		t.Error("no rule was accepted")
	}
}

func BenchmarkNew(b *testing.B) {
	const steps, particles = 200, 16
	rng := rand.New(rand.NewPCG(1, 2))
	weights := func() []float64 {
		w := repeat(particles, rng.ExpFloat64)
		floats.Scale(1/floats.Sum(w), w)
		return w
	}
	s := sample{w: weights(), backward: repeat(steps-1, func() [][]float64 { return repeat(particles, weights) })}
	for _, rule := range []csmc.Rule{csmc.BS, csmc.MBS, csmc.CMBS, opaque{csmc.CMBS}} {
		b.Run(fmt.Sprint(rule), func(b *testing.B) {
			for b.Loop() {
				s.chain(b, rule)
			}
		})
	}
}
