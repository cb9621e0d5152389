package kalman

import (
	"math"

	"github.com/mote/mote/internal/exact/tape"
)

// The tables that the tapes work on.
const (
	// workTable has a span of rows for the means, and then one for each source.
	workTable = iota
	// carriedTable is the same for the live rows alone, between one time and the next.
	carriedTable
	coefficientTable
	// recordTable holds what the way back needs of one time.
	recordTable
	constantTable
	likelihoodTable
	// Going back, sourceTable has each source's value, laterTable those of the
	// sources that were carried on, and noiseTable fresh normal values.
	sourceTable
	laterTable
	noiseTable
	scratchTable
	tableCount
)

// constants are the rows of constantTable.
var constants = []float64{0, -0.5, math.NaN(), math.Inf(1), -math.Log(2*math.Pi) / 2, RoundingError, agreement}

var (
	zero, minusHalf, notANumber   = tape.At(constantTable, 0), tape.At(constantTable, 1), tape.At(constantTable, 2)
	infinity, normalConstant      = tape.At(constantTable, 3), tape.At(constantTable, 4)
	roundingShare, agreementShare = tape.At(constantTable, 5), tape.At(constantTable, 6)
	logLikelihood                 = tape.At(likelihoodTable, 0)
)

// A plan is a system's steps for the likelihood alone, or with all that results need.
type plan struct {
	*layout
	steps []*step
	// The most sources, and rows of the record, of any step.
	sources, recorded int
}

// A step is what one phase does.
type step struct {
	// A step forward plays ofLoadings, which reads no mean, and then ofMeans.
	ofLoadings, ofMeans, backward tape.Tape
	// shaping lists the coefficients that ofLoadings reads.
	shaping   []int
	rotations []rotation
	// valueAt tells where the way back finds the value of each source. The first are those carried in.
	valueAt []location
	dropped int
	// means and loadings say where the record has the shown rows.
	means    []span
	loadings [][]span
	// carries marks the loadings that the next time reads.
	carries pattern
	// exists marks the variables that have an equation.
	exists []bool
}

// A rotation of two sources has its cosine in a row of the record, and its sine in the next.
type rotation struct{ pivot, other, at int }

func (r rotation) angle() tape.Cell { return tape.At(recordTable, r.at) }

// A span of a column's rows is kept in the record, from row at.
type span struct{ from, rows, at int }

// A location is a row of one of these tables: an observation made the source known, later times carry it, or it was dropped.
type location struct{ table, row int }

const (
	known   = recordTable
	carried = laterTable
	dropped = noiseTable
)

func newPlan(s *System, shows bool) *plan {
	p := &plan{layout: newLayout(s, shows)}
	last := len(s.Phases) - 1
	input := newPattern(p.live, p.live)
	// The last phase also follows itself.
	settle := func() {
		for input.include(p.newBuilder(&s.Phases[last], input).carriedPattern()) {
		}
	}
	if last == 0 {
		settle()
	}
	for t := range s.Phases {
		b := p.newBuilder(&s.Phases[t], input)
		if t < last {
			input = b.carriedPattern()
		}
		if t == last-1 {
			settle()
		}
		b.carries = input
		b.carryOut(b.carries)
		if shows {
			b.keepShown()
			b.planBackward()
		}
		p.steps = append(p.steps, b.step)
		p.sources, p.recorded = max(p.sources, len(b.valueAt)), max(p.recorded, b.recorded)
	}
	return p
}

func (p *plan) step(t int) *step { return p.steps[min(t, len(p.steps)-1)] }
