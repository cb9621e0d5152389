package population

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/summary"
)

// mostJoint is the most draws that a forecast is given.
const mostJoint = 4000

func (s *sampler[S]) result() (*Result, error) {
	r := &Result{Evidence: s.evidence, Guided: s.guide != nil, Steps: s.history.steps, Size: s.size, StateParticles: s.stateParticles()}
	if s.stalled {
		r.Evidence.Log, r.Evidence.SE = math.NaN(), math.NaN()
	}
	var (
		states *chains.Result
		err    error
	)
	if len(s.States) > 0 && !s.stalled {
		states, err = s.drawStates()
		if states == nil {
			return nil, err
		}
		if s.StateParticles > 0 && s.firstInvalid() != nil && err == nil {
			if err := marginal.CheckValid(s.ctx, states, s.options.Seed); err != nil {
				return nil, err
			}
		}
		r.Posterior, r.SteeredParticles = states.Posterior, s.steeredParticles
	}
	if !s.endsInChains() {
		s.options.Progress.Tell(summary.Summarising, 0, 0)
		s.describeParameters(&r.Posterior)
	}
	if states == nil {
		if err := s.passDraws(&r.Posterior); err != nil {
			return nil, err
		}
	}
	s.judge(r)
	return r, err
}

// describeParameters summarises the final particles, which are equally weighted. Each population is shown as a chain.
func (s *sampler[S]) describeParameters(r *summary.Posterior) {
	r.Chains, r.Warmup, r.Draws, r.ParameterNames = s.options.Populations, 0, s.size, s.shown.names
	if s.options.Draws > 0 {
		r.Draws = min(s.options.Draws, r.Draws)
	}
	r.Parameters, r.ParameterDraws = make([]summary.Quantity, len(s.shown.names)), make([][][]float64, len(s.shown.names))
	scores := make([]float64, len(s.particles))
	for rank := range scores {
		scores[rank] = mathext.NormalQuantile((float64(rank) + 0.5) / float64(len(scores)))
	}
	workspaces := make([]diagnose.Workspace, len(s.workers))
	_ = parallel.Each(len(workspaces), len(r.Parameters), func(worker, k int) error {
		values, draws := s.shown.values[k], make([]float64, r.Chains*r.Draws)
		for i := range draws {
			draws[i] = values[i*len(values)/len(draws)]
		}
		r.ParameterDraws[k] = slices.Collect(slices.Chunk(draws, r.Draws))
		r.Parameters[k] = s.families.correct(workspaces[worker].Summarize(r.ParameterDraws[k]), values, scores, r.Chains > 1 || r.Draws < s.size)
		return nil
	})
	r.Verdict = r.Judge(s.options.ESS)
}

// correct gives a quantity the errors that the family trees show, in place of those
// of a chain. Its own still bound them if it was summarised from only some of the particles' values, or
// from several populations, whose differences the trees do not show.
func (f families) correct(q summary.Quantity, values, normalScores []float64, bounded bool) summary.Quantity {
	if q.Constant || math.IsNaN(float64(q.Mean)) {
		return q
	}
	f.scratch = make([]float64, len(f.of))
	sorted, mapped := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	essOf := func(of func(value float64) float64, ofDraws summary.Number) summary.Number {
		for i, value := range values {
			mapped[i] = of(value)
		}
		if bounded {
			return min(summary.Number(f.ess(mapped)), ofDraws)
		}
		return summary.Number(f.ess(mapped))
	}
	below := func(limit summary.Number) func(float64) float64 {
		return func(value float64) float64 {
			if value <= float64(limit) {
				return 1
			}
			return 0
		}
	}
	ess := essOf(func(value float64) float64 { return value }, q.SD*q.SD/(q.MCSE*q.MCSE))
	q.MCSE = q.SD / summary.Number(math.Sqrt(float64(ess)))
	q.ESSTail = min(essOf(below(q.Q05), q.ESSTail), essOf(below(q.Q95), q.ESSTail))
	q.ESSBulk = essOf(func(value float64) float64 {
		rank, _ := slices.BinarySearch(sorted, value)
		return normalScores[rank]
	}, q.ESSBulk)
	return q
}

// passDraws gives the draws of the parameters alone to those who take whole draws.
func (s *sampler[S]) passDraws(r *summary.Posterior) error {
	spacing := (r.Chains*r.Draws + mostJoint - 1) / mostJoint
	for k := range r.Chains * r.Draws {
		i, chain := k/r.Chains, k%r.Chains
		if s.options.Paths == nil && i%spacing != 0 {
			continue
		}
		draw := summary.Draw{Chain: chain, Iteration: i}
		for _, draws := range r.ParameterDraws {
			draw.Parameters = append(draw.Parameters, draws[chain][i])
		}
		if i%spacing == 0 {
			r.Joint = append(r.Joint, draw)
		}
		if s.options.Paths != nil && len(s.States) == 0 {
			if err := s.options.Paths(draw); err != nil {
				return err
			}
		}
	}
	return nil
}
