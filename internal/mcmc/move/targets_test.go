package move

import (
	"math"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A law is a target with known moments, written for one chain.
type law struct {
	name             string
	dimension, dense int
	// density returns the log density, and fills in the gradient.
	density func(x, gradient []float64) float64
	// moments returns a coordinate's mean and variance.
	moments func(i int) (mean, variance float64)
}

func (l law) Evaluate(x, logDensity, gradient []float64) {
	lanes := len(logDensity)
	point, slope := make([]float64, 0, l.dimension), make([]float64, l.dimension)
	for lane := range lanes {
		clear(slope)
		logDensity[lane] = l.density(bylane.Append(point, x, lane, lanes), slope)
		if gradient != nil {
			bylane.Set(gradient, lane, lanes, slope)
		}
	}
}

// autoregression is normal with that correlation between neighbours, means of 3 sd,
// and sds that span so many powers of ten.
func autoregression(name string, d, dense int, rho, powers float64) law {
	sds := make([]float64, d)
	for i := range sds {
		sds[i] = math.Pow(10, powers*(float64(i*7%d)/float64(d)-0.5))
	}
	return law{name, d, dense, func(x, gradient []float64) (logDensity float64) {
		for i := range x {
			residual, precision := x[i]/sds[i]-3, 1.
			if i > 0 {
				residual, precision = residual-rho*(x[i-1]/sds[i-1]-3), 1/(1-rho*rho)
				gradient[i-1] += precision * residual * rho / sds[i-1]
			}
			logDensity -= precision * residual * residual / 2
			gradient[i] -= precision * residual / sds[i]
		}
		return logDensity
	}, func(i int) (float64, float64) { return 3 * sds[i], sds[i] * sds[i] }}
}

// funnel has x[0] ~ normal(0, sd), and the rest normal with that log sd.
func funnel(d int, sd float64) law {
	return law{"funnel", d, 1, func(x, gradient []float64) float64 {
		precision, squares := math.Exp(-2*x[0]), kernel.Dot(x[1:], x[1:])
		for i := range x {
			gradient[i] = -precision * x[i]
		}
		gradient[0] = -x[0]/(sd*sd) - float64(d-1) + precision*squares
		return -x[0]*x[0]/(2*sd*sd) - float64(d-1)*x[0] - precision*squares/2
	}, func(i int) (float64, float64) {
		if i == 0 {
			return 0, sd * sd
		}
		return 0, math.Exp(2 * sd * sd)
	}}
}

// heavy is a multivariate Student's t.
func heavy(d int, freedom float64) law {
	return law{"Student's t", d, d, func(x, gradient []float64) float64 {
		spread := freedom + kernel.Dot(x, x)
		for i := range x {
			gradient[i] = -(freedom + float64(d)) * x[i] / spread
		}
		return -(freedom + float64(d)) / 2 * math.Log(spread)
	}, func(int) (float64, float64) { return 0, freedom / (freedom - 2) }}
}

// logExponential has logs of exponential variables: one tail is linear, and the other a cliff.
func logExponential(d int) law {
	return law{"log-exponential", d, d, func(x, gradient []float64) (logDensity float64) {
		for i, value := range x {
			logDensity, gradient[i] = logDensity+value-math.Exp(value), 1-math.Exp(value)
		}
		return logDensity
	}, func(int) (float64, float64) { return -0.5772156649, math.Pi * math.Pi / 6 }}
}

// hidden is standard normal, but for x[0], which has sd 1 about 0.3 times the sum of the rest.
// The diagonal metric leaves it one slow direction among many quick ones.
func hidden(d int) law {
	const slope = 0.3
	return law{"one slow direction", d, 1, func(x, gradient []float64) float64 {
		residual := x[0] - slope*kernel.Sum(x[1:])
		for i := range x {
			gradient[i] = slope*residual - x[i]
		}
		gradient[0] = -residual
		return -(residual*residual + kernel.Dot(x[1:], x[1:])) / 2
	}, func(i int) (float64, float64) {
		if i == 0 {
			return 0, 1 + slope*slope*float64(d-1)
		}
		return 0, 1
	}}
}

// halfNormal is standard normal, and not valid where x[0] is negative.
func halfNormal(d int) law {
	return law{"half normal", d, d, func(x, gradient []float64) float64 {
		for i := range x {
			gradient[i] = -x[i]
		}
		return -kernel.Dot(x, x)/2 + 0*math.Sqrt(x[0])
	}, func(i int) (float64, float64) {
		if i == 0 {
			return math.Sqrt(2 / math.Pi), 1 - 2/math.Pi
		}
		return 0, 1
	}}
}

// start returns chains that lie between 0 and 2 in every coordinate.
func (l law) start(lanes int, key random.Key, smooth bool) (*State, *random.Stream) {
	state, rng := NewState(l, l.dimension, lanes, smooth), random.NewLanes(lanes, key)
	for k, u := range rng.Uniforms(len(state.Current.X)) {
		state.Current.X[k] = 2 * u
	}
	state.Refresh()
	return state, rng
}
