package kalmantest

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mote/mote/internal/testutil/near"
)

// joint returns the distribution of x[0], y[0], x[1], y[1] and so on, stacked. The
// stack z solves z = links z + noise, where the noise has independent blocks.
func joint(m Model, steps int) Gaussian {
	states := len(m.InitialMean)
	width := states + len(m.Observation)
	size := steps * width
	links, noise := mat.NewDense(size, size, nil), Gaussian{mat.NewVecDense(size, nil), mat.NewDense(size, size, nil)}
	place := func(into *mat.Dense, row, column int, block [][]float64) {
		into.Slice(row, row+len(block), column, column+len(block[0])).(*mat.Dense).Copy(matrix(block))
	}
	for t := range steps {
		x, y := t*width, t*width+states
		mean, cov := m.InitialMean, m.InitialCov
		if t > 0 {
			mean, cov = m.StateOffsets[t], m.StateCov
			place(links, x, x-width, m.Transition)
		}
		place(links, y, x, m.Observation)
		place(noise.Cov, x, x, cov)
		place(noise.Cov, y, y, m.ObservationCov)
		copy(noise.Mean.RawVector().Data[x:], mean)
		copy(noise.Mean.RawVector().Data[y:], m.ObservationOffsets[t])
	}
	// The links point backwards, so the inverse of 1 - links is a finite series.
	solve := mat.NewDense(size, size, nil)
	for range size {
		solve = product(links, solve)
		for i := range size {
			solve.Set(i, i, 1)
		}
	}
	return Gaussian{times(solve, noise.Mean), product(solve, noise.Cov, solve.T())}
}

// condition conditions the stack on the given rows at once, and returns their log density.
func condition(t *testing.T, all Gaussian, states int, rows [][]float64) (Gaussian, float64) {
	var picks [][]float64
	var values []float64
	for time, row := range rows {
		for i, value := range row {
			if !math.IsNaN(value) {
				pick := make([]float64, all.Mean.Len())
				pick[time*(states+len(row))+states+i] = 1
				picks, values = append(picks, pick), append(values, value)
			}
		}
	}
	if picks == nil {
		return all, 0
	}
	pick := matrix(picks)
	mean, cross := times(pick, all.Mean), product(pick, all.Cov)
	cov := product(cross, pick.T())
	normal, ok := distmv.NewNormal(mean.RawVector().Data, mat.NewSymDense(len(values), cov.RawMatrix().Data), nil)
	var gain mat.Dense
	if err := gain.Solve(cov, cross); err != nil || !ok {
		t.Fatal("the observed cells have a singular covariance")
	}
	mean.SubVec(mat.NewVecDense(len(values), values), mean)
	out := Gaussian{times(gain.T(), mean), product(gain.T(), cross)}
	out.Mean.AddVec(all.Mean, out.Mean)
	out.Cov.Sub(all.Cov, out.Cov)
	return out, normal.LogProb(values)
}

func checkAgainstJoint(t *testing.T, m Model, y [][]float64, got Solution) {
	states, all := len(m.InitialMean), joint(m, len(y))
	check := func(name string, time int, got Gaussian, known, offset int) {
		want, _ := condition(t, all, states, y[:known])
		from := time*(states+len(m.Observation)) + offset
		to := from + got.Mean.Len()
		if !mat.EqualApprox(got.Mean, want.Mean.SliceVec(from, to), 1e-10) || !mat.EqualApprox(got.Cov, want.Cov.Slice(from, to, from, to), 1e-10) {
			t.Errorf("%s differs at time %d", name, time)
		}
	}
	sum := 0.0
	for time := range y {
		check("Predicted", time, got.Predicted[time], time, 0)
		check("PredictedData", time, got.PredictedData[time], time, states)
		check("Filtered", time, got.Filtered[time], time+1, 0)
		check("Smoothed", time, got.Smoothed[time], len(y), 0)
		sum += got.Increments[time]
		if _, want := condition(t, all, states, y[:time+1]); !near.Within(sum, want, 1e-10) {
			t.Errorf("the log-likelihood to time %d is %v, want %v", time, sum, want)
		}
	}
	if got.LogLikelihood != sum {
		t.Errorf("the log-likelihood is %v, and its increments sum to %v", got.LogLikelihood, sum)
	}
}

func TestVectorModelMatchesJointConditioning(t *testing.T) {
	nan := math.NaN()
	m := Model{
		InitialMean: []float64{1, -2, 0.5},
		InitialCov:  [][]float64{{2, 0.3, 0}, {0.3, 1, 0}, {0, 0, 0}},
		Transition:  [][]float64{{0.9, 0.4, 0}, {-0.2, 0.7, 0.1}, {1, 0, 1}},
		StateCov:    [][]float64{{0.5, -0.1, 0}, {-0.1, 0.2, 0}, {0, 0, 0}},
		Observation: [][]float64{{1, 0.5, 0}, {0, -1, 2}}, ObservationCov: [][]float64{{0.3, 0.1}, {0.1, 0.6}},
		StateOffsets:       [][]float64{nil, {1, 0, 0}, {0, 2, 0}, {-1, 0, 3}, {0, 0, 0}},
		ObservationOffsets: [][]float64{{0, 1}, {2, 0}, {0, 0}, {-1, 1}, {4, 0}},
	}
	for _, y := range [][][]float64{
		{{0.3, 2}, {nan, 5}, {nan, nan}, {1.5, 9}, {4, nan}},
		{{nan, nan}, {1, 3}, {nan, nan}},
		{{nan, nan}, {nan, nan}},
		{{1, 2}},
	} {
		checkAgainstJoint(t, m, y, m.Solve(y))
	}
}

func TestScalarModelMatchesJointConditioning(t *testing.T) {
	got := Scalar{InitialMean: 1, InitialSD: 2, Phi: 0.8, Intercept: 1, StateSD: 0.5, ObservationSD: 3, Inputs: []float64{7, 0, 10}}.
		Solve([]float64{2, math.NaN(), 11})
	checkAgainstJoint(t, Model{
		InitialMean: []float64{1}, InitialCov: [][]float64{{4}}, Transition: [][]float64{{0.8}}, StateCov: [][]float64{{0.25}},
		Observation: [][]float64{{1}}, ObservationCov: [][]float64{{9}},
		StateOffsets: [][]float64{nil, {1}, {11}}, ObservationOffsets: make([][]float64, 3),
	}, [][]float64{{2}, {math.NaN()}, {11}}, got)
	if mean, variance := got.Filtered.Means(0)[0], got.Filtered.Variances(0)[0]; !near.Within(mean, 17.0/13, 1e-14) || !near.Within(variance, 36.0/13, 1e-14) {
		t.Errorf("the first filtered state has mean %v and variance %v", mean, variance)
	}
}
