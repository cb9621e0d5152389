package filtering

import (
	"cmp"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// particles is the stepper of the method Particle.
type particles[S any] struct {
	filter     *smc.Filter[S]
	names      []string
	summariser *summariser
	predictor  *predictor[S]
	lookout    *health.Lookout[S]
	// precision is nil in a stream that has no states to check. roughest has the largest error of one as its Value.
	precision *health.Precision[S]
	checked   []int
	roughest  *summary.Warning
}

func newParticles[S any](model ssm.Model[S], options Options) (p particles[S], err error) {
	settings := options.filter(1)
	settings.Resampling = cmp.Or(settings.Resampling, smc.Systematic)
	settings.Threads = parallel.Threads(options.Threads)
	if options.Lineages {
		settings.Keep |= smc.Lineages
	}
	if options.Paths != nil {
		settings.Keep |= smc.Paths
	}
	p.filter, err = smc.NewFilter(model, settings)
	if err != nil {
		return p, err
	}
	p.names, err = p.filter.Names()
	if err != nil {
		return p, err
	}
	p.filter.Restart(random.Key{Seed: options.Seed, Purpose: purpose.Filter})
	p.summariser, p.lookout = newSummariser(p.filter, len(p.names)), health.NewLookout(model, p.filter, options.Seed)
	if p.checked, p.roughest = options.checked, new(summary.Warning); p.checked != nil || model.Steps() != ssm.Endless {
		p.precision = health.NewPrecision(p.filter, settings)
	}
	p.predictor, err = newPredictor(model, options)
	return p, err
}

func (p particles[S]) newEstimate() *Estimate { return p.predictor.newEstimate(len(p.names)) }

func (p particles[S]) step(e *Estimate, quantiles bool) error {
	e.Time = p.filter.Time()
	p.lookout.Look()
	if err := p.filter.Step(); err != nil {
		return err
	}
	e.Report, e.LogLikelihood = p.filter.Report(0), p.filter.LogLikelihood(0)
	e.Collapsed = e.ESS < smc.CollapsedBelow(p.filter.States().Len())
	p.summariser.describe(e.States, quantiles)
	p.check(e)
	p.predictor.predict(e.Time, e.Predictions)
	return p.predictor.followFilter(p.filter)
}

func (p particles[S]) check(e *Estimate) {
	if p.precision == nil {
		return
	}
	p.precision.Follow()
	for _, k := range p.checked {
		states := p.filter.States()
		size := p.precision.StateError(any(&states).(*ssm.States[float64]).Column(k), e.States[k].Mean, e.States[k].SD)
		if size > p.roughest.Value {
			*p.roughest = summary.Warning{Kind: summary.RoughState, Name: p.names[k], Time: e.Time + 1, Value: size, Particles: states.Len()}
		}
	}
}

func (p particles[S]) MarshalBinary() ([]byte, error)    { return p.filter.MarshalBinary() }
func (p particles[S]) UnmarshalBinary(data []byte) error { return p.filter.UnmarshalBinary(data) }
