package family

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A standardForm is what truncation needs to know of a family whose last two
// arguments are a location and a scale.
type standardForm struct {
	// logMass takes the other arguments, then the standardised ends of a range.
	logMass *expr.Function
	// logAbove, if set, is a formula for the log mass above a point.
	logAbove func(z *expr.Node) *expr.Node
	// ofLog says that the location and scale are those of log(x).
	ofLog bool
}

var (
	standardNormal = newStandardForm("NormalLogMass", normalLogAbove,
		func(args []float64) float64 { return NormalLogMass(args[0], args[1]) },
		func(z *expr.Node, _ []*expr.Node) *expr.Node { return normalLogDensity(z, z.Const(1), 0) })
	standardLognormal = standardForm{standardNormal.logMass, normalLogAbove, true}
	standardCauchy    = newStandardForm("CauchyLogMass", nil,
		func(args []float64) float64 { return CauchyLogMass(args[0], args[1]) },
		func(z *expr.Node, _ []*expr.Node) *expr.Node { return cauchyLogDensity(z, z.Const(1), 0) })
	standardStudentT = newStandardForm("StudentTLogMass", nil,
		func(args []float64) float64 { return StudentTLogMass(args[0], args[1], args[2]) },
		func(z *expr.Node, args []*expr.Node) *expr.Node { return studentLogDensity(z, args[0], z.Const(1)) })
)

// newStandardForm takes the name that generated code calls for logMass.
func newStandardForm(name string, logAbove func(*expr.Node) *expr.Node, logMass func([]float64) float64,
	logDensity func(*expr.Node, []*expr.Node) *expr.Node) standardForm {
	f := &expr.Function{Name: name, Eval: logMass}
	f.Partial = func(args []*expr.Node, k int) *expr.Node {
		at := func(value *expr.Node) *expr.Node {
			return value.Graph().Call(f, slices.Replace(slices.Clone(args), k, k+1, value)...)
		}
		lower := len(args) - 2
		if k < lower { // a shape has no closed form
			step := args[k].Times(1e-5)
			return at(args[k].Add(step)).Sub(at(args[k].Sub(step))).Div(step.Times(2))
		}
		hazard := logDensity(args[k], args).Sub(at(args[k])).Exp()
		if k == lower {
			return hazard.Neg()
		}
		return hazard
	}
	return standardForm{logMass: f, logAbove: logAbove}
}

// truncatable gives f its Truncated family, which draws with draw.
func truncatable(form standardForm, f *Family, draw func(Noise, []*expr.Node) *expr.Node) *Family {
	n := len(f.Args)
	f.Truncated = &Family{
		Name: f.Name,
		Args: append(slices.Clone(f.Args), Argument{"lower bound", Bound}, Argument{"upper bound", Bound}),
		joint: func(args []float64) error {
			if form.ofLog && args[n+1] <= 0 {
				return fmt.Errorf("the upper bound of %s must be positive, but is %v", f.Name, args[n+1])
			}
			return checkOrder(f.Name, args[n], args[n+1])
		},
		Support: func(args []*expr.Node) (lower, upper *expr.Node) {
			lower = args[n]
			if form.ofLog {
				lower = atLeastZero(lower)
			}
			return unlessInfinite(lower), unlessInfinite(args[n+1])
		},
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			lower, upper, location, scale := args[n], args[n+1], args[n-2], args[n-1]
			logMass := form.logBetween(args[:n-2], form.standardise(lower, location, scale), form.standardise(upper, location, scale))
			return f.LogDensity(x, args[:n]).Sub(logMass).Add(inside(isBetween(lower, x, upper), x.Const(0)))
		},
		Draw: draw,
	}
	return f
}

func (form standardForm) logBetween(shapes []*expr.Node, lower, upper *expr.Node) *expr.Node {
	is := func(end *expr.Node, sign int) bool { return end.Op == expr.Const && math.IsInf(end.Value, sign) }
	switch {
	case form.logAbove != nil && is(upper, 1):
		return guard(lower.Less(upper), form.logAbove(lower))
	case form.logAbove != nil && is(lower, -1):
		return guard(lower.Less(upper), form.logAbove(upper.Neg()))
	}
	return lower.Graph().Call(form.logMass, append(slices.Clip(shapes), lower, upper)...)
}

func unlessInfinite(bound *expr.Node) *expr.Node {
	if bound.Op == expr.Const && math.IsInf(bound.Value, 0) {
		return nil
	}
	return bound
}

func (form standardForm) standardise(bound, location, scale *expr.Node) *expr.Node {
	if form.ofLog {
		bound = atLeastZero(bound).Log()
	}
	// An open end stays as it is, or its derivative would be 0 times infinity.
	return bound.Abs().Less(bound.Const(math.Inf(1))).Select(bound.Sub(location).Div(scale), bound)
}
