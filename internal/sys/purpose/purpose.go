// Package purpose lists the values of random.Key.Purpose, which keep apart the random
// streams of one seed. A run is of one of the first four kinds, so those may overlap.
// Saved streams and checkpoints depend on these values: add to them, and change none.
package purpose

// A particle filter.
const (
	Filter uint64 = iota
	FilterDraws
	FilterPredictions
)

// A comparison of rules.
const (
	SimulatedData uint64 = iota + 1
	ForwardPass
	BackwardPass
)

// Markov chains.
const (
	Start uint64 = iota + 1
	Warmup
	Draw
	// Pilot is the first trial before the chains start. Further trials count up from it, and stay below ExactDraws.
	Pilot
)

// A population of parameters, whose states are then drawn as by Markov chains.
const (
	PopulationPrior = Pilot + iota
	PopulationMoves
	PopulationStarts
	PopulationTrials
	PopulationSeeds
)

// Tasks are those of a search, which may come before a run of any kind.
const Tasks uint64 = 1 << 48

// What may follow a run of any kind.
const (
	// ExactDraws are those from an exact filter's laws.
	ExactDraws uint64 = 1 << 16
	Forecast   uint64 = 1 << 17
	// After a fit: filters at its draws, choices among those draws, missing cells, and trials of a mixture fitted to them.
	BankFilters         uint64 = 1<<17 + 1
	BankDraws           uint64 = 1<<17 + 2
	MissingCells        uint64 = 1<<17 + 3
	MixtureDraws        uint64 = 1<<17 + 4
	Pointwise           uint64 = 1<<17 + 5
	Validity            uint64 = 1<<18 + 17
	ModeFilters         uint64 = 1<<18 + 18
	Modes               uint64 = 1<<18 + 16
	Lookout             uint64 = 1 << 19
	PathModes           uint64 = 1 << 18
	ReportPrior         uint64 = 1 << 40
	AveragedFilters     uint64 = 1<<40 + 1
	AveragedPredictions uint64 = 1<<40 + 2
)

// The chains and the proposals that find the evidence after a fit.
const (
	EvidenceStart uint64 = 1<<19 + iota
	EvidenceWarmup
	EvidenceDraw
	EvidenceProposals
	EvidenceLikelihoods
	EvidenceValidity
)
