package plot

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// A Panel is one pair of axes.
type Panel struct {
	Title string
	X, Y  Axis
	Lines []Line
	// Marks are drawn in order, under the lines.
	Marks []Mark
}

// An Axis covers the panel's lines and marks.
type Axis struct {
	Label string
	// Include are further values to cover, such as zero.
	Include []float64
	// Ticks, if set, replace the automatic ones.
	Ticks []float64
	// Names, if set, label the Ticks.
	Names []string
	// Bare leaves the ticks out, where the scale means nothing.
	Bare bool
	// Whole keeps the automatic ticks to whole numbers.
	Whole bool
	// Log needs Ticks, and positive values.
	Log bool
}

// A Line joins points, and breaks where one is not finite. A long one is drawn
// from the means of neighbouring points.
type Line struct {
	// Name, if set, goes in the legend.
	Name string
	X, Y []float64
}

// A placedPanel knows where its values fall. Its margin begins at left.
type placedPanel struct {
	Panel
	x, y scale
	left float64
}

func (p Panel) scaled() placedPanel {
	var xs, ys []float64
	for _, mark := range p.Marks {
		left, right, bottom, top := mark.bounds()
		xs, ys = append(xs, left, right), append(ys, bottom, top)
	}
	for _, line := range p.Lines {
		for _, at := range slices.Concat(line.pieces()...) {
			xs, ys = append(xs, at.x), append(ys, at.y)
		}
	}
	return placedPanel{Panel: p, x: p.X.scale(xs), y: p.Y.scale(ys)}
}

func (p placedPanel) draw(c *canvas, names []string) {
	const tick = 4
	// The axes stand a little apart from the data.
	left, bottom, middle := p.x.from-tick, p.y.from+tick, (p.x.from+p.x.to)/2
	axes, grid := path{}.through(point{left, p.y.to}, point{left, bottom}, point{p.x.to, bottom}), path{}
	for k, value := range p.x.ticks {
		x := p.x.place(value)
		axes = axes.through(point{x, bottom}, point{x, bottom + tick})
		c.centred(p.x.labels[k], tickSize, point{x, p.y.from + lineHeight + 1})
	}
	for k, value := range p.y.ticks {
		y := p.y.place(value)
		axes, grid = axes.through(point{left - tick, y}, point{left, y}), grid.through(point{left, y}, point{p.x.to, y})
		c.text(p.y.labels[k], tickSize, "end", point{left - 1.5*tick, y + tickSize/3})
	}
	c.stroke(grid, "#d8d8d8", 0.5, solid)
	c.stroke(axes, "#888", 0.7, solid)
	c.centred(p.Title, titleSize, point{middle, p.y.to - lineHeight/3})
	c.centred(p.X.Label, labelSize, point{middle, p.y.from + 2*lineHeight})
	if p.Y.Label != "" {
		c.printf(`<g transform="rotate(-90)">`)
		c.text(p.Y.Label, labelSize, "middle", point{-(p.y.from + p.y.to) / 2, p.left + lineHeight})
		c.printf(`</g>`)
	}
	for _, mark := range p.Marks {
		mark.draw(c, p.x, p.y)
	}
	for _, line := range p.Lines {
		var drawn path
		for _, piece := range line.pieces() {
			for k, at := range piece {
				piece[k] = point{p.x.place(at.x), p.y.place(at.y)}
			}
			drawn = drawn.through(piece...)
		}
		c.strokeLine(drawn, max(slices.Index(names, line.Name), 0))
	}
}

// pieces returns the unbroken parts of a line, with about 500 points in all.
func (l Line) pieces() (pieces [][]point) {
	const mostPoints = 500
	return unbroken(len(l.X), (len(l.X)+mostPoints-1)/mostPoints, func(from, to int) (point, bool) {
		at := point{stat.Mean(l.X[from:to], nil), stat.Mean(l.Y[from:to], nil)}
		return at, drawable(at.x) && drawable(at.y)
	})
}

// unbroken sums up count values in blocks of stride, and splits the result wherever a block has nothing to show.
func unbroken[T any](count, stride int, block func(from, to int) (T, bool)) (pieces [][]T) {
	broken := true
	for from := 0; from < count; from += stride {
		value, ok := block(from, min(from+stride, count))
		if ok && broken {
			pieces = append(pieces, nil)
		}
		if ok {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], value)
		}
		broken = !ok
	}
	return pieces
}

// drawable leaves out NaN, and values that would make the length of an axis infinite.
func drawable(value float64) bool { return math.Abs(value) <= 1e305 }

// A scale maps the values from low to high onto the pixels from from to to.
type scale struct {
	low, high, from, to float64
	log                 bool
	ticks               []float64
	labels              []string
}

func (s scale) place(value float64) float64 {
	if s.log {
		s.low, s.high, value = math.Log(s.low), math.Log(s.high), math.Log(value)
	}
	return s.from + (value-s.low)/(s.high-s.low)*(s.to-s.from)
}

func (s scale) widestLabel() (width float64) {
	for _, label := range s.labels {
		width = max(width, textWidth(label, tickSize))
	}
	return width
}

// scale covers the values, and has yet to be given its pixels.
func (a Axis) scale(values []float64) scale {
	s := scale{low: 0, high: 1, log: a.Log, ticks: a.Ticks}
	values = slices.DeleteFunc(slices.Concat(values, a.Include, a.Ticks), func(value float64) bool { return !drawable(value) })
	if len(values) > 0 {
		s.low, s.high = slices.Min(values), slices.Max(values)
	}
	// A range that is lost in rounding has no ticks to choose from.
	if size := max(math.Abs(s.low), math.Abs(s.high)); s.high-s.low <= max(1e-12*size, 1e-300) {
		margin := cmp.Or(math.Round(size), 1) / 2
		s.low, s.high = s.low-margin, s.high+margin
	}
	if s.ticks == nil && !a.Bare {
		fractional := func(tick float64) bool { return a.Whole && math.Abs(tick-math.Round(tick)) > 1e-9 }
		s.ticks = slices.DeleteFunc(RoundTicks(s.low, s.high), fractional)
	}
	s.labels = tickLabels(s.ticks)
	copy(s.labels, a.Names)
	return s
}

// RoundTicks returns up to seven multiples of 1, 2 or 5 times a power of ten.
func RoundTicks(low, high float64) (ticks []float64) {
	const mostIntervals, slack = 6, 1e-9
	least := high/mostIntervals - low/mostIntervals
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return step >= least*(1-slack) })]
	for k := int(math.Ceil(low/step - slack)); float64(k) <= high/step+slack; k++ {
		ticks = append(ticks, min(max(float64(k)*step, low), high))
	}
	return ticks
}

// tickLabels gives all ticks the fewest decimals that any needs, or an exponent
// where that would be long.
func tickLabels(values []float64) (labels []string) {
	const digits, mostDecimals, largest = 14, 5, 1e7
	decimals, size := 0, 0.
	for _, value := range values {
		// Fewer digits than a float has hide the rounding of a product such as 3 * 0.1.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
		_, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		decimals, size = max(decimals, len(fraction)), max(size, math.Abs(value))
	}
	for _, value := range values {
		label := strconv.FormatFloat(value, 'f', decimals, 64)
		if decimals > mostDecimals || size >= largest {
			label = strconv.FormatFloat(value, 'g', digits, 64)
		}
		labels = append(labels, label)
	}
	return labels
}
