package joint

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// mass is about the probability that a path takes a detour.
func (d *detour) mass() float64 { return 1 / (1 + kernel.Exp(-d.logOdds)) }

// share is the variance that it adds to a state, over that within a mode.
func (d *detour) share() float64 { return d.mass() * (1 - d.mass()) * d.distance * d.distance }

// leastShare changes an sd by about its Monte Carlo error.
const leastShare = 0.05

// matters reports whether chains might not find it by themselves, and a mean, an sd or a quantile then be wrong.
// Its odds may be higher by some doubt, on the log scale.
func (d detour) matters(doubt float64) bool {
	const shoulder = 2
	d.logOdds += min(doubt, max(-d.logOdds, 0))
	return d.distance > shoulder && (d.mass() > 0.001 || d.share() > 0.01)
}

// cost returns the draws for each effective one, if each iteration tries its hop once. A far mode
// that is rare decides an sd, and the draws cannot show that before some have been there.
func (d *detour) cost() float64 {
	// An sd may have five times the error of a mean.
	const triesPerVisit, allowance = 4, 25
	part := d.share() / (1 + d.share())
	if d.share() < leastShare {
		return triesPerVisit * leastShare
	}
	return triesPerVisit * max(part, part*part/d.mass()/allowance)
}

// pathModes is what a run needs of a scouting.
type pathModes struct {
	// count is that of the detours that matter, and time that of the one which costs most.
	count, time int
	// cost is the draws for each effective one that they call for.
	cost float64
	// unweighed is set if the chains cannot be trusted to weigh the modes.
	unweighed *summary.Problem
}

// unseen is for chains.Method.
func (m pathModes) unseen() summary.Mixing {
	if m.count == 0 {
		return summary.Mixing{}
	}
	return summary.Mixing{Name: "a mode of the path", ESS: 1 / m.cost, ESSTime: m.time + 1, RHat: 1}
}

// plan returns nil or the hops that matter, each to be tried as often as its cost calls for.
func (s *scouting) plan() (hops *timetable, modes pathModes) {
	// A chain that starts on a detour must have time to leave it in warm-up.
	const mostTries, leavingTries = 32, 0.25
	if s.unfinished {
		modes.unweighed = &summary.Problem{Figure: summary.UnweighedModes, Value: summary.Number(len(s.detours))}
	}
	// The search was made at one value of the parameters, and others may favour a detour.
	doubt := 6 * float64(min(s.Parameters, 1))
	// Where trajectories can cross, they are the quicker with no precisions to hold them.
	if !slices.ContainsFunc(s.detours, func(d *detour) bool { return d.distance > far && d.matters(doubt) }) {
		return nil, modes
	}
	var detours []*detour
	sum := 0.0
	for _, d := range s.detours {
		switch {
		case !d.matters(doubt) || d.hop == nil:
		case d.cost() > sampling.DefaultMaxDraws/summary.DefaultESS:
			modes.unweighed = &summary.Problem{Figure: summary.UnweighedModes, Time: d.time + 1, Value: summary.Number(d.mass())}
		default:
			if detours, sum = append(detours, d), sum+d.cost(); d.cost() > modes.cost {
				modes.cost, modes.time = d.cost(), d.time
			}
		}
	}
	modes.count, modes.cost = len(detours), max(modes.cost, sum/mostTries, 1)
	if detours == nil {
		return nil, modes
	}
	hops = new(timetable)
	starts := s.starts()
	for _, d := range detours {
		tries := d.cost() / modes.cost
		if slices.Contains(starts, d) {
			tries = max(tries, leavingTries)
		}
		hops.add(d, tries)
	}
	return hops, modes
}

// explore searches the path's modes, if it may have several. It moves the chains to the heaviest, and gives them hops
// if those would matter. It may try other parameters too. The chains must then be placed.
func (p *pilot) explore(abroad bool) {
	const heavier = 1
	if !p.Switches && (p.Shape == whiten.Unimodal || p.Innovations == 0) {
		return
	}
	s, earlier := p.scout(), p.scouting
	if p.scouting = s; s == nil {
		return
	}
	if abroad && (p.Hops || p.Switches) && p.Effects == 0 && p.Parameters <= modes.MostParameters {
		if s.goAbroad(); !p.Switches {
			p.approximate(p.approximation)
		}
		if !p.Switches && len(s.detours) > 0 && s.detours[0].logOdds > heavier {
			back := s.detours[0].reversed()
			p.take(s, slices.Repeat(s.detours[:1], Lanes))
			p.climb()
			s, earlier = p.scout(), nil
			if p.scouting = s; s == nil {
				return
			}
			s.recall(back)
		}
	}
	if earlier != nil && !s.left && p.Hops {
		s.recall(earlier.detours...)
	}
	p.timetable, p.pathModes = s.plan()
	if !s.left {
		return
	}
	if p.take(s, make([]*detour, p.led())); !p.Switches {
		p.climb()
	}
}

// led is the number of chains that a search may move. Regimes may give the parameters modes, which only chains that disagree can show.
func (g *group) led() int {
	if g.Switches && g.Parameters > 0 {
		return Lanes / 2
	}
	return Lanes
}

// take gives the first chains the scouts' parameters, and their heaviest path with a detour each, which may be nil.
func (g *group) take(s *scouting, detours []*detour) {
	free := slices.Clone(g.density.Free(g.x)[:g.Parameters*Lanes])
	for lane, d := range detours {
		bylane.Copy(free, s.free, lane, Lanes)
		if g.put(lane, s.heaviest, d); d != nil {
			for k, step := range d.offset {
				free[k*Lanes+lane] += step
			}
		}
	}
	g.density.Place(g.x, free)
}

// starts returns the detours that matter most, for all but one of the chains that are led.
func (s *scouting) starts() []*detour {
	detours := slices.DeleteFunc(slices.Clone(s.detours), func(d *detour) bool { return !d.matters(0) || d.share() < leastShare })
	slices.SortStableFunc(detours, func(a, b *detour) int { return cmp.Compare(b.share(), a.share()) })
	return detours[:min(len(detours), s.led()-1)]
}

// scatter puts a chain on each of those. Unless the chains then cross between the modes, they will disagree.
func (p *pilot) scatter(m mover) {
	if p.scouting == nil || len(p.scouting.starts()) == 0 {
		return
	}
	p.take(p.scouting, slices.Concat([]*detour{nil}, p.scouting.starts()))
	if !p.Switches {
		p.marginalise()
		p.density.Whiten(p.x, p.path)
		p.density.Evaluate(p.x, p.logDensity, nil)
		p.path = clone(p.density.Path())
	}
	p.recover(m)
}

// Starts returns paths for conditional SMC to start from, at one chain's free parameters: draws
// about each mode that may have some mass. It is nil unless heavy tails give cause to look, and a mode is found.
func Starts[S any](ctx context.Context, model ssm.Model[S], free []float64, seed uint64) *sweeps.Starts[S] {
	posterior, err := whiten.Of(model)
	if err != nil || posterior.Shape != whiten.HeavyTailed || posterior.Innovations == 0 || posterior.Parameters != len(free) ||
		resources.Holds(posterior.Bytes(false), "") != nil {
		return nil
	}
	key := random.Key{Seed: seed, Purpose: purpose.PathModes}
	p := &pilot{group: newGroup(posterior, nil, posterior.New()), ctx: ctx, key: key, rng: random.NewLanes(Lanes, key)}
	for k, value := range free {
		kernel.Fill(p.x[k*Lanes:][:Lanes], value)
	}
	p.path = clone(p.density.Unwhitened(p.x))
	s := p.scout()
	paths, plain := any(ssm.NewStates[float64](model.Shape().Columns, model.Steps()*Lanes)).(ssm.States[S])
	if s == nil || !plain {
		return nil
	}
	kept := slices.Concat([]*detour{nil}, s.kept())
	p.take(s, slices.Repeat(kept, Lanes)[:Lanes])
	_, probes := p.density.Probe(p.x, p.path)
	p.approximate(expansion(probes, p.path))
	logLikelihood := p.importanceSample()
	p.path = clone(p.density.Path())
	p.density.Complete(any(paths).(ssm.States[float64]), p.x, p.path, p.next())
	return &sweeps.Starts[S]{Paths: paths, Found: 1 + len(s.detours), Kept: min(len(kept), Lanes), LogLikelihood: logLikelihood}
}

// importanceSample returns the log of the mean weight of standard normal innovations, and leaves the chains at the last of them.
func (p *pilot) importanceSample() float64 {
	const rounds = 32
	logWeights := bylane.Table(rounds, Lanes)
	for row := range slices.Chunk(logWeights, Lanes) {
		copy(p.innovations(), p.next().Normals(p.Innovations*Lanes))
		p.density.Evaluate(p.x, row, nil)
		for k, u := range p.innovations() {
			row[k%Lanes] += float64(u * u / 2)
		}
	}
	weights := resample.New(len(logWeights), 1)
	weights.Set(logWeights)
	return weights.LogSum(0) - kernel.Log(rounds*Lanes) + float64(float64(p.Innovations)/2*kernel.Log(2*math.Pi))
}
