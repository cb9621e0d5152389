package filtering

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/smc"
)

// A population is a filter as summaries see it.
type population interface {
	Parts() int
	EachPart(visit func(smc.Part))
}

// A summariser describes the states part by part, on the filter's threads, and
// joins the parts' figures in order. For quantiles, a histogram finds the few
// particles that may be one, and only those are gathered.
type summariser struct {
	population
	shares   []float64
	states   []stateParts
	selector diagnose.Selector
	gathered candidates
	// out is where the figures in hand go.
	out []State
	// The rounds are bound once, as a method value allocates.
	moments, count, gather, selectAll func(smc.Part)
}

const (
	levels  = len(diagnose.Interval{})
	buckets = 512
	// reach is how many sds from the mean a 5% quantile can lie (Cantelli).
	reach = 4.4
)

type stateParts struct {
	parts      []statePart
	low, scale float64
	// wanted holds each quantile's bucket, and within its place in that, from 0 to 1.
	wanted [levels]int
	within [levels]float64
}

type statePart struct {
	mean, sd   float64
	histogram  *[buckets]float64
	candidates [levels]candidates
}

type candidates struct{ values, weights []float64 }

func (c *candidates) empty() { c.values, c.weights = c.values[:0], c.weights[:0] }

func newSummariser(of population, states int) *summariser {
	s := &summariser{population: of, shares: make([]float64, of.Parts())}
	for range states {
		s.states = append(s.states, stateParts{parts: make([]statePart, of.Parts())})
	}
	s.moments, s.count, s.gather, s.selectAll = s.partMoments, s.countPart, s.gatherPart, s.selectInOnePart
	return s
}

func (s *summariser) describe(out []State, quantiles bool) {
	s.out = out
	s.EachPart(s.moments)
	for k := range s.states {
		mean, sd := s.joinMoments(s.states[k].parts)
		out[k] = State{mean, sd, math.NaN(), math.NaN(), math.NaN()}
		s.states[k].low, s.states[k].scale = mean-reach*sd, buckets/(2*reach*sd)
	}
	switch {
	case !quantiles:
	case s.Parts() == 1:
		s.EachPart(s.selectAll)
	default:
		s.EachPart(s.count)
		for k := range s.states {
			s.states[k].chooseBuckets()
		}
		s.EachPart(s.gather)
		for k := range s.states {
			out[k].Q05, out[k].Q50, out[k].Q95 = s.quantile(k, 0), s.quantile(k, 1), s.quantile(k, 2)
		}
	}
}

func (s *summariser) partMoments(part smc.Part) {
	s.shares[part.Index] = part.Share
	if part.Share == 0 {
		return
	}
	for k, values := range part.Values {
		own := &s.states[k].parts[part.Index]
		own.mean, own.sd = moments(values, part.Weights, part.Sum)
	}
}

// joinMoments measures from the heaviest part, which keeps a constant exact.
func (s *summariser) joinMoments(parts []statePart) (mean, sd float64) {
	if len(parts) == 1 {
		return parts[0].mean, parts[0].sd
	}
	centre, shift, variance := parts[slices.Index(s.shares, slices.Max(s.shares))].mean, 0., 0.
	for k, share := range s.shares {
		if share > 0 {
			shift += float64(share * (parts[k].mean - centre))
		}
	}
	for k, share := range s.shares {
		if away := parts[k].mean - centre - shift; share > 0 {
			variance += float64(share * (float64(parts[k].sd*parts[k].sd) + float64(away*away)))
		}
	}
	return centre + shift, math.Sqrt(variance)
}

func (s *summariser) selectInOnePart(part smc.Part) {
	for k, values := range part.Values {
		found := s.selector.WeightedInterval(values, part.Weights)
		s.out[k].Q05, s.out[k].Q50, s.out[k].Q95 = found[0], found[1], found[2]
	}
}

// bucket never falls as value rises. Without a usable scale it is 0 for all.
func bucket(value, low, scale float64) int {
	switch place := (value - low) * scale; {
	case place >= buckets:
		return buckets - 1
	case place > 0:
		return int(place)
	}
	return 0
}

func (s *summariser) countPart(part smc.Part) {
	for k, values := range part.Values {
		own, low, scale := &s.states[k].parts[part.Index], s.states[k].low, s.states[k].scale
		var histogram [buckets]float64
		for i, weight := range part.Weights[:len(values)] {
			histogram[bucket(values[i], low, scale)] += weight
		}
		if own.histogram == nil {
			own.histogram = new([buckets]float64)
		}
		for b, weight := range histogram {
			own.histogram[b] = weight * shareOfUnit(part)
		}
	}
}

// shareOfUnit turns a part's weights into shares of the whole.
func shareOfUnit(part smc.Part) float64 {
	if part.Share == 0 {
		return 0
	}
	return part.Share / part.Sum
}

func (p *stateParts) chooseBuckets() {
	var histogram [buckets]float64
	for k := range p.parts {
		for b, share := range p.parts[k].histogram {
			histogram[b] += share
		}
	}
	b, below := 0, 0.
	for q, probability := range diagnose.Levels() {
		for ; b < buckets-1 && below+histogram[b] < probability; b++ {
			below += histogram[b]
		}
		p.wanted[q], p.within[q] = b, (probability-below)/histogram[b]
	}
}

func (s *summariser) gatherPart(part smc.Part) {
	for k, values := range part.Values {
		state, unit := &s.states[k], shareOfUnit(part)
		found, wanted, low, scale := &state.parts[part.Index].candidates, state.wanted, state.low, state.scale
		for q := range found {
			found[q].empty()
		}
		for i, value := range values {
			if b := bucket(value, low, scale); b == wanted[0] || b == wanted[1] || b == wanted[2] {
				c := &found[slices.Index(wanted[:], b)]
				// A run of equal values, as a discrete state has, needs only one entry.
				if last := len(c.values) - 1; last >= 0 && c.values[last] == value {
					c.weights[last] += float64(part.Weights[i] * unit)
				} else {
					c.values, c.weights = append(c.values, value), append(c.weights, part.Weights[i]*unit)
				}
			}
		}
	}
}

func (s *summariser) quantile(k, q int) float64 {
	state, all := &s.states[k], &s.gathered
	all.empty()
	for part := range state.parts {
		c := &state.parts[part].candidates[slices.Index(state.wanted[:], state.wanted[q])]
		all.values, all.weights = append(all.values, c.values...), append(all.weights, c.weights...)
	}
	var found [1]float64
	s.selector.WeightedQuantiles(found[:], state.within[q:q+1], all.values, all.weights)
	return found[0]
}
