package sweeps

import (
	"context"
	"fmt"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Block is the law of some of a model's states given the paths of all the others. Sweeps of
// such blocks, one after another, are a Gibbs sampler whose work grows with their number,
// where a sweep of all the states needs particles exponentially many in it.
type Block[S any] struct {
	// Model has one Batch, and these Columns of the whole model.
	ssm.Model[S]
	Columns []int
	// Names are those of its random states. A block with none only computes the others, at the start.
	Names []string
	// Apart says that it shares no term with any other random state. The blocks that are apart
	// hold every state once. Each other block is a part of the last of them before it.
	Apart bool
	// Hold gives the Model the whole model's parameters, data and path.
	Hold func(path ssm.States[S])
}

// A Divisible is a Batch that may offer blocks.
type Divisible[S any] interface {
	// Blocks returns nil if the states are best swept together. Each comes after those that it needs to start.
	Blocks() []Block[S]
}

type block[S any] struct {
	Block[S]
	chain *csmc.Chain[S]
	// It is swept once in period iterations.
	period uint64
}

// divide gives each block that the model offers a chain, with the best rule that it allows.
func (s *Sweeper[S]) divide() error {
	divisible, ok := s.Chain.Batch().(Divisible[S])
	if !ok {
		return nil
	}
	whole, blocks := s.Chain.Options(), divisible.Blocks()
	for k, offered := range blocks {
		chain, err := csmc.NewChain(offered.Model, csmc.Options{Particles: whole.Particles, Lanes: whole.Lanes, Resampling: whole.Resampling})
		if err != nil {
			return err
		}
		b := block[S]{offered, chain, 1}
		if b.Apart && k+1 < len(blocks) && !blocks[k+1].Apart {
			// Its parts may hold each other still, so it is swept too; but the more they are, the less that moves.
			const statesPerPeriod = 8
			b.period = uint64((len(b.Names) + statesPerPeriod - 1) / statesPerPeriod)
		} else if b.Names != nil {
			s.smallest = append(s.smallest, chain)
		}
		s.blocks = append(s.blocks, b)
	}
	return nil
}

// Records returns the memory of the sweeper as a multiple of its Chain's, roughly.
func (s *Sweeper[S]) Records() float64 {
	columns := max(s.columns, 1)
	for _, b := range s.blocks {
		columns += b.Shape().Width() + 2 // a weight and an ancestor
	}
	return float64(columns) / float64(max(s.columns, 1))
}

// BlockReasons says which sweep updates what, if there are several.
func (s *Sweeper[S]) BlockReasons() (reasons []string) {
	var apart, parts []string
	count := 0
	for _, b := range s.blocks {
		if !b.Apart {
			parts = append(parts, b.Names...)
		} else if b.Names != nil {
			apart, count = append(apart, b.Names...), count+1
		}
	}
	if count > 1 {
		reasons = append(reasons, fmt.Sprintf("The paths of %s fall into %d independent blocks, and each has a sweep and a rule of its own.",
			phrase.Arrays(apart), count))
	}
	if parts != nil {
		reasons = append(reasons, fmt.Sprintf("The paths of %s are swept one at a time given all the others, and also together.",
			phrase.Arrays(parts)))
	}
	return reasons
}

// eachBlock runs a move of each chosen block's chain on the whole path.
func (s *Sweeper[S]) eachBlock(key random.Key, chosen func(block[S]) bool, move func(*csmc.Chain[S], random.Key) error) error {
	path := s.Chain.Path()
	for _, b := range s.blocks {
		if key.Part += 1 << 8; !chosen(b) { // a start counts up from there
			continue
		}
		b.Hold(path)
		for own, column := range b.Columns {
			copy(b.chain.Path().Column(own), path.Column(column))
		}
		if err := move(b.chain, key); err != nil {
			s.failed = b.chain
			return err
		}
		for own, column := range b.Columns {
			copy(path.Column(column), b.chain.Path().Column(own))
		}
	}
	return nil
}

// startFromFilters gives each independent block a filter of its own.
func (s *Sweeper[S]) startFromFilters(ctx context.Context, key random.Key) error {
	if s.blocks == nil {
		return s.Chain.Start(ctx, key)
	}
	return s.eachBlock(key, func(b block[S]) bool { return b.Apart }, func(chain *csmc.Chain[S], key random.Key) error {
		return chain.Start(ctx, key)
	})
}

func (s *Sweeper[S]) sweep(ctx context.Context, key random.Key) error {
	if s.blocks == nil {
		return s.Chain.Sweep(ctx, key)
	}
	// The update rate is that of the smallest blocks, which take turns.
	s.counted = s.smallest[key.Block%uint64(len(s.smallest))]
	due := func(b block[S]) bool { return b.Names != nil && key.Block%b.period == 0 }
	return s.eachBlock(key, due, func(chain *csmc.Chain[S], key random.Key) error { return chain.Sweep(ctx, key) })
}

// Resize changes the number of particles of every sweep.
func (s *Sweeper[S]) Resize(particles int) error {
	for _, b := range s.blocks {
		if err := b.chain.Resize(particles); err != nil {
			return err
		}
	}
	return s.Chain.Resize(particles)
}

// Err returns the *ssm.Failure that a chain met in a sweep that failed, or nil.
func (s *Sweeper[S]) Err(lane int) error { return s.failed.Err(lane) }
