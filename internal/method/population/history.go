package population

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/summary"
)

// shown holds what results show of each particle: a column for each name.
type shown struct {
	names  []string
	values [][]float64
	// offsets are the values less their column's origin, and squares their squares.
	origins          []float64
	offsets, squares [][]float64
}

func newShown(names []string, size int) shown {
	s := shown{names: names, origins: make([]float64, len(names))}
	for range names {
		s.values = append(s.values, bylane.Table(size, 1))
		s.offsets = append(s.offsets, bylane.Table(size, 1))
		s.squares = append(s.squares, bylane.Table(size, 1))
	}
	return s
}

// describeParticles brings shown up to date after the particles have moved.
func (s *sampler[S]) describeParticles() {
	_ = s.eachParticle(func(w *worker[S], g group[S], first int) error {
		w.constrain(g)
		w.prior.Report(w.reported, w.values)
		for k, column := range s.shown.values {
			copy(column[first:first+lanes], w.reported[k*lanes:])
		}
		return nil
	})
	for k := range s.shown.origins {
		s.shown.origins[k] = math.NaN()
	}
}

// moments returns each name's weighted mean and sd. Between moves that takes two
// dot products for each, measured from a heavy particle to keep their precision.
func (s *shown) moments(weights []float64) (means, sds []float64) {
	sum := meanOf(weights) * float64(len(weights))
	for k, values := range s.values {
		offsets, squares := s.offsets[k], s.squares[k]
		if math.IsNaN(s.origins[k]) {
			s.origins[k] = values[floats.MaxIdx(weights)]
			for i, value := range values {
				offsets[i] = value - s.origins[k]
				if weights[i] == 0 && !(math.Abs(offsets[i]) < 1e150) {
					offsets[i] = 0
				}
				squares[i] = offsets[i] * offsets[i]
			}
		}
		mean := floats.Dot(weights, offsets) / sum
		means, sds = append(means, s.origins[k]+mean), append(sds, math.Sqrt(max(floats.Dot(weights, squares)/sum-mean*mean, 0)))
	}
	return means, sds
}

// A history is the record of the steps so far.
type history struct {
	steps []summary.Step
	// stages counts the powers at which the present rows have been taken.
	stages int
	// outcomes are those of the last step's moves.
	outcomes move.Outcomes
}

// moved adds a round of moves to the last step.
func (h *history) moved(o move.Outcomes, chains int) {
	h.outcomes = h.outcomes.Plus(o)
	step, all := &h.steps[len(h.steps)-1], move.Total(h.outcomes.Jumps, h.outcomes.Slides)
	step.Resampled, step.Moves, step.Acceptance = true, all.Proposed/chains, all.Acceptance()
}

// record describes the filter's last step. The stages of one row share a record.
func (s *sampler[S]) record() {
	h, report := &s.history, s.filter.Report(0)
	if !s.ByRow || h.stages == 0 {
		h.steps, h.outcomes = append(h.steps, summary.Step{Rows: s.target.rows(), ESS: report.ESS, Acceptance: math.NaN()}), move.Outcomes{}
	}
	step := &h.steps[len(h.steps)-1]
	step.Beta, step.Stages, step.ESS, step.Particles = s.target.beta, step.Stages+1, min(step.ESS, report.ESS), s.stateParticles()
	step.LogIncrement, step.LogEvidence = step.LogIncrement+report.LogIncrement, s.filter.LogLikelihood(0)
	step.SE = s.families.evidenceError(s.filter.Weights())
	step.Mean, step.SD = s.shown.moments(s.filter.Weights())
	h.stages++
	if s.target.beta == 1 {
		h.stages = 0
	}
}

// tell reports the steps that are done.
func (s *sampler[S]) tell() {
	if s.ByRow {
		s.options.Progress.Tell("rows", s.target.rows(), s.Model.Steps())
	} else {
		s.options.Progress.Tell("tempering", len(s.history.steps), 0)
	}
}
