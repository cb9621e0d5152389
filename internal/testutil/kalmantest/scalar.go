package kalmantest

// A Scalar is the model, with times counted from 0,
//
//	x[0] ~ normal(InitialMean, InitialSD)
//	x[t] ~ normal(Phi*x[t-1] + Intercept + Inputs[t], StateSD)
//	y[t] ~ normal(x[t], ObservationSD)
//
// Nil Inputs are zero.
type Scalar struct {
	InitialMean, InitialSD  float64
	Phi, Intercept, StateSD float64
	ObservationSD           float64
	Inputs                  []float64
}

// Solve is Model.Solve for one series. Its results are those of component 0.
func (s Scalar) Solve(y []float64) Solution {
	single := func(value float64) [][]float64 { return [][]float64{{value}} }
	model := Model{
		InitialMean: []float64{s.InitialMean}, InitialCov: single(s.InitialSD * s.InitialSD),
		Transition: single(s.Phi), StateCov: single(s.StateSD * s.StateSD),
		Observation: single(1), ObservationCov: single(s.ObservationSD * s.ObservationSD),
	}
	var rows [][]float64
	for t, value := range y {
		offset := s.Intercept
		if s.Inputs != nil {
			offset += s.Inputs[t]
		}
		rows, model.StateOffsets = append(rows, []float64{value}), append(model.StateOffsets, []float64{offset})
	}
	return model.Solve(rows)
}
