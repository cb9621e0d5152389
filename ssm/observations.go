package ssm

// An ObservationCounter is a Model that knows how many observations its likelihood
// scores. Likelihoods and evidences can be compared only on the same observations.
// Models from package lang count the cells of their observed columns that have a term.
type ObservationCounter interface{ ObservationsUsed() int }

// ObservationsUsed returns the model's count, or 0 if it is not an ObservationCounter.
func ObservationsUsed[S any](model Model[S]) int {
	if counter, ok := model.(ObservationCounter); ok {
		return counter.ObservationsUsed()
	}
	return 0
}
