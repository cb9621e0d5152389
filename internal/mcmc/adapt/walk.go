// Package adapt holds Metropolis proposals that learn their shape in warm-up.
// Each group of eight chains pools what it learns, and shares nothing with
// another group. Tables have a row of lanes for each parameter, on the free scale.
package adapt

import (
	"encoding/gob"
	"errors"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// Options describe a Walk.
type Options struct {
	// Dimension is the number of parameters, which move together.
	Dimension int
	// Lanes is 1, 8 or 16.
	Lanes int
	// Steps is the number of times that Learn will be called.
	Steps int
	// Target is the acceptance rate to aim for. The default suits an exact density.
	Target float64
}

// A Walk is a symmetric normal proposal for a block of parameters. Warm-up first
// moves one parameter at a time, to find each one's scale however far off it is.
// Then it learns the covariance in growing windows, and last only the step size.
type Walk struct {
	Options
	// width is the number of lanes in a group.
	width    int
	schedule schedule
	groups   []group
	scratch  scratch
}

// A group is all that some chains have learnt. Its fields are exported for gob.
type group struct {
	Step int
	// Factor is the lower Cholesky factor of the covariance, row by row.
	Factor []float64
	// Centre is the mean that goes with it, and Moves the number of accepted
	// proposals behind both.
	Centre []float64
	Moves  float64
	Size   tuner
	Axes   []tuner
	Window window
}

// NewWalk returns a walk with small steps, which knows nothing yet.
func NewWalk(options Options) *Walk {
	d := options.Dimension
	if options.Target == 0 {
		options.Target = 0.234 + 0.206/float64(max(d, 1))
	}
	w := &Walk{Options: options, width: min(options.Lanes, kernel.Width), schedule: newSchedule(d, options.Steps), scratch: newScratch(d)}
	w.groups = make([]group, options.Lanes/w.width)
	for k := range w.groups {
		g := &w.groups[k]
		*g = group{Factor: make([]float64, d*d), Centre: make([]float64, d), Axes: make([]tuner, d), Window: newWindow(d, w.width)}
		g.Size.Value = idealSize(d)
		for i := range d {
			const firstGuess = 0.1
			g.setAxis(i, firstGuess)
		}
	}
	return w
}

// Guess replaces the first guess of each parameter's standard deviation, before
// any Learn. It reads the first lane of each group, and ignores zeros.
func (w *Walk) Guess(deviations []float64) {
	for k := range w.groups {
		for i := range w.Dimension {
			if deviation := deviations[i*w.Lanes+k*w.width]; deviation > 0 {
				w.groups[k].setAxis(i, deviation)
			}
		}
	}
}

func (g *group) setAxis(i int, deviation float64) {
	g.Axes[i].Value, g.Factor[i*len(g.Axes)+i] = deviation, deviation
}

// Propose writes to proposed a step from free.
func (w *Walk) Propose(proposed, free []float64, rng *random.Stream) {
	copy(proposed, free)
	d := w.Dimension
	noise := rng.Normals(d * w.Lanes)
	for k := range w.groups {
		g, first := &w.groups[k], k*w.width
		for i := range w.Dimension {
			out := proposed[i*w.Lanes+first:][:w.width]
			if g.Step >= w.schedule.axesEnd {
				for j, entry := range g.Factor[i*d:][:i+1] {
					addScaled(out, g.Size.Value*entry, noise[j*w.Lanes+first:])
				}
			} else if i == g.Step%d {
				addScaled(out, idealSize(1)*g.Axes[i].Value, noise[first:])
			}
		}
	}
}

func addScaled(out []float64, factor float64, values []float64) {
	for k, value := range values[:len(out)] {
		out[k] += float64(factor * value)
	}
}

// Learn is told, after each proposal of warm-up, where the chains now are and
// the log Metropolis ratio that each had. NaN counts as a rejection. After
// Steps calls it does nothing.
func (w *Walk) Learn(free, logRatios []float64) {
	d := w.Dimension
	for k := range w.groups {
		g, first := &w.groups[k], k*w.width
		if g.Step >= w.Steps || d == 0 {
			continue
		}
		rate := Acceptance(logRatios[first:][:w.width])
		if i := g.Step % d; g.Step < w.schedule.axesEnd {
			// One parameter alone is best accepted more often than a block.
			g.Axes[i].update(rate, min(w.Target*1.5, max(w.Target, 0.44)), w.width)
			g.setAxis(i, g.Axes[i].Value)
		} else {
			g.Size.update(rate, w.Target, w.width)
			w.observe(g, free, first)
		}
		if g.Step++; w.schedule.endsWindow(g.Step) {
			g.refit(&w.scratch)
		}
	}
}

func (w *Walk) observe(g *group, free []float64, first int) {
	for lane := range g.Window.Lanes {
		g.Window.Lanes[lane].add(bylane.Append(w.scratch.point[:0], free, first+lane, w.Lanes))
	}
}

// Acceptance returns the mean probability of accepting proposals with those log ratios.
func Acceptance(logRatios []float64) (mean float64) {
	for _, logRatio := range logRatios {
		if logRatio >= 0 {
			mean++
		} else if logRatio < 0 {
			mean += kernel.Exp(logRatio)
		}
	}
	return mean / float64(len(logRatios))
}

// Save writes what one group has learnt: 0, or 1 for lanes 8 to 15.
func (w *Walk) Save(group int, to *gob.Encoder) error { return to.Encode(w.groups[group]) }

// Load reads what Save wrote.
func (w *Walk) Load(index int, from *gob.Decoder) error {
	var g group
	if err := from.Decode(&g); err != nil {
		return err
	}
	d := w.Dimension
	if g.Step < 0 || len(g.Factor) != d*d || len(g.Centre) != d || len(g.Axes) != d || !g.Window.fits(d, w.width) {
		return errors.New("the saved proposal is for other parameters")
	}
	w.groups[index] = g
	return nil
}
