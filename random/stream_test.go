package random_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

var kinds = map[string]func(*random.Stream, int) []float64{"uniform": (*random.Stream).Uniforms, "normal": (*random.Stream).Normals}

// A change here changes what every seed gives.
func TestGoldenValues(t *testing.T) {
	want := []float64{0.40726283361743343, 0.5753678229184224, 0.24949458412255676, 0.7906933672135567, -0.13085293769836426, -0.0559660205602223}
	kernel.EachTier(func(tier kernel.Tier) {
		one, many := random.New(1), random.NewLanes(8, random.Key{Seed: 1, Purpose: 2, Chain: 3, Block: 4, Part: 5})
		got := []float64{one.Uniform(), one.Normal(), one.Uniforms(1000)[999], many.Uniforms(16)[15], many.Normals(16)[15], many.Lane(7).Normal()}
		if !slices.Equal(got, want) {
			t.Errorf("%v: got %#v", tier, got)
		}
	})
}

func TestValuesIgnoreTheSizesOfRequests(t *testing.T) {
	const rows = 5000
	sizes := random.New(1)
	for name, draw := range kinds {
		for _, lanes := range []int{1, 8, 16} {
			stream := random.NewLanes(lanes, random.Key{Seed: 1})
			want := slices.Clone(draw(stream, rows*lanes))
			for _, most := range []float64{2, 20, 700} {
				var got []float64
				for stream = random.NewLanes(lanes, random.Key{Seed: 1}); len(got) < len(want); {
					values := draw(stream, int(most*sizes.Uniform())*lanes)
					got = append(got, values[:kernel.Padded(len(values))][:len(values)]...)
					clear(values)
				}
				if !slices.Equal(got[:len(want)], want) {
					t.Errorf("%s, %d lanes: requests of under %v rows give other values", name, lanes, most)
				}
			}
		}
	}
}

func TestResetForgetsThePast(t *testing.T) {
	key := random.Key{Seed: 1, Block: 2}
	sample := func(s *random.Stream) []float64 {
		return slices.Concat(s.Uniforms(24), s.Normals(8), s.Lane(3).Uniforms(3), s.Lane(3).Normals(3))
	}
	used := random.NewLanes(8, random.Key{Seed: 7})
	sample(used)
	used.Reset(key)
	if got, want := sample(used), sample(random.NewLanes(8, key)); !slices.Equal(got, want) || used.Key() != key {
		t.Errorf("got %v, want %v", got, want)
	}
	if allocations := testing.AllocsPerRun(10, func() { used.Reset(key); used.Uniforms(800); used.Lane(3).Normal() }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSingleDrawsContinueTheSameSequence(t *testing.T) {
	bulk, single := random.New(1), random.New(1)
	normals := bulk.Normals(600)
	for k, u := range bulk.Uniforms(600) {
		if single.Uniform() != u || single.Normal() != normals[k] {
			t.Fatalf("value %d differs", k)
		}
	}
}

func TestAChainsValuesIgnoreItsNeighbours(t *testing.T) {
	const rows, offset = 100, 5
	for name, draw := range kinds {
		wide, part := random.NewLanes(16, random.Key{Seed: 1}), random.NewLanes(8, random.Key{Seed: 1, Chain: offset})
		wideValues, partValues := draw(wide, 16*rows), draw(part, 8*rows)
		for lane := range 8 {
			if !slices.Equal(modeltest.Lane(partValues, lane, 8), modeltest.Lane(wideValues, offset+lane, 16)) ||
				!slices.Equal(draw(part.Lane(lane), rows), draw(wide.Lane(offset+lane), rows)) {
				t.Errorf("%s: chain %d differs between 8 lanes and 16", name, offset+lane)
			}
		}
	}
}

// Among them is every exchange of two fields, such as seed 1 with chain 2 for
// seed 2 with chain 1.
func TestDistinctKeysShareNoValues(t *testing.T) {
	seen := map[float64]random.Key{}
	for code := range uint64(1 << 10) {
		key := random.Key{Seed: code & 3, Purpose: code >> 2 & 3, Chain: code >> 4 & 3, Block: code >> 6 & 3, Part: code >> 8}
		one := random.NewLanes(1, key)
		for _, u := range slices.Concat(one.Uniforms(16), one.Lane(0).Uniforms(16), modeltest.Lane(random.NewLanes(8, key).Uniforms(32), 0, 8)) {
			if other, repeated := seen[u]; repeated {
				t.Fatalf("%+v and %+v both give %v", key, other, u)
			}
			seen[u] = key
		}
	}
}

// kolmogorov returns the p-value of the Kolmogorov-Smirnov test of uniformity.
func kolmogorov(u []float64) (p float64) {
	n, distance := float64(len(u)), 0.
	for k, value := range slices.Sorted(slices.Values(u)) {
		distance = max(distance, value-float64(k)/n, float64(k+1)/n-value)
	}
	for k, sign := 1., 2.; k <= 100; k, sign = k+1, -sign {
		p += sign * math.Exp(-2*k*k*n*distance*distance)
	}
	return p
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for k, value := range values {
		out[k] = f(value)
	}
	return out
}

func TestDistributions(t *testing.T) {
	checks, n := modeltest.NewChecks(t), modeltest.Draws(400_000)
	for _, lanes := range []int{1, 8} {
		stream := random.NewLanes(lanes, random.Key{Seed: 1})
		u, z := stream.Uniforms(n), stream.Normals(n)
		if floats.Min(u) <= 0 || floats.Max(u) >= 1 {
			t.Errorf("uniform values run from %v to %v", floats.Min(u), floats.Max(u))
		}
		checks.Add(fmt.Sprint("uniform, lanes: ", lanes), kolmogorov(u))
		checks.Add(fmt.Sprint("normal, lanes: ", lanes), kolmogorov(mapped(z, distuv.UnitNormal.CDF)))
		for k, want := range []float64{0, 1, 0, 3} {
			checks.Mean(fmt.Sprint("moment ", k+1), mapped(z, func(x float64) float64 { return math.Pow(x, float64(k+1)) }), want)
		}
	}
	bits, counts := random.New(1), make([]float64, 8*256)
	for range n / 8 {
		for place, word := 0, bits.Uint64(); place < 8; place, word = place+1, word>>8 {
			counts[place*256+int(word&255)]++
		}
	}
	checks.Fit("the bytes of Uint64", counts, slices.Repeat([]float64{1}, len(counts)))
}

func TestNormalTails(t *testing.T) {
	edges := []float64{-4.75, -4.5, -4, -3.5, -3, 3, 3.5, 4, 4.5, 4.75}
	counts, stream := make([]float64, len(edges)+1), random.New(1)
	for range modeltest.Draws(10_000) {
		for _, z := range stream.Normals(4096) {
			cell := len(edges) / 2
			if !near.Within(z, 0, 3) {
				cell, _ = slices.BinarySearch(edges, z)
			}
			counts[cell]++
		}
	}
	below := mapped(edges, distuv.UnitNormal.CDF)
	masses := floats.SubTo(make([]float64, len(counts)), slices.Concat(below, []float64{1}), slices.Concat([]float64{0}, below))
	modeltest.NewChecks(t).Fit("tails", counts, masses)
}

// firstValues returns what a stream first gives, each mapped to a uniform value.
func firstValues(stream *random.Stream) []float64 {
	normals := slices.Concat(stream.Normals(16), stream.Lane(0).Normals(1))
	return slices.Concat(mapped(normals, distuv.UnitNormal.CDF), stream.Uniforms(16), stream.Lane(0).Uniforms(1))
}

// Sweeps reset the stream and use few values, so the first ones matter most. The
// pairs include both halves of a Box-Muller draw, neighbouring lanes, and the
// same value under two successive keys.
func TestFirstValuesAreIndependentInPairs(t *testing.T) {
	const side, each = 6, 34
	checks := modeltest.NewChecks(t)
	for field, keyOf := range map[string]func(uint64) random.Key{
		"Block": func(k uint64) random.Key { return random.Key{Block: k} },
		"Seed":  func(k uint64) random.Key { return random.Key{Seed: k} },
		"Chain": func(k uint64) random.Key { return random.Key{Chain: 8 * k} },
	} {
		for _, lanes := range []int{1, 8} {
			stream, counts := random.NewLanes(lanes, random.Key{}), new([each][2 * each][side * side]float64)
			for k := range uint64(modeltest.Draws(10_000)) {
				stream.Reset(keyOf(2 * k))
				values := firstValues(stream)
				stream.Reset(keyOf(2*k + 1))
				values = append(values, firstValues(stream)...)
				for a, first := range values[:each] {
					for b := a + 1; b < len(values); b++ {
						counts[a][b][int(first*side)*side+int(values[b]*side)]++
					}
				}
			}
			for a := range counts {
				for b := a + 1; b < 2*each; b++ {
					checks.Fit(fmt.Sprintf("by %s, %d lanes, values %d and %d", field, lanes, a, b), counts[a][b][:], slices.Repeat([]float64{1}, side*side))
				}
			}
		}
	}
}
