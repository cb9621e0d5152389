package joint

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A pilot is the one group that adapts.
type pilot struct {
	*group
	ctx      context.Context
	progress summary.Progress
	key      random.Key
	rng      *random.Stream

	// spread holds rough standard deviations of the parameters.
	spread     []float64
	regression regression
	survey     *modes.Survey
	// skewed says that the parameters' posterior has an arm.
	skewed bool
	// given is Options.Survey.
	given *modes.Survey
	// scouting is the last search for the path's modes, if any.
	scouting  *scouting
	pathModes pathModes
}

func newPilot(ctx context.Context, posterior *whiten.Posterior, prior ssm.Prior, options Options) *pilot {
	key := random.Key{Seed: options.Seed, Purpose: purpose.Pilot}
	return &pilot{
		group: newGroup(posterior, prior, posterior.New()),
		ctx:   ctx, progress: options.Progress, key: key, rng: random.NewLanes(Lanes, key), given: options.Survey,
	}
}

// run returns a tuned move. Unless it insists, it fails as soon as it has a doubt.
func (p *pilot) run(options Options) (mover, error) {
	const job = "running the formulas of eight chains"
	if err := resources.Holds(p.Bytes(false), job); err != nil {
		return nil, err
	}
	if p.Switches {
		if err := p.startSwitching(options.Init); err != nil {
			return nil, err
		}
		if p.Parameters == 0 {
			sweeper := newSweeper(p.group)
			p.explore(false)
			p.scatter(sweeper)
			return sweeper, p.ctx.Err()
		}
	} else if err := p.start(options.Init); err != nil {
		return nil, err
	}
	if p.Effects == 0 {
		p.startInHeaviest()
	}
	if options.OnlyPlain && (p.skewed || p.survey != nil) {
		return nil, errors.New("the posterior has several modes or a long arm")
	}
	if !p.Switches { // whose parameters are not yet near the posterior
		p.explore(false)
	}
	chosen, tally := p.tuneProposals()
	if chosen == nil {
		if err := resources.Holds(p.Bytes(true), job); err != nil {
			return nil, err
		}
		chosen, tally = p.tuneHamiltonian()
	}
	if p.Effects > 0 { // until they are whitened, the density is highest in the neck of their funnel
		p.marginalise()
		p.findModes(false)
	}
	switch {
	case p.ctx.Err() != nil:
		return nil, p.ctx.Err()
	case p.Linear != nil && slices.Contains(p.density.Precise(p.x, p.path), false):
		return nil, errors.New("some states' variances are so much larger than the noise that its Kalman filter would lose its precision")
	case options.Insists:
	case tally.Invalid > 0:
		return nil, errors.New("the density was not a number at some proposals")
	case float64(tally.Divergent) > move.MostDivergent*float64(tally.Proposed):
		return nil, errors.New("trajectories diverged, even with short steps")
	case p.folded():
		return nil, errors.New("the path has several modes")
	}
	p.scatter(chosen)
	return chosen, nil
}

// folded reports whether a fold gives the path several modes.
func (p *pilot) folded() bool {
	s := p.scouting
	return p.Shape == whiten.Folded && p.Innovations > 0 && (s == nil || s.lost || len(s.kept()) > 0)
}

// next returns the random numbers of another step.
func (p *pilot) next() *random.Stream {
	p.key.Block++
	p.progress.Tell(summary.Pilot, int(p.key.Block), 0)
	p.rng.Reset(p.key)
	return p.rng
}

// observe adds paths at the chains' parameters to those that the next approximation is fitted to.
func (p *pilot) observe(path whiten.Path) {
	if !p.Gaussian {
		_, probes := p.density.Probe(p.x, path)
		p.regression.add(probes, path)
	}
}

// refit fits the approximation to what some lanes have observed, and reports whether there was anything.
func (p *pilot) refit(lanes []int) bool {
	if p.regression.draws == 0 || p.Innovations == 0 {
		return false
	}
	p.regression.refit(p.approximation, lanes)
	p.approximate(p.approximation)
	return true
}

// sd is that of the log density of a normal posterior.
func (p *pilot) sd() float64 { return math.Sqrt(float64(len(p.x)/Lanes) / 2) }

// rescue is rescueBy, for log densities of all the coordinates.
func (p *pilot) rescue(heights []float64) (kept []int) { return p.rescueBy(heights, 10+5*p.sd()) }

// rescueBy puts the chains that are more than a gap below the highest where the others
// are, and returns those others.
func (p *pilot) rescueBy(heights []float64, gap float64) (kept []int) {
	best := highest(heights)
	var lost []int
	for lane, height := range heights {
		if lane == best || height > heights[best]-gap {
			kept = append(kept, lane)
		} else {
			lost = append(lost, lane)
		}
	}
	for k, lane := range lost {
		p.follow(lane, kept[k%len(kept)])
	}
	return kept
}

// recover refreshes a move, after a change that may have left some chains with no density.
func (p *pilot) recover(m mover) {
	m.refresh()
	if len(p.rescueBy(p.logDensity, math.Inf(1))) < Lanes {
		m.refresh()
	}
}

// trial makes some draws, from a clear tally. It returns the least renewal, which is 1 less
// the lag-one autocorrelation, among the parameters and the means of stretches of the
// path: what moves slowly is seldom one time alone.
func (p *pilot) trial(m mover, iterations int) (least float64) {
	clear(m.Tallies())
	var first, last, sums, squares, jumps []float64
	for k := 0; k <= iterations && p.ctx.Err() == nil; k++ {
		if k > 0 {
			m.Draw(p.next())
		}
		values := p.watched()
		if k == 0 {
			first, last = values, values
			sums, squares, jumps = make([]float64, len(values)/Lanes), make([]float64, len(values)/Lanes), make([]float64, len(values)/Lanes)
		}
		for j, value := range values {
			row, distance, jump := j/Lanes, value-first[j-j%Lanes], value-last[j]
			sums[row], squares[row], jumps[row] = sums[row]+distance, squares[row]+float64(distance*distance), jumps[row]+float64(jump*jump)
		}
		last = values
	}
	least, count := 1, float64((iterations+1)*Lanes)
	for row, jump := range jumps {
		if variance := (squares[row] - sums[row]*sums[row]/count) / count; variance > 0 {
			least = min(least, jump/float64(iterations*Lanes)/(2*variance))
		}
	}
	return least
}

func (p *pilot) watched() []float64 {
	const stretches = 4
	values := slices.Clone(p.parameters())
	for _, column := range p.path {
		times := len(column) / Lanes
		for part := range slices.Chunk(column, (times+stretches-1)/stretches*Lanes) {
			sums := make([]float64, Lanes)
			for k, value := range part {
				sums[k%Lanes] += value
			}
			values = append(values, sums...)
		}
	}
	return values
}
