package kalman

import (
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/tape"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// keepShown copies the shown rows to the record.
func (b *builder) keepShown() {
	keep := func(source int) (kept []span) {
		has := b.shown
		if source != means {
			has = b.loaded[source]
		}
		splitMarked(b.shown, has, func(loaded bool, from, rows int) {
			if loaded {
				kept = append(kept, span{from, rows, b.record(rows)})
				b.tapeOf(source).Do(rows, kernel.OpCopy, tape.At(recordTable, kept[len(kept)-1].at), b.cell(source, from))
			}
		})
		return kept
	}
	b.means = keep(means)
	for source := range b.valueAt {
		b.loadings = append(b.loadings, keep(source))
	}
}

// planBackward records the way from the values of the sources that were carried
// on, to the shown rows and the values of the sources that were carried in. The
// rows take the place of the means.
func (b *builder) planBackward() {
	t, value := &b.backward, func(source int) tape.Cell { return tape.At(sourceTable, source) }
	for _, s := range b.means {
		t.Do(s.rows, kernel.OpCopy, b.cell(means, s.from), tape.At(recordTable, s.at))
	}
	for source := range b.valueAt {
		location := &b.valueAt[source]
		if location.table == dropped {
			location.row, b.dropped = b.dropped, b.dropped+1
		}
		t.Do(1, kernel.OpCopy, value(source), tape.At(location.table, location.row))
	}
	for source, loadings := range b.loadings {
		for _, s := range loadings {
			sum := b.cell(means, s.from)
			t.Do(s.rows, kernel.OpMulAdd, sum, tape.At(recordTable, s.at), value(source).Repeated(), sum)
		}
	}
	for _, r := range slices.Backward(b.rotations) {
		t.Rotate(1, value(r.other), value(r.pivot), r.angle()) // the other way round
	}
	t.Do(b.live, kernel.OpCopy, tape.At(laterTable, 0), value(0))
}

// DrawPaths implements exact.Recursion.
func (f *Filter) DrawPaths(path ssm.States[float64], rng *random.Stream) {
	copy(f.tables[laterTable], rng.Normals(f.plan.live*exact.Lanes))
	for t := f.system.Steps - 1; t >= 0; t-- {
		step := f.plan.step(t)
		if step.dropped > 0 {
			f.starts[noiseTable] = &rng.Normals(step.dropped * exact.Lanes)[0]
		}
		f.starts[recordTable] = &f.history.At(t)[0]
		step.backward.Run(f.starts[:])
		for state, row := range f.plan.current[:f.system.States] {
			copy(path.Column(state)[t*exact.Lanes:], f.tables[workTable][row*exact.Lanes:][:exact.Lanes])
		}
	}
}
