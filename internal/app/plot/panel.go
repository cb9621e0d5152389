package plot

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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

const (
	titleSize, labelSize, tickSize = 13, 12, 11
	titlePadding                   = 6
	mostPoints                     = 500
)

var (
	ink, axisGrey, gridGrey = color.Gray{0x22}, color.Gray{0x88}, color.Gray{0xd8}
	// The colours are Okabe and Ito's, which the colour-blind can tell apart.
	colours = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {213, 94, 0, 255}, {204, 121, 167, 255}, {0, 0, 0, 255}, {86, 180, 233, 255}}
)

// lineStyle dashes every other line, so that one that lies on another hides nothing.
func lineStyle(k int) draw.LineStyle {
	style := draw.LineStyle{Color: colours[k%len(colours)], Width: 1.6}
	if k%2 == 1 {
		style.Dashes = []vg.Length{5, 3}
	}
	return style
}

func (p Panel) plot(names []string) *plot.Plot {
	out := plot.New()
	out.BackgroundColor = nil
	// The title only takes up its room here; drawTitle centres it on the lines.
	out.Title.Text, out.Title.Padding = strings.Repeat(" ", min(len(p.Title), 1)), titlePadding
	out.Title.TextStyle = textStyle(titleSize)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, gridGrey
	out.Add(grid)
	for _, mark := range p.Marks {
		out.Add(mark)
	}
	for _, line := range p.Lines {
		style := lineStyle(max(slices.Index(names, line.Name), 0))
		for _, points := range line.stretches() {
			out.Add(&plotter.Line{XYs: points, LineStyle: style})
			if len(points) == 1 {
				out.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: style.Color, Radius: 2, Shape: draw.CircleGlyph{}}})
			}
		}
	}
	p.X.apply(&out.X)
	p.Y.apply(&out.Y)
	return out
}

func (p Panel) drawTitle(lines draw.Canvas) {
	style := textStyle(titleSize)
	style.XAlign, style.YAlign = draw.XCenter, draw.YBottom
	lines.FillText(style, vg.Point{X: lines.Center().X, Y: lines.Max.Y + titlePadding}, p.Title)
}

// stretches returns the unbroken parts of a line, with about mostPoints in all.
func (l Line) stretches() (stretches []plotter.XYs) {
	stride, broken := (len(l.X)+mostPoints-1)/mostPoints, true
	for from := 0; from < len(l.X); from += stride {
		to := min(from+stride, len(l.X))
		point := plotter.XY{X: stat.Mean(l.X[from:to], nil), Y: stat.Mean(l.Y[from:to], nil)}
		if plotter.CheckFloats(point.X, point.Y) != nil {
			broken = true
			continue
		}
		if broken {
			stretches, broken = append(stretches, nil), false
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], point)
	}
	return stretches
}

func (a Axis) apply(axis *plot.Axis) {
	for _, value := range slices.Concat(a.Include, a.Ticks) {
		if plotter.CheckFloats(value) == nil {
			axis.Min, axis.Max = min(axis.Min, value), max(axis.Max, value)
		}
	}
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 1
	}
	// A range that is lost in rounding has no ticks to choose from.
	if size := max(math.Abs(axis.Min), math.Abs(axis.Max)); axis.Max-axis.Min <= max(1e-12*size, 1e-300) {
		margin := cmp.Or(math.Round(size), 1) / 2
		axis.Min, axis.Max = axis.Min-margin, axis.Max+margin
	}
	values := a.Ticks
	if values == nil && !a.Bare {
		values = slices.DeleteFunc(RoundTicks(axis.Min, axis.Max), func(tick float64) bool { return a.Whole && math.Abs(tick-math.Round(tick)) > 1e-9 })
	}
	if a.Log {
		axis.Scale = plot.LogScale{}
	}
	ticks := labelled(values)
	for k, name := range a.Names {
		ticks[k].Label = name
	}
	axis.Label.Text, axis.Label.Padding, axis.Tick.Marker, axis.Tick.Length = a.Label, 4, ticks, 4
	axis.Label.TextStyle.Font, axis.Tick.Label.Font = textStyle(labelSize).Font, textStyle(tickSize).Font
	axis.Label.TextStyle.Color, axis.Tick.Label.Color = ink, ink
	axis.Color, axis.Tick.Color = axisGrey, axisGrey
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

// labelled gives all ticks the fewest decimals that any needs, or an exponent
// where that would be long.
func labelled(values []float64) (ticks plot.ConstantTicks) {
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
		ticks = append(ticks, plot.Tick{Value: value, Label: label})
	}
	return ticks
}
