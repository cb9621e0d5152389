package chains

import (
	"context"
	"encoding/gob"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Sweeper is the Sampler whose iteration is one sweep of conditional SMC.
// Samplers that also move parameters can embed it.
type Sweeper[S any] struct {
	Chain    *csmc.Chain[S]
	Measurer ssm.Measurer[S]
	// Besides is for Tune to allow for.
	Besides Besides
	columns int
}

// NewSweeper returns a sampler of options.Lanes chains.
func NewSweeper[S any](model ssm.Model[S], options csmc.Options) (*Sweeper[S], error) {
	chain, err := csmc.NewChain(model, options)
	if err != nil {
		return nil, err
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), chain.Batch())
	return &Sweeper[S]{Chain: chain, Measurer: measurer, columns: model.Shape().Columns}, err
}

// Start implements Sampler.
func (s *Sweeper[S]) Start(ctx context.Context, key random.Key) error { return s.Chain.Start(ctx, key) }

// Warm implements Sampler.
func (s *Sweeper[S]) Warm(ctx context.Context, key random.Key) error { return s.Chain.Sweep(ctx, key) }

// Draw implements Sampler.
func (s *Sweeper[S]) Draw(ctx context.Context, key random.Key) error { return s.Chain.Sweep(ctx, key) }

// Parameters implements Sampler: there are none.
func (s *Sweeper[S]) Parameters() []float64 { return nil }

// Path implements Sampler.
func (s *Sweeper[S]) Path() [][]float64 { return s.Measurer.MeasurePath(s.Chain.Path()) }

// CountStays implements StayCounter.
func (s *Sweeper[S]) CountStays(counts []int) { s.Chain.CountStays(counts) }

// Save implements Sampler.
func (s *Sweeper[S]) Save(group int, to *gob.Encoder) error {
	return s.eachColumn(func(column []S, lanes int) error { return SaveLanes(to, column, lanes, group) })
}

// Load implements Sampler.
func (s *Sweeper[S]) Load(group int, from *gob.Decoder) error {
	return s.eachColumn(func(column []S, lanes int) error { return LoadLanes(from, column, lanes, group) })
}

func (s *Sweeper[S]) eachColumn(visit func(column []S, lanes int) error) error {
	for c := range s.columns {
		if err := visit(s.Chain.Path().Column(c), s.Chain.Options().Lanes); err != nil {
			return err
		}
	}
	return nil
}
