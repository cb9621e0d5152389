// Package diagnose summarises MCMC output and measures how well it has mixed.
//
// A Workspace serves quantities whose draws are all kept, and follows R's
// posterior package (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021). A
// Tracker serves states, in memory that does not grow with the draws. A
// Selector finds quantiles without sorting.
package diagnose

import (
	"math"
	"slices"

	"github.com/mote/mote/summary"
)

// A Workspace holds the buffers and tables that the quantities of a run share.
// The zero value is ready, and serves one goroutine at a time.
type Workspace struct {
	draws  []float64 // the half-chains end to end, then the middle draws of odd chains
	series []float64 // a transform of the half-chains
	length int       // of one half-chain
	ranks  ranking
	split  splitChains
}

// Summarize describes one quantity from its draws in each chain, which it does
// not change. Chains of unequal length are cut to the shortest. If any draw is
// not finite, every figure is NaN.
func (w *Workspace) Summarize(chains [][]float64) summary.Quantity {
	nan := summary.Number(math.NaN())
	q := summary.Quantity{Mean: nan, SD: nan, MCSE: nan, Q05: nan, Q50: nan, Q95: nan, ESSBulk: nan, ESSTail: nan, RHat: nan}
	if !w.load(chains) {
		return q
	}
	if w.constant() {
		value := summary.Number(w.draws[0])
		q.Mean, q.Q05, q.Q50, q.Q95 = value, value, value, value
		q.SD, q.MCSE, q.Constant = 0, 0, true
		return q
	}
	copy(w.series, w.draws)
	p := Levels()
	low, high := w.ranks.quantile(p[0]), w.ranks.quantile(p[2])
	q.Q05, q.Q50, q.Q95 = summary.Number(low), summary.Number(w.ranks.median()), summary.Number(high)
	mean, sumSquares := moments(w.draws)
	sd := math.Sqrt(sumSquares / float64(len(w.draws)-1))
	q.Mean, q.SD = summary.Number(mean), summary.Number(sd)
	if w.length < minHalfLength {
		return q
	}
	w.split.load(w.series, w.length)
	q.MCSE = summary.Number(sd / math.Sqrt(w.split.ess()))
	q.ESSTail = summary.Number(min(w.essBelow(low), w.essBelow(high)))
	ess, rHat := w.bulk()
	q.ESSBulk, q.RHat = summary.Number(ess), summary.Number(rHat)
	return q
}

// Mixing returns just the bulk ESS and R-hat of Summarize, for stopping tests.
func (w *Workspace) Mixing(name string, chains [][]float64) summary.Mixing {
	mixing := summary.Mixing{Name: name, ESS: math.NaN(), RHat: math.NaN()}
	if !w.load(chains) {
		return mixing
	}
	mixing.Exempt = w.constant()
	if !mixing.Exempt && w.length >= minHalfLength {
		mixing.ESS, mixing.RHat = w.bulk()
	}
	return mixing
}

// minHalfLength is the fewest draws that have a variance.
const minHalfLength = 2

// load splits and sorts the chains. It fails unless there are draws, all finite.
func (w *Workspace) load(chains [][]float64) bool {
	if len(chains) == 0 {
		return false
	}
	draws := len(chains[0])
	for _, chain := range chains {
		draws = min(draws, len(chain))
	}
	w.length = draws / 2
	w.draws = slices.Grow(w.draws[:0], draws*len(chains))
	for _, chain := range chains {
		w.draws = append(append(w.draws, chain[:w.length]...), chain[draws-w.length:draws]...)
	}
	w.series = resize(w.series, len(w.draws))
	for _, chain := range chains {
		w.draws = append(w.draws, chain[w.length:draws-w.length]...)
	}
	return draws > 0 && w.ranks.sort(w.draws)
}

func (w *Workspace) constant() bool {
	sorted := w.ranks.sorted
	return len(sorted) > 1 && sorted[0] == sorted[len(sorted)-1]
}

// bulk returns the bulk ESS and the larger of the bulk and folded R-hats.
func (w *Workspace) bulk() (ess, rHat float64) {
	w.ranks.normalScores(w.series)
	w.split.load(w.series, w.length)
	ess, rHat = w.split.ess(), w.split.rHat()
	w.ranks.foldedScores(w.series)
	w.split.load(w.series, w.length)
	// Two equally frequent values fold onto one, whose R-hat is NaN and says nothing.
	if folded := w.split.rHat(); folded > rHat {
		rHat = folded
	}
	return ess, rHat
}

// essBelow returns the ESS of the indicator that a draw is at most limit.
func (w *Workspace) essBelow(limit float64) float64 {
	for i, draw := range w.draws[:len(w.series)] {
		w.series[i] = float64(indicator(draw <= limit))
	}
	w.split.load(w.series, w.length)
	return w.split.ess()
}

// moments returns the mean and the sum of squares about it. Summing offsets from
// the first value keeps the precision of values far from zero, and gives equal
// values a sum of squares of exactly zero.
func moments(values []float64) (mean, sumSquares float64) {
	origin, sum := values[0], 0.0
	for _, value := range values {
		sum += value - origin
	}
	offset := sum / float64(len(values))
	for _, value := range values {
		deviation := value - origin - offset
		sumSquares += deviation * deviation
	}
	return origin + offset, sumSquares
}

// indicator compiles to a flag instruction, with no branch to mispredict.
func indicator(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// resize returns n elements of unspecified value, reusing buffer if it can.
func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
