package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// tailPolynomial, highest power first, is the Chebyshev interpolant of
// log P(Z > a) + a^2/2 - log t in 2t - 1, where t = 4 / (4 + a). It is within 1e-15 for all a >= 0.
var tailPolynomial = []float64{
	-6.566246057057343e-09, -2.2136295757858796e-08, 5.1846541984407944e-08, 2.395370859694849e-07,
	-1.691936413722672e-07, -1.42465056478984e-06, 3.238757212557547e-08, 6.375161555508864e-06,
	3.1730379100090434e-06, -2.397335100601419e-05, -2.5335589806837576e-05, 7.69808216087667e-05,
	0.000141983273174903, -0.00019352989827802394, -0.0006695623124352336, 0.00019218205497163526,
	0.0027518557570819146, 0.0020655897210939654, -0.009219441074599518, -0.023031821536952258,
	0.008203119400988595, 0.1886736728018722, 0.8048571559157683, -1.666954305967346,
}

// normalTail writes P(Z > |z|) as factor exp(exponent), for a standard normal Z.
func normalTail(z *expr.Node) (factor, exponent *expr.Node) {
	a := z.Abs()
	t := z.Const(4).Div(a.Plus(4))
	rest := polynomial(t.Times(2).Plus(-1), tailPolynomial...)
	// The tail's derivative is minus the density, which spares differentiating the polynomial.
	slope := a.Add(t.Times(0.25)).Sub(rest.Plus(halfLog2Pi).Neg().Exp().Div(t))
	return t, z.Graph().Apply(expr.Sloped, rest, a, slope).Sub(a.Square().Times(0.5))
}

// NormalCDF is P(Z <= z) for a standard normal Z, as a formula that runs on the vector
// kernels. It keeps its relative precision in the lower tail, until that underflows.
func NormalCDF(z *expr.Node) *expr.Node {
	factor, exponent := normalTail(z)
	tail := factor.Mul(exponent.Exp())
	return z.Less(z.Const(0)).Select(tail, oneMinus(tail))
}

// NormalLogCDF is log P(Z <= z). It and its derivatives hold however far z is in either tail.
func NormalLogCDF(z *expr.Node) *expr.Node { return normalTails(z).below }

func normalTails(z *expr.Node) tails {
	factor, exponent := normalTail(z)
	return symmetricTails(z, exponent.Exp().Mul(factor), exponent.Add(factor.Log()))
}

// normalLogTail is log P(Z > z) for one value.
func normalLogTail(z float64) float64 {
	t, sum := 4/(4+math.Abs(z)), 0.0
	for _, coefficient := range tailPolynomial {
		sum = sum*(2*t-1) + coefficient
	}
	if z < 0 {
		return kernel.Log1p(-t * kernel.Exp(sum-z*z/2))
	}
	return sum - z*z/2 + kernel.Log(t)
}
