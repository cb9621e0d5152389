package maximum

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

// The truth is 0, and an estimate is standard normal with the profile -(x - estimate)^2 / 2. Noise in
// the points moves the interval, so that one which did not allow for it would cover too seldom.
func TestAdjustedIntervalsCoverTheTruth(t *testing.T) {
	const trials = 500
	rng := random.New(1)
	for _, noise := range []float64{0.1, 1} {
		var covered, width float64
		for range trials {
			estimate := rng.Normal()
			var points []Point
			for at := -4.2; at < 4.3; at += 0.6 {
				points = append(points, Point{At: estimate + at, Height: -at*at/2 + noise*rng.Normal(), SE: noise})
			}
			in := adjustedInterval(points, 0)
			covered, width = covered+flagOf(!(in.Lower > 0 || in.Upper < 0))/trials, width+(in.Upper-in.Lower)/trials
		}
		near.Check(t, "coverage", covered, 0.95, 3*math.Sqrt(0.95*0.05/trials))
		if noise < 1 {
			near.Check(t, "width", width, 2*1.96, noise)
		}
	}
}

// The profile of a logarithm z, -(exp(z) - 2.2)^2 / 2, levels off just below the cutoff, and so is followed far to that side.
func TestSmoothingDoesNotBendAProfileThatLevelsOff(t *testing.T) {
	const noise = 0.03
	rng := random.New(1)
	var points []Point
	for _, at := range slices.Concat([]float64{-14, -11, -9, -7.5, -6, -5, -4, -3.2, -2.5, -2, -1.5}, floats.Span(make([]float64, 15), -1, 1.8)) {
		points = append(points, Point{At: at, Height: -math.Pow(math.Exp(at)-2.2, 2)/2 + noise*rng.Normal(), SE: noise})
	}
	in := adjustedInterval(points, 0)
	// The slope is about 2 at both ends, and both the peak and the end have noise.
	near.Check(t, "lower", math.Exp(in.Lower), 2.2-1.96, 3*math.Sqrt2*noise/2)
	near.Check(t, "upper", math.Exp(in.Upper), 2.2+1.96, 3*math.Sqrt2*noise/2)
}
