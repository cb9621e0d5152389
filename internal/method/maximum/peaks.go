package maximum

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
)

// A Peak is a place that may hold some of a posterior's mass, with its shape there.
type Peak struct {
	ascent.Quadratic
	// Shoulder says that it is no top, but a start's end that is far higher than the tops' quadratics allow.
	Shoulder bool
}

// Peaks returns the maximum, and then up to most places in all where starts ended nearly as high, and far from all before.
// It takes each of those to the top of its hill, if it has one of its own. All of the rows must be Inside.
func (p *Problem[S]) Peaks(l *ledger.Ledger, f *Found, most int) ([]Peak, error) {
	d := float64(p.Dimension)
	// A short walk may end well below its top, so a start across a valley is followed from further down.
	reach, near, deep := 6+math.Sqrt(d), f.Score.Value-6-d, f.Score.Value-16-2*d
	hills, peaks := []hill{{ascent.Polished{Quadratic: f.Quadratic}, f.X, f.Score}}, []Peak{{Quadratic: f.Quadratic}}
	covered := func(x []float64) bool {
		return slices.ContainsFunc(peaks, func(peak Peak) bool { return peak.Fall(x) < reach*reach/2 })
	}
	for _, start := range slices.SortedFunc(slices.Values(f.Starts), func(a, b Start) int { return cmp.Compare(b.Score.Value, a.Score.Value) }) {
		if len(peaks) == most || !(start.Score.Value > deep) || covered(start.X) {
			continue
		}
		apart, err := p.isApart(l, f, start, hills)
		if err != nil {
			return nil, err
		}
		if apart {
			next, err := p.polish(l, f, start.X, start)
			if err != nil {
				return nil, err
			}
			if hills = append(hills, next); next.score.Value > deep && !covered(next.x) {
				peaks = append(peaks, Peak{Quadratic: next.Quadratic})
				continue
			}
		}
		if start.Score.Value > near {
			peaks = append(peaks, Peak{ascent.Quadratic{Centre: start.X, Covariance: f.Quadratic.Covariance}, true})
		}
	}
	return peaks, nil
}
