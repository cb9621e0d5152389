package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRecurrencesGiveTheBitsOfRun(t *testing.T) {
	const steps, n = 32, 32 * Width
	r := &trial{rng: rand.New(rand.NewPCG(5, 6))}
	EachTier(func(tier Tier) {
		for op := range OpCount {
			memory := r.values(5*n, r.awkward)
			// The steps run from the last row to the first.
			var tracks []Track
			for k := range 1 + op.operands() {
				tracks = append(tracks, Track{Offset: (k+1)*n - Width, Stride: -Width})
			}
			var program Recurrence
			program.Append(op, tracks...)
			program.Run(memory, 5, steps)
			program.Run(memory, 0, 5)
			for k, got := range memory[:n] {
				a, b, c, d := memory[n+k], memory[2*n+k], memory[3*n+k], memory[4*n+k]
				want := Apply(op, a, b, c, d)
				switch {
				case op == OpSubMul:
					want = math.FMA(-a, b, c)
				case op == OpFinite && a-a == 0:
					want = 1
				case op == OpFinite:
					want = 0
				}
				if bitsOf(got) != bitsOf(want) {
					t.Fatalf("%v: op %d of %v, %v, %v, %v is %v, want %v", tier, op, a, b, c, d, got, want)
				}
			}
		}
	})
}
