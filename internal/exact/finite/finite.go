// Package finite is the forward algorithm with backward sampling, for one state
// of finitely many values and eight sets of parameters at once. It works in
// logarithms throughout, so that no value is ever lost to underflow.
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

// A Chain is a model whose exact.Coefficients have, in row i*len(Values) + j, the
// log of m_t g_t for going from value i to value j. At the first time, and if it
// is Memoryless, they have only the rows of i = 0.
type Chain struct {
	Steps      int
	Values     []float64
	Memoryless bool
	// Begins is the first time at which the state exists. Before, it has its first value.
	Begins int
	// Width is the number of columns of the model's particles.
	Width int
}

// The tables that the tapes work on.
const (
	// carriedTable holds the log of each value's filtered probability.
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
	weights kernel.Weights
	atoms   exact.Cloud
}

// NewFilter returns a filter of the likelihood.
func (c *Chain) NewFilter(coefficients exact.Coefficients) *Filter {
	k := len(c.Values)
	f := &Filter{Chain: c, coefficients: coefficients, carried: exact.Rows(k), work: exact.Rows(4 + (k+2)*k), weights: kernel.NewWeights(k, exact.Lanes)}
	for lane := range exact.Lanes {
		f.work[lane], f.work[exact.Lanes+lane] = math.Inf(-1), -math.MaxFloat64
	}
	f.starts[carriedTable], f.starts[workTable] = &f.carried[0], &f.work[0]
	f.first, f.later = c.record(1), c.record(c.parents(1))
	return f
}

// parents returns the number of earlier values that time t tells apart.
func (c *Chain) parents(t int) int {
	if t == 0 || c.Memoryless {
		return 1
	}
	return len(c.Values)
}

// record returns one step of the forward algorithm.
func (c *Chain) record(parents int) (t tape.Tape) {
	k, work := len(c.Values), func(row int) tape.Cell { return tape.At(workTable, row) }
	impossible, lowest, flag, total, top, terms := work(0), work(1), work(2), work(3), work(4), work(4+k)
	// logSum sets out to the log of the sum of the exponentials of count stretches of terms.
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
	if parents == 1 {
		t.Do(k, kernel.OpCopy, filtered, tape.At(coefficientTable, 0))
	} else {
		for i := range k {
			// What follows an impossible value does not count, even if it is not valid.
			before, out := filtered.Down(i).Repeated(), terms.Down(i*k)
			t.Do(1, kernel.OpEqual, flag, before, impossible)
			t.Do(k, kernel.OpAdd, out, before, tape.At(coefficientTable, i*k))
			t.Do(k, kernel.OpSelect, out, flag.Repeated(), before, out)
		}
		logSum(filtered, k, k)
	}
	t.Do(k, kernel.OpCopy, terms, filtered)
	logSum(total, k, 1)
	t.Do(1, kernel.OpAdd, likelihood, likelihood, total)
	t.Do(1, kernel.OpMax, total, total, lowest)
	t.Do(k, kernel.OpSub, filtered, filtered, total.Repeated())
	return t
}

// Remember implements exact.Recursion.
func (f *Filter) Remember(memory exact.Memory) {
	f.memory = memory
	f.history.Remember(memory, f.Steps, len(f.Values))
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

// parentLogs writes, for each lane, the log weight of each value of time t-1 as
// the parent of the value that child gives it.
func (f *Filter) parentLogs(t int, child func(lane int) int) []float64 {
	k, before := len(f.Values), f.history.At(t)
	logs := f.work[4*exact.Lanes:][:k*exact.Lanes]
	if copy(logs, before); f.Memoryless {
		return logs
	}
	coefficients := f.coefficients(t)
	for lane := range exact.Lanes {
		for i, j := 0, child(lane); i < k; i++ {
			if at := i*exact.Lanes + lane; !math.IsInf(logs[at], -1) {
				logs[at] += coefficients[(i*k+j)*exact.Lanes+lane]
			}
		}
	}
	return logs
}

func (f *Filter) value(t, index int) float64 {
	if t < f.Begins {
		return math.NaN()
	}
	return f.Values[index]
}

// DrawPaths implements exact.Recursion.
func (f *Filter) DrawPaths(path ssm.States[float64], rng *random.Stream) {
	var chosen [exact.Lanes]int
	logs := f.carried
	for t := f.Steps - 1; t >= 0; t-- {
		f.weights.Exponentiate(logs)
		f.weights.Search(chosen[:], rng.Uniforms(exact.Lanes), false)
		for lane, position := range chosen {
			path.Column(0)[t*exact.Lanes+lane] = f.value(t, position/exact.Lanes)
		}
		if t > 0 {
			logs = f.parentLogs(t, func(lane int) int { return chosen[lane] / exact.Lanes })
		}
	}
}

// atoms is the exact.Law of the pairs of a value and its parent.
type atoms struct{ cloud *exact.Cloud }

func (atoms) Normal(int) (mean, sd float64, ok bool)      { return 0, 0, false }
func (a atoms) Particles(int, *random.Stream) exact.Cloud { return *a.cloud }

// pairs returns the law at time t in which the values have these probabilities,
// and then replaces those by their parents'.
func (f *Filter) pairs(t int, probabilities []float64) atoms {
	k := len(f.Values)
	if f.atoms.Weights == nil {
		f.atoms = exact.Cloud{States: ssm.NewStates[float64](f.Width, k*k), Parents: ssm.NewStates[float64](f.Width, k*k), Weights: make([]float64, k*k)}
	}
	weights := f.atoms.Weights
	clear(weights)
	for j, probability := range probabilities {
		for i := range k {
			f.atoms.States.Column(0)[i*k+j], f.atoms.Parents.Column(0)[i*k+j] = f.value(t, j), f.value(t-1, i)
		}
		if weights[j] = probability; t == 0 || probability == 0 {
			continue
		}
		f.weights.Exponentiate(f.parentLogs(t, func(int) int { return j }))
		for i := range k {
			weights[i*k+j] = probability * f.weights.Values[i*exact.Lanes] / f.weights.Sum[0]
		}
	}
	clear(probabilities)
	for at, weight := range weights {
		probabilities[at/k] += weight
	}
	return atoms{&f.atoms}
}

func (f *Filter) probabilities() (probabilities []float64) {
	for row := range slices.Chunk(f.carried, exact.Lanes) {
		probabilities = append(probabilities, kernel.Exp(row[0]))
	}
	return probabilities
}

// Filtered implements exact.Recursion.
func (f *Filter) Filtered(t int) exact.Law { return f.pairs(t, f.probabilities()) }

// Smoothed implements exact.Recursion.
func (f *Filter) Smoothed(visit func(int, exact.Law)) {
	probabilities := f.probabilities()
	for t := f.Steps - 1; t >= 0; t-- {
		visit(t, f.pairs(t, probabilities))
	}
}
