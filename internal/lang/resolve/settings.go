package resolve

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
)

// settings are the values of Options.Set that no definition has taken yet.
type settings map[string]float64

func newSettings(set map[string]float64) settings {
	s := settings{}
	for _, typed := range slices.Sorted(maps.Keys(set)) {
		name, value := strings.ReplaceAll(typed, " ", ""), set[typed]
		if math.IsNaN(value) || math.IsInf(value, 0) {
			panic(source.Errorf(source.Span{}, "cannot set %s to %v: it must be a finite number", name, value))
		}
		if s.has(name) {
			panic(source.Errorf(source.Span{}, "%s is set twice", name))
		}
		s[name] = value
	}
	return s
}

func (s settings) has(name string) bool {
	_, ok := s[name]
	return ok
}

func (s settings) take(name string) (float64, bool) {
	value, ok := s[name]
	delete(s, name)
	return value, ok
}

func (r *resolver) checkSettingsUsed() {
	if len(r.settings) == 0 {
		return
	}
	name := slices.Min(slices.Collect(maps.Keys(r.settings)))
	base, _, _ := strings.Cut(name, "[")
	switch sym := r.symbols[base]; {
	case sym != nil && sym.kind != timeless:
		panic(source.Errorf(sym.first.Span, "cannot set %s: it changes with time", name).
			WithHint("Only parameters and constants can be set."))
	case sym != nil && len(sym.shape) > 0:
		panic(source.Errorf(sym.first.Span, "cannot set %s: %s is %s", name, base, describe(sym.shape)).
			WithHint("Set each element by its index, as in %s[%s].", base, join(sym.shape, ",")))
	}
	var settable []string
	for _, p := range r.model.Parameters {
		if !p.Hidden {
			settable = append(settable, p.Name)
		}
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
