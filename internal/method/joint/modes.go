package joint

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// FindModes searches the parameters for a method that runs particles. The survey is nil if they have one
// peak. It is not settled if the model has no smooth posterior in its free parameters, or is a switching model:
// regimes may scale the noise a hundredfold, and the peaks of a Gaussian approximation are then only hints.
func FindModes[S any](ctx context.Context, model ssm.Bayesian[S], options Options) (survey *modes.Survey, settled bool) {
	posterior, err := Find(model, false)
	if err != nil || posterior.Effects > 0 || posterior.Parameters == 0 || posterior.Parameters > modes.MostParameters {
		return nil, false
	}
	// Where a fold gives the path modes, an approximation at one of them shows peaks that the parameters do not have.
	if posterior.Shape == whiten.Folded && posterior.Innovations > 0 || resources.Holds(posterior.Bytes(true), "") != nil {
		return nil, false
	}
	p := newPilot(ctx, posterior, model.Prior(Lanes), options)
	if p.start(options.Init) != nil {
		return nil, false
	}
	p.findModes(false)
	switching, _ := FindSwitching(model, false)
	return p.survey, !switching.Switches
}

// findModes searches the parameters, with innovations of 0: that is Laplace's approximation of their posterior.
func (p *pilot) findModes(arms bool) {
	if p.Switches {
		return // the density is that given some regimes
	}
	x, gradient := bylane.Table(len(p.x)/Lanes, Lanes), bylane.Table(len(p.x)/Lanes, Lanes)
	p.survey = modes.Find(p.ctx, modes.Problem{
		Prior: p.prior, Smooth: true, Arms: arms, Local: p.Innovations > 0 && !p.Gaussian, Starts: p.parameters(),
		Density: func(parameters, logDensity, slopes []float64) {
			if copy(x, parameters); slopes == nil {
				p.density.Evaluate(x, logDensity, nil)
			} else {
				p.density.Evaluate(x, logDensity, gradient)
				copy(slopes, gradient)
			}
			if p.Effects > 0 {
				p.ruleOutRounded(x, logDensity)
			}
		},
		Free: func(parameters []float64) []float64 {
			copy(x, parameters)
			return p.density.Free(x)
		},
	}, p.key.Seed)
}

// ruleOutRounded gives no density to points that their free parameters do not lead back to. Where a scale is so small
// that its effects round to their mean, the density is flat in them, and would pass for a peak of vast mass.
func (p *pilot) ruleOutRounded(x, logDensity []float64) {
	const harmless = 1e-3
	back := bylane.Table(p.Parameters, Lanes)
	p.density.Place(back, p.density.Free(x))
	for k, value := range back {
		if !(math.Abs(value-x[k]) < harmless*(1+math.Abs(x[k]))) {
			logDensity[k%Lanes] = math.Inf(-1)
		}
	}
}

// startInHeaviest finds the modes and, if there are several peaks, has the pilot tuned in the heaviest.
func (p *pilot) startInHeaviest() {
	p.findModes(true)
	if p.skewed = p.survey.Skewed(); p.survey.Plain() {
		p.survey = nil
		return
	}
	defer func() {
		if !p.survey.Several() { // the chains need no jumps, and their coordinates are then free to change
			p.survey = nil
		}
	}()
	x, path, height := slices.Clone(p.x), clone(p.path), p.logDensity[highest(p.logDensity)]
	rng := p.next()
	for lane := range Lanes {
		bylane.Set(p.x, lane, Lanes, p.survey.Near(rng.Lane(lane)))
	}
	p.place(nil)
	p.rescue(p.logDensity)
	if p.place(nil); p.Innovations == 0 {
		return
	}
	// Far from where the approximation was fitted, a peak may be its artefact. One that is fitted there tells.
	const artefact = 20
	if p.climb(); !(p.logDensity[highest(p.logDensity)] > height-artefact-float64(p.Parameters)) {
		copy(p.x, x)
		p.path, p.survey = path, nil
		p.climb()
	}
}

// jumps reports whether the chains must be put in the modes, and jump between them.
// With effects, the pilot may have been tuned in one that has no mass.
func (d *Design) jumps() bool { return d.Survey.Several() || d.Survey != nil && d.Effects > 0 }

// A jumping mover also jumps between modes.
type jumping struct {
	mover
	jumps *move.Jumps
}

// withJumps adds any jumps to a mover on that state.
func (d *Design) withJumps(m mover, state *move.State) mover {
	if !d.jumps() {
		return m
	}
	jumps := move.NewJumps(state, d.Survey.Mixture)
	if h, ok := m.(*hamiltonian); ok {
		h.Pace = jumps.Pace
	}
	return jumping{m, jumps}
}

func (j jumping) Draw(rng *random.Stream) {
	j.mover.Draw(rng)
	j.jumps.Move(rng)
}
