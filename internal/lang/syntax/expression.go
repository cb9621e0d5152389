package syntax

import (
	"strconv"

	"github.com/mote/mote/internal/lang/source"
)

// precedence is Stan's, for the operators that group from the left. Prefix
// operators bind tighter than these, and ^ tighter still.
var precedence = map[string]int{
	"||": 1,
	"&&": 2,
	"==": 3, "!=": 3,
	"<": 4, "<=": 4, ">": 4, ">=": 4,
	"+": 5, "-": 5,
	"*": 6, "/": 6, "%": 6, ".*": 6, "./": 6,
}

// node returns an expression that runs from start to the last token read.
func (p *parser) node(kind Kind, start source.Span, text string, args ...*Expr) *Expr {
	return &Expr{Kind: kind, Span: p.since(start), Text: text, Args: args}
}

func (p *parser) expression() *Expr {
	start := p.token.span
	condition := p.binary(1)
	if !p.accept("?") {
		return condition
	}
	defer p.nest()()
	yes := p.expression()
	p.expect(":")
	return p.node(Conditional, start, "", condition, yes, p.expression())
}

func (p *parser) binary(weakest int) *Expr {
	start := p.token.span
	left := p.unary()
	for precedence[p.token.text] >= weakest {
		operator := p.advance().text
		left = p.node(Binary, start, operator, left, p.binary(precedence[operator]+1))
	}
	return left
}

func (p *parser) unary() *Expr {
	defer p.nest()()
	start := p.token
	if p.accept("-") || p.accept("+") || p.accept("!") {
		return p.node(Unary, start.span, start.text, p.unary())
	}
	base := p.primary()
	for p.token.text == "[" || p.token.text == "'" {
		if p.accept("'") {
			base = p.node(Transpose, start.span, "", base)
		} else {
			base = p.node(Index, start.span, "", append([]*Expr{base}, p.subscripts()...)...)
		}
	}
	if p.accept("^") {
		return p.node(Binary, start.span, "^", base, p.unary())
	}
	return base
}

func (p *parser) primary() *Expr {
	start := p.token
	_, reserved := keywords[start.text]
	switch {
	case start.kind == number:
		value, err := strconv.ParseFloat(p.advance().text, 64)
		if err != nil {
			panic(source.Errorf(start.span, "this number is too large"))
		}
		return &Expr{Kind: Number, Span: start.span, Value: value}
	case start.kind == word && !reserved:
		p.advance()
		if p.token.text == "(" {
			return p.call(start)
		}
		return p.node(Name, start.span, start.text)
	case p.accept("("):
		inner := p.expression()
		p.close(start, ")")
		return inner
	case start.text == "[":
		return p.node(List, start.span, "", p.list("]", p.expression)...)
	case p.previous.kind == symbol && (reserved || start.kind == endOfFile):
		panic(source.Errorf(p.previous.span, "expected a value after %s", p.previous))
	}
	panic(p.unexpected("a value"))
}

// call reads (a, b, c) or (a | b, c).
func (p *parser) call(name token) *Expr {
	opener := p.advance()
	var args []*Expr
	given := false
	if p.token.text != ")" {
		args = append(args, p.argument())
		given = p.accept("|")
		if given || p.accept(",") {
			args = append(args, separated(p, p.argument)...)
		}
	}
	p.close(opener, ")")
	call := p.node(Call, name.span, name.text, args...)
	call.Given = given
	return call
}

func (p *parser) argument() *Expr {
	arg := p.expression()
	switch {
	case arg.Kind == Call && (p.token.text == "T" || p.token.text == "C"):
		return p.boundedArgument(arg)
	case arg.Kind == Name && p.token.text == "in":
		return p.in(p.previous)
	case arg.Kind == Name && p.token.text == "=":
		panic(source.Errorf(arg.Span, "arguments have no names").WithHint("Give them in order, as in normal(0, 1). To compare, write ==."))
	}
	return arg
}

// in reads the rest of `k in 1:K`.
func (p *parser) in(name token) *Expr {
	p.expect("in")
	values := p.subscript()
	if values.Kind != Range {
		panic(source.Errorf(values.Span, "expected a range, such as 1:K"))
	}
	return p.node(In, name.span, name.text, values)
}

func (p *parser) subscripts() []*Expr {
	subscripts := p.list("]", p.subscript)
	if len(subscripts) == 0 {
		panic(source.Errorf(p.previous.span, "expected an index inside the brackets"))
	}
	return subscripts
}

func (p *parser) subscript() *Expr {
	start := p.token.span
	from := p.expression()
	if p.accept(":") {
		return p.node(Range, start, "", from, p.expression())
	}
	return from
}

// list reads an opening bracket, items with commas between them, and the closer.
func (p *parser) list(closer string, item func() *Expr) []*Expr {
	opener := p.advance()
	var items []*Expr
	if p.token.text != closer {
		items = separated(p, item)
	}
	p.close(opener, closer)
	return items
}

// separated reads one item or more, with commas between them.
func separated[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// close blames the opening bracket if the reading ran on into another line.
func (p *parser) close(opener token, closer string) {
	switch {
	case p.accept(closer):
	case p.token.kind == endOfFile:
		panic(neverClosed(opener))
	case p.token.span.Line() > p.previous.span.Line():
		panic(neverClosed(opener).WithHint("Or a comma or an operator is missing before line %d.", p.token.span.Line()))
	default:
		panic(p.unexpected(`"` + closer + `"`))
	}
}
