package population

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/summary"
)

const (
	// A step that leaves fewer effective particles than this may have lost a part of
	// the posterior, which no standard error would show.
	fewestSurvivors = 50
	// mostSE bounds a standard error that can itself be believed.
	mostSE = 0.5
)

// judge adds what went wrong with the population to a result's verdict and warnings.
func (s *sampler[S]) judge(r *Result) {
	var faults []summary.Problem
	fault := func(value, limit float64, advice, format string, args ...any) {
		faults = append(faults, summary.Problem{Name: fmt.Sprintf(format, args...), Figure: summary.Population, Value: summary.Number(value), Limit: summary.Number(limit)})
		r.Advice = append(r.Advice, advice)
	}
	if s.stalled {
		fault(s.target.beta, 1, "These draws are not from the posterior. Look for a likelihood without a bound, as when a scale can shrink to zero around a repeated value, and rule that out in the prior.",
			"tempering could not advance beyond beta = %.4g%s, so there is no evidence", s.target.beta, s.atRow(s.target.rows()))
	}
	if worst := slices.MinFunc(r.Steps, func(a, b summary.Step) int { return cmp.Compare(a.ESS, b.ESS) }); worst.ESS < fewestSurvivors {
		fault(worst.ESS, fewestSurvivors, "The data are impossible under nearly all of the prior. Narrow the prior to where they are possible, or raise --ess.",
			"the population collapsed%s: its %d particles were worth %.0f", s.atRow(worst.Rows), len(s.particles), math.Floor(worst.ESS))
	}
	if r.SE > mostSE {
		fault(r.SE, mostSE, "Raise --ess: four times as much halves the error.", "the log evidence has a standard error of %.2f, too much to rely on", r.SE)
	}
	if faults == nil && !r.Verdict.Converged && !s.endsInChains() {
		r.Advice = append(r.Advice, s.slowAdvice())
	}
	r.Verdict.Problems = append(faults, r.Verdict.Problems...)
	r.Verdict.Converged = len(r.Verdict.Problems) == 0
	s.warn(r)
}

func (s *sampler[S]) atRow(row int) string {
	if !s.ByRow {
		return ""
	}
	return fmt.Sprintf(" at row %d", row)
}

func (s *sampler[S]) slowAdvice() string {
	if s.options.Draws > 0 || s.options.Size > 0 {
		return "Leave out --draws and --particles, and the population is as large as --ess needs."
	}
	return "The particles moved too little. If the posterior has modes that mirror each other, rule some out with a prior; " +
		"if a scale and what it scales form a funnel, write those as the scale times a standard variable."
}

func (s *sampler[S]) warn(r *Result) {
	var all tally
	for _, t := range s.tallies {
		all.evaluated, all.invalid, all.unusable = all.evaluated+t.evaluated, all.invalid+t.invalid, all.unusable+t.unusable
	}
	if r.Invalid = all.invalid; all.invalid > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The model was not valid at %d of %d values of the parameters, whose likelihood was taken as zero. "+
			"The evidence then falls short by their share of the prior. If that is not meant, mend the model; if it is, say so in the priors. One failed %v",
			all.invalid, all.evaluated, s.explain(s.firstInvalid())))
	}
	if all.unusable > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of %d draws from the prior were not valid, or too extreme for floating point, and their likelihood was taken as zero.",
			all.unusable, len(s.particles)))
	}
	if s.StateParticles > 0 && s.moves.ceiling < leastCeiling/2 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("With %d state particles the likelihood's estimate is so noisy that the parameters seldom move, "+
			"and the standard errors may be too small. Use more --particles, and look for an outlier or a very precise observation.", s.stateParticles()))
	}
}

func (s *sampler[S]) firstInvalid() []float64 {
	for _, t := range s.tallies {
		if t.firstInvalid != nil {
			return t.firstInvalid
		}
	}
	return nil
}

// explain says what fails at some values of the parameters.
func (s *sampler[S]) explain(values []float64) error {
	cause := initial.Explain(s.ctx, s.Model, values)
	if cause == nil {
		cause = errors.New("in one of its filters")
	}
	return fmt.Errorf("with %s, %w", initial.Describe(s.Model.Prior(1), values, 0, 1), cause)
}

// explainFailure tells of a step that left no particle any weight.
func (s *sampler[S]) explainFailure() error {
	w, heaviest := s.workers[0], 0
	for i, p := range s.particles {
		if possible(p.logPrior) && (s.logWeights[i] > s.logWeights[heaviest] || !possible(s.particles[heaviest].logPrior)) {
			heaviest = i
		}
	}
	w.constrain(groupOf(s.particles, heaviest, 0))
	return fmt.Errorf("the likelihood is zero%s for all %d values of the parameters. One failed %w", s.atRow(s.target.rows()), len(s.particles), s.explain(w.valuesOf(0)))
}
