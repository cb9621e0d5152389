package resample

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// manyWeights returns log weights that span many powers of ten, and the probabilities that they stand for.
func manyWeights(particles int) (logs, exact []float64) {
	logs, exact = kernel.Aligned[float64](particles), make([]float64, particles)
	sum := 0.
	for i, z := range random.New(1).Normals(particles) {
		logs[i], exact[i] = 3*z-1000, math.Exp(3*z)
		sum += exact[i]
	}
	for i := range exact {
		exact[i] /= sum
	}
	return logs, exact
}

func TestEachOfMillionsOfParticlesIsChosenWithItsOwnProbability(t *testing.T) {
	const particles = 1 << 22
	logs, exact := manyWeights(particles)
	w := NewCoarse(particles, 1)
	w.Set(logs)
	line := w.laid()
	for i, want := range exact {
		// A weight and the sum each have an error, and a length is rounded to a whole number.
		start, length := line.span(i)
		if got := float64(length) / float64(line.length()); !(math.Abs(got-want) <= 2*kernel.WeightError*want+0x1p-52) {
			t.Fatalf("particle %d has probability %v, want %v", i, got, want)
		}
		if length < 16 || i%1000 != 0 {
			continue
		}
		// The uniforms are fine enough to reach both ends of its share.
		u, chosen := kernel.Aligned[float64](2), kernel.Aligned[int](2)
		u[0], u[1] = float64(start+4)/float64(line.length()), float64(start+length-4)/float64(line.length())
		if line.draw(u[0]) != i || line.draw(u[1]) != i {
			t.Fatalf("single draws at %v miss particle %d", u, i)
		}
		if i%200_000 == 0 {
			if w.Invert(Multinomial, chosen, u); chosen[0] != i || chosen[1] != i {
				t.Fatalf("resampling at %v gives %v, want particle %d", u, chosen, i)
			}
		}
	}
}

// Under systematic resampling the children of the first k particles are within one of their expected number.
func TestPartsGiveMillionsOfParticlesTheirExpectedChildren(t *testing.T) {
	const particles = 1<<22 + 5
	logs, exact := manyWeights(particles)
	parts, ancestors, rng := NewParts(particles), kernel.Aligned[int](particles), random.New(2)
	for k := range parts.Count() {
		parts.Set(k, logs)
	}
	parts.Join()
	parts.Plan(Systematic, rng)
	var room Room
	for k := range parts.Count() {
		parts.Resample(k, ancestors, &room, rng)
	}
	expected, children := 0., 0
	for i, p := range exact {
		before := children
		for children < particles && ancestors[children] == i {
			children++
		}
		expected += particles * p
		if !(math.Abs(float64(children-before)-particles*p) < 1+2*kernel.WeightError*particles*p) ||
			!(math.Abs(float64(children)-expected) < 1+kernel.WeightError/2*particles) {
			t.Fatalf("particle %d has %d children for %v, and with those before %d for %v", i, children-before, particles*p, children, expected)
		}
	}
}
