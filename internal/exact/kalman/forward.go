package kalman

import (
	"maps"
	"slices"

	"github.com/mote/mote/internal/exact/tape"
	"github.com/mote/mote/internal/simd/kernel"
)

// A builder records one phase's step, and follows which loadings are zero. Those
// are never read, and their cells hold anything.
type builder struct {
	*layout
	*step
	loaded pattern
	// recorded counts the record's rows.
	recorded int
}

// means stands for the column of means among the sources.
const means = -1

func (l *layout) cell(source, row int) tape.Cell {
	return tape.At(workTable, (1+source)*l.height()+row)
}

func (l *layout) carriedCell(source, row int) tape.Cell {
	return tape.At(carriedTable, (1+source)*l.live+row)
}

func coefficient(row int) tape.Cell { return tape.At(coefficientTable, row) }

// newBuilder records a step up to the last observation.
func (l *layout) newBuilder(phase *Phase, input pattern) *builder {
	b := &builder{layout: l, step: &step{}}
	b.carryIn(input)
	for variable := range l.current {
		b.exists = append(b.exists, phase.Variables[variable] != nil)
		if variable < len(phase.Order) {
			variable = phase.Order[variable]
		}
		b.define(l.current[variable], phase.Variables[variable])
	}
	lastRead := l.lastReads(phase.Observations)
	b.forget(lastRead, 0)
	for row := range l.live {
		b.gather(row)
	}
	b.ofMeans.Do(1, kernel.OpAdd, logLikelihood, logLikelihood, coefficient(phase.Offset))
	for k, equation := range phase.Observations {
		b.observe(equation)
		b.forget(lastRead, k+1)
	}
	return b
}

func (b *builder) one(op kernel.Op, out tape.Cell, in ...tape.Cell) {
	b.ofLoadings.Do(1, op, out, in...)
}

// tapeOf returns the tape that works on a source's column, or on the means.
func (b *builder) tapeOf(source int) *tape.Tape {
	if source == means {
		return &b.ofMeans
	}
	return &b.ofLoadings
}

// shapedBy notes that the loadings depend on a coefficient.
func (b *builder) shapedBy(row int) {
	if !slices.Contains(b.shaping, row) {
		b.shaping = append(b.shaping, row)
	}
}

func (b *builder) newSource() int {
	b.loaded, b.valueAt = append(b.loaded, make([]bool, b.height())), append(b.valueAt, location{table: dropped})
	return len(b.loaded) - 1
}

// record reserves rows of the record, and returns the first.
func (b *builder) record(rows int) int {
	b.recorded += rows
	return b.recorded - rows
}

// carryIn moves each live value of the time before to its row one lag further back.
func (b *builder) carryIn(input pattern) {
	move := func(source, first, count int) {
		for from, rows := first, 0; from < first+count; from += rows {
			rows = min(b.together[from], first+count-from)
			b.tapeOf(source).Do(rows, kernel.OpCopy, b.cell(source, b.aged[from]), b.carriedCell(source, from))
			if source != means {
				copy(b.loaded[source][b.aged[from]:], input[source][from:][:rows])
			}
		}
	}
	move(means, 0, b.live)
	for source := range b.live {
		b.newSource()
		marked(input[source], func(from, rows int) { move(source, from, rows) })
	}
}

// combine sets a row to the sum of the terms. The mean starts from intercept.
func (b *builder) combine(row int, terms []Term, intercept tape.Cell) {
	rows := make([]int, len(terms))
	for k, term := range terms {
		b.shapedBy(term.Slope)
		rows[k] = b.rows[term.Ref]
	}
	run := findRun(terms, rows)
	for source := means; source < len(b.loaded); source++ {
		out, sum, started := b.cell(source, row), intercept, source == means
		if source != means && b.sumRun(run, source, out) {
			sum, started = out, true
		}
		for k, term := range terms {
			from := rows[k]
			switch {
			case source != means && (!b.loaded[source][from] || run.from <= from && from < run.to):
				continue
			case started:
				b.tapeOf(source).Do(1, kernel.OpMulAdd, out, coefficient(term.Slope), b.cell(source, from), sum)
			default:
				b.one(kernel.OpMul, out, coefficient(term.Slope), b.cell(source, from))
			}
			sum, started = out, true
		}
		if source != means {
			b.loaded[source][row] = started
		} else if sum != out {
			b.ofMeans.Do(1, kernel.OpCopy, out, intercept)
		}
	}
	if b.singular && len(terms) > 1 {
		b.zeroCancelled(row, terms)
	}
}

// A run is some successive rows with one slope, such as the lags of a season. Its terms are added up in one call.
type run struct{ from, to, slope int }

// findRun returns the longest among terms that read those rows, if that is long enough to repay the call.
func findRun(terms []Term, rows []int) (longest run) {
	const shortest = 16
	slopes := map[int]int{}
	for k, term := range terms {
		slopes[rows[k]] = term.Slope
	}
	var latest run
	for _, row := range slices.Sorted(maps.Keys(slopes)) {
		if latest.to != row || latest.slope != slopes[row] {
			latest = run{row, row, slopes[row]}
		}
		if latest.to++; latest.to-latest.from >= max(shortest, longest.to-longest.from) {
			longest = latest
		}
	}
	return longest
}

// sumRun sets out to a source's loading in the sum of the run's terms, and reports whether it has one.
func (b *builder) sumRun(r run, source int, out tape.Cell) (loaded bool) {
	marked(b.loaded[source][r.from:r.to], func(from, rows int) {
		if !loaded {
			b.one(kernel.OpCopy, out, zero)
		}
		b.ofLoadings.Sum(rows, out, b.cell(source, r.from+from))
		loaded = true
	})
	if loaded {
		b.one(kernel.OpMul, out, coefficient(r.slope), out)
	}
	return loaded
}

// addNoise gives a row a source of its own.
func (b *builder) addNoise(row, sd int) (source int) {
	source = b.newSource()
	b.shapedBy(sd)
	b.one(kernel.OpCopy, b.cell(source, row), coefficient(sd))
	b.loaded[source][row] = true
	return source
}

func (b *builder) define(row int, equation *Equation) {
	if equation == nil {
		b.combine(row, nil, notANumber)
		return
	}
	b.combine(row, equation.Terms, coefficient(equation.Intercept))
	if equation.SD != NoNoise {
		b.addNoise(row, equation.SD)
	}
}

// lastReads returns, for each row, the last observation that reads it, counted from 1.
func (l *layout) lastReads(observations []*Equation) []int {
	last := make([]int, l.height())
	for k, equation := range observations {
		for _, term := range equation.Terms {
			last[l.rows[term.Ref]] = k + 1
		}
	}
	return last
}

// forget drops the rows that are not live, shown, or read after that many observations.
func (b *builder) forget(lastRead []int, observed int) {
	for row := b.live; row < b.height(); row++ {
		if b.shown[row] || lastRead[row] > observed {
			continue
		}
		for _, marks := range b.loaded {
			marks[row] = false
		}
	}
}

// sourcesOf returns the sources, that a row has loadings on, except those whose values are in a table.
func (b *builder) sourcesOf(row, except int) (sources []int) {
	for source, marks := range b.loaded {
		if marks[row] && b.valueAt[source].table != except {
			sources = append(sources, source)
		}
	}
	return sources
}

// gather leaves a live row with one loading besides those that earlier rows have,
// on a source that is carried on. Taking the sparsest first fills in least.
func (b *builder) gather(row int) {
	sources, counts := b.sourcesOf(row, carried), map[int]int{}
	for _, source := range sources {
		marked(b.loaded[source][:b.live], func(_, rows int) { counts[source] += rows })
	}
	slices.SortStableFunc(sources, func(x, y int) int { return counts[x] - counts[y] })
	for k, source := range sources {
		if k == 0 {
			b.valueAt[source] = location{carried, row}
		} else {
			b.rotate(sources[0], source, row)
		}
	}
}

// observe gathers an observation's loadings on its own noise, whose value the data
// then tell. Taking the last sources first keeps the live rows triangular.
func (b *builder) observe(equation *Equation) {
	row := b.observed()
	b.combine(row, equation.Terms, zero)
	sources := b.sourcesOf(row, known)
	rank := func(source int) int {
		if b.valueAt[source].table == carried {
			return b.valueAt[source].row
		}
		return b.live
	}
	slices.SortStableFunc(sources, func(x, y int) int { return rank(y) - rank(x) })
	pivot := b.addNoise(row, equation.SD)
	for _, source := range sources {
		b.rotate(pivot, source, row)
	}

	b.valueAt[pivot] = location{known, b.record(1)}
	z, sd := tape.At(recordTable, b.valueAt[pivot].row), b.cell(pivot, row)
	logSD := tape.At(recordTable, b.record(1))
	b.one(kernel.OpLog, logSD, sd)
	b.ofMeans.Do(1, kernel.OpSub, z, coefficient(equation.Intercept), b.cell(means, row))
	singular := b.singular && equation.MayVanish
	if singular {
		b.standardiseOrSkip(equation, z, sd, logSD)
	} else {
		b.ofMeans.Do(1, kernel.OpDiv, z, z, sd)
		b.ofMeans.Do(1, kernel.OpSub, logLikelihood, logLikelihood, logSD)
	}
	b.ofMeans.Do(1, kernel.OpSquareDiff, logLikelihood, z, zero, minusHalf, logLikelihood)
	marked(b.loaded[pivot][:row], func(from, rows int) {
		b.ofMeans.Do(rows, kernel.OpMulAdd, b.cell(means, from), b.cell(pivot, from), z.Repeated(), b.cell(means, from))
	})
	if singular {
		b.zeroDetermined(equation, pivot, z)
	}
	clear(b.loaded[pivot])
}

// rotate moves a row's loading from other to pivot.
func (b *builder) rotate(pivot, other, row int) {
	r := rotation{pivot, other, b.record(2)}
	b.rotations = append(b.rotations, r)
	b.ofLoadings.Givens(b.cell(pivot, row), b.cell(other, row), r.angle())
	inPivot, inOther := b.loaded[pivot], b.loaded[other]
	inPivot[row], inOther[row] = false, false
	b.fillIn(pivot, inOther)
	b.fillIn(other, inPivot)
	marked(inPivot, func(from, rows int) {
		b.ofLoadings.Rotate(rows, b.cell(pivot, from), b.cell(other, from), r.angle())
	})
	inPivot[row] = true
}

// fillIn gives a source a loading of zero in each of the wanted rows that has none.
func (b *builder) fillIn(source int, wanted []bool) {
	splitMarked(wanted, b.loaded[source], func(loaded bool, from, rows int) {
		if !loaded {
			b.ofLoadings.Do(rows, kernel.OpCopy, b.cell(source, from), zero.Repeated())
			copy(b.loaded[source][from:], wanted[from:][:rows])
		}
	})
}

// carriedPattern returns the live rows' loadings, with each source numbered by the
// row that it was gathered for.
func (b *builder) carriedPattern() pattern {
	p := newPattern(b.live, b.live)
	for source, location := range b.valueAt {
		if location.table == carried {
			copy(p[location.row], b.loaded[source])
		}
	}
	return p
}

// carryOut writes every loading that the next time will read, and the diagonal.
func (b *builder) carryOut(wanted pattern) {
	b.ofMeans.Do(b.live, kernel.OpCopy, b.carriedCell(means, 0), b.cell(means, 0))
	loaded := b.carriedPattern()
	for k := range wanted {
		source, written := slices.Index(b.valueAt, location{carried, k}), slices.Clone(wanted[k])
		written[k] = true
		splitMarked(written, loaded[k], func(isLoaded bool, from, rows int) {
			value := zero.Repeated()
			if isLoaded {
				value = b.cell(source, from)
			}
			b.ofLoadings.Do(rows, kernel.OpCopy, b.carriedCell(k, from), value)
		})
	}
}
