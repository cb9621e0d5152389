package filtering

import (
	"context"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// findSolver returns nil if the method is not to be Exact.
func findSolver[S any](model ssm.Model[S], o Options) (*exact.Solver, error) {
	return collapsed.Choose(model, o.asksForParticles(), o.Method, Particle)
}

func (o Options) asksForParticles() bool {
	return o.Particles != 0 || o.Resampling != 0 || o.Trigger != smc.Trigger{} || o.Replicates != 0
}

// IsExact says whether Run would begin with the method Exact.
func IsExact[S any](model ssm.Model[S], options Options) bool {
	solver, _ := findSolver(model, options)
	return solver != nil
}

func runExact(ctx context.Context, solver *exact.Solver, options Options) (*Result, error) {
	predictor, err := newPredictor(solver.Model, options)
	if err != nil {
		return nil, err
	}
	settings, predictions := collapsed.Options{Seed: options.Seed, ESS: options.ESS, Progress: options.Progress}, predictor.newPredictions()
	if latest := make([]Prediction, len(predictions)); predictor != nil {
		settings.Filtered = func(t int, law exact.Law) {
			predictor.predict(t, latest)
			recordPredictions(predictions, latest)
			followLaw(predictor, law)
		}
	}
	described, err := collapsed.Describe(ctx, solver, settings)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Method: Exact, Reasons: append([]string{collapsed.Reason(solver)}, described.Notes...),
		Likelihood: combine([]float64{described.LogLikelihood}), StateNames: described.Names, States: described.States,
		Final: described.Final, FinalTimes: ssm.LastTimes(solver.Model), Predictions: predictions,
	}
	for _, increment := range described.Increments {
		result.Steps = append(result.Steps, smc.Report{LogIncrement: increment, ESS: math.NaN()})
	}
	if options.Paths != nil {
		_, err = chains.Run(ctx, collapsed.Independent(solver), sampling.Options{
			Seed: options.Seed, Chains: exact.Lanes, Draws: finalDraws / exact.Lanes, Progress: options.Progress,
			Paths: func(d summary.Draw) error {
				return options.Paths(summary.Draw{Iteration: d.Iteration*exact.Lanes + d.Chain, States: d.States})
			},
		})
	}
	return result, err
}

// exactSteps is the stepper of the method Exact.
type exactSteps struct {
	*collapsed.Stream
	predictor *predictor[float64]
}

func (s exactSteps) newEstimate() *Estimate { return s.predictor.newEstimate(len(s.Names)) }

func (s exactSteps) step(e *Estimate, _ bool) error {
	e.Time = s.Time()
	s.predictor.predict(e.Time, e.Predictions)
	increment, law, err := s.Step()
	if err != nil {
		return err
	}
	e.Report, e.LogLikelihood = smc.Report{LogIncrement: increment, ESS: math.NaN()}, s.LogLikelihood
	for k, state := range s.States {
		e.States[k] = State{state.Mean[0], state.SD[0], state.Q05[0], state.Q50[0], state.Q95[0]}
	}
	followLaw(s.predictor, law)
	return nil
}
