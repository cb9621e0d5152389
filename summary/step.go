package summary

// A Step records how a population of parameters came to one target: a power of
// the likelihood, or the posterior given one more row of data.
type Step struct {
	// Rows is the number of rows seen, and Beta the power of their likelihood.
	Rows int
	Beta float64
	// Stages is the number of powers in which a row was taken in. It is more than
	// one where the row told too much for a single weighing.
	Stages int
	// LogIncrement is what the step adds to LogEvidence, whose standard error is SE.
	LogIncrement, LogEvidence, SE float64
	// ESS is the lowest effective sample size of the weights in the step.
	ESS float64
	// Resampled says that the population was then resampled and moved. Each chain
	// made Moves proposals, of which the share Acceptance, or else NaN, was accepted.
	Resampled  bool
	Moves      int
	Acceptance float64
	// Particles is the number of state particles, where there are any.
	Particles int
	// Mean and SD describe each parameter after the step.
	Mean, SD []float64
}
