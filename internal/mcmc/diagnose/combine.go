package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/summary"
)

// Combine summarises the first chains of the trackers, taken in order, which may
// differ in their number of draws. The quantities are those of states series of
// equal length, one after another. Quantiles are nil unless the trackers keep them.
func Combine(trackers []*Tracker, chains, states int) []summary.Series {
	p := newPool(trackers, chains)
	all := p.describe()
	if trackers[0].options.Quantiles {
		p.addQuantiles(&all)
	}
	return divide(all, states)
}

// StateMixing returns the worst ESS and R-hat that Combine would give each named
// state, and their times, without the cost of quantiles.
func StateMixing(trackers []*Tracker, chains int, names []string) []summary.Mixing {
	mixing := make([]summary.Mixing, len(names))
	for k, series := range divide(newPool(trackers, chains).describe(), len(names)) {
		mixing[k] = series.Mixing(names[k])
	}
	return mixing
}

func divide(all summary.Series, states int) []summary.Series {
	series := make([]summary.Series, states)
	for k := range series {
		part := func(values summary.Numbers) summary.Numbers {
			times := len(values) / states
			return values[k*times : (k+1)*times : (k+1)*times]
		}
		series[k] = summary.Series{
			Mean: part(all.Mean), SD: part(all.SD), Q05: part(all.Q05), Q50: part(all.Q50), Q95: part(all.Q95),
			ESS: part(all.ESS), RHat: part(all.RHat),
		}
	}
	return series
}

// A member is one lane of a tracker.
type member struct {
	*Tracker
	lane   int
	offset float64 // the shift of the current quantity, less its mean over all chains
}

func (m *member) running(q int) (shift, sum, sumSquares float64) {
	k := q*m.lanes + m.lane
	return m.shift[k], m.sum[k], m.sumSquares[k]
}

// place returns where the rows of snapshots hold quantity q.
func (m *member) place(q int) int { return q*m.chains + m.lane }

// A pool combines chains, one quantity at a time.
type pool struct {
	members    []member
	quantities int
	draws      float64 // over all chains
	shortest   int     // the fewest draws in a chain
	batches    int     // the most batches in a chain, an unfinished one included

	deviations []float64 // batch k of chain c sums to deviations[k*len(members)+c] about the grand mean
}

func newPool(trackers []*Tracker, chains int) *pool {
	p := &pool{quantities: trackers[0].quantities, shortest: math.MaxInt}
	for _, t := range trackers {
		for lane := 0; lane < min(t.chains, chains) && t.draws > 0; lane++ {
			p.members = append(p.members, member{Tracker: t, lane: lane})
			p.draws += float64(t.draws)
			p.shortest = min(p.shortest, t.draws)
			p.batches = max(p.batches, (t.draws+t.totals.Spacing-1)/t.totals.Spacing)
		}
		chains -= t.chains
	}
	p.deviations = make([]float64, p.batches*len(p.members))
	return p
}

func (p *pool) describe() summary.Series {
	column := func() summary.Numbers { return make(summary.Numbers, p.quantities) }
	all := summary.Series{Mean: column(), SD: column(), ESS: column(), RHat: column()}
	for q := range p.quantities {
		all.Mean[q], all.SD[q], all.ESS[q], all.RHat[q] = p.describeOne(q)
	}
	return all
}

func (p *pool) describeOne(q int) (mean, sd, ess, rHat float64) {
	nan := math.NaN()
	if len(p.members) == 0 {
		return nan, nan, 0, math.Inf(1)
	}
	if p.absent(q) {
		return nan, nan, nan, nan
	}
	mean, sumSquares := p.moments(q)
	variance := sumSquares / (p.draws - 1)
	if variance == 0 {
		return mean, 0, nan, nan
	}
	if !(variance <= math.MaxFloat64) || p.shortest < 2*minHalfLength {
		return mean, math.Sqrt(variance), 0, math.Inf(1)
	}
	return mean, math.Sqrt(variance), p.ess(q, variance), p.rHat(q)
}

// absent reports whether every chain began with NaN.
func (p *pool) absent(q int) bool {
	for c := range p.members {
		if shift, _, _ := p.members[c].running(q); !math.IsNaN(shift) {
			return false
		}
	}
	return true
}

// moments returns the mean over all chains and the sum of squares about it, and
// sets each member's offset.
func (p *pool) moments(q int) (mean, sumSquares float64) {
	origin, _, _ := p.members[0].running(q)
	for c := range p.members {
		m := &p.members[c]
		shift, sum, _ := m.running(q)
		m.offset = shift - origin
		mean += m.offset*float64(m.draws) + sum
	}
	mean /= p.draws
	for c := range p.members {
		m := &p.members[c]
		_, sum, squares := m.running(q)
		m.offset -= mean
		draws := float64(m.draws)
		deviation := m.offset + sum/draws
		sumSquares += max(squares-sum*sum/draws, 0) + draws*deviation*deviation
	}
	return origin + mean, sumSquares
}

// rHat splits each chain at the end of the batch nearest its middle. An analysis
// of variance allows for unequal halves, and needs no squares batch by batch.
func (p *pool) rHat(q int) float64 {
	var between, within float64
	for c := range p.members {
		m := &p.members[c]
		_, sum, squares := m.running(q)
		spacing := m.totals.Spacing
		split := (m.draws + spacing) / (2 * spacing)
		early, earlyDraws := m.totals.Rows[split-1][m.place(q)], split*spacing
		for _, half := range [2]struct{ sum, draws float64 }{{early, float64(earlyDraws)}, {sum - early, float64(m.draws - earlyDraws)}} {
			mean := half.sum / half.draws
			between += half.draws * (m.offset + mean) * (m.offset + mean)
			squares -= half.sum * mean
		}
		within += max(squares, 0)
	}
	halves := float64(2 * len(p.members))
	return splitRHat(between/(halves-1), within/(p.draws-halves), p.draws/halves)
}

// ess estimates the variance of the mean from the batch sums and their
// autocovariances. These are taken about the grand mean, so that a chain that
// sits apart from the others is correlated at every lag.
func (p *pool) ess(q int, variance float64) float64 {
	p.fillDeviations(q)
	chains, deviations := len(p.members), p.deviations
	sumSquares := floats.Dot(deviations, deviations)
	batchTime, lag := autocorrelationTime(func(lag int) float64 {
		skip := min(lag*chains, len(deviations))
		return floats.Dot(deviations[skip:], deviations[:len(deviations)-skip]) / sumSquares
	}, p.batches)
	// Estimating the grand mean removes about this share of the variance: the
	// share of all pairs of batches that were summed.
	beyond := max(1-(float64(lag)-0.5)/float64(p.batches), 0)
	lost := (1 - beyond*beyond) / float64(chains)
	return effectiveSize(p.draws, (1+lost)*batchTime*sumSquares/(p.draws*variance))
}

func (p *pool) fillDeviations(q int) {
	chains, deviations := len(p.members), p.deviations
	for c := range p.members {
		m := &p.members[c]
		batches, place := &m.totals, m.place(q)
		k, previous, offset := c, 0.0, m.offset*float64(batches.Spacing)
		for _, row := range batches.Rows {
			total := row[place]
			deviations[k], previous = total-previous+offset, total
			k += chains
		}
		if rest := m.draws - len(batches.Rows)*batches.Spacing; rest > 0 {
			_, sum, _ := m.running(q)
			deviations[k] = sum - previous + m.offset*float64(rest)
		}
	}
}

func (p *pool) addQuantiles(all *summary.Series) {
	var thinned []float64
	var selector Selector
	column := func() summary.Numbers { return make(summary.Numbers, p.quantities) }
	all.Q05, all.Q50, all.Q95 = column(), column(), column()
	for q := range p.quantities {
		thinned = thinned[:0]
		for _, m := range p.members {
			place := m.place(q)
			for _, row := range m.thinned.Rows {
				thinned = append(thinned, row[place])
			}
		}
		found := selector.Interval(thinned)
		all.Q05[q], all.Q50[q], all.Q95[q] = found[0], found[1], found[2]
	}
}
