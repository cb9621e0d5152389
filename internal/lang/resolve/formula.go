package resolve

import (
	"errors"
	"fmt"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// A formula is a function that the model defines. A call is replaced by its body,
// which reads the arguments and whatever is defined above it and does not change with time.
type formula struct {
	*syntax.Statement
	order int
}

func (r *resolver) defineFunction(s *syntax.Statement) {
	name := s.Target.Name
	if r.loop != nil {
		panic(source.Errorf(s.Target.Span, "a function cannot be defined in a loop").
			WithHint("Define it above the loop, with %s as an argument.", r.loop.name))
	}
	if earlier := r.formulas[name]; earlier != nil {
		panic(redefined(s.Target.Span, name, earlier.Span))
	}
	if name == accumulate {
		panic(source.Errorf(s.Target.Span, "accumulate cannot be redefined").WithHint("Choose another name."))
	}
	seen := map[string]bool{}
	for _, argument := range s.Names {
		if seen[argument.Text] {
			panic(source.Errorf(argument.Span, "%s has two arguments called %s", name, argument.Text))
		}
		seen[argument.Text] = true
	}
	if call := findCall(s.Value, name); call != nil {
		panic(source.Errorf(call.Span, "%s calls itself", name).
			WithHint("A function is written out in place. Repeat with sum(k in 1:K, ...), a loop or a state."))
	}
	if r.formulas == nil {
		r.formulas = map[string]*formula{}
	}
	r.formulas[name] = &formula{s, r.order}
}

func findCall(e *syntax.Expr, name string) *syntax.Expr {
	if e.Kind == syntax.Call && e.Text == name {
		return e
	}
	for _, arg := range e.Args {
		if call := findCall(arg, name); call != nil {
			return call
		}
	}
	return nil
}

// definedFunction returns the model's own function for a call, or nil. It takes
// the place of a built-in one, so that no later release changes a model's meaning.
func (r *resolver) definedFunction(call *syntax.Expr) *formula {
	if f := r.formulas[call.Text]; f != nil && f.order < r.order {
		return f
	}
	return nil
}

// inlineCall evaluates the body of f. Only functions above f can be called there, so it ends.
func (r *resolver) inlineCall(f *formula, call *syntax.Expr) array {
	if len(call.Args) != len(f.Names) {
		panic(wrongArity(call, len(f.Names)).WithHint("It is defined on line %d.", f.Span.Line()))
	}
	arguments := map[string]array{}
	for k, value := range r.evaluateAll(call.Args) {
		arguments[f.Names[k].Text] = value
	}
	caller := r.scope
	r.scope = scope{span: caller.span, order: f.order, arguments: arguments, own: caller.own || caller.line != nil}
	value, err := r.body(f)
	if fault, ok := errors.AsType[*source.Error](err); ok {
		if caller.arguments == nil {
			fault.Message += fmt.Sprintf(", in the call of %s on line %d", call.Text, call.Span.Line())
		}
		panic(fault)
	}
	caller.readsParameter = caller.readsParameter || r.readsParameter
	r.scope = caller
	return value
}

func (r *resolver) body(f *formula) (value array, err error) {
	defer source.Catch(&err)
	return r.evaluate(f.Value), nil
}

// checkPure refuses a name that changes with time in the body of a function.
func (r *resolver) checkPure(name *syntax.Expr) {
	if r.arguments == nil {
		return
	}
	_, isClock := clockNames[name.Text]
	if sym := r.symbols[name.Text]; name.Text == "t" || sym == nil && isClock || sym != nil && sym.kind != timeless {
		panic(source.Errorf(name.Span, "a function cannot read %s, which changes with time", name.Text).
			WithHint("Give its value as an argument."))
	}
}
