// Package summary holds the posterior summaries that samplers return, and the
// rule that says whether a run has converged.
package summary

// A Quantity summarises the draws of one scalar, such as a parameter. A figure
// that the draws do not define is NaN.
type Quantity struct {
	Mean    Number `json:"mean"`
	SD      Number `json:"sd"`
	MCSE    Number `json:"mcse"` // the Monte Carlo standard error of Mean
	Q05     Number `json:"q05"`
	Q50     Number `json:"q50"`
	Q95     Number `json:"q95"`
	ESSBulk Number `json:"ess_bulk"`
	ESSTail Number `json:"ess_tail"`
	RHat    Number `json:"rhat"`

	// Constant is set when every draw of every chain has the same finite value.
	Constant bool `json:"constant,omitempty"`
}

// A Series summarises one state at each time. Slices that a method does not
// compute are nil, and every figure is NaN where the state does not exist.
//
// ESS and RHat are NaN just where convergence does not apply: the state is
// constant or does not exist. Draws that are too few or not finite have an ESS
// of 0 and an infinite RHat.
type Series struct {
	Mean Numbers `json:"mean"`
	SD   Numbers `json:"sd"`
	Q05  Numbers `json:"q05,omitempty"`
	Q50  Numbers `json:"q50,omitempty"`
	Q95  Numbers `json:"q95,omitempty"`
	ESS  Numbers `json:"ess,omitempty"`
	RHat Numbers `json:"rhat,omitempty"`
}
