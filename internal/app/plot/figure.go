// Package plot draws figures with gonum/plot, as SVG that can stand in a file
// or inline in a page.
package plot

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is a grid of panels under one legend. Lines with the same name look
// the same in all of them.
type Figure struct {
	// Description is for screen readers and tooltips; it is not drawn.
	Description string
	// Rows are all of one length.
	Rows [][]Panel
	// Width and RowHeight are in pixels, and have defaults.
	Width, RowHeight float64
}

const (
	defaultWidth, defaultRowHeight = 840, 200
	legendHeight                   = 28
	gap                            = 16
)

// SVG returns one svg element that shrinks to fit its page. It has no ids, style
// sheets or scripts, so a page can hold many.
func (f Figure) SVG() []byte {
	width, rowHeight := vg.Length(cmp.Or(f.Width, defaultWidth)), vg.Length(cmp.Or(f.RowHeight, defaultRowHeight))
	names := f.names()
	height, top := rowHeight*vg.Length(len(f.Rows)), vg.Length(gap/2)
	if len(names) > 0 {
		top += legendHeight
	}
	svg := vgsvg.New(width, height+top)
	canvas := draw.New(svg)
	drawLegend(canvas, names)
	plots := make([][]*plot.Plot, len(f.Rows))
	for r, row := range f.Rows {
		for _, panel := range row {
			plots[r] = append(plots[r], panel.plot(names))
		}
	}
	if len(plots) > 0 {
		tiles := draw.Tiles{Rows: len(plots), Cols: len(plots[0]), PadX: gap, PadY: gap, PadTop: top, PadBottom: gap / 2, PadLeft: gap / 2, PadRight: gap}
		for r, row := range plot.Align(plots, tiles, canvas) {
			for c, cell := range row {
				plots[r][c].Draw(cell)
				f.Rows[r][c].drawTitle(plots[r][c].DataCanvas(cell))
			}
		}
	}
	return f.inline(svg)
}

func (f Figure) names() (names []string) {
	for _, panel := range slices.Concat(f.Rows...) {
		for _, line := range panel.Lines {
			if line.Name != "" && !slices.Contains(names, line.Name) {
				names = append(names, line.Name)
			}
		}
	}
	return names
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// drawLegend centres one row of samples and names at the top.
func drawLegend(canvas draw.Canvas, names []string) {
	const sample, space = 30, 6
	style := textStyle(titleSize)
	style.YAlign = text.YCenter
	x, y := canvas.Center().X+gap/2, canvas.Max.Y-legendHeight/2
	for _, name := range names {
		x -= (sample + space + style.Width(name) + gap) / 2
	}
	for k, name := range names {
		canvas.StrokeLine2(lineStyle(k), x, y, x+sample, y)
		canvas.FillText(style, vg.Point{X: x + sample + space, Y: y}, name)
		x += sample + space + style.Width(name) + gap
	}
}

// inline replaces the document's head, and names the font once, with fallbacks
// of the same widths.
func (f Figure) inline(svg *vgsvg.Canvas) []byte {
	var document bytes.Buffer
	_, _ = svg.WriteTo(&document) // a buffer does not fail
	_, root, _ := bytes.Cut(document.Bytes(), []byte("<svg"))
	_, body, _ := bytes.Cut(root, []byte(">"))
	body = regexp.MustCompile(`style="font-family:[^"]*?font-size`).ReplaceAll(body, []byte(`style="font-size`))
	width, height := svg.Size()
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]g" height="%[2]g" viewBox="0 0 %[1]g %[2]g" `+
		`font-family="Liberation Sans, Arial, Helvetica, sans-serif" stroke-linecap="round" stroke-linejoin="round" style="max-width:100%%;height:auto">`+"\n"+
		`<title>%s</title>`+"\n"+`<rect width="%[1]g" height="%[2]g" fill="white"/>%[4]s`, width, height, html.EscapeString(f.Description), body)
}
