package resolve

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// everyTime is the time of a [t] line. Other times count from 1.
const everyTime = 0

// A line is one pass of a statement about a variable or an observation.
type line struct {
	*syntax.Statement
	symbol *symbol
	order  int
	loop   *binding
	// time is one of the statement's range of times.
	time, from, to int
	// part is the elements that it defines; none stands for all.
	part []subscript

	started bool
	reads   []reading
	// lookBack is the greatest lag among reads, or through the flows among them.
	lookBack int
	// gapless is the number of first times at which a dt that it reads does not exist.
	gapless int
}

// A reading is a line's use of a series.
type reading struct {
	span    source.Span
	element *element
	lag     int
	// first marks u[1] on a [t] line, whose lag grows with time.
	first bool
}

// A definition is what a line says of one element.
type definition struct {
	line *line
	ir.Statement
}

// definitionFor returns the [t] line's definition, unless another stands in for it.
func (e *element) definitionFor(time int) *definition {
	return cmp.Or(e.definitions[time], e.definitions[everyTime])
}

// at writes the element as a model would at a time, such as x[t-1,2].
func (e *element) at(time string) string {
	if len(e.index) > 0 {
		time += "," + join(e.index, ",")
	}
	return e.symbol.name + "[" + time + "]"
}

// listLines notes a statement's times and elements, and leaves its right side for later.
func (r *resolver) listLines(s *syntax.Statement, sym *symbol) {
	if len(s.Target.Subscripts) == 0 {
		panic(source.Errorf(s.Target.Span, "%s needs a time index", sym.name).
			WithHint("Write observe %s[t], also in a model with no states.", sym.name))
	}
	part := r.fixedSubscripts(s.Target.Subscripts[1:])
	if len(part) > 0 {
		sym.grow(s.Target, part)
	}
	from, to := r.timesDefined(s.Target)
	r.spend(to - from)
	for time := from; time <= to; time++ {
		l := &line{Statement: s, symbol: sym, order: r.order, loop: r.loop, time: time, from: from, to: to, part: part}
		r.lines, sym.lines = append(r.lines, l), append(sym.lines, l)
	}
}

func (r *resolver) timesDefined(target syntax.Target) (from, to int) {
	written := target.Subscripts[0]
	switch {
	case written.Kind == syntax.Name && written.Text == "t":
		return everyTime, everyTime
	case written.Kind == syntax.Name && r.symbols[written.Text] == nil && r.loop.find(written.Text) == nil:
		panic(source.Errorf(written.Span, "unknown name %s", written.Text).WithHint("The time index is called t."))
	case written.Mentions("t"):
		panic(source.Errorf(written.Span, "a line defines the value at t, not at %s", written.Span.Text()).
			WithHint("Write %s[t] on the left, and %[1]s[t-1] for the value before.", target.Name))
	}
	times := r.fixedSubscripts(target.Subscripts[:1])[0]
	checkTime(times.from, written.Span)
	if times.to > maxLag {
		panic(source.Errorf(written.Span, "only the first %d times can have lines of their own", maxLag).
			WithHint("For a change at a later time, write t == %d ? a : b.", times.to))
	}
	return times.from, times.to
}

func checkTime(time int, span source.Span) {
	if time < 1 {
		panic(source.Errorf(span, "times start at 1, but this is %d", time))
	}
}

// resolveLine defines the elements of a line, once.
func (r *resolver) resolveLine(l *line) {
	if l.started {
		return
	}
	l.started = true
	outer := r.scope
	r.scope = scope{span: l.Span, order: l.order, loop: l.loop, line: l}
	if l.Role == syntax.Increment {
		r.defineTerm(l)
	} else if l.Law != nil {
		law := r.law(l.Law)
		part := l.settlePart(law.shape)
		law.mustFit(shapeOf(part))
		r.defineRandom(l, law, part)
	} else {
		value := r.histories.atItsTime(l, r.evaluate(l.Value))
		part := l.settlePart(value.shape)
		value.mustFit(shapeOf(part), l.Value.Span)
		elements := r.elements(l.symbol, part)
		for k, e := range elements {
			l.define(e, ir.Statement{Span: l.Span, Value: value.at(k)})
		}
		if l.Role == syntax.Ode {
			r.integrates(l, elements)
		}
	}
	r.scope = outer
}

// settlePart returns the elements that the line defines. Where no line has
// subscripts, the first right side gives the symbol its shape.
func (l *line) settlePart(shape []int) []subscript {
	if len(l.part) > 0 {
		return l.part
	}
	l.symbol.settleShape(shape)
	if len(shape) > 0 && len(l.symbol.shape) == 0 {
		panic(source.Errorf(l.Target.Span, "%s is a single number, but the right side is %s", l.symbol.name, describe(shape)).
			WithHint("For a vector, give its size on its first line, as in %s[1, 1:K] or %[1]s[t, 1:K].", l.symbol.name))
	}
	return whole(l.symbol.shape)
}

func (l *line) define(e *element, statement ir.Statement) {
	if earlier := e.definitions[l.time]; earlier != nil {
		panic(redefined(l.Target.Span, e.at(timeName(l.time)), earlier.Span))
	}
	e.definitions[l.time] = &definition{l, statement}
	if e.order == 0 || l.time == everyTime {
		e.order, e.span = l.order, l.Span
	}
}

func (r *resolver) leaf(e *element, lag int) *expr.Node {
	if e.symbol.kind == variable {
		return r.graph.Leaf(expr.State, e.place, lag)
	}
	return r.graph.Leaf(expr.Data, e.place, lag)
}

// readSeries returns the value of a variable or a column at the time of its first subscript.
func (r *resolver) readSeries(span source.Span, sym *symbol, subscripts []*syntax.Expr) array {
	switch {
	case r.line == nil:
		panic(readsTime(span, sym.name))
	case len(subscripts) == 0:
		panic(source.Errorf(span, "%s changes with time, so it needs an index", sym.name).WithHint("Write %s[t] or %[1]s[t-1].", sym.name))
	}
	read := r.when(span, sym, subscripts[0])
	if read.lag == 0 && sym.order > r.order && !sym.hasODE() {
		panic(readUnready(span, span.Text(), sym.first.Span, r.line.time))
	}
	r.findShape(sym)
	l := r.line
	l.lookBack = max(l.lookBack, read.lag)
	if sym.clock == ir.Gap {
		l.gapless = max(l.gapless, read.lag+1)
		if read.first {
			panic(noFirstGap(span, 1))
		}
	}
	return r.gather(sym.name+" at one time", sym.shape, subscripts[1:], func(index []int) *expr.Node {
		read.element = r.element(sym, index)
		l.reads = append(l.reads, read)
		if read.first {
			return r.graph.Leaf(expr.FirstData, read.element.place, 0)
		}
		return r.leaf(read.element, read.lag)
	})
}

// findShape resolves a symbol's earliest line ahead of its turn, if the shape
// depends on it. Where that line in turn needs the shape, it is a scalar.
func (r *resolver) findShape(sym *symbol) {
	if sym.shaped {
		return
	}
	// As an unsigned number, everyTime-1 comes after all others.
	r.resolveLine(slices.MinFunc(sym.lines, func(a, b *line) int { return cmp.Compare(uint(a.time-1), uint(b.time-1)) }))
	sym.settleShape(nil)
}

// when works out the lag of a time subscript.
func (r *resolver) when(span source.Span, sym *symbol, written *syntax.Expr) reading {
	if written.Kind == syntax.Range {
		panic(source.Errorf(written.Span, "a value is read at one time").WithHint("For several, write sum(k in 1:3, %s[t-k]).", sym.name))
	}
	node, now := r.number(written), r.line.time
	var lag int
	if node.Op == expr.Const {
		time := wholeNumber(node, written.Span)
		checkTime(time, written.Span)
		if now == everyTime {
			return readFromEveryTime(span, sym, time)
		}
		lag = now - time
	} else {
		lag = -offsetFromTime(node, written.Span)
	}
	switch {
	case lag < 0:
		panic(source.Errorf(span, "%s lies in the future", span.Text()).WithHint("A line reads its own time and earlier ones."))
	case lag > maxLag:
		panic(source.Errorf(span, "this looks back %d times, beyond the limit of %d", lag, maxLag))
	case now != everyTime && lag >= now:
		panic(source.Errorf(span, "at t = %d, %s lies before the first time", now, span.Text()))
	}
	return reading{span: span, lag: lag}
}

func readFromEveryTime(span source.Span, sym *symbol, time int) reading {
	fault := source.Errorf(span, "a [t] line cannot read %s", span.Text())
	switch {
	case sym.kind == variable && !sym.usesTime:
		panic(fault.WithHint("%s[%d] is a value at time %[2]d. For an array, write %[1]s = [a, b], or param %[1]s[2] ~ ...", sym.name, time))
	case sym.kind == variable:
		panic(fault.WithHint("Give that value a name as a constant or a parameter, or carry it: "+
			"first[1] = %s[1], first[t] = first[t-1].", sym.name))
	case time > 1:
		panic(fault.WithHint("It can read the first row, %s[1], and rows counted back from t.", sym.name))
	}
	return reading{span: span, first: true}
}

// offsetFromTime returns c for an expression that amounts to t + c.
func offsetFromTime(n *expr.Node, span source.Span) int {
	switch {
	case n.Op == expr.Time:
		return 0
	case n.Op == expr.Sub && n.Args[1].Op == expr.Const:
		return offsetFromTime(n.Args[0], span) - wholeNumber(n.Args[1], span)
	case n.Op == expr.Add && n.Args[1].Op == expr.Const:
		return offsetFromTime(n.Args[0], span) + wholeNumber(n.Args[1], span)
	case n.Op == expr.Add && n.Args[0].Op == expr.Const:
		return offsetFromTime(n.Args[1], span) + wholeNumber(n.Args[0], span)
	}
	panic(source.Errorf(span, "the first index is the time: t, t minus a constant, or a constant"))
}
