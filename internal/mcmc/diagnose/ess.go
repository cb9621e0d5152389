package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// autocorrelationTime sums correlation(lag) over all lags by Geyer's initial
// monotone sequence, in the form that R's posterior package uses. It asks for
// lags in rising order, opens no pair of them once it has reached lagLimit, and
// also returns the lag where it stopped.
func autocorrelationTime(correlation func(lag int) float64, lagLimit int) (time float64, lag int) {
	even, odd := 1.0, correlation(1)
	sum, pair := 0.0, math.Inf(1)
	for lag < lagLimit && even+odd > 0 {
		pair = min(pair, even+odd)
		sum += pair
		lag += 2
		even, odd = correlation(lag), correlation(lag+1)
	}
	if lag == 0 {
		return 2, 0 // posterior's value when no pair can be summed
	}
	time = 2*sum - 1
	if even > 0 || even+odd >= 0 {
		time += even
	}
	return time, lag
}

// effectiveSize is draws / time, capped because estimates for antithetic chains
// are unstable.
func effectiveSize(draws, time float64) float64 { return draws / max(time, 1/math.Log10(draws)) }

// splitRHat compares the variance of half-chain means, times their length, with
// the variance within half-chains.
func splitRHat(between, within, length float64) float64 {
	return math.Sqrt((between/within + length - 1) / length)
}

// splitChains holds half-chains of one length, each centred on its own mean.
type splitChains struct {
	values   []float64
	length   int
	means    []float64
	within   float64 // the mean of their variances
	ofMeans  float64 // the variance of their means
	spectrum spectrum
}

// load takes half-chains that lie end to end, and centres them in place.
func (s *splitChains) load(values []float64, length int) {
	s.values, s.length = values, length
	s.means = resize(s.means, len(values)/length)
	origin := values[0]
	for c := range s.means {
		chain := values[c*length:][:length]
		first, offset := chain[0], 0.0
		for _, value := range chain {
			offset += value - first
		}
		offset /= float64(length)
		for i, value := range chain {
			chain[i] = value - first - offset
		}
		s.means[c] = first - origin + offset
	}
	_, sumSquares := moments(s.means)
	s.ofMeans = sumSquares / float64(len(s.means)-1)
	s.within = s.laggedProducts(0) / float64(len(values)-len(s.means))
}

// laggedProducts sums the products of values that lie lag apart in one half-chain.
func (s *splitChains) laggedProducts(lag int) (sum float64) {
	for start := 0; start < len(s.values); start += s.length {
		chain := s.values[start:][:s.length]
		sum += floats.Dot(chain[lag:], chain[:s.length-lag])
	}
	return sum
}

func (s *splitChains) rHat() float64 {
	length := float64(s.length)
	return splitRHat(length*s.ofMeans, s.within, length)
}

// An FFT gives all lags for the price of about directLags dot products. A chain
// whose correlation at probeLag exceeds probeCorrelation will need more than that.
const (
	directLags       = 64
	probeLag         = 4
	probeCorrelation = 0.75
)

// ess is NaN for constant values, and for half-chains of under three draws.
func (s *splitChains) ess() float64 {
	length, draws := float64(s.length), float64(len(s.values))
	variance := s.within*(length-1)/length + s.ofMeans
	if s.length < 3 || !(variance > 0) {
		return math.NaN()
	}
	var products []complex128
	latest := 1.0
	time, _ := autocorrelationTime(func(lag int) float64 {
		if lag >= len(products) && (lag > directLags || lag > probeLag && latest > probeCorrelation) {
			products = s.spectrum.laggedProducts(s.values, s.length, lag)
		}
		var sum float64
		if lag < len(products) {
			sum = real(products[lag])
		} else {
			sum = s.laggedProducts(lag)
		}
		latest = 1 - (s.within-sum/draws)/variance
		return latest
	}, s.length-5)
	return effectiveSize(draws, time)
}
