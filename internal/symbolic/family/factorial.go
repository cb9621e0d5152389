package family

import "github.com/mote/mote/internal/simd/kernel"

// tabulated is the number of entries in logFactorials.
const tabulated = 1024

var logFactorials = func() (table [tabulated]float64) {
	for k := range table {
		table[k] = kernel.LogGamma(float64(k + 1))
	}
	return table
}()

// logHalfFactorials holds log Gamma(k + 1/2), for Student's t.
var logHalfFactorials = func() (table [64]float64) {
	for k := range table {
		table[k] = kernel.LogGamma(float64(k) + 0.5)
	}
	return table
}()

// LogGamma is kernel.LogGamma, bit for bit, but quick for small whole numbers and halves.
func LogGamma(x float64) float64 {
	switch k := int(x); {
	case float64(k) == x && k >= 1 && k <= tabulated:
		return logFactorials[k-1]
	case float64(k)+0.5 == x && k >= 0 && k < len(logHalfFactorials):
		return logHalfFactorials[k]
	}
	return kernel.LogGamma(x)
}

// stirlingError is log(k!) less Stirling's formula, for any positive k.
func stirlingError(k float64) float64 {
	switch {
	case k >= tabulated:
		return (1.0/12 - 1/(360*k*k)) / k
	case k < 15:
		return LogGamma(k+1) - (k+0.5)*kernel.Log(k) + k - halfLog2Pi
	}
	s := 1 / (k * k)
	return (1.0/12 - s*(1.0/360-s*(1.0/1260-s*(1.0/1680-s/1188)))) / k
}

// logFactorialRatio is log((k+gap)! / k!), precise even where k is too large to hold the gap.
func logFactorialRatio(k, gap float64) float64 {
	j := k + gap
	if j < tabulated || k < tabulated {
		return LogGamma(j+1) - LogGamma(k+1)
	}
	return (j+0.5)*kernel.Log1p(gap/k) + gap*(kernel.Log(k)-1) + stirlingError(j) - stirlingError(k)
}
