package fit_test

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/dist"
)

// These puzzles have no exact filter. Brute force integrates their state on a grid.

// A chain is a state on a grid: the masses of its first value, and those of each step.
type chain struct {
	values, first []float64
	steps         [][]float64
}

// gridded puts densities on an even grid about zero.
func gridded(reach, spacing float64, first func(x float64) float64, step func(from, to float64) float64) (c chain) {
	for x := -reach; x < reach+spacing/2; x += spacing {
		c.values, c.first = append(c.values, x), append(c.first, spacing*first(x))
	}
	for _, from := range c.values {
		row := make([]float64, len(c.values))
		for k, to := range c.values {
			row[k] = spacing * step(from, to)
		}
		c.steps = append(c.steps, row)
	}
	return c
}

func normal(x, mean, sd float64) float64 { return math.Exp(logNormal(x, mean, sd)) }

// reverting is an autoregression that starts with the sd of its steps.
func reverting(slope, sd, reach, spacing float64) chain {
	return gridded(reach, spacing, func(x float64) float64 { return normal(x, 0, sd) },
		func(from, to float64) float64 { return normal(to, slope*from, sd) })
}

// logLikelihood is the forward algorithm.
func (c chain) logLikelihood(y []float64, logDensity func(y, x float64) float64) (sum float64) {
	ahead := c.first
	for _, value := range y {
		next, total := make([]float64, len(ahead)), 0.0
		for k, mass := range ahead {
			if mass *= math.Exp(logDensity(value, c.values[k])); mass > 1e-200 {
				floats.AddScaled(next, mass, c.steps[k])
				total += mass
			}
		}
		if !(total > 1e-100) {
			return math.Inf(-1)
		}
		floats.Scale(1/total, next)
		ahead, sum = next, sum+math.Log(total)
	}
	return sum
}

// counting turns a series into counts, of which it is the logarithm.
func counting(y []float64) []float64 {
	for t, value := range y {
		y[t] = math.Round(math.Exp(min(value, 3.5)))
	}
	return y
}

func logPoisson(y, logMean float64) float64 {
	logFactorial, _ := math.Lgamma(y + 1)
	return y*logMean - math.Exp(logMean) - logFactorial
}

// latent has counts or heavy tails about a state.
func (m maker) latent() puzzle {
	formula, fold := m.fold()
	level := m.among(1, 2)
	y := m.series(8+m.IntN(6), 0.3, func(float64) float64 { return level })
	top := dist.StudentT{DegreesOfFreedom: 3, Scale: 0.4}.LogDensity(0)
	observe, logDensity := "student_t(3, %s, 0.4)", func(y, predictor float64) float64 {
		return top - 2*math.Log1p((y-predictor)*(y-predictor)/0.48)
	}
	if m.IntN(3) > 0 {
		y, observe, logDensity = counting(y), "poisson(exp(%s))", logPoisson
	}
	state, text := reverting(0.5, 0.3, 3, 0.15), hiddenNoise+"observe y[t] ~ "+fmt.Sprintf(observe, "x[t] + "+formula)
	return puzzle{text, y, []axis{m.location(6, 500)}, func(a, _ float64) float64 {
		shift := fold(a)
		return state.logLikelihood(y, func(y, x float64) float64 { return logDensity(y, x+shift) })
	}}
}

// jumps has a level that seldom leaps, and data in which it may have. The law of a leap may read the level.
func (m maker) jumps() puzzle {
	const step, leap = 0.2, 2
	rate, shift, slope := m.among(0.05, 1e-3, 1e-6), m.among(0, 1.5, 3), m.among(0, 0.5)
	y := m.series(12, 0.1, func(t float64) float64 { return shift * math.Floor(t/7) })
	law, chance := fmt.Sprint(rate), func(from float64) float64 { return rate * math.Exp(slope*math.Tanh(from)) }
	if slope != 0 {
		law += fmt.Sprintf(" * exp(%v * tanh(x[t-1]))", slope)
	}
	event := "bernoulli(" + law + ")"
	if m.IntN(3) == 0 {
		event = "poisson(-log1m(" + law + "))"
	}
	text := fmt.Sprintf("x[1] ~ normal(0, 1)\nj[t] ~ %s\nx[t] ~ normal(x[t-1], j[t] > 0 ? %v : %v)\nobserve y[t] ~ normal(x[t], 0.2 + a)", event, leap, step)
	state := gridded(10, 0.16, func(x float64) float64 { return normal(x, 0, 1) }, func(from, to float64) float64 {
		return (1-chance(from))*normal(to, from, step) + chance(from)*normal(to, from, leap)
	})
	return puzzle{text, y, []axis{logCells("half_normal(2)", dist.HalfNormal{SD: 2}, -12, 2.5, 145)}, func(a, _ float64) float64 {
		return state.logLikelihood(y, func(y, x float64) float64 { return logNormal(y, x, 0.2+a) })
	}}
}

// population can only be simulated. Its births are a fold of the parameter.
func (m maker) population() puzzle {
	const most = 70
	formula, fold := m.fold()
	level := m.among(0.5, 2)
	y := counting(m.series(8+m.IntN(6), 0.2, func(float64) float64 { return level }))
	text := "N[1] = 3\nborn[t] ~ poisson(12 * inv_logit(" + formula + " - 2))\nleft[t] ~ binomial(N[t-1], 0.5)\nN[t] = left[t] + born[t]\n" +
		"observe y[t] ~ poisson(N[t] + 0.5)"
	return puzzle{text, y, []axis{cells("normal(0.5, 1.5)", dist.Normal{Mean: 0.5, SD: 1.5}, -7, 8, 500)}, func(a, _ float64) float64 {
		state, row := chain{first: make([]float64, most)}, make([]float64, most)
		for n := range row {
			row[n] = math.Exp(logPoisson(float64(n), math.Log(12)-math.Log1p(math.Exp(2-fold(a)))))
		}
		for n := range most {
			state.values, state.steps = append(state.values, float64(n)), append(state.steps, row)
			row = floats.ScaleTo(make([]float64, most), 0.5, row) // one more, who survives or not
			floats.AddScaled(row[1:], 0.5, state.steps[n][:most-1])
		}
		state.first[3] = 1
		return state.logLikelihood(y, func(y, n float64) float64 { return logPoisson(y, math.Log(n+0.5)) })
	}}
}

// foldedState shows the size of a state, and little or nothing of its sign.
func (m maker) foldedState() puzzle {
	level, tilt := m.among(0.5, 1.5, 3), m.among(0, 0.2)
	y := m.series(8+m.IntN(6), 0.3, func(float64) float64 { return level })
	formula, fold := "abs(x[t])", math.Abs
	if m.IntN(2) == 0 {
		formula, fold = "x[t]^2 / 2", func(x float64) float64 { return x * x / 2 }
	}
	text := fmt.Sprintf("x[1] ~ normal(a, 0.3)\nx[t] ~ normal(a + 0.5 * (x[t-1] - a), 0.3)\nobserve y[t] ~ normal(%s + %v * x[t], 0.6)", formula, tilt)
	state := reverting(0.5, 0.3, 3, 0.025) // an outlier draws the state to the kink, where the error falls only as the spacing's square
	return puzzle{text, y, []axis{m.location(6, 240)}, func(a, _ float64) float64 {
		return state.logLikelihood(y, func(y, x float64) float64 { return logNormal(y, fold(a+x)+tilt*(a+x), 0.6) })
	}}
}

// volatility has a state whose scale may be near zero, or be set by one outlier.
func (m maker) volatility() puzzle {
	size := m.among(0.3, 1)
	y := m.series(10+m.IntN(15), m.among(0.3, 1), func(float64) float64 { return 0 })
	text := "x[1] ~ normal(0, a)\nx[t] ~ normal(0.7 * x[t-1], a)\nobserve y[t] ~ normal(0, exp(x[t] / 2))"
	state, prior := reverting(0.7, 1, 9, 0.15), logCells(fmt.Sprintf("half_normal(%v)", size), dist.HalfNormal{SD: size}, -12, 2, 140)
	return puzzle{text, y, []axis{prior}, func(a, _ float64) float64 {
		return state.logLikelihood(y, func(y, x float64) float64 { return logNormal(y, 0, math.Exp(a*x/2)) })
	}}
}

// switching has regimes that make some rows noisy, about a mean that is a fold of the parameter or has it as a period.
// Or else they change the mean's sign, and so can swap their labels.
func (m maker) switching() puzzle {
	formula, fold := m.fold()
	level, period := m.among(1.5, 3), 3+5*m.Float64()
	prior, mean := m.location(6, 500), func(a, _ float64) float64 { return fold(a) }
	truth := func(float64) float64 { return level }
	if m.IntN(2) == 0 {
		formula, prior = "sin(2 * pi * t / a)", logCells("uniform(2.5, 60)", dist.Uniform{Lower: 2.5, Upper: 60}, math.Log(2.5), math.Log(60), 1500)
		mean = func(a, t float64) float64 { return math.Sin(2 * math.Pi * t / a) }
		truth = func(t float64) float64 { return mean(period, t) }
	}
	y, state := m.series(12+m.IntN(12), 0.5, truth), reverting(0.5, 0.3, 2, 0.2)
	if m.IntN(3) == 0 {
		for t := range y {
			y[t] *= m.among(-1, 1)
		}
		text := hiddenNoise + "s[t] ~ bernoulli(0.4)\nobserve y[t] ~ normal(x[t] + (s[t] ? a : -a), 0.6)"
		return puzzle{text, y, []axis{m.location(6, 300)}, func(a, _ float64) float64 {
			return state.logLikelihood(y, func(y, x float64) float64 { return math.Log(0.4*normal(y, x+a, 0.6) + 0.6*normal(y, x-a, 0.6)) })
		}}
	}
	text := hiddenNoise + "s[t] ~ bernoulli(0.1)\nobserve y[t] ~ normal(x[t] + " + formula + ", s[t] ? 3 : 0.6)"
	return puzzle{text, y, []axis{prior}, func(a, _ float64) float64 {
		left := make([]float64, len(y))
		for t, value := range y {
			left[t] = value - mean(a, float64(t+1))
		}
		return state.logLikelihood(left, func(y, x float64) float64 { return math.Log(0.9*normal(y, x, 0.6) + 0.1*normal(y, x, 3)) })
	}}
}
