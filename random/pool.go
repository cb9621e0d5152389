package random

import "github.com/mote/mote/internal/simd/kernel"

// refillRows is the least that each generator draws at a time: enough to
// spread the cost of a call, little enough to waste at a Reset.
const refillRows = 32

// A pool holds values drawn in bulk and not yet used.
type pool struct {
	values []float64
	used   int
	// state holds the four words of each generator, word by word. A single
	// chain has a vector's worth of generators to itself.
	state  []uint64
	seeded bool
	salt   uint64
	fill   func(state []uint64, out []float64)
}

func newPool(lanes int, salt uint64, fill func([]uint64, []float64)) pool {
	return pool{state: kernel.Aligned[uint64](4 * kernel.Padded(lanes)), salt: salt, fill: fill}
}

func (p *pool) empty() { p.values, p.used, p.seeded = p.values[:0], 0, false }

func (p *pool) take(n int, s *Stream) []float64 {
	from, to := p.used, p.used+n
	if to > len(p.values) {
		p.refill(n, s)
		return p.take(n, s)
	}
	p.used = to
	return p.values[from:to]
}

func (p *pool) next(s *Stream) float64 {
	if p.used == len(p.values) {
		p.refill(1, s)
	}
	p.used++
	return p.values[p.used-1]
}

// refill keeps the unused values, and draws until there are at least n.
func (p *pool) refill(n int, s *Stream) {
	if !p.seeded {
		p.seed(s.key, s.lanes)
	}
	generators := len(p.state) / 4
	left := p.values[p.used:]
	together := kernel.NormalRows * generators
	fresh := max(refillRows*generators, (n-len(left)+together-1)/together*together)
	start := kernel.Padded(len(left))
	if start+fresh+kernel.Width > cap(p.values) {
		// Room for any leftover, so that a request allocates only the first time.
		p.values = kernel.Aligned[float64](n + (refillRows+kernel.NormalRows)*generators + 2*kernel.Width)
	}
	p.values, p.used = p.values[:start+fresh], start-len(left)
	copy(p.values[p.used:], left)
	p.fill(p.state, p.values[start:])
}

func (p *pool) seed(key Key, lanes int) {
	// Two independent hashes of the key, so that it takes 128 equal bits for
	// two of the billions of streams in a long run to coincide.
	a, b := uint64(0), uint64(golden)
	for _, word := range [...]uint64{key.Seed, key.Purpose, key.Block, key.Part, p.salt} {
		a, b = mix(a+golden+word), mix(b^a+word)
	}
	generators := len(p.state) / 4
	for g := range generators {
		chain, copyOf := key.Chain+uint64(g), uint64(0)
		if lanes == 1 {
			chain, copyOf = key.Chain, uint64(g+1)
		}
		id := (chain<<4 | copyOf) * golden
		s0, s1 := mix(a+id), mix(b+id)
		p.state[g], p.state[generators+g] = s0, s1
		p.state[2*generators+g], p.state[3*generators+g] = mix(s0+golden), mix(s1+golden)
	}
	p.seeded = true
}

const golden = 0x9e3779b97f4a7c15

// mix is the output function of SplitMix64.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
