package report

import (
	"html/template"
	"math"
	"sort"
	"strconv"
	"unicode/utf8"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
)

// A stack is panels above one another. It is drawn for a wide and for a narrow
// screen, since text that is scaled to fit the latter cannot be read.
type stack struct{ Wide, Narrow template.HTML }

// A tile is a small panel, of which the page puts several in a row.
type tile struct {
	Title, Note string
	Figure      template.HTML
}

// Sizes are in pixels, but for the lengths of texts.
const (
	wide, narrow, tileWidth         = 920, 350, 296
	tall, short, tileHeight         = 210, 140, 140
	mostTitleRunes, mostTickRunes   = 40, 20
	axisRoom, runeWidth, tickMargin = 70, 6, 40
)

func svg(figure plot.Figure) template.HTML {
	return template.HTML(figure.SVG()) // package plot escapes all text
}

func newTile(title, note string, panel plot.Panel) tile {
	title = label(title, mostNameRunes)
	figure := plot.Figure{Description: title, Rows: [][]plot.Panel{{panel}}, Width: tileWidth, RowHeight: tileHeight}
	return tile{title, note, svg(figure)}
}

// addStack draws panels over the same steps, which count from 1.
func (s *section) addStack(times runfolder.Times, steps int, height float64, panels []plot.Panel) {
	if len(panels) == 0 {
		return
	}
	draw := func(width float64) template.HTML {
		figure := plot.Figure{Description: s.Title, Width: width, RowHeight: height}
		axis := timeAxis(times, steps, width)
		for k, panel := range panels {
			panel.Title, panel.X = label(panel.Title, mostTitleRunes), axis
			if k < len(panels)-1 {
				panel.X.Label = ""
			}
			figure.Rows = append(figure.Rows, []plot.Panel{panel})
		}
		return svg(figure)
	}
	s.Stacks = append(s.Stacks, stack{draw(wide), draw(narrow)})
}

func overTime(shape plot.Shape, ink plot.Ink, values []float64) plot.Mark {
	return plot.Mark{Shape: shape, Ink: ink, From: 1, Step: 1, Y: values}
}

func bandOverTime(low, high []float64) plot.Mark {
	return plot.Mark{Shape: plot.Band, From: 1, Step: 1, Low: low, Y: high}
}

// banded is a line in a band.
func banded(low, middle, high []float64) []plot.Mark {
	return []plot.Mark{bandOverTime(low, high), overTime(plot.Curve, plot.Blue, middle)}
}

// level is a line at a limit, across that many steps.
func level(value float64, steps int) plot.Mark {
	return plot.Mark{Ink: plot.Red, From: 1, Step: float64(steps - 1), Y: []float64{value, value}}
}

// timeAxis names as many steps as there is room for: by round dates, or else by their labels.
func timeAxis(times runfolder.Times, steps int, width float64) plot.Axis {
	axis := plot.Axis{Label: label(times.Name, mostTitleRunes), Include: []float64{0.5, float64(steps) + 0.5}, Ticks: []float64{}}
	if times.Groups != nil {
		return groupAxis(axis, times, steps, width)
	}
	if axis.Label == "" {
		axis.Label = "t"
	}
	if len(times.Days) >= steps {
		if places, names := dateTicks(times.Days[:steps], int(width-axisRoom)); len(places) > 1 {
			for _, t := range places {
				axis.Ticks = append(axis.Ticks, float64(t+1))
			}
			axis.Names = names
			return axis
		}
	}
	name := func(t int) string {
		if times.Labels == nil {
			return strconv.Itoa(times.First + t + 1)
		}
		return label(times.Labels[t], mostTickRunes)
	}
	widest := max(utf8.RuneCountInString(name(0)), utf8.RuneCountInString(name(steps-1)))
	room := max(int(width-axisRoom)/(widest*runeWidth+tickMargin), 2)
	places := roundPlaces(name, steps)
	if len(places) < 2 {
		places = evenPlaces(steps, min(room, 7))
	}
	for k := 0; k < len(places); k += (len(places) + room - 1) / room {
		axis.Ticks, axis.Names = append(axis.Ticks, float64(places[k]+1)), append(axis.Names, name(places[k]))
	}
	return axis
}

// groupAxis names a panel's groups where they begin, as far as there is room.
func groupAxis(axis plot.Axis, times runfolder.Times, steps int, width float64) plot.Axis {
	axis.Label = label(times.GroupName, mostTitleRunes)
	perStep, free := (width-axisRoom)/float64(steps), math.Inf(-1)
	for _, group := range times.Groups {
		name := label(group.Name, mostTickRunes)
		at, half := perStep*float64(group.From), float64(utf8.RuneCountInString(name)*runeWidth+tickMargin)/2
		if group.From < steps && at-half >= free {
			axis.Ticks, axis.Names, free = append(axis.Ticks, float64(group.From+1)), append(axis.Names, name), at+half
		}
	}
	return axis
}

// roundPlaces returns the steps whose names are round numbers, if names are rising numbers.
func roundPlaces(name func(t int) string, steps int) (places []int) {
	value := func(t int) float64 {
		number, err := strconv.ParseFloat(name(t), 64)
		if err != nil || math.Abs(number) > 1e15 {
			return math.NaN()
		}
		return number
	}
	first, last := value(0), value(steps-1)
	if !(last-first > 1e-6*max(math.Abs(first), 1)) {
		return nil
	}
	for _, tick := range plot.RoundTicks(first, last) {
		if t := sort.Search(steps, func(t int) bool { return value(t) >= tick }); t < steps && value(t) == tick {
			places = append(places, t)
		}
	}
	return places
}

func evenPlaces(steps, count int) (places []int) {
	count = min(count, steps)
	for k := range count {
		places = append(places, k*(steps-1)/max(count-1, 1))
	}
	return places
}

// sayThinned tells how a long series is drawn.
func (s *section) sayThinned(steps int) {
	if steps > wide/2 {
		s.say("Where steps are too many to tell apart, the figure spans the lowest and highest of neighbouring steps.")
	}
}
