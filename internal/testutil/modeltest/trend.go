package modeltest

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Trend is a local linear trend, which Solve integrates by brute force on a square lattice:
//
//	level[t] = level[t-1] + slope[t-1] + LevelStep,   slope[t] = slope[t-1] + SlopeStep.
type Trend struct {
	// The levels lie from Low to High, and the slopes within Steepest of 0.
	Low, High, Steepest, Spacing float64
	Steps                        int
	// These are densities.
	First                func(level, slope float64) float64
	LevelStep, SlopeStep func(step float64) float64
	Potential            func(t int, level float64) float64
}

// Solve runs the forward-backward algorithm. The moments are those of the level and of the slope.
func (m Trend) Solve() (logLikelihood float64, filtered, smoothed [2]Moments) {
	levels, flat := int((m.High-m.Low)/m.Spacing), int(m.Steepest/m.Spacing)
	slopes := 2*flat + 1
	at := func(s, l int) [2]float64 {
		return [2]float64{m.Low + float64(l)*m.Spacing, float64(s-flat) * m.Spacing}
	}
	table := func(rows, columns int, value func(i, j int) float64) *mat.Dense {
		values := make([]float64, rows*columns)
		for k := range values {
			values[k] = value(k/columns, k%columns)
		}
		return mat.NewDense(rows, columns, values)
	}
	moves := func(n int, density func(float64) float64) *mat.Dense {
		return table(n, n, func(from, to int) float64 { return density(float64(to-from)*m.Spacing) * m.Spacing })
	}
	levelMoves, slopeMoves := moves(levels, m.LevelStep), moves(slopes, m.SlopeStep)
	// Each table has a row for each slope. A drift moves each row along by its slope, or back.
	drift := func(from *mat.Dense, sign int) *mat.Dense {
		return table(slopes, levels, func(s, l int) float64 {
			if l -= sign * (s - flat); l >= 0 && l < levels {
				return from.At(s, l)
			}
			return 0
		})
	}
	weigh := func(t int, law *mat.Dense) *mat.Dense {
		potentials := table(1, levels, func(_, l int) float64 { return m.Potential(t, at(0, l)[0]) })
		return table(slopes, levels, func(s, l int) float64 { return law.At(s, l) * potentials.At(0, l) })
	}
	describe := func(into *[2]Moments, t int, law *mat.Dense) {
		for k := range into {
			var sum, squares float64
			for j, weight := range law.RawMatrix().Data {
				value := at(j/levels, j%levels)[k]
				sum, squares = sum+weight*value, squares+weight*value*value
			}
			total := mat.Sum(law)
			into[k].Mean[t], into[k].SD[t] = sum/total, math.Sqrt(squares/total-sum*sum/total/total)
		}
	}
	for k := range filtered {
		filtered[k] = Moments{make([]float64, m.Steps), make([]float64, m.Steps)}
		smoothed[k] = Moments{make([]float64, m.Steps), make([]float64, m.Steps)}
	}
	forward := make([]*mat.Dense, m.Steps)
	ahead := table(slopes, levels, func(s, l int) float64 { return m.First(at(s, l)[0], at(s, l)[1]) * m.Spacing * m.Spacing })
	for t := range forward {
		forward[t] = weigh(t, ahead)
		describe(&filtered, t, forward[t])
		ahead.Product(slopeMoves.T(), drift(forward[t], 1), levelMoves)
	}
	backward := table(slopes, levels, func(int, int) float64 { return 1 })
	for t := m.Steps - 1; t >= 0; t-- {
		ahead.MulElem(forward[t], backward)
		describe(&smoothed, t, ahead)
		ahead.Product(slopeMoves, weigh(t, backward), levelMoves.T())
		backward = drift(ahead, -1)
	}
	return math.Log(mat.Sum(forward[m.Steps-1])), filtered, smoothed
}
