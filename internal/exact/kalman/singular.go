package kalman

import (
	"slices"

	"github.com/mote/mote/internal/exact/tape"
	"github.com/mote/mote/internal/simd/kernel"
)

// An observation with no noise may be determined by the earlier ones. Its predictive
// sd is then 0, and it adds nothing to the log-likelihood if it agrees with them
// (Durbin and Koopman, 2012, section 6.4), and -Inf if it does not. For that sd to be
// 0 and not 1e-17, whatever cancels down to rounding error is set to zero.

const (
	// RoundingError is the share of a sum's terms below which the sum is zero.
	RoundingError = 1e-12
	// agreement is the share of its terms by which a determined observation may be off.
	agreement = 1e-8
)

// MaybeDetermined reports whether the earlier observations might determine one. They
// cannot if it reads a state whose noise, at this time, none of them has read.
func (s *System) MaybeDetermined() bool {
	for _, phase := range s.Phases {
		read := make([]bool, len(phase.Variables))
		var mark func(*Equation)
		mark = func(e *Equation) {
			for _, term := range e.terms() {
				if term.Lag == 0 && !read[term.Variable] {
					read[term.Variable] = true
					mark(phase.Variables[term.Variable])
				}
			}
		}
		bringsNoise := func(term Term) bool {
			return term.Lag == 0 && term.Certain && !read[term.Variable] && phase.Variables[term.Variable].noisy()
		}
		for _, observation := range phase.Observations {
			if !observation.noisy() && !slices.ContainsFunc(observation.Terms, bringsNoise) {
				return true
			}
			mark(observation)
		}
	}
	return false
}

func (e *Equation) noisy() bool { return e != nil && e.SD != NoNoise && !e.MayVanish }

// The scratch table has two rows, and then two columns.
var scale, flag = tape.At(scratchTable, 0), tape.At(scratchTable, 1)

func (l *layout) scratch(column int) tape.Cell { return tape.At(scratchTable, 2+column*l.height()) }

// zeroBelow sets to zero those rows of a source whose size is at most their limits.
func (b *builder) zeroBelow(source, from, rows int, limits tape.Cell) {
	t, values, small := b.tapeOf(source), b.cell(source, from), b.scratch(0)
	t.Do(rows, kernel.OpAbs, small, values)
	t.Do(rows, kernel.OpLessEqual, small, small, limits)
	t.Do(rows, kernel.OpSelect, values, small, zero.Repeated(), values)
}

// addSizes adds to scale the size of each term's part in a source.
func (b *builder) addSizes(source int, terms []Term) {
	t, size := b.tapeOf(source), b.scratch(0)
	for _, term := range terms {
		if row := b.rows[term.Ref]; source == means || b.loaded[source][row] {
			t.Do(1, kernel.OpMul, size, coefficient(term.Slope), b.cell(source, row))
			t.Do(1, kernel.OpAbs, size, size)
			t.Do(1, kernel.OpAdd, scale, scale, size)
		}
	}
}

// zeroCancelled clears the rounding error from the loadings of a sum of terms.
func (b *builder) zeroCancelled(row int, terms []Term) {
	b.one(kernel.OpCopy, scale, zero)
	for source := range b.loaded {
		b.addSizes(source, terms)
	}
	b.one(kernel.OpMul, scale, scale, roundingShare)
	for source, marks := range b.loaded {
		if marks[row] {
			b.zeroBelow(source, row, 1, scale)
		}
	}
}

// zeroDetermined clears what is left of the loadings that an observation with no noise
// has moved to the pivot, and of the means that it has moved by z times those.
func (b *builder) zeroDetermined(equation *Equation, pivot int, z tape.Cell) {
	for source := means; source < pivot; source++ {
		t, limits := b.tapeOf(source), b.scratch(1)
		has := b.loaded[pivot]
		if source != means {
			has = b.loaded[source]
		}
		splitMarked(b.loaded[pivot][:b.observed()], has, func(loaded bool, from, rows int) {
			if !loaded {
				return
			}
			t.Do(1, kernel.OpEqual, scale, coefficient(equation.SD), zero)
			t.Do(1, kernel.OpMul, scale, scale, roundingShare)
			if source == means {
				t.Do(1, kernel.OpMul, scale, scale, z)
			}
			t.Do(rows, kernel.OpMul, limits, b.cell(pivot, from), scale.Repeated())
			t.Do(rows, kernel.OpAbs, limits, limits)
			b.zeroBelow(source, from, rows, limits)
		})
	}
}

// standardiseOrSkip divides the innovation z by the predictive sd, and takes log sd from the
// log-likelihood. Where the sd is 0 it cancels the density's constant instead, or gives -Inf.
func (b *builder) standardiseOrSkip(equation *Equation, z, sd, logSD tape.Cell) {
	t, loss := &b.ofMeans, b.scratch(1)
	t.Do(1, kernel.OpCopy, scale, coefficient(equation.Size))
	b.addSizes(means, equation.Terms)
	t.Do(1, kernel.OpMul, scale, scale, agreementShare)
	t.Do(1, kernel.OpAbs, loss, z)
	t.Do(1, kernel.OpLess, flag, scale, loss)
	t.Do(1, kernel.OpSelect, loss, flag, infinity, normalConstant)
	t.Do(1, kernel.OpEqual, flag, sd, zero)
	t.Do(1, kernel.OpSelect, loss, flag, loss, logSD)
	t.Do(1, kernel.OpSub, logLikelihood, logLikelihood, loss)
	t.Do(1, kernel.OpDiv, z, z, sd)
	t.Do(1, kernel.OpSelect, z, flag, zero, z)
}
