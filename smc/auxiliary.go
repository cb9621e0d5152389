package smc

import (
	"fmt"
	"math"

	"github.com/mote/mote/ssm"
)

// lookAhead sets the weights, and each chain's ESS, to those that decide on
// resampling in an auxiliary filter. A chain that does not resample has no use
// for its guesses, so its log weights are left as they are.
func (f *Filter[S]) lookAhead() error {
	if f.spread != nil {
		f.spread.each(f.spread.lookPart)
	} else {
		f.guess(&f.worker, 0, len(f.ahead))
	}
	if !f.setWeights(f.carried) {
		f.setWeights(f.logWeights)
		return fmt.Errorf("at time step %d, the logarithm of a particle's look-ahead is not a finite number", f.time+1)
	}
	var logSums, ess [mostLanes]float64
	f.totals(&logSums, &ess)
	for lane := range f.chains {
		c := &f.chains[lane]
		c.logAhead, c.ESS = logSums[lane]-c.logSum, ess[lane]
	}
	return nil
}

// guess writes the products of weights and guesses to carried, which is idle
// between steps. A guess of zero would lose a particle's children, and with them
// unbiasedness, so it spoils the product.
func (f *Filter[S]) guess(w *worker[S], from, to int) {
	if clear(f.ahead[from:to]); f.looksAhead {
		w.mover.Batch.(ssm.LookAheader[S]).LookAhead(f.time, f.states.Slice(from, to), f.ahead[from:to])
	}
	for k := from; k < to; k++ {
		f.ahead[k] -= float64(f.options.Flatten * f.logWeights[k])
		if math.IsInf(f.logWeights[k], -1) || f.failures.Cause(k&(len(f.chains)-1)) != nil {
			f.ahead[k] = 0
		}
		if f.carried[k] = f.logWeights[k] + f.ahead[k]; math.IsInf(f.ahead[k], -1) {
			f.carried[k] = math.NaN()
		}
	}
}

// undoLookAhead divides children's weights by the guesses that chose their parents.
func (f *Filter[S]) undoLookAhead(from, to int) {
	for k := from; k < to; k++ {
		if f.chains[k&(len(f.chains)-1)].Resampled {
			f.logWeights[k] -= f.ahead[f.ancestors[k]]
		}
	}
}
