// Package bank runs a filter at each of many draws of the parameters, all in step.
// The filters are exact where the model allows, and else of particles.
package bank

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

const lanes = exact.Lanes

// Options configure a Bank.
type Options struct {
	// Tables are as ssm.Parametric takes them, each for exact.Lanes filters.
	Tables [][]float64
	// From, if set, is the time at which particle filters begin. The particles of each are then all at one
	// of the Starts, whose States are those of the last times before, as a sampler gives them.
	From   int
	Starts []summary.Draw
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
	// restart makes it group g of the options.
	restart(options Options, g int)
	// step adds each lane's log predictive density of time t.
	step(t int, sums []float64) error
	// cloud returns a lane's law after time t: the particles at lane + k * stride, or that many draws.
	cloud(t, lane, draws int, rng *random.Stream) (states ssm.States[float64], weights []float64, first, stride int)
	// ess is the effective size of a lane's particles.
	ess(lane int) float64
}

// New returns a bank before its first time.
func New(model ssm.Model[float64], options Options) (*Bank, error) {
	b := &Bank{Options: options, shape: model.Shape(), groups: make([]group, len(options.Tables)), time: options.From}
	if err := options.holds(model, len(b.groups)); err != nil {
		return nil, err
	}
	return b, parallel.Each(b.Threads, len(b.groups), func(_, g int) (err error) {
		if b.groups[g], err = options.newGroup(model, exact.Present); err == nil {
			b.groups[g].restart(options, g)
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
	return &particles{Filter: filter, shape: model.Shape()}, err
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
		workers[worker].restart(options, g)
		for k, from := 0, options.From; k < len(ends) && err == nil; k, from = k+1, ends[k] {
			err = advance(ctx, workers[worker], increments[k][g*lanes:][:lanes], from, ends[k])
		}
		return err
	})
}

// Thin reports whether the filters, under weights that sum to 1, have too few effective particles to show their laws.
func (b *Bank) Thin(shares []float64) bool {
	// A filter from time 0 has a bias of the order of 1 / ESS. Those from Starts have none: with their weights they are one importance sample.
	const mostBias, fewestInAll = 0.1, 100
	var bias, squares float64
	for k, share := range shares {
		if share > 0 {
			each := share / b.groups[k/lanes].ess(k%lanes)
			bias, squares = bias+each, squares+float64(share*each)
		}
	}
	if b.From > 0 {
		return squares > 1./fewestInAll
	}
	return bias > mostBias
}

type solved struct{ *collapsed.Filter }

func (s solved) restart(options Options, g int) { s.SetParameters(options.Tables[g]) }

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
	shape   ssm.Shape
	weights []float64
	// ended says that every lane has failed.
	ended bool
}

func (p *particles) restart(options Options, g int) {
	key := random.Key{Seed: options.Seed, Purpose: purpose.BankFilters, Chain: uint64(g * lanes)}
	initial.SetParameters(p.Batch(), options.Tables[g])
	if p.ended = false; options.From == 0 {
		p.Restart(key)
		return
	}
	blank := &smc.Cloud[float64]{States: make([]float64, options.Particles*p.shape.Width()), LogWeights: make([]float64, options.Particles)}
	p.Import(slices.Repeat([]*smc.Cloud[float64]{blank}, lanes), options.From, key)
	starts := ssm.NewStates[float64](p.shape.Width(), lanes)
	for lane, draw := range options.Starts[g*lanes:][:lanes] {
		for k, column := range lastColumns(p.shape, options.From) {
			if column >= 0 {
				starts.Column(column)[lane] = draw.States[k]
			}
		}
	}
	if p.shape.Derived { // Weigh fills in what the next time needs
		p.Batch().Weigh(&ssm.Step[float64]{Time: options.From - 1, Parents: starts, States: starts}, exact.Rows(1))
	}
	for k := range p.States().Len() {
		p.States().Copy(k, starts, k%lanes, p.shape.Width())
	}
}

func (p *particles) step(_ int, sums []float64) error {
	if !p.ended {
		err := p.Step()
		p.ended = propagate.IsFailure(err)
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
