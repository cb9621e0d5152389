// Package maximum finds the maximum of a model's likelihood from many starts, and its profiles.
//
// An exact likelihood is climbed by BFGS. Any other is approached by BFGS on importance sampling, or by iterated
// filtering, and then by quadratics that are fitted to fresh estimates. All points are on the free scale.
package maximum

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Options describe a search. All are optional.
type Options struct {
	// Exact climbs the likelihood of the model's exact filter.
	Exact bool
	// Smooth, if set, takes the place of particle filters: see the function of that name. Particles then counts its draws.
	Smooth *whiten.Posterior
	// FallBack goes on by iterated filtering in place of returning ErrPoorlySampled.
	FallBack bool
	// Posterior adds the log prior. Every series must have all the parameters.
	Posterior bool
	// Rough spends less, as a sampler will correct what is left.
	Rough bool
	// Particles is that of the filters that judge and polish.
	Starts, Particles int
	Init              map[string]float64
	// Local counts the starts whose walks are short. A long walk leaves a lower hill for the highest, and so hides it.
	Local int
	// Split lets shards share out the starts.
	Split bool
}

// A Problem is a model that is ready to be searched.
type Problem[S any] struct {
	*Space
	model   ssm.Bayesian[S]
	options Options
	members []panel.Member[S]
	spaces  []*Space
	// rows holds the row of each name that is a parameter's own.
	rows map[string]int
	// draws come from the prior, and spreads are their standard deviations.
	draws            [][]float64
	medians, spreads []float64
	// scales bound the steps of a search. They are the spreads, but at least 1, as a narrow prior must not confine it.
	scales []float64
	exact  ascent.Objective
}

// New refuses a model or options that cannot be searched.
func New[S any](model ssm.Bayesian[S], options Options) (*Problem[S], error) {
	particles := 2
	if options.Exact {
		particles = 1
	}
	if err := propagate.Check(model, cmp.Or(options.Particles, particles), 1); err != nil {
		return nil, err
	}
	p := &Problem[S]{Space: NewSpace(model.Prior), model: model, options: options, members: panel.Of(model)}
	if p.Dimension == 0 {
		return nil, errors.New("the model has no unknown parameters")
	}
	prior := model.Prior(lanes)
	if err := initial.CheckInit(prior, options.Init); err != nil {
		return nil, err
	}
	p.rows, p.draws = initial.Rows(prior), p.Draw(256, random.Key{})
	p.medians, p.spreads = middles(p.draws)
	for _, spread := range p.spreads {
		p.scales = append(p.scales, max(spread, 1))
	}
	var solvers []*exact.Solver
	for _, member := range p.members {
		p.spaces = append(p.spaces, NewSpace(member.Model.Prior))
		if options.Exact {
			solver, err := exact.Of(member.Model)
			if err != nil {
				return nil, err
			}
			solvers = append(solvers, solver)
		}
	}
	if options.Exact {
		p.exact = p.objective(false, func(g int) likelihood { return solved(solvers[g]) })
	}
	return p, cmp.Or(p.checkContinuous(), p.checkInit())
}

func (p *Problem[S]) checkContinuous() error {
	values, _ := p.Constrain(append(slices.Clip(p.draws), slices.Repeat([]float64{0.123}, p.Dimension)))
	for row := range p.Dimension {
		if !slices.ContainsFunc(values, func(draw []float64) bool { return draw[row] != math.Floor(draw[row]) }) {
			return fmt.Errorf("%s is a whole number, and only continuous parameters can be climbed: set it, or fit the posterior", p.NameOf(row))
		}
	}
	return nil
}

// NameOf names a row. One that the results do not show is known by a quantity that it moves.
func (p *Problem[S]) NameOf(row int) string {
	for _, name := range p.Names {
		if own, ok := p.rows[name]; ok && own == row {
			return name
		}
	}
	reported := p.Report(p.medians, with(p.medians, row, p.medians[row]+1))
	for k, name := range p.Names {
		if reported[0][k] != reported[1][k] {
			return name
		}
	}
	return fmt.Sprint("parameter ", row+1)
}

// Groups names a panel's series. It is nil for a single one.
func (p *Problem[S]) Groups() (names []string) {
	for _, member := range p.members {
		if member.Name != "" {
			names = append(names, member.Name)
		}
	}
	return names
}

// A Found is a maximum.
type Found struct {
	X      []float64
	Score  Score
	Starts []Start
	// Read are the rows that the likelihood reads, and Inside those of them that are not at an Edge of their
	// range. The Quadratic is in the coordinates of Inside.
	Read, Inside, Edge []int
	Quadratic          ascent.Quadratic
	// Settled is false if the last search ran out of iterations, lost height, or could go on rising.
	Settled bool
	// Particles is 0 for an exact likelihood. Work is its product with the variance of the log-likelihood.
	Particles int
	Work      float64
	Steered   bool
	// FellBack is as Options.FallBack allows. The Starts are then those of both methods.
	FellBack bool

	// estimator returns the objective with any number of particles. With Particles its sd is about noise.
	estimator func(particles int) ascent.Objective
	objective ascent.Objective
	noise     float64
}

// Search finds the maximum.
func (p *Problem[S]) Search(l *ledger.Ledger) (*Found, error) {
	if p.options.Exact {
		return p.climb(l)
	}
	return p.iterate(l)
}

// climb is Search for an exact likelihood.
func (p *Problem[S]) climb(l *ledger.Ledger) (*Found, error) {
	const defaultStarts, margin = 16, 0.01
	starts, err := p.runStarts(l, "climbing", defaultStarts, p.exact, func(_ int, x []float64, _ random.Key) (Start, error) {
		summit, err := ascent.Climb(l.Context(), p.exact, x, p.scales)
		return Start{X: summit.X, Trace: summit.Heights, SDs: p.scales, settled: summit.Settled}, err
	})
	if err != nil {
		return nil, err
	}
	for k, start := range starts {
		starts[k].Score.Value = start.last()
	}
	best, err := p.choose(l, starts, margin)
	if err != nil {
		return nil, err
	}
	f := &Found{X: best.X, Starts: starts, Settled: best.settled, objective: p.exact}
	if f.Score, err = score(l, "scoring", p.exact, f.X, 1); err != nil {
		return nil, err
	}
	if f.Read, err = p.findRead(l, p.exact, f.X); err != nil {
		return nil, err
	}
	if err := p.findEdges(l, f, func(int) bool { return true }, 1); err != nil {
		return nil, err
	}
	inside := p.exact.Restricted(f.X, f.Inside)
	f.Quadratic, err = ascent.Curvature(l.Context(), inside, ascent.Pick(f.X, f.Inside), ascent.Pick(p.scales, f.Inside))
	return f, err
}

// findRead finds the rows that change the likelihood at x. With the same random numbers, no other changes its estimate by a bit.
func (p *Problem[S]) findRead(l *ledger.Ledger, o ascent.Objective, x []float64) (read []int, err error) {
	results, err := l.Run("testing the parameters", len(o), func(g int, key random.Key) (rows []float64, failure error) {
		height := func(point []float64) float64 {
			heights, err := o[g].Evaluate(l.Context(), [][]float64{ascent.Pick(point, o[g].Rows)}, key)
			if failure = cmp.Or(failure, err); err != nil {
				return math.NaN()
			}
			return heights[0]
		}
		own := height(x)
		for _, row := range o[g].Rows {
			if !kernel.IsFinite(own) || slices.ContainsFunc(p.draws[:lanes], func(draw []float64) bool { return height(with(x, row, draw[row])) != own }) {
				rows = append(rows, float64(row))
			}
		}
		return rows, failure
	})
	for _, row := range slices.Concat(results...) {
		read = append(read, int(row))
	}
	slices.Sort(read)
	return slices.Compact(read), err
}

// findEdges sorts the rows that are read, by whether the likelihood is as high far to one side. It tries only the suspects.
func (p *Problem[S]) findEdges(l *ledger.Ledger, f *Found, suspect func(k int) bool, replicates int) error {
	const far, level = 8, 0.05
	shortfall := 0.3 // a quadratic through noisy values stops short on a slope that levels off
	if p.options.Exact {
		shortfall = 0
	}
	for k, row := range f.Read {
		if !suspect(k) {
			f.Inside = append(f.Inside, row)
			continue
		}
		terms, places := f.objective.Reading(row)
		sides := [][]float64{with(f.X, row, f.X[row]-far*p.scales[row]), with(f.X, row, f.X[row]+far*p.scales[row])}
		scores, err := scoreAll(l, "testing the edges", terms, sides, replicates)
		if err != nil {
			return err
		}
		rise, se := max(scores[0].Value, scores[1].Value), 0.0
		for _, g := range places {
			own := f.Score.Terms[g]
			rise, se = rise-own.Value, math.Hypot(se, math.Hypot(own.SE, own.Noise/math.Sqrt(float64(replicates))))
		}
		margin := level + 2*se
		if !p.options.Exact && f.Quadratic.Flat[k] { // a rise so slight is all that the quadratic could not see
			margin += shortfall
		}
		if rise > -margin {
			f.Edge, f.Settled = append(f.Edge, row), f.Settled && rise < 2*margin+shortfall
		} else {
			f.Inside = append(f.Inside, row)
		}
	}
	return nil
}

// Errors returns the standard error of each of Names, by the delta method. It is NaN
// for one that depends on a row which is not Inside, or is flat.
func (p *Problem[S]) Errors(f *Found) []float64 {
	ses, slopes := make([]float64, len(p.Names)), make([][]float64, len(p.Names))
	for name := range slopes {
		slopes[name] = make([]float64, len(f.Inside))
	}
	for row, x := range f.X {
		k, inside := slices.BinarySearch(f.Inside, row)
		low, high := x, p.medians[row]+1
		if inside = inside && !f.Quadratic.Flat[k]; inside {
			low, high = x-1e-4*f.Quadratic.SD(k), x+1e-4*f.Quadratic.SD(k)
		}
		ends := p.Report(with(f.X, row, low), with(f.X, row, high))
		for name := range ses {
			if rise := ends[1][name] - ends[0][name]; inside {
				slopes[name][k] = rise / (high - low)
			} else if rise != 0 {
				ses[name] = math.NaN()
			}
		}
	}
	for name, slope := range slopes {
		if len(slope) > 0 {
			ses[name] += math.Sqrt(floats.Dot(slope, ascent.Times(f.Quadratic.Covariance, slope)))
		}
	}
	return ses
}
