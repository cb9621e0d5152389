package joint

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A scorer is the initial.Likelihood of a log density of the free parameters, which holds their prior.
type scorer struct {
	prior ssm.Prior
	x     []float64
	score func(x, logDensity []float64)
}

func (s scorer) Evaluate(_ context.Context, out, values []float64, _ random.Key) error {
	free, logPrior := s.x[:len(values)], bylane.Table(1, Lanes)
	s.prior.Free(free, values)
	s.score(s.x, out)
	s.prior.Constrain(bylane.Table(len(values)/Lanes, Lanes), logPrior, free)
	for lane := range out {
		out[lane] -= logPrior[lane]
	}
	return nil
}

func (scorer) Err(int) error { return errors.New("its density was zero or not a number") }

// searchRounds is few, as the moves climb well themselves.
const searchRounds = 4

// start places the chains, and finds the first approximation.
//
// Parameters can be judged only with a path, and a path found only at some parameters.
// So it takes turns: the parameters that suit the path with no noise, the most probable
// paths there, the parameters that have the highest Laplace approximation under the
// best of those, and their paths.
func (p *pilot) start(init map[string]float64) error {
	noiseless := func(x, logDensity []float64) {
		found, _ := p.density.Probe(x, p.density.Unwhitened(x))
		copy(logDensity, found)
	}
	if p.Innovations > 0 {
		if err := p.search(init, 1, noiseless); err != nil {
			return err
		}
		p.path = clone(p.density.Unwhitened(p.x))
		p.climb()
	}
	if err := p.search(init, searchRounds, func(x, logDensity []float64) { p.density.Evaluate(x, logDensity, nil) }); err != nil {
		return err
	}
	p.place(nil)
	if p.Innovations > 0 {
		p.climb()
	}
	return p.ctx.Err()
}

// search moves the chains to parameters that score well, with innovations of 0.
func (p *pilot) search(init map[string]float64, rounds int, score func(x, logDensity []float64)) error {
	likelihood := scorer{p.prior, bylane.Table(len(p.x)/Lanes, Lanes), score}
	key := p.next().Key()
	key.Block <<= 32 // the search counts up from there
	found, err := initial.Find(p.ctx, initial.Problem{Prior: p.prior, Likelihood: likelihood, Init: init, MostRounds: rounds}, Lanes, key)
	clear(p.x)
	copy(p.x, found.Free)
	p.spread = found.Spread
	return err
}

// climb moves each chain's path towards the most probable one at its parameters, and
// then gives all the approximation that is best by Laplace's formula.
func (p *pilot) climb() {
	p.ascend(Lanes*7/8, expansion)
	p.approximate(p.approximation.sharing(highest(p.logDensity)))
}

// ascend goes on until that many chains have stopped climbing. Each is left with its own
// approximation, and with the log of its mode's mass as its logDensity.
//
// Under a path's own expansion, the next point of Newton's method is u = 0, and the way
// there is a line search with feedback: that is iterative LQR (Li and Todorov, 2004).
func (p *pilot) ascend(quorum int, expand func([]whiten.Probe, whiten.Path) approximation) {
	const mostRounds, enough, shortening = 40, 0.05, 4
	innovations := p.innovations()
	steps, gains := slices.Repeat([]float64{1}, Lanes), slices.Repeat([]float64{math.Inf(1)}, Lanes)
	found, probes := p.density.Probe(p.x, p.path)
	heights := slices.Clone(found)
	for round := 0; ; round++ {
		p.approximate(expand(probes, p.path))
		if round == mostRounds || p.ctx.Err() != nil || slices.Sorted(slices.Values(gains))[quorum-1] < enough {
			break
		}
		p.density.Whiten(p.x, p.path)
		for k := range innovations {
			innovations[k] *= 1 - steps[k%Lanes]
		}
		p.density.Evaluate(p.x, p.logDensity, nil)
		found, probes = p.density.Probe(p.x, p.density.Path())
		retreats := false
		for lane, height := range found {
			gain := height - heights[lane]
			if !(gain > -enough) {
				steps[lane], retreats = steps[lane]/shortening, true
				continue
			}
			gains[lane], heights[lane], steps[lane] = gain/steps[lane], height, min(1, 2*steps[lane])
			copyLane(p.path, p.density.Path(), lane)
		}
		if retreats {
			_, probes = p.density.Probe(p.x, p.path)
		}
	}
	clear(innovations)
	p.density.Evaluate(p.x, p.logDensity, nil)
}

// highest returns the lane with the highest value that is a number.
func highest(values []float64) (best int) {
	for lane, value := range values {
		if value > values[best] || math.IsNaN(values[best]) {
			best = lane
		}
	}
	return best
}
