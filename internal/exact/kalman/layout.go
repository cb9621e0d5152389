package kalman

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// A layout gives each value in play its row.
type layout struct {
	// refs begins with the live values: those that a later time reads.
	refs []Ref
	live int
	rows map[Ref]int
	// aged holds the row to which each live value moves when it is one time older.
	aged []int
	// together counts the live values, from each on, that move to successive rows.
	together []int
	// current holds the row of each variable at lag 0.
	current []int
	// shown marks the rows that results need.
	shown []bool
	// singular says that an observation may be determined by the earlier ones.
	singular bool
}

// newLayout leaves out the intermediates, and what only they read, unless the
// system's values are to be shown.
func newLayout(s *System, shows bool) *layout {
	variables := s.States
	if shows {
		variables = len(s.Phases[0].Variables)
	}
	depths := make([]int, variables)
	for _, phase := range s.Phases {
		for _, equation := range slices.Concat(phase.Variables[:variables], phase.Observations) {
			for _, term := range equation.terms() {
				depths[term.Variable] = max(depths[term.Variable], term.Lag)
			}
		}
	}
	for _, shown := range s.Shown {
		if shows {
			depths[shown.Variable] = max(depths[shown.Variable], shown.Lag)
		}
	}
	l := &layout{rows: map[Ref]int{}, singular: s.MaybeDetermined()}
	var dying []Ref
	for variable, depth := range depths {
		for lag := range depth {
			l.refs = append(l.refs, Ref{variable, lag})
		}
		dying = append(dying, Ref{variable, depth})
	}
	// Dropping a value disturbs the rows after it, so long memories come first.
	slices.SortFunc(l.refs, func(a, b Ref) int {
		return cmp.Or(depths[b.Variable]-depths[a.Variable], a.Variable-b.Variable, b.Lag-a.Lag)
	})
	l.live, l.refs = len(l.refs), append(l.refs, dying...)
	for row, ref := range l.refs {
		l.rows[ref] = row
		l.shown = append(l.shown, shows && (ref.Lag == 0 || slices.ContainsFunc(s.Shown, func(s Shown) bool { return s.Ref == ref })))
	}
	l.shown = append(l.shown, false)
	for _, ref := range l.refs[:l.live] {
		l.aged = append(l.aged, l.rows[Ref{ref.Variable, ref.Lag + 1}])
	}
	l.together = slices.Repeat([]int{1}, l.live)
	for row := l.live - 2; row >= 0; row-- {
		if l.aged[row+1] == l.aged[row]+1 {
			l.together[row] += l.together[row+1]
		}
	}
	for variable := range depths {
		l.current = append(l.current, l.rows[Ref{variable, 0}])
	}
	return l
}

func (e *Equation) terms() []Term {
	if e == nil {
		return nil
	}
	return e.Terms
}

// observed is the row of the observation in hand, and height the number of rows.
func (l *layout) observed() int { return len(l.refs) }
func (l *layout) height() int   { return len(l.refs) + 1 }

// A pattern marks, for each source, the rows whose loadings may not be zero.
type pattern [][]bool

func newPattern(sources, rows int) pattern {
	p := make(pattern, sources)
	for source := range p {
		p[source] = make([]bool, rows)
	}
	return p
}

// include adds other's marks, and says whether any were new.
func (p pattern) include(other pattern) (grew bool) {
	for source, marks := range other {
		marked(marks, func(from, rows int) {
			split(p[source], from, rows, func(had bool, _, _ int) { grew = grew || !had })
			copy(p[source][from:], marks[from:][:rows])
		})
	}
	return grew
}

// split divides some rows into the longest spans that are all marked or all unmarked.
func split(marks []bool, first, count int, do func(isMarked bool, from, rows int)) {
	done := first
	marked(marks[first:first+count], func(from, rows int) {
		if from += first; from > done {
			do(false, done, from-done)
		}
		do(true, from, rows)
		done = from + rows
	})
	if done < first+count {
		do(false, done, first+count-done)
	}
}

// splitMarked splits each span of marks by some others.
func splitMarked(marks, others []bool, do func(inOthers bool, from, rows int)) {
	marked(marks, func(from, rows int) { split(others, from, rows, do) })
}

// marked calls do for each longest span of marks. It searches them as bytes, many at a
// time, which matters as a lag of L has L phases, each with L^2 marks to look through.
func marked(marks []bool, do func(from, rows int)) {
	flags := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(marks))), len(marks))
	for from := 0; ; {
		skipped := bytes.IndexByte(flags[from:], 1)
		if skipped < 0 {
			return
		}
		from += skipped
		rows := bytes.IndexByte(flags[from:], 0)
		if rows < 0 {
			rows = len(marks) - from
		}
		do(from, rows)
		from += rows
	}
}
