package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// nameColumns takes the statements such as columns y = gdp, prices. They give
// the elements of a vector their headers, and an observed vector its size.
func (r *resolver) nameColumns() {
	r.headers = map[string]*element{}
	named := map[*symbol]*syntax.Statement{}
	for _, s := range r.namings {
		sym, shape := r.symbols[s.Target.Name], []int{len(s.Names)}
		if sym == nil || sym.kind != observed && sym.kind != covariate {
			panic(source.Errorf(s.Target.Span, "%s is not read from the data", s.Target.Name).
				WithHint("columns names the elements of a vector that observe, data or interpolate declares."))
		}
		if earlier := named[sym]; earlier != nil {
			panic(source.Errorf(s.Span, "the columns of %s are already named on line %d", sym.name, earlier.Span.Line()))
		}
		named[sym], r.span = s, s.Span
		sym.settleShape(shape)
		if !slices.Equal(sym.shape, shape) {
			fault := source.Errorf(s.Span, "this names %s, but %s is %s", describe(shape), sym.name, describe(sym.shape))
			if sym.kind == covariate {
				fault.WithHint("Declare it as %s[%d].", sym.name, shape[0])
			}
			panic(fault)
		}
		for k, e := range r.elements(sym, whole(shape)) {
			header := s.Names[k]
			if r.symbols[header.Text] != nil || r.headers[header.Text] != nil || header.Text == r.model.Group {
				panic(source.Errorf(header.Span, "the name %s is in use", header.Text).
					WithHint("Choose another, and give its header with --column NAME=%s.", header.Text))
			}
			e.header, r.headers[header.Text] = header.Text, e
		}
	}
}
