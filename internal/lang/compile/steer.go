package compile

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/ssm"
)

// Steering multiplies each transition by psi_t(x), a Gaussian stand-in for the
// density of the observations from t on (laplace.go), and corrects the potential:
//
//	m'_t = m_t psi_t / h_t,   g'_t = g_t h_{t+1} / psi_t,   h_t(x_{t-1}) = integral of m_t psi_t.
//
// The product over time is unchanged, so the result is exact whatever psi is.
// This is the twisted model of Guarniero, Johansen and Lee (2017).

func (m *seriesModel) Steered(parameters []float64) ssm.Model[float64] {
	return m.steering()(parameters)
}

// Steering is Steered for one goroutine and many calls, which share their code. It is for a single series. A panel has Members.
func (m *Model) Steering() func(parameters []float64) ssm.Model[float64] {
	return m.structure.(*seriesModel).steering()
}

func (m *seriesModel) steering() func(parameters []float64) ssm.Model[float64] {
	s := m.newSteerer()
	return func(parameters []float64) ssm.Model[float64] {
		if steered, _ := s.steer(m.data, parameters); steered != nil {
			return &Model{&steered.description, steered}
		}
		return nil
	}
}

// A steerer serves linear-Gaussian transitions and observations that are each log-concave in one state.
// Such a posterior has one mode, so steering cannot hide another. psi is a product over the states.
// As psi enters the twisted model as data, series that differ only in their data share its code.
type steerer struct {
	model   *seriesModel
	laplace *laplace
	// twisted holds the code for each set of facts about the columns.
	twisted map[string]*seriesModel
}

// newSteerer returns nil for a model that cannot be steered.
func (m *seriesModel) newSteerer() *steerer {
	transitions := m.steerable()
	if transitions == nil {
		return nil
	}
	return &steerer{m, m.newLaplace(transitions), map[string]*seriesModel{}}
}

// steer returns the twisted model for some data, and the model whose code it shares. Both are nil if there is none.
func (s *steerer) steer(data *ir.Data, parameters []float64) (steered, code *seriesModel) {
	if s == nil {
		return nil, nil
	}
	psi, ok := s.laplace.fit(data, parameters)
	if !ok {
		return nil, nil
	}
	model := s.model.ir
	twisted := twisting{Model: *model, data: *data, shifted: map[*expr.Node]*expr.Node{}}
	twisted.States = slices.Clone(model.States)
	for k := range psi {
		twisted.twist(k, psi[k], model.Phases())
	}
	facts := factsOf(&twisted.data)
	key := fmt.Sprint(facts)
	if s.twisted[key] == nil {
		compiled, err := newSeriesModel(&twisted.Model, &twisted.data, facts, Options{Proposal: Bootstrap, peeks: true})
		if err != nil {
			return nil, nil
		}
		// Only the steps change: densities, priors and messages are the model's own.
		compiled.ir, compiled.proposal = model, Steered
		s.twisted[key] = compiled
	}
	own := *s.twisted[key]
	own.data = &twisted.data
	return &own, s.twisted[key]
}

// steerable returns each phase's transitions as equations in the states of the time before, if the model can be steered.
func (m *seriesModel) steerable() (transitions [][]*analysis.Equation) {
	if !m.auto || m.proposal != Bootstrap || len(m.ir.States) == 0 || m.shape.Lags || m.shape.PairPotential ||
		slices.ContainsFunc(m.data.Columns, func(column []float64) bool { return column == nil }) {
		return nil
	}
	for t := range m.ir.Phases() {
		equations := make([]*analysis.Equation, len(m.ir.States))
		for state := range equations {
			e, _ := analysis.Gaussian(m.ir, state, t, analysis.AnyState)
			if e == nil || e.SD == nil || slices.ContainsFunc(e.Leaves, analysis.AnyCurrent) {
				return nil
			}
			equations[state] = e
		}
		for _, term := range m.terms(t)[len(equations):] {
			if len(analysis.AnyCurrent.Leaves(term)) > 1 {
				return nil
			}
		}
		transitions = append(transitions, equations)
	}
	return transitions
}

// A twisting is a copy of a model and its data, being rewritten.
type twisting struct {
	ir.Model
	data ir.Data
	// shifted holds, for a leaf of the time or the data, its value one time later.
	shifted map[*expr.Node]*expr.Node
}

// A gaussianPotential is log psi(x) = slope (x - centre) - curvature (x - centre)^2 / 2, at each time.
type gaussianPotential[T any] struct{ centre, slope, curvature T }

func (w *twisting) twist(k int, psi gaussianPotential[[]float64], phases int) {
	last := w.data.Steps - 1
	now := gaussianPotential[*expr.Node]{w.column(psi.centre), w.column(psi.slope), w.column(psi.curvature)}
	// After the last time psi is 1.
	next := gaussianPotential[*expr.Node]{
		w.column(later(psi.centre, psi.centre[last])), w.column(later(psi.slope, 0)), w.column(later(psi.curvature, 0)),
	}
	state, x := w.States[k], w.Graph.Leaf(expr.State, k, 0)
	var moves, corrections []*ir.Statement
	for t := range phases {
		statement := *state.At(t)
		mean, sd := statement.Law.Args[0], statement.Law.Args[1].Positive()
		shrink := now.curvature.Mul(sd.Square()).Plus(1)
		pulled := mean.Sub(now.centre).Div(shrink).Add(now.slope.Mul(sd.Square()).Div(shrink).Add(now.centre))
		statement.Law = &ir.Law{Family: statement.Law.Family, Args: []*expr.Node{pulled, sd.Div(shrink.Sqrt())}}
		moves = append(moves, &statement)

		ahead := w.oneLater(state.At(t + 1).Law.Args)
		term := logIntegral(next, ahead[1]).over(ahead[0], quadratic{now.centre, x.Const(0), now.slope, now.curvature.Times(-0.5)}, x)
		if t == 0 {
			term = term.Add(logIntegral(now, sd).at(mean))
		}
		corrections = append(corrections, &ir.Statement{Span: statement.Span, Law: &ir.Law{Family: family.Term, Args: []*expr.Node{term}}})
	}
	timeline := func(all []*ir.Statement) ir.Timeline {
		return ir.Timeline{Early: all[:len(all)-1], Later: all[len(all)-1]}
	}
	w.States[k].Timeline = timeline(moves)
	w.Observations = append(slices.Clip(w.Observations), ir.Observation{Column: now.centre.Index, Timeline: timeline(corrections)})
}

// A quadratic is constant + linear (x - centre) + square (x - centre)^2.
type quadratic struct{ centre, constant, linear, square *expr.Node }

func (q quadratic) at(x *expr.Node) *expr.Node {
	offset := x.Sub(q.centre)
	return q.square.Mul(offset).Add(q.linear).Mul(offset).Add(q.constant)
}

// over returns q(mean) - divisor(x). Where the mean reads no state but x, that is
// one quadratic, which halves a particle's work.
func (q quadratic) over(mean *expr.Node, divisor quadratic, x *expr.Node) *expr.Node {
	if !slices.Equal(analysis.AnyCurrent.States(mean), []int{x.Index}) {
		return q.at(mean).Sub(divisor.at(x))
	}
	factor, atCentre := expr.Derivative(mean, x), given(mean, 0, divisor.centre)
	slope := q.square.Mul(atCentre.Sub(q.centre)).Times(2).Add(q.linear)
	return quadratic{
		divisor.centre, q.at(atCentre).Sub(divisor.constant),
		slope.Mul(factor).Sub(divisor.linear), q.square.Mul(factor.Square()).Sub(divisor.square),
	}.at(x)
}

// logIntegral returns the log of the mean of psi under a normal law, as a function of the law's mean.
func logIntegral(psi gaussianPotential[*expr.Node], sd *expr.Node) quadratic {
	shrink := psi.curvature.Mul(sd.Square()).Plus(1)
	inverse := sd.Const(1).Div(shrink)
	linear := psi.slope.Mul(inverse)
	constant := linear.Mul(psi.slope).Mul(sd.Square()).Sub(shrink.Log()).Times(0.5)
	return quadratic{psi.centre, constant, linear, psi.curvature.Times(-0.5).Mul(inverse)}
}

// column adds a covariate, and returns its leaf.
func (w *twisting) column(values []float64) *expr.Node {
	w.Columns, w.data.Columns = append(slices.Clip(w.Columns), ir.Column{}), append(slices.Clip(w.data.Columns), values)
	return w.Graph.Leaf(expr.Data, len(w.Columns)-1, 0)
}

func later(values []float64, last float64) []float64 { return append(slices.Clone(values[1:]), last) }

// oneLater rewrites nodes of the next time in terms of this one. Past the end,
// where psi is 1 and any valid value will do, the last time stands in.
func (w *twisting) oneLater(nodes []*expr.Node) []*expr.Node {
	in := inputs{lanes: 1, given: &w.data, simulated: make([][]float64, len(w.data.Columns))}
	return expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.State {
			return w.Graph.Leaf(expr.State, leaf.Index, 0)
		}
		if leafSources(leaf)&perTime == 0 {
			return leaf
		}
		if w.shifted[leaf] == nil {
			values := make([]float64, w.data.Steps)
			for t := max(leaf.Lag-1, 0); t < len(values); t++ {
				values[t] = in.leaf(leaf, max(min(t+1, len(values)-1), leaf.Lag), 0)
			}
			w.shifted[leaf] = w.column(values)
		}
		return w.shifted[leaf]
	})
}
