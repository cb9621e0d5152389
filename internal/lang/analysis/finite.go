package analysis

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// mostTried bounds the combinations of values at which the ends of one statement's range are computed.
const mostTried = 4096

// A Range is the whole numbers from Least to Most, or else the *Obstacle that keeps a state from having one.
type Range struct {
	Least, Most float64
	Obstacle    error
}

// Count returns the number of values. It is at most 0 until the range has been given one.
func (r Range) Count() float64 { return r.Most - r.Least + 1 }

// Values lists the range.
func (r Range) Values() (values []float64) {
	for k := range int(max(r.Count(), 0)) {
		values = append(values, r.Least+float64(k))
	}
	return values
}

// Finite returns, for each state, a range of at most limit whole numbers that holds all its values.
// A state has one if it is discrete or computed, and its ends or its formula read only states that
// have one: s[t] ~ binomial(s[t-1], p) from s[1] = 5, or min(d[t-1] + 1, 4). The ranges grow to a fixed point.
func Finite(m *ir.Model, limit int) []Range {
	ranges := slices.Repeat([]Range{{Least: math.Inf(1), Most: math.Inf(-1)}}, len(m.States))
	for grew := true; grew; {
		grew = false
		for state, variable := range m.States {
			for _, s := range variable.Statements() {
				r := &ranges[state]
				if r.Obstacle != nil {
					break
				}
				before := *r
				if !r.include(s, ranges) {
					r.Obstacle = obstacle(s, "%s has no fixed, finite set of whole values", variable.Name)
				} else if r.Count() > float64(limit) {
					r.Obstacle = obstacle(s, "%s has %.0f values or more, past the limit of %d", variable.Name, r.Count(), limit)
				}
				grew = grew || *r != before
			}
		}
	}
	for state, variable := range m.States {
		if r := &ranges[state]; r.Obstacle == nil && r.Count() < 1 {
			r.Obstacle = obstacle(variable.Statements()[0], "%s has no valid value", variable.Name)
		}
	}
	return ranges
}

// include widens the range to all that a statement can give, and reports whether that is finite.
func (r *Range) include(s *ir.Statement, ranges []Range) bool {
	lower, upper := s.Value, s.Value
	if s.Law != nil {
		lower, upper = s.Law.Support()
	}
	if lower == nil || upper == nil || s.Law != nil && !s.Law.Family.Discrete {
		return false
	}
	leaves := Choice(func(leaf *expr.Node) bool { return leaf.Op != expr.Const }).Leaves(lower, upper)
	combinations := 1.0
	for _, leaf := range leaves {
		if leaf.Op != expr.State || ranges[leaf.Index].Obstacle != nil {
			return false
		}
		combinations *= max(ranges[leaf.Index].Count(), 0)
	}
	if combinations > mostTried {
		return false
	}
	wider, values := *r, map[*expr.Node]float64{}
	for combination := range int(combinations) {
		for _, leaf := range leaves {
			of := ranges[leaf.Index]
			values[leaf], combination = of.Least+float64(combination%int(of.Count())), combination/int(of.Count())
		}
		for _, end := range []*expr.Node{lower, upper} {
			value := expr.Eval(end, func(leaf *expr.Node) float64 { return values[leaf] })
			if math.IsNaN(value) {
				continue // not valid there, which matters only if the states can have those values together
			}
			if value-math.Floor(value) != 0 {
				return false
			}
			wider.Least, wider.Most = min(wider.Least, value), max(wider.Most, value)
		}
	}
	*r = wider
	return true
}
