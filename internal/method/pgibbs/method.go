// Package pgibbs is particle Gibbs (Andrieu, Doucet and Holenstein, 2010): each
// iteration sweeps the path by conditional SMC, and then updates blocks of parameters,
// each given something about the path.
//
// They make a cycle (update.go), with Hamiltonian Monte Carlo where a block has a
// gradient and a random walk elsewhere. A pilot (pilot.go) chooses the particles, the
// length of warm-up and the blocks to keep.
package pgibbs

import (
	"context"
	"errors"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/cycle"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

// Options configure particle Gibbs. Every field has a default.
type Options struct {
	// Sweep needs no Lanes. Its Particles are tuned if they are zero.
	Sweep csmc.Options
	Init  map[string]float64
	// Patience, if set, is the longest autocorrelation time that the pilot accepts. Beyond it, Run returns a *SlowError.
	Patience float64
}

// A Design is all that a run's groups have in common.
type Design[S any] struct {
	// Sweep has no Particles until they are tuned, or if Sweeps is false, as it
	// is where no state is random.
	Sweep  csmc.Options
	Sweeps bool
	// Trial is the pilot's last test of the sweep. It is zero if there was none.
	Trial  sweeps.Trial
	Warmup int
	// Steered says that the pilot steered the sweep, for parameters typical of the posterior.
	Steered bool
	// BlockReasons say which sweep updates what, if there are several.
	BlockReasons []string
	// Survey, if set, has the modes that the chains start in.
	Survey *modes.Survey

	model ssm.Bayesian[S]
	swept ssm.Model[S]
	asked Options
	// records is as from Sweeper.Records.
	records            float64
	plan               sweeps.Plan[S]
	parameters, states []string
	// series counts the groups of a panel.
	series int
	// dropped marks the updates that the pilot found not worth their work.
	dropped map[int]bool
}

// NewDesign checks the model and the options, and samples nothing.
func NewDesign[S any](model ssm.Bayesian[S], options Options) (*Design[S], error) {
	batch := model.Batch(1)
	if _, ok := batch.(ssm.PathDensity[S]); !ok {
		return nil, csmc.ErrNoDensity
	}
	if _, ok := batch.(ssm.Parametric); !ok {
		return nil, errors.New("the model's Batch has no SetParameters")
	}
	prior := model.Prior(initial.Lanes)
	if err := initial.CheckInit(prior, options.Init); err != nil {
		return nil, err
	}
	computed, ok := batch.(ssm.Deterministic)
	d := &Design[S]{
		Sweeps: model.Shape().Columns > 0 && !(ok && computed.Deterministic()), Warmup: cycle.LeastWarmup,
		model: model, asked: options, parameters: prior.Names(), series: 1 + len(model.Shape().Restarts),
	}
	return d, d.sweepOn(model)
}

// sweepOn completes the sweep's options for the model, or for a steered copy of it.
func (d *Design[S]) sweepOn(swept ssm.Model[S]) error {
	least := d.asked.Sweep
	if least.Particles != 1 { // which is refused
		least.Particles = 2
	}
	d.plan.Divides = sweeps.MayDivide(least)
	probe, err := sweeps.NewSweeper(swept, least, d.plan)
	if err != nil {
		return err
	}
	d.swept, d.Sweep, d.states = swept, probe.Chain.Options(), probe.Measurer.Names()
	d.Sweep.Particles, d.records, d.BlockReasons = 0, probe.Records(), probe.BlockReasons()
	if d.Sweeps {
		d.Sweep.Particles = d.asked.Sweep.Particles
	}
	return nil
}

// Method returns what the runner needs. The pilot must have chosen any particles.
func (d *Design[S]) Method() chains.Method {
	return chains.Method{
		Parameters: d.parameters, States: d.states, Steps: d.model.Steps(), Warmup: d.Warmup,
		Packs: d.Sweep.Particles <= sweeps.MostPacked, Costly: d.Sweeps && d.Sweep.Rule == csmc.FMAT,
		Bytes: func(lanes int) float64 {
			const perSeries = 600e3 // the code and the proposals of each of a panel's
			return d.bytes(d.Sweep.Particles, lanes) + perSeries*float64(d.series-1)
		},
		New: func(lanes, warmup int) (chains.Sampler, error) {
			s, err := d.newSampler(d.Sweep.Particles, lanes, warmup)
			if d.Sweeps {
				return sweeping[S]{s}, err
			}
			return s, err
		},
	}
}

func (d *Design[S]) bytes(particles, lanes int) float64 {
	// The updates hold about as many columns as this many particles.
	const forUpdates = 6
	return d.records * csmc.Bytes(d.swept, particles+forUpdates, lanes)
}

// Run tunes the design, and samples.
func (d *Design[S]) Run(ctx context.Context, options sampling.Options) (*chains.Result, error) {
	options, err := options.Completed()
	if err != nil {
		return nil, err
	}
	if err := d.Method().Fits(options, options.Draws); err != nil {
		return nil, err
	}
	if err := d.pilot(ctx, options); err != nil {
		return nil, err
	}
	return chains.Run(ctx, d.Method(), options)
}

// Given names what the parameters' updates held fixed in a result of Run, and what only dropped ones would have.
func Given(result *chains.Result) (kept, dropped []string) {
	return result.Samplers[0].(interface {
		Given(moves string) (kept, dropped []string)
	}).Given(theParameters)
}
