package resolve

import (
	"math"
	"regexp"
	"time"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// clockNames are read like covariates, unless the model defines them itself.
var clockNames = map[string]ir.Origin{
	"time": ir.Time, "dt": ir.Gap, "month": ir.Month, "weekday": ir.Weekday, "yearday": ir.Yearday, carry: ir.Carry,
}

// A clockColumn follows from the data's times and, if it has one, from the rows in which another column has a value.
type clockColumn struct {
	origin ir.Origin
	of     *element
}

// layoutWords are the statements that hold for the whole model.
var layoutWords = map[syntax.Role]string{syntax.Step: "step", syntax.Start: "start", syntax.Group: "group"}

// findLayout notes those statements before any other is resolved.
func (r *resolver) findLayout(statements []*syntax.Statement) {
	r.layout = map[syntax.Role]*syntax.Statement{}
	for _, s := range statements {
		word := layoutWords[s.Role]
		if word == "" {
			continue
		}
		if earlier := r.layout[s.Role]; earlier != nil {
			panic(source.Errorf(s.Span, "the model already has a %s, on line %d", word, earlier.Span.Line()))
		}
		r.layout[s.Role] = s
	}
	if s := r.layout[syntax.Group]; s != nil {
		r.model.Group = s.Target.Name
		if r.model.Group == "t" {
			panic(source.Errorf(s.Target.Span, "t is the row number, and cannot name the groups"))
		}
	}
}

func (r *resolver) defineLayout(s *syntax.Statement) {
	if r.loop != nil {
		panic(source.Errorf(s.Span, "this holds for the whole model, and cannot stand in a loop"))
	}
	switch s.Role {
	case syntax.Step:
		step := r.constant(s.Value)
		if !(step > 0 && step < math.Inf(1)) {
			panic(source.Errorf(s.Value.Span, "the step must be a positive number, but is %v", step))
		}
		r.model.Step = step
	case syntax.Start:
		r.model.Start = r.start(s.Value)
	}
}

func (r *resolver) constant(e *syntax.Expr) float64 {
	n := r.number(e)
	if n.Op != expr.Const {
		panic(notConstant(e.Span))
	}
	return n.Value
}

// likeDate matches what is meant as a date, though it could be read as arithmetic.
var likeDate = regexp.MustCompile(`^(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/]\d\d?[-/]\d{4})$`)

// start reads a number, or a date as the days since 1970.
func (r *resolver) start(e *syntax.Expr) *ir.Start {
	if text := e.Span.Text(); likeDate.MatchString(text) {
		date, err := time.Parse(time.DateOnly, text)
		if err != nil {
			panic(source.Errorf(e.Span, "%s is not a date in the form 2024-01-31", text).
				WithHint("For arithmetic, put spaces around the signs."))
		}
		const secondsPerDay = 86400
		return &ir.Start{Span: e.Span, Time: float64(date.Unix() / secondsPerDay), IsDate: true}
	}
	value := r.constant(e)
	if !kernel.IsFinite(value) {
		panic(source.Errorf(e.Span, "the start must be a finite number, but is %v", value))
	}
	return &ir.Start{Span: e.Span, Time: value}
}

// readClock reads a column of the clock, at the line's own time if no other is given.
func (r *resolver) readClock(span source.Span, name string, origin ir.Origin, subscripts []*syntax.Expr) array {
	if origin == ir.Carry && len(subscripts) > 0 {
		return r.readCarryToReport(subscripts[0])
	}
	if len(subscripts) == 0 {
		subscripts = []*syntax.Expr{now(span)}
	}
	return r.readSeries(span, r.clock(span, name, clockColumn{origin: origin}), subscripts)
}

// now returns the subscript t.
func now(span source.Span) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Name, Span: span, Text: "t"}
}

// clock returns the symbol of a column of the clock, which its first reading makes.
func (r *resolver) clock(span source.Span, name string, column clockColumn) *symbol {
	if r.clocks[column] == nil {
		sym := &symbol{name: name, kind: covariate, clock: column.origin, shaped: true, elements: map[string]*element{}}
		e := r.element(sym, nil)
		e.order, e.span = math.MaxInt, span // after the data's own columns
		r.clocks[column] = sym
	}
	return r.clocks[column]
}

func noFirstGap(span source.Span, time int) *source.Error {
	return source.Errorf(span, "at t = %d this reads dt, which does not exist until the second time", time).
		WithHint("Give that time a line of its own, with [%d] in place of [t], that does without dt. "+
			"For an observation, a start line puts the first time before the first row.", time)
}

func isName(e *syntax.Expr, name string) bool { return e.Kind == syntax.Name && e.Text == name }
