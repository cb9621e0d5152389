package density

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// Student's t is a normal whose precision is random, and so is a mixture of normals and t's with one location.
// Given the residual, that precision is gamma, or a normal part's own value. Those are blurred into gammas, which
// leaves the posterior as it is, and lets one move serve both.

// A gamma is a whiten.Gamma as formulas.
type gamma struct{ logShare, shape, rate *expr.Node }

// noShare is the logarithm of a share of 0, which unlike -Inf may be subtracted from itself.
const noShare = -1e30

// freedomOf returns the degrees of freedom of Student's t, or nil for any other law.
func freedomOf(law *ir.Law) *expr.Node {
	switch law.Family {
	case family.Lookup("student_t"):
		return law.Args[0]
	case family.Lookup("cauchy"):
		return law.Args[0].Const(1)
	}
	return nil
}

// scaleMixtureOf returns the standard of a mixture of normals and t's with one location, whose scale is their least. It is nil for any other law.
func scaleMixtureOf(law *ir.Law) *standard {
	s := &standard{law: &ir.Law{Family: law.Family, Args: slices.Clone(law.Args), Lower: law.Lower, Upper: law.Upper}}
	weights, parts := s.law.Parts()
	for _, part := range parts {
		if weights == nil || freedomOf(part) == nil && part.Family != family.Lookup("normal") {
			return nil
		}
		switch at := part.Family.LocationScale; {
		case s.location == nil:
			s.location, s.scale = part.Args[at.Location], part.Args[at.Scale]
		case part.Args[at.Location] != s.location:
			return nil
		case part.Args[at.Scale] != s.scale:
			s.scale = s.scale.Min(part.Args[at.Scale])
		}
	}
	for _, part := range parts {
		at := part.Family.LocationScale
		part.Args[at.Location], part.Args[at.Scale] = s.scale.Const(0), part.Args[at.Scale].Div(s.scale)
	}
	return s
}

// precisions returns the parts of the law of e's precision, given e. It is nil unless that is random.
func (s standard) precisions(e *expr.Node) (gammas []gamma) {
	// blur is the shape about a normal's value. A narrower gamma would hold the ratios of the sds still.
	const blur = 4
	if s.law == nil || freedomOf(s.law) == nil && scaleMixtureOf(s.law) == nil {
		return nil
	}
	weights, parts := s.law.Parts()
	for k, part := range parts {
		variance := part.Args[part.Family.LocationScale.Scale].Square()
		g := gamma{e.Const(0), e.Const(blur), variance.Times(blur)}
		if nu := freedomOf(part); nu != nil {
			g.shape, g.rate = nu.Plus(1).Times(0.5), plus(e.Square(), nu, variance).Times(0.5)
		}
		if weights != nil {
			g.logShare = weights[k].Log().Add(part.LogDensity(e)).Sub(s.law.LogDensity(e)).Max(e.Const(noShare))
		}
		gammas = append(gammas, g)
	}
	return gammas
}

// mergedPrecisions joins those of each phase.
func (p *posterior) mergedPrecisions(phases [][]gamma) (parts []gamma) {
	for k := range len(slices.MaxFunc(phases, func(a, b []gamma) int { return len(a) - len(b) })) {
		field := func(of func(gamma) *expr.Node) *expr.Node {
			return p.byPhase(ir.Timeline{}, func(_ *ir.Statement, t int) *expr.Node {
				switch {
				case k < len(phases[t]):
					return of(phases[t][k])
				case k == 0:
					return of(gamma{p.zero, p.zero, p.one})
				}
				return of(gamma{p.graph.Const(noShare), p.one, p.one})
			})
		}
		parts = append(parts, gamma{
			field(func(g gamma) *expr.Node { return g.logShare }),
			field(func(g gamma) *expr.Node { return g.shape }),
			field(func(g gamma) *expr.Node { return g.rate }),
		})
	}
	return parts
}

// logPrecisions returns the density of the logarithms of the sites' precisions, given the path.
func (p *posterior) logPrecisions() *expr.Node {
	total := p.zero
	for _, s := range p.sites {
		var sum *expr.Node
		for _, part := range s.precisions {
			scaled := part.rate.Mul(s.precision)
			term := expr.Sum(part.logShare, part.shape.Mul(scaled.Log()).Sub(scaled).Sub(part.shape.LogGamma()))
			if sum != nil {
				term = sum.Max(term).Add(sum.Sub(term).Abs().Neg().Exp().Log1p())
			}
			sum = term
		}
		if sum != nil {
			total = expr.Sum(total, masked(p.zero.Less(s.precisions[0].shape), sum))
		}
	}
	return total
}
