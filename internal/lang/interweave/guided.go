package interweave

import "github.com/mote/mote/internal/lang/analysis"

// holdGuided holds the innovations. But those of a normal state that is observed
// linearly with normal noise are taken from its law given that observation too,
// as the locally optimal proposal draws it. A change of scale then dies away
// along the path, where plain innovations add up to one that the data rule out.
func (w *workspace) holdGuided(t int, solutions []*solution) {
	w.holdInnovations(t, nil, solutions)
	for term := len(w.States); term < w.TermCount(); term++ {
		// The observation may read no other state of its time, so that the Jacobian stays triangular.
		observed, _ := analysis.Gaussian(w.Model.Model, term, t, analysis.AnyCurrent)
		if observed == nil || len(observed.Leaves) != 1 || w.States[observed.Leaves[0].Index].At(t).Normal() == nil {
			continue
		}
		_, y, present := w.statement(term, t)
		x, slope, zero := observed.Leaves[0], observed.Slopes[0], y.Const(0)
		prior, _ := locationScaleOf(w.States[x.Index].At(t))
		// With y = slope x + intercept + sd e, x has the precision 1/scale^2 + (slope/sd)^2.
		ratio := present.Select(slope.Mul(prior.scale).Div(observed.SD), zero)
		innovation := present.Select(y.Sub(observed.Intercept).Sub(slope.Mul(prior.location)).Div(observed.SD), zero)
		shrink := ratio.Square().Plus(1)
		law := locationScale{
			location: prior.location.Add(prior.scale.Mul(ratio).Div(shrink).Mul(innovation)),
			scale:    prior.scale.Div(shrink.Sqrt()),
		}
		solutions[x.Index] = &solution{
			value: w.heldSeries[x.Index].Mul(law.scale).Add(law.location), held: law.standardised(x),
			term: x.Index, density: w.terms[t][x.Index].Add(law.scale.Log()), check: prior.check(),
		}
	}
}
