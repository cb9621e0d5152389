// Package sweeps holds what smoothing and particle Gibbs share: the sampler that
// sweeps a path by conditional SMC, the pilot that chooses its particles, and
// the steering of its proposal.
package sweeps

import (
	"context"
	"encoding/gob"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// MostPacked is the most particles at which a kernel's call still costs enough
// to be worth sharing between two groups: see chains.Method.Packs.
const MostPacked = 16

// A Sweeper is the chains.Sampler whose iteration is one sweep of conditional SMC.
type Sweeper[S any] struct {
	Chain    *csmc.Chain[S]
	Measurer ssm.Measurer[S]
	// Rest is for Tune to allow for.
	Rest    Rest
	columns int
	starts  *Starts[S]
	// With blocks, the Chain only holds the path. counted gives the update rate, and failed is the last that did.
	blocks          []block[S]
	smallest        []*csmc.Chain[S]
	counted, failed *csmc.Chain[S]
}

// A Plan is what a run's sweepers share, besides their options.
type Plan[S any] struct {
	// Starts is nil if the chains are to start from filters.
	Starts *Starts[S]
	// Divides says to sweep block by block, if the model offers that.
	Divides bool
}

// MayDivide reports whether a user's options leave each block free to take its own rule.
func MayDivide(asked csmc.Options) bool {
	return (asked.Rule == nil || asked.Rule == csmc.Builtin(0)) && asked.Parent == nil && asked.Origin == 0
}

// NewSweeper returns a sampler of options.Lanes chains.
func NewSweeper[S any](model ssm.Model[S], options csmc.Options, plan Plan[S]) (*Sweeper[S], error) {
	chain, err := csmc.NewChain(model, options)
	if err != nil {
		return nil, err
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), chain.Batch())
	s := &Sweeper[S]{Chain: chain, Measurer: measurer, columns: model.Shape().Columns, starts: plan.Starts, counted: chain, failed: chain}
	if err == nil && plan.Divides {
		err = s.divide()
	}
	return s, err
}

// Start implements chains.Sampler.
func (s *Sweeper[S]) Start(ctx context.Context, key random.Key) error {
	err := s.startFromFilters(ctx, key)
	if err == nil && s.starts != nil {
		s.place(key)
	}
	return err
}

// Warm implements chains.Sampler.
func (s *Sweeper[S]) Warm(ctx context.Context, key random.Key) error { return s.sweep(ctx, key) }

// Draw implements chains.Sampler.
func (s *Sweeper[S]) Draw(ctx context.Context, key random.Key) error { return s.sweep(ctx, key) }

// Parameters implements chains.Sampler: there are none.
func (s *Sweeper[S]) Parameters() []float64 { return nil }

// Path implements chains.Sampler.
func (s *Sweeper[S]) Path() [][]float64 { return s.Measurer.MeasurePath(s.Chain.Path()) }

// CountStays implements chains.StayCounter.
func (s *Sweeper[S]) CountStays(counts []int) { s.counted.CountStays(counts) }

// Save implements chains.Sampler.
func (s *Sweeper[S]) Save(group int, to *gob.Encoder) error { return s.tables().Save(group, to) }

// Load implements chains.Sampler.
func (s *Sweeper[S]) Load(group int, from *gob.Decoder) error { return s.tables().Load(group, from) }

func (s *Sweeper[S]) tables() chains.Tables[S] {
	return chains.PathTables(s.Chain.Path(), s.columns, s.Chain.Options().Lanes)
}
