// Package chains runs every MCMC method. A method supplies a [Sampler]; the
// runner lays its chains out in lanes and on threads, records their draws,
// stops when they have converged, and saves and restores them.
//
// Results depend on the seed and the options. They do not depend on the
// threads, the packing of lanes, the clock, shards or interruptions.
package chains

import (
	"context"

	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// GroupSize is the number of chains that may pool what they learn in warm-up.
const GroupSize = sampling.GroupSize

// A Method describes an MCMC method on one model.
type Method struct {
	// Parameters and States name what the samplers report. Either may be empty.
	Parameters, States []string
	// Steps is the number of times in a path.
	Steps int
	// Warmup is the number of warm-up iterations, unless Options set it.
	Warmup int
	// Packs says that two groups run quicker in 16 lanes than one after another.
	Packs bool
	// Unseen, if it has a Name, is judged as a state is. It tells of a part of the posterior
	// that draws may take long to show, and its ESS is that of one draw.
	Unseen summary.Mixing
	// Costly says that a test of convergence costs little beside the draws, so tests come often.
	Costly bool
	// Bytes, if set, returns about how much memory a sampler of that many lanes needs.
	Bytes func(lanes int) float64
	// New returns a sampler for 1, 8 or 16 lanes, given the length of warm-up.
	// Sixteen lanes are two groups, which must draw as they would apart.
	New func(lanes, warmup int) (Sampler, error)
}

// A Sampler runs the chains of its lanes side by side. It takes all its random
// numbers from the keys that it is given, whose Block is the iteration within
// the stage and whose Part is free for its use.
type Sampler interface {
	Start(ctx context.Context, key random.Key) error
	// Warm and Draw each make one iteration. Only Warm may adapt. A long one
	// returns ctx's error soon after it is cancelled, and may then leave the sampler in any state.
	Warm(ctx context.Context, key random.Key) error
	Draw(ctx context.Context, key random.Key) error
	// Parameters returns a row of lanes for each of Method.Parameters.
	Parameters() []float64
	// Path returns a column for each of Method.States, as from MeasurePath.
	Path() [][]float64
	// Loading every group takes the place of Start.
	Saver
}

// A StayCounter is a Sampler whose iterations may leave parts of a path as they were.
type StayCounter interface {
	// CountStays adds one to counts, which is laid out like a path, wherever
	// the last iteration did so.
	CountStays(counts []int)
}
