package modes

import (
	"math"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// A climber goes uphill by BFGS, with a backtracking line search (Nocedal and Wright, 2006).
type climber struct {
	point
	scale, gradient, direction []float64
	// inverse stands for the covariance of a normal law that has the same curvature.
	// It begins as known, if that is set.
	inverse, known [][]float64
	// The next trial is step along the direction, in which the height rises at that slope.
	step, slope float64
	// base is the height at which inverse was last set to the prior's.
	base float64
	// goal is the least height of any interest. Far below it, a rough top is enough.
	goal   float64
	trials int
}

// newClimber returns one that keeps each coordinate whose scale is 0.
func newClimber(start point, scale []float64) *climber {
	return &climber{point: point{free: start.free, height: math.Inf(-1)}, scale: scale, goal: math.Inf(-1), direction: make([]float64, len(scale))}
}

// climb takes each start to the top of its hill, and records the peaks.
func (s *search) climb(starts []point) {
	if s.climbs += len(starts); s.noisy {
		s.climbNoisy(starts)
		return
	}
	var climbers []*climber
	for _, start := range starts {
		climbers = append(climbers, newClimber(start, s.scale))
	}
	s.ascend(climbers)
	for _, c := range climbers {
		if s.matters(c) {
			s.record(c.point)
		}
	}
}

// ascend runs each climber to its end. A lane that gets there takes the next.
func (s *search) ascend(waiting []*climber) {
	var climbers [Lanes]*climber
	gradients, trials := bylane.Table(s.d, Lanes), make([]point, Lanes)
	for s.ctx.Err() == nil {
		busy := -1
		for lane := range climbers {
			if climbers[lane] == nil && len(waiting) > 0 {
				climbers[lane], waiting = waiting[0], waiting[1:]
			}
			if c := climbers[lane]; c != nil {
				busy, trials[lane].free = lane, along(c.free, c.step, c.direction)
			}
		}
		if busy < 0 {
			return
		}
		for lane, c := range climbers {
			if c == nil {
				trials[lane] = trials[busy]
			}
		}
		s.differentiate(trials, gradients)
		for lane, c := range climbers {
			if c != nil && !c.advance(trials[lane], bylane.Append(nil, gradients, lane, Lanes)) {
				climbers[lane] = nil
			}
		}
	}
}

// matters leaves out a climb that failed, or that ran out of trials far below the highest peak.
func (s *search) matters(c *climber) bool {
	const far = 10
	return kernel.IsFinite(c.height) && (c.trials < c.mostTrials() || len(s.peaks) == 0 || c.height > s.peaks[0].height-far)
}

// differentiate finds the heights and the gradients at a point for each lane, by forward differences if it must.
func (s *search) differentiate(points []point, gradients []float64) {
	s.load(points)
	if s.Smooth {
		s.Density(s.table, s.heights, gradients)
	} else {
		s.Density(s.table, s.heights, nil)
	}
	for lane := range points {
		points[lane].height = s.heights[lane]
	}
	for i := 0; i < s.d && !s.Smooth; i++ {
		if s.whole[i] {
			continue
		}
		row := s.table[i*Lanes:][:Lanes]
		for lane, value := range row {
			row[lane] += 1e-7*min(s.scale[i], 1) + float64(1e-10*math.Abs(value))
		}
		s.Density(s.table, s.heights, nil)
		for lane, p := range points {
			gradients[i*Lanes+lane], row[lane] = (s.heights[lane]-p.height)/(row[lane]-p.free[i]), p.free[i]
		}
	}
}

func (c *climber) mostTrials() int { return 60 + 10*len(c.free) }

// settledGain is too little to go on for.
const settledGain = 0.004

// advance is told of its trial, and reports whether it has another.
func (c *climber) advance(trial point, gradient []float64) bool {
	// What was learnt a long way below says little of the top.
	const sufficient, nearTop, longWay = 1e-4, 2, 300
	c.trials++
	gain, promised := trial.height-c.height, c.step*c.slope
	if !kernel.IsFinite(trial.height) || !kernel.IsFinite(kernel.Dot(gradient, gradient)) || !(gain > sufficient*promised) {
		// The top of the parabola with that slope and that gain.
		shortening := promised / (2 * (promised - gain))
		if !(shortening > 0.1) {
			shortening = 0.1
		}
		c.step *= min(shortening, 0.5)
		return promised > settledGain/100 && c.trials < c.mostTrials()
	}
	if c.inverse == nil {
		c.forget(trial.height)
		gain = 1
	} else {
		c.learn(along(trial.free, -1, c.free), along(c.gradient, -1, gradient))
	}
	c.point, c.gradient = trial, gradient
	if c.aim(gain); c.slope < nearTop && c.height > c.base+longWay {
		c.forget(c.height)
		c.aim(1)
	}
	settled := max(settledGain, min((c.goal-c.height)/20, 1))
	return (c.slope > settled || gain > settled) && c.slope > 0 && c.trials < c.mostTrials()
}

// forget starts from the prior's widths, as BFGS mends a matrix that is too large far sooner than one that is too small.
func (c *climber) forget(height float64) {
	c.base, c.inverse = height, nil
	for i, scale := range c.scale {
		row := make([]float64, len(c.scale))
		if row[i] = scale * scale; c.known != nil {
			copy(row, c.known[i])
		}
		c.inverse = append(c.inverse, row)
	}
}

// learn is told of a step, and of the fall in the gradient along it.
func (c *climber) learn(step, fall []float64) {
	curvature := kernel.Dot(step, fall)
	if !(curvature > 0) {
		return
	}
	image := make([]float64, len(step))
	for i, row := range c.inverse {
		image[i] = kernel.Dot(row, fall)
	}
	stretch := 1 + kernel.Dot(fall, image)/curvature
	for i, row := range c.inverse {
		for j := range row {
			row[j] += (float64(stretch*step[i]*step[j]) - float64(image[i]*step[j]) - float64(step[i]*image[j])) / curvature
		}
	}
}

// aim chooses a step that promises a few times the last gain at most, so that a narrow hill is not left behind.
func (c *climber) aim(gain float64) {
	const growth, reach = 6, 2
	for i, row := range c.inverse {
		c.direction[i] = kernel.Dot(row, c.gradient)
	}
	c.slope = kernel.Dot(c.direction, c.gradient)
	c.step = min(1, growth*gain/c.slope)
	for i, scale := range c.scale {
		if scale > 0 {
			c.step = min(c.step, reach*scale/math.Abs(c.direction[i]))
		}
	}
}
