package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/kalman"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/ssm"
)

// mostLinearValues bounds the states and lags of a Kalman filter, whose work
// grows with their square at least.
const mostLinearValues = 400

const kalmanName = "a Kalman filter"

// findLinear writes the model as a kalman.System, if it is linear-Gaussian given
// the parameters and the data.
func (m *Model) findLinear(singular bool) (*exact.Solver, error) {
	system := &kalman.System{Steps: m.data.Steps, States: len(m.ir.States), Width: m.shape.Width(), Earlier: m.shape.Earlier}
	var coefficients [][]*expr.Node
	for t := range m.ir.Phases() {
		l := &linearPhase{Model: m, offset: m.ir.Graph.Const(0), singular: singular}
		if err := l.read(t); err != nil {
			return nil, err
		}
		for _, leaf := range l.shown {
			shown := kalman.Shown{Ref: refOf(leaf), Column: m.columnOf(leaf.Index, max(leaf.Lag-1, 0))}
			if leaf.Lag > 0 && !slices.Contains(system.Shown, shown) {
				system.Shown = append(system.Shown, shown)
			}
		}
		system.Phases, coefficients = append(system.Phases, l.Phase), append(coefficients, l.coefficients.nodes)
	}
	if !singular && system.MaybeDetermined() {
		return m.findLinear(true)
	}
	values := 0
	for _, lag := range m.lags {
		values += max(lag, 1)
	}
	if values > mostLinearValues {
		return nil, fmt.Errorf("the states and their lags are %d values, and the Kalman filter takes at most %d", values, mostLinearValues)
	}
	planned, newCoefficients := kalman.Plan(system), m.compileCoefficients(coefficients)
	return &exact.Solver{
		Model: m, Name: kalmanName, Reason: "the model is linear and Gaussian given its parameters", Kept: planned.Kept(),
		New: func(batch ssm.Batch[float64]) exact.Recursion { return planned.NewFilter(newCoefficients(batch)) },
	}, nil
}

// A linearPhase is a kalman.Phase being read from the statements.
type linearPhase struct {
	*Model
	kalman.Phase
	coefficients slots
	offset       *expr.Node
	// singular says that an observation may be determined by the earlier ones.
	singular bool
	// shown holds the State leaves that intermediates read.
	shown []*expr.Node
}

func (l *linearPhase) read(t int) error {
	for _, state := range l.ir.States {
		equation, err := l.state(state.Name, state.At(t))
		if err != nil {
			return err
		}
		l.Variables = append(l.Variables, equation)
	}
	for _, intermediate := range l.ir.Intermediates {
		var equation *kalman.Equation
		if s := intermediate.At(t); s != nil {
			l.shown = append(l.shown, stateLeaves(s.Value)...)
			if a, ok := affineOf(s.Value); ok {
				equation = l.equation(a)
			}
		}
		l.Variables = append(l.Variables, equation)
	}
	for _, observation := range l.ir.Observations {
		if s := observation.At(t); s != nil {
			if err := l.observation(observation.Column, s); err != nil {
				return err
			}
		}
	}
	l.Offset, l.Order = l.coefficients.of(l.offset), l.ir.Order(t)
	return nil
}

// An affine is intercept + the sum of slopes times leaves + sd * noise. Nil is no noise.
type affine struct {
	leaves, slopes []*expr.Node
	intercept, sd  *expr.Node
	certain        []bool
	mayVanish      bool
}

func refOf(leaf *expr.Node) kalman.Ref { return kalman.Ref{Variable: leaf.Index, Lag: leaf.Lag} }

func affineOf(n *expr.Node) (a affine, ok bool) {
	a.leaves = stateLeaves(n)
	a.slopes, a.intercept, ok = expr.Affine(n, a.leaves)
	for _, slope := range a.slopes {
		a.certain = append(a.certain, !ir.MayVanish(slope))
	}
	return a, ok
}

// linearOf reads a statement about name as affine in the states with normal noise.
func linearOf(name string, s *ir.Statement) (affine, error) {
	switch law := s.Law; {
	case law == nil:
	case law.Family != family.Lookup("normal"):
		return affine{}, unsuited(s, "%s is %s, not normal", name, law.Family.Name)
	case law.Lower != nil || law.Upper != nil:
		return affine{}, unsuited(s, "%s is truncated", name)
	case len(stateLeaves(law.Args[1])) > 0:
		return affine{}, unsuited(s, "the sd of %s depends on a state", name)
	}
	a, ok := affineOf(s.Roots()[0])
	if !ok {
		return a, unsuited(s, "%s is not linear in the states", name)
	}
	if s.Law != nil {
		a.sd, a.mayVanish = ir.NonNegative(s.Law.Args[1]), ir.MayVanish(s.Law.Args[1])
	}
	return a, nil
}

func (l *linearPhase) equation(a affine) *kalman.Equation {
	e := &kalman.Equation{Intercept: l.coefficients.of(a.intercept), SD: kalman.NoNoise, MayVanish: a.mayVanish}
	for k, slope := range a.slopes {
		if slope.Op != expr.Const || slope.Value != 0 {
			e.Terms = append(e.Terms, kalman.Term{Ref: refOf(a.leaves[k]), Slope: l.coefficients.of(slope), Certain: a.certain[k]})
		}
	}
	if a.sd != nil {
		e.SD = l.coefficients.of(a.sd)
	}
	return e
}

func (l *linearPhase) state(name string, s *ir.Statement) (*kalman.Equation, error) {
	if s == nil {
		return nil, nil
	}
	a, err := linearOf(name, s)
	if err != nil {
		return nil, err
	}
	// A state that is not valid spoils the likelihood, even if nothing observes it.
	for _, n := range append(slices.Clip(a.slopes), a.intercept, a.sd) {
		if n != nil {
			l.offset = l.offset.Add(n.Times(0))
		}
	}
	return l.equation(a), nil
}

func (l *linearPhase) observation(column int, s *ir.Statement) error {
	y := l.ir.Graph.Leaf(expr.Data, column, 0)
	if s.Law != nil && len(stateLeaves(s.Roots()...)) == 0 && !s.Noiseless() {
		// One that reads no state may have any law.
		l.offset = l.offset.Add(l.ifPresent(column, s.Law.LogDensity(y)))
		return nil
	}
	a, err := linearOf(l.ir.Columns[column].Name, s)
	if err != nil {
		return err
	}
	for k, slope := range a.slopes {
		if l.singular && a.mayVanish {
			slope = slope.Abs().LessEqual(sizeOf(slope).Times(kalman.RoundingError)).Select(y.Const(0), slope)
		}
		a.slopes[k] = l.ifPresent(column, slope)
	}
	a.intercept, a.sd = l.ifPresent(column, y.Sub(a.intercept)), l.present(column).Select(a.sd, y.Const(1))
	l.offset = l.offset.Add(l.ifPresent(column, y.Const(-math.Log(2*math.Pi)/2)))
	equation := l.equation(a)
	if l.singular && a.mayVanish {
		equation.Size = l.coefficients.of(sizeOf(a.intercept))
	}
	l.Observations = append(l.Observations, equation)
	return nil
}

// sizeOf returns what n would come to if none of its terms cancelled.
func sizeOf(n *expr.Node) *expr.Node {
	sizes := map[*expr.Node]*expr.Node{}
	expr.Walk(func(n *expr.Node) {
		switch args := n.Args; n.Op {
		case expr.Add, expr.Sub:
			sizes[n] = sizes[args[0]].Add(sizes[args[1]])
		case expr.Neg:
			sizes[n] = sizes[args[0]]
		case expr.Mul:
			sizes[n] = sizes[args[0]].Mul(sizes[args[1]])
		case expr.Select:
			sizes[n] = args[0].Select(sizes[args[1]], sizes[args[2]])
		default:
			sizes[n] = n.Abs()
		}
	}, n)
	return sizes[n]
}
