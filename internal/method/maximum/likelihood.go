package maximum

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A likelihood returns one series' log-likelihood at some values of its parameters, each as some parts that add up to it.
type likelihood func(ctx context.Context, values [][]float64, key random.Key) ([][]float64, error)

// objective returns the sum of the members' log-likelihoods, on the free scale. inParts says that they have several.
func (p *Problem[S]) objective(inParts bool, of func(g int) likelihood) (o ascent.Objective) {
	for g, member := range p.members {
		evaluate := p.onFreeScale(p.spaces[g], of(g))
		term := ascent.Term{Rows: member.Rows, Evaluate: func(ctx context.Context, points [][]float64, key random.Key) ([]float64, error) {
			found, err := evaluate(ctx, points, key)
			heights := make([]float64, len(points))
			for i, parts := range found {
				heights[i] = floats.Sum(parts)
			}
			return heights, err
		}}
		if inParts {
			term.Parts = func(ctx context.Context, point []float64, key random.Key) ([]float64, error) {
				found, err := evaluate(ctx, [][]float64{point}, key)
				return slices.Concat(found...), err
			}
		}
		o = append(o, term)
	}
	return o
}

// onFreeScale makes a likelihood take free points, and add any prior. It is -Inf where the model is not valid.
func (p *Problem[S]) onFreeScale(space *Space, evaluate likelihood) likelihood {
	return func(ctx context.Context, points [][]float64, key random.Key) ([][]float64, error) {
		values, logPriors := space.Constrain(points)
		var places []int
		var valid [][]float64 // the model is never shown what its prior rules out
		for i, logPrior := range logPriors {
			if kernel.IsFinite(logPrior) {
				places, valid = append(places, i), append(valid, values[i])
			}
		}
		found, err := evaluate(ctx, valid, key)
		if err != nil {
			return nil, err
		}
		all := slices.Repeat([][]float64{{math.Inf(-1)}}, len(points))
		for k, i := range places {
			if p.options.Posterior {
				found[k][0] += logPriors[i] / float64(len(p.members))
			}
			if kernel.IsFinite(floats.Sum(found[k])) {
				all[i] = found[k]
			}
		}
		return all, nil
	}
}

func solved(solver *exact.Solver) likelihood {
	filters := &pool[*collapsed.Filter]{make: func() (*collapsed.Filter, error) { return collapsed.NewFilter(solver, lanes), nil }}
	return func(ctx context.Context, values [][]float64, key random.Key) (heights [][]float64, err error) {
		_ = filters.use(func(filter *collapsed.Filter) error {
			heights = inLanes(values, 1, func(out, in []float64) { err = cmp.Or(err, filter.Evaluate(ctx, out, in, key)) })
			return nil
		})
		return heights, cmp.Or(err, ctx.Err())
	}
}

// Filtered returns the objective that particle filters estimate, on a model or on its steered twin.
func (p *Problem[S]) Filtered(model ssm.Bayesian[S], particles int) ascent.Objective {
	return p.filtered(model, particles, 1)
}

// filtered splits each series' log-likelihood into that many stretches of time.
func (p *Problem[S]) filtered(model ssm.Bayesian[S], particles, stretches int) ascent.Objective {
	members := panel.Of(model)
	return p.objective(stretches > 1, func(g int) likelihood {
		filters := &pool[*smc.Filter[S]]{make: func() (*smc.Filter[S], error) {
			return smc.NewFilter(members[g].Model, smc.Options{Particles: particles})
		}}
		return oneByOne(func(ctx context.Context, values []float64, key random.Key) (parts []float64, err error) {
			err = filters.use(func(filter *smc.Filter[S]) error {
				parts, err = runFilter(ctx, filter, members[g].Model.Steps(), stretches, values, key)
				return err
			})
			return parts, err
		})
	})
}

// steered steers the filters anew for each point. Those that were steered for another
// are noisier, and so their logarithms lower, which would make the top seem sharper than it is.
// They weigh each time by later data too, so they have no parts.
func (p *Problem[S]) steered(particles int) ascent.Objective {
	return p.objective(false, func(g int) likelihood {
		steerings := &pool[steering[S]]{make: func() (steering[S], error) { return steeringOf(p.members[g].Model), nil }}
		return oneByOne(func(ctx context.Context, values []float64, key random.Key) ([]float64, error) {
			var model ssm.Model[S]
			_ = steerings.use(func(steer steering[S]) error {
				if model = steer(values); model == nil {
					model = p.members[g].Model
				}
				return nil
			})
			filter, err := smc.NewFilter(model, smc.Options{Particles: particles})
			if err != nil {
				return nil, err
			}
			return runFilter(ctx, filter, model.Steps(), 1, values, key)
		})
	})
}

// A steering is the method of an ssm.Steerable, for one goroutine.
type steering[S any] = func(parameters []float64) ssm.Model[S]

// steeringOf prefers one that compiles only once.
func steeringOf[S any](model ssm.Model[S]) steering[S] {
	switch model := model.(type) {
	case interface{ Steering() steering[S] }:
		return model.Steering()
	case ssm.Steerable[S]:
		return model.Steered
	}
	return func([]float64) ssm.Model[S] { return nil }
}

// oneByOne gives each point its own random numbers.
func oneByOne(at func(ctx context.Context, values []float64, key random.Key) ([]float64, error)) likelihood {
	return func(ctx context.Context, values [][]float64, key random.Key) (found [][]float64, err error) {
		found = make([][]float64, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			key.Part += 1 << 20 // a large filter counts up from here
			found[i], err = at(ctx, values[i], key)
		}
		return found, err
	}
}

func runFilter[S any](ctx context.Context, filter *smc.Filter[S], steps, stretches int, values []float64, key random.Key) ([]float64, error) {
	whole, parts := []float64{0}, make([]float64, stretches)
	err := initial.Estimate(ctx, filter, whole, values, key, func() error {
		parts[(filter.Time()-1)*stretches/steps] += filter.Report(0).LogIncrement
		return nil
	})
	if !kernel.IsFinite(whole[0]) {
		return whole, err
	}
	return parts, err
}

// A Score is a log-likelihood with its Monte Carlo standard error.
type Score struct {
	Value, SE float64
	// Noise is the standard deviation of one estimate.
	Noise float64
	// Terms holds each series' own.
	Terms []Score
}

// burden is the variance of one estimate. A panel bears more, as each series has its own mean, but no one series may.
func (s Score) burden() float64 {
	burden := s.Noise * s.Noise / math.Sqrt(float64(len(s.Terms)))
	for _, term := range s.Terms {
		burden = max(burden, term.Noise*term.Noise)
	}
	return burden
}

// score averages the likelihoods, and not their logarithms, of fresh filters. Each series has its own mean.
func score(l *ledger.Ledger, phase string, o ascent.Objective, x []float64, replicates int) (Score, error) {
	scores, err := scoreAll(l, phase, o, [][]float64{x}, replicates)
	if err != nil {
		return Score{}, err
	}
	return scores[0], nil
}

func scoreAll(l *ledger.Ledger, phase string, o ascent.Objective, points [][]float64, replicates int) ([]Score, error) {
	results, err := l.Run(phase, len(points)*replicates, func(i int, key random.Key) (terms []float64, err error) {
		values, err := o.ByTerm(l.Context(), points[i/replicates:][:1], key)
		for _, term := range values {
			terms = append(terms, term[0])
		}
		return terms, err
	})
	if err != nil {
		return nil, err
	}
	scores := make([]Score, len(points))
	for i := range scores {
		s := &scores[i]
		for g := range o {
			var logs []float64
			for _, terms := range results[i*replicates:][:replicates] {
				logs = append(logs, terms[g])
			}
			term := scoreOf(logs)
			s.Value, s.SE, s.Noise = s.Value+term.Value, math.Hypot(s.SE, term.SE), math.Hypot(s.Noise, term.Noise)
			s.Terms = append(s.Terms, term)
		}
	}
	return scores, nil
}

func scoreOf(logs []float64) Score {
	if len(logs) == 1 {
		return Score{Value: logs[0]}
	}
	mean := importance.Summarise(logs)
	if !kernel.IsFinite(floats.Min(logs)) {
		return Score{Value: mean.LogMean, SE: mean.SE, Noise: math.Inf(1)}
	}
	// Where a few estimates hold all the weight, the delta method understates the error. The jackknife does less so.
	n, noise, others := float64(len(logs)), stat.StdDev(logs, nil), make([]float64, len(logs))
	for k := range logs {
		others[k] = floats.LogSumExp(slices.Delete(slices.Clone(logs), k, k+1))
	}
	return Score{Value: mean.LogMean, SE: max(stat.StdDev(others, nil)*(n-1), noise) / math.Sqrt(n), Noise: noise}
}
