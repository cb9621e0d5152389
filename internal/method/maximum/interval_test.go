package maximum

import (
	"math"
	"testing"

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
