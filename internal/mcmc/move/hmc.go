package move

import (
	"cmp"
	"encoding/gob"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// HMCOptions describe an HMC. All are optional.
type HMCOptions struct {
	// Dense is the number of leading coordinates, up to about 100, that get a dense
	// metric. The trajectory length is tuned for each of these, and for the rest together.
	Dense int
	// Acceptance is the aim for the harmonic mean of a group's acceptance probabilities (0.75).
	Acceptance float64
	// Overhead is the work of the rest of an iteration, in gradients. The more there
	// is, the longer are the trajectories that pay.
	Overhead float64
	// MostSteps bounds the leapfrog steps of a trajectory (1000).
	MostSteps int
	// LongSteps is the number of Metropolis steps that follow a trajectory, each of one dense coordinate
	// by many times its scale. At the mouth of a funnel, trajectories of the usual length would only creep.
	LongSteps int
	// Conditional says that the target is a few coordinates given others, which change between
	// iterations. Its scales may then differ widely between chains on the way in, so each has a
	// metric of its own at first. And the length is jittered less: nearly half a turn reflects the
	// point in the conditional's mode, which doubles the pace of a chain that the others hold back.
	Conditional bool
}

// An HMC is Hamiltonian Monte Carlo (Neal, 2011) on a smooth State. The chains of a
// group take the same number of leapfrog steps, so that none waits for another
// (Hoffman, Radul and Sountsov, 2021). Warm-up learns the metric (metric.go), the
// trajectory length (length.go) and the step size, in about a hundred iterations.
type HMC struct {
	*State
	// Pace, if set, gives the share of the step size that suits a lane of x. A trajectory that ends where that differs is rejected.
	Pace func(x []float64, lane int) float64
	// Widths, if set, has a row for each dense coordinate that bounds its sd, and must not depend on the chains' points.
	// Steps are shortened where the metric is wider, as it is for an effect when the scale of its prior is small.
	Widths  [][]float64
	options HMCOptions
	metric  *metric
	groups  ByGroup[hmcGroup]
	// restraint is the share of its group's step size that each chain takes. Early in
	// warm-up it falls for one that is stuck, so that the others need not creep too.
	restraint []float64

	// The last trajectory: its momentum in z, twice its first kinetic energy, and for
	// each chain the step size, the number of steps and what became of it.
	momentum, firstSquares, sizes []float64
	counts                        []int
	endings                       []ending

	// waypoint is where each chain was, in warm-up, part of the way along (see waypointAt).
	waypoint []float64

	drifts, kicks, steps, previous, acceptances []float64
}

// An hmcGroup is what a group has learnt, apart from the metric.
type hmcGroup struct {
	// Trajectories counts all that were made, and Warmed those of a warm-up that is Warmup long.
	Trajectories, Warmed, Warmup int
	Size                         tuner
	Length                       lengthTuner
}

// lastWindow returns when the metric is final. The rest of warm-up is left for the step size and the length to settle.
func (g *hmcGroup) lastWindow() int { return g.Warmup * 4 / 5 }

// An ending says whether a trajectory was cut short, and why.
type ending int

const (
	complete ending = iota
	// blocked is a stable trajectory that left the target's support.
	blocked
	divergent
)

// divergence is an error in the energy that only an unstable trajectory reaches, as in Stan.
const divergence = 1000

// longestStep is a sixth of a turn of a standard normal. Longer ones would be unstable wherever the curvature is a little higher.
const longestStep = 1

// NewHMC returns a move with a unit metric, which is yet to be given a Schedule.
func NewHMC(state *State, options HMCOptions) *HMC {
	options.Acceptance, options.MostSteps = cmp.Or(options.Acceptance, 0.75), cmp.Or(options.MostSteps, 1000)
	d, lanes := state.Dimension, state.Lanes
	row := func() []float64 { return bylane.Table(1, lanes) }
	h := &HMC{
		State: state, options: options, metric: newMetric(d, options.Dense, lanes), groups: make([]hmcGroup, lanes/state.width()),
		momentum: bylane.Table(d, lanes), waypoint: bylane.Table(d, lanes), counts: make([]int, lanes), endings: make([]ending, lanes),
		restraint: row(), firstSquares: row(), sizes: row(), drifts: row(), kicks: row(), steps: row(), previous: row(), acceptances: row(),
	}
	for k := range h.groups {
		// The best step for a standard normal falls as d^(-1/4) (Beskos et al., 2013).
		h.groups[k] = hmcGroup{Size: tuner{Value: 1 / math.Sqrt(math.Sqrt(float64(max(d, 1))))}, Length: lengthTuner{Time: math.Pi / 2}}
	}
	h.Schedule(0)
	return h
}

// Schedule implements Move.
func (h *HMC) Schedule(iterations int) {
	for k := range h.groups {
		g := &h.groups[k]
		g.Warmed, g.Warmup, g.Size = 0, iterations, tuner{Value: g.Size.Value, Crossings: 1}
		g.Length = newLengthTuner(g.Length.Time, h.Dimension, h.options.Dense)
	}
	kernel.Fill(h.restraint, 1)
	h.metric.forget()
}

// Guess implements Move. A zero is taken for 1.
func (h *HMC) Guess(deviations []float64) { h.metric.guess(deviations, h.width()) }

// Tuning returns a group's step size, and the mean number of leapfrog steps in its trajectories.
func (h *HMC) Tuning(group int) (size, steps float64) {
	g := &h.groups[group]
	return g.Size.Value, clamp(g.Length.Time/g.Size.Value, 1, float64(h.options.MostSteps))
}

// Cost implements Move.
func (h *HMC) Cost() float64 {
	_, steps := h.Tuning(0)
	return steps + float64(h.options.LongSteps)
}

// Lengthen multiplies every group's trajectory length, for a caller that knows better what moves slowly.
func (h *HMC) Lengthen(factor float64) {
	for k := range h.groups {
		h.groups[k].Length.Time *= factor
	}
}

// Aim changes the Acceptance of the options, for the next Schedule.
func (h *HMC) Aim(acceptance float64) { h.options.Acceptance = acceptance }

// Warm implements Move.
func (h *HMC) Warm(rng *random.Stream) {
	adapts := h.groups[0].Warmed < h.groups[0].Warmup
	h.propose(rng, adapts, false)
	if adapts {
		h.learn()
	}
	h.decide(rng, false)
	h.stepFar(rng)
}

// Draw implements Move.
func (h *HMC) Draw(rng *random.Stream) {
	h.propose(rng, false, true)
	h.decide(rng, true)
	h.stepFar(rng)
}

// stepFar makes the LongSteps. They are not tallied, as they are meant to overshoot.
func (h *HMC) stepFar(rng *random.Stream) {
	const leastLog, mostLog = 1.5, 5
	for range h.options.LongSteps {
		copy(h.proposed.X, h.Current.X)
		uniforms := rng.Uniforms(2 * h.Lanes)
		for lane, z := range rng.Normals(h.Lanes) {
			i := int(uniforms[lane] * float64(h.options.Dense))
			multiple := kernel.Exp(leastLog + float64((mostLog-leastLog)*uniforms[h.Lanes+lane]))
			h.proposed.X[i*h.Lanes+lane] += float64(z * multiple * h.metric.column(i)[lane])
		}
		clear(h.logRatios)
		h.finish(rng, false)
	}
}

// propose follows a trajectory from each chain's point, and leaves its log ratio.
func (h *HMC) propose(rng *random.Stream, adapts, tally bool) {
	h.chooseSteps(rng, adapts)
	copy(h.momentum, rng.Normals(len(h.momentum)))
	clear(h.firstSquares)
	h.metric.addSquares(h.firstSquares, h.momentum)
	h.integrate(adapts, tally)
	clear(h.logRatios)
	h.metric.addSquares(h.logRatios, h.momentum)
	for lane, squares := range h.logRatios {
		h.logRatios[lane] = (h.firstSquares[lane] - squares) / 2
	}
	h.addDensities()
	for lane, logRatio := range h.logRatios {
		// The scheme overstates the energy of a long fall by 1/c^2. In warm-up that must not hold back a chain on its way in.
		if gain := h.proposed.LogDensity[lane] - h.Current.LogDensity[lane]; adapts && gain > 3+3*math.Sqrt(float64(h.Dimension)) && kernel.IsFinite(gain) {
			logRatio += float64(gain * (h.kicks[lane]/h.drifts[lane] - 1))
			h.logRatios[lane] = logRatio
		}
		if h.endings[lane] == complete && !(logRatio > -divergence) {
			h.endings[lane] = divergent
		}
		if h.endings[lane] != complete || h.Pace != nil && h.Pace(h.proposed.X, lane) != h.Pace(h.Current.X, lane) {
			h.logRatios[lane] = math.Inf(-1)
			h.proposed.copyLane(h.Current, lane)
		}
		if tally && h.endings[lane] == divergent {
			h.Tallies[lane].Divergent++
		}
	}
}

// chooseSteps jitters the trajectory, so that none keeps returning to its start.
// The length's jitter is a Weyl sequence, the same in every group, so that two in
// 16 lanes take their long trajectories together.
func (h *HMC) chooseSteps(rng *random.Stream, adapts bool) {
	// Now and then a chain's step is tiny, to lead it out of a narrow place.
	const tinyShare = 1.0 / 32
	jitter := 1.
	if h.options.Conditional {
		jitter = 0.3
	}
	for k := range h.groups {
		h.groups[k].Trajectories++
	}
	for lane, u := range rng.Uniforms(h.Lanes) {
		g := &h.groups[lane/h.width()]
		_, fraction := math.Modf(float64(g.Trajectories) * math.Phi)
		steps := min(g.Length.Time/g.Size.Value, h.mostSteps(g, adapts)) * (1 + float64(jitter*(fraction-0.5)))
		h.counts[lane] = min(max(int(math.Round(steps)), 1), h.options.MostSteps)
		h.sizes[lane] = min(g.Size.Value, longestStep) * (0.6 + float64(0.6*u))
		if h.Pace != nil {
			h.sizes[lane] *= h.Pace(h.Current.X, lane)
		}
		if !adapts || g.Warmed >= g.lastWindow() { // an earlier metric is no measure of what is narrow
			h.sizes[lane] *= h.narrowing(lane)
		}
		if adapts {
			h.counts[lane] = beyond(h.counts[lane])
			h.sizes[lane] *= h.restraint[lane]
		} else if u < tinyShare {
			h.sizes[lane] *= kernel.Exp(-5 * u / tinyShare)
		}
	}
}

// narrowing returns the share of the step size that keeps a chain within the Widths.
func (h *HMC) narrowing(lane int) float64 {
	share := 1.
	for i, row := range h.Widths {
		share = min(share, row[lane]/math.Sqrt(h.metric.variance(i, lane)))
	}
	return share
}

// mostSteps bounds the mean number of steps. Long trajectories would be wasted under the first metrics.
func (h *HMC) mostSteps(g *hmcGroup, adapts bool) float64 {
	if adapts {
		return float64(min(4+g.Warmed*g.Warmed/8, h.options.MostSteps))
	}
	return float64(h.options.MostSteps)
}

// integrate is the leapfrog scheme. A chain whose trajectory has ended stands still.
//
// With c = sqrt(1 - size^2/4), drifts are c times as long as usual and kicks 1/c times. A step is
// then an exact rotation on a standard normal, as in split HMC (Shahbaba et al., 2014), so its
// size is bounded by how far the target is from that, and not by the dimension.
func (h *HMC) integrate(adapts, tally bool) {
	to := h.proposed
	copy(to.X, h.Current.X)
	copy(h.previous, h.Current.LogDensity)
	clear(h.endings)
	for lane, size := range h.sizes {
		c := math.Sqrt(1 - float64(size*size/4))
		h.drifts[lane], h.kicks[lane], h.steps[lane] = size*c, size/c, size/c/2
	}
	h.metric.kick(h.momentum, h.Current.Gradient, h.steps)
	for step := 1; h.setSteps(h.drifts, step, 1); step++ {
		h.metric.drift(to.X, h.momentum, h.steps)
		h.evaluate(to)
		for lane, logDensity := range to.LogDensity {
			// The kinetic energy can make up for no more than it had at first.
			lost := h.Current.LogDensity[lane] - logDensity - float64(h.firstSquares[lane]/2)
			if h.endings[lane] == complete && step <= h.counts[lane] && !(lost < divergence) {
				h.cutShort(lane, step, tally)
			}
			if adapts && step == waypointAt(h.counts[lane]) {
				bylane.Copy(h.waypoint, to.X, lane, h.Lanes)
			}
		}
		copy(h.previous, to.LogDensity)
		h.setSteps(h.kicks, step, 0.5)
		h.metric.kick(h.momentum, to.Gradient, h.steps)
	}
}

// setSteps gives each chain its step size, or a share of it at its last step, and says whether any moves.
func (h *HMC) setSteps(sizes []float64, step int, lastShare float64) (moving bool) {
	for lane, size := range sizes {
		switch count := h.counts[lane]; {
		case step > count:
			h.steps[lane] = 0
		case step == count:
			h.steps[lane], moving = size*lastShare, true
		default:
			h.steps[lane], moving = size, true
		}
	}
	return moving
}

// cutShort ends a trajectory at a point whose density is negligible or not a number.
// An unstable one may overflow, which is no fault of the model's, so the energy
// before the step tells which it is.
func (h *HMC) cutShort(lane, step int, tally bool) {
	squares := 0.
	for k := lane; k < len(h.momentum); k += h.Lanes {
		squares += square(h.momentum[k])
	}
	gained := float64((squares-h.firstSquares[lane])/2) + h.Current.LogDensity[lane] - h.previous[lane]
	logDensity := h.proposed.LogDensity[lane]
	h.endings[lane], h.counts[lane] = divergent, step
	if !kernel.IsFinite(logDensity) && gained < float64(20+h.Dimension) {
		h.endings[lane] = blocked
		if tally && math.IsNaN(logDensity) {
			h.tallyInvalid(lane)
		}
	}
	h.proposed.copyLane(h.Current, lane)
}

// learn adapts to the trajectory that has just been proposed.
func (h *HMC) learn() {
	for lane, logRatio := range h.logRatios {
		h.acceptances[lane] = acceptance(logRatio)
	}
	h.metric.observe(h.Current, h.proposed, h.acceptances)
	width, warmed, warmup := h.width(), h.groups[0].Warmed+1, h.groups[0].Warmup
	pooledFrom := 0
	if h.options.Conditional && width > 1 {
		pooledFrom = warmup * 2 / 5
	}
	apart := warmed <= pooledFrom && (pooledFrom-warmed)%3 == 0
	pooled := windowEnds(warmed, pooledFrom, h.groups[0].lastWindow(), max(1.5, 4/float64(width)))
	for k := range h.groups {
		g, first := &h.groups[k], k*width
		h.learnLength(g, first)
		h.learnSize(g, first)
		g.Warmed++
		if apart {
			h.refitApart(g, first)
		} else if pooled {
			g.Size.rescale(h.metric.refit(first, width))
		}
		if warmed == pooledFrom {
			h.metric.share(first, width)
		}
		if apart || pooled {
			g.Length.endWindow(2*warmed < warmup)
		}
		g.Size.Value = min(g.Size.Value, longestStep)
	}
	if apart || pooled {
		h.metric.forget()
	}
}

func (h *HMC) refitApart(g *hmcGroup, first int) {
	for lane := first; lane < first+h.width(); lane++ {
		h.restraint[lane] *= h.metric.refit(lane, 1)
	}
	h.shareRestraint(g, first)
}

// shareRestraint makes what most chains need the group's step size.
func (h *HMC) shareRestraint(g *hmcGroup, first int) {
	restraint := h.restraint[first:][:h.width()]
	common := median(append(h.steps[:0], restraint...))
	g.Size.Value *= common
	for i := range restraint {
		restraint[i] = min(restraint[i]/common, 1)
	}
}

// learnSize goes by the harmonic mean of the acceptance, which the chain with the
// lowest rules. In the first half of warm-up that chain may be far from the
// posterior, so it is restrained instead, and the median rules.
func (h *HMC) learnSize(g *hmcGroup, first int) {
	const stuck = 0.01
	width, early := h.width(), 2*g.Warmed < g.Warmup
	rates, restraint := h.steps[:width], h.restraint[first:][:width]
	// A divergence with steps this short is at a cliff. Still shorter ones would only hide it.
	const cliffStep = 0.05
	atEdge := func(lane int) bool {
		return h.endings[lane] == blocked || h.endings[lane] == divergent && h.sizes[lane] < cliffStep && !early
	}
	harmonic, atOnce := 0., 0
	for lane := first; lane < first+width; lane++ {
		if atEdge(lane) && h.counts[lane] == 1 {
			atOnce++
		}
	}
	for i := range rates {
		rates[i] = h.acceptances[first+i]
		// Smaller steps would have met the same edge, unless most chains meet it at once.
		if atEdge(first+i) && 2*atOnce <= width {
			rates[i] = h.options.Acceptance
		}
		harmonic += 1 / rates[i]
		if rates[i] > stuck || !early {
			restraint[i] = min(2*restraint[i], 1)
		} else {
			restraint[i] = max(restraint[i]/8, 1e-100)
		}
	}
	if !early {
		g.Size.update(float64(width)/harmonic, h.options.Acceptance, width)
		return
	}
	g.Size.update(median(rates), (1+2*h.options.Acceptance)/3, width)
	h.shareRestraint(g, first)
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Save implements Move.
func (h *HMC) Save(group int, to *gob.Encoder) error { return h.saver().Save(group, to) }

// Load implements Move.
func (h *HMC) Load(group int, from *gob.Decoder) error {
	h.metric.changed()
	return h.saver().Load(group, from)
}

func (h *HMC) saver() chains.Saver {
	m := h.metric
	return Savers{tables(h.Lanes, append(m.window(), m.rows, m.columns, m.diagonal, h.restraint)...), h.groups}
}
