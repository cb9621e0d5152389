package finite

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/tape"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// The tables that the tapes work on.
const (
	// carriedTable holds the log of each joint value's filtered probability.
	carriedTable = iota
	coefficientTable
	likelihoodTable
	// workTable begins with two constants.
	workTable
	tableCount
)

// A Filter is an exact.Recursion.
type Filter struct {
	*Chain
	coefficients  exact.Coefficients
	first, later  tape.Tape
	carried, work []float64
	starts        [tableCount]*float64
	memory        exact.Memory
	// history holds carried as it was before each time.
	history exact.History
	// last and dropped are room to weigh the joint values, and the parents of one.
	last, dropped kernel.Weights
	chosen        [exact.Lanes]int
	atoms         exact.Cloud
}

// NewFilter returns a filter of the likelihood.
func (c *Chain) NewFilter(coefficients exact.Coefficients) *Filter {
	f := &Filter{
		Chain: c, coefficients: coefficients, carried: exact.Rows(c.joint), work: exact.Rows(3 + c.joint + 3*max(c.Pairs(1), c.joint)),
		last: kernel.NewWeights(c.joint, exact.Lanes), dropped: kernel.NewWeights(c.present, exact.Lanes),
	}
	for lane := range exact.Lanes {
		f.work[lane], f.work[exact.Lanes+lane] = math.Inf(-1), -math.MaxFloat64
	}
	f.starts[carriedTable], f.starts[workTable] = &f.carried[0], &f.work[0]
	f.first, f.later = c.record(c.Pairs(0)), c.record(c.Pairs(1))
	return f
}

// record returns one step of the forward algorithm, over that many pairs:
//
//	p_t(v) is proportional to the sum over v's parents u of p_t-1(u) m_t(u, v) g_t(u, v).
func (c *Chain) record(pairs int) (t tape.Tape) {
	impossible, lowest, total, top := tape.At(workTable, 0), tape.At(workTable, 1), tape.At(workTable, 2), tape.At(workTable, 3)
	terms := top.Down(c.joint)
	before, flags := terms.Down(pairs), terms.Down(2*pairs)
	// logSum sets out to the log of the sum of the exponentials of count spans of terms.
	logSum := func(out tape.Cell, count, rows int) {
		for i := range count {
			t.Do(rows, kernel.OpMax, top, terms.Down(i*rows), []tape.Cell{lowest.Repeated(), top}[min(i, 1)])
		}
		for i := range count {
			t.Do(rows, kernel.OpSub, terms.Down(i*rows), terms.Down(i*rows), top)
		}
		t.Do(count*rows, kernel.OpExp, terms, terms)
		for i := 1; i < count; i++ {
			t.Do(rows, kernel.OpAdd, terms, terms, terms.Down(i*rows))
		}
		t.Do(rows, kernel.OpLog, terms, terms)
		t.Do(rows, kernel.OpAdd, out, terms, top)
	}
	filtered, likelihood := tape.At(carriedTable, 0), tape.At(likelihoodTable, 0)
	if pairs == c.present {
		t.Do(c.present, kernel.OpCopy, filtered, tape.At(coefficientTable, 0))
		t.Do(c.joint-c.present, kernel.OpCopy, filtered.Down(c.present), impossible.Repeated())
	} else {
		for run, parent := range c.parents {
			t.Do(c.present, kernel.OpCopy, before.Down(run*c.present), filtered.Down(parent).Repeated())
		}
		// What follows an impossible value does not count, even if it is not valid.
		t.Do(pairs, kernel.OpEqual, flags, before, impossible.Repeated())
		t.Do(pairs, kernel.OpAdd, terms, before, tape.At(coefficientTable, 0))
		t.Do(pairs, kernel.OpSelect, terms, flags, before, terms)
		logSum(filtered, c.present, c.joint)
	}
	t.Do(c.joint, kernel.OpCopy, terms, filtered)
	logSum(total, c.joint, 1)
	t.Do(1, kernel.OpAdd, likelihood, likelihood, total)
	t.Do(1, kernel.OpMax, total, total, lowest)
	t.Do(c.joint, kernel.OpSub, filtered, filtered, total.Repeated())
	return t
}

// Remember implements exact.Recursion.
func (f *Filter) Remember(memory exact.Memory) {
	f.memory = memory
	f.history.Remember(memory, f.steps, f.joint)
}

// Step implements exact.Recursion.
func (f *Filter) Step(t int, logLikelihood []float64) {
	if f.memory != exact.Likelihood {
		copy(f.history.At(t), f.carried)
	}
	f.starts[coefficientTable], f.starts[likelihoodTable] = &f.coefficients(t)[0], &logLikelihood[:exact.Lanes][0]
	if t == 0 {
		f.first.Run(f.starts[:])
	} else {
		f.later.Run(f.starts[:])
	}
}

// Carried implements exact.Recursion.
func (f *Filter) Carried() []float64 { return f.carried }

// weighParents sets dropped to each lane's law of the pairs that lead to its child, a joint value of time t.
func (f *Filter) weighParents(t int, children *[exact.Lanes]int) {
	before, coefficients := f.history.At(t), f.coefficients(t)
	logs := f.work[3*exact.Lanes:][:f.present*exact.Lanes]
	for lane, child := range children {
		for d := range f.present {
			pair, log := d*f.joint+child, &logs[d*exact.Lanes+lane]
			*log = before[f.parents[pair/f.present]*exact.Lanes+lane]
			if !math.IsInf(*log, -1) {
				*log += coefficients[pair*exact.Lanes+lane]
			}
		}
	}
	f.dropped.Exponentiate(logs)
}

// DrawPaths implements exact.Recursion.
func (f *Filter) DrawPaths(path ssm.States[float64], rng *random.Stream) {
	var joint [exact.Lanes]int
	chosen := &f.chosen
	for t := f.steps - 1; t >= 0; t-- {
		if t == f.steps-1 || f.memoryless() {
			f.last.Exponentiate(f.filteredAt(t))
			f.last.Search(chosen[:], rng.Uniforms(exact.Lanes), false)
			for lane, position := range chosen {
				joint[lane] = position / exact.Lanes
			}
		} else {
			f.weighParents(t+1, &joint)
			f.dropped.Search(chosen[:], rng.Uniforms(exact.Lanes), false)
			for lane, position := range chosen {
				joint[lane] = f.parents[(position/exact.Lanes*f.joint+joint[lane])/f.present]
			}
		}
		for state := range f.states {
			for lane, v := range joint {
				path.Column(state)[t*exact.Lanes+lane] = f.shown(t, v, state, 0)
			}
		}
	}
}

// filteredAt returns the log filtered probabilities of a time, after a pass that kept the past.
func (f *Filter) filteredAt(t int) []float64 {
	if t == f.steps-1 {
		return f.carried
	}
	return f.history.At(t + 1)[:len(f.carried)]
}

// atoms is the exact.Law of the pairs.
type atoms struct{ cloud *exact.Cloud }

func (atoms) Normal(int) (mean, sd float64, ok bool)      { return 0, 0, false }
func (a atoms) Particles(int, *random.Stream) exact.Cloud { return *a.cloud }

// lawOf returns a lane's law at time t in which the joint values have these probabilities.
func (f *Filter) lawOf(t, lane int, probabilities []float64) atoms {
	pairs, cloud := f.Pairs(1), &f.atoms
	if cloud.Weights == nil {
		cloud.States, cloud.Parents = ssm.NewStates[float64](f.width, pairs), ssm.NewStates[float64](f.width, pairs)
		cloud.Weights = make([]float64, pairs)
	}
	for state, s := range f.states {
		for age, column := range append([]int{state}, s.Earlier...) {
			for pair := range pairs {
				cloud.States.Column(column)[pair] = f.shown(t, pair, state, age)
				cloud.Parents.Column(column)[pair] = f.shown(t, pair, state, age+1)
			}
		}
	}
	clear(cloud.Weights)
	var children [exact.Lanes]int
	for v, probability := range probabilities {
		cloud.Weights[v] = probability
		if t == 0 || f.memoryless() || probability == 0 {
			continue
		}
		children[lane] = v
		f.weighParents(t, &children)
		for d := range f.present {
			cloud.Weights[d*f.joint+v] = probability * f.dropped.Values[d*exact.Lanes+lane] / f.dropped.Sum[lane]
		}
	}
	return atoms{cloud}
}

// ofLane returns the probabilities of one lane's logs.
func ofLane(logs []float64, lane int) (probabilities []float64) {
	for row := range slices.Chunk(logs, exact.Lanes) {
		probabilities = append(probabilities, kernel.Exp(row[lane]))
	}
	return probabilities
}

// Filtered implements exact.Recursion.
func (f *Filter) Filtered(t, lane int) exact.Law { return f.lawOf(t, lane, ofLane(f.carried, lane)) }

// Smoothed implements exact.Recursion.
func (f *Filter) Smoothed(visit func(int, exact.Law)) {
	probabilities := ofLane(f.carried, 0)
	for t := f.steps - 1; t >= 0; t-- {
		if f.memoryless() {
			probabilities = ofLane(f.filteredAt(t), 0)
		}
		law := f.lawOf(t, 0, probabilities)
		clear(probabilities)
		for pair, weight := range law.cloud.Weights {
			probabilities[f.parents[pair/f.present]] += weight
		}
		visit(t, law)
	}
}
