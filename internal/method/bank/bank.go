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
	// LikelihoodOnly is quicker, and rules out Draw.
	LikelihoodOnly bool
	Seed           uint64
	Threads        int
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
	solver, noSolver := exact.Of(model)
	settings := smc.Options{Particles: options.Particles, Lanes: lanes}
	if noSolver != nil {
		job := fmt.Sprintf("%d filters of %d particles", b.Size(), options.Particles)
		if err := resources.Holds(float64(len(b.groups))*smc.Bytes(model, settings), job); err != nil {
			return nil, err
		}
	}
	return b, parallel.Each(b.Threads, len(b.groups), func(_, g int) error {
		if noSolver == nil {
			filter := collapsed.NewFilter(solver, lanes)
			filter.SetParameters(b.Tables[g])
			if filter.Remember(exact.Present); b.LikelihoodOnly {
				filter.Remember(exact.Likelihood)
			}
			b.groups[g] = solved{filter}
			return nil
		}
		filter, err := smc.NewFilter(model, settings)
		if err != nil {
			return err
		}
		initial.SetParameters(filter.Batch(), b.Tables[g])
		filter.Restart(random.Key{Seed: b.Seed, Purpose: purpose.BankFilters, Chain: uint64(g * lanes)})
		b.groups[g] = &particles{Filter: filter}
		return nil
	})
}

// Size returns the number of filters.
func (b *Bank) Size() int { return len(b.groups) * lanes }

// Advance takes in the times before end, and returns each filter's log predictive density of
// them. That is -Inf for one that has failed, now or before.
func (b *Bank) Advance(ctx context.Context, end int) ([]float64, error) {
	sums := bylane.Table(len(b.groups), lanes)
	err := parallel.Each(b.Threads, len(b.groups), func(_, g int) error {
		for t := b.time; t < end && ctx.Err() == nil; t++ {
			if err := b.groups[g].step(t, sums[g*lanes:][:lanes]); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	for k, sum := range sums {
		if !(sum < math.Inf(1)) {
			sums[k] = math.Inf(-1)
		}
	}
	b.time = end
	return sums, err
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
