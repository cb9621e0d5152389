package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

const (
	accumulate = "accumulate"
	// carry is a name that no model can write.
	carry = "accumulator's carry"
)

// clockNames are read like covariates, unless the model defines them itself.
var clockNames = map[string]ir.Origin{"time": ir.Time, "dt": ir.Gap, carry: ir.Carry}

// findLayout notes the step and group statements, which hold for the whole model.
func (r *resolver) findLayout(statements []*syntax.Statement) {
	found := map[syntax.Role]*syntax.Statement{}
	for _, s := range statements {
		word := map[syntax.Role]string{syntax.Step: "step", syntax.Group: "group"}[s.Role]
		if earlier := found[s.Role]; word != "" && earlier != nil {
			panic(source.Errorf(s.Span, "the model already has a %s, on line %d", word, earlier.Span.Line()))
		}
		found[s.Role] = s
	}
	if s := found[syntax.Group]; s != nil {
		if r.model.Group = s.Target.Name; r.model.Group == "t" {
			panic(source.Errorf(s.Target.Span, "t is the row number, and cannot name the groups"))
		}
	}
	r.step = found[syntax.Step]
}

func (r *resolver) defineLayout(s *syntax.Statement) {
	if r.loop != nil {
		panic(source.Errorf(s.Span, "this holds for the whole model, and cannot stand in a loop"))
	}
	if s.Role != syntax.Step {
		return
	}
	step := r.number(s.Value)
	if step.Op != expr.Const {
		panic(notConstant(s.Value.Span))
	}
	if r.model.Step = step.Value; !(step.Value > 0 && step.Value < math.Inf(1)) {
		panic(source.Errorf(s.Value.Span, "the step must be a positive number, but is %v", step.Value))
	}
}

// readClock reads a column of the clock, at the line's own time if no other is given.
func (r *resolver) readClock(span source.Span, name string, clock ir.Origin, subscripts []*syntax.Expr) array {
	sym := r.clocks[clock]
	if sym == nil {
		sym = &symbol{name: name, kind: covariate, clock: clock, shaped: true, elements: map[string]*element{}}
		e := r.element(sym, nil)
		e.order, e.span, r.clocks[clock] = math.MaxInt, span, sym // after the data's own columns
	}
	if len(subscripts) == 0 {
		subscripts = []*syntax.Expr{{Kind: syntax.Name, Span: span, Text: "t"}}
	}
	return r.readSeries(span, sym, subscripts)
}

func noFirstGap(span source.Span, time int) *source.Error {
	return source.Errorf(span, "at t = %d this reads dt, which does not exist until the second time", time).
		WithHint("Give that time a line of its own, with [%d] in place of [t], that does without dt.", time)
}

// spellOutAccumulators replaces each c[t] = accumulate(e) by
//
//	c[1] = 0
//	c[t] = carry * c[t-1] + e
func (r *resolver) spellOutAccumulators(statements []*syntax.Statement) (spelt []*syntax.Statement) {
	for _, written := range statements {
		s := *written
		if s.Body = r.spellOutAccumulators(s.Body); s.Role != syntax.Define || s.Value == nil || s.Value.Kind != syntax.Call || s.Value.Text != accumulate {
			spelt = append(spelt, &s)
			continue
		}
		call, subscripts := s.Value, s.Target.Subscripts
		if checkArity(call, 1); len(subscripts) == 0 || !isName(subscripts[0], "t") {
			panic(misplacedAccumulator(call.Span))
		}
		if r.step == nil {
			panic(source.Errorf(call.Span, "accumulate needs steps to add up, but this model takes one for each row").
				WithHint("Add a line such as step 1, in the units of the data's times."))
		}
		node := func(kind syntax.Kind, text string, value float64, args ...*syntax.Expr) *syntax.Expr {
			return &syntax.Expr{Kind: kind, Span: call.Span, Text: text, Value: value, Args: args}
		}
		first, one := s, node(syntax.Number, "", 1)
		first.Target.Subscripts, first.Value = slices.Concat([]*syntax.Expr{one}, subscripts[1:]), node(syntax.Number, "", 0)
		before := []*syntax.Expr{node(syntax.Name, s.Target.Name, 0), node(syntax.Binary, "-", 0, subscripts[0], one)}
		kept := node(syntax.Binary, "*", 0, node(syntax.Name, carry, 0), node(syntax.Index, "", 0, append(before, subscripts[1:]...)...))
		s.Value = node(syntax.Binary, "+", 0, kept, call.Args[0])
		spelt = append(spelt, &first, &s)
	}
	return spelt
}

func isName(e *syntax.Expr, name string) bool { return e.Kind == syntax.Name && e.Text == name }

func misplacedAccumulator(span source.Span) *source.Error {
	return source.Errorf(span, "accumulate must be the whole right side of a [t] line").
		WithHint("Write cases[t] = accumulate(infected[t]), and read cases[t] here.")
}
