package sampling

// A Checkpoint is all that a run needs to go on. It is plain data, to be
// stored by encoding/gob, which keeps the NaNs in it. Only the version of mote that
// made it is sure to continue it, and only with the same model and options.
type Checkpoint struct {
	Counters
	Groups []Group
	// Tasks are the finished parts of a search, such as that for the maximum of the likelihood.
	Tasks []Task
	// Populations are those of a method that moves them. Any Groups are the chains that then draw the states.
	Populations []Population
	// DrawsOnly ignores the saved samplers, as those of another release must be. The draws are summarised, and no more are made.
	DrawsOnly bool
	// Release lets a run empty the Chains as it takes them in, so that they are not held twice.
	Release bool
}

// Join returns the checkpoint of a run from those of its finished shards, in order.
// Resuming from it gives the whole run's result.
func Join(shards []*Checkpoint) *Checkpoint {
	joined := &Checkpoint{Counters: shards[0].Counters}
	for _, shard := range shards {
		joined.Groups = append(joined.Groups, shard.Groups...)
		joined.Tasks = append(joined.Tasks, shard.Tasks...)
		joined.Populations = append(joined.Populations, shard.Populations...)
	}
	return joined
}

// Chains counts the chains that the checkpoint holds.
func (c *Checkpoint) Chains() (chains int) {
	for _, group := range c.Groups {
		chains += len(group.Chains)
	}
	return chains
}

// Counters say how far a run has come. All its chains are in step.
type Counters struct {
	Warmed, Drawn int
	Tests         []Test
}

// A Test records that a run had not converged at some number of draws. It holds
// enough to tell where a run that wants a larger ESS would have tested next.
type Test struct {
	Draws             int
	WantedESS, MinESS float64
	// ForRHat is the factor by which R-hat asked the run to grow.
	ForRHat float64
	// Costly says that draws cost so much more than tests that the next test comes soon, whatever this one found.
	Costly bool
}

// A Task is what one of the independent parts of a stage found.
type Task struct {
	Stage, Index int
	Result       []float64
}

// A Population is one of a run's independent populations, after that many Steps.
type Population struct {
	Index, Steps int
	Finished     bool
	// State is the method's own: particles, weights and the like.
	State []byte
}

// A Group is the state of up to GroupSize chains that run side by side.
type Group struct {
	FirstChain int
	// Sampler is the method's own state: positions, step sizes and the like.
	Sampler []byte
	Chains  []Chain
}

// A Chain is what has been recorded of one chain.
type Chain struct {
	Record
	Tracker StateSums
	// Stays counts, for each time, the draws that left the path as it was.
	Stays []int
}

// A Record holds the draws that are kept of one chain.
type Record struct {
	// Parameters holds every draw of each parameter.
	Parameters [][]float64
	// Final holds the final states of evenly spaced draws, one after another.
	Final []float64
}

// StateSums stand for a chain's paths, which are too many to keep. Each row has a
// value for every state at every time.
type StateSums struct {
	Options struct {
		Chains    int
		Quantiles bool
	}
	Draws int
	// Sum and SumSquares are of offsets from the first draw, Shift.
	Shift, Sum, SumSquares []float64
	// Totals are values of Sum, for batch means. Thinned are draws, for quantiles.
	Totals, Thinned Snapshots
}

// Snapshots are taken at evenly spaced draws: Rows[k] at draw (k+1) * Spacing, from 1.
type Snapshots struct {
	Spacing int
	Rows    [][]float64
}
