package maximum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/method/ascent"
)

// ExactCutoff is half the 95% point of a chi-squared law with one degree of freedom.
const ExactCutoff = 1.920729410347062

// An Interval holds the free values at which a profile is within Cutoff of its Peak.
// An end is NaN if the profile does not fall that far.
type Interval struct {
	Lower, Upper, Peak, Cutoff float64
	// Smoothed has the smoothed profile at each point.
	Smoothed []float64
}

func exactInterval(points []Point, maximum float64) Interval {
	in := Interval{Peak: max(maximum, top(points).Height), Cutoff: ExactCutoff}
	for _, point := range points {
		in.Smoothed = append(in.Smoothed, point.Height)
	}
	in.Lower, in.Upper = crossings(placesOf(points), in.Smoothed, in.Peak-in.Cutoff)
	return in
}

// crossings returns the outermost places at which a broken line passes a level.
func crossings(places, heights []float64, level float64) (lower, upper float64) {
	between := func(below, above int) float64 {
		if below < 0 || below == len(places) || above < 0 {
			return math.NaN()
		}
		share := (heights[above] - level) / (heights[above] - heights[below])
		return places[above] + share*(places[below]-places[above])
	}
	first, last := slices.IndexFunc(heights, func(height float64) bool { return height >= level }), -1
	for k, height := range heights {
		if height >= level {
			last = k
		}
	}
	return between(first-1, first), between(last+1, last)
}

// adjustedInterval is the Monte Carlo adjusted profile interval of Ionides, Breto, Park, Smith and King (2017).
// It smooths the points by local quadratics. If that at the peak is -a z^2 + b z + c, the Monte Carlo variance
// v of its summit b/2a widens the cutoff to chi-squared times (a v + 1/2). Where there are too few points or
// no summit, the cutoff is widened by two standard errors of a difference between points.
func adjustedInterval(points []Point, maximum float64) Interval {
	// Points that lie far below the cutoff say nothing of it, and would bend the quadratics.
	const fine, depth, fewest = 8, 10, 5
	rough := exactInterval(points, maximum)
	lowest := rough.Peak - depth
	near := slices.DeleteFunc(slices.Clone(points), func(point Point) bool { return !(point.Height > lowest) })
	for _, point := range near {
		rough.Cutoff += 2 * math.Sqrt2 * point.SE / float64(len(near))
	}
	rough.Lower, rough.Upper = crossings(placesOf(points), rough.Smoothed, rough.Peak-rough.Cutoff)
	if len(near) < fewest {
		return rough
	}
	places := []float64{near[0].At}
	for k, point := range near[1:] {
		places = append(places, floats.Span(make([]float64, fine+1), near[k].At, point.At)[1:]...)
	}
	heights := make([]float64, len(places))
	for k, at := range places {
		fit, ok := localQuadratic(near, at)
		if !ok {
			return rough
		}
		heights[k] = fit.Coefficients[0]
	}
	peak := floats.MaxIdx(heights)
	in := Interval{Peak: heights[peak], Cutoff: rough.Cutoff, Smoothed: slices.Clone(rough.Smoothed)}
	for k, point := range points {
		if fit, ok := localQuadratic(near, point.At); ok && point.Height > lowest {
			in.Smoothed[k] = fit.Coefficients[0]
		}
	}
	fit, _ := localQuadratic(near, places[peak])
	if a, b, v := fit.Coefficients[2], fit.Coefficients[1], fit.Covariance; a > 2*math.Sqrt(v.At(2, 2)) && peak > 0 && peak < len(places)-1 {
		variance := (v.At(1, 1) - 2*b/a*v.At(1, 2) + b*b/(a*a)*v.At(2, 2)) / (4 * a * a)
		in.Cutoff = 2 * ExactCutoff * (a*variance + 0.5)
	}
	// Where the smooth curve does not reach the cutoff, the points that were left out may.
	in.Lower, in.Upper = crossings(places, heights, in.Peak-in.Cutoff)
	lower, upper := crossings(placesOf(points), in.Smoothed, in.Peak-in.Cutoff)
	if math.IsNaN(in.Lower) {
		in.Lower = lower
	}
	if math.IsNaN(in.Upper) {
		in.Upper = upper
	}
	return in
}

func placesOf(points []Point) (places []float64) {
	for _, point := range points {
		places = append(places, point.At)
	}
	return places
}

// localQuadratic fits c + b z - a z^2 about a place, with tricube weights on the nearest points (Cleveland, 1979).
// It takes fewer of them while they miss it by more than their noise explains, as where a profile levels off on one side.
func localQuadratic(points []Point, at float64) (fit ascent.Regression, ok bool) {
	const span, fewest, mostMisfit, slight = 0.75, 6, 2, 0.01
	var distances []float64
	variance := slight * slight
	for _, point := range points {
		distances, variance = append(distances, math.Abs(point.At-at)), variance+point.SE*point.SE/float64(len(points))
	}
	slices.Sort(distances)
	for count := min(max(int(span*float64(len(points))), fewest), len(points)); ; count -= 1 + count/20 {
		var rows, heights []float64
		weight := 0.
		for _, point := range points {
			if z := (point.At - at) / (1.05 * distances[count-1]); math.Abs(z) < 1 {
				root := math.Pow(1-math.Abs(z*z*z), 1.5)
				rows, heights, weight = append(rows, root, root*z, -root*z*z), append(heights, root*point.Height), weight+root*root
			}
		}
		if len(heights) < 3 {
			return fit, ok
		}
		if fit, ok = ascent.Regress(mat.NewDense(len(heights), 3, rows), heights); count <= fewest || fit.Squares < mostMisfit*weight*variance {
			return fit, ok
		}
	}
}
