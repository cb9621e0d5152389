package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/kalman"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// mostLinearValues bounds the states and lags of a Kalman filter, whose work
// grows with their square at least.
const mostLinearValues = 400

const kalmanName = "a Kalman filter"

// findLinear writes the model as a kalman.System, if it is linear-Gaussian given
// the parameters and the data.
func (m *seriesModel) findLinear() (*exact.Solver, error) {
	linear, err := analysis.LinearGiven(m.ir.OnBaseScale(), nil)
	if err != nil {
		return nil, err
	}
	values := 0
	for _, lag := range m.lags {
		values += max(lag, 1)
	}
	if values > mostLinearValues {
		return nil, fmt.Errorf("the states and their lags are %d values, and the Kalman filter takes at most %d", values, mostLinearValues)
	}
	system, coefficients := m.kalmanSystem(linear, false)
	if system.MaybeDetermined() {
		system, coefficients = m.kalmanSystem(linear, true)
	}
	planned, newCoefficients := kalman.Plan(system), m.compileCoefficients(coefficients)
	return &exact.Solver{
		Model: m, Name: kalmanName, Reason: "the model is linear and Gaussian given its parameters", Kept: planned.Kept(),
		New: func(batch ssm.Batch[float64]) exact.Recursion { return planned.NewFilter(newCoefficients(batch)) },
	}, nil
}

// kalmanSystem returns the system with the coefficients of each phase.
func (m *seriesModel) kalmanSystem(linear *analysis.Linear, singular bool) (system *kalman.System, coefficients [][]*expr.Node) {
	system = &kalman.System{Steps: m.data.Steps, States: len(m.ir.States), Width: m.shape.Width(), Earlier: m.shape.Earlier}
	for t, equations := range linear.Equations {
		p := &linearPhase{seriesModel: m, offset: m.ir.Graph.Const(0), singular: singular}
		for _, equation := range equations[:system.States] {
			p.addState(equation)
		}
		for _, intermediate := range m.ir.Intermediates {
			p.addIntermediate(intermediate.At(t), system)
		}
		for k, observation := range m.ir.Observations {
			p.addObservation(observation.Column, observation.At(t), equations[system.States+k])
		}
		p.Offset, p.Order = p.coefficients.of(p.offset), m.ir.Order(t)
		system.Phases, coefficients = append(system.Phases, p.Phase), append(coefficients, p.coefficients.nodes)
	}
	return system, coefficients
}

// A linearPhase is a kalman.Phase whose coefficients are being numbered.
type linearPhase struct {
	*seriesModel
	kalman.Phase
	coefficients slots
	offset       *expr.Node
	// singular says that an observation may be determined by the earlier ones.
	singular bool
}

func refOf(leaf *expr.Node) kalman.Ref { return kalman.Ref{Variable: leaf.Index, Lag: leaf.Lag} }

// number gives rows to the coefficients of an equation, as filled in. Which of them may be 0 follows from it as written.
func (p *linearPhase) number(written, filled *analysis.Equation) *kalman.Equation {
	if written == nil {
		return nil
	}
	e := &kalman.Equation{Intercept: p.coefficients.of(filled.Intercept), SD: kalman.NoNoise}
	for k, slope := range filled.Slopes {
		if !slope.Is(0) {
			term := kalman.Term{Ref: refOf(written.Leaves[k]), Slope: p.coefficients.of(slope), Certain: !p.mayVanish(written.Slopes[k])}
			e.Terms = append(e.Terms, term)
		}
	}
	if written.SD != nil {
		e.SD, e.MayVanish = p.coefficients.of(filled.SD), p.mayVanish(written.SD)
	}
	return e
}

func (p *linearPhase) mayVanish(n *expr.Node) bool {
	return ir.MayVanish(n, func(column int) bool { return !p.columns[column].nonzero })
}

func (p *linearPhase) addState(written *analysis.Equation) {
	var filled analysis.Equation
	if written != nil {
		filled = *written
		if written.SD != nil {
			filled.SD = ir.NonNegative(written.SD)
		}
		// A state that is not valid spoils the likelihood, even if nothing observes it.
		for _, n := range append(slices.Clip(filled.Slopes), filled.Intercept, filled.SD) {
			if n != nil {
				p.offset = p.offset.Add(n.Times(0))
			}
		}
	}
	p.Variables = append(p.Variables, p.number(written, &filled))
}

// addIntermediate also asks the system to show the earlier values that the intermediate reads.
func (p *linearPhase) addIntermediate(s *ir.Statement, system *kalman.System) {
	if s == nil {
		p.Variables = append(p.Variables, nil)
		return
	}
	for _, leaf := range analysis.AnyState.Leaves(s.Value) {
		shown := kalman.Shown{Ref: refOf(leaf), Column: p.columnOf(leaf.Index, max(leaf.Lag-1, 0))}
		if leaf.Lag > 0 && !slices.Contains(system.Shown, shown) {
			system.Shown = append(system.Shown, shown)
		}
	}
	equation := analysis.Affine(s.Value, analysis.AnyState)
	p.Variables = append(p.Variables, p.number(equation, equation))
}

// addObservation takes one with no equation, which reads no state, into the offset.
func (p *linearPhase) addObservation(column int, s *ir.Statement, written *analysis.Equation) {
	y := p.ir.Graph.Leaf(expr.Data, column, 0)
	if written == nil {
		if s != nil {
			p.offset = p.offset.Add(p.ifPresent(column, s.Law.LogDensity(y)))
		}
		return
	}
	y, logJacobian := s.Law.Family.OnBaseScale(y, s.Law.Args)
	filled := &analysis.Equation{
		Intercept: p.ifPresent(column, y.Sub(written.Intercept)),
		SD:        p.present(column).Select(ir.NonNegative(written.SD), y.Const(1)),
	}
	singular := p.singular && p.mayVanish(written.SD)
	for _, slope := range written.Slopes {
		if singular {
			slope = slope.Abs().LessEqual(sizeOf(slope).Times(kalman.RoundingError)).Select(y.Const(0), slope)
		}
		filled.Slopes = append(filled.Slopes, p.ifPresent(column, slope))
	}
	p.offset = p.offset.Add(p.ifPresent(column, logJacobian.Plus(-math.Log(2*math.Pi)/2)))
	equation := p.number(written, filled)
	if singular {
		equation.Size = p.coefficients.of(sizeOf(filled.Intercept))
	}
	p.Observations = append(p.Observations, equation)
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
