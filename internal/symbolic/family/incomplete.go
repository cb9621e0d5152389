package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// The incomplete beta function and its relatives, one value at a time. Each gives
// the log odds of the two tails, which holds both to full relative precision where
// a probability would underflow, and the slope of that in its last argument.

// betaOdds is for beta(a, b), at the x whose log odds are given.
func betaOdds(args []float64) (tailOdds, slope float64) {
	return incompleteBeta(args[0], args[1], kernel.Exp(args[2]), args[2])
}

// gammaOdds is for gamma(shape, 1), at the x whose logarithm is given. That law
// is the limit of b beta(shape, b).
func gammaOdds(args []float64) (tailOdds, slope float64) {
	const power = 500
	return incompleteBeta(args[0], 1<<power, kernel.Exp(args[1])/(1<<power), args[1]-power*math.Ln2)
}

// studentOdds is for student_t(nu, 0, 1) at z. The share z^2 / (nu + z^2) is beta(1/2, nu/2).
func studentOdds(args []float64) (tailOdds, slope float64) {
	nu, z := args[0], max(math.Abs(args[1]), 1e-100)
	central, centralSlope := incompleteBeta(0.5, nu/2, z/nu*z, 2*kernel.Log(z)-kernel.Log(nu))
	within := 1 / (1 + kernel.Exp(-central))
	return math.Copysign(kernel.Log1p(within)-logLogistic(-central), args[1]), 4 * centralSlope * within / (z * (1 + within))
}

// incompleteBeta takes x as its odds x / (1 - x), and as their logarithm in case those underflow.
func incompleteBeta(a, b, odds, logOdds float64) (tailOdds, slope float64) {
	switch {
	case !Positive.Contains(a) || !Positive.Contains(b) || math.IsNaN(logOdds):
		return math.NaN(), math.NaN()
	case math.IsInf(logOdds, 0):
		return logOdds, 0
	}
	p := betaPoint{a, b, 1 / (1 + 1/odds), 1 / (1 + odds), logOdds}
	if (b+1)*p.x <= (a+1)*p.y {
		return p.fromBelow()
	}
	tailOdds, slope = betaPoint{b, a, p.y, p.x, -logOdds}.fromBelow()
	return -tailOdds, slope
}

// A betaPoint is a point x = 1 - y under beta(a, b).
type betaPoint struct{ a, b, x, y, logOdds float64 }

// fromBelow is for a point that is not far above the mean.
func (p betaPoint) fromBelow() (tailOdds, slope float64) {
	a, b, n := p.a, p.b, p.a+p.b
	excess := b*p.x - a*p.y // n x - a
	// The front is x^a y^b / B(a, b). For large shapes it takes the form of Loader (2000), where nothing cancels.
	if n < 50 {
		logLarger := kernel.Log1p(-min(p.x, p.y))
		logX, logY := logLarger+min(p.logOdds, 0), logLarger-max(p.logOdds, 0)
		return p.given(a*logX + b*logY + LogGamma(n) - LogGamma(a) - LogGamma(b))
	}
	distance := deviance(a, excess, p.logOdds, n) + deviance(b, -excess, -p.logOdds, n)
	variance := min(a, b) * (max(a, b) / n)
	logFront := kernel.Log(variance)/2 - halfLog2Pi - distance + stirlingError(n) - stirlingError(a) - stirlingError(b)
	if variance > 1e7 && distance < 50 {
		// The fraction would take thousands of terms. Barndorff-Nielsen's r* is good to 1e-10 here.
		root, shift := math.Copysign(math.Sqrt(2*distance), excess), (b-a)/n/(3*math.Sqrt(variance))
		if math.Abs(root) > 1e-3 {
			shift = kernel.Log(excess/math.Sqrt(variance)/root) / root
		}
		below, above := normalLogTail(-root-shift), normalLogTail(root+shift)
		return below - above, kernel.Exp(logFront - below - above)
	}
	return p.given(logFront)
}

func (p betaPoint) given(logFront float64) (tailOdds, slope float64) {
	fraction := p.fraction(p.a*p.y - p.b*p.x)
	below := min(logFront-kernel.Log(fraction), -0x1p-60)
	above := -kernel.Expm1(below)
	return below - kernel.Log(above), fraction / above
}

// fraction is the front over the lower tail: the continued fraction of DiDonato and
// Morris (1992), by Lentz's method. It stays precise where x rounds to 1.
func (p betaPoint) fraction(shortfall float64) float64 {
	const mostTerms = 1e5
	a, b, x := p.a, p.b, p.x
	value := max(a/(a+1)*(shortfall+1), 1e-100)
	c, d := value, 0.0
	for m := 1.0; m < mostTerms; m++ {
		inverse := 1 / (a + (2*m - 1))
		shared := m * ((b - m) * x * inverse)
		numerator := shared * ((a + (m - 1)) * inverse) * ((a + b + (m - 1)) * x)
		denominator := m + shared + (a+m)/(a+(2*m+1))*(shortfall+1+m*(1+p.y))
		c, d = denominator+numerator/c, 1/(denominator+numerator*d)
		value *= c * d
		if !(math.Abs(c*d-1) > 4e-16) {
			break
		}
	}
	return value
}

// deviance is k log(k / mean) + mean - k, for mean = k + excess = n x, where x has the log odds given.
func deviance(k, excess, logOdds, n float64) float64 {
	switch ratio := excess / k; {
	case ratio < -0.99 || ratio > 1e300:
		return excess - k*(logLogistic(logOdds)+kernel.Log(n)-kernel.Log(k))
	case math.Abs(ratio) > 0.1:
		return excess - k*kernel.Log1p(ratio)
	}
	// log(1 + ratio) = 2 atanh(v)
	v, series := excess/(2*k+excess), 0.0
	for power := 15.0; power > 1; power -= 2 {
		series = (series + 1/power) * v * v
	}
	return v * (excess - 2*k*series)
}

// mostSummed bounds the trials of a beta_binomial whose tails are wanted.
const mostSummed = 1e7

// betaBinomialOdds sums the probabilities of beta_binomial(n, a, b) up to k, and beyond.
func betaBinomialOdds(args []float64) float64 {
	n, a, b, k := args[0], args[1], args[2], args[3]
	if !(0 <= k && k < n && n <= mostSummed) {
		return math.NaN()
	}
	// logSum is the log of the probability up to k, over that of k.
	logSum := func(a, b, k float64) float64 {
		sum, term, logScale := 1.0, 1.0, 0.0
		for j := k; j > 0; j-- {
			term *= j / (n - j + 1) * ((n - j + b) / (j - 1 + a))
			sum += term
			if sum > 1e100 {
				sum, term, logScale = 1, term/sum, logScale+kernel.Log(sum)
			}
		}
		return logScale + kernel.Log(sum)
	}
	return logSum(a, b, k) - logSum(b, a, n-k-1) + kernel.Log((k+1)/(n-k)*((n-k-1+b)/(k+a)))
}

// logLogistic is logSigmoid for one value.
func logLogistic(a float64) float64 { return min(a, 0) - kernel.Log1p(kernel.Exp(-math.Abs(a))) }
