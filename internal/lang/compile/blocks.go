package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A blockModel is the model of some states given the others. To it they are data that each chain has
// of its own, as if simulated, and those whose laws read the block are observed.
type blockModel struct {
	*seriesModel
	states []int
	// given lists the states that follow the whole model's columns of data.
	given []int
	names []string
	apart bool
}

// mostTogether is the number of random states that one sweep serves well.
const mostTogether = 3

// findBlocks returns the states that are not random, and then each set that shares no term with the
// rest. If that is large, and none of it is computed from the rest of it, each of its states follows.
func (m *seriesModel) findBlocks() (blocks []*blockModel) {
	random := analysis.Random(m.ir, nil)
	if !m.auto || len(m.drawn(random.States())) <= mostTogether {
		return nil
	}
	add := func(states, terms []int, apart bool) { blocks = append(blocks, m.newBlock(states, terms, apart)) }
	if computed := random.Rest(m.ir).States(); computed != nil {
		add(computed, nil, true)
	}
	sets, count := analysis.Blocks(m.ir, nil), len(blocks)
	readers := make([][]int, len(m.ir.States))
	for term := range m.ir.TermCount() {
		for _, state := range analysis.AnyState.States(m.ir.Timeline(term).Roots()...) {
			readers[state] = append(readers[state], term)
		}
	}
	for _, set := range sets {
		add(set.States, set.Terms, true)
		follows := func(state int) bool {
			return analysis.Choice(random.Holds).Leaves(computations(m.ir.States[state])...) != nil
		}
		if len(set.States) > mostTogether && !slices.ContainsFunc(set.States, follows) {
			for _, state := range set.States {
				add([]int{state}, readers[state], false)
			}
		}
	}
	if len(blocks)-count < 2 || slices.Contains(blocks, nil) {
		return nil
	}
	return blocks
}

// drawn returns the names of those of some states that have a law.
func (m *seriesModel) drawn(states []int) (names []string) {
	for _, state := range states {
		if variable := m.ir.States[state]; len(computations(variable)) < len(variable.Statements()) {
			names = append(names, variable.Name)
		}
	}
	return names
}

// newBlock returns the model of some states, which those terms read, or nil if it does not compile.
func (m *seriesModel) newBlock(states, terms []int, apart bool) *blockModel {
	b := &blockModel{states: states, names: m.drawn(states), apart: apart}
	model, data, facts := *m.ir, *m.data, slices.Clone(m.columns)
	model.States, model.Observations, model.Intermediates, model.Reports = nil, nil, nil, ir.Reports{}
	model.Columns, data.Columns = slices.Clone(model.Columns), slices.Clone(data.Columns)
	if m.data.Place != nil {
		data.Place = func(row, column int) string {
			if column >= len(m.columns) {
				return "a state"
			}
			return m.data.Place(row, column)
		}
	}
	columnOf := func(state int) int {
		if !slices.Contains(b.given, state) {
			b.given, facts = append(b.given, state), append(facts, columnFacts{complete: true})
			model.Columns, data.Columns = append(model.Columns, ir.Column{Name: m.ir.States[state].Name}), append(data.Columns, nil)
		}
		return len(m.columns) + slices.Index(b.given, state)
	}
	rewrite := expr.Substitution(func(leaf *expr.Node) *expr.Node {
		if leaf.Op != expr.State {
			return leaf
		}
		if own, found := slices.BinarySearch(states, leaf.Index); found {
			return model.Graph.Leaf(expr.State, own, leaf.Lag)
		}
		return model.Graph.Leaf(expr.Data, columnOf(leaf.Index), leaf.Lag)
	})
	timeline := func(term int) ir.Timeline {
		return m.ir.Timeline(term).Map(func(s *ir.Statement) *ir.Statement {
			if s.Law == nil && !slices.Contains(states, term) {
				return nil // it reads no random state
			}
			return s.Map(rewrite)
		})
	}
	for _, state := range states {
		model.States = append(model.States, ir.Variable{Name: m.ir.States[state].Name, Timeline: timeline(state)})
	}
	for _, term := range terms {
		if k := term - len(m.ir.States); k >= 0 {
			model.Observations = append(model.Observations, ir.Observation{Column: m.ir.Observations[k].Column, Timeline: timeline(term)})
		} else if !slices.Contains(states, term) {
			model.Observations = append(model.Observations, ir.Observation{Column: columnOf(term), Timeline: timeline(term)})
		}
	}
	var err error
	if b.seriesModel, err = newSeriesModel(&model, &data, facts, Options{}); err != nil {
		return nil
	}
	return b
}

// Blocks implements sweeps.Divisible.
func (b *batch) Blocks() (blocks []sweeps.Block[float64]) {
	for _, model := range b.model.blocks() {
		worker := model.Batch(b.lanes)
		in := batchOf(worker).inputs
		hold := func(path ssm.States[float64]) {
			copy(in.parameters, b.parameters)
			given := in.simulated[copy(in.simulated, b.simulated):]
			for k, state := range model.given {
				given[k] = path.Column(state)
			}
			in.version, in.dataVersion = in.version+1, in.dataVersion+1
		}
		blocks = append(blocks, sweeps.Block[float64]{
			Model: ssm.WithBatch(model.seriesModel, worker), Columns: model.states, Names: model.names, Apart: model.apart, Hold: hold,
		})
	}
	return blocks
}
