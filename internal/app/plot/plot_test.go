package plot

import (
	"encoding/xml"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/near"
)

// texts parses a figure, and returns what it says.
func texts(t *testing.T, figure Figure) []string {
	t.Helper()
	svg := string(figure.SVG())
	var parsed struct {
		XMLName xml.Name `xml:"svg"`
		Title   string   `xml:"title"`
		Texts   []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(svg), &parsed); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(svg, "<svg ") || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		t.Errorf("the figure is not clean:\n%s", svg)
	}
	return append(parsed.Texts, parsed.Title)
}

func alone(line Line) Figure { return Figure{Rows: [][]Panel{{{Lines: []Line{line}}}}} }

func TestNamesStayText(t *testing.T) {
	const markup = `</svg><script>"&%d`
	figure := alone(Line{Name: markup + "name", X: []float64{1, 2}, Y: []float64{0, 1}})
	figure.Description, figure.Rows[0][0].Title, figure.Rows[0][0].X.Label = markup+"description", markup+"title", markup+"label"
	got := texts(t, figure)
	for _, want := range []string{"name", "description", "title", "label"} {
		if !slices.Contains(got, markup+want) {
			t.Errorf("the %s is not among %q", want, got)
		}
	}
}

var awkward = [][]float64{
	{}, {3}, {0, 0}, {math.NaN(), math.NaN()}, {1, math.NaN(), 2, math.Inf(1)}, {1e300, 1e300}, {-1e300, 1e300},
	{-math.MaxFloat64, 1, math.MaxFloat64}, {0, 5e-324}, {1e9, 1e9 + 1e-7},
}

func TestAwkwardLinesAreDrawn(t *testing.T) {
	for _, y := range awkward {
		if got := texts(t, alone(Line{X: []float64{1, 2, 3, 4}[:len(y)], Y: y})); len(got) < 4 {
			t.Errorf("for %v the axes say only %q", y, got)
		}
	}
}

func TestLongLinesAreThinned(t *testing.T) {
	line := Line{X: make([]float64, 100_000), Y: make([]float64, 100_000)}
	for k := range line.X {
		line.X[k], line.Y[k] = float64(k), math.Sin(float64(k))
	}
	if size := len(alone(line).SVG()); size > 20_000 {
		t.Errorf("the figure has %d bytes", size)
	}
}

func TestTicks(t *testing.T) {
	for want, ends := range map[string][2]float64{
		"0.0 0.1 0.2 0.3 0.4 0.5 0.6": {0, 0.6},
		"50 100 150 200":              {1, 200},
		"-1.0 -0.5 0.0 0.5 1.0":       {-1.1, 1.2},
		"0 2e-09 4e-09 6e-09":         {0, 7e-9},
	} {
		labels := tickLabels(RoundTicks(ends[0], ends[1]))
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("the ticks for %v are %s, want %s", ends, got, want)
		}
	}
}

func marked(mark Mark) Figure { return Figure{Rows: [][]Panel{{{Marks: []Mark{mark}}}}} }

func TestAwkwardMarksAreDrawn(t *testing.T) {
	for _, y := range awkward {
		for shape := Curve; shape <= Bars; shape++ {
			texts(t, marked(Mark{Shape: shape, Step: 1, Y: y, Low: y}))
		}
	}
}

func TestLongMarksKeepTheirOutliers(t *testing.T) {
	y := make([]float64, 200_000)
	y[123_457] = 1
	for _, shape := range []Shape{Curve, Thread, Dots, Band} {
		mark := Mark{Shape: shape, Step: 1, Y: y, Low: make([]float64, len(y))}
		at := func(k, y float64) point { return point{k, y} }
		drawn := map[Shape]func(int, placer) path{Curve: mark.curve, Thread: mark.curve, Dots: mark.dots, Band: mark.band}[shape](500, at)
		if !regexp.MustCompile(`[ML]123[0-4]\d\d\.0 1\.0`).Match(drawn) {
			t.Errorf("shape %d loses the outlier", shape)
		}
		if size := len(marked(mark).SVG()); size > 20_000 {
			t.Errorf("shape %d takes %d bytes", shape, size)
		}
	}
}

func TestValuesFallWhereTheirTicksAre(t *testing.T) {
	for _, axis := range []Axis{{Ticks: []float64{0, 10, 20}}, {Ticks: []float64{1, 10, 100}, Log: true}} {
		panel := Panel{Y: axis, Marks: []Mark{{Shape: Dots, Step: 1, Y: []float64{10}}}}
		p := Figure{Rows: [][]Panel{{panel}}}.place(400, 0, 200)[0]
		svg := string(Figure{Rows: [][]Panel{{panel}}, Width: 400, RowHeight: 200 - gap/2}.SVG())
		if !near.Within(p.y.place(10), (p.y.from+p.y.to)/2, 1e-9) || !(0 <= p.y.to && p.y.to < p.y.from && p.y.from < 200) {
			t.Errorf("10 lies at %v on an axis from %v to %v", p.y.place(10), p.y.from, p.y.to)
		}
		dot := regexp.MustCompile(`M[\d.]+ ([\d.]+)Z`).FindStringSubmatch(svg)
		if dot == nil || strings.Count(svg, " "+dot[1]+"L") != 2 {
			t.Errorf("the dot is not level with a tick and its grid line:\n%s", svg)
		}
	}
}
