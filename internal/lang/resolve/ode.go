package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// An ode line gives a state's derivative, which package rewrite integrates. The
// derivatives read each other's states at [t], in any order, as may the lines between.

func (r *resolver) checkODE(s *syntax.Statement) {
	switch subscripts := s.Target.Subscripts; {
	case len(subscripts) == 0 || !isName(subscripts[0], "t"):
		panic(source.Errorf(s.Target.Span, "an ode line gives the derivative at every time").
			WithHint("Write ode %s[t] = ..., and the first value as %[1]s[1] = ...", s.Target.Name))
	case r.layout[syntax.Step] == nil:
		panic(source.Errorf(s.Span, "an ode needs the length of its steps").
			WithHint("Add a line such as step 0.1, in the units of the data's times."))
	}
}

// integrates notes what a step of an ode reads besides the derivative: dt, and the values before.
func (r *resolver) integrates(l *line, elements []*element) {
	r.readClock(l.Span, "dt", ir.Gap, nil)
	l.lookBack = max(l.lookBack, 1)
	for _, e := range elements {
		e.definitions[everyTime].Derivative = true
		l.reads = append(l.reads, reading{span: l.Target.Span, element: e, lag: 1})
	}
}

func (e *element) isODE() bool {
	d := e.definitions[everyTime]
	return d != nil && d.Derivative
}

func (sym *symbol) hasODE() bool {
	return slices.ContainsFunc(sym.lines, func(l *line) bool { return l.Role == syntax.Ode })
}
