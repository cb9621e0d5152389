package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/method/pmmh"
	"github.com/mote/mote/internal/method/population"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// These methods move a population of parameters from the prior to the posterior,
// and give the Evidence and the Steps. ESS sets the population's size. Chains, if set, is
// a number of independent populations, which shards share out and the result pools.
const (
	// Temper raises the likelihood to growing powers. The model must have no
	// states, as an [ssm.Static], or else an exact filter. Particles, Resampling
	// and Trigger are the population's.
	Temper Method = "temper"
	// IBIS is like Temper, but takes in one row at a time, so that each Step
	// describes the posterior and the evidence of the rows so far.
	IBIS Method = "ibis"
	// SMC2 is IBIS for any model, with a particle filter for each value of the
	// parameters. Particles, Resampling and Trigger are those filters'.
	SMC2 Method = "smc2"
)

// firstStateParticles is what SMC2 doubles from.
const firstStateParticles = 32

// MovesPopulations reports whether the method is one of those.
func (m Method) MovesPopulations() bool { return m == Temper || m == IBIS || m == SMC2 }

// isStatic leaves a run that asks for a number of chains to the methods that are made of them.
func isStatic[S any](model ssm.Bayesian[S], options Options) bool {
	return model.Shape().Columns == 0 && refuseChains(options) == nil && cmp.Or(options.Chains, sampling.DefaultChains) == sampling.DefaultChains
}

func refuseChains(o Options) error {
	switch {
	case o.Rule != nil:
		return errors.New("it runs no conditional SMC, so it takes no rule")
	case len(o.Init) > 0:
		return errors.New("it starts from the prior, so it takes no starting values")
	case o.Warmup != nil:
		return errors.New("it moves a population, so it takes no warm-up; the ESS wanted sets its size")
	}
	return nil
}

// completedFor is Completed for a method. Where shards share out populations, the Chains that it
// returns are those that draw the states.
func (o Options) completedFor(method Method) (Sampling, error) {
	if !method.MovesPopulations() {
		return o.Completed()
	}
	shard, populations := o.Shard, max(o.Chains, 1)
	o.Shard = sampling.Shard{}
	completed, err := o.Completed()
	completed.Shard, completed.Chains = shard, sampling.DefaultChains
	switch {
	case shard.Index < 0 || shard.Index >= max(shard.Count, 1):
		return completed, fmt.Errorf("there is no shard %d of %d", shard.Index+1, shard.Count)
	case shard.Count > populations:
		return completed, fmt.Errorf("%s takes each chain for a population, so %d shards need at least %[2]d chains", method, shard.Count)
	}
	return completed, err
}

func planPopulation[S any](model ssm.Bayesian[S], options Options, reason string) (Choice, error) {
	if model.Prior(1).Dimension() == 0 {
		return Choice{}, errors.New("the model has no unknown parameters; a filter gives its likelihood, which is its evidence")
	}
	if ssm.IsTilted(model.Prior(1)) {
		return Choice{}, errors.New("it starts from draws of the prior, which a term of target += rules out")
	}
	return Choice{Reasons: []string{reason}}, refuseChains(options)
}

// planKnown plans a method that needs the likelihood itself.
func planKnown[S any](model ssm.Bayesian[S], options Options, reason string) (Choice, error) {
	const least, most = 0.05, 0.95
	if threshold := options.Trigger.Fraction(); !(threshold >= least && threshold <= most) {
		return Choice{}, fmt.Errorf("the ESS threshold is %v; it sets the length of a step, and must be from %v to %v",
			threshold, least, most)
	}
	if model.Shape().Columns > 0 {
		solver, err := exact.Of(model)
		if err != nil {
			return Choice{}, fmt.Errorf("the model has states and no exact filter (%w); %s gives its evidence", err, SMC2)
		}
		reason += fmt.Sprintf(" It uses %s, as %s.", solver.Name, solver.Reason)
	}
	return planPopulation(model, options, reason)
}

func planTemper[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	return planKnown(model, options,
		"Tempering leads a population from the prior to the posterior, which weighs separate modes and gives the evidence.")
}

func planIBIS[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	return planKnown(model, options, "IBIS takes the rows in one by one, and gives the posterior and the evidence after each.")
}

func planSMC2[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	if model.Shape().Columns == 0 {
		return planKnown(model, options, "The model has no states, so SMC^2 needs no filters: it is IBIS.")
	}
	choice, err := planPopulation(model, options,
		"SMC^2 takes the rows in one by one, with a particle filter for each value of the parameters.")
	choice.Particles, choice.Resampling = options.Particles, cmp.Or(options.Resampling, smc.Systematic)
	return choice, err
}

func runTemper[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	return runKnown(ctx, population.Problem[S]{Model: model}, options, result)
}

func runIBIS[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	return runKnown(ctx, population.Problem[S]{Model: model, ByRow: true}, options, result)
}

func runKnown[S any](ctx context.Context, problem population.Problem[S], options Options, result *Result) error {
	model := problem.Model
	problem.Likelihood = func() likelihood.Worker[S] { return likelihood.Direct(model) }
	problem.Paths = filterPaths[S](smc.Options{})
	if solver, err := exact.Of(model); err == nil {
		if model.Shape().Columns > 0 {
			problem.Likelihood = func() likelihood.Worker[S] { return likelihood.Exact[S](solver) }
		}
		problem.Paths = func(ssm.Model[S], int) population.PathMaker {
			return population.PathMaker{
				Bytes: collapsed.Bytes(solver),
				New:   func() (marginal.Filter, error) { return collapsed.NewFilter(solver, exact.Lanes), nil },
			}
		}
	}
	return runPopulation(ctx, problem, population.Options{
		Options: options.Sampling, Populations: options.chainsAsked,
		Size: options.Particles, Threshold: options.Trigger.Fraction(), Resampling: options.Resampling,
	}, result)
}

func runSMC2[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	if model.Shape().Columns == 0 {
		return runIBIS(ctx, model, options, result)
	}
	filter := smc.Options{Resampling: result.Resampling, Trigger: options.Trigger}
	filter.Particles = cmp.Or(options.Particles, firstStateParticles)
	return runPopulation(ctx, population.Problem[S]{
		Model: model, ByRow: true, StateParticles: filter.Particles, Grows: options.Particles == 0, Survey: findModes(ctx, model, options),
		Likelihood: func() likelihood.Worker[S] { return likelihood.Estimated(model, filter) }, Paths: filterPaths[S](filter),
	}, population.Options{Options: options.Sampling, Populations: options.chainsAsked, Threshold: smc.Trigger{}.Fraction()}, result)
}

// filterPaths draws paths with a particle filter.
func filterPaths[S any](options smc.Options) func(ssm.Model[S], int) population.PathMaker {
	return func(model ssm.Model[S], particles int) population.PathMaker {
		filter := options
		filter.Particles, filter.Lanes = max(particles, 1), likelihood.Lanes
		return population.PathMaker{
			Bytes: pmmh.Bytes(model, filter),
			New:   func() (marginal.Filter, error) { return pmmh.NewFilter(model, filter) },
		}
	}
}

func runPopulation[S any](ctx context.Context, problem population.Problem[S], options population.Options, result *Result) error {
	measurer, err := ssm.MeasurerOf(problem.Model.Shape(), problem.Model.Batch(1))
	if err == nil { // states that have no names still have an evidence
		problem.States = measurer.Names()
	}
	found, err := population.Run(ctx, problem, options)
	if found == nil {
		return err
	}
	result.Posterior, result.Particles, result.Steps = found.Posterior, found.StateParticles, found.Steps
	result.Invalid, result.Warnings, result.Advice = found.Invalid, found.Warnings, found.Advice
	result.Reasons = append(result.Reasons, describeSteps(found, problem.StateParticles)...)
	if options.Populations > 1 {
		result.Reasons = append(result.Reasons, fmt.Sprintf("It pools %d independent populations. The steps are those of the first.", options.Populations))
	}
	result.setEvidence(found.Evidence)
	return err
}

func describeSteps(found *population.Result, firstStateParticles int) (lines []string) {
	if found.StateParticles > firstStateParticles {
		lines = append(lines, fmt.Sprintf("The filters grew from %d to %d particles, to keep their estimates steady.",
			firstStateParticles, found.StateParticles))
	}
	if found.Guided {
		lines = append(lines, "Tempering from the prior missed some of the posterior's mass, so it ran again from a mixture that covers it.")
	}
	moves, accepted := 0., 0.
	for _, step := range found.Steps {
		if step.Resampled {
			moves, accepted = moves+float64(step.Moves), accepted+float64(step.Moves)*step.Acceptance
		}
	}
	if moves > 0 {
		lines = append(lines, fmt.Sprintf("The population had %d particles, and %.0f%% of their moves were accepted.",
			found.Size, 100*accepted/moves))
	}
	if found.SteeredParticles > 0 {
		lines = append(lines, fmt.Sprintf("The final draws come from steered filters of %d particles, whose estimates are as steady.",
			found.SteeredParticles))
	}
	return lines
}
