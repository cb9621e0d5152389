package iterated

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A pass is a filter over one series whose particles' parameters take a random walk.
// It is the filter's own model and batch, so that the parameters follow their particles.
type pass[S any] struct {
	swarm   Swarm[S]
	steps   int
	rows    []int
	initial []bool
	filter  *smc.Filter[S]
	// free holds the particles' parameters, and spare is room to gather them.
	free, spare ssm.States[float64]
	// sds are those of one step of each parameter's walk.
	sds []float64
	// rng draws the survivors of a pass.
	rng       *random.Stream
	survivors []int
}

func newPass[S any](series panel.Member[S], particles int) (_ *pass[S], err error) {
	d := len(series.Rows)
	p := &pass[S]{
		swarm: SwarmOf(series.Model), steps: series.Model.Steps(), rows: series.Rows,
		free: ssm.NewStates[float64](d, particles), spare: ssm.NewStates[float64](d, particles), sds: make([]float64, d),
		rng: random.NewLanes(1, random.Key{}), survivors: kernel.Aligned[int](particles),
	}
	p.initial = p.swarm.Initial()
	p.filter, err = smc.NewFilter(p, smc.Options{Particles: particles})
	return p, err
}

func (p *pass[S]) Steps() int             { return p.steps }
func (p *pass[S]) Batch(int) ssm.Batch[S] { return p }

func (p *pass[S]) Shape() ssm.Shape {
	shape := p.swarm.Shape()
	shape.Together = true
	return shape
}

func (p *pass[S]) Move(step *ssm.Step[S], rng *random.Stream) {
	if ancestors := p.filter.Ancestors(); step.Time > 0 && ancestors != nil {
		p.inherit(ancestors)
	}
	for k, sd := range p.sds {
		if column := p.free.Column(k); step.Time == 0 || !p.initial[k] {
			floats.AddScaled(column, sd, rng.Normals(len(column)))
		}
	}
	p.swarm.Carry(p.free)
	p.swarm.Move(step, rng)
}

func (p *pass[S]) inherit(ancestors []int) {
	for k := range p.rows {
		kernel.Gather(nil, p.spare.Column(k), p.free.Column(k), ancestors)
	}
	p.free, p.spare = p.spare, p.free
}

// Weigh lets no particle fail, as far from the estimate all of them may miss an observation.
// The poorest potentials keep their order, which is then all that leads the swarm towards the data.
func (p *pass[S]) Weigh(step *ssm.Step[S], logPotentials []float64) {
	const poor, impossible = -1e7, -2e7
	p.swarm.Weigh(step, logPotentials)
	for i, value := range logPotentials {
		switch {
		case value > poor && value < math.Inf(1):
		case kernel.IsFinite(value):
			logPotentials[i] = poor * (1 + math.Log(value/poor)/1000) // which stays above impossible
		default:
			logPotentials[i] = impossible
		}
	}
}

// run takes the swarm's columns through the series, adds to their moments, and returns the log-likelihood.
func (p *pass[S]) run(ctx context.Context, swarm [][]float64, seen []moments, key random.Key) (float64, error) {
	const mostLooks = 32
	for k, row := range p.rows {
		copy(p.free.Column(k), swarm[row])
	}
	p.filter.Restart(key)
	every := max(p.steps/mostLooks, 1)
	err := p.filter.Each(ctx, func() error {
		if (p.steps-p.filter.Time())%every == 0 {
			for k, row := range p.rows {
				seen[row].add(p.free.Column(k), p.filter.Weights())
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	key.Part++
	p.rng.Reset(key)
	if err := p.filter.Draw(p.survivors, p.rng); err != nil {
		return 0, err
	}
	p.inherit(p.survivors)
	for k, row := range p.rows {
		copy(swarm[row], p.free.Column(k))
	}
	return p.filter.LogLikelihood(0), nil
}
