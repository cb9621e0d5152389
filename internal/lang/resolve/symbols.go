package resolve

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

type kind uint8

const (
	timeless  kind = iota // a constant, a parameter or a function of parameters
	variable              // a state or a named intermediate
	covariate             // a column declared by data
	observed              // a column declared by observe
)

// A symbol is a name in the model: a scalar, or an array of them.
type symbol struct {
	name string
	// first is its first statement, and order that statement's place: 0 until it is reached.
	first *syntax.Statement
	order int
	kind  kind
	// What the survey found: a line with t, and one whose first subscript counts a loop.
	usesTime, usesLoop bool
	// own says that each group has its own value, and clock that the times give it.
	own   bool
	clock ir.Origin

	// shape leaves out time. It is nil for a scalar, and until shaped is set.
	shape     []int
	shaped    bool
	readWhole bool
	elements  map[string]*element
	lines     []*line
	// latents holds the states from which a law of vectors builds this symbol.
	latents map[string]*symbol
}

// An element is one scalar of a symbol.
type element struct {
	name   string
	symbol *symbol
	index  []int
	// span and order are those of its first definition.
	span  source.Span
	order int

	// header is the name that a columns statement gives it, if any.
	header string

	// A timeless element has a value.
	value          *expr.Node
	readsParameter bool

	// The others have a place in resolver.series and, unless they are
	// covariates, definitions by time.
	place       int
	definitions map[int]*definition
}

// survey makes a symbol of every name that is defined anywhere.
func (r *resolver) survey(statements []*syntax.Statement, counters []string) {
	for _, s := range statements {
		if s.Role == syntax.For {
			r.survey(s.Body, append(counters, s.Value.Text))
			continue
		}
		if !definesSymbol(s) {
			continue
		}
		s, _ = r.withoutGroup(s)
		name := s.Target.Name
		if name == r.model.Group {
			panic(source.Errorf(s.Target.Span, "%s names the groups, and cannot be defined", name).WithHint("Choose another name."))
		}
		if name == "t" {
			panic(source.Errorf(s.Target.Span, "t is the row number, and cannot be defined").WithHint("Choose another name."))
		}
		if r.symbols[name] == nil {
			r.symbols[name] = &symbol{name: name, first: s, elements: map[string]*element{}}
		}
		if sym, subscripts := r.symbols[name], s.Target.Subscripts; len(subscripts) > 0 {
			sym.usesTime = sym.usesTime || subscripts[0].Mentions("t")
			sym.usesLoop = sym.usesLoop || subscripts[0].Mentions(counters...)
		}
	}
}

func definesSymbol(s *syntax.Statement) bool {
	return slices.Contains([]syntax.Role{syntax.Define, syntax.Param, syntax.Observe, syntax.Data, syntax.Ode}, s.Role)
}

// kindIn returns what a statement takes the symbol for.
func (sym *symbol) kindIn(s *syntax.Statement) kind {
	switch {
	case s.Role == syntax.Data:
		return covariate
	case s.Role == syntax.Observe:
		return observed
	case s.Role == syntax.Param, len(s.Target.Subscripts) == 0, sym.usesLoop && !sym.usesTime:
		return timeless
	}
	return variable
}

// declare returns the symbol that a statement defines.
func (r *resolver) declare(s *syntax.Statement) *symbol {
	sym := r.symbols[s.Target.Name]
	kind := sym.kindIn(s)
	if kind == timeless && s.Role == syntax.Define && s.Law != nil {
		panic(source.Errorf(s.Target.Span, "%s has a distribution, but is not a parameter, a state or an observation", sym.name).
			WithHint("Write param %s ~ ..., or %[2]s[t] ~ ..., or observe %[2]s[t] ~ ...", s.Target.Span.Text(), sym.name))
	}
	if sym.order == 0 {
		sym.order, sym.kind, sym.first, sym.own = r.order, kind, s, r.own
	}
	if r.own && kind != timeless {
		panic(r.changesInGroup(s.Target))
	}
	if kind == sym.kind && r.own == sym.own {
		return sym
	}
	fault := redefined(s.Target.Span, sym.name, sym.first.Span)
	switch {
	case sym.kind == covariate && s.Law != nil:
		fault.WithHint("To observe it, write observe %s[t] ~ ... and leave it out of the data line.", sym.name)
	case sym.kind == timeless && kind == variable:
		fault.WithHint("A first value is written %s[1].", sym.name)
	case sym.kind != timeless && kind != timeless:
		fault.WithHint("A name is a state or a column, not both. Each line about an observed column starts with observe.")
	}
	panic(fault)
}

func redefined(span source.Span, name string, first source.Span) *source.Error {
	fault := source.Errorf(span, "%s is already defined on line %d", name, first.Line())
	if span.From >= first.From && span.To <= first.To {
		fault.WithHint("Each pass of the loop must define other elements.")
	}
	return fault
}

// lookup returns the symbol that a name reads.
func (r *resolver) lookup(name *syntax.Expr) *symbol {
	sym := r.symbols[name.Text]
	switch {
	case name.Text == r.model.Group:
		panic(source.Errorf(name.Span, "%s names a group, and has no value", name.Text).
			WithHint("It is the first index of a parameter that differs between groups, as in param a[%s] ~ ... States and columns need no such index.", name.Text))
	case r.headers[name.Text] != nil:
		panic(source.Errorf(name.Span, "%s names a column of a vector", name.Text).WithHint("Read it as %s.", r.headers[name.Text].at("t")))
	case sym == nil:
		fault := source.Errorf(name.Span, "unknown name %s", name.Text)
		fault.WithHint("Define it above: param %[1]s ~ ... for an unknown, %[1]s = ... for a constant, data %[1]s for a column.", name.Text)
		panic(suggest(fault, name.Text, slices.Sorted(maps.Keys(r.symbols))))
	case sym.order == 0 && sym.first.Span.To <= name.Span.From:
		panic(source.Errorf(name.Span, "%s is not defined: the loop that holds line %d is empty", sym.name, sym.first.Span.Line()))
	case sym.order == 0, sym.order > r.order && (sym.kind == timeless || sym.kind == covariate):
		panic(readEarly(name.Span, sym.name, sym.first.Span))
	}
	return sym
}

func readEarly(span source.Span, name string, definition source.Span) *source.Error {
	if span.From >= definition.From && span.To <= definition.To {
		return source.Errorf(span, "%s is read by its own definition", name)
	}
	return source.Errorf(span, "%s is read before its definition on line %d", name, definition.Line()).
		WithHint("Statements are read from top to bottom.")
}

// element returns a scalar of the symbol, which need not be defined yet.
func (r *resolver) element(sym *symbol, index []int) *element {
	name := elementName(sym.name, index)
	if known := sym.elements[name]; known != nil {
		return known
	}
	e := &element{name: name, symbol: sym, index: slices.Clone(index)}
	if sym.kind != timeless {
		e.place, e.definitions = len(r.series), map[int]*definition{}
		r.series = append(r.series, e)
	}
	sym.elements[name] = e
	return e
}

func elementName(array string, index []int) string {
	if len(index) == 0 {
		return array
	}
	return array + "[" + join(index, ",") + "]"
}

func join(numbers []int, separator string) string {
	words := make([]string, len(numbers))
	for k, number := range numbers {
		words[k] = strconv.Itoa(number)
	}
	return strings.Join(words, separator)
}

// settleShape gives the symbol a shape, unless it has one.
func (sym *symbol) settleShape(shape []int) {
	if !sym.shaped {
		sym.shape, sym.shaped = shape, true
	}
}

// grow makes the symbol's shape hold the elements that a statement defines.
func (sym *symbol) grow(target syntax.Target, part []subscript) {
	sym.settleShape(make([]int, len(part)))
	if len(part) != len(sym.shape) {
		panic(source.Errorf(target.Span, "%s has another number of indices on line %d", sym.name, sym.first.Span.Line()))
	}
	for axis, s := range part {
		switch {
		case s.from < 1:
			panic(source.Errorf(s.span, "indices start at 1, but this is %d", s.from))
		case s.to > sym.shape[axis] && sym.readWhole:
			panic(source.Errorf(target.Span, "%s grows here, after all of it was read", sym.name))
		}
		sym.shape[axis] = max(sym.shape[axis], s.to)
	}
}

// elements returns a part of the symbol, row by row.
func (r *resolver) elements(sym *symbol, part []subscript) []*element {
	var elements []*element
	for _, index := range r.indices(part) {
		elements = append(elements, r.element(sym, index))
	}
	return elements
}
