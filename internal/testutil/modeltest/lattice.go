package modeltest

import "math"

// A Lattice is a model of one state, which Solve integrates by brute force on evenly spaced Points from Low to High.
type Lattice struct {
	Low, High     float64
	Points, Steps int
	// Transition is a density, which is given NaN for the state before the first.
	Transition func(t int, from, to float64) float64
	Potential  func(t int, x float64) float64
}

// Moments holds a mean and an sd for each time.
type Moments struct{ Mean, SD []float64 }

// Solve runs the forward-backward algorithm.
func (l Lattice) Solve() (logLikelihood float64, filtered, smoothed Moments) {
	width := (l.High - l.Low) / float64(l.Points-1)
	at := func(k int) float64 { return l.Low + float64(k)*width }
	describe := func(into *Moments, t int, weight func(k int) float64) (total float64) {
		var sum, squares float64
		for k := range l.Points {
			total, sum, squares = total+weight(k), sum+weight(k)*at(k), squares+weight(k)*at(k)*at(k)
		}
		into.Mean[t], into.SD[t] = sum/total, math.Sqrt(squares/total-sum*sum/total/total)
		return total
	}
	filtered = Moments{make([]float64, l.Steps), make([]float64, l.Steps)}
	smoothed = Moments{make([]float64, l.Steps), make([]float64, l.Steps)}
	forward := make([][]float64, l.Steps)
	for t := range forward {
		forward[t] = make([]float64, l.Points)
		for to := range l.Points {
			if t == 0 {
				forward[t][to] = l.Transition(t, math.NaN(), at(to))
			}
			for from := 0; t > 0 && from < l.Points; from++ {
				forward[t][to] += forward[t-1][from] * l.Transition(t, at(from), at(to))
			}
			forward[t][to] *= width * l.Potential(t, at(to))
		}
		logLikelihood = math.Log(describe(&filtered, t, func(k int) float64 { return forward[t][k] }))
	}
	var later []float64
	for t := l.Steps - 1; t >= 0; t-- {
		backward := make([]float64, l.Points)
		for from := range backward {
			if later == nil {
				backward[from] = 1
			}
			for to, weight := range later {
				backward[from] += weight * l.Transition(t+1, at(from), at(to)) * width
			}
		}
		describe(&smoothed, t, func(k int) float64 { return forward[t][k] * backward[k] })
		for k := range backward {
			backward[k] *= l.Potential(t, at(k))
		}
		later = backward
	}
	return logLikelihood, filtered, smoothed
}

// LevelShiftText is a level that drifts slowly under heavy-tailed noise, so that a path must choose between the two levels of a shift.
const LevelShiftText = "x[1] ~ normal(0, 2)\nx[t] ~ normal(x[t-1], 0.03)\nobserve y[t] ~ student_t(3, x[t], 0.3)\n"

// LevelShift returns data for LevelShiftText, with that many rows about 4 and then about 0, of which the third is missing, and its Lattice.
func LevelShift(high, low int) ([]float64, Lattice) {
	y := make([]float64, high+low)
	for t := range y {
		if y[t] = 0.3 * math.Sin(float64(5*t)); t < high {
			y[t] += 4
		}
	}
	y[2] = math.NaN()
	return y, Lattice{
		Low: -5, High: 9, Points: 500, Steps: len(y),
		Transition: func(t int, from, to float64) float64 {
			sd := 0.03
			if t == 0 {
				from, sd = 0, 2
			}
			if z := (to - from) / sd; z*z < 400 {
				return math.Exp(-z*z/2) / (sd * math.Sqrt(2*math.Pi))
			}
			return 0
		},
		Potential: func(t int, x float64) float64 {
			if z := (y[t] - x) / 0.3; !math.IsNaN(z) {
				return 2 / (math.Pi * math.Sqrt(3) * 0.3 * (1 + z*z/3) * (1 + z*z/3))
			}
			return 1
		},
	}
}
