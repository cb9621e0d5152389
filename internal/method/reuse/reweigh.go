package reuse

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Revision is a change in the data of a model with an exact filter.
type Revision struct {
	Before, After ssm.Bayesian[float64]
	// Draws are from the posterior Before, in that many Chains of one length, end to end.
	Draws  []summary.Draw
	Chains int
	// Tables returns what SetParameters takes for each exact.Lanes of some draws.
	Tables func([]summary.Draw) [][]float64
}

// Reweigh resamples the draws by the ratio of their likelihoods, and gives each a new path. That costs a few filters
// for each draw in any dimension. Copies of a draw stay side by side in its chain, where the effective sample size
// counts them as it does rejected proposals. The result is nil unless it meets the options' rule of convergence.
func (r Revision) Reweigh(ctx context.Context, options sampling.Options) (*chains.Result, importance.Summary, error) {
	var weights importance.Summary
	solver, err := exact.Of(r.After)
	if err != nil || !exact.Has(r.Before) || r.Chains < 2 || len(r.Draws)%r.Chains != 0 {
		return nil, weights, nil
	}
	draws := r.thinned(options.ESS)
	// A few of them tell whether all are worth weighing. Uneven weights add about the variance of so many independent draws.
	const few = 256
	logWeights, err := r.logRatios(ctx, bank.Choose(draws, few, options.Seed), options.Threads)
	if err != nil {
		return nil, weights, err
	}
	unevenness := few/importance.Summarise(logWeights).Size - 1
	if !(unevenness < 1) || 1/float64(r.judge(draws, options.ESS).MinESS)+unevenness/float64(len(draws)) > 1/options.ESS {
		return nil, weights, nil
	}
	if logWeights, err = r.logRatios(ctx, draws, options.Threads); err != nil {
		return nil, weights, err
	}
	if weights = importance.Summarise(logWeights); !weights.Trusted() {
		return nil, weights, nil
	}
	if draws = resampled(draws, logWeights, options.Seed); !r.judge(draws, options.ESS).Converged {
		return nil, weights, nil
	}
	options.Chains, options.Draws, options.Warmup = r.Chains, len(draws)/r.Chains, new(0)
	result, err := chains.Run(ctx, r.replay(solver, draws), options)
	if err != nil || !result.Verdict.Converged {
		return nil, weights, err
	}
	return result, weights, nil
}

// thinned returns evenly spaced draws of each chain: as few as may be worth ess after reweighing, since more would cost as much as a fit.
func (r Revision) thinned(ess float64) (draws []summary.Draw) {
	const drawsPerESS, shortest = 2, 100
	length := len(r.Draws) / r.Chains
	kept := min(max(int(drawsPerESS*ess)/r.Chains, shortest), length)
	for chain := range slices.Chunk(r.Draws, length) {
		for k := range kept {
			draws = append(draws, chain[k*length/kept])
		}
	}
	return draws
}

func (r Revision) logRatios(ctx context.Context, draws []summary.Draw, threads int) ([]float64, error) {
	options := bank.Options{Tables: r.Tables(draws), Threads: threads}
	before, err := bank.Increments(ctx, r.Before, options, r.Before.Steps())
	if err != nil {
		return nil, err
	}
	after, err := bank.Increments(ctx, r.After, options, r.After.Steps())
	if err != nil {
		return nil, err
	}
	return floats.SubTo(after[0], after[0], before[0])[:len(draws)], nil
}

func resampled(draws []summary.Draw, logWeights []float64, seed uint64) (picked []summary.Draw) {
	u := random.NewLanes(1, random.Key{Seed: seed, Purpose: purpose.BankDraws}).Uniform()
	for _, k := range importance.Resample(importance.Smoothed(logWeights), len(draws), u) {
		picked = append(picked, draws[k])
	}
	return picked
}

// judge applies the rule of convergence to the parameters alone.
func (r Revision) judge(draws []summary.Draw, ess float64) summary.Verdict {
	var workspace diagnose.Workspace
	var all []summary.Mixing
	for p, name := range r.After.Prior(1).Names() {
		byChain := make([][]float64, r.Chains)
		for k, draw := range draws {
			chain := k / (len(draws) / r.Chains)
			byChain[chain] = append(byChain[chain], draw.Parameters[p])
		}
		all = append(all, workspace.Mixing(name, byChain))
	}
	return summary.Judge(ess, all, nil)
}

// replay returns the method whose chains go through the draws in turn.
func (r Revision) replay(solver *exact.Solver, draws []summary.Draw) chains.Method {
	length := len(draws) / r.Chains
	var inLanes []summary.Draw
	for first := 0; first < r.Chains; first += lanes {
		for k := range length * lanes { // lanes beyond the last chain are not read
			inLanes = append(inLanes, draws[(first+k%lanes)%r.Chains*length+k/lanes])
		}
	}
	tables := slices.Collect(slices.Chunk(r.Tables(inLanes), length))
	return chains.Method{
		Parameters: r.After.Prior(1).Names(), States: r.After.Batch(1).(ssm.Measurer[float64]).Names(), Steps: r.After.Steps(),
		Bytes: func(int) float64 { return collapsed.Bytes(solver) },
		New: func(count, _ int) (chains.Sampler, error) {
			prior := r.After.Prior(count)
			return &replayed{
				tables: tables, lanes: count, prior: prior, filter: collapsed.NewFilter(solver, count),
				shown: bylane.Table(len(prior.Names()), count),
			}, nil
		},
	}
}

// replayed is the chains.Sampler of some of those chains.
type replayed struct {
	chains.Unsaved
	// tables has the parameters of each group of chains, at each iteration.
	tables [][][]float64
	lanes  int
	prior  ssm.Prior
	filter *collapsed.Filter
	shown  []float64
	path   [][]float64
}

func (s *replayed) Draw(_ context.Context, key random.Key) error {
	values := s.tables[key.Chain/lanes][key.Block]
	if s.lanes == 1 {
		values = bylane.Append(nil, values, int(key.Chain%lanes), lanes)
	}
	s.prior.Report(s.shown, values)
	s.path = s.filter.Paths(values, key)
	return nil
}

func (s *replayed) Parameters() []float64                 { return s.shown }
func (s *replayed) Path() [][]float64                     { return s.path }
func (*replayed) Start(context.Context, random.Key) error { return nil }
func (*replayed) Warm(context.Context, random.Key) error  { return nil }
