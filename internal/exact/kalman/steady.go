package kalman

import (
	"math"
	"unsafe"

	"github.com/mote/mote/internal/exact"
)

// While slopes and sds stay the same, the loadings usually converge. From then on
// only the means need work, which is a small part of it in a large model.
type steadiness struct {
	// reached says that the last update of the loadings left them as they were in
	// every lane, given these coefficients.
	reached      bool
	coefficients []float64
	before       []float64
}

const (
	// steadyWithin is the most that a steady loading changes in a step, relative to
	// itself or to its row's conditional sd.
	steadyWithin = 1e-13
	testEvery    = 8
)

// holds says whether a step would leave the loadings as they are.
func (s *steadiness) holds(step *step, coefficients []float64) bool {
	if !s.reached || len(coefficients) != len(s.coefficients) {
		return false
	}
	for _, row := range step.shaping {
		if *bitsOf(coefficients, row) != *bitsOf(s.coefficients, row) {
			return false
		}
	}
	return true
}

// bitsOf lets a row be compared at once, with a NaN equal to itself.
func bitsOf(table []float64, row int) *[exact.Lanes]uint64 {
	return (*[exact.Lanes]uint64)(unsafe.Pointer((*[exact.Lanes]float64)(table[row*exact.Lanes:])))
}

// updateLoadings plays the loadings' tape, and now and then tests whether it need have.
func (f *Filter) updateLoadings(t int, step *step, coefficients []float64) {
	s, live := &f.steady, f.plan.live
	s.reached = false
	if t < len(f.plan.steps) || t%testEvery != 0 {
		step.ofLoadings.Run(f.starts[:])
		return
	}
	loadings := f.carried()[live*exact.Lanes:]
	s.before = append(s.before[:0], loadings...)
	step.ofLoadings.Run(f.starts[:])
	for k, loading := range loadings {
		row := k / exact.Lanes % live
		diagonal := loadings[(row*live+row)*exact.Lanes+k%exact.Lanes]
		// A lane of NaN is lost anyway, and holds up no other.
		if math.Abs(loading-s.before[k]) > steadyWithin*(math.Abs(loading)+math.Abs(diagonal)) {
			return
		}
	}
	s.reached, s.coefficients = true, append(s.coefficients[:0], coefficients...)
}

// lasting returns the tables that outlast a step. While the loadings are steady, a step reads
// what the last update of them left in the work table and the record.
func (f *Filter) lasting() [][]float64 {
	return [][]float64{f.carried(), f.tables[workTable], f.history.At(0)}
}

// Save implements exact.Saver.
func (f *Filter) Save() [][]float64 {
	if !f.steady.reached {
		return append(f.lasting(), nil)
	}
	return append(f.lasting(), f.steady.coefficients)
}

// Restore implements exact.Saver.
func (f *Filter) Restore(saved [][]float64) {
	for k, table := range f.lasting() {
		copy(table, saved[k])
	}
	f.steady.coefficients = saved[len(saved)-1]
	f.steady.reached = len(f.steady.coefficients) > 0
}
