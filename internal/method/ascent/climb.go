package ascent

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A Summit is where a climb ended.
type Summit struct {
	X      []float64
	Height float64
	// Heights holds the height after each iteration. Settled says that the last ones gained nothing.
	Heights []float64
	Settled bool
}

// Climb maximises an exact objective by BFGS, from a point where it is finite. No coordinate's
// standard deviation is at first taken to be more than its scale. Derivatives are central
// differences, and a line search tries its steps together, as both then fill the lanes.
func Climb(ctx context.Context, o Objective, start, scales []float64) (Summit, error) {
	const mostIterations, enough = 1000, 1e-8
	heights, err := o.Evaluate(ctx, [][]float64{start}, random.Key{})
	if err != nil {
		return Summit{}, err
	}
	s := Summit{X: start, Height: heights[0], Heights: heights, Settled: len(start) == 0}
	if s.Settled || !kernel.IsFinite(s.Height) {
		return s, nil
	}
	slope, err := newSlope(ctx, o, start, scales)
	if err != nil {
		return s, err
	}
	inverse, fresh := slope.inverseCurvature(), true
	for range mostIterations {
		var direction mat.VecDense
		direction.MulVec(inverse, mat.NewVecDense(len(s.X), slope.gradient))
		x, height, err := searchLine(ctx, o, s.X, direction.RawVector().Data, s.Height)
		if err != nil {
			return s, err
		}
		step, gain, before := floats.SubTo(make([]float64, len(x)), x, s.X), height-s.Height, slope.gradient
		s.X, s.Height, s.Heights = x, height, append(s.Heights, height)
		stalled := gain < enough+1e-13*math.Abs(height)
		if stalled && fresh {
			s.Settled = true
			break
		}
		if err := slope.moveTo(ctx, x); err != nil {
			return s, err
		}
		if fresh = stalled; fresh { // a stall counts only if what has been learnt is not to blame
			inverse = slope.inverseCurvature()
		} else {
			learn(inverse, step, floats.SubTo(make([]float64, len(x)), before, slope.gradient))
		}
	}
	return s, nil
}

// learn is the BFGS update of the inverse of minus the Hessian, after a step along which the gradient fell.
func learn(inverse *mat.SymDense, step, fall []float64) {
	curvature := floats.Dot(step, fall)
	if !(curvature > 1e-10*floats.Norm(step, 2)*floats.Norm(fall, 2)) {
		return
	}
	s, y := mat.NewVecDense(len(step), step), mat.NewVecDense(len(fall), fall)
	var hy mat.VecDense
	hy.MulVec(inverse, y)
	inverse.RankTwo(inverse, -1/curvature, s, &hy)
	inverse.SymRankOne(inverse, (1+mat.Dot(y, &hy)/curvature)/curvature, s)
}

// searchLine returns the highest of some points along a direction, or x if none is above its height.
func searchLine(ctx context.Context, o Objective, x, direction []float64, height float64) ([]float64, float64, error) {
	for _, shortening := range []float64{1, 1e-3, 1e-6, 1e-9} {
		var points [][]float64
		for _, length := range []float64{4, 2, 1, 0.6, 0.3, 0.1, 0.03, 0.01} {
			points = append(points, floats.AddScaledTo(make([]float64, len(x)), x, length*shortening, direction))
		}
		heights, err := o.Evaluate(ctx, points, random.Key{})
		if err != nil {
			return nil, 0, err
		}
		if best := floats.MaxIdx(heights); heights[best] > height {
			return points[best], heights[best], nil
		}
	}
	return x, height, nil
}

// A slope is the gradient at a point, with each coordinate's standard deviation given
// the others. That sets the width of the differences, whatever the coordinate's units.
type slope struct {
	o                     Objective
	gradient, sds, scales []float64
}

func newSlope(ctx context.Context, o Objective, x, scales []float64) (*slope, error) {
	s := &slope{o: o, sds: slices.Clone(scales), scales: scales}
	for range 2 { // the first finds the widths
		if err := s.moveTo(ctx, x); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *slope) moveTo(ctx context.Context, x []float64) error {
	const width, mostGrowth = 2e-3, 4
	s.gradient = make([]float64, len(x))
	curvature := make([]float64, len(x))
	for _, term := range s.o {
		at := Pick(x, term.Rows)
		points := [][]float64{at}
		for k, row := range term.Rows {
			points = append(points, shifted(at, k, width*s.sds[row]), shifted(at, k, -width*s.sds[row]))
		}
		values, err := term.Evaluate(ctx, points, random.Key{})
		if err != nil {
			return err
		}
		for k, row := range term.Rows {
			h, rise, fall := width*s.sds[row], values[1+2*k]-values[0], values[0]-values[2+2*k]
			switch { // beside a wall, only a slope away from it counts
			case kernel.IsFinite(rise) && kernel.IsFinite(fall):
				s.gradient[row] += (rise + fall) / (2 * h)
				curvature[row] += (fall - rise) / (h * h)
			case kernel.IsFinite(rise):
				s.gradient[row] += max(rise, 0) / h
			case kernel.IsFinite(fall):
				s.gradient[row] += min(fall, 0) / h
			}
		}
	}
	for row, c := range curvature {
		s.sds[row] = min(1/math.Sqrt(math.Abs(c)), mostGrowth*s.sds[row], s.scales[row])
	}
	return nil
}

func (s *slope) inverseCurvature() *mat.SymDense {
	inverse := mat.NewSymDense(len(s.sds), nil)
	for k, sd := range s.sds {
		// Where the surface is steep and straight, a step of Newton's would go anywhere.
		inverse.SetSym(k, k, min(sd*sd, s.scales[k]/math.Abs(s.gradient[k])))
	}
	return inverse
}

func shifted(x []float64, k int, by float64) []float64 {
	x = slices.Clone(x)
	x[k] += by
	return x
}

// Curvature returns the Quadratic of an exact objective at its maximum, by central differences.
func Curvature(ctx context.Context, o Objective, x, scales []float64) (Quadratic, error) {
	// Differences this wide, in conditional standard deviations, leave an error of about flat.
	const width, flat = 5e-3, 1e-6
	s, err := newSlope(ctx, o, x, scales)
	if err != nil || len(x) == 0 {
		return Quadratic{}, err
	}
	precision := mat.NewSymDense(len(x), nil)
	for _, term := range o {
		at := Pick(x, term.Rows)
		for i, row := range term.Rows {
			var points [][]float64
			for j, column := range term.Rows[:i+1] {
				for _, signs := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
					points = append(points, shifted(shifted(at, i, signs[0]*width*s.sds[row]), j, signs[1]*width*s.sds[column]))
				}
			}
			values, err := term.Evaluate(ctx, points, random.Key{})
			if err != nil {
				return Quadratic{}, err
			}
			for j, column := range term.Rows[:i+1] {
				v := values[4*j:]
				precision.SetSym(row, column, precision.At(row, column)-(v[0]-v[1]-v[2]+v[3])/(4*width*width))
			}
		}
	}
	for row := range x { // a coordinate that is against a wall has no curvature
		if !kernel.IsFinite(precision.At(row, row)) {
			for column := range x {
				precision.SetSym(row, column, 0)
			}
		}
	}
	return newQuadratic(x, mat.NewDiagDense(len(x), s.sds), precision, flat), nil
}
