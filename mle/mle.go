// Package mle finds maximum likelihood estimates and profile intervals. A parameter's
// prior gives only its range and its starting values.
//
// An exact likelihood is climbed by a quasi-Newton method. Any other is approached by that
// method on importance sampling, or by iterated filtering, which needs only to simulate
// the states, and then by quadratics that are fitted to fresh estimates.
package mle

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Method names a way to find the maximum. The zero value is Auto.
type Method string

const (
	// Auto is the first of the others that suits the model.
	Auto Method = "auto"
	// Exact takes models from package lang that are linear-Gaussian, that have one state of few values, or that have no random state.
	Exact Method = "exact"
	// Importance integrates the states out by importance sampling from a Gaussian approximation. It takes
	// single series from package lang that have a smooth posterior, and suits those with many states.
	Importance Method = "importance"
	// IF2 is iterated filtering. It takes any model.
	IF2 Method = "if2"
)

// MaxStarts is the most that Options.Starts may be.
const MaxStarts = 100_000

// Options configure Run. Every field has a default.
type Options struct {
	Method Method
	// Seed and the other options decide the result. Threads, shards and interruptions do not.
	Seed uint64
	// Starts is the number of independent searches: 16 for Exact, and else 8.
	Starts int
	// Init gives some parameters the value at which every search starts.
	Init map[string]float64
	// Particles is that of the filters which judge an estimate. It is tuned if it is zero. Setting it selects IF2.
	Particles int
	// Profiles asks for profile likelihoods.
	Profiles []Over

	// Threads is by default the number of cores.
	Threads  int
	Progress summary.Progress
	// Shard runs only some of the starts or, if there are Profiles, of their points. Run then returns
	// sampling.ErrShardDone, and sampling.Join makes a checkpoint to Resume from the shards' last ones.
	Shard sampling.Shard
	// Checkpoint is given the run's state about every CheckpointEvery, and when the run
	// finishes or is cancelled. Resume continues from such a state.
	Checkpoint      func(*sampling.Checkpoint) error
	CheckpointEvery time.Duration
	Resume          *sampling.Checkpoint
}

// An Estimate is a parameter, or a function of the parameters, at the maximum.
type Estimate struct {
	// Value is NaN for what the likelihood does not depend on.
	Value summary.Number `json:"estimate"`
	// SE comes from the likelihood's curvature. It is NaN at an edge of the range, and where the likelihood is flat.
	SE summary.Number `json:"se"`
}

// A Likelihood is a log-likelihood, with the standard error of its filters. That is 0 if it is exact.
type Likelihood struct {
	Log summary.Number `json:"log_likelihood"`
	SE  summary.Number `json:"log_likelihood_se"`
}

// A Start is where one search ended.
type Start struct {
	Likelihood
	// Agrees says that it came as high as the maximum or, unless the method is Exact, that it ended on its slope or led there.
	Agrees bool `json:"agrees"`
	// Values has one for each of the result's Names.
	Values []float64 `json:"-"`
	// Trace has the log-likelihood of each iteration. Under IF2 it is that of perturbed parameters.
	Trace []float64 `json:"-"`
}

// A Result is a maximum, and how it was found.
type Result struct {
	Method Method
	// Particles is 0 for Exact, and for Importance the number of draws.
	Particles int
	Names     []string
	Estimates []Estimate
	Likelihood
	// AIC counts the Dimension parameters that the likelihood depends on.
	AIC       float64
	Dimension int
	// Groups names a panel's series, and ByGroup holds their shares of the Likelihood.
	Groups  []string
	ByGroup []Likelihood
	Starts  []Start
	// Profiles are in the order of the options'.
	Profiles []Profile

	// Problems say why the result cannot be relied on. Warnings tell of what a reader should know even if there are none.
	Problems, Warnings []string
	// Reasons say what was chosen, and why.
	Reasons []string
}

// Converged reports whether there are no Problems.
func (r *Result) Converged() bool { return len(r.Problems) == 0 }

// Run maximises the model's likelihood. Look at the result's Problems: a search that ends without converging is not an error.
func Run[S any](ctx context.Context, model ssm.Bayesian[S], options Options) (*Result, error) {
	p, r, err := prepare(model, options)
	if err != nil {
		return nil, err
	}
	l := ledger.New(ctx, sampling.Options{
		Seed: options.Seed, Threads: options.Threads, Progress: options.Progress, Shard: options.Shard,
		Checkpoint: options.Checkpoint, CheckpointEvery: options.CheckpointEvery, Resume: options.Resume,
	})
	found, err := p.Search(l)
	if err != nil {
		return nil, err
	}
	if found.FellBack {
		const reason = "It fell back on iterated filtering, as %v. The first half of the starts are those of importance sampling."
		r.Method, r.Reasons = IF2, []string{fmt.Sprintf(reason, maximum.ErrPoorlySampled)}
	}
	describe(r, p, found)
	judge(r, p, found)
	if err := profile(r, l, p, found, options.Profiles); err != nil {
		return nil, err
	}
	return r, l.Save()
}

// Plan returns the method that Run would use, or says why it would refuse. It searches nothing.
func Plan[S any](model ssm.Bayesian[S], options Options) (Method, error) {
	_, r, err := prepare(model, options)
	if err != nil {
		return "", err
	}
	return r.Method, nil
}

func prepare[S any](model ssm.Bayesian[S], options Options) (*maximum.Problem[S], *Result, error) {
	if options.Starts < 0 || options.Starts > MaxStarts {
		return nil, nil, fmt.Errorf("the number of starts is %d; it must be from 1 to %d", options.Starts, MaxStarts)
	}
	if shard := options.Shard; shard.Index < 0 || shard.Index >= max(shard.Count, 1) {
		return nil, nil, fmt.Errorf("there is no shard %d of %d", shard.Index+1, shard.Count)
	}
	solver, err := collapsed.Choose(model, options.Particles != 0, options.Method, Importance, IF2)
	if err != nil {
		return nil, nil, err
	}
	r := &Result{Method: IF2}
	search := maximum.Options{Starts: options.Starts, Particles: options.Particles, Init: options.Init, Split: len(options.Profiles) == 0}
	switch {
	case solver != nil:
		r.Method, r.Reasons, search.Exact = Exact, []string{collapsed.Reason(solver)}, true
	case options.Method == Importance || options.Method != IF2 && options.Particles == 0:
		if search.Smooth, err = maximum.Smooth(model); err == nil {
			r.Method, search.FallBack = Importance, options.Method != Importance
		} else if options.Method == Importance {
			return nil, nil, &ssm.MethodError{Method: string(Importance), Cause: err}
		}
	}
	p, err := maximum.New(model, search)
	for k := 0; k < len(options.Profiles) && err == nil; k++ {
		err = p.CheckOver(maximum.Over(options.Profiles[k]))
	}
	return p, r, err
}

func likelihoodOf(s maximum.Score) Likelihood {
	return Likelihood{summary.Number(s.Value), summary.Number(s.SE)}
}

func describe[S any](r *Result, p *maximum.Problem[S], found *maximum.Found) {
	r.Names, r.Particles, r.Likelihood, r.Dimension = p.Names, found.Particles, likelihoodOf(found.Score), len(found.Read)
	r.AIC = 2 * (float64(r.Dimension) - found.Score.Value)
	values, ses := report(p, found, found.X), p.Errors(found)
	for k, value := range values {
		r.Estimates = append(r.Estimates, Estimate{summary.Number(value), summary.Number(ses[k])})
	}
	r.Groups = p.Groups()
	for g := range r.Groups {
		r.ByGroup = append(r.ByGroup, likelihoodOf(found.Score.Terms[g]))
	}
	for _, start := range found.Starts {
		r.Starts = append(r.Starts, Start{likelihoodOf(start.Score), start.Agrees, report(p, found, start.X), start.Trace})
	}
	if judges := map[Method]string{IF2: "filters of %d particles", Importance: "samples of %d paths"}[r.Method]; judges != "" {
		r.Reasons = append(r.Reasons, fmt.Sprintf(
			"Fresh "+judges+" judged the starts, and took the best to the top. Their log-likelihood had an sd of %.2g there.",
			found.Particles, found.Score.Noise))
	}
}

// report returns what the names show at a point. What moves with a parameter that the likelihood does not read is NaN.
func report[S any](p *maximum.Problem[S], found *maximum.Found, x []float64) []float64 {
	moved := slices.Clone(x)
	for row := range moved {
		if _, read := slices.BinarySearch(found.Read, row); !read {
			moved[row] += 1 + float64(row)/math.Pi
		}
	}
	both := p.Report(x, moved)
	for k, value := range both[1] {
		if value != both[0][k] {
			both[0][k] = math.NaN()
		}
	}
	return both[0]
}
