package summary

// A Draw is one equally weighted draw from a posterior.
type Draw struct {
	// Chain and Iteration count from 0.
	Chain, Iteration int
	Parameters       []float64
	// States holds the first state at each of some times, then the next state.
	States []float64
}

// Progress is told now and then how far a stage of a run has come. The total
// may grow, and is 0 if it is unknown. Calls never overlap.
type Progress func(stage string, done, total int)

// Tell calls p, unless it is nil.
func (p Progress) Tell(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}
