// Package resolve gives a parsed model its meaning. It looks names up, unrolls
// loops and arrays into scalars, works out which statement holds at which time,
// and inlines every named value that need not be carried through time.
//
// A fault is raised as a panic with a *source.Error, which Model returns.
package resolve

import (
	"maps"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/rewrite"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Limits keep the time and memory of a model's translation small.
const (
	maxStatements = 100_000   // after unrolling loops
	maxSize       = 1_000_000 // values and operations, after unrolling loops, arrays and early times
	maxDepth      = 10_000    // operations inside one another, after inlining
	maxLag        = 400
)

// Options change a model from outside.
type Options struct {
	// Set fixes parameters and overrides constants. An element is named b[2].
	Set map[string]float64
	// SetArrays does so for whole vectors and matrices, or for rows such as P[2].
	SetArrays map[string]Array
	// ConditionOn is the number of first rows, in each series, that are read but not scored.
	ConditionOn int
	// FirstRelease is as in package lang.
	FirstRelease bool
	// Dump, if set, is shown the model after each pass of package rewrite.
	Dump func(pass string, model *ir.Model)
}

// Model returns the meaning of a parsed model, or a *source.Error for its first fault.
func Model(parsed *syntax.Model, options Options) (*ir.Model, error) {
	if len(parsed.Statements) == 0 {
		return nil, source.Errorf(source.Span{}, "%s: the model has no statements", parsed.File.Name)
	}
	if options.ConditionOn < 0 {
		return nil, source.Errorf(source.Span{}, "cannot condition on %d rows", options.ConditionOn)
	}
	return either(func(h *histories) (_ *ir.Model, err error) {
		defer source.Catch(&err)
		model := resolve(new(expr.Graph), parsed.Statements, newSettings(options), h)
		for _, series := range model.WithVariants() {
			series.ConditionOn, series.LeadIn = options.ConditionOn, options.FirstRelease && series.Accumulates()
			rewrite.Run(series, options.Dump)
		}
		return model, nil
	}, options.FirstRelease)
}

func newResolver(graph *expr.Graph, set settings) *resolver {
	r := &resolver{graph: graph, symbols: map[string]*symbol{}, clocks: map[clockColumn]*symbol{}, settings: maps.Clone(set)}
	r.interpolated = map[*element]bool{}
	r.model = &ir.Model{Graph: r.graph}
	return r
}

func resolve(graph *expr.Graph, written []*syntax.Statement, set settings, h *histories) *ir.Model {
	r := newResolver(graph, set)
	r.histories = h
	r.findLayout(written)
	statements := r.spellOutAccumulators(written)
	r.survey(statements, nil)
	r.unroll(statements)
	r.resolveVariants(written, set)
	r.checkSettings(set)
	r.nameColumns()
	for _, l := range r.lines {
		r.resolveLine(l)
	}
	r.followFlows()
	r.assemble(r.inline(r.checkTimes()))
	r.resolveReports(statements)
	return r.model
}

type resolver struct {
	graph    *expr.Graph
	model    *ir.Model
	settings settings
	symbols  map[string]*symbol
	// namings are the columns statements, and headers the elements that they name.
	namings []*syntax.Statement
	headers map[string]*element
	// formulas holds the functions that the model defines.
	formulas map[string]*formula
	// clocks holds the columns of the clock that the model reads.
	clocks map[clockColumn]*symbol
	// interpolated marks the covariates that are linear between their times.
	interpolated map[*element]bool
	histories    *histories
	// layout holds the step, start and group statements.
	layout map[syntax.Role]*syntax.Statement
	// lines are the statements about values that change with time, unrolled.
	lines []*line
	// series are the scalars that change with time. Until assemble numbers the
	// states and columns, the Index of a State or data leaf points in here.
	series []*element

	scope
	statements, size, depth int
}

// A scope is where an expression stands.
type scope struct {
	span source.Span
	// order counts the statements down to this one, after unrolling.
	order int
	loop  *binding
	// arguments is set in the body of a function.
	arguments map[string]array
	// report is set in a report statement.
	report *reporter
	// line is nil in a statement that does not change with time.
	line *line
	// readsParameter is set once the statement has read one, fixed or not.
	readsParameter bool
	// own is set in a statement that defines a value for each group.
	own bool
}

// A binding gives a loop variable its value.
type binding struct {
	name  string
	value int
	outer *binding
}

func (b *binding) find(name string) *binding {
	for b != nil && b.name != name {
		b = b.outer
	}
	return b
}

// spend counts work towards maxSize. It is called before the work is done.
func (r *resolver) spend(amount int) {
	r.size += amount
	if r.size > maxSize {
		panic(source.Errorf(r.span, "written out in full, the model is larger than the limit of %d operations", maxSize))
	}
}

func tooDeep(span source.Span) *source.Error {
	return source.Errorf(span, "written out in full, this is deeper than the limit of %d operations", maxDepth)
}

// suggest hints at the nearest candidate, if there is one.
func suggest(fault *source.Error, name string, candidates []string) *source.Error {
	if nearest := source.Nearest(name, candidates); nearest != "" {
		fault.WithHint("Did you mean %s?", nearest)
	}
	return fault
}

// unroll resolves the statements that do not change with time, in order, and
// lists the others, which may look back at names that are defined below them.
func (r *resolver) unroll(statements []*syntax.Statement) {
	for _, s := range statements {
		r.statements++
		if r.statements > maxStatements {
			panic(source.Errorf(s.Span, "with its loops unrolled, the model has more than the limit of %d statements", maxStatements))
		}
		r.scope = scope{span: s.Span, order: r.statements, loop: r.loop}
		switch s.Role {
		case syntax.For:
			r.repeat(s.Value, func() { r.unroll(s.Body) })
			continue
		case syntax.Step, syntax.Start, syntax.Group:
			r.defineLayout(s)
			continue
		case syntax.Ode:
			r.checkODE(s)
		case syntax.Function:
			r.defineFunction(s)
			continue
		case syntax.Columns:
			r.namings = append(r.namings, s)
			continue
		case syntax.Report:
			r.checkOutsideLoops(s)
			continue
		case syntax.Increment:
			r.increment(s)
			continue
		}
		s, r.own = r.withoutGroup(s)
		switch sym := r.declare(s); {
		case s.Role == syntax.Param:
			r.defineParameter(s, sym)
		case s.Role == syntax.Data:
			r.defineCovariate(s, sym)
		case sym.kind == timeless:
			r.defineConstant(s, sym)
		default:
			r.listLines(s, sym)
		}
	}
}

// repeat runs body for each value of `k in from:to`.
func (r *resolver) repeat(in *syntax.Expr, body func()) {
	switch sym := r.symbols[in.Text]; {
	case in.Text == "t":
		panic(source.Errorf(in.Span, "t is the time, and needs no loop").WithHint("A line with [t] holds at every time."))
	case sym != nil || r.loop.find(in.Text) != nil || r.arguments[in.Text].nodes != nil:
		panic(source.Errorf(in.Span, "%s is in use, so it cannot count this loop", in.Text))
	}
	from, to := r.integer(in.Args[0].Args[0]), r.integer(in.Args[0].Args[1])
	r.spend(max(0, to-from+1))
	outer := r.loop
	for k := from; k <= to; k++ {
		r.loop = &binding{in.Text, k, outer}
		body()
	}
	r.loop = outer
}
