// Package sampling holds what packages fit and smooth share of their options:
// how much to sample, what to keep, and how to split a run or carry it on.
package sampling

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

const (
	// DefaultChains is fixed, so that draws do not depend on the machine.
	DefaultChains = 16
	// GroupSize is the number of chains that may pool what they learn in warm-up.
	// A Shard runs whole groups.
	GroupSize = kernel.Width
	// DefaultMaxDraws is the limit on the draws of all chains together.
	DefaultMaxDraws = 4_000_000

	maxChains = 1 << 16
)

// Options say how much to sample and what to keep. The zero value runs
// DefaultChains on all cores until they have converged.
type Options struct {
	// Seed and the other options decide every draw. Threads, shards and interruptions do not.
	Seed   uint64
	Chains int
	// Warmup is the number of iterations that each chain discards. If it is
	// nil, the method chooses.
	Warmup *int
	// Draws is the exact number of draws in each chain. Without it the run goes
	// on until it has converged, or has MaxDraws in all chains together.
	Draws, MaxDraws int
	// ESS is the effective sample size that convergence needs: by default
	// summary.DefaultESS.
	ESS float64
	// Threads is by default the number of cores.
	Threads int
	// Shard runs only some of the groups of chains. It needs Draws, unless the chains are populations.
	Shard Shard

	// Quantiles asks for the states' quantiles, which take time and memory.
	Quantiles bool
	// FinalTimes are the times whose states the joint draws hold. Samplers add
	// those that a forecast starts from.
	FinalTimes []int
	// Reports are the functions of a path that are summarised with the parameters. Samplers set it to the model's.
	Reports ssm.Reports
	// Paths is given every draw with its whole path, by iteration and then by
	// chain. The slices last until it returns.
	Paths func(summary.Draw) error

	// Progress is told the phase of the run, and how much of that is left.
	Progress summary.Progress
	// Interim is told the verdict on the draws so far, now and then. Its calls do
	// not overlap those of Progress.
	Interim func(summary.Verdict)

	// Checkpoint is given the run's state about every CheckpointEvery, and when
	// the run finishes or is cancelled. Resume continues from such a state.
	Checkpoint      func(*Checkpoint) error
	CheckpointEvery time.Duration
	Resume          *Checkpoint
}

// An InitError says that a parameter cannot start at the value given for it.
type InitError struct{ Parameter, Message string }

func (e *InitError) Error() string { return e.Message }

// A Shard is part Index, from 0, of Count. The zero value is the whole.
type Shard struct{ Index, Count int }

// ErrIndivisible refuses a shard, or a saved state, to a method that has neither.
var ErrIndivisible = errors.New("it cannot be split into shards or resumed midway")

// ErrShardDone ends a shard of a search or of populations, which has no result of its own. Its last checkpoint is for Join.
var ErrShardDone = errors.New("the shard has done its part")

// Range returns the shard's share of that many items.
func (s Shard) Range(items int) (from, to int) {
	count := max(s.Count, 1)
	return s.Index * items / count, (s.Index + 1) * items / count
}

// Completed returns the options with their defaults, or says what is wrong with them.
func (o Options) Completed() (Options, error) {
	o.Chains, o.MaxDraws = cmp.Or(o.Chains, DefaultChains), cmp.Or(o.MaxDraws, DefaultMaxDraws)
	o.ESS = cmp.Or(o.ESS, summary.DefaultESS)
	groups := (o.Chains + GroupSize - 1) / GroupSize
	switch {
	case o.Chains < 1 || o.Chains > maxChains:
		return o, fmt.Errorf("the number of chains is %d; it must be from 1 to %d", o.Chains, maxChains)
	case o.Draws < 0 || o.Warmup != nil && *o.Warmup < 0:
		return o, errors.New("the number of draws or of warm-up iterations is negative")
	case o.MaxDraws < o.Chains:
		return o, fmt.Errorf("at most %d draws in all are too few for %d chains", o.MaxDraws, o.Chains)
	case !(o.ESS > 0):
		return o, fmt.Errorf("the effective sample size wanted is %v; it must be positive", o.ESS)
	case o.Shard.Index < 0 || o.Shard.Index >= max(o.Shard.Count, 1):
		return o, fmt.Errorf("there is no shard %d of %d", o.Shard.Index+1, o.Shard.Count)
	case o.Shard.Count > groups:
		return o, fmt.Errorf("%d shards need at least %d chains, as each runs whole groups of %d",
			o.Shard.Count, o.Shard.Count*GroupSize, GroupSize)
	case o.Shard.Count > 1 && o.Draws == 0:
		return o, errors.New("a shard cannot judge convergence, so it needs a fixed number of draws")
	}
	return o, nil
}
