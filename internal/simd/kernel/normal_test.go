package kernel_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

// firstPoint returns the first two normal values of a generator whose first output has radius
// as its high word, and the high word of its second output, which gives their angle.
func firstPoint(radius int32, rng *rand.Rand) (x, y float64, angle uint32) {
	s := [4]uint64{0, rng.Uint64(), rng.Uint64(), rng.Uint64()}
	s[0] = (uint64(radius)<<32 | uint64(rng.Uint32())) - s[3]
	state, out := make([]uint64, 4*kernel.Width), make([]float64, kernel.NormalRows*kernel.Width)
	for k, word := range s {
		state[k*kernel.Width] = word
	}
	kernel.Normals(state, out)
	return out[0], out[2*kernel.Width], uint32(((s[0] ^ s[3] ^ s[1]) + bits.RotateLeft64(s[3]^s[1], 45)) >> 32)
}

func TestNormalsAreBoxAndMullersToSevenDigits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		word := int32(rng.Uint32()) >> rng.IntN(32)
		x, y, angle := firstPoint(word, rng)
		u := math.Abs(float64(word)+float64(int32(angle*0x9e3779b9|1))*0x1p-32) * 0x1p-31
		sin, cos := math.Sincos((float64(angle&(1<<23-1)) + 0.5) * 0x1p-23 * math.Pi / 2)
		radius := math.Sqrt(-2 * math.Log(u))
		// Rounding u to 24 bits moves the squared radius by up to 2^-23.
		limit := 5e-7 + 0x1p-23/(radius*radius)
		if !near.Within(math.Abs(x)/(radius*sin), 1, limit) || !near.Within(math.Abs(y)/(radius*cos), 1, limit) {
			t.Fatalf("for u = %v the values are %v and %v, want sizes of %v and %v", u, x, y, radius*sin, radius*cos)
		}
	}
}

// One point in 2^32 lies beyond a radius of 6.66. There the rest of half its square must be exponential, and its angle uniform.
func TestTheFarTailOfNormalsHasItsLaw(t *testing.T) {
	const rings, sectors = 8, 16
	rng, counts, masses := rand.New(rand.NewPCG(3, 4)), make([]float64, rings*sectors), []float64(nil)
	for range modeltest.Draws(200_000) {
		x, y, _ := firstPoint(0, rng)
		ring, sector := (x*x+y*y)/2-32*math.Ln2, (math.Atan2(y, x)/math.Pi+1)/2*sectors
		counts[min(int(ring), rings-1)*sectors+min(int(sector), sectors-1)]++
	}
	for ring := range rings {
		mass := math.Exp(-float64(ring))
		if ring < rings-1 {
			mass *= 1 - 1/math.E
		}
		masses = append(masses, slices.Repeat([]float64{mass}, sectors)...)
	}
	modeltest.NewChecks(t).Fit("rings and sectors", counts, masses)
}
