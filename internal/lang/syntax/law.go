package syntax

// law reads what follows ~.
func (p *parser) law() *Law {
	if p.token.kind != word {
		panic(p.unexpected("a distribution"))
	}
	name := p.name()
	if p.token.text != "(" {
		panic(p.unexpected(`"("`).WithHint("After ~ comes a distribution, such as normal(0, 1). For a formula, write =."))
	}
	law := p.withBounds(p.call(name))
	if precedence[p.token.text] > 0 {
		panic(p.unexpected("the end of the line").WithHint("A distribution is not a value: move the arithmetic into its arguments."))
	}
	return law
}

// withBounds reads the T[lo, hi] and then the C[lo, hi] that may follow a distribution.
func (p *parser) withBounds(call *Expr) *Law {
	law := &Law{Expr: call}
	if p.accept("T") {
		law.Lower, law.Upper = p.bounds("A truncation is written T[lo, hi], T[lo, ] or T[, hi].")
	}
	if p.accept("C") {
		law.CensorLower, law.CensorUpper = p.bounds("Censoring is written C[lo, hi], C[lo, ] or C[, hi].")
		if p.token.text == "T" {
			panic(p.unexpected("the end of the distribution").WithHint("Truncation comes first: T[lo, hi] C[lo, hi]."))
		}
	}
	return law
}

func (p *parser) bounds(hint string) (lower, upper *Expr) {
	if !p.accept("[") {
		panic(p.unexpected(`"["`).WithHint("%s", hint))
	}
	if p.token.text != "," {
		lower = p.expression()
	}
	if !p.accept(",") {
		panic(p.unexpected(`","`).WithHint("%s", hint))
	}
	if p.token.text != "]" {
		upper = p.expression()
	}
	p.expect("]")
	return lower, upper
}

// boundedArgument reads the bounds of a distribution that is an argument of another.
func (p *parser) boundedArgument(call *Expr) *Expr {
	law := p.withBounds(call)
	e := p.node(Bounded, call.Span, call.Text, call)
	e.law = law
	for _, bound := range []*Expr{law.Lower, law.Upper, law.CensorLower, law.CensorUpper} {
		if bound != nil {
			e.Args = append(e.Args, bound)
		}
	}
	return e
}
