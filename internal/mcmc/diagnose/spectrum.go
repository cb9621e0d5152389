package diagnose

import (
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A spectrum computes lagged products by FFT.
type spectrum struct {
	pair, power []complex128
}

// laggedProducts returns splitChains.laggedProducts, as real parts, for lags 0 to
// at least needed. The result is valid until the next call.
func (s *spectrum) laggedProducts(values []float64, length, needed int) []complex128 {
	// Each lag needs one zero of padding, and few chains need many of their lags.
	size := 1 << bits.Len(uint(length+max(needed, length/32)-1))
	s.pair, s.power = resize(s.pair, size), resize(s.power, size)
	clear(s.power)
	// The real part of a complex series' lagged products is the sum of those of its
	// two parts, so one transform serves two half-chains.
	for start := 0; start < len(values); start += 2 * length {
		first, second := values[start:][:length], values[start+length:][:length]
		for i := range first {
			s.pair[i] = complex(first[i], second[i])
		}
		clear(s.pair[length:])
		for k, c := range fourier.CoefficientsRadix2(s.pair) {
			s.power[k] += complex((real(c)*real(c)+imag(c)*imag(c))/float64(size), 0)
		}
	}
	return fourier.SequenceRadix2(s.power)[:min(size-length+1, length)]
}
