// Package bank runs a filter at each of many draws of the parameters, all in step.
// The filters are exact where the model allows, and else of particles.
package bank

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const lanes = exact.Lanes

// Options configure a Bank.
type Options struct {
	// Tables are as ssm.Parametric takes them, each for exact.Lanes filters.
	Tables [][]float64
	// Particles is from Tune.
	Particles int
	Seed      uint64
	Threads   int
}

// A Bank holds its filters in groups, side by side in lanes.
type Bank struct {
	Options
	shape  ssm.Shape
	groups []group
	time   int
}

// A group is exact.Lanes filters.
type group interface {
	restart(table []float64, key random.Key)
	// step adds each lane's log predictive density of time t.
	step(t int, sums []float64) error
	// cloud returns a lane's law after time t: the particles at lane + k * stride, or that many draws.
	cloud(t, lane, draws int, rng *random.Stream) (states ssm.States[float64], weights []float64, first, stride int)
	// ess is the effective size of a lane's particles.
	ess(lane int) float64
}

// New returns a bank before its first time.
func New(model ssm.Model[float64], options Options) (*Bank, error) {
	b := &Bank{Options: options, shape: model.Shape(), groups: make([]group, len(options.Tables))}
	if err := options.holds(model, len(b.groups)); err != nil {
		return nil, err
	}
	return b, parallel.Each(b.Threads, len(b.groups), func(_, g int) (err error) {
		if b.groups[g], err = options.newGroup(model, exact.Present); err == nil {
			b.groups[g].restart(b.Tables[g], b.key(g))
		}
		return err
	})
}

func (o Options) holds(model ssm.Model[float64], groups int) error {
	if o.Particles == 0 {
		return nil
	}
	each := smc.Bytes(model, smc.Options{Particles: o.Particles, Lanes: lanes})
	return resources.Holds(float64(groups)*each, fmt.Sprintf("%d filters of %d particles", groups*lanes, o.Particles))
}

func (o Options) newGroup(model ssm.Model[float64], memory exact.Memory) (group, error) {
	if solver, err := exact.Of(model); err == nil {
		filter := collapsed.NewFilter(solver, lanes)
		filter.Remember(memory)
		return solved{filter}, nil
	}
	filter, err := smc.NewFilter(model, smc.Options{Particles: o.Particles, Lanes: lanes})
	return &particles{Filter: filter}, err
}

func (o Options) key(g int) random.Key {
	return random.Key{Seed: o.Seed, Purpose: purpose.BankFilters, Chain: uint64(g * lanes)}
}

// Advance takes in the times before end, and returns each filter's log predictive density of
// them. That is -Inf for one that has failed, now or before.
func (b *Bank) Advance(ctx context.Context, end int) ([]float64, error) {
	sums, from := bylane.Table(len(b.groups), lanes), b.time
	b.time = end
	return sums, parallel.Each(b.Threads, len(b.groups), func(_, g int) error { return advance(ctx, b.groups[g], sums[g*lanes:][:lanes], from, end) })
}

func advance(ctx context.Context, g group, sums []float64, from, to int) error {
	for t := from; t < to && (t%64 != 63 || ctx.Err() == nil); t++ {
		if err := g.step(t, sums); err != nil {
			return err
		}
	}
	for lane, sum := range sums {
		if !(sum < math.Inf(1)) {
			sums[lane] = math.Inf(-1)
		}
	}
	return ctx.Err()
}

// Increments returns what a new Bank would when it advances to each of some ends. It keeps no filter, and so is quicker.
func Increments(ctx context.Context, model ssm.Model[float64], options Options, ends ...int) ([][]float64, error) {
	workers, increments := make([]group, min(parallel.Threads(options.Threads), len(options.Tables))), make([][]float64, len(ends))
	if err := options.holds(model, len(workers)); err != nil {
		return nil, err
	}
	for k := range increments {
		increments[k] = bylane.Table(len(options.Tables), lanes)
	}
	return increments, parallel.Each(len(workers), len(options.Tables), func(worker, g int) (err error) {
		if workers[worker] == nil {
			if workers[worker], err = options.newGroup(model, exact.Likelihood); err != nil {
				return err
			}
		}
		workers[worker].restart(options.Tables[g], options.key(g))
		for k, from := 0, 0; k < len(ends) && err == nil; k, from = k+1, ends[k] {
			err = advance(ctx, workers[worker], increments[k][g*lanes:][:lanes], from, ends[k])
		}
		return err
	})
}

// Thin reports whether the filters, under weights that sum to 1, have too few effective particles to show their laws.
func (b *Bank) Thin(shares []float64) bool {
	const fewest = 10
	bias := 0. // which for each filter is of the order of 1 / ESS
	for k, share := range shares {
		if share > 0 {
			bias += share / b.groups[k/lanes].ess(k%lanes)
		}
	}
	return bias > 1./fewest
}

type solved struct{ *collapsed.Filter }

func (s solved) restart(table []float64, _ random.Key) { s.SetParameters(table) }

func (s solved) step(t int, sums []float64) error {
	s.Step(t, sums)
	return nil
}

func (s solved) cloud(t, lane, draws int, rng *random.Stream) (ssm.States[float64], []float64, int, int) {
	cloud := s.Filtered(t, lane).Particles(draws, rng)
	return cloud.States, cloud.Weights, 0, 1
}

func (solved) ess(int) float64 { return math.Inf(1) }

type particles struct {
	*smc.Filter[float64]
	weights []float64
	// ended says that every lane has failed.
	ended bool
}

func (p *particles) restart(table []float64, key random.Key) {
	initial.SetParameters(p.Batch(), table)
	p.Restart(key)
	p.ended = false
}

func (p *particles) step(_ int, sums []float64) error {
	if !p.ended {
		err := p.Step()
		p.ended = errors.Is(err, ssm.ErrZeroWeights) || errors.Is(err, ssm.ErrNotANumber)
		if err != nil && !p.ended {
			return err
		}
	}
	for lane := range sums {
		if p.LogLikelihood(lane) > math.Inf(-1) {
			sums[lane] += p.Report(lane).LogIncrement
		} else {
			sums[lane] = math.Inf(-1)
		}
	}
	return nil
}

func (p *particles) cloud(_, lane, _ int, _ *random.Stream) (ssm.States[float64], []float64, int, int) {
	p.weights = bylane.Append(p.weights[:0], p.Weights(), lane, lanes)
	return p.States(), p.weights, lane, lanes
}

func (p *particles) ess(lane int) float64 { return p.Report(lane).ESS }
