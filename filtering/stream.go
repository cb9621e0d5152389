package filtering

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// An Estimate is what a filter knows after one time.
type Estimate struct {
	// Time counts from 0.
	Time int
	// The Report's ESS is NaN if the method is Exact.
	smc.Report
	// LogLikelihood is that of all the data so far.
	LogLikelihood float64
	States        []State
	Predictions   []Prediction
	// Collapsed says that the weight lies on so few particles that the estimate cannot be trusted.
	Collapsed bool
}

// A State describes a state given the data so far. Quantiles that were not asked for may be NaN.
type State struct{ Mean, SD, Q05, Q50, Q95 float64 }

// A stepper is a filter of either method.
type stepper interface {
	newEstimate() *Estimate
	step(e *Estimate, quantiles bool) error
	saver
}

// A Stream filters data as they arrive, in memory that does not grow. For one
// seed and number of particles it gives the figures of Run, unless those are Mixed, from a grid, or from a defensive filter of a nonlinear model.
type Stream struct {
	// Method is Particle or Exact, and Reasons say so in words.
	Method    Method
	Reasons   []string
	Particles int
	// StateNames and Observed name an Estimate's States and Predictions.
	StateNames, Observed []string

	stepper   stepper
	predictor saver
	// These are a particle filter's.
	defensive bool
	roughest  *summary.Warning
	watch     *health.Watch
	feeder    ssm.Feeder
	quantiles func(t int) bool
	estimate  *Estimate
	time      int
	limit     int
	// beParticles turns a new stream into a particle filter that is not defensive. It is nil if the method Exact was asked for.
	beParticles func() error
	// failure ends the stream.
	failure error
}

// NewStream returns a stream before its first row. The model usually has
// ssm.Endless steps, as one from lang.CompileFeed does. Particles is by default
// ten times ESS, or a hundred times for a defensive filter. Options that need the whole series are refused.
func NewStream[S any](model ssm.Model[S], options Options) (*Stream, error) {
	if options.Replicates > 1 || options.Lineages || options.Final || options.Paths != nil || options.Ancestors != nil {
		return nil, errors.New("a stream has no replicates, lineages, final draws, paths or ancestors")
	}
	if err := check(model, options); err != nil {
		return nil, err
	}
	s := &Stream{quantiles: options.Quantiles, limit: model.Steps(), watch: new(health.Watch), roughest: new(summary.Warning)}
	s.feeder, _ = model.(ssm.Feeder)
	solver, err := findSolver(model, options)
	switch {
	case err != nil:
	case solver == nil:
		err = beParticles(s, model, options, true)
	default:
		err = s.beExact(solver, options)
	}
	if err != nil {
		return nil, err
	}
	if options.Method != Exact {
		s.beParticles = func() error { return beParticles(s, model, options, false) }
	}
	return s, nil
}

func beParticles[S any](s *Stream, model ssm.Model[S], options Options, mayDefend bool) error {
	// A stream cannot run again with more particles, and a far mode takes many.
	const forFarModes = 10
	particles, reasons := options.firstParticles(), []string{""}
	widened := health.WidenedOf(model)
	if s.defensive = mayDefend && widened != nil; s.defensive {
		if !widened.Safe { // a wide step might not be valid, and a stream cannot begin again
			widened.Model = model
		}
		particles, reasons = min(forFarModes*particles, propagate.MaxParticles), append(reasons, defensiveReason)
		model = defend(widened, &options)
	}
	options.Particles = cmp.Or(options.Particles, int(particles))
	run, err := newParticles(model, options)
	if err != nil {
		return err
	}
	s.Method, s.Particles, s.StateNames, s.Observed = Particle, options.Particles, run.names, run.predictor.observed()
	reasons[0] = fmt.Sprintf("The method is a particle filter with %s.", phrase.Count(options.Particles, "particle"))
	s.Reasons, s.roughest = reasons, run.roughest
	s.stepper, s.predictor, s.estimate, s.watch = run, run.predictor, run.newEstimate(), &run.lookout.Watch
	return nil
}

func (s *Stream) beExact(solver *exact.Solver, options Options) error {
	predictor, err := newPredictor(solver.Model, options)
	run := exactSteps{collapsed.NewStream(solver, collapsed.Options{Seed: options.Seed, ESS: options.ESS}), predictor}
	s.Method, s.Reasons, s.StateNames, s.Observed = Exact, []string{collapsed.Reason(solver)}, run.Names, predictor.observed()
	s.stepper, s.predictor, s.estimate = run, predictor, run.newEstimate()
	return err
}

// Next takes the next row, and returns an Estimate that lasts until the next call.
// A model that is not an ssm.Feeder finds its own data, and is given no row.
// A row that the model refuses changes nothing; an *ssm.Failure is final.
func (s *Stream) Next(row ...float64) (*Estimate, error) {
	switch {
	case s.failure != nil:
		return nil, s.failure
	case s.time == s.limit:
		return nil, smc.ErrFinished
	case s.feeder != nil:
		if err := s.feeder.Feed(row); err != nil {
			return nil, err
		}
	case len(row) > 0:
		return nil, errors.New("the model takes no rows: it is not an ssm.Feeder")
	}
	s.failure = s.stepper.step(s.estimate, s.quantiles != nil && s.quantiles(s.time))
	if s.failure != nil {
		return nil, s.failure
	}
	s.time++
	return s.estimate, nil
}

// Warnings tells if the particles have lost the data, and of the row at which the states were roughest, if they cannot be trusted there.
// A shorter run of far rows counts as lost if the data have ended, as no later row can clear it.
func (s *Stream) Warnings(ended bool) (warnings []summary.Warning) {
	seen := s.watch.Sighting
	if ended {
		seen = s.watch.AtEnd()
	}
	if lost := lostData(seen); lost != nil {
		warnings = append(warnings, *lost)
	}
	if s.roughest.Value > mostStateError {
		warnings = append(warnings, *s.roughest)
	}
	return warnings
}

// Time returns the number of rows so far, those before a restoration included.
func (s *Stream) Time() int { return s.time }
