package ascent

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/random"
)

// Reading returns the terms that read a row, and their places among all.
func (o Objective) Reading(row int) (terms Objective, places []int) {
	for g, term := range o {
		if slices.Contains(term.Rows, row) {
			terms, places = append(terms, term), append(places, g)
		}
	}
	return terms, places
}

// Axes corrects a guess at each coordinate's standard deviation given the others, near the maximum of a
// noisy objective. It steps to both sides, ever nearer or further, until the fall stands out from the noise.
func Axes(l *ledger.Ledger, o Objective, x, guesses []float64, options PolishOptions) (Quadratic, error) {
	const mostSteps, stride, firstWidth = 8, 2.5, 5
	results, err := l.Run("finding the scales", len(x), func(row int, key random.Key) ([]float64, error) {
		terms, _ := o.Reading(row)
		least := 1.5 + 3.5*options.Noise*math.Sqrt(float64(len(terms))/float64(len(o)))
		width, widest := firstWidth*guesses[row], 2*options.Scales[row]
		middle, err := terms.Evaluate(l.Context(), [][]float64{x}, key)
		if err != nil {
			return nil, err
		}
		for step, nearer := 0, false; ; step++ {
			key.Part += 1 << 52
			width = min(width, widest)
			heights, err := terms.Evaluate(l.Context(), [][]float64{shifted(x, row, width), shifted(x, row, -width)}, key)
			switch fall := middle[0] - (heights[0]+heights[1])/2; {
			case err != nil:
				return nil, err
			case step == mostSteps || math.IsNaN(fall):
				return []float64{width / 2}, nil
			case fall > stride*stride*1.5*least:
				width, nearer = width/stride, true
			case fall < least && !nearer && width < widest:
				width *= stride
			default:
				return []float64{width / math.Sqrt(2*max(fall, least))}, nil
			}
		}
	})
	if err != nil {
		return Quadratic{}, err
	}
	return Diagonal(x, slices.Concat(results...)), nil
}
