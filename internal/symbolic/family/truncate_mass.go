package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// NormalLogMass is log P(lower < Z < upper) for a standard normal Z.
func NormalLogMass(lower, upper float64) float64 {
	central := func(z float64) float64 { return math.Erf(z/math.Sqrt2) / 2 }
	return symmetricLogMass(lower, upper, central, normalLogTail)
}

// CauchyLogMass is like NormalLogMass, for the Cauchy distribution.
func CauchyLogMass(lower, upper float64) float64 {
	central := func(z float64) float64 { return math.Atan(z) / math.Pi }
	return symmetricLogMass(lower, upper, central, func(z float64) float64 { return kernel.Log(central(1 / z)) })
}

// StudentTLogMass is like NormalLogMass, for nu degrees of freedom.
func StudentTLogMass(nu, lower, upper float64) float64 {
	if !(nu > 0) {
		return math.NaN()
	}
	t := newStudent(min(nu, largestShape))
	return symmetricLogMass(lower, upper, t.central, t.logTail)
}

// symmetricLogMass works from whichever of central(z) = P(0 < Z < z) and
// logTail(z) = log P(Z > z) does not cancel. Both take z >= 0.
func symmetricLogMass(lower, upper float64, central, logTail func(z float64) float64) float64 {
	if -lower > upper {
		lower, upper = -upper, -lower
	}
	switch {
	case !(lower < upper):
		return math.NaN()
	case lower <= 0:
		return kernel.Log(central(upper) + central(-lower))
	case lower < 1:
		return kernel.Log(central(upper) - central(lower))
	case upper > math.MaxFloat64:
		return logTail(lower)
	}
	beyond := logTail(lower)
	return beyond + kernel.Log(-kernel.Expm1(logTail(upper)-beyond))
}

func normalLogTail(z float64) float64 {
	if z < 30 {
		return kernel.Log(math.Erfc(z/math.Sqrt2) / 2)
	}
	// Erfc is about to underflow. This is Laplace's continued fraction.
	fraction := z
	for k := 8.0; k > 0; k-- {
		fraction = z + k/fraction
	}
	return -z*z/2 - halfLog2Pi - kernel.Log(fraction)
}

// A student is the standard t distribution. Its probabilities are the density
// times a hypergeometric function, which stays in range where they underflow.
type student struct{ nu, logPeak float64 }

func newStudent(nu float64) student {
	if nu > 1000 {
		return student{nu, -halfLog2Pi - 1/(4*nu) + 1/(24*nu*nu*nu)}
	}
	return student{nu, kernel.LogGamma((nu+1)/2) - kernel.LogGamma(nu/2) - kernel.Log(nu*math.Pi)/2}
}

// nearCentre says where the series of central is quicker than the fraction of logTail.
func (t student) nearCentre(z float64) bool { return z*z < min(t.nu, 9) }

// central sums density(z) z 2F1((nu+1)/2, 1; 3/2; z^2/(nu+z^2)).
func (t student) central(z float64) float64 {
	switch {
	case z > math.MaxFloat64:
		return 0.5
	case !t.nearCentre(z):
		return 0.5 - kernel.Exp(t.logTail(z))
	}
	sum, ratio := 0.0, z*z/(t.nu+z*z)
	for k, term := 0.0, z; sum+term > sum; k++ {
		sum += term
		term *= ratio * (t.nu + 1 + 2*k) / (3 + 2*k)
	}
	return sum * kernel.Exp(t.logPeak-(t.nu+1)*logHypot(z/math.Sqrt(t.nu)))
}

// logTail is the log of density(z) (1 + z^2/nu) / z 2F1(1/2, 1; nu/2+1; -nu/z^2),
// by Gauss's continued fraction, whose terms are all positive here.
func (t student) logTail(z float64) float64 {
	if t.nearCentre(z) {
		return kernel.Log(0.5 - t.central(z))
	}
	half, w := t.nu/2, t.nu/(z*z)
	fraction := 1.0
	for k := 32.0; k >= 0; k-- {
		even := (k + 1) * (half + k + 0.5) / ((half + 2*k + 1) * (half + 2*k + 2))
		odd := (k + 0.5) * (half + k) / ((half + 2*k) * (half + 2*k + 1))
		fraction = 1 + odd*w/(1+even*w/fraction)
	}
	return t.logPeak - (t.nu-1)*logHypot(z/math.Sqrt(t.nu)) - kernel.Log(z*fraction)
}

// logHypot is log(sqrt(1 + x^2)) for x >= 0, with no overflow.
func logHypot(x float64) float64 {
	if x > 1e9 {
		return kernel.Log(x)
	}
	return kernel.Log1p(x*x) / 2
}
