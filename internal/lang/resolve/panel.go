package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// A panel's model is that of one group. The group's index marks what differs
// between groups, and is dropped once it has been checked.

// withoutGroup drops the group's index from a statement's target, if it has one.
func (r *resolver) withoutGroup(s *syntax.Statement) (_ *syntax.Statement, own bool) {
	subscripts := s.Target.Subscripts
	if len(subscripts) == 0 || !isName(subscripts[0], r.model.Group) {
		return s, false
	}
	plain := *s
	plain.Target.Subscripts = subscripts[1:]
	return &plain, true
}

func (r *resolver) changesInGroup(target syntax.Target) *source.Error {
	return source.Errorf(target.Span, "only parameters and constants take the index %s", r.model.Group).
		WithHint("Every group has its own states and columns: leave it out, as in %s[t].", target.Name)
}

// afterGroup drops the group's index from the reading of a timeless value.
func (r *resolver) afterGroup(span source.Span, sym *symbol, subscripts []*syntax.Expr) []*syntax.Expr {
	group := r.model.Group
	switch indexed := len(subscripts) > 0 && isName(subscripts[0], group); {
	case indexed && !sym.own:
		panic(source.Errorf(span, "%s is the same in all groups", sym.name).
			WithHint("Leave out %s here, or define it as %s[%[1]s].", group, sym.name))
	case !sym.own:
		return subscripts
	case !indexed:
		panic(source.Errorf(span, "%s differs between groups", sym.name).WithHint("Write %s[%s].", sym.name, group))
	case r.line == nil && !r.own:
		panic(source.Errorf(span, "this statement is shared by all groups, so it cannot read one group's %s", sym.name).
			WithHint("To give each group its own, write [%s] after the name that it defines.", group))
	}
	return subscripts[1:]
}

// resolveVariants takes the settings that name a group, such as a[north] or
// b[north,2], and resolves the model again for each such group.
func (r *resolver) resolveVariants(written []*syntax.Statement, all settings) {
	common, byGroup := maps.Clone(all), map[string]settings{}
	for name, value := range r.settings {
		if group, element, ok := r.splitGroup(name); ok {
			if byGroup[group] == nil {
				byGroup[group] = settings{}
			}
			byGroup[group][element] = value
			delete(r.settings, name)
			delete(common, name)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		set := maps.Clone(common)
		maps.Copy(set, byGroup[group])
		if r.model.Variants == nil {
			r.model.Variants = map[string]*ir.Model{}
		}
		r.model.Variants[group] = resolve(r.graph, written, set, r.histories)
	}
}

// splitGroup reads b[north,2] as the element b[2] of the group north.
func (r *resolver) splitGroup(name string) (group, element string, ok bool) {
	base, inside, _ := strings.Cut(name, "[")
	inside, closed := strings.CutSuffix(inside, "]")
	sym, parts := r.symbols[base], strings.Split(inside, ",")
	if !closed || sym == nil || !sym.own || len(parts) <= len(sym.shape) {
		return "", "", false
	}
	cut := len(parts) - len(sym.shape)
	element = base
	if len(sym.shape) > 0 {
		element += "[" + strings.Join(parts[cut:], ",") + "]"
	}
	return strings.Join(parts[:cut], ","), element, sym.elements[element] != nil
}
