package compile

// A Proposal is a way to draw each time's states. Package lang has the same values, for users.
type Proposal int

const (
	// Auto is Optimal where the model has it, and Bootstrap elsewhere.
	Auto Proposal = iota
	// Bootstrap draws from the transition, blind to the observation.
	Bootstrap
	// Optimal draws normal states given the observations that are linear in
	// them with normal noise. The potential is those observations' predictive density.
	Optimal
	// Steered cannot be asked for: it is the proposal of what Model.Steered returns.
	Steered
)

func (p Proposal) String() string {
	return [...]string{Auto: "auto", Bootstrap: "bootstrap", Optimal: "optimal", Steered: "steered"}[p]
}
