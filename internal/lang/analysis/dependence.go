package analysis

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
)

// Random returns the states that are still random once the parameters, the data and the
// given states are known: those that have a law at some time, or are computed from one that has.
func Random(m *ir.Model, given Set) Set {
	random, readers := SetOf(m), make([][]int, len(m.States))
	var found []int
	for state, variable := range m.States {
		if given.Has(state) {
			continue
		}
		for _, read := range AnyState.States(roots(variable.Timeline)...) {
			readers[read] = append(readers[read], state)
		}
		if slices.ContainsFunc(variable.Statements(), func(s *ir.Statement) bool { return s.Law != nil }) {
			found = append(found, state)
		}
	}
	for k := 0; k < len(found); k++ {
		if state := found[k]; !random[state] {
			random[state], found = true, append(found, readers[state]...)
		}
	}
	return random
}

// Degenerate returns a state that is computed, after the first time, from something random,
// with that statement. If there is none, the statement is nil and the model has a transition density.
func Degenerate(m *ir.Model) (state int, s *ir.Statement) {
	random, phases := Choice(Random(m, nil).Holds), m.Phases()
	for state, variable := range m.States {
		for t := 1; t < phases; t++ {
			if s := variable.At(t); s != nil && s.Law == nil && random.Leaves(s.Value) != nil {
				return state, s
			}
		}
	}
	return 0, nil
}

// A Block is some states, with their own terms and all others that read them. Both are in order.
type Block struct{ States, Terms []int }

// Blocks divides the states that are Random, given some others, into the smallest sets
// that share no term. Given those others and the parameters, their paths are independent.
func Blocks(m *ir.Model, given Set) (blocks []Block) {
	random, first := Random(m, given), make([]int, len(m.States))
	for state := range first {
		first[state] = state
	}
	// firstOf follows the links of a union-find forest to the first state of a block.
	firstOf := func(state int) int {
		for first[state] != state {
			first[state] = first[first[state]]
			state = first[state]
		}
		return state
	}
	touched := make([][]int, m.TermCount())
	for term := range touched {
		touched[term] = Choice(random.Holds).States(roots(m.Timeline(term))...)
		if random.Has(term) {
			touched[term] = append(touched[term], term)
		}
		for _, state := range touched[term] {
			a, b := firstOf(state), firstOf(touched[term][0])
			first[max(a, b)] = min(a, b)
		}
	}
	numbers := make([]int, len(m.States))
	for _, state := range random.States() {
		if firstOf(state) == state {
			numbers[state], blocks = len(blocks), append(blocks, Block{})
		}
		block := &blocks[numbers[firstOf(state)]]
		block.States = append(block.States, state)
	}
	for term, states := range touched {
		if len(states) > 0 {
			block := &blocks[numbers[firstOf(states[0])]]
			block.Terms = append(block.Terms, term)
		}
	}
	return blocks
}

// Lags returns how far back each state is read, by terms and by intermediates.
func Lags(m *ir.Model) []int {
	lags := make([]int, len(m.States))
	for _, leaf := range AnyState.Leaves(m.Expressions()...) {
		lags[leaf.Index] = max(lags[leaf.Index], leaf.Lag)
	}
	return lags
}
