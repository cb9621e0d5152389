package kalman

import (
	"cmp"
	"slices"
)

// A layout gives each value in play its row.
type layout struct {
	// refs begins with the live values: those that a later time reads.
	refs []Ref
	live int
	rows map[Ref]int
	// aged holds the row to which each live value moves when it is one time older.
	aged []int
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
		for row, marked := range marks {
			if marked && !p[source][row] {
				p[source][row], grew = true, true
			}
		}
	}
	return grew
}

// combined returns the marks at which others is as wanted.
func combined(marks, others []bool, wanted bool) []bool {
	both := make([]bool, len(marks))
	for row, mark := range marks {
		both[row] = mark && others[row] == wanted
	}
	return both
}

// marked calls do for each longest span of marks. It is eachSpan without a call for
// every row, which matters as a lag of L has L phases, each with L^2 marks to look through.
func marked(marks []bool, do func(from, rows int)) {
	for from := 0; ; {
		skipped := slices.Index(marks[from:], true)
		if skipped < 0 {
			return
		}
		from += skipped
		rows := slices.Index(marks[from:], false)
		if rows < 0 {
			rows = len(marks) - from
		}
		do(from, rows)
		from += rows
	}
}

// eachSpan calls do for each longest span of rows below end on which kind is
// the same and not zero.
func eachSpan[K comparable](end int, kind func(row int) K, do func(kind K, from, rows int)) {
	var none K
	for from, to := 0, 0; from < end; from = to {
		for to < end && kind(to) == kind(from) {
			to++
		}
		if kind(from) != none {
			do(kind(from), from, to-from)
		}
	}
}
