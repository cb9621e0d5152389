package joint

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Under heavy tails a path may follow some rows and take the rest for outliers, and each
// such choice is a mode. A scouting climbs from paths that different stretches of the data
// suggest, and weighs the modes that it reaches by Laplace's formula.
type scouting struct {
	// The scouts share their parameters. Each ends at a mode, with the log of its mass as its logDensity.
	*pilot
	// modes holds a lane for each distinct mode, the heaviest first. The first kept may have some mass.
	modes []int
	kept  int
}

// negligibleMass is the log of a ratio of masses that Laplace's formula is trusted to tell from 1.
const negligibleMass = 8

// scout looks for the path's modes at the first chain's parameters, and changes nothing.
// The first scout climbs from that chain's own path.
func (p *pilot) scout() scouting {
	scouts := *p
	scouts.group = newGroup(p.Posterior, p.prior, p.density)
	copy(scouts.x, p.x)
	scouts.path = clone(p.path)
	for lane := range Lanes {
		scouts.follow(lane, 0)
	}
	scouts.heedStretches()
	scouts.climb() // which ends when most have settled
	scouts.climb()
	s := scouting{pilot: &scouts}
	s.sort()
	if p.approximation.reference != nil {
		p.approximate(p.approximation)
	}
	return s
}

// heed returns the precision with which a scout is drawn to a row, in units of the
// noise's own: the second follows all rows closely, the third as if the noise
// were normal, and the others a stretch each.
func heed(lane, t, steps int) float64 {
	const whole, closely = 3, 400
	switch {
	case lane == 1:
		return closely
	case lane == 2 || t*(Lanes-whole)/steps == lane-whole:
		return 1
	}
	return 0
}

// heedStretches gives all but the first chain the path that it would have if every law were normal, and it saw only what it heeds.
func (p *pilot) heedStretches() {
	const rounds = 4
	clear(p.innovations())
	for range rounds {
		_, probes := p.density.Probe(p.x, p.path)
		a := expansion(probes, p.path)
		for k, probe := range probes {
			site := a.sites[k]
			for j, predictor := range probe.Predictor {
				// Newton's step has no bound near a point of inflection.
				reach := max(math.Abs(predictor), 1)
				peak := predictor + min(max(probe.Slope[j]/probe.Curvature[j], -reach), reach)
				precision := heed(j%Lanes, j/Lanes, len(probe.Predictor)/Lanes) * max(probe.Curvature[j], 1)
				if probe.OfInnovation {
					precision, peak = 1, 0
				} else if !kernel.IsFinite(precision * peak) {
					precision, peak = 0, 0
				}
				site.Precision[j], site.Shift[j] = precision, precision*peak
			}
		}
		p.approximate(a)
		p.density.Evaluate(p.x, p.logDensity, nil)
		for lane := 1; lane < Lanes; lane++ {
			if kernel.IsFinite(p.logDensity[lane]) {
				copyLane(p.path, p.density.Path(), lane)
			}
		}
	}
}

// sort finds the distinct modes. Two paths are at one if their innovations, whitened at the heaviest, are close.
func (s *scouting) sort() {
	const apart = 9
	whitened := slices.Clone(s.x)
	s.density.Whiten(whitened, s.path)
	close := func(a, b int) bool {
		squares := 0.0
		for row := range slices.Chunk(whitened, Lanes) {
			squares += float64((row[a] - row[b]) * (row[a] - row[b]))
		}
		return squares < apart
	}
	masses := slices.Clone(s.logDensity)
	for lane := highest(masses); kernel.IsFinite(masses[lane]); lane = highest(masses) {
		if !slices.ContainsFunc(s.modes, func(mode int) bool { return close(mode, lane) }) {
			s.modes = append(s.modes, lane)
			if masses[lane] > s.logDensity[s.modes[0]]-negligibleMass {
				s.kept++
			}
		}
		masses[lane] = math.Inf(-1)
	}
}

// take gives a chain the parameters and the path of a scout.
func (g *group) take(lane int, s scouting, scout int) {
	from := append(whiten.Path{s.parameters()}, s.path...)
	for k, table := range append(whiten.Path{g.parameters()}, g.path...) {
		bylane.Set(table, lane, Lanes, bylane.Append(nil, from[k], scout, Lanes))
	}
}

func (p *pilot) mayHaveModes() bool { return p.Shape != whiten.Unimodal && p.Innovations > 0 }

// leap moves the approximation to the heaviest mode, if the first chain's has no mass beside it.
func (p *pilot) leap() {
	if !p.mayHaveModes() {
		return
	}
	s := p.scout()
	if s.kept == 0 || s.logDensity[0] > s.logDensity[s.modes[0]]-negligibleMass {
		return
	}
	for lane := range Lanes {
		for k, column := range p.path {
			bylane.Set(column, lane, Lanes, bylane.Append(nil, s.path[k], s.modes[0], Lanes))
		}
	}
	p.climb()
}

// scatter puts a chain at each mode that may have some mass, if there are several or the
// first chain is at none of them. Unless the chains then cross between them, they will disagree.
func (p *pilot) scatter(m mover) {
	if !p.mayHaveModes() {
		return
	}
	s := p.scout()
	if s.kept == 0 || s.kept == 1 && s.logDensity[0] > s.logDensity[s.modes[0]]-negligibleMass {
		return
	}
	for k, mode := range s.modes[:min(s.kept, Lanes-1)] {
		p.take(1+k, s, mode)
	}
	p.density.Whiten(p.x, p.path)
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
	if s.kept == 0 || !plain {
		return nil
	}
	for lane := range Lanes {
		p.take(lane, s, s.modes[lane%s.kept])
	}
	_, probes := p.density.Probe(p.x, p.path)
	p.approximate(expansion(probes, p.path))
	logLikelihood := p.importanceSample()
	p.path = clone(p.density.Path())
	p.density.Complete(any(paths).(ssm.States[float64]), p.x, p.path, p.next())
	return &sweeps.Starts[S]{Paths: paths, Found: len(s.modes), Kept: s.kept, LogLikelihood: logLikelihood}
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
