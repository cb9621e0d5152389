package kernel

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// bitsOf treats all NaNs as one.
func bitsOf(x float64) uint64 {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	return math.Float64bits(x)
}

// A trial runs kernels on seeded inputs, and notes every buffer that they were
// given together with a guard zone behind it.
type trial struct {
	rng    *rand.Rand
	floats [][]float64
	ints   [][]int
}

const guard = 2 * Width

func (r *trial) values(n int, draw func() float64) []float64 {
	values := make([]float64, n+guard)
	for k := range values {
		values[k] = draw()
	}
	r.floats = append(r.floats, values)
	return values[:n:n]
}

func (r *trial) indices(n int, draw func(k int) int) []int {
	values := make([]int, n+guard)
	for k := range values {
		values[k] = draw(k)
	}
	r.ints = append(r.ints, values)
	return values[:n:n]
}

// awkward draws from all magnitudes, with the values where functions change course.
func (r *trial) awkward() float64 {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 2, 8, 0.34, 709.9, -745, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
	switch r.rng.IntN(4) {
	case 0:
		return special[r.rng.IntN(len(special))]
	case 1:
		return math.Float64frombits(r.rng.Uint64())
	}
	return math.Ldexp(r.rng.Float64()-0.5, r.rng.IntN(12))
}

func (r *trial) logWeight() float64 {
	return []float64{math.Inf(-1), -720, -40, -1, -1, -1}[r.rng.IntN(6)] * (1 - r.rng.Float64()/8)
}

func (r *trial) note(answers ...bool) {
	for _, yes := range answers {
		r.ints = append(r.ints, []int{len(fmt.Sprint(yes))})
	}
}

func (r *trial) digest() uint64 {
	var words []uint64
	for _, v := range slices.Concat(r.floats...) {
		words = append(words, bitsOf(v))
	}
	for _, v := range slices.Concat(r.ints...) {
		words = append(words, uint64(v))
	}
	hash := fnv.New64a()
	if err := binary.Write(hash, binary.LittleEndian, words); err != nil {
		panic(err)
	}
	return hash.Sum64()
}

func (r *trial) everyOp(lanes int) {
	const n = 512
	for op := range OpCount {
		bases := []*float64{&r.values(n, r.awkward)[0]}
		instruction := Instruction{Op: op}
		for k := range instruction.In {
			bases = append(bases, &r.values(n+Width, r.awkward)[0])
			instruction.In[k] = Operand{Base: k + 1, Offset: k, Mask: []int{Column, Column, lanes - 1}[(k+lanes/Width)%3]}
		}
		Run([]Instruction{instruction}, bases, n)
	}
}

func (r *trial) counts(lanes int) {
	n := 256 * lanes
	u, out, z := r.values(n, r.rng.Float64), r.values(n, r.awkward), r.values(n, r.awkward)
	mean := r.values(n, func() float64 { return math.Ldexp(r.rng.Float64(), r.rng.IntN(16)-6) })
	p := r.values(n, func() float64 { return r.rng.Float64() * float64(r.rng.IntN(2)) / 2 })
	Map(OpHazard, z, p)
	Map(OpTarget, z, u, mean, z)
	Map(OpQuantile, out, z, mean, p)
}

func (r *trial) draws(lanes int) {
	state := make([]uint64, 4*lanes)
	for k := range state {
		state[k] = r.rng.Uint64()
	}
	Uniforms(state, r.values(5*lanes, r.awkward))
	Normals(state, r.values(64*lanes, r.awkward))
}

func (r *trial) weights(lanes int) {
	for rows := 1; rows < 80; rows += 1 + rows/20*16 {
		n := rows * lanes
		perLane := func() []float64 { return r.values(lanes, r.awkward) }
		coin := func() []int { return r.indices(lanes, func(int) int { return r.rng.IntN(2) }) }
		positions := func(n int) []int { return r.indices(n, func(k int) int { return r.rng.IntN(rows)*lanes + k%lanes }) }
		uniform := func(n int) []float64 { return r.values(n, r.rng.Float64) }
		w := Weights{Values: r.values(n, r.awkward), Top: perLane(), Sum: perLane(), Squares: perLane(), Coarse: rows%2 == 0}
		w.grids, w.rows = NewWeights(rows, lanes).grids, [1]float64{float64(rows)}
		logs := r.values(n, r.logWeight)
		for lane, k := range positions(lanes) {
			logs[k] = -float64(lane) / 8
		}
		w.Exponentiate(logs)
		w.SumSquares()
		w.Draw(positions(lanes), uniform(lanes), coin(), coin())
		r.note(w.Stayed != 0, w.DrewSame != 0)
		w.Force(positions(lanes), positions(lanes), uniform(2*lanes), coin(), coin())
		w.Place(positions(lanes), positions(lanes), uniform(lanes))
		w.Search(positions(n), uniform(n), false)
		w.Search(positions(n), uniform(n), true)
		w.Search(positions(n), uniform(lanes), true)
		w.AddUnless(r.values(n, r.logWeight), logs, coin(), coin())
		if lanes == Width {
			joint := Weights{Values: r.values(n, r.awkward), Top: perLane(), Sum: perLane(), Squares: perLane(), Coarse: rows%2 == 0}
			joint.AlsoSum(positions(n), 0x1p40)
			r.note(joint.ExponentiateJointly(logs))
		}
		// A lane that cannot be normalised leaves only NaN for certain.
		broken, scratch := slices.Clone(logs), NewWeights(rows, lanes)
		broken[r.rng.IntN(n)] = math.NaN()
		r.note(scratch.Exponentiate(broken), scratch.Exponentiate(logs))
	}
}

func (r *trial) rotations(int) {
	for range 20 {
		angle := r.values(2*Width, r.rng.Float64)
		Givens(r.values(Width, r.awkward), r.values(Width, r.awkward), angle)
		Rotate(r.values(3*Width, r.awkward), r.values(3*Width, r.awkward), angle)
	}
}

func (r *trial) rows(lanes int) {
	n := 7 * lanes
	column := func() []float64 { return r.values(n, r.rng.Float64) }
	small := func() []int { return r.indices(n, func(int) int { return r.rng.IntN(3) }) }
	Gather(nil, column(), r.values(n, r.awkward), r.indices(n, func(int) int { return r.rng.IntN(n) }))
	SumRows(r.values(lanes, r.rng.Float64), column())
	Accumulate(column(), column(), column(), column())
	sums := column()
	sums[0], sums[1] = SumDeviations(column()[3:], column(), 0.25)
	CountEqual(small(), small(), small())
	r.ints = append(r.ints, RowsWithNaN(make([]int, 4*n), r.values(4*n, r.awkward)))
	ends, points := small(), small()
	RunningSums(small(), column(), 0x1p40, 12345, 7)
	RunningSums(ends, column(), 0x1p40, Origin, 0)
	RunningMaxima(small(), r.indices(n, func(k int) int { return r.rng.IntN(k + 1) }))
	Locate(nil, small(), points, column(), ends[:16])
	Descend(nil, small()[:n-3], points, ends)
}

// The golden digests hold on every tier and architecture. They change only
// when a kernel's definition does, and seeded results change with them.
func TestEveryTierGivesTheGoldenBits(t *testing.T) {
	for _, c := range []struct {
		name   string
		run    func(*trial, int)
		golden uint64
	}{
		{"ops", (*trial).everyOp, 0xb3c523cb85fe5535},
		{"counts", (*trial).counts, 0x9d98dd629fb4ec51},
		{"draws", (*trial).draws, 0xd1ea78c0dec502b0},
		{"weights", (*trial).weights, 0x140690d43e6459a7},
		{"rotations", (*trial).rotations, 0x59b424f3e1d17c2e},
		{"rows", (*trial).rows, 0x779151481db4ac},
	} {
		EachTier(func(tier Tier) {
			t.Run(fmt.Sprint(c.name, "/", tier), func(t *testing.T) {
				r := &trial{rng: rand.New(rand.NewPCG(3, 4))}
				c.run(r, 8)
				c.run(r, 16)
				if got := r.digest(); got != c.golden {
					t.Errorf("digest is %#x, want %#x", got, c.golden)
				}
			})
		})
	}
}

func TestMulAddRunsARecurrence(t *testing.T) {
	EachTier(func(tier Tier) {
		x, two := make([]float64, 11*Width), slices.Repeat([]float64{2}, Width)
		row := Operand{Base: 1, Mask: Width - 1}
		Run([]Instruction{{Op: OpMulAdd, Out: Operand{Offset: Width}, In: [4]Operand{{Mask: Column}, row, row}}}, []*float64{&x[0], &two[0]}, 10*Width)
		if got := x[len(x)-1]; got != 2046 {
			t.Errorf("%v: ten steps of x = 2x + 2 give %v, want 2046", tier, got)
		}
	})
}

func TestUniformsFollowThePublishedGenerator(t *testing.T) {
	state := make([]uint64, 4*Width)
	s := [4]uint64{0x9e3779b97f4a7c15, 2 << 40, 3, 4 << 20}
	for k, word := range s {
		state[k*Width+5] = word
	}
	out := make([]float64, 100*Width)
	Uniforms(state, out)
	for row := range 100 {
		if got, want := out[row*Width+5], (float64((s[0]+s[3])>>12)+0.5)*0x1p-52; got != want {
			t.Fatalf("value %d is %v, want %v", row, got, want)
		}
		s = [4]uint64{s[0] ^ s[3] ^ s[1], s[0] ^ s[1] ^ s[2], s[0] ^ s[2] ^ s[1]<<17, (s[3]^s[1])<<45 | (s[3]^s[1])>>19}
	}
}

func TestMoteCPULowersTheTier(t *testing.T) {
	if tier, err := chooseTier("generic"); tier != Generic || err != nil {
		t.Errorf("generic gives %v, %v", tier, err)
	}
	if tier, _ := chooseTier("avx512"); tier != Best() {
		t.Errorf("avx512 gives %v on a CPU with %v", tier, Best())
	}
	want := Generic
	if runtime.GOARCH == "arm64" {
		want = NEON
	}
	if tier, err := chooseTier("neon"); tier != want || err != nil {
		t.Errorf("neon gives %v, %v on %s", tier, err, runtime.GOARCH)
	}
	if _, err := chooseTier("sse"); err == nil {
		t.Error("an unknown tier was accepted")
	}
}
