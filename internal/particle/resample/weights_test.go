package resample

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
)

// forcedLaw returns u_k / max(S - u_from, S - u_k), summing the others afresh.
func forcedLaw(weights []float64, from int) []float64 {
	without := func(i int) float64 { return floats.Sum(weights[:i]) + floats.Sum(weights[i+1:]) }
	law := make([]float64, len(weights))
	for k, weight := range weights {
		if k != from && weight > 0 {
			law[k] = weight / max(without(from), without(k))
		}
	}
	law[from] = max(0, 1-floats.Sum(law))
	return law
}

func positionsOf(particle, lanes int) (positions []int) {
	for lane := range lanes {
		positions = append(positions, particle*lanes+lane)
	}
	return positions
}

func TestDrawsAndForcedMovesHaveTheirLaws(t *testing.T) {
	checks, rng := modeltest.NewChecks(t), random.New(1)
	cases := [][]float64{{1}, {1, 1}, {1, 3, 6}, {0, 1, 0}, {1, 1e-20, 3e-20}, {1e-300, 1, 0}, {5e-320, 1}}
	for _, particles := range []int{5, 8, 9, 21, 21} {
		cases = append(cases, roughWeights(particles, rng))
	}
	for _, weights := range cases {
		for _, lanes := range []int{1, 8, 16} {
			w, out, stream := sameWeights(t, lanes, weights), make([]int, lanes), random.NewLanes(lanes, random.Key{Seed: rng.Uint64()})
			check := func(name string, law []float64, draw func()) {
				counts := make([]float64, len(weights))
				for range modeltest.Draws(16_000) / lanes {
					draw()
					for _, position := range out {
						counts[position/lanes]++
					}
				}
				checks.Fit(fmt.Sprintf("%s, %v, %d lanes", name, weights, lanes), counts, law)
			}
			check("draw", weights, func() { w.Draw(out, stream.Uniforms(lanes)) })
			for from := range weights {
				start := positionsOf(from, lanes)
				check(fmt.Sprint("force from ", from), forcedLaw(weights, from), func() { w.Force(out, start, stream.Uniforms(2*lanes)) })
			}
		}
	}
}

// No sample shows a chance of 1e-20, but a uniform value below it does.
func TestAForcedMoveCanLeaveADominantParticle(t *testing.T) {
	for _, lanes := range layouts {
		for _, tiny := range []float64{1e-20, 1e-300} {
			w, out := sameWeights(t, lanes, []float64{tiny, 1, 3 * tiny}), make([]int, lanes)
			for _, c := range []struct {
				propose, accept float64
				want            int
			}{{0.2, 3.9 * tiny, 0}, {0.3, 3.9 * tiny, 2}, {0.3, 4.1 * tiny, 1}} {
				w.Force(out, positionsOf(1, lanes), slices.Concat(slices.Repeat([]float64{c.propose}, lanes), slices.Repeat([]float64{c.accept}, lanes)))
				if !slices.Equal(out, positionsOf(c.want, lanes)) {
					t.Errorf("%d lanes, %+v: got %v", lanes, c, out)
				}
			}
		}
	}
}

func TestSingleDrawsNeverLandOnZero(t *testing.T) {
	rng := random.New(1)
	for range modeltest.Draws(400) {
		weights := roughWeights(1+int(30*rng.Uniform()), rng)
		for _, lanes := range layouts {
			w, out := sameWeights(t, lanes, weights), make([]int, lanes)
			for _, u := range []float64{0, 0.5, almostOne} {
				uniforms := append(slices.Repeat([]float64{u}, lanes), make([]float64, lanes)...) // any proposal is accepted
				check := func(what string) {
					if i := particlesOf(t, out, lanes-1, lanes)[0]; i >= len(weights) || weights[i] == 0 {
						t.Fatalf("%s at %v in %d lanes gives particle %d of %v", what, u, lanes, i, weights)
					}
				}
				w.Draw(out, uniforms)
				check("a draw")
				for from := range weights {
					w.Force(out, positionsOf(from, lanes), uniforms)
					check(fmt.Sprint("a forced move from ", from))
				}
			}
		}
	}
}
