package summary

// A Draw is one equally weighted draw from a posterior.
type Draw struct {
	// Chain and Iteration count from 0.
	Chain, Iteration int
	Parameters       []float64
	// States holds the first state at each of some times, then the next state.
	States []float64
}
