package move

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// A lengthTuner finds the trajectory length that gives the slowest of some functions
// the most effective draws for the work, by stochastic gradient ascent. As in ChEES
// (Hoffman, Radul and Sountsov, 2021), a function f is judged by its mean squared jump
// J. Its derivative in the length is a difference between two points of a trajectory,
// as the last velocity would give one whose noise grows with the length.
//
// The functions are each dense coordinate and, as in SNAPER (Sountsov and Hoffman,
// 2022), the first principal component of the rest; and the squares of all these.
type lengthTuner struct {
	// Time is the mean of the step size times the number of steps.
	Time float64
	// Count is the number of iterations in the running means.
	Count   float64
	Watched []watched
	// Centre and Component belong to the coordinates that are not dense. Component is
	// on the scale of the metric, and its length is its variance.
	Centre, Component []float64
}

// A watched quantity is judged as its standardised value, and as the square of that.
type watched struct {
	Moments running
	Powers  [2]struct {
		Moments running
		Jump    float64
	}
}

// running holds a weighted running mean and variance.
type running struct{ Mean, Variance float64 }

func (r *running) add(values []float64, weight float64) {
	n := float64(len(values))
	mean, variance := kernel.Sum(values)/n, 0.
	for _, value := range values {
		variance += square(value-mean) / n
	}
	r.Variance = float64((1-weight)*(r.Variance+float64(weight*square(mean-r.Mean)))) + float64(weight*variance)
	r.Mean += float64(weight * (mean - r.Mean))
}

func newLengthTuner(time float64, dimension, dense int) lengthTuner {
	rest := dimension - dense
	t := lengthTuner{Time: time, Watched: make([]watched, dense+min(rest, 1))}
	t.Centre, t.Component = make([]float64, rest), make([]float64, rest)
	kernel.Fill(t.Component, 1/math.Sqrt(float64(rest)))
	return t
}

// endWindow forgets the chains' way in, while they may still be on it.
func (t *lengthTuner) endWindow(early bool) {
	if early {
		t.Count = 0
	}
}

// In warm-up a trajectory of some steps goes beyond them, and has a waypoint about as far short.
func beyond(steps int) int     { return steps + 1 + steps/6 }
func waypointAt(steps int) int { return max(steps*2/3, 1) }

// A course holds a quantity in each of a group's chains: at the start, the waypoint and the end.
type course [3][chains.GroupSize]float64

// An ascent averages the functions' derivatives of log(effective draws) in log(time).
type ascent struct {
	acceptances []float64
	// reach is the trajectories' middle time, between waypoint and end, over the time between those.
	reach float64
	// weight is this iteration's in the running means, and cost the derivative of log(work).
	weight, cost float64
	sum, total   float64
}

func (h *HMC) learnLength(g *hmcGroup, first int) {
	t, width := &g.Length, h.width()
	t.Count++
	steps := g.Length.Time / g.Size.Value
	// Drawing the momentum costs about a gradient.
	a := ascent{
		acceptances: h.acceptances[first:][:width], weight: max(1/t.Count, 0.02+float64(0.01*float64(width))),
		cost: steps / (steps + 1 + h.options.Overhead),
	}
	end := slices.Max(h.counts[first:][:width])
	a.reach = float64(end+waypointAt(end)) / float64(2*(end-waypointAt(end)))
	for lane := first; lane < first+width; lane++ {
		if h.endings[lane] != complete {
			bylane.Copy(h.waypoint, h.Current.X, lane, h.Lanes)
		}
	}
	for i := range h.options.Dense {
		var c course
		for point, x := range h.points() {
			copy(c[point][:width], x[i*h.Lanes+first:])
		}
		a.add(&t.Watched[i], &c)
	}
	if len(t.Component) > 0 {
		a.add(&t.Watched[h.options.Dense], h.project(t, first, a.weight))
	}
	slope := 0.
	if a.total > 0 && kernel.IsFinite(a.sum/a.total) {
		slope = a.sum / a.total
	}
	// If trajectories meet an edge at a steady rate, the share that survive falls with their length.
	for _, ending := range h.endings[first:][:width] {
		if ending == blocked {
			slope -= 2 / float64(width)
		}
	}
	// Under the first metrics, and on the way in, any length seems too short.
	if steps > h.mostSteps(g, true) || 4*g.Warmed < g.Warmup {
		slope = min(slope, 0)
	}
	remaining := 1 - float64(g.Warmed)/float64(g.Warmup)
	gain := math.Sqrt(float64(width)) * (0.01 + float64(0.09*remaining)) * min(1, 10/math.Sqrt(float64(g.Warmed+1)))
	t.Time = max(min(t.Time*kernel.Exp(gain*clamp(slope, -2, 2)), h.longestTime(t, first)), g.Size.Value)
}

// longestTime is a third of the period of the slowest quantity, taken as an oscillator:
// 2 pi sd(x) / sd(velocity). Beyond that the criterion has other, lower maxima.
func (h *HMC) longestTime(t *lengthTuner, first int) float64 {
	ratio := 1.
	for i, w := range t.Watched {
		velocity := 1.
		if i < h.options.Dense {
			velocity = h.metric.variance(i, first)
		}
		if slowness := w.Moments.Variance / velocity; slowness > ratio {
			ratio = slowness
		}
	}
	return 2 * math.Pi / 3 * math.Sqrt(ratio)
}

func (h *HMC) points() [3][]float64 { return [...][]float64{h.Current.X, h.waypoint, h.proposed.X} }

// add judges a quantity and its square.
func (a *ascent) add(w *watched, c *course) {
	width := len(a.acceptances)
	apply := func(f func(float64) float64) {
		for point := range c {
			for j, value := range c[point][:width] {
				c[point][j] = f(value)
			}
		}
	}
	w.Moments.add(c[0][:width], a.weight)
	sd := math.Sqrt(w.Moments.Variance)
	if !(sd > 0 && kernel.IsFinite(sd)) {
		return
	}
	// Values are squashed to within 3 sd, so that a heavy tail does not decide alone.
	apply(func(x float64) float64 {
		z := (x - w.Moments.Mean) / sd
		return z / math.Sqrt(1+square(z/3))
	})
	for p := range w.Powers {
		power := &w.Powers[p]
		var near, far float64
		for j, acceptance := range a.acceptances {
			near += acceptance * square(c[1][j]-c[0][j]) / float64(width)
			far += acceptance * square(c[2][j]-c[0][j]) / float64(width)
		}
		jump, slope := (near+far)/2, (far-near)*a.reach
		power.Moments.add(c[0][:width], a.weight)
		power.Jump += float64(a.weight * (jump - power.Jump))
		// With r = J / (2 var f) = 1 - autocorrelation, an iteration is worth r / (2 - r) draws.
		if r := power.Jump / (2 * power.Moments.Variance); jump > 0 && kernel.IsFinite(r) {
			slowness := 1 / square(square(max(r, 1e-6)))
			// The running mean is out of date if it is far above this iteration's jump.
			a.sum += slowness * (float64(2/(2-min(r, 1))*slope) - float64(a.cost*jump)) / min(power.Jump, 2*jump)
			a.total += slowness
		}
		apply(square)
	}
}

// project returns the course of the principal component, which it then updates by Oja's rule.
func (h *HMC) project(t *lengthTuner, first int, weight float64) *course {
	var c course
	width, offset := h.width(), h.options.Dense*h.Lanes+first
	norm := math.Sqrt(kernel.Dot(t.Component, t.Component))
	for i, loading := range t.Component {
		k := offset + i*h.Lanes
		t.Centre[i] += float64(weight * (kernel.Sum(h.Current.X[k:][:width])/float64(width) - t.Centre[i]))
		centre, loading := t.Centre[i], loading/(norm*h.metric.diagonal[i*h.Lanes+first])
		for point, x := range h.points() {
			for j, value := range x[k:][:width] {
				c[point][j] += float64(loading * (value - centre))
			}
		}
	}
	projections := c[0][:width]
	if spread := kernel.Dot(projections, projections); !(spread > 1e-100 && spread < 1e100) {
		return &c
	}
	total := kernel.Sum(projections)
	for i := range t.Component {
		product := kernel.Dot(projections, h.Current.X[offset+i*h.Lanes:]) - float64(t.Centre[i]*total)
		covariance := product / (float64(width) * h.metric.diagonal[i*h.Lanes+first])
		t.Component[i] += float64(weight * (covariance - t.Component[i]))
	}
	return &c
}
