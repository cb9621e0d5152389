package diagnose

import "gonum.org/v1/gonum/dsp/fourier"

// A spectrum computes lagged products by FFT.
type spectrum struct {
	fft          *fourier.FFT
	padded       []float64
	coefficients []complex128
	power        []complex128
}

// laggedProducts returns splitChains.laggedProducts for lags 0 to at least
// needed. The result is valid until the next call.
func (s *spectrum) laggedProducts(values []float64, length, needed int) []float64 {
	// A lag needs as many zeros of padding. Few chains need more than an eighth
	// of their lags, which nearly halves the transform.
	lags := length / 8
	if needed > lags {
		lags = length - 1
	}
	size := smoothSize(length + lags)
	if s.fft == nil || s.fft.Len() != size {
		s.fft = fourier.NewFFT(size)
		s.padded, s.coefficients, s.power = resize(s.padded, size), resize(s.coefficients, size/2+1), resize(s.power, size/2+1)
	}
	clear(s.padded)
	clear(s.power)
	for start := 0; start < len(values); start += length {
		copy(s.padded, values[start:][:length])
		for k, c := range s.fft.Coefficients(s.coefficients, s.padded) {
			s.power[k] += complex(real(c)*real(c)+imag(c)*imag(c), 0)
		}
	}
	products := s.fft.Sequence(s.padded, s.power)[:lags+1]
	for lag := range products {
		products[lag] /= float64(size)
	}
	return products
}

// smoothSize returns the least size from n up that is a power of two times 1, 3,
// 5, 9 or 15, for which the FFT is fast.
func smoothSize(n int) int {
	best := 2 * n
	for _, size := range [...]int{1, 3, 5, 9, 15} {
		for size < n {
			size *= 2
		}
		best = min(best, size)
	}
	return best
}
