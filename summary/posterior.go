package summary

// A Posterior describes the draws of a run, or of its shard.
type Posterior struct {
	// Draws and Warmup count the iterations of each chain. FirstChain is 0 but in a shard.
	Chains, FirstChain, Draws, Warmup int
	// Verdict says whether the run converged, and why not.
	Verdict Verdict
	// Stalled says that it stopped before its limit, as more draws were not helping.
	Stalled bool

	ParameterNames []string
	Parameters     []Quantity
	// ParameterDraws holds every draw, by parameter and then by chain.
	ParameterDraws [][][]float64

	StateNames []string
	States     []Series
	// UpdateRate is the share of the draws that renewed the path at each time.
	// It is nil for a method that does not count them.
	UpdateRate []float64

	// Joint holds some thousands of evenly spaced draws of the parameters with
	// the states at FinalTimes.
	Joint      []Draw
	FinalTimes []int
}

// Judge applies the convergence rule to the Parameters and States.
func (p *Posterior) Judge(targetESS float64) Verdict {
	var parameters, states []Mixing
	for k, quantity := range p.Parameters {
		parameters = append(parameters, quantity.Mixing(p.ParameterNames[k]))
	}
	for k, series := range p.States {
		states = append(states, series.Mixing(p.StateNames[k]))
	}
	return Judge(targetESS, parameters, states)
}
