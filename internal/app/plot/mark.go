package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Mark draws values at evenly spaced places. Where they are more than the
// panel has room for, neighbours are drawn by their lowest and highest, so no
// outlier is lost. A value that is not finite leaves a gap.
type Mark struct {
	Shape Shape
	Ink   Ink
	// Value k lies at From + k*Step.
	From, Step float64
	// Low is the lower edge of a Band.
	Y, Low []float64
}

// A Shape is a way to draw values.
type Shape int

const (
	Curve Shape = iota
	// Thread is a thin curve in less detail, for one among many.
	Thread
	Dots
	Band
	// Bars stand on zero, and are a Step wide.
	Bars
)

// An Ink is a colour. The first seven are those of lines.
type Ink int

const (
	Blue Ink = iota
	Orange
	Green
	Red
	Pink
	Black
	Sky
	Grey
)

func (i Ink) colour(opacity float64) color.Color {
	c := color.RGBA{0x77, 0x77, 0x77, 0xff}
	if i < Grey {
		c = colours[i]
	}
	// Blended with white by hand, as the SVG writer darkens translucent colours.
	blend := func(channel uint8) uint8 { return 255 - uint8(opacity*float64(255-channel)) }
	return color.RGBA{blend(c.R), blend(c.G), blend(c.B), 0xff}
}

// An extent is the range of a stretch of values, with where each end lies.
type extent struct {
	low, high     float64
	lowAt, highAt int
}

func (e extent) empty() bool { return e.low > e.high }

// extentOf covers the mark's values from from to to-1.
func (m Mark) extentOf(from, to int) extent {
	e, lows := extent{low: math.Inf(1), high: math.Inf(-1)}, m.Y
	if m.Shape == Band {
		lows = m.Low
	}
	for k := from; k < to; k++ {
		low, high := lows[k], m.Y[k]
		if !(low >= -largestDrawn && high <= largestDrawn) {
			continue
		}
		if low < e.low {
			e.low, e.lowAt = low, k
		}
		if high > e.high {
			e.high, e.highAt = high, k
		}
	}
	return e
}

// largestDrawn keeps the length of an axis finite.
const largestDrawn = 1e305

// DataRange implements plot.DataRanger.
func (m Mark) DataRange() (left, right, bottom, top float64) {
	e := m.extentOf(0, len(m.Y))
	left, right = m.From, m.From+m.Step*float64(max(len(m.Y)-1, 0))
	if m.Shape == Bars {
		return left - m.Step/2, right + m.Step/2, min(e.low, 0), max(e.high, 0)
	}
	return left, right, e.low, e.high
}

// Plot implements plot.Plotter.
func (m Mark) Plot(canvas draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&canvas)
	// Half pixels are fine enough, and are short to write.
	snap := func(length vg.Length) vg.Length { return vg.Length(math.Round(2*float64(length)) / 2) }
	at := func(k, y float64) vg.Point { return vg.Point{X: snap(toX(m.From + k*m.Step)), Y: snap(toY(y))} }
	pixels := 2.
	if m.Shape == Thread {
		pixels = 5
	}
	room := max(int(float64(toX(m.From+m.Step*float64(len(m.Y)))-toX(m.From))/pixels), 1)
	stride := (len(m.Y) + room - 1) / room
	canvas.SetLineDash(nil, 0)
	switch m.Shape {
	case Band:
		canvas.SetColor(m.Ink.colour(0.25))
		canvas.Fill(m.band(stride, at))
	case Bars:
		canvas.SetColor(m.Ink.colour(0.55))
		canvas.Fill(m.bars(at))
	case Dots:
		m.stroke(canvas, max(4-float64(len(m.Y))/float64(room), 1.8), m.dots(stride, at))
	case Thread:
		m.stroke(canvas, 0.7, m.curve(stride, at))
	default:
		m.stroke(canvas, 1.4, m.curve(stride, at))
	}
}

func (m Mark) stroke(canvas draw.Canvas, width float64, path vg.Path) {
	canvas.SetLineStyle(draw.LineStyle{Color: m.Ink.colour(1), Width: vg.Length(width)})
	canvas.Stroke(path)
}

// A placer finds the point of a value with index k.
type placer func(k, y float64) vg.Point

// runs divides the values into stretches of stride, and those into runs without a gap.
func (m Mark) runs(stride int) (runs [][]extent) {
	broken := true
	for from := 0; from < len(m.Y); from += stride {
		e := m.extentOf(from, min(from+stride, len(m.Y)))
		if !e.empty() {
			if broken {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], e)
		}
		broken = e.empty()
	}
	return runs
}

func (m Mark) curve(stride int, at placer) (path vg.Path) {
	for _, run := range m.runs(stride) {
		for k, e := range run {
			first, last := min(e.lowAt, e.highAt), max(e.lowAt, e.highAt)
			if k == 0 {
				path.Move(at(float64(first), m.Y[first]))
			}
			path.Line(at(float64(first), m.Y[first]))
			if last != first {
				path.Line(at(float64(last), m.Y[last]))
			}
		}
	}
	return path
}

// dots are lines of no length with round ends. A few thousand are all drawn;
// of more, a stroke joins the extremes of each stretch.
func (m Mark) dots(stride int, at placer) (path vg.Path) {
	const mostPerColumn = 6
	if stride <= mostPerColumn {
		stride = 1
	}
	for _, run := range m.runs(stride) {
		for _, e := range run {
			middle := float64(min(e.lowAt/stride*stride+stride/2, len(m.Y)-1))
			path.Move(at(middle, e.low))
			if stride > 1 {
				path.Line(at(middle, e.high))
			} else {
				path.Close()
			}
		}
	}
	return path
}

func (m Mark) band(stride int, at placer) (path vg.Path) {
	for _, run := range m.runs(stride) {
		if len(run) == 1 { // which has no width of its own
			const half = 0.1
			k := float64(run[0].lowAt)
			addBox(&path, at(k-half*float64(stride), run[0].low), at(k+half*float64(stride), run[0].high))
			continue
		}
		path.Move(at(float64(run[0].lowAt), run[0].low))
		for _, e := range run {
			path.Line(at(float64(e.highAt), e.high))
		}
		for k := len(run) - 1; k > 0; k-- {
			path.Line(at(float64(run[k].lowAt), run[k].low))
		}
		path.Close()
	}
	return path
}

func (m Mark) bars(at placer) (path vg.Path) {
	const half = 0.46
	for k, y := range m.Y {
		if y != 0 && math.Abs(y) <= largestDrawn {
			addBox(&path, at(float64(k)-half, 0), at(float64(k)+half, y))
		}
	}
	return path
}

func addBox(path *vg.Path, corner, opposite vg.Point) {
	*path = append(*path, vg.Rectangle{Min: corner, Max: opposite}.Path()...)
}
