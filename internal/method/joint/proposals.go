package joint

import (
	"encoding/gob"
	"math"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// proposals move a group with no gradient: the parameters by a walk or a jump, and the
// innovations with them by u' = r u + sqrt(1 - r^2) z. That leaves the standard normal
// invariant, so the target is the importance weight, density / normal(u): a correlated
// pseudo-marginal method (Deligiannidis, Doucet and Pitt, 2018) with one sample.
type proposals struct {
	*move.Metropolis
	group *group
	rng   *random.Stream
	// memory is r, and proposed the point of the last Evaluate.
	memory            float64
	proposed, squares []float64
}

func newProposals(g *group) *proposals {
	m := &proposals{group: g, proposed: bylane.Table(len(g.x)/Lanes, Lanes), squares: bylane.Table(g.Innovations, Lanes)}
	state := move.NewState(m, g.Parameters, Lanes, false)
	state.Current.X = g.parameters()
	m.Metropolis = move.NewMetropolis(state, move.MetropolisOptions{Jumps: true})
	return m
}

// Evaluate, Accept and Explain make it its own move.Target.
func (m *proposals) Evaluate(parameters, logWeights, _ []float64) {
	u := m.proposed[copy(m.proposed, parameters):]
	copy(u, m.rng.Normals(len(u)))
	if fresh := math.Sqrt(1 - m.memory*m.memory); m.memory > 0 {
		for k, old := range m.group.innovations() {
			u[k] = float64(m.memory*old) + float64(fresh*u[k])
		}
	}
	m.group.density.Evaluate(m.proposed, logWeights, nil)
	m.divideByNormal(logWeights, u)
}

func (m *proposals) Accept(lane int) {
	bylane.Copy(m.group.x, m.proposed, lane, Lanes)
	copyLane(m.group.path, m.group.density.Path(), lane)
}

func (m *proposals) Explain(lane int) string { return m.group.explain(m.proposed, lane) }

func (m *proposals) divideByNormal(logDensity, u []float64) {
	if len(u) == 0 {
		return
	}
	var sums [Lanes]float64
	kernel.Map(kernel.OpMul, m.squares, u, u)
	kernel.SumRows(sums[:], m.squares)
	for lane, sum := range sums {
		logDensity[lane] += float64(sum / 2)
	}
}

// begin chooses an iteration's memory. Now and then it is high, which frees a chain that a large weight holds.
func (m *proposals) begin(rng *random.Stream) {
	const every, high = 6, 0.9
	if m.rng, m.memory = rng, 0; rng.Key().Block%every == every-1 {
		m.memory = high
	}
}

func (m *proposals) Warm(rng *random.Stream) {
	m.begin(rng)
	m.Metropolis.Warm(rng)
}

func (m *proposals) Draw(rng *random.Stream) {
	m.begin(rng)
	m.Metropolis.Draw(rng)
}

func (m *proposals) refresh() {
	m.group.place(nil)
	copy(m.Current.LogDensity, m.group.logDensity)
	m.divideByNormal(m.Current.LogDensity, m.group.innovations())
}

func (m *proposals) Tallies() []move.Tally { return m.State.Tallies }

func (m *proposals) Save(group int, to *gob.Encoder) error {
	return move.Savers{m.State, m.Metropolis}.Save(group, to)
}

func (m *proposals) Load(group int, from *gob.Decoder) error {
	return move.Savers{m.State, m.Metropolis}.Load(group, from)
}

const (
	// mostProposed is the most parameters that are tried with no gradient.
	mostProposed = 6
	// mostVariance is that of the log weights. Beyond it their tails make chains stick.
	mostVariance = 0.5
	// leastRenewal is where HMC becomes the quicker: an effective draw takes that about
	// four gradients, and a gradient is the work of three evaluations.
	leastRenewal = 2.0 / 12
)

// tuneProposals returns the move with its last trial's tally, or nil as soon as HMC promises more.
func (p *pilot) tuneProposals() (mover, move.Tally) {
	const stages, trialLength = 3, 48
	if p.Parameters > mostProposed || p.skewed || p.Effects > 1 || p.Switches || p.Hops || p.timetable != nil {
		return nil, move.Tally{}
	}
	m := newProposals(p.group)
	m.Guess(p.spread)
	length := move.MetropolisWarmup(p.Parameters, Lanes)
	m.Schedule(length)
	for stage := range stages {
		// At first the parameters may be far from where the approximation will be needed.
		if limit := mostVariance * [stages]float64{4, 1.5, 1}[stage]; !p.polish(m, limit) {
			return nil, move.Tally{}
		}
		for k := 0; k < (length+stages-1)/stages && p.ctx.Err() == nil; k++ {
			m.Warm(p.next())
		}
		if stage == 0 {
			p.rescueBy(m.Current.LogDensity, float64(10+2*p.Parameters))
		}
	}
	if p.Parameters > 0 {
		if p.explore(false); p.timetable != nil {
			return nil, move.Tally{}
		}
		p.recover(m)
	}
	if !(p.trial(m, trialLength) > leastRenewal) {
		return nil, move.Tally{}
	}
	tally := move.Total(m.Tallies()...)
	clear(m.Tallies())
	return m, tally
}

// polish refits the approximation to its own draws at the chains' parameters, which is
// efficient importance sampling (Richard and Zhang, 2007). It reports whether the variance
// of the log weights is then within a limit.
func (p *pilot) polish(m *proposals, limit float64) bool {
	const draws, hopeless = 8, 8
	variance := func(observes bool) float64 {
		var first, sums, squares, logWeights [Lanes]float64
		for k := range draws {
			m.rng, m.memory = p.next(), 0
			m.Evaluate(p.parameters(), logWeights[:], nil)
			if k == 0 {
				first = logWeights
			}
			for lane, logWeight := range logWeights {
				distance := logWeight - first[lane]
				sums[lane], squares[lane] = sums[lane]+distance, squares[lane]+float64(distance*distance)
			}
			if observes {
				p.observe(p.density.Path())
			}
		}
		variances := make([]float64, Lanes)
		for lane := range variances {
			variances[lane] = (squares[lane] - sums[lane]*sums[lane]/draws) / (draws - 1)
			if math.IsNaN(variances[lane]) {
				variances[lane] = math.Inf(1)
			}
		}
		return median(variances)
	}
	if !p.Gaussian {
		if !(variance(true) < hopeless*limit) {
			p.regression = regression{}
			return false
		}
		p.refit(p.rescueBy(p.weights(m), float64(10+2*p.Parameters)))
		if !(variance(false) < limit) {
			return false
		}
	}
	copy(p.innovations(), p.next().Normals(p.Innovations*Lanes))
	p.recover(m)
	return true
}

// weights returns each chain's log weight where its innovations are 0: Laplace's approximation.
func (p *pilot) weights(m *proposals) []float64 {
	clear(p.innovations())
	m.refresh()
	return m.Current.LogDensity
}
