package random

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

type savedStream struct {
	Key   Key
	Pools []savedPool
}

type savedPool struct {
	Unused []float64
	State  []uint64
	Seeded bool
}

func (s *Stream) pools() []*pool {
	pools := []*pool{&s.uniforms, &s.normals}
	for lane := range s.single {
		pools = append(pools, s.single[lane].pools()...)
	}
	return pools
}

// MarshalBinary saves the stream's place among its values.
func (s *Stream) MarshalBinary() ([]byte, error) {
	saved := savedStream{Key: s.key}
	for _, p := range s.pools() {
		saved.Pools = append(saved.Pools, savedPool{p.values[p.used:], p.state, p.seeded})
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(saved)
	return out.Bytes(), err
}

// UnmarshalBinary moves a stream of the same lanes to the saved place.
func (s *Stream) UnmarshalBinary(data []byte) error {
	var saved savedStream
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return err
	}
	pools := s.pools()
	if !slices.EqualFunc(pools, saved.Pools, func(p *pool, saved savedPool) bool { return len(p.state) == len(saved.State) }) {
		return errors.New("the saved random stream has another number of lanes")
	}
	s.Reset(saved.Key)
	for k, p := range pools {
		unused := saved.Pools[k].Unused
		p.values, p.seeded = append(kernel.Aligned[float64](len(unused) + kernel.Width)[:0], unused...), saved.Pools[k].Seeded
		copy(p.state, saved.Pools[k].State)
	}
	return nil
}
