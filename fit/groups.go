package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// scoreGroups gives a panel's result its ByGroup, unless some parameter has no mean that the model can take.
func scoreGroups[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) {
	const fewestParticles = 128
	prior := model.Prior(initial.Lanes)
	means, rows := make([]float64, prior.Dimension()), initial.Rows(prior)
	kernel.Fill(means, math.NaN())
	for k, name := range result.ParameterNames {
		if row, own := rows[name]; own {
			means[row] = float64(result.Parameters[k].Mean)
		}
	}
	if floats.HasNaN(means) {
		return
	}
	p, err := maximum.New(model, maximum.Options{Exact: true})
	if err != nil {
		p, err = maximum.New(model, maximum.Options{Particles: max(result.Particles, fewestParticles)})
	}
	if err != nil {
		return
	}
	score, err := p.ScoreAt(ledger.New(ctx, Sampling{Seed: options.Seed, Threads: options.Threads}), means)
	if err != nil {
		return
	}
	result.Groups = p.Groups()
	for _, term := range score.Terms[:len(result.Groups)] {
		result.ByGroup = append(result.ByGroup, mle.Likelihood{Log: summary.Number(term.Value), SE: summary.Number(term.SE)})
	}
}
