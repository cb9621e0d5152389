package modeltest

import (
	"math"

	"github.com/mote/mote/ssm"
)

// A Fault gives all of one chain's particles the log weight Value at one time:
// their potential or, if InJoin, their weight as parents of that time's state.
type Fault struct {
	Time, Lane int
	Value      float64
	InJoin     bool
}

// Cause returns the cause of the *ssm.Failure that the fault should bring.
func (f Fault) Cause() error {
	if math.IsInf(f.Value, -1) {
		return ssm.ErrZeroWeights
	}
	return ssm.ErrNotANumber
}

// In returns model, whose batches must be ssm.Joiners, with the fault.
func (f Fault) In(model ssm.Model[float64]) ssm.Model[float64] { return faultyModel{model, f} }

type faultyModel struct {
	ssm.Model[float64]
	fault Fault
}

func (m faultyModel) Batch(lanes int) ssm.Batch[float64] {
	return faultyBatch{m.Model.Batch(lanes), m.fault, lanes}
}

type faultyBatch struct {
	ssm.Batch[float64]
	fault Fault
	lanes int
}

func (b faultyBatch) spoil(logs []float64, t int, inJoin bool) {
	for k := b.fault.Lane; t == b.fault.Time && inJoin == b.fault.InJoin && k < len(logs); k += b.lanes {
		logs[k] = b.fault.Value
	}
}

func (b faultyBatch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	b.Batch.Weigh(step, logPotentials)
	b.spoil(logPotentials, step.Time, false)
}

func (b faultyBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	b.Batch.(ssm.TransitionDensity[float64]).Join(t, previous, path, logWeights, out)
	b.spoil(out, t, true)
}
