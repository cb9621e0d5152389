package resolve

import "github.com/mote/mote/internal/lang/source"

// A flow is a variable that has only a [t] line, such as the infections of a step. It
// does not exist while that line looks back before the first time, and so neither
// does a flow or an observation that reads it: none needs a dummy first value.

// An onset is the number of first times at which a line does not hold.
type onset struct {
	times int
	// never marks a line that waits for itself. It is left for the schedule to explain.
	never bool
}

func (e *element) isFlow() bool {
	return e.symbol.kind == variable && len(e.definitions) == 1 && e.definitions[everyTime] != nil
}

// followFlows lets the [t] lines of flows and observations look back as far as the flows that they read.
func (r *resolver) followFlows() {
	known := map[*line]onset{}
	for _, e := range r.series {
		d := e.definitions[everyTime]
		if d == nil || !e.isFlow() && e.symbol.kind != observed {
			continue
		}
		switch found := onsetOf(d.line, known); {
		case found.never:
		case found.times > maxLag:
			panic(source.Errorf(d.Span, "through the lines that it reads, this looks back %d times, beyond the limit of %d", found.times, maxLag))
		default:
			d.line.lookBack = found.times
		}
	}
}

func onsetOf(l *line, known map[*line]onset) onset {
	if found, ok := known[l]; ok {
		return found
	}
	known[l] = onset{never: true}
	found := onset{times: l.lookBack}
	if l.symbol.kind == variable {
		found.times = max(found.times, l.gapless)
	}
	for _, read := range l.reads {
		if read.element.isFlow() {
			flow := onsetOf(read.element.definitions[everyTime].line, known)
			found = onset{max(found.times, read.lag+flow.times), found.never || flow.never}
		}
	}
	known[l] = found
	return found
}
