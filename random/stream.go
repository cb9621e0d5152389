// Package random provides the seeded streams that all of mote draws from.
//
// The generator is xoshiro256+ (Blackman and Vigna), one copy for each SIMD
// lane, seeded through SplitMix64. Normal values come from the Box-Muller
// transform, with about seven digits, and reach 9.3 standard deviations. A stream's values depend only on its Key: not on the CPU, the
// sizes of the requests, or the chains that run beside it.
package random

import "github.com/mote/mote/internal/simd/kernel"

// A Key names a stream. Keys that differ in any field give unrelated streams.
type Key struct {
	Seed uint64
	// Purpose keeps the parts of one run apart, such as warm-up and sampling.
	Purpose uint64
	// Chain is the chain or replicate of the first lane; the others follow.
	Chain uint64
	// Block counts within a chain: a sweep, or a time step.
	Block uint64
	// Part counts within a block: a share of a large population.
	Part uint64
}

// A Stream draws for one chain or for several side by side. It is not safe for
// concurrent use.
type Stream struct {
	key               Key
	lanes             int
	uniforms, normals pool
	single            []Stream
}

// New returns a stream for one chain.
func New(seed uint64) *Stream { return NewLanes(1, Key{Seed: seed}) }

// NewLanes returns a stream for 1 chain or a multiple of 8.
func NewLanes(lanes int, key Key) *Stream {
	s := &Stream{single: make([]Stream, lanes)}
	s.init(lanes, 0)
	for lane := range s.single {
		s.single[lane].init(1, 2)
	}
	s.Reset(key)
	return s
}

func (s *Stream) init(lanes int, salt uint64) {
	s.lanes = lanes
	s.uniforms = newPool(lanes, salt, kernel.Uniforms)
	s.normals = newPool(lanes, salt+1, kernel.Normals)
}

// Reset restarts the stream at the beginning of key's values. It is cheap
// enough to call for every sweep, so that a checkpoint needs only counters.
func (s *Stream) Reset(key Key) {
	s.key = key
	s.uniforms.empty()
	s.normals.empty()
	for lane := range s.single {
		s.single[lane].Reset(key)
		key.Chain++
	}
}

// Key returns the key of the last Reset.
func (s *Stream) Key() Key { return s.key }

// Lanes returns the number of chains.
func (s *Stream) Lanes() int { return s.lanes }

// Uniforms returns n values in (0, 1), of which value k belongs to chain
// k % Lanes; n must be a multiple of Lanes. The caller may change them. They
// last until the stream's next uniform draw, and have capacity for reading up
// to a multiple of eight.
func (s *Stream) Uniforms(n int) []float64 { return s.uniforms.take(n, s) }

// Normals is like Uniforms, for standard normal values.
func (s *Stream) Normals(n int) []float64 { return s.normals.take(n, s) }

// Lane returns a one-chain stream that belongs to one lane of s, for draws
// whose number depends on their values.
func (s *Stream) Lane(lane int) *Stream {
	if s.single == nil {
		return s
	}
	return &s.single[lane]
}

// Uniform returns one value in (0, 1) from a one-chain stream.
func (s *Stream) Uniform() float64 { return s.uniforms.next(s) }

// Normal returns one standard normal value from a one-chain stream.
func (s *Stream) Normal() float64 { return s.normals.next(s) }

// Uint64 makes a one-chain stream a Source for math/rand/v2 and gonum.
func (s *Stream) Uint64() uint64 {
	return uint64(s.Uniform()*(1<<32))<<32 | uint64(s.Uniform()*(1<<32))
}
