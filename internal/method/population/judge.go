package population

import (
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/summary"
)

// A step that leaves fewer effective particles than fewestSurvivors may have lost a part of
// the posterior, which no standard error would show.
const fewestSurvivors = 50

// judge adds what went wrong with the population to a result's verdict and warnings.
func (s *sampler[S]) judge(r *Result) {
	var faults []summary.Problem
	fault := func(advice summary.Kind, row int, value, limit float64, text string) {
		problem := summary.Problem{Name: text, Figure: summary.Population, Value: summary.Number(value), Limit: summary.Number(limit)}
		if s.ByRow {
			problem.Time = row
		}
		faults, r.Advice = append(faults, problem), append(r.Advice, summary.Warning{Kind: advice})
	}
	if s.stalled {
		fault(summary.StalledTempering, s.target.rows(), s.target.beta, 1,
			fmt.Sprintf("tempering could not advance beyond beta = %.4g, so there is no evidence", s.target.beta))
	}
	if worst := s.poorest; worst.ESS < fewestSurvivors {
		fault(summary.ImpossibleData, worst.Rows, worst.ESS, fewestSurvivors,
			fmt.Sprintf("the population collapsed: its %d particles were worth %.0f", s.size, math.Floor(worst.ESS)))
	}
	if problem, advice, faulty := r.Evidence.Fault(); faulty && !s.stalled {
		faults, r.Advice = append(faults, problem), append(r.Advice, advice)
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
	return fmt.Sprintf(" at time step %d", row)
}

func (s *sampler[S]) slowAdvice() summary.Warning {
	if s.options.Draws > 0 || s.options.Size > 0 {
		return summary.Warning{Kind: summary.FixedPopulation}
	}
	return summary.Warning{Kind: summary.SlowPopulation}
}

func (s *sampler[S]) warn(r *Result) {
	var all tally
	for _, t := range s.tallies {
		all.evaluated, all.invalid, all.unusable = all.evaluated+t.evaluated, all.invalid+t.invalid, all.unusable+t.unusable
	}
	r.Invalid, r.Warnings = all.invalid, s.survey.Warnings()
	if all.invalid > 0 {
		r.Warnings = append(r.Warnings, summary.Warning{
			Kind: summary.InvalidLikelihoods, Count: all.invalid, Total: all.evaluated, Cause: s.explain(s.firstInvalid()),
		})
	}
	if all.unusable > 0 {
		r.Warnings = append(r.Warnings, summary.Warning{Kind: summary.InvalidPriorDraws, Count: all.unusable, Total: len(s.particles)})
	}
	if s.StateParticles > 0 && s.moves.ceiling < leastCeiling/2 {
		r.Warnings = append(r.Warnings, summary.Warning{Kind: summary.NoisyLikelihood, Particles: s.stateParticles()})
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
	return fmt.Errorf("the likelihood is zero%s for all %d values of the parameters. One failed %w",
		s.atRow(s.target.rows()), len(s.particles), s.explain(w.valuesOf(0)))
}
