package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mote/mote/dist"
)

// A puzzle is a small model with its data, and what brute force needs to solve it.
type puzzle struct {
	text string
	y    []float64
	// axes has one or two, for the parameters in order.
	axes          []axis
	logLikelihood func(a, b float64) float64
}

// An axis is a prior, as cells of a grid with their log masses.
type axis struct {
	prior             string
	values, logMasses []float64
}

// A maker draws puzzles. Its data are often not the model's own.
type maker struct{ *rand.Rand }

func (m maker) among(values ...float64) float64 { return values[m.IntN(len(values))] }

// cells divides a range evenly.
func cells(prior string, law interface{ LogDensity(float64) float64 }, from, to float64, count int) axis {
	a, width := axis{prior: prior}, (to-from)/float64(count)
	for k := range count {
		value := from + width*(float64(k)+0.5)
		a.values, a.logMasses = append(a.values, value), append(a.logMasses, law.LogDensity(value)+math.Log(width))
	}
	return a
}

// logCells divides a range of logarithms evenly.
func logCells(prior string, law interface{ LogDensity(float64) float64 }, from, to float64, count int) axis {
	a := cells(prior, dist.Uniform{Lower: from, Upper: to}, from, to, count)
	for k, log := range a.values {
		a.values[k] = math.Exp(log)
		a.logMasses[k] += math.Log(to-from) + log + law.LogDensity(a.values[k])
	}
	return a
}

// location is a firm or a vague prior for what the data confine to within reach of zero.
func (m maker) location(reach float64, count int) axis {
	mean, sd := m.among(0, 0, 0.5), m.among(1, 3, 10, 1000)
	return cells(fmt.Sprintf("normal(%v, %v)", mean, sd), dist.Normal{Mean: mean, SD: sd}, -reach, reach, count)
}

func (m maker) scale() axis {
	const from, to, count = -9, 5, 112
	switch size := m.among(0.5, 2, 100); m.IntN(3) {
	case 0:
		return logCells(fmt.Sprintf("half_normal(%v)", size), dist.HalfNormal{SD: size}, from, to, count)
	case 1:
		return logCells(fmt.Sprintf("exponential(%v)", 1/size), dist.Exponential{Rate: 1 / size}, from, to, count)
	}
	return logCells("inv_gamma(0.001, 0.001)", dist.InvGamma{Shape: 0.001, Scale: 0.001}, from, to, count)
}

// series returns an autoregression about a mean, with noise, and now and then an outlier.
func (m maker) series(length int, noise float64, mean func(t float64) float64) (y []float64) {
	for t, x := 1, 0.0; t <= length; t++ {
		x = 0.5*x + 0.3*m.NormFloat64()
		y = append(y, mean(float64(t))+x+noise*m.NormFloat64())
	}
	y[m.IntN(length)] += m.among(0, 0, 3, -6)
	return y
}

const hiddenNoise = "x[1] ~ normal(0, 0.3)\nx[t] ~ normal(0.5 * x[t-1], 0.3)\n"

// kalman returns the log-likelihood of y[t] ~ normal(mean(t) + x[t], noise), where x[1] ~ normal(0, first).
func kalman(y []float64, first, slope, step, noise float64, mean func(t int) float64) float64 {
	x, variance, squares, product := 0.0, first*first, 0.0, 1.0
	for t, value := range y {
		total, gap := variance+noise*noise, value-mean(t)-x
		squares, product = squares+gap*gap/total, product*2*math.Pi*total
		x, variance = slope*(x+variance/total*gap), slope*slope*variance*noise*noise/total+step*step
	}
	return -(squares + math.Log(product)) / 2
}

// fold is a function of the parameter a that may be many to one.
func (m maker) fold() (string, func(float64) float64) {
	switch m.IntN(4) {
	case 0:
		return "a^2", func(a float64) float64 { return a * a }
	case 1:
		return "(a^3 / 3 - 2 * a)", func(a float64) float64 { return a*a*a/3 - 2*a }
	case 2:
		return "max(4 * a, -a)", func(a float64) float64 { return max(4*a, -a) }
	}
	return "a", func(a float64) float64 { return a }
}

var kinds = map[string]func(maker) puzzle{
	"clusters": maker.clusters, "rare counts": maker.rareCounts, "folded mean": maker.foldedMean, "cycle": maker.cycle,
	"indicator": maker.indicator, "regimes": maker.regimes, "local level": maker.localLevel, "hierarchy": maker.hierarchy,
	"latent": maker.latent, "jumps": maker.jumps, "population": maker.population, "folded state": maker.foldedState,
	"volatility": maker.volatility, "switching": maker.switching,
}

// clusters has a mode for each group of values under heavy tails.
func (m maker) clusters() puzzle {
	width, gap, y := m.among(0.05, 0.2, 1), m.among(1, 4, 9), make([]float64, 5+m.IntN(8))
	for t := range y {
		y[t] = gap*m.among(-1, 0, 1) + width*m.NormFloat64()
	}
	law := dist.StudentT{DegreesOfFreedom: m.among(1, 2, 4), Scale: width}
	text := fmt.Sprintf("observe y[t] ~ student_t(%v, a, %v)", law.DegreesOfFreedom, width)
	return puzzle{text, y, []axis{m.location(30, 6000)}, func(a, _ float64) (sum float64) {
		for _, value := range y {
			sum += law.LogDensity(value - a)
		}
		return sum
	}}
}

// rareCounts may have no event at all, and a prior that reaches far below floating point.
func (m maker) rareCounts() puzzle {
	shape, y := m.among(0.001, 0.05, 0.5, 2), make([]float64, 3+m.IntN(20))
	y[0] = m.among(0, 1, 1, 2)
	prior := logCells(fmt.Sprintf("gamma(%v, %v)", shape, shape), dist.Gamma{Shape: shape, Rate: shape}, -700, 4, 14000)
	logGamma, _ := math.Lgamma(shape + 1)
	prior.values, prior.logMasses = append(prior.values, 1e-300), append(prior.logMasses, shape*(math.Log(shape)-700)-logGamma)
	return puzzle{"observe y[t] ~ poisson(a)", y, []axis{prior}, func(a, _ float64) float64 {
		return dist.Poisson{Mean: a}.LogDensity(y[0]) - a*float64(len(y)-1)
	}}
}

func (m maker) foldedMean() puzzle {
	formula, fold := m.fold()
	level := m.among(0.5, 1.5, 3)
	y := m.series(12+m.IntN(12), 0.7, func(float64) float64 { return level })
	text := hiddenNoise + "observe y[t] ~ normal(x[t] + " + formula + ", b)"
	return puzzle{text, y, []axis{m.location(8, 640), m.scale()}, func(a, b float64) float64 {
		mean := fold(a)
		return kalman(y, 0.3, 0.5, 0.3, b, func(int) float64 { return mean })
	}}
}

func (m maker) cycle() puzzle {
	period, size, longest := 3+12*m.Float64(), m.among(0.4, 0.8, 1.5), m.among(20, 60)
	y := m.series(20+m.IntN(20), 0.7, func(t float64) float64 { return size * math.Sin(2*math.Pi*t/period) })
	periods := logCells(fmt.Sprintf("uniform(2.5, %v)", longest), dist.Uniform{Lower: 2.5, Upper: longest}, math.Log(2.5), math.Log(longest), 3000)
	wave, waveOf := make([]float64, len(y)), 0.0
	text := hiddenNoise + "observe y[t] ~ normal(x[t] + b * sin(2 * pi * t / a), 0.7)"
	return puzzle{text, y, []axis{periods, m.location(4, 50)}, func(a, b float64) float64 {
		for t := 0; t < len(y) && a != waveOf; t++ {
			wave[t] = math.Sin(2 * math.Pi * float64(t+1) / a)
		}
		waveOf = a
		return kalman(y, 0.3, 0.5, 0.3, 0.7, func(t int) float64 { return b * wave[t] })
	}}
}

// indicator has a slab that may be far wider than the data allow.
func (m maker) indicator() puzzle {
	chance, slab, level := m.among(0.5, 0.1, 0.001), m.among(1, 30, 1000), m.among(0, 0.6, 0.9, 1.2)
	y := m.series(15+m.IntN(15), 0.7, func(float64) float64 { return level })
	prior, law := fmt.Sprintf("normal(0, %v)", slab), dist.Normal{SD: slab}
	sizes := cells(prior, law, -4, 4, 200)
	for _, side := range []axis{cells(prior, law, -4-7*slab, -4, 400), cells(prior, law, 4, 4+7*slab, 400)} {
		sizes.values, sizes.logMasses = append(sizes.values, side.values...), append(sizes.logMasses, side.logMasses...)
	}
	on := axis{fmt.Sprintf("bernoulli(%v)", chance), []float64{0, 1}, []float64{math.Log1p(-chance), math.Log(chance)}}
	return puzzle{hiddenNoise + "observe y[t] ~ normal(x[t] + a * b, 0.7)", y, []axis{on, sizes}, func(a, b float64) float64 {
		return kalman(y, 0.3, 0.5, 0.3, 0.7, func(int) float64 { return a * b })
	}}
}

// regimes can swap their labels, and may all but never switch.
func (m maker) regimes() puzzle {
	leave, shift, sd := m.among(0.2, 0.02, 1e-4), m.among(0, 1, 3), m.among(1.5, 3)
	y := m.series(16, 0.7, func(t float64) float64 { return shift * math.Floor(t/9) })
	prior := func(mean float64) axis {
		return cells(fmt.Sprintf("normal(%v, %v)", mean, sd), dist.Normal{Mean: mean, SD: sd}, -6*sd, 6*sd, 180)
	}
	text := fmt.Sprintf("s[1] ~ bernoulli(0.4)\ns[t] ~ bernoulli(s[t-1] ? %v : %v)\nobserve y[t] ~ normal(s[t] ? b : a, 0.8)", 1-leave, leave)
	densities := map[float64][]float64{}
	about := func(mean float64) []float64 {
		for t := len(densities[mean]); t < len(y); t++ {
			densities[mean] = append(densities[mean], math.Exp(logNormal(y[t], mean, 0.8)))
		}
		return densities[mean]
	}
	return puzzle{text, y, []axis{prior(0), prior(m.among(0, 1))}, func(a, b float64) float64 {
		off, on, second := 0.6, 0.4, about(b)
		for t, first := range about(a) {
			off, on = off*first, on*second[t]
			off, on = off+leave*(on-off), on+leave*(off-on)
		}
		return math.Log(off + on)
	}}
}

// localLevel has two scales, either of which may be near zero.
func (m maker) localLevel() puzzle {
	slope := m.among(0, 0.2)
	y := m.series(12+m.IntN(15), m.among(0.1, 1), func(t float64) float64 { return slope * t })
	text := "x[1] ~ normal(0, 5)\nx[t] ~ normal(x[t-1], a)\nobserve y[t] ~ normal(x[t], b)"
	return puzzle{text, y, []axis{m.scale(), m.scale()}, func(a, b float64) float64 {
		return kalman(y, 5, 1, a, b, func(int) float64 { return 0 })
	}}
}

// hierarchy is a funnel: the rows may differ no more than their noise explains.
func (m maker) hierarchy() puzzle {
	noise, centred := m.among(0.1, 0.7, 2), m.IntN(2) == 0
	y := m.series(4+m.IntN(20), m.among(0.1, 0.7), func(float64) float64 { return 1 })
	text := fmt.Sprintf("param e[%d] ~ normal(0, 1)\nobserve y[t] ~ normal(a + b * e[t], %v)", len(y), noise)
	if centred {
		text = fmt.Sprintf("param e[%d] ~ normal(a, b)\nobserve y[t] ~ normal(e[t], %v)", len(y), noise)
	}
	mean := cells("normal(0, 2)", dist.Normal{SD: 2}, -10, 10, 800)
	return puzzle{text, y, []axis{mean, m.scale()}, func(a, b float64) float64 {
		return kalman(y, b, 0, b, noise, func(int) float64 { return a })
	}}
}
