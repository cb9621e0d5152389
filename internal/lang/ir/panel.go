package ir

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Of returns the model of the group of that name.
func (m *Model) Of(group string) *Model {
	if variant := m.Variants[withoutSpaces(group)]; variant != nil {
		return variant
	}
	return m
}

// WithVariants returns the model and then those of the groups that have settings of their own.
func (m *Model) WithVariants() []*Model {
	all := []*Model{m}
	for _, name := range slices.Sorted(maps.Keys(m.Variants)) {
		all = append(all, m.Variants[name])
	}
	return all
}

func withoutSpaces(name string) string { return strings.ReplaceAll(name, " ", "") }

// OwnName names one group's value: a[north] for a, and b[north,2] for b[2].
func OwnName(name, group string) string {
	if base, rest, indexed := strings.Cut(name, "["); indexed {
		return base + "[" + group + "," + rest
	}
	return name + "[" + group + "]"
}

// Unknowns returns the parameters of the model with that data: for a panel, the
// shared ones and then each group's own, named for it. The priors are those of
// the group's own model.
func (m *Model) Unknowns(data *Data) []Parameter {
	if data == nil || data.Groups == nil {
		return m.Parameters
	}
	all := slices.DeleteFunc(slices.Clone(m.Parameters), func(p Parameter) bool { return p.Own })
	for _, g := range data.Groups {
		for _, p := range m.Of(g.Name).Parameters {
			if p.Own {
				p.Name = OwnName(p.Name, g.Name)
				all = append(all, p)
			}
		}
	}
	return all
}

// checkVariants makes sure that each group with settings exists, and is of the same form as the others.
func (m *Model) checkVariants(groups []Group) error {
	uses := map[string]int{}
	for _, g := range groups {
		uses[withoutSpaces(g.Name)]++
	}
	for _, name := range slices.Sorted(maps.Keys(m.Variants)) {
		switch {
		case uses[name] == 0:
			return fmt.Errorf("a value is set for the %s %q, but there is none of that name; the first is %q", m.Group, name, groups[0].Name)
		case uses[name] > 1:
			return fmt.Errorf("a value is set for the %s %q, but several names differ from that only by spaces", m.Group, name)
		case !slices.Equal(m.form(), m.Variants[name].form()):
			return fmt.Errorf("the values set for the %s %q give it other states, columns or shared parameters than the rest", m.Group, name)
		}
	}
	return nil
}

func (m *Model) form() (names []string) {
	for _, v := range slices.Concat(m.States, m.Intermediates) {
		names = append(names, v.Name)
	}
	for _, c := range m.Columns {
		names = append(names, c.Name)
	}
	for _, p := range m.Parameters {
		if !p.Own {
			names = append(names, p.Name)
		}
	}
	return names
}

// checkEach checks each series by itself.
func (m *Model) checkEach(data *Data, simulated bool) error {
	if err := m.checkVariants(data.Series()); err != nil {
		return err
	}
	for _, g := range data.Series() {
		part := data.Part(g)
		if err := m.Of(g.Name).newChecker(part.Place, simulated).all(part); err != nil {
			return err
		}
	}
	return nil
}
