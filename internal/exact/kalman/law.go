package kalman

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// negligible is a loading whose square would lose precision.
const negligible = 1e-140

// A normal is a mean, followed by loadings on independent standard normal values.
type normal []float64

// A law takes the way back for one lane, with normals in place of draws.
type law struct {
	*Filter
	lane int
	step *step
	// filtered says that it is of the last Step.
	filtered bool
	// later, sources and rows are like the tables of those names.
	later, sources, rows []normal
	cloud                exact.Cloud
}

func newNormals(count, width int) []normal {
	return slices.Collect(slices.Chunk(make(normal, count*width), width))
}

// unconditioned returns the law, with no later data to bear on the carried sources.
func (f *Filter) unconditioned() *law {
	if p := f.plan; f.law == nil {
		width := 1 + p.live + slices.MaxFunc(p.steps, func(a, b *step) int { return a.dropped - b.dropped }).dropped
		f.law = &law{
			Filter: f, later: newNormals(p.live, width), sources: newNormals(p.sources, width), rows: newNormals(p.height(), width),
		}
	}
	for k, source := range f.law.later {
		clear(source)
		source[1+k] = 1
	}
	return f.law
}

// Filtered implements exact.Recursion.
func (f *Filter) Filtered(t, lane int) exact.Law {
	l := f.unconditioned()
	l.filtered, l.lane = true, lane
	l.show(t)
	return l
}

// Smoothed implements exact.Recursion.
func (f *Filter) Smoothed(visit func(int, exact.Law)) {
	l := f.unconditioned()
	l.filtered, l.lane = false, 0
	for t := f.system.Steps - 1; t >= 0; t-- {
		l.show(t)
		visit(t, l)
		l.stepBack(t)
	}
}

// show finds the sources and the shown rows of time t.
func (l *law) show(t int) {
	l.step = l.plan.step(t)
	record := l.history.At(t)[l.lane:]
	for _, s := range l.step.means {
		for k, row := range l.rows[s.from:][:s.rows] {
			clear(row)
			row[0] = record[(s.at+k)*exact.Lanes]
		}
	}
	for source, location := range l.step.valueAt {
		value := l.sources[source]
		clear(value)
		switch location.table {
		case carried:
			copy(value, l.later[location.row])
		case dropped:
			value[1+l.plan.live+location.row] = 1
		case known:
			value[0] = record[location.row*exact.Lanes]
		}
		for _, s := range l.step.loadings[source] {
			for k, row := range l.rows[s.from:][:s.rows] {
				floats.AddScaled(row, record[(s.at+k)*exact.Lanes], value)
			}
		}
	}
}

// stepBack undoes the rotations, and then gathers the loadings of the sources that
// were carried in, to make room for those that the time before dropped.
func (l *law) stepBack(t int) {
	record := l.history.At(t)[l.lane:]
	for _, r := range slices.Backward(l.step.rotations) {
		c, s, x, y := record[r.at*exact.Lanes], record[(r.at+1)*exact.Lanes], l.sources[r.pivot], l.sources[r.other]
		for k := range x {
			x[k], y[k] = c*x[k]-s*y[k], c*y[k]+s*x[k]
		}
	}
	for k, row := range l.later {
		copy(row, l.sources[k])
	}
	for k, row := range l.later {
		for pivot, other := 1+k, 2+k; other < len(row); other++ {
			if math.Abs(row[other]) < negligible {
				row[other] = 0
				continue
			}
			length := math.Sqrt(row[pivot]*row[pivot] + row[other]*row[other])
			c, s := row[pivot]/length, row[other]/length
			for _, below := range l.later[k+1:] {
				below[pivot], below[other] = c*below[pivot]+s*below[other], c*below[other]-s*below[pivot]
			}
			row[pivot], row[other] = length, 0
		}
	}
}

// Normal implements exact.Law.
func (l *law) Normal(variable int) (mean, sd float64, ok bool) {
	if !l.step.exists[variable] {
		return math.NaN(), math.NaN(), variable < l.system.States
	}
	row := l.rows[l.plan.current[variable]]
	return row[0], floats.Norm(row[1:], 2), true
}

// Particles implements exact.Law.
func (l *law) Particles(count int, rng *random.Stream) exact.Cloud {
	if l.cloud.States.Len() != count {
		l.cloud = exact.Cloud{States: ssm.NewStates[float64](l.system.Width, count), Parents: ssm.NewStates[float64](l.system.Width, count)}
	}
	noise := rng.Normals((len(l.rows[0]) - 1) * kernel.Padded(count))
	draw := func(out []float64, row normal) {
		clear(out)
		for k, loading := range row[1:] {
			if loading != 0 {
				floats.AddScaled(out, loading, noise[k*kernel.Padded(count):][:count])
			}
		}
		floats.AddConst(row[0], out)
	}
	for state, row := range l.plan.current[:l.system.States] {
		draw(l.cloud.States.Column(state), l.rows[row])
	}
	for _, shown := range l.system.Shown {
		draw(l.cloud.Parents.Column(shown.Column), l.rows[l.plan.rows[shown.Ref]])
	}
	for state := 0; l.filtered && state < len(l.system.Earlier); state++ {
		for age, column := range l.system.Earlier[state] {
			draw(l.cloud.States.Column(column), l.carriedValue(Ref{state, age + 1}))
		}
	}
	return l.cloud
}

// carriedValue returns a value that the next time reads, or 0 if it does not.
func (l *law) carriedValue(ref Ref) normal {
	value, live, table := make(normal, 1+l.plan.live), l.plan.live, l.carried()
	if row, held := l.plan.rows[ref]; held && row < live {
		value[0] = table[row*exact.Lanes+l.lane]
		for source, marks := range l.step.carries {
			if marks[row] {
				value[1+source] = table[((1+source)*live+row)*exact.Lanes+l.lane]
			}
		}
	}
	return value
}
