package pgibbs

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/adapt"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A hamiltonian makes one move of Hamiltonian Monte Carlo, in coordinates where
// the target is about a standard normal. There a path turns about the mode, and
// its length is an angle.
//
// Early in warm-up each chain has a metric and a step size of its own, as it may
// be far from the others. Later a group pools them.
type hamiltonian struct {
	*target
	chains.Saver
	metric *metric
	// sizes holds each chain's step size.
	sizes []float64
	// angle is the most that a path turns, in at least leastLeaps and at most mostLeaps.
	angle                 float64
	leastLeaps, mostLeaps int
	// bounds is the number of long steps that follow a path.
	bounds int
	// These are iterations of warm-up: the metric is pooled from one to the next,
	// and measured every so many.
	pooledFrom, fixedFrom, every int

	momentum, velocity, steps, leaps, active, logRatios []float64
}

const (
	// A quarter turn gives an independent draw. Nearly half a turn reflects the
	// block in its mode, which doubles the pace of a chain that the path holds back.
	// With nothing to hold it back, that would only slow the mixing of its spread.
	quarterTurn, beyondQuarter, nearlyHalf = math.Pi / 2, 0.65 * math.Pi, 0.9 * math.Pi
	targetAcceptance                       = 0.8
	// cheap is the cost below which short steps are worth their higher acceptance.
	cheap = 0.05
	// Long steps may cost this many particles, and are at most so many for each parameter but one.
	boundsBudget, boundsEach = 1.5, 4
	// divergence is a kinetic energy, for each parameter, that only an unstable path reaches.
	divergence = 20
)

func newHamiltonian(t *target, prior extent, reflects bool) *hamiltonian {
	d, lanes := len(t.Parameters), t.lanes
	h := &hamiltonian{
		target: t, metric: newMetric(t, prior), sizes: bylane.Table(1, lanes), angle: beyondQuarter, leastLeaps: 2, mostLeaps: 8,
		momentum: bylane.Table(d, lanes), velocity: bylane.Table(d, lanes), steps: bylane.Table(1, lanes), leaps: bylane.Table(1, lanes), active: bylane.Table(1, lanes), logRatios: bylane.Table(1, lanes),
	}
	h.Saver = chains.Tables[float64]{Lanes: lanes, All: [][]float64{h.sizes, h.metric.factor}}
	if reflects {
		h.angle = nearlyHalf
	}
	if t.Essential {
		h.mostLeaps = 48
		h.bounds = int(min(boundsBudget/t.fullCost, float64(boundsEach*(d-1))))
	}
	if t.fullCost < cheap {
		h.leastLeaps = 4
	}
	for lane := range h.sizes {
		h.sizes[lane] = h.largestSize() / 2
	}
	return h
}

// largestSize is the step at which the fewest leaps turn by the whole angle.
func (h *hamiltonian) largestSize() float64 { return 2 * math.Sin(h.angle/float64(2*h.leastLeaps)) }

func (h *hamiltonian) schedule(warmup int) {
	const measurements = 25
	h.pooledFrom, h.fixedFrom, h.every = warmup*2/5, warmup*17/20, max(warmup/measurements, 2)
}

func (h *hamiltonian) guess(deviations []float64) {
	h.metric.guess(deviations)
	for range 3 {
		h.metric.fit(1, 0)
	}
}

func (h *hamiltonian) move(rng *random.Stream, warming int) {
	alone := warming != afterWarmup && warming < h.pooledFrom
	if warming != afterWarmup {
		h.learnMetric(warming)
	}
	copy(h.momentum, rng.Normals(len(h.momentum)))
	clear(h.logRatios)
	h.addKinetic(1)
	h.integrate(h.chooseSteps(rng.Uniforms(h.target.lanes), alone))
	h.addKinetic(-1)
	for lane, change := range h.logRatios {
		// An unstable path may overflow, which is no fault of the model's.
		if warming == afterWarmup && change > -divergence*float64(len(h.Parameters)) {
			h.count(lane)
		}
	}
	h.decide(h.logRatios, rng)
	if warming != afterWarmup {
		h.learnSizes(warming)
	}
	for range h.bounds {
		h.bound(rng)
	}
}

// bound tries one long step of one parameter. Where the target is far wider than
// usual, as at the mouth of a funnel, paths of the usual length would only creep.
func (h *hamiltonian) bound(rng *random.Stream) {
	const leastLog, mostLog = 1.5, 5
	lanes := h.target.lanes
	copy(h.proposed.at, h.current.at)
	uniforms := rng.Uniforms(2 * lanes)
	for lane, z := range rng.Normals(lanes) {
		i := int(uniforms[lane] * float64(len(h.Parameters)))
		stretch := kernel.Exp(leastLog + (mostLog-leastLog)*uniforms[lanes+lane])
		h.proposed.at[i*lanes+lane] += float64(z * stretch * h.metric.entry(h.metric.factor, i, i)[lane])
	}
	h.evaluate()
	clear(h.logRatios)
	h.decide(h.logRatios, rng)
}

func (h *hamiltonian) addKinetic(sign float64) {
	for row := range slices.Chunk(h.momentum, h.target.lanes) {
		for lane, p := range row {
			h.logRatios[lane] += float64(sign / 2 * p * p)
		}
	}
}

// chooseSteps varies each chain's step, so that no path keeps returning to its
// start. Now and then the step is tiny, to lead a chain out of a narrow place.
// It returns the most leaps that any chain makes.
func (h *hamiltonian) chooseSteps(uniforms []float64, alone bool) (most int) {
	const tinyShare, mostAlone = 1.0 / 32, 6
	angle, limit := h.angle, h.mostLeaps
	if alone {
		angle, limit = quarterTurn, mostAlone
	}
	for lane, u := range uniforms {
		size := h.sizes[lane]
		// One leap turns by 2 asin(size / 2), which is a little more than this.
		turn := size * (1 + size*size/24)
		leaps := max(int(min(angle/turn, float64(limit))), h.leastLeaps)
		if h.steps[lane] = size * (0.8 + u/4); u < tinyShare {
			h.steps[lane] = size * kernel.Exp(-5*u/tinyShare)
		}
		h.leaps[lane], most = float64(leaps), max(most, leaps)
	}
	return most
}

// integrate is the leapfrog scheme. A chain that has made its leaps stands still.
func (h *hamiltonian) integrate(leaps int) {
	copy(h.proposed.at, h.current.at)
	gradient := h.current.gradient
	for leap := 0; ; leap++ {
		for lane, own := range h.leaps {
			switch own := int(own); {
			case leap > own:
				h.active[lane] = 0
			case leap == 0 || leap == own:
				h.active[lane] = h.steps[lane] / 2
			default:
				h.active[lane] = h.steps[lane]
			}
		}
		h.metric.whiten(h.velocity, gradient)
		h.advance(h.momentum)
		if leap == leaps {
			return
		}
		for lane, own := range h.leaps {
			if h.active[lane] = h.steps[lane]; leap >= int(own) {
				h.active[lane] = 0
			}
		}
		h.metric.colour(h.velocity, h.momentum)
		h.advance(h.proposed.at)
		h.evaluate()
		gradient = h.proposed.gradient
	}
}

// advance moves a table at the velocity. One that is not finite counts as zero,
// which keeps the scheme reversible.
func (h *hamiltonian) advance(values []float64) {
	mask := len(h.active) - 1
	for k, v := range h.velocity {
		if step := h.active[k&mask]; step != 0 && v-v == 0 {
			values[k] += float64(step * v)
		}
	}
}

func (h *hamiltonian) groupWidth() int { return min(h.target.lanes, chains.GroupSize) }

func (h *hamiltonian) learnMetric(warming int) {
	const eager = 6
	switch since := warming - h.pooledFrom; {
	case since < 0 && (warming < eager || warming%h.every == 0):
		h.metric.fit(1, 0)
	case since == 0:
		for sizes := range slices.Chunk(h.sizes, h.groupWidth()) {
			slices.Sort(sizes)
			kernel.Fill(sizes, sizes[len(sizes)/2])
		}
		h.metric.share(h.groupWidth())
		h.metric.fit(h.groupWidth(), 0)
		h.metric.fit(h.groupWidth(), 0)
	case since > 0 && warming < h.fixedFrom && since%h.every == 0:
		h.metric.fit(h.groupWidth(), since/h.every)
	}
}

func (h *hamiltonian) learnSizes(warming int) {
	const leastSize = 1e-8
	width, gain, largest := 1, 2.0, h.largestSize()
	if since := warming - h.pooledFrom; since >= 0 {
		width = h.groupWidth()
		gain = math.Sqrt(float64(width) / float64(4+2*since))
	}
	for first := 0; first < len(h.sizes); first += width {
		miss := adapt.Acceptance(h.logRatios[first:][:width]) - targetAcceptance
		kernel.Fill(h.sizes[first:][:width], min(max(h.sizes[first]*kernel.Exp(gain*miss), leastSize), largest))
	}
}
