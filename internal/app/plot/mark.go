package plot

import (
	"math"
	"slices"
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

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
var colours = [...]string{
	Blue: "#0072b2", Orange: "#e69f00", Green: "#009e73", Red: "#d55e00", Pink: "#cc79a7", Black: "#000", Sky: "#56b4e9", Grey: "#777",
}

// An extent is the range of a block of values, with where each end lies.
type extent struct {
	low, high     float64
	lowAt, highAt int
}

// extentOf covers the mark's values from from to to-1, if any can be drawn.
func (m Mark) extentOf(from, to int) (e extent, ok bool) {
	e, lows := extent{low: math.Inf(1), high: math.Inf(-1)}, m.Y
	if m.Shape == Band {
		lows = m.Low
	}
	for k := from; k < to; k++ {
		low, high := lows[k], m.Y[k]
		if !drawable(low) || !drawable(high) {
			continue
		}
		if low < e.low {
			e.low, e.lowAt = low, k
		}
		if high > e.high {
			e.high, e.highAt = high, k
		}
	}
	return e, e.low <= e.high
}

func (m Mark) bounds() (left, right, bottom, top float64) {
	e, _ := m.extentOf(0, len(m.Y))
	left, right = m.From, m.From+m.Step*float64(max(len(m.Y)-1, 0))
	if m.Shape == Bars {
		return left - m.Step/2, right + m.Step/2, min(e.low, 0), max(e.high, 0)
	}
	return left, right, e.low, e.high
}

// A placer finds the point of a value with index k.
type placer func(k, y float64) point

func (m Mark) draw(c *canvas, x, y scale) {
	at := func(k, value float64) point { return point{x.place(m.From + k*m.Step), y.place(value)} }
	pixelsPerBlock := 2.
	if m.Shape == Thread {
		pixelsPerBlock = 5
	}
	room := max(int((at(float64(len(m.Y)), 0).x-at(0, 0).x)/pixelsPerBlock), 1)
	stride, colour := (len(m.Y)+room-1)/room, colours[m.Ink]
	switch m.Shape {
	case Band:
		c.fill(m.band(stride, at), colour, 0.25)
	case Bars:
		c.fill(m.bars(at), colour, 0.55)
	case Dots:
		c.stroke(m.dots(stride, at), colour, max(4-float64(len(m.Y))/float64(room), 1.8), solid)
	case Thread:
		c.stroke(m.curve(stride, at), colour, 0.7, solid)
	default:
		c.stroke(m.curve(stride, at), colour, 1.4, solid)
	}
}

func (m Mark) curve(stride int, at placer) (p path) {
	for _, piece := range unbroken(len(m.Y), stride, m.extentOf) {
		var points []point
		for _, e := range piece {
			first, last := min(e.lowAt, e.highAt), max(e.lowAt, e.highAt)
			points = append(points, at(float64(first), m.Y[first]), at(float64(last), m.Y[last]))
		}
		p = p.through(slices.Compact(points)...)
	}
	return p
}

// dots draws all of a few thousand values. Of more, a stroke joins the extremes of each block.
func (m Mark) dots(stride int, at placer) (p path) {
	const mostPerColumn = 6
	if stride <= mostPerColumn {
		stride = 1
	}
	for _, e := range slices.Concat(unbroken(len(m.Y), stride, m.extentOf)...) {
		middle := float64(min(e.lowAt/stride*stride+stride/2, len(m.Y)-1))
		p = p.through(slices.Compact([]point{at(middle, e.low), at(middle, e.high)})...)
	}
	return p
}

func (m Mark) band(stride int, at placer) (p path) {
	for _, piece := range unbroken(len(m.Y), stride, m.extentOf) {
		if len(piece) == 1 { // which has no width of its own
			k, half := float64(piece[0].lowAt), 0.1*float64(stride)
			p = p.box(at(k-half, piece[0].low), at(k+half, piece[0].high))
			continue
		}
		var points []point
		for _, e := range piece {
			points = append(points, at(float64(e.highAt), e.high))
		}
		for _, e := range slices.Backward(piece) {
			points = append(points, at(float64(e.lowAt), e.low))
		}
		p = p.through(points...)
	}
	return p
}

func (m Mark) bars(at placer) (p path) {
	const half = 0.46
	for k, y := range m.Y {
		if y != 0 && drawable(y) {
			p = p.box(at(float64(k)-half, 0), at(float64(k)+half, y))
		}
	}
	return p
}
