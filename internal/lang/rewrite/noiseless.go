package rewrite

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
)

// settleNoiseless makes a computed state of each that is normal(mean, 0), and refuses such a prior.
func settleNoiseless(m *ir.Model) {
	for _, p := range m.Parameters {
		if p.Prior.Noiseless() {
			panic(source.Errorf(p.Prior.Span, "the prior leaves %s no variance of its own", p.Name).
				WithHint("Make it a function of the other parameters, with = and without param."))
		}
	}
	for _, state := range m.States {
		for _, s := range state.Statements() {
			if s.Noiseless() {
				s.Law, s.Value = nil, s.Law.Args[0]
			}
		}
	}
}
