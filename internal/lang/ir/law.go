package ir

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// Flatten returns the law as a family and its arguments alone. A truncated law
// gives the Truncated family, whose last two arguments are the bounds, with an
// infinite constant for a missing one. The family's Check explains a NaN.
func (l *Law) Flatten() (*family.Family, []*expr.Node) {
	if l.Lower == nil && l.Upper == nil {
		return l.Family, l.Args
	}
	bounds := []*expr.Node{l.Lower, l.Upper}
	for k, sign := range []int{-1, 1} {
		if bounds[k] == nil {
			bounds[k] = l.Args[0].Const(math.Inf(sign))
		}
	}
	return l.Family.Truncated, slices.Concat(l.Args, bounds)
}

// Parts returns the weights and the laws of a mixture that is not truncated, whose Args are slices of its own.
// Any other law is its only part.
func (l *Law) Parts() (weights []*expr.Node, parts []*Law) {
	count := len(l.Family.Parts)
	if count == 0 || l.Lower != nil || l.Upper != nil {
		return nil, []*Law{l}
	}
	rest := l.Args[count:]
	for _, part := range l.Family.Parts {
		parts, rest = append(parts, &Law{Family: part, Args: rest[:len(part.Args)]}), rest[len(part.Args):]
	}
	return l.Args[:count], parts
}

// LogDensity returns the log density at x with all its constants: -Inf outside
// the support, and NaN only if x is NaN or an argument is invalid.
func (l *Law) LogDensity(x *expr.Node) *expr.Node {
	f, args := l.Flatten()
	return f.LogDensity(x, args)
}

// Support returns the ends of the range of values; nil is no bound.
func (l *Law) Support() (lower, upper *expr.Node) {
	f, args := l.Flatten()
	return f.Support(args)
}

// Normal returns the statement's law if that is normal and not truncated, and
// else nil. The statement may be nil.
func (s *Statement) Normal() *Law {
	if s == nil || s.Law == nil {
		return nil
	}
	if flat, _ := s.Law.Flatten(); flat != family.Lookup("normal") {
		return nil
	}
	return s.Law
}

// OnBaseScale returns the model with the law that each observe line has as written, such as
// the normal of observe log(y[t]) ~ normal(...). That is the law of Family.OnBaseScale's
// value, and not of the column.
func (m *Model) OnBaseScale() *Model {
	base, written := *m, map[*Statement]*Statement{}
	strip := func(s *Statement) *Statement {
		if s == nil || s.Law.Family.Base() == s.Law.Family {
			return s
		}
		if written[s] == nil {
			f := s.Law.Family.Base()
			written[s] = &Statement{Span: s.Span, Law: &Law{Family: f, Args: s.Law.Args[:len(f.Args)]}}
		}
		return written[s]
	}
	base.Observations = slices.Clone(m.Observations)
	for k, o := range m.Observations {
		line := Timeline{Later: strip(o.Later)}
		for _, s := range o.Early {
			line.Early = append(line.Early, strip(s))
		}
		base.Observations[k].Timeline = line
	}
	return &base
}
