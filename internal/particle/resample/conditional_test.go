package resample

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
)

// ordinaryLaw returns r(a), the chance that a scheme gives those ancestors.
func ordinaryLaw(scheme Scheme, weights []float64, ancestors []int) float64 {
	n, total := float64(len(weights)), floats.Sum(weights)
	product, from, to := 1., 0., 1.
	for j, i := range ancestors {
		// Child j has parent i if its offset lies between low and high.
		low, high := n*floats.Sum(weights[:i])/total-float64(j), n*floats.Sum(weights[:i+1])/total-float64(j)
		from, to = max(from, low), min(to, high)
		if scheme == Multinomial {
			product *= weights[i] / total
		} else {
			product *= max(0, min(high, 1)-max(low, 0))
		}
	}
	if scheme == Systematic {
		return max(0, to-from)
	}
	return product
}

// conditionalLaw returns r(a) [a_b = c] for every slot b and ancestors a, which
// are read as the digits of a number, b first.
func conditionalLaw(scheme Scheme, weights []float64, parent int) []float64 {
	n, outcomes := len(weights), len(weights)
	for range n {
		outcomes *= n
	}
	law, ancestors := make([]float64, outcomes), make([]int, n)
	for code := range law {
		slot := code
		for j := range slices.Backward(ancestors) {
			slot, ancestors[j] = slot/n, slot%n
		}
		if ancestors[slot] == parent {
			law[code] = ordinaryLaw(scheme, weights, ancestors)
		}
	}
	return law
}

// eachConditional resamples many times, with the parent of each lane at its
// number plus shift, and visits every lane's slot and ancestors.
func eachConditional(w *Weights, scheme Scheme, shift, repeats int, seed uint64, visit func(lane, parent, slot int, ancestors []int)) {
	lanes, rng := w.Lanes, random.NewLanes(w.Lanes, random.Key{Seed: seed})
	positions, ancestors, slots, parents := make([]int, w.Particles*lanes), make([]int, w.Particles), make([]int, lanes), make([]int, lanes)
	for lane := range parents {
		parents[lane] = (lane+shift)%w.Particles*lanes + lane
	}
	for range repeats {
		w.ResampleGiven(scheme, positions, slots, parents, rng)
		for lane, slot := range slots {
			for j := range ancestors {
				ancestors[j] = positions[j*lanes+lane] / lanes
			}
			visit(lane, parents[lane]/lanes, slot/lanes, ancestors)
		}
	}
}

func TestConditionalSchemesHaveTheirJointLaw(t *testing.T) {
	checks, seeds := modeltest.NewChecks(t), random.New(1)
	for _, weights := range [][]float64{{1, 2.5}, {1, 3, 6}, {0.9, 7, 0.3, 2.1}} {
		n := len(weights)
		for _, scheme := range allSchemes[:3] {
			for _, lanes := range layouts {
				for shift := range n {
					laws, counts := make([][]float64, lanes), make([][]float64, lanes)
					for lane := range laws {
						laws[lane] = conditionalLaw(scheme, rotated(weights)(lane), (lane+shift)%n)
						counts[lane] = make([]float64, len(laws[lane]))
					}
					w := weightsOf(t, lanes, rotated(weights))
					eachConditional(w, scheme, shift, modeltest.Draws(20_000), seeds.Uint64(), func(lane, _, code int, ancestors []int) {
						for _, i := range ancestors {
							code = code*n + i
						}
						counts[lane][code]++
					})
					for lane := range laws {
						checks.Fit(fmt.Sprintf("scheme %d, weights %v, shift %d, lane %d of %d", scheme, weights, shift, lane, lanes), counts[lane], laws[lane])
					}
				}
			}
		}
	}
}

// neighbourLaw returns the joint law of the slot b and of the ancestor of slot
// b+1, which tells the schemes apart where the whole law has too many outcomes.
func neighbourLaw(scheme Scheme, weights []float64, parent int) (law []float64) {
	n := len(weights)
	ends := floats.CumSum(make([]float64, n+1), append([]float64{0}, weights...))
	floats.Scale(float64(n)/ends[n], ends)
	offsets := func(j, i int) (low, high float64) { return max(ends[i]-float64(j), 0), min(ends[i+1]-float64(j), 1) }
	for slot := range n {
		for i := range n {
			low, high := offsets(slot, parent)
			nextLow, nextHigh := offsets((slot+1)%n, i)
			law = append(law, map[Scheme]float64{
				Multinomial: weights[i],
				Stratified:  max(0, high-low) * max(0, nextHigh-nextLow),
				Systematic:  max(0, min(high, nextHigh)-max(low, nextLow)),
			}[scheme])
		}
	}
	return law
}

func TestConditionalSchemesOnManyParticles(t *testing.T) {
	checks, rng := modeltest.NewChecks(t), random.New(1)
	for _, n := range []int{13, 64, 67} {
		weights := slices.Clone(rng.Uniforms(n))
		floats.Mul(weights, weights)
		floats.AddConst(0.1, weights)
		for _, scheme := range allSchemes[:3] {
			for _, lanes := range layouts {
				for _, shift := range []int{0, n / 2, n - 1} {
					counts, w := make([]float64, n*n*lanes), sameWeights(t, lanes, weights)
					eachConditional(w, scheme, shift, modeltest.Draws(4_000), rng.Uint64(), func(lane, _, slot int, ancestors []int) {
						counts[(slot*n+ancestors[(slot+1)%n])*lanes+lane]++
					})
					for lane := range lanes {
						name := fmt.Sprintf("scheme %d, %d particles, shift %d, lane %d of %d", scheme, n, shift, lane, lanes)
						checks.Fit(name, modeltest.Lane(counts, lane, lanes), neighbourLaw(scheme, weights, (lane+shift)%n))
					}
				}
			}
		}
	}
}

func TestAParentWhoseWeightUnderflowsKeepsItsChild(t *testing.T) {
	rng := random.New(1)
	for _, n := range []int{2, 3, 9, 67} {
		for shift := range 3 * n {
			weights := roughWeights(n, rng)
			for _, scheme := range allSchemes[:3] {
				for _, lanes := range layouts {
					eachConditional(sameWeights(t, lanes, weights), scheme, shift, 2, rng.Uint64(), func(_, parent, slot int, ancestors []int) {
						for j, i := range ancestors {
							if j == slot && i != parent || j != slot && weights[i] == 0 {
								t.Fatalf("scheme %d, weights %v, parent %d: slot %d and ancestors %v", scheme, weights, parent, slot, ancestors)
							}
						}
					})
				}
			}
		}
	}
}
