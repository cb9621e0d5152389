package ir

import "github.com/mote/mote/internal/lang/source"

// ShownParameters returns the unknowns as the model declares them: in the place of
// hidden ones, the elements of the simplex or the matrix that they make up.
func (m *Model) ShownParameters() (shown []Parameter) {
	built := map[source.Span][]Named{}
	for _, derived := range m.Derived {
		built[derived.Span] = append(built[derived.Span], derived)
	}
	for _, p := range m.Parameters {
		if !p.Hidden {
			shown = append(shown, p)
			continue
		}
		for _, element := range built[p.Prior.Span] {
			shown = append(shown, Parameter{Name: element.Name, Prior: p.Prior, Own: p.Own})
		}
		delete(built, p.Prior.Span)
	}
	return shown
}
