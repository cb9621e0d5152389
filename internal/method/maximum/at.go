package maximum

import (
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/ssm"
)

// ScoreAt scores some values of the parameters: exactly, if the options say so, and else by a few filters of their Particles.
func (p *Problem[S]) ScoreAt(l *ledger.Ledger, values []float64) (Score, error) {
	const phase, replicates = "scoring", 8
	x := p.apply([][]float64{values}, p.Dimension, ssm.Prior.Free)[0]
	if p.options.Exact {
		return score(l, phase, p.exact, x, 1)
	}
	return score(l, phase, p.Filtered(p.model, p.options.Particles), x, replicates)
}
