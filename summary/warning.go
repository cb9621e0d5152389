package summary

// A Warning tells of something that may be wrong with a run, or advises what to try.
// Its Kind says which of the other fields are set, and what they mean.
type Warning struct {
	Kind Kind
	// Name is that of a parameter or a state.
	Name string
	// Time counts from 1, as in a Problem. It is 0 where there is none.
	Time         int
	Value        float64
	Count, Total int
	Particles    int
	Cause        error
}

// A Kind is what a Warning is about.
type Kind string

// Warnings of what may be wrong, even in a run that has converged.
const (
	// Count of Total proposals were rejected as not valid. Cause explains one.
	InvalidProposals Kind = "invalid proposals"
	// Count of a population's Total likelihoods were not valid. Cause explains one.
	InvalidLikelihoods Kind = "invalid likelihoods"
	// Count of Total draws from the prior were not valid.
	InvalidPriorDraws Kind = "invalid prior draws"
	// The posterior has Count separate modes, which Name describes.
	SeveralModes Kind = "several modes"
	// The estimate of the likelihood, from that many Particles, is too noisy.
	NoisyLikelihood Kind = "noisy likelihood"
	// The ESS of the Particles fell to Value at Time, the worst of Count such times.
	// Collapse makes the states there wrong; LowESS makes them rough.
	Collapse Kind = "collapse"
	LowESS   Kind = "low ESS"
	// The mean or sd of the state Name at Time, from that many Particles, has a standard error of Value sds.
	RoughState Kind = "rough state"
	// A filter's log-likelihood may be off by about Value.
	ImpreciseLikelihood Kind = "imprecise likelihood"
	// A search found paths that make the log-likelihood higher, by Value, than a filter's.
	MissedPaths Kind = "missed paths"
	// From Time on, the column of that Name lay far from every particle's prediction.
	LostData Kind = "lost data"
	// Every particle died in Count of Total replicates.
	DeadReplicates Kind = "dead replicates"
	// The replicates' log-likelihoods have an sd of Value.
	NoisyReplicates Kind = "noisy replicates"
	// Count of Total replicates with that many Particles failed. Cause explains one.
	FailedReplicates Kind = "failed replicates"
	// Up to Time a filter's paths have one ancestor, or fewer than Count.
	OneAncestor  Kind = "one ancestor"
	FewAncestors Kind = "few ancestors"
	// The paths of a replicate of backward sampling share one ancestor at Time.
	MergedPaths Kind = "merged paths"
)

// Advice after a run that has not converged.
const (
	// The options fixed the number of draws, or the size of a population.
	FixedDraws      Kind = "fixed draws"
	FixedPopulation Kind = "fixed population"
	// The run reached its limit of Count draws in all.
	DrawLimit Kind = "draw limit"
	// The chains disagree about Name by more than slow mixing explains.
	SeparateModes Kind = "separate modes"
	// Name mixes worst: a parameter, a state at Time, or such a state that is drawn exactly.
	SlowParameter  Kind = "slow parameter"
	SlowState      Kind = "slow state"
	SlowExactState Kind = "slow exact state"
	// Hamiltonian trajectories diverged.
	DivergentTrajectories Kind = "divergent trajectories"
	// The path has modes that could not be weighed.
	ManyOutliers Kind = "many outliers"
	// A population moved too little, could not be tempered further, nearly died out,
	// or left its evidence uncertain.
	SlowPopulation    Kind = "slow population"
	StalledTempering  Kind = "stalled tempering"
	ImpossibleData    Kind = "impossible data"
	ImpreciseEvidence Kind = "imprecise evidence"
	// Two estimates of the evidence disagree.
	UnconfirmedEvidence Kind = "unconfirmed evidence"
	// Particle filters could not find the likelihood that the evidence needs.
	UnfilteredEvidence Kind = "unfiltered evidence"
	// The run stopped at Count draws in all, as it would not have converged by its limit.
	Hopeless Kind = "hopeless"
	// The data do not bound Name, and its prior spans more orders of magnitude than floating point.
	VaguePrior Kind = "vague prior"
	// The model fits some of the data exactly as Name goes to zero.
	ExactFit Kind = "exact fit"
	// The data settle only a combination of the two parameters in Name.
	Ridge Kind = "ridge"
	// The discrete parameter, or the discrete state, Name hardly moved.
	UnmovedParameter Kind = "unmoved parameter"
	UnmovedState     Kind = "unmoved state"
)

// String words the warning for a Go program, whose options it names.
func (w Warning) String() string { return Wording{}.Warning(w) }
