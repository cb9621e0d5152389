package propagate

import (
	"math"

	"github.com/mote/mote/ssm"
)

// FinalStates returns one particle of the last time as a draw holds it: each
// measured variable at ssm.LastTimes. Values that no later time reads are NaN.
func FinalStates[S any](model ssm.Model[S], measured [][]float64, states ssm.States[S], position int) []float64 {
	shape := model.Shape()
	times := min(shape.Reach(), model.Steps())
	values := make([]float64, 0, times*len(measured))
	for k, column := range measured {
		for age := times - 1; age > 0; age-- {
			value := math.NaN()
			if k < len(shape.Earlier) && age <= len(shape.Earlier[k]) {
				if earlier, ok := any(states.Column(shape.Earlier[k][age-1])).([]float64); ok {
					value = earlier[position]
				}
			}
			values = append(values, value)
		}
		values = append(values, column[position])
	}
	return values
}
