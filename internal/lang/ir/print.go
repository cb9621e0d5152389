package ir

import (
	"fmt"
	"strings"
)

// String writes a line for each statement, and "none" where a value does not exist.
func (m *Model) String() string {
	var out strings.Builder
	for _, named := range m.Fixed {
		fmt.Fprintf(&out, "fixed %s = %s\n", named.Name, named.Value)
	}
	for _, p := range m.Parameters {
		fmt.Fprintf(&out, "param %s %s\n", p.Name, printStatement(&p.Prior))
	}
	for _, named := range m.Derived {
		fmt.Fprintf(&out, "derived %s = %s\n", named.Name, named.Value)
	}
	timeline := func(name string, l Timeline) {
		for k, s := range l.Early {
			fmt.Fprintf(&out, "%s at %d %s\n", name, k+1, printStatement(s))
		}
		fmt.Fprintf(&out, "%s %s\n", name, printStatement(l.Later))
	}
	for _, v := range m.States {
		timeline("state "+v.Name, v.Timeline)
	}
	for _, v := range m.Intermediates {
		timeline("intermediate "+v.Name, v.Timeline)
	}
	for _, o := range m.Observations {
		timeline(fmt.Sprintf("observe data%d %s", o.Column, m.Columns[o.Column].Name), o.Timeline)
	}
	return out.String()
}

func printStatement(s *Statement) string {
	switch {
	case s == nil:
		return "none"
	case s.Law == nil:
		return "= " + s.Value.String()
	}
	return fmt.Sprint("~ ", s.Law.Family.Name, s.Roots())
}
