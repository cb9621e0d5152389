package joint

import (
	"context"
	"math"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// Point implements evidence.Sampler.
func (s *sampler) Point() (free, logDensity []float64) {
	logDensity = bylane.Table(1, Lanes)
	s.marginalise()
	s.weigh(s.x, logDensity)
	return s.parameters(), logDensity
}

// Estimate implements evidence.Sampler, with one draw of the innovations.
func (s *sampler) Estimate(_ context.Context, free, logDensity []float64, key random.Key) error {
	x := bylane.Table(len(s.x)/Lanes, Lanes)
	s.marginalise()
	s.rng.Reset(key)
	copy(x[copy(x, free):], s.rng.Normals(s.Innovations*Lanes))
	s.weigh(x, logDensity)
	return nil
}

// weigh writes the log density over that of standard normal innovations.
func (s *sampler) weigh(x, logWeights []float64) {
	s.density.Evaluate(x, logWeights, nil)
	logRoot := kernel.Log(2*math.Pi) / 2
	for k, u := range x[s.group.Parameters*Lanes:] {
		logWeights[k%Lanes] += float64(u*u/2) + logRoot
	}
}
