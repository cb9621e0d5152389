package maximum

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// eachSide counts a profile's first points on each side of the estimate.
const eachSide = 7

// An Over asks for a profile. Without Values, its points are chosen.
type Over struct {
	Name   string
	Values []float64
}

// A Point is the highest that the likelihood comes while one row is held At a free value.
type Point struct {
	At, Height, SE float64
	X              []float64
	Settled        bool
}

// A Curve is a profile, with its points in rising order.
type Curve struct {
	Row    int
	Points []Point
	Interval
	// fixed keeps the points within those that were asked for.
	fixed bool
}

// Value returns what a free value stands for, in a row that can be profiled.
func (p *Problem[S]) Value(row int, at float64) float64 {
	return p.Values(with(p.medians, row, at))[row]
}

// CheckOver says why a profile cannot be made.
func (p *Problem[S]) CheckOver(over Over) error {
	row, ok := p.rows[over.Name]
	if !ok {
		names := slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { _, own := p.rows[name]; return !own })
		return fmt.Errorf("%s cannot be profiled: the parameters that can are %v", over.Name, names[:min(len(names), 30)])
	}
	for _, draw := range p.draws[:lanes] {
		if p.Values(with(draw, row, 0))[row] != p.Value(row, 0) {
			return fmt.Errorf("%s cannot be profiled, as its range depends on other parameters", over.Name)
		}
	}
	for _, value := range over.Values {
		if !kernel.IsFinite(p.Free(p.medians, row, value)) {
			return fmt.Errorf("%s cannot be profiled at %v, which is not inside the range of its prior", over.Name, value)
		}
	}
	return nil
}

// Profiles follows the maximum while each of some parameters is held at other values. The first points
// of all are one stage, which shards share out. Later ones go further where the profile has yet to
// fall, and fill in where it crosses its cutoff.
func (p *Problem[S]) Profiles(l *ledger.Ledger, f *Found, overs []Over) (curves []*Curve, err error) {
	const mostRounds = 40
	type request struct {
		curve *Curve
		at    float64
	}
	var requests []request
	for _, over := range overs {
		c := &Curve{Row: p.rows[over.Name], fixed: over.Values != nil}
		curves = append(curves, c)
		for _, at := range p.firstPlaces(f, c, over.Values) {
			requests = append(requests, request{c, at})
		}
	}
	hold, interval := p.holdNoisy, adjustedInterval
	if p.options.Exact {
		hold, interval = p.holdExact, exactInterval
	}
	for round, run := 0, l.Split; requests != nil && round < mostRounds; round, run = round+1, l.Run {
		results, err := run("profiling", len(requests), func(i int, key random.Key) ([]float64, error) {
			point, err := hold(ledger.Within(l.Context(), key), f, newHolding(f, requests[i].curve, requests[i].at))
			return slices.Concat([]float64{point.Height, point.SE, flagOf(point.Settled)}, point.X), err
		})
		if err != nil {
			return nil, err
		}
		for i, r := range results {
			c := requests[i].curve
			c.Points = append(c.Points, Point{At: requests[i].at, Height: r[0], SE: r[1], Settled: r[2] == 1, X: r[3:]})
		}
		requests = nil
		for _, c := range curves {
			slices.SortFunc(c.Points, func(a, b Point) int { return cmp.Compare(a.At, b.At) })
			for _, at := range p.nextPlaces(f, c) {
				requests = append(requests, request{c, at})
			}
		}
	}
	for _, c := range curves {
		c.Interval = interval(c.Points, f.Score.Value)
	}
	return curves, nil
}

func (p *Problem[S]) firstPlaces(f *Found, c *Curve, values []float64) (places []float64) {
	const reach = 3.0
	for _, value := range values {
		places = append(places, p.Free(f.X, c.Row, value))
	}
	sd := p.scales[c.Row]
	if k, inside := slices.BinarySearch(f.Inside, c.Row); inside {
		sd = min(sd, f.Quadratic.SD(k))
	}
	for k := -eachSide; k <= eachSide && values == nil; k++ {
		places = append(places, f.X[c.Row]+float64(k)*reach*sd/eachSide)
	}
	return places
}

// nextPlaces looks at each end of a profile.
func (p *Problem[S]) nextPlaces(f *Found, c *Curve) (places []float64) {
	// A profile goes on until it is well below its cutoff, or that many scales beyond both the estimate and the prior.
	const beyond, farthest, exactEnough = 1, 12, 1e-4
	limit := farthest*p.scales[c.Row] + math.Abs(f.X[c.Row]-p.medians[c.Row])
	level := max(f.Score.Value, top(c.Points).Height) - ExactCutoff
	backward := slices.Clone(c.Points)
	slices.Reverse(backward)
	for _, points := range [][]Point{c.Points, backward} {
		end, distance := points[0], points[0].At-f.X[c.Row]
		if !c.fixed && end.Height > level-beyond-f.noise && math.Abs(distance) < limit {
			places = append(places, end.At+distance/4, end.At+distance/2)
		}
		k := slices.IndexFunc(points, func(point Point) bool { return point.Height >= level })
		if k < 1 || math.Abs(points[k].At-points[k-1].At) < 1e-4*math.Abs(distance) {
			continue
		}
		below, above := points[k-1], points[k]
		gap, share := above.Height-below.Height, 0.5
		wanted := gap > 1.5+3*f.noise
		if p.options.Exact && !wanted {
			share, wanted = (level-below.Height)/gap, min(above.Height-level, level-below.Height) > exactEnough
		}
		if wanted {
			places = append(places, below.At+share*(above.At-below.At))
		}
	}
	return places
}

func top(points []Point) Point {
	return slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Height, b.Height) })
}

// A holding is the search over the other rows while one is held.
type holding struct {
	others []int
	// expected is where the maximum's quadratic expects it, and nearest where the nearest point so far found it.
	expected, nearest []float64
	// The quadratic is in the coordinates of inside.
	inside    []int
	quadratic ascent.Quadratic
}

func newHolding(f *Found, c *Curve, at float64) holding {
	without := func(rows []int) []int {
		return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return row == c.Row })
	}
	h := holding{others: without(f.Read), inside: without(f.Inside), quadratic: f.Quadratic, nearest: with(f.X, c.Row, at)}
	if k, found := slices.BinarySearch(f.Inside, c.Row); found {
		h.quadratic = f.Quadratic.Given(k, at)
	}
	h.expected = ascent.Put(h.nearest, h.inside, h.quadratic.Centre)
	if c.Points != nil {
		nearest := slices.MinFunc(c.Points, func(a, b Point) int { return cmp.Compare(math.Abs(a.At-at), math.Abs(b.At-at)) })
		h.nearest = with(nearest.X, c.Row, at)
	}
	return h
}

func (p *Problem[S]) holdExact(l *ledger.Ledger, _ *Found, h holding) (Point, error) {
	// A row at its edge has no slope to come back by, so one climb starts from the middle of the prior.
	afresh := ascent.Put(h.nearest, h.others, ascent.Pick(p.medians, h.others))
	best := Point{Height: math.Inf(-1), X: h.expected, Settled: true}
	for _, x := range [][]float64{h.expected, h.nearest, afresh} {
		summit, err := ascent.Climb(l.Context(), p.exact.Restricted(x, h.others), ascent.Pick(x, h.others), ascent.Pick(p.scales, h.others))
		if err != nil {
			return best, err
		}
		if summit.Height > best.Height {
			best = Point{Height: summit.Height, X: ascent.Put(x, h.others, summit.X), Settled: summit.Settled}
		}
	}
	return best, nil
}

func (p *Problem[S]) holdNoisy(l *ledger.Ledger, f *Found, h holding) (Point, error) {
	scores, err := scoreAll(l, "", f.objective, [][]float64{h.expected, h.nearest}, 1)
	if err != nil {
		return Point{}, err
	}
	x, scales := h.expected, ascent.Pick(p.scales, h.others)
	if scores[1].Value > scores[0].Value+2*f.noise {
		x = h.nearest
	}
	guess := ascent.Diagonal(ascent.Pick(x, h.others), scales)
	for i, row := range h.inside {
		for j, column := range h.inside[:i+1] {
			guess.Covariance.SetSym(slices.Index(h.others, row), slices.Index(h.others, column), h.quadratic.Covariance.At(i, j))
		}
	}
	options := ascent.PolishOptions{Noise: f.noise, Scales: scales, Affordable: p.affordable(f) / (2*eachSide + 1), Rough: true}
	polished, err := ascent.Polish(l, f.objective.Restricted(x, h.others), guess, options)
	if err != nil {
		return Point{}, err
	}
	x = ascent.Put(x, h.others, polished.Centre)
	s, err := score(l, "", f.objective, x, p.replicates(f, 4, 8))
	return Point{Height: s.Value, SE: s.SE, X: x, Settled: polished.Settled}, err
}
