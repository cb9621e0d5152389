// Package ascent maximises a function that is a sum of terms, each of a few coordinates,
// as a panel's log-likelihood is. [Climb] is for exact values, and [Polish] for noisy ones.
package ascent

import (
	"context"
	"slices"

	"github.com/mote/mote/random"
)

// A Term is a function of some coordinates, its Rows. It may be shared between goroutines.
type Term struct {
	Rows []int
	// Evaluate returns the term at some points, each of which has a value for each of Rows.
	// It is -Inf where the model is not valid. An exact term ignores the key.
	Evaluate func(ctx context.Context, points [][]float64, key random.Key) ([]float64, error)
	// Parts, if set, splits the term at one point into the conditional log-likelihoods of stretches of its data.
	Parts func(ctx context.Context, point []float64, key random.Key) ([]float64, error)
}

// An Objective is a sum of terms.
type Objective []Term

// Pick returns some elements of x.
func Pick(x []float64, rows []int) []float64 {
	picked := make([]float64, len(rows))
	for k, row := range rows {
		picked[k] = x[row]
	}
	return picked
}

// Put returns a copy of x with other values at some rows.
func Put(x []float64, rows []int, values []float64) []float64 {
	x = slices.Clone(x)
	for k, row := range rows {
		x[row] = values[k]
	}
	return x
}

// Restricted returns the objective as a function of some rows, in rising order, while the rest stay as in x.
func (o Objective) Restricted(x []float64, moving []int) (restricted Objective) {
	for _, term := range o {
		var rows, places []int
		for place, row := range term.Rows {
			if k, moves := slices.BinarySearch(moving, row); moves {
				rows, places = append(rows, k), append(places, place)
			}
		}
		held := Pick(x, term.Rows)
		own := Term{Rows: rows, Evaluate: func(ctx context.Context, points [][]float64, key random.Key) ([]float64, error) {
			whole := make([][]float64, len(points))
			for i, point := range points {
				whole[i] = Put(held, places, point)
			}
			return term.Evaluate(ctx, whole, key)
		}}
		if term.Parts != nil {
			own.Parts = func(ctx context.Context, point []float64, key random.Key) ([]float64, error) {
				return term.Parts(ctx, Put(held, places, point), key)
			}
		}
		restricted = append(restricted, own)
	}
	return restricted
}

// ByTerm returns, for each term, its values at some points.
func (o Objective) ByTerm(ctx context.Context, points [][]float64, key random.Key) (values [][]float64, err error) {
	values = make([][]float64, len(o))
	for g, term := range o {
		local := make([][]float64, len(points))
		for i, point := range points {
			local[i] = Pick(point, term.Rows)
		}
		if values[g], err = term.Evaluate(ctx, local, key); err != nil {
			return nil, err
		}
		key.Part += partsEach
	}
	return values, nil
}

// partsEach keeps the terms' random numbers apart, as a term counts up from the Part that it is given.
const partsEach = 1 << 32

// Evaluate returns the objective at some points.
func (o Objective) Evaluate(ctx context.Context, points [][]float64, key random.Key) ([]float64, error) {
	values, err := o.ByTerm(ctx, points, key)
	sums := make([]float64, len(points))
	for _, term := range values {
		for i, value := range term {
			sums[i] += value
		}
	}
	return sums, err
}
