package density

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// Student's t is a normal whose precision is random, and so is a mixture of normals with one mean.
// Given the residual, that precision is gamma, or one of a few values. Those are blurred into gammas, which
// leaves the posterior as it is, and lets one move serve both.

// A gamma is a whiten.Gamma as formulas.
type gamma struct{ logShare, shape, rate *expr.Node }

// noShare is the logarithm of a share of 0, which unlike -Inf may be subtracted from itself.
const noShare = -1e30

// normalsOf returns the standard of a mixture of normals with one mean, whose scale is the least sd. It is nil for any other law.
func normalsOf(law *ir.Law) *standard {
	count := len(law.Args) / 3
	if count == 0 || law.Family.Name != "mixture of normal"+strings.Repeat(" and normal", count-1) {
		return nil
	}
	s := &standard{law.Args[count], law.Args[count+1], &ir.Law{Family: law.Family, Args: slices.Clone(law.Args)}}
	for part := range slices.Chunk(law.Args[count:], 2) {
		if part[0] != s.location {
			return nil
		}
		if part[1] != s.scale {
			s.scale = s.scale.Min(part[1])
		}
	}
	for part := range slices.Chunk(s.law.Args[count:], 2) {
		part[0], part[1] = s.scale.Const(0), part[1].Div(s.scale)
	}
	return s
}

// precisions returns the parts of the law of e's precision, given e. It is nil unless that is random.
func (s standard) precisions(e *expr.Node) (parts []gamma) {
	// blur is the shape about each value. A narrower gamma would hold the ratios of the sds still.
	const blur = 4
	student := func(nu *expr.Node) []gamma {
		return []gamma{{e.Const(0), nu.Plus(1).Times(0.5), nu.Add(e.Square()).Times(0.5)}}
	}
	switch {
	case s.law == nil:
	case s.law.Family == family.Lookup("student_t"):
		return student(s.law.Args[0])
	case s.law.Family == family.Lookup("cauchy"):
		return student(e.Const(1))
	case normalsOf(s.law) != nil:
		count := len(s.law.Args) / 3
		for k, weight := range s.law.Args[:count] {
			own := s.law.Args[count+2*k:][:2]
			logShare := weight.Log().Add(family.Lookup("normal").LogDensity(e, own)).Sub(s.law.LogDensity(e))
			parts = append(parts, gamma{logShare.Max(e.Const(noShare)), e.Const(blur), own[1].Square().Times(blur)})
		}
	}
	return parts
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
