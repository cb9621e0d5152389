package resolve

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// lawSuffixes name the functions that every law of single numbers has.
var lawSuffixes = []string{"_lpdf", "_lpmf", "_cdf", "_lcdf", "_lccdf"}

// splitLawFunction takes a name such as normal_lpdf apart. The law is "" for any other.
func splitLawFunction(name string) (law, suffix string) {
	for _, suffix := range lawSuffixes {
		law, found := strings.CutSuffix(name, suffix)
		if found && (family.Lookup(law) != nil || vectorLaws[law] != nil || slices.Contains(combinators, law)) {
			return law, suffix
		}
	}
	return "", ""
}

// isLawFunction reports whether a call is for lawFunction, be it only to refuse it.
func isLawFunction(call *syntax.Expr) bool {
	law, _ := splitLawFunction(call.Text)
	return call.Given || law != ""
}

// lawFunction evaluates normal_lpdf(y | m, s) and the like. As in Stan, arrays are
// independent values: their logarithms are added, and their probabilities multiplied.
func (r *resolver) lawFunction(call *syntax.Expr) array {
	name, suffix := splitLawFunction(call.Text)
	switch {
	case name == "":
		fault := source.Errorf(call.Span, "%s is not a function of a distribution", call.Text).
			WithHint("A bar follows the value in such as normal_lpdf(y | m, s), and in _lpmf, _cdf, _lcdf and _lccdf. For or, write ||.")
		var names []string
		for _, suffix := range lawSuffixes {
			for _, law := range family.Names() {
				names = append(names, law+suffix)
			}
		}
		panic(suggest(fault, call.Text, names))
	case !call.Given:
		panic(source.Errorf(call.Span, "%s needs a bar after its value", call.Text).WithHint("Write %s(y | ...).", call.Text))
	case vectorLaws[name] != nil:
		panic(source.Errorf(call.Span, "%s is a distribution of vectors, which has no %s", name, suffix).
			WithHint("Write observe y[t] ~ %s(...).", name))
	}
	written := *call
	written.Text, written.Args, written.Given = name, call.Args[1:], false
	l := r.lawIn(lawSetting{depth: 1, angles: suffix == "_lpdf"}, &syntax.Law{Expr: &written})
	r.flatten(l)
	if kind := map[bool]string{false: "_lpdf", true: "_lpmf"}[l.family.Discrete]; strings.HasPrefix(suffix, "_lp") && suffix != kind {
		panic(source.Errorf(call.Span, "%s has no %s", l.family.Name, suffix).WithHint("Write %s%s.", name, kind))
	}
	l.include(r.evaluate(call.Args[0]), call.Args[0].Span)
	f := l.family
	term := map[string]func(*expr.Node, []*expr.Node) *expr.Node{
		"_lpdf": f.LogDensity, "_lpmf": f.LogDensity, "_cdf": f.LogCDF, "_lcdf": f.LogCDF, "_lccdf": f.LogCCDF,
	}[suffix]
	total := r.graph.Const(0)
	for k := range r.count(l.shape) {
		r.spend(len(l.args))
		nodes := across(l.args, k)
		total = expr.Sum(total, term(nodes[len(nodes)-1], nodes[:len(nodes)-1]))
	}
	if suffix == "_cdf" {
		total = total.Exp()
	}
	return scalar(total)
}
