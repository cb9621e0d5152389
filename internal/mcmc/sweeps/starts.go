package sweeps

import (
	"fmt"

	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Starts are paths for chains to start from, where filters might all be captured by one mode.
type Starts[S any] struct {
	// Paths has a lane for each chain of a group.
	Paths ssm.States[S]
	// Found counts the modes that were found. The Paths lie about the Kept of them that may have some mass.
	Found, Kept int
	// LogLikelihood is from importance sampling about those. It may be far too low, but
	// it is unbiased as a likelihood, and so too high by d with a chance under exp(-d).
	LogLikelihood float64
}

// Effort returns how much a grid is worth in their place.
func (s *Starts[S]) Effort() grid.Effort {
	if s.Found > 1 {
		return grid.Great
	}
	return grid.Slight
}

// Reasons tells a user of several modes. The Starts may be nil.
func (s *Starts[S]) Reasons() []string {
	switch {
	case s == nil || s.Found == 1:
		return nil
	case s.Kept == 1:
		return []string{fmt.Sprintf("A search found %d modes of the path. The chains started from the only one that has any mass.", s.Found)}
	}
	return []string{fmt.Sprintf("The chains started from %d modes of the path, so they agree only if they cross between them.", s.Kept)}
}

// place gives each chain its start, unless that is impossible at the chain's own parameters.
func (s *Sweeper[S]) place(key random.Key) {
	density, ok := s.Chain.Batch().(ssm.PathDensity[S])
	if !ok {
		return
	}
	path, lanes := s.Chain.Path(), s.Chain.Options().Lanes
	offered := ssm.NewStates[S](s.columns, path.Len())
	for k := range path.Len() {
		lane := (int(key.Chain%chains.GroupSize) + k%lanes) % chains.GroupSize
		offered.Copy(k, s.starts.Paths, k/lanes*chains.GroupSize+lane, s.columns)
	}
	logs := kernel.Aligned[float64](lanes)
	density.LogDensity(logs, offered)
	for k := range path.Len() {
		if kernel.IsFinite(logs[k%lanes]) {
			path.Copy(k, offered, k, s.columns)
		}
	}
}
