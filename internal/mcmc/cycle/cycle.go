// Package cycle makes a method of several updates, each of which leaves the
// posterior invariant, and so does their cycle (Tierney, 1994). A pilot group of
// chains finds which of them repay their work, and how long warm-up must be.
package cycle

import (
	"cmp"
	"context"
	"encoding/gob"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
)

// An Update moves some of a chain's unknowns, and holds the rest fixed.
type Update interface {
	About() About
	// Schedule and Guess are as for a move.Move. Deviations has a row for each of the cycle's parameters.
	Schedule(iterations int)
	Guess(deviations []float64)
	// Run makes the update, and adapts unless it is drawing. The updates of an iteration take
	// turns with rng. One that needs streams of its own makes them from the key, at any Part but 1.
	Run(ctx context.Context, key random.Key, rng *random.Stream, drawing bool) error
	// Work is what a Run will cost after warm-up, in sweeps of one particle. It is never timed, as draws depend on it.
	Work() float64
	chains.Saver
}

// About describes an Update.
type About struct {
	// Moves and Given name what it updates and what it holds fixed: "parameters", given "the innovations".
	Moves, Given string
	// Parameters are the rows of the cycle's parameters that it moves.
	Parameters []int
	// Essential says that the pilot must keep it.
	Essential bool
	// Peers counts the updates like it in a panel's other groups, whose work is judged with its own.
	Peers int
}

// A Cycle is the updates of some lanes, in order. It has the methods of a chains.Sampler that move them.
type Cycle struct {
	Updates []Update
	// Free has a row of lanes for each parameter, on the free scale. The updates change it.
	Free []float64
	// Settle brings whatever follows from Free up to date. It ends each iteration.
	Settle func()
	// Dropped marks the updates that a Pilot found not worth their work.
	Dropped map[int]bool

	warmup int
	rng    *random.Stream
	// watch, if set, is called after each update.
	watch func(update int)
}

// New returns a cycle of no updates, with that many parameters.
func New(parameters, lanes int) *Cycle {
	return &Cycle{Free: bylane.Table(parameters, lanes), rng: random.NewLanes(lanes, random.Key{})}
}

// Schedule begins a warm-up of that many iterations.
func (c *Cycle) Schedule(warmup int) {
	c.warmup = warmup
	for _, u := range c.Updates {
		u.Schedule(warmup)
	}
}

// Guess gives the updates a first shape, from rough standard deviations of the parameters.
func (c *Cycle) Guess(deviations []float64) {
	for _, u := range c.Updates {
		u.Guess(deviations)
	}
}

// Warm implements chains.Sampler.
func (c *Cycle) Warm(ctx context.Context, key random.Key) error { return c.iterate(ctx, key, false) }

// Draw implements chains.Sampler.
func (c *Cycle) Draw(ctx context.Context, key random.Key) error { return c.iterate(ctx, key, true) }

func (c *Cycle) iterate(ctx context.Context, key random.Key, drawing bool) error {
	shared := key
	shared.Part = 1
	c.rng.Reset(shared)
	// An update that does not pay at the posterior may be the only way to reach it.
	early := !drawing && int(key.Block) < c.warmup/2
	for k, u := range c.Updates {
		if c.Dropped[k] && !early {
			continue
		}
		if err := cmp.Or(u.Run(ctx, key, c.rng, drawing), ctx.Err()); err != nil {
			return err
		}
		if c.watch != nil {
			c.watch(k)
		}
	}
	c.Settle()
	return nil
}

// Work returns what the updates of something cost in an iteration, without those that are dropped.
func (c *Cycle) Work(moves string, dropped map[int]bool) (work float64) {
	for k, u := range c.Updates {
		if u.About().Moves == moves && !dropped[k] {
			work += u.Work()
		}
	}
	return work
}

// Given names what the updates of something hold fixed, and what only dropped ones would have.
func (c *Cycle) Given(moves string) (kept, dropped []string) {
	for k, u := range c.Updates {
		names, about := &kept, u.About()
		if c.Dropped[k] {
			names = &dropped
		}
		if about.Moves == moves && !slices.Contains(*names, about.Given) {
			*names = append(*names, about.Given)
		}
	}
	return kept, slices.DeleteFunc(dropped, func(name string) bool { return slices.Contains(kept, name) })
}

// Save implements chains.Sampler.
func (c *Cycle) Save(group int, to *gob.Encoder) error { return c.saver().Save(group, to) }

// Load implements chains.Sampler.
func (c *Cycle) Load(group int, from *gob.Decoder) error {
	defer c.Settle()
	return c.saver().Load(group, from)
}

func (c *Cycle) saver() chains.Saver {
	parts := move.Savers{chains.Tables[float64]{Lanes: c.rng.Lanes(), All: [][]float64{c.Free}}}
	for _, u := range c.Updates {
		parts = append(parts, u)
	}
	return parts
}
