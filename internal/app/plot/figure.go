// Package plot draws figures as SVG that can stand in a file or inline in a page.
package plot

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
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

// Sizes are in pixels.
const (
	defaultWidth, defaultRowHeight = 840, 200
	titleSize, labelSize, tickSize = 13, 12, 11
	legendHeight, lineHeight, gap  = 28, 18, 16
)

// SVG returns one svg element that shrinks to fit its page. It has no ids, style
// sheets or scripts, so a page can hold many.
func (f Figure) SVG() []byte {
	names, top := f.names(), float64(gap/2)
	if len(names) > 0 {
		top += legendHeight
	}
	c := &canvas{width: cmp.Or(f.Width, defaultWidth)}
	height := top + cmp.Or(f.RowHeight, defaultRowHeight)*float64(len(f.Rows))
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]g" height="%[2]g" viewBox="0 0 %[1]g %[2]g" `+
		`font-family="Liberation Sans, Arial, Helvetica, sans-serif" fill="#222" stroke-linecap="round" stroke-linejoin="round" `+
		`style="max-width:100%%;height:auto"><title>%[3]s</title><rect width="%[1]g" height="%[2]g" fill="white"/>`,
		c.width, height, html.EscapeString(f.Description))
	c.legend(names)
	for _, p := range f.place(c.width, top, height) {
		p.draw(c, names)
	}
	c.printf("</svg>")
	return c.svg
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

// place gives every panel the same room for its data, within margins that suit all of its row and its column.
func (f Figure) place(width, top, bottom float64) (placed []placedPanel) {
	if len(f.Rows) == 0 {
		return nil
	}
	rows, columns := len(f.Rows), len(f.Rows[0])
	above, below, before := make([]float64, rows), make([]float64, rows), make([]float64, columns)
	for k, panel := range slices.Concat(f.Rows...) {
		p, r, c := panel.scaled(), k/columns, k%columns
		above[r] = max(above[r], roomFor(p.Title))
		below[r] = max(below[r], lineHeight+roomFor(p.X.Label)+gap)
		before[c] = max(before[c], gap+roomFor(p.Y.Label)+p.y.widestLabel())
		placed = append(placed, p)
	}
	dataWidth := (width - floats.Sum(before) - gap*float64(columns)) / float64(columns)
	dataHeight := (bottom + gap/2 - top - floats.Sum(above) - floats.Sum(below)) / float64(rows)
	for k := range placed {
		p, r, c := &placed[k], k/columns, k%columns
		p.x.from = floats.Sum(before[:c+1]) + (dataWidth+gap)*float64(c)
		p.y.to = top + floats.Sum(above[:r+1]) + floats.Sum(below[:r]) + dataHeight*float64(r)
		p.x.to, p.y.from, p.left = p.x.from+dataWidth, p.y.to+dataHeight, p.x.from-before[c]
	}
	return placed
}

func roomFor(line string) float64 { return lineHeight * float64(min(len(line), 1)) }

// textWidth takes every character to be as wide as a digit of the font.
func textWidth(text string, size float64) float64 {
	return 0.56 * size * float64(utf8.RuneCountInString(text))
}

// A canvas is an SVG document so far. Its y runs downwards.
type canvas struct {
	svg   []byte
	width float64
}

func (c *canvas) printf(format string, args ...any) { c.svg = fmt.Appendf(c.svg, format+"\n", args...) }

// text writes one line, with its start, middle or end at a point of its baseline.
func (c *canvas) text(text string, size float64, anchor string, at point) {
	if text != "" {
		c.printf(`<text x="%.1f" y="%.1f" font-size="%g" text-anchor="%s">%s</text>`, at.x, at.y, size, anchor, html.EscapeString(text))
	}
}

// centred moves a text as far from its point as keeps it on the canvas.
func (c *canvas) centred(text string, size float64, at point) {
	half := textWidth(text, size) / 2
	c.text(text, size, "middle", point{max(min(at.x, c.width-half), half), at.y})
}

func (c *canvas) stroke(p path, colour string, width float64, dashes string) {
	if len(p) > 0 {
		c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="%.2g" stroke-dasharray="%s"/>`, p, colour, width, dashes)
	}
}

func (c *canvas) fill(p path, colour string, opacity float64) {
	c.printf(`<path d="%s" fill="%s" fill-opacity="%g"/>`, p, colour, opacity)
}

// strokeLine dashes every other one of the legend's lines, so that one that lies on another hides nothing.
func (c *canvas) strokeLine(p path, k int) {
	c.stroke(p, colours[k%int(Grey)], 1.6, []string{solid, "5 3"}[k%2])
}

const solid = "none"

// legend centres one row of samples and names at the top.
func (c *canvas) legend(names []string) {
	const sample, space, y = 30, 6, legendHeight / 2
	x := c.width/2 + gap/2
	for _, name := range names {
		x -= (sample + space + textWidth(name, titleSize) + gap) / 2
	}
	for k, name := range names {
		c.strokeLine(path{}.through(point{x, y}, point{x + sample, y}), k)
		c.text(name, titleSize, "start", point{x + sample + space, y + titleSize/3})
		x += sample + space + textWidth(name, titleSize) + gap
	}
}

type point struct{ x, y float64 }

// A path is the d attribute of an SVG path.
type path []byte

// through adds a line through some points. One point is a line of no length, whose round ends make a dot.
func (p path) through(points ...point) path {
	command := 'M'
	for _, at := range points {
		p, command = fmt.Appendf(p, "%c%.1f %.1f", command, at.x, at.y), 'L'
	}
	if len(points) == 1 {
		p = append(p, 'Z')
	}
	return p
}

func (p path) box(corner, opposite point) path {
	return p.through(corner, point{corner.x, opposite.y}, opposite, point{opposite.x, corner.y})
}
