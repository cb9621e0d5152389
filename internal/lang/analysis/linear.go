package analysis

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// An Equation says that a value is
//
//	Intercept + the sum of Slopes[k] Leaves[k] + SD e,   for a standard normal e.
//
// Only the Leaves are unknowns. The coefficients may read anything else, given states included.
type Equation struct {
	Leaves, Slopes []*expr.Node
	Intercept      *expr.Node
	// SD is nil for a computed value. It is as written: it may be 0 (see ir.MayVanish), or not valid.
	SD *expr.Node
}

// Slope returns the slope of a leaf, which is 0 if the equation does not read it.
func (e *Equation) Slope(leaf *expr.Node) *expr.Node {
	if k := slices.Index(e.Leaves, leaf); k >= 0 {
		return e.Slopes[k]
	}
	return leaf.Const(0)
}

// Affine returns n as an equation with no noise, or nil if it is not affine in the unknowns.
func Affine(n *expr.Node, unknown Choice) *Equation {
	leaves := unknown.Leaves(n)
	slopes, intercept, ok := expr.Affine(n, leaves)
	if !ok {
		return nil
	}
	return &Equation{Leaves: leaves, Slopes: slopes, Intercept: intercept}
}

// Gaussian returns a term's statement at time t as an equation in the unknowns, or an
// *Obstacle if it has no such form. Both are nil if the term has no statement at that time.
func Gaussian(m *ir.Model, term, t int, unknown Choice) (*Equation, error) {
	s, name := m.Timeline(term).At(t), m.TermName(term)
	switch {
	case s == nil:
		return nil, nil
	case s.Law == nil:
	case s.Law.Family != family.Lookup("normal"):
		return nil, obstacle(s, "%s is %s, not normal", name, s.Law.Family.Name)
	case s.Normal() == nil:
		return nil, obstacle(s, "%s is truncated", name)
	case unknown.Leaves(s.Law.Args[1]) != nil:
		return nil, obstacle(s, "the sd of %s depends on a state", name)
	}
	equation := Affine(s.Roots()[0], unknown)
	if equation == nil {
		return nil, obstacle(s, "%s is not linear in the states", name)
	}
	if s.Law != nil {
		equation.SD = s.Law.Args[1]
	}
	return equation, nil
}

// A Linear is the part of a model that is linear-Gaussian given its other states.
type Linear struct {
	// Free holds the states that are not given.
	Free Set
	// Equations has one for each phase and term. That of a given state is, like that of an
	// observation, evidence about the free states. It is nil where the term has no statement,
	// or is not a free state's and reads none: the density of such a term stands as it is.
	// An observation with an sd of 0 has no density, and so always has an equation.
	Equations [][]*Equation
}

// LinearGiven returns the equations of the states that are not given, or an *Obstacle.
func LinearGiven(m *ir.Model, given Set) (*Linear, error) {
	linear := &Linear{Free: given.Rest(m)}
	free := Choice(linear.Free.Holds)
	for t := range m.Phases() {
		equations := make([]*Equation, m.TermCount())
		for term := range equations {
			s := m.Timeline(term).At(t)
			switch {
			case s == nil:
			case t > 0 && s == m.Timeline(term).At(t-1):
				equations[term] = linear.Equations[t-1][term]
			case !linear.Free.Has(term) && free.Leaves(s.Roots()...) == nil && !s.Noiseless():
			case given.Has(term) && s.Law == nil:
				return nil, obstacle(s, "%s is held fixed, but is computed from states that are not", m.TermName(term))
			default:
				equation, err := Gaussian(m, term, t, free)
				if err != nil {
					return nil, err
				}
				equations[term] = equation
			}
		}
		linear.Equations = append(linear.Equations, equations)
	}
	return linear, nil
}

// LargestLinear returns as many Random states as it can that are linear-Gaussian given all
// the others, none of them among those given: LinearGiven takes the Rest of them.
//
// Only products of states leave a choice, which is that of a minimum vertex cover. It is made
// greedily: the state that multiplies the most others, or the first such, is taken as given.
func LargestLinear(m *ir.Model, given Set) Set {
	free := given.Rest(m)
	for state, variable := range m.States {
		if slices.ContainsFunc(variable.Statements(), func(s *ir.Statement) bool { return s.Law != nil && s.Normal() == nil }) {
			free[state] = false
		}
	}
	for {
		free = Random(m, free.Rest(m))
		var nonlinear []int
		partners := make([][]int, len(free))
		for term := range m.TermCount() {
			for _, s := range m.Timeline(term).Statements() {
				if s.Law == nil && !free.Has(term) {
					nonlinear = append(nonlinear, Choice(free.Holds).States(s.Value)...)
				} else {
					nonlinear = append(nonlinear, nonlinearIn(s, free.Holds, partners)...)
				}
			}
		}
		if nonlinear == nil {
			nonlinear = mostMultiplied(partners)
		}
		if nonlinear == nil {
			return free
		}
		for _, state := range nonlinear {
			free[state] = false
		}
	}
}

// nonlinearIn returns the unknown states in which a statement is not linear-Gaussian even
// if all others are given. It notes in partners which of the rest multiply each other.
func nonlinearIn(s *ir.Statement, unknown Choice, partners [][]int) (states []int) {
	roots := s.Roots()
	if s.Law != nil && s.Normal() == nil {
		return unknown.States(roots...)
	}
	states = unknown.States(roots[1:]...)
	if Affine(roots[0], unknown) != nil {
		return states
	}
	for _, state := range unknown.States(roots[0]) {
		alone := Affine(roots[0], func(leaf *expr.Node) bool { return unknown(leaf) && leaf.Index == state })
		if alone == nil {
			states = append(states, state)
			continue
		}
		partners[state] = append(partners[state], unknown.States(alone.Slopes...)...)
	}
	if states == nil && !slices.ContainsFunc(partners, func(others []int) bool { return others != nil }) {
		return unknown.States(roots[0])[:1] // a product whose slopes are 0 as written, such as 0 * a * b
	}
	return states
}

// mostMultiplied returns the first of the states with the most partners, or nil if none has any.
func mostMultiplied(partners [][]int) (first []int) {
	most := 0
	for state, others := range partners {
		slices.Sort(others)
		if count := len(slices.Compact(others)); count > most {
			first, most = []int{state}, count
		}
	}
	return first
}
