package resolve

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An Array is a vector, a matrix or a larger table of numbers, row by row.
type Array struct {
	Shape  []int
	Values []float64
}

// ParseArray reads an array as a model would write it, such as [[1, 0], [1/3, 2/3]].
func ParseArray(text string) (Array, error) {
	parsed, err := syntax.Parse(&source.File{Text: "a = " + text})
	if err != nil {
		return Array{}, withoutPlace(err)
	}
	if len(parsed.Statements) > 1 {
		return Array{}, errors.New("there is more after the array")
	}
	a, err := constantArray(parsed.Statements[0].Value)
	return a, withoutPlace(err)
}

func constantArray(e *syntax.Expr) (a Array, err error) {
	defer source.Catch(&err)
	value := newResolver(new(expr.Graph), nil).evaluate(e)
	for _, node := range value.nodes {
		a.Values = append(a.Values, node.Value)
	}
	a.Shape = value.shape
	return a, nil
}

func withoutPlace(err error) error {
	if fault, ok := errors.AsType[*source.Error](err); ok {
		return errors.New(fault.Message)
	}
	return err
}

// settings are the values that Options give, by element, and that no definition has taken yet.
type settings map[string]setting

type setting struct {
	value float64
	// array and shape are those of the array that the value came in, if any.
	array string
	shape []int
}

func newSettings(options Options) settings {
	s := settings{}
	for _, name := range slices.Sorted(maps.Keys(options.Set)) {
		s.add(name, setting{value: options.Set[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(options.SetArrays)) {
		a, r := options.SetArrays[name], new(resolver)
		if len(a.Values) == 0 || len(a.Values) > maxSize/2 || r.count(a.Shape) != len(a.Values) {
			panic(source.Errorf(source.Span{}, "cannot set %s: it must have from 1 to %d values, in rows of equal length", name, maxSize/2))
		}
		opening := name + "["
		if row, indexed := strings.CutSuffix(strings.TrimSpace(name), "]"); indexed {
			opening = row + ","
		}
		for k, index := range r.indices(whole(a.Shape)) {
			s.add(opening+join(index, ",")+"]", setting{a.Values[k], name, a.Shape})
		}
	}
	return s
}

func (s settings) add(typed string, set setting) {
	name := strings.ReplaceAll(typed, " ", "")
	if !kernel.IsFinite(set.value) {
		panic(source.Errorf(source.Span{}, "cannot set %s to %v: it must be a finite number", name, set.value))
	}
	if s.has(name) {
		panic(source.Errorf(source.Span{}, "%s is set twice", name))
	}
	s[name] = set
}

func (s settings) has(name string) bool {
	_, ok := s[name]
	return ok
}

func (s settings) take(name string) (float64, bool) {
	set, ok := s[name]
	delete(s, name)
	return set.value, ok
}

// checkSettings refuses an array of the wrong size, and a value that nothing took.
func (r *resolver) checkSettings(all settings) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		base, _, _ := strings.Cut(name, "[")
		sym, given := r.symbols[base], all[name].shape
		if sym == nil || sym.kind != timeless || given == nil {
			continue
		}
		if len(given) > len(sym.shape) || !slices.Equal(given, sym.shape[len(sym.shape)-len(given):]) {
			panic(source.Errorf(sym.first.Span, "cannot set %s to %s: %s is %s", all[name].array, describe(given), base, describe(sym.shape)).
				WithHint("To change a size, make it a constant and set that too, as with w = rep_vector(1, K)."))
		}
	}
	r.checkSettingsUsed()
}

func (r *resolver) checkSettingsUsed() {
	if len(r.settings) == 0 {
		return
	}
	name := slices.Min(slices.Collect(maps.Keys(r.settings)))
	base, _, _ := strings.Cut(name, "[")
	name = cmp.Or(r.settings[name].array, name)
	switch sym := r.symbols[base]; {
	case sym != nil && sym.kind != timeless:
		panic(source.Errorf(sym.first.Span, "cannot set %s: it changes with time", name).
			WithHint("Only parameters and constants can be set."))
	case sym != nil && len(sym.shape) > 0:
		panic(source.Errorf(sym.first.Span, "cannot set %s: %s is %s", name, base, describe(sym.shape)).
			WithHint("Set all of it, as in %s=[...], or an element by its index, as in %[1]s[%s].", base, join(sym.shape, ",")))
	}
	var settable []string
	for _, p := range r.model.Parameters {
		settable = append(settable, p.Shown())
	}
	for _, fixed := range r.model.Fixed {
		settable = append(settable, fixed.Name)
	}
	fault := source.Errorf(source.Span{}, "cannot set %s: the model has no such parameter or constant", name)
	if count := len(settable); 0 < count && count <= longestList {
		fault.WithHint("It has %s.", strings.Join(settable, ", "))
	}
	panic(suggest(fault, name, settable))
}

// longestList is the most names that a hint spells out.
const longestList = 20

// checkSupport judges a set value by those bounds of its prior that are constants.
func (r *resolver) checkSupport(name string, value float64, prior *ir.Law) {
	if why := prior.Range().Excludes(value); why != "" {
		panic(source.Errorf(r.span, "cannot set %s to %v: under its prior it %s", name, value, why))
	}
}
