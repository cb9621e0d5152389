package syntax

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/source"
)

const (
	// MaxFileSize is the most bytes in a model.
	MaxFileSize = 1 << 20
	// maxNesting is the most brackets, loops and prefix operators inside one another.
	maxNesting = 200
	// maxNameLength is the most bytes in a name.
	maxNameLength = 200
)

// keywords are reserved.
var keywords = map[string]Role{"param": Param, "observe": Observe, "data": Data, "for": For}

// openers start a statement but are not reserved: followed by anything that
// could define them, they are names.
var openers = map[string]Role{
	"step": Step, "group": Group, "start": Start, "ode": Ode, "interpolate": Data,
	"function": Function, "columns": Columns, "report": Report,
}

// CheckSize refuses a model of more than MaxFileSize bytes.
func CheckSize(name string, size int64) error {
	if size <= MaxFileSize {
		return nil
	}
	return source.Errorf(source.Span{}, "%s: the model is larger than the limit of %d bytes", name, MaxFileSize).
		WithHint("Is this the data file? The model comes first.")
}

// Parse returns the tree of a file, or a *source.Error for its first fault.
func Parse(file *source.File) (model *Model, err error) {
	defer source.Catch(&err)
	if err := CheckSize(file.Name, int64(len(file.Text))); err != nil {
		return nil, err
	}
	p := parser{lexer: lexer{file: file}}
	if strings.HasPrefix(file.Text, source.ByteOrderMark) {
		p.at = len(source.ByteOrderMark)
	}
	p.advance()
	statements := p.statements()
	if p.token.kind != endOfFile {
		panic(p.unexpected("a statement"))
	}
	return &Model{File: file, Statements: statements}, nil
}

type parser struct {
	lexer
	token, previous token
	nesting         int
}

// advance moves on and returns the token that it leaves.
func (p *parser) advance() token {
	p.previous, p.token = p.token, p.next()
	return p.previous
}

func (p *parser) accept(text string) bool {
	found := p.token.text == text
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(`"` + text + `"`))
	}
}

// since returns the span from start to the last token read.
func (p *parser) since(start source.Span) source.Span { return start.Through(p.previous.span) }

func (p *parser) unexpected(wanted string) *source.Error {
	fault := source.Errorf(p.token.span, "expected %s, found %s", wanted, p.token)
	switch {
	case p.previous.kind == number && p.token.kind == word && p.previous.span.To == p.token.span.From:
		fault.WithHint("A product needs its sign: %s * %s.", p.previous.text, p.token.text)
	case p.token.text == "|":
		fault.WithHint("Write || for or.")
	case p.token.text == "+=":
		fault.WithHint("Each name is defined once, as in s[t] = s[t-1] + x[t]. Only target takes +=.")
	}
	return fault
}

// nest counts one more level until the function that it returns is called.
func (p *parser) nest() (leave func()) {
	p.nesting++
	if p.nesting > maxNesting {
		panic(source.Errorf(p.token.span, "this is nested deeper than the limit of %d levels", maxNesting))
	}
	return func() { p.nesting-- }
}

func (p *parser) skipLines() {
	for p.token.kind == endOfLine {
		p.advance()
	}
}

func (p *parser) atBlockEnd() bool { return p.token.kind == endOfFile || p.token.text == "}" }

func (p *parser) statements() []*Statement {
	var statements []*Statement
	for p.skipLines(); !p.atBlockEnd(); p.skipLines() {
		statements = append(statements, p.statement()...)
		if p.token.kind != endOfLine && !p.atBlockEnd() {
			panic(p.unexpected("the end of the line"))
		}
	}
	return statements
}

func (p *parser) statement() []*Statement {
	if p.token.kind != word {
		fault := p.unexpected("a statement")
		if precedence[p.token.text] > 0 {
			fault.WithHint("To continue a line, end it with the operator, or put the expression in brackets.")
		}
		panic(fault)
	}
	s := &Statement{Role: p.role(), Span: p.token.span}
	if s.Role != Define {
		p.advance()
	}
	switch s.Role {
	case Data:
		return p.covariates(p.previous.text == "interpolate")
	case For:
		p.loop(s)
		return []*Statement{s}
	case Step, Start:
		s.Value = p.expression()
	case Group:
		s.Target = p.plainTarget()
	case Ode:
		s.Target = p.target()
		p.equals("A derivative is written ode x[t] = ...")
		s.Value = p.expression()
	case Report:
		s.Target = p.plainTarget()
		p.equals("A function of a whole path is written report peak = max(I).")
		s.Value = p.expression()
	case Function:
		p.function(s)
	case Columns:
		s.Target = p.plainTarget()
		p.equals("The columns of a vector are named as in columns y = gdp, prices, rate.")
		s.Names = separated(p, p.plainName)
	default:
		p.definition(s)
	}
	s.Span = p.since(s.Span)
	return []*Statement{s}
}

// role says which statement starts at the current word.
func (p *parser) role() Role {
	if role, reserved := keywords[p.token.text]; reserved {
		return role
	}
	role := openers[p.token.text]
	if role == Define {
		return Define
	}
	ahead := p.lexer
	if next := ahead.next(); next.kind == word || next.kind == number || next.text == "(" || next.text == "-" {
		return role
	}
	return Define
}

func (p *parser) equals(hint string) {
	if !p.accept("=") {
		panic(p.unexpected(`"="`).WithHint("%s", hint))
	}
}

func (p *parser) covariates(interpolated bool) []*Statement {
	columns := separated(p, func() *Statement {
		target := p.target()
		return &Statement{Role: Data, Span: target.Span, Target: target, Interpolated: interpolated}
	})
	if p.token.kind == word {
		panic(p.unexpected("a comma"))
	}
	return columns
}

func (p *parser) function(s *Statement) {
	const hint = "A function is written function f(a, b) = ..., with one expression."
	s.Target = p.plainTarget()
	if p.token.text != "(" {
		panic(p.unexpected(`"("`).WithHint(hint))
	}
	s.Names = p.list(")", p.plainName)
	p.equals(hint)
	s.Value = p.expression()
}

func (p *parser) loop(s *Statement) {
	defer p.nest()()
	if !p.accept("(") {
		panic(p.unexpected(`"("`).WithHint("A loop is written for (k in 1:K) { ... }."))
	}
	s.Value = p.in(p.name())
	p.expect(")")
	s.Span = p.since(s.Span)
	p.skipLines()
	if !p.accept("{") {
		s.Body = p.statement()
		return
	}
	brace := p.previous
	s.Body = p.statements()
	if !p.accept("}") {
		panic(neverClosed(brace))
	}
}

func neverClosed(bracket token) *source.Error {
	return source.Errorf(bracket.span, "this %s is never closed", bracket)
}

func (p *parser) definition(s *Statement) {
	if s.Role == Observe {
		p.observed(s)
	} else {
		s.Target = p.target()
	}
	switch {
	case p.accept("~"):
		s.Law = p.law()
	case s.Role == Define && p.accept("="):
		s.Value = p.expression()
	case s.Role == Define && s.Target.Name == "target" && p.accept("+="):
		s.Role, s.Value = Increment, p.expression()
	default:
		panic(p.badDefinition(s))
	}
}

// observed reads the left side of an observation: a column, or a formula of one.
func (p *parser) observed(s *Statement) {
	if p.token.text == "[" {
		panic(p.unexpected("a name").WithHint("To observe columns together, write columns y = a, b and then observe y[t] ~ ..."))
	}
	start := *p
	if p.token.kind != number && p.token.text != "(" && p.token.text != "-" {
		s.Target = p.target()
		if p.token.text != "(" && p.token.text != "^" && precedence[p.token.text] < precedence["+"] {
			return
		}
	}
	*p = start
	s.Transform = p.expression()
	column := firstIndexed(s.Transform)
	if column == nil {
		panic(source.Errorf(s.Transform.Span, "this observes no column").WithHint("Give the column its time, as in observe log(y[t]) ~ ..."))
	}
	s.Target = Target{Name: column.Args[0].Text, Span: column.Span, Subscripts: column.Args[1:]}
}

func firstIndexed(e *Expr) *Expr {
	if e.Kind == Index && e.Args[0].Kind == Name {
		return e
	}
	for _, arg := range e.Args {
		if found := firstIndexed(arg); found != nil {
			return found
		}
	}
	return nil
}

var stanWords = strings.Fields(`parameters model transformed generated functions real int vector matrix array simplex`)

const noBlocks = "A model has no blocks or types: write data u, param a ~ normal(0, 1), x[t] ~ ... and observe y[t] ~ ..., one to a line."

func (p *parser) badDefinition(s *Statement) *source.Error {
	name := s.Target.Name
	switch {
	case slices.Contains(stanWords, name) && p.token.text != "=":
		return p.unexpected(`"~" or "="`).WithHint(noBlocks)
	case s.Role == Param && p.token.text == "=":
		return p.unexpected(`"~"`).WithHint("A parameter has a prior. For a constant, leave out param.")
	case s.Role == Param:
		return p.unexpected(`"~"`).
			WithHint("Each parameter has its own line and prior, which sets its bounds: param %s ~ normal(0, 1).", name)
	case s.Role == Observe:
		return p.unexpected(`"~"`).WithHint("An observation has a distribution: observe %s[t] ~ normal(...).", name)
	}
	fault := p.unexpected(`"~" or "="`)
	switch keyword := source.Nearest(name, []string{"param", "observe", "data", "parameter", "obs", "group", "function", "interpolate"}); {
	case strings.HasPrefix(p.file.Text[p.token.span.From:], "<-"):
		fault.WithHint("Write = in place of <-.")
	case name == "if" || name == "else":
		fault.WithHint("A choice is an expression: condition ? a : b.")
	case p.token.text == "," && p.token.span.Line() == 1:
		fault.WithHint("Is this the data file? The model comes first.")
	case p.token.text == "(":
		fault.WithHint("An index takes square brackets. A function is written function %s(a, b) = ...", name)
	case p.token.kind == word && keyword != "":
		fault = source.Errorf(s.Target.Span, "unknown statement %s", name).
			WithHint("A statement starts with param, data, observe, for, step, group, start, interpolate, ode, " +
				"function, columns, report or the name that it defines.")
	}
	return fault
}

func (p *parser) name() token {
	if _, reserved := keywords[p.token.text]; reserved {
		panic(p.unexpected("a name").WithHint("%s starts a statement, so it cannot be a name.", p.token.text))
	}
	if p.token.text == "{" {
		panic(p.unexpected("a name").WithHint(noBlocks))
	}
	if p.token.kind != word {
		panic(p.unexpected("a name"))
	}
	if len(p.token.text) > maxNameLength {
		panic(source.Errorf(p.token.span, "this name is longer than the limit of %d bytes", maxNameLength))
	}
	return p.advance()
}

func (p *parser) target() Target {
	name := p.name()
	target := Target{Name: name.text}
	if p.token.text == "[" {
		target.Subscripts = p.subscripts()
	}
	target.Span = p.since(name.span)
	return target
}

func (p *parser) plainTarget() Target {
	name := p.name()
	return Target{Name: name.text, Span: name.span}
}

func (p *parser) plainName() *Expr {
	name := p.name()
	return p.node(Name, name.span, name.text)
}
