package resolve

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// A schedule knows which lines hold at which times.
type schedule struct {
	*resolver
	// defined are the series in the order of their definitions.
	defined []*element
	// From time steady on, the same lines hold.
	steady   int
	verdicts map[lineAt]verdict
}

type lineAt struct {
	line *line
	time int
}

type verdict uint8

const (
	undecided verdict = iota
	deciding
	holds
	lapses
)

// checkTimes makes sure that, at every time, each line that holds reads only values that exist.
func (r *resolver) checkTimes() *schedule {
	s := &schedule{resolver: r, steady: 2, verdicts: map[lineAt]verdict{}}
	lookBack := 0
	for _, l := range r.lines {
		l.checkOrder()
		s.steady, lookBack = max(s.steady, l.time+1, l.lookBack+1, l.gapless+1), max(lookBack, l.lookBack)
	}
	s.defined = slices.Clone(r.series)
	slices.SortStableFunc(s.defined, func(a, b *element) int {
		return cmp.Or(cmp.Compare(a.order, b.order), slices.Compare(a.index, b.index))
	})
	for time := 1; time <= s.steady+lookBack; time++ {
		r.spend(len(s.defined) / cheapSteps)
		for _, e := range s.defined {
			d := s.definitionAt(e, time)
			if d != nil && d.Derivative && s.verdicts[lineAt{d.line, time}] == undecided {
				s.verdicts[lineAt{d.line, time}] = s.decide(d.line, time)
			}
		}
	}
	return s
}

// cheapSteps is how many look-ups cost as much as building one node.
const cheapSteps = 16

// checkOrder makes sure that what a line reads at its own time is defined above it.
func (l *line) checkOrder() {
	for _, read := range l.reads {
		e := read.element
		if e.order == 0 {
			panic(source.Errorf(read.span, "no line defines %s", e.name))
		}
		if read.lag > 0 || read.first || l.time == everyTime && e.isODE() {
			continue
		}
		// A [1] line stands in for its [t] line, so either may be the one above.
		d, general := e.definitionFor(l.time), e.definitions[everyTime]
		if d != nil && d.line.order >= l.order && (general == nil || general.line.order >= l.order) {
			panic(readUnready(read.span, e.at(timeName(l.time)), d.Span, l.time))
		}
	}
}

func readUnready(span source.Span, name string, definition source.Span, time int) *source.Error {
	fault := readEarly(span, name, definition)
	if time == everyTime {
		fault.WithHint("A line reads the lines above it at [t], and any line at [t-1].")
	}
	return fault
}

func timeName(time int) string {
	if time == everyTime {
		return "t"
	}
	return strconv.Itoa(time)
}

// definitionAt returns the definition that holds at a time, or nil.
func (s *schedule) definitionAt(e *element, time int) *definition {
	d := e.definitionFor(time)
	if d == nil {
		return nil
	}
	// A derivative may read its own state, so checkTimes looks at its reads afterwards.
	if d.Derivative && time > max(d.line.lookBack, d.line.gapless) {
		return d
	}
	key := lineAt{d.line, time}
	switch s.verdicts[key] {
	case deciding:
		panic(source.Errorf(d.Span, "at t = %d, %s depends on itself", time, e.name))
	case undecided:
		s.verdicts[key] = deciding
		s.verdicts[key] = s.decide(d.line, time)
	}
	if s.verdicts[key] == lapses {
		return nil
	}
	return d
}

// decide lets a [t] line lapse while it looks back beyond the first time, itself or
// through a value above. An observation lapses only by its own lags and those of flows.
func (s *schedule) decide(l *line, time int) verdict {
	s.span = l.Span
	s.spend(1 + len(l.reads)/cheapSteps)
	if l.lookBack >= time {
		return lapses
	}
	if l.gapless >= time {
		if l.time == everyTime && (l.symbol.kind == variable || s.model.Start != nil) {
			return lapses
		}
		panic(noFirstGap(l.Span, time))
	}
	var missing []reading
	for _, read := range l.reads {
		e, then := read.element, time-read.lag
		if read.first {
			then = 1
		}
		if s.definitionAt(e, then) != nil || e.symbol.kind != variable {
			continue
		}
		if read.lag == 0 && e.definitions[everyTime] != nil && l.time == everyTime && l.Role == syntax.Define {
			return lapses
		}
		missing = append(missing, read)
	}
	if len(missing) > 0 {
		panic(absent(missing[0], time-missing[0].lag))
	}
	return holds
}

// absent explains the reading of a value at a time for which it has no line.
func absent(read reading, time int) *source.Error {
	e := read.element
	general := e.definitions[everyTime]
	fault := source.Errorf(read.span, "%s has no value at t = %d", e.name, time)
	if general == nil {
		return fault.WithHint("Add a line for %s.", e.at("t"))
	}
	sign := "~"
	if general.Law == nil {
		sign = "="
	}
	return fault.WithHint("Line %d looks back, so it does not hold then. Add a line %s %s ...",
		general.Span.Line(), e.at(timeName(time)), sign)
}
