package interweave

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A view is a choice of what stays fixed while parameters move.
type view struct {
	given     string
	essential bool
	// solutions has an entry for each phase and state: nil if that stays as it is.
	solutions [][]*solution
	// children are parameters that keep their standardised place in their prior,
	// and so follow the parameters that it reads.
	children map[int]locationScale
}

// A solution gives a state as a formula.
type solution struct {
	value *expr.Node
	// The rest is nil for a state that the model computes. Otherwise value reads
	// the state's held series, and held says how to fill that from the path.
	held *expr.Node
	// density takes the place of the model's term of that number, and includes
	// the Jacobian. check is 0, or NaN where the term would have been.
	term           int
	density, check *expr.Node
}

// mostResidualViews bounds the states that are tried in turn as the one that
// follows an observation, where it is linear in several.
const mostResidualViews = 3

func (w *workspace) views() []view {
	views := []view{
		w.newView("the states", func(int, []*solution) {}),
		w.newView("the standardised effects", func(int, []*solution) {}),
		w.newView("the innovations", w.holdGuided),
	}
	views[0].essential, views[1].children = true, w.children()
	// A slope's innovations add up in its level, where the data pin them down. They
	// leave the slope's parameters more room if the level stays put.
	if observed := w.observed(); len(observed) > 0 {
		views = append(views, w.newView("the unobserved states' innovations", func(t int, solutions []*solution) {
			w.holdInnovations(t, observed, solutions)
		}))
	}
	for choice := range mostResidualViews {
		views = append(views, w.newView("the residuals", func(t int, solutions []*solution) { w.holdResiduals(t, choice, solutions) }))
	}
	return views
}

// newView solves for the computed states, and lets solve add others.
func (w *workspace) newView(given string, solve func(t int, solutions []*solution)) view {
	v := view{given: given}
	for t := range w.phases {
		solutions := make([]*solution, len(w.States))
		for k, state := range w.States {
			if s := state.At(t); s != nil && s.Law == nil {
				solutions[k] = &solution{value: s.Value}
			}
		}
		solve(t, solutions)
		v.solutions = append(v.solutions, solutions)
	}
	return v
}

// A locationScale is a law under which x, or its logarithm, is location + scale z.
type locationScale struct {
	location, scale *expr.Node
	logarithmic     bool
	// standard is the law of z.
	standard ir.Law
}

func locationScaleOf(s *ir.Statement) (locationScale, bool) {
	if s == nil || s.Law == nil || s.Law.Lower != nil || s.Law.Upper != nil {
		return locationScale{}, false
	}
	standard, logarithmic := ir.Law{Family: s.Law.Family, Args: slices.Clone(s.Law.Args)}, s.Law.Family == family.Lookup("lognormal")
	if logarithmic {
		standard.Family = family.Lookup("normal")
	}
	at, args := standard.Family.LocationScale, s.Law.Args
	if at == nil {
		return locationScale{}, false
	}
	standard.Args[at.Location], standard.Args[at.Scale] = args[0].Const(0), args[0].Const(1)
	return locationScale{args[at.Location], args[at.Scale], logarithmic, standard}, true
}

// linear returns the function of x that the law shifts and scales.
func (s locationScale) linear(x *expr.Node) *expr.Node {
	if s.logarithmic {
		return x.Log()
	}
	return x
}

func (s locationScale) standardised(x *expr.Node) *expr.Node {
	return s.linear(x).Sub(s.location).Div(s.scale)
}

func (s locationScale) check() *expr.Node {
	zero := s.scale.Const(0)
	return zero.Less(s.scale).Select(zero, zero.Const(math.NaN()))
}

func (w *workspace) children() map[int]locationScale {
	children := map[int]locationScale{}
	for k, parameter := range w.Parameters {
		// A panel's shared parameter could not follow each group's conditional by itself.
		law, ok := locationScaleOf(&parameter.Prior)
		if ok && (w.Group == "" || parameter.Own) && leavesOf(law.location, law.scale) != nil {
			children[k] = law
		}
	}
	return children
}

// observed returns the location-scale states that observations read.
func (w *workspace) observed() map[int]bool {
	observed, last := map[int]bool{}, w.phases-1
	for _, leaf := range leavesOf(w.terms[last][len(w.States):]...) {
		if leaf.Op != expr.State {
			continue
		}
		if _, ok := locationScaleOf(w.States[leaf.Index].At(last)); ok {
			observed[leaf.Index] = true
		}
	}
	return observed
}

func (w *workspace) holdInnovations(t int, except map[int]bool, solutions []*solution) {
	for k, state := range w.States {
		law, ok := locationScaleOf(state.At(t))
		if !ok || except[k] {
			continue
		}
		z := w.heldSeries[k]
		value := z.Mul(law.scale).Add(law.location)
		if law.logarithmic {
			value = value.Exp()
		}
		solutions[k] = &solution{value, law.standardised(w.state(k)), k, law.standard.LogDensity(z), law.check()}
	}
}

// holdResiduals solves each observation for one of the states that it is linear
// in. No formula reads a state of its own time that a later one solves for, so
// the Jacobian is triangular.
func (w *workspace) holdResiduals(t, choice int, solutions []*solution) {
	taken := map[*expr.Node]bool{}
	take := func(roots ...*expr.Node) {
		for _, leaf := range leavesOf(roots...) {
			taken[leaf] = true
		}
	}
	for _, computed := range solutions {
		if computed != nil {
			take(computed.value)
		}
	}
	terms := w.terms[t]
	for term := len(w.States); term < len(terms); term++ {
		s, y, present := w.statement(term, t)
		law, ok := locationScaleOf(s)
		if !ok {
			if s != nil && choice == 0 && w.holdPredictor(t, term, terms[term], taken, solutions) {
				take(s.Roots()...)
			}
			continue
		}
		followers := slices.DeleteFunc(leavesOf(law.location), func(x *expr.Node) bool { return taken[x] || !w.canFollow(x, t, law) })
		if choice >= len(followers) {
			continue
		}
		x := followers[choice]
		slopes, intercept, _ := expr.Affine(law.location, []*expr.Node{x})
		slope, r, zero := slopes[0], w.heldSeries[x.Index], x.Const(0)
		// Where the observation says nothing of the state, the state stays as it is.
		follows := present.Select(slope.Equal(zero).Select(zero, x.Const(1)), zero)
		solutions[x.Index] = &solution{
			value:   follows.Select(law.linear(y).Sub(intercept).Sub(r.Mul(law.scale)).Div(slope), r),
			held:    follows.Select(law.standardised(y), x),
			term:    term,
			density: follows.Select(law.standard.LogDensity(r).Sub(slope.Abs().Log()), terms[term]),
			check:   present.Select(law.check(), zero),
		}
		take(s.Roots()...)
	}
}

// holdPredictor serves an observation that has no residual, such as a count with
// the log mean mu + x[t]. Holding that sum lets mu move and x make up for it,
// where the states and their innovations would each pin mu down.
func (w *workspace) holdPredictor(t, term int, density *expr.Node, taken map[*expr.Node]bool, solutions []*solution) bool {
	s, _, present := w.statement(term, t)
	for _, x := range leavesOf(s.Roots()...) {
		if taken[x] || !w.isFree(x, t) {
			continue
		}
		if predictor, slope, intercept := predictorOf(x, s.Roots(), map[*expr.Node]bool{}); predictor != nil {
			held := w.heldSeries[x.Index]
			// The slope is a constant, and so is the Jacobian.
			solutions[x.Index] = &solution{
				value: present.Select(held.Sub(intercept).Div(slope), held), held: present.Select(predictor, x),
				term: term, density: density, check: x.Const(0),
			}
			return true
		}
	}
	return false
}

// predictorOf finds an outermost node that is a constant times x, plus something that reads a parameter.
func predictorOf(x *expr.Node, nodes []*expr.Node, seen map[*expr.Node]bool) (predictor, slope, intercept *expr.Node) {
	for _, n := range nodes {
		if seen[n] {
			continue
		}
		seen[n] = true
		slopes, rest, linear := expr.Affine(n, []*expr.Node{x})
		isParameter := func(leaf *expr.Node) bool { return leaf.Op == expr.Parameter }
		if !linear {
			predictor, slope, intercept = predictorOf(x, n.Args, seen)
		} else if slopes[0].Op == expr.Const && !slopes[0].Is(0) && expr.Reads(rest, isParameter) {
			predictor, slope, intercept = n, slopes[0], rest
		}
		if predictor != nil {
			break
		}
	}
	return predictor, slope, intercept
}

// isFree reports whether x is a continuous, random state of time t.
func (w *workspace) isFree(x *expr.Node, t int) bool {
	if x.Op != expr.State || x.Lag > 0 {
		return false
	}
	s := w.States[x.Index].At(t)
	return s.Law != nil && s.Law.Family.Continuous()
}

// canFollow reports whether x is a continuous state of time t that an
// observation's law reads in its location alone, and linearly.
func (w *workspace) canFollow(x *expr.Node, t int, law locationScale) bool {
	if !w.isFree(x, t) {
		return false
	}
	_, _, linear := expr.Affine(law.location, []*expr.Node{x})
	return linear && !slices.Contains(leavesOf(append(slices.Clone(law.standard.Args), law.scale)...), x)
}
