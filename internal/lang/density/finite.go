package density

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/symbolic/expr"
)

const (
	// mostValues bounds the values of a finite state, and mostEdges the combinations of
	// values that one block has at a time, with its lags.
	mostValues, mostEdges = 32, 1024
	// impossible stands for the logarithm of 0, with which differences would be NaN.
	impossible = -1e30
)

// finiteStates returns the states that are discrete, or computed from those that are.
func (p *posterior) finiteStates() (analysis.Set, error) {
	m := p.Model.Model
	others := analysis.SetOf(m)
	for state, variable := range p.States {
		statements := variable.Statements()
		others[state] = slices.ContainsFunc(statements, func(s *ir.Statement) bool { return s.Law != nil && !s.Law.Family.Discrete })
		if others[state] && slices.ContainsFunc(statements, func(s *ir.Statement) bool { return s.Law != nil && s.Law.Family.Discrete }) {
			return nil, obstacle(statements[0], variable.Name+" is discrete at some times only")
		}
	}
	finite := analysis.Random(m, others)
	if finite.States() == nil {
		return finite, nil
	}
	p.ranges = analysis.Finite(m, mostValues)
	for _, state := range finite.States() {
		if err := p.ranges[state].Obstacle; err != nil {
			return nil, err
		}
	}
	return finite, nil
}

// touchesFinite reports whether a term is a finite state's, or reads one.
func (p *posterior) touchesFinite(term int) bool {
	return p.finite.Has(term) || analysis.Choice(p.finite.Holds).Leaves(p.Timeline(term).Roots()...) != nil
}

// eachCombination visits every way to give values to some finite leaves. The first changes fastest.
func (p *posterior) eachCombination(leaves []*expr.Node, visit func(values map[*expr.Node]*expr.Node)) {
	for k := range p.combinations(leaves) {
		values := map[*expr.Node]*expr.Node{}
		for _, leaf := range leaves {
			r := p.ranges[leaf.Index]
			values[leaf], k = p.graph.Const(r.Least+float64(k%int(r.Count()))), k/int(r.Count())
		}
		visit(values)
	}
}

func (p *posterior) combinations(leaves []*expr.Node) int {
	count := 1.0
	for _, leaf := range leaves {
		count *= p.ranges[leaf.Index].Count()
	}
	return int(min(count, mostEdges+1))
}

func (p *posterior) meanOverRegimes(n *expr.Node) *expr.Node {
	leaves, sum := analysis.Choice(p.finite.Holds).Leaves(n), p.zero
	if leaves == nil {
		return n
	}
	p.eachCombination(leaves, func(values map[*expr.Node]*expr.Node) { sum = expr.Sum(sum, expr.Replace(n, values)) })
	return sum.Times(1 / float64(p.combinations(leaves)))
}

// A chain sums the finite states out by the backward algorithm, in logarithms:
//
//	B[t](past) = log of the sum over the present values of exp(terms[t] + B[t+1](the next time's past)).
//
// Independent blocks are summed apart.
type chain struct {
	*posterior
	blocks []regimes
	// terms holds each block's, and logLikelihood is the sum of their B[1] at the first time.
	terms         []*expr.Node
	logLikelihood *expr.Node
}

// regimes are one block of finite states.
type regimes struct {
	present, past []*expr.Node
	terms         *expr.Node
	// ahead holds B[t+1] for each combination of the past.
	ahead []*expr.Node
}

func (p *posterior) newChain() (*chain, error) {
	c := &chain{posterior: p, logLikelihood: p.zero}
	for _, block := range analysis.Blocks(p.Model.Model, p.finite.Rest(p.Model.Model)) {
		r := regimes{terms: p.zero}
		for _, state := range block.States {
			r.present = append(r.present, p.graph.Leaf(expr.State, state, 0))
		}
		for _, term := range block.Terms {
			r.terms = expr.Sum(r.terms, p.termOf(term))
		}
		r.past = pastLeaves([]link{{Equation: &analysis.Equation{Leaves: analysis.Choice(p.finite.Holds).Leaves(r.terms)}}})
		if p.combinations(slices.Concat(r.present, r.past)) > mostEdges {
			reason := fmt.Sprintf("the finite states, with their lags, have more than %d combinations of values", mostEdges)
			return nil, obstacle(p.States[block.States[0]].Statements()[0], reason)
		}
		c.add(r)
	}
	return c, nil
}

// termOf returns a term's log density at all times. A finite state that does not exist has its least value.
func (p *posterior) termOf(term int) *expr.Node {
	x, present := p.graph.Leaf(expr.State, term, 0), p.one
	if term >= len(p.States) {
		x, _, present = p.observed(term)
	}
	equals := func(value *expr.Node) *expr.Node { return x.Equal(value).Select(p.zero, p.graph.Const(math.Inf(-1))) }
	return masked(present, p.byPhase(p.Timeline(term), func(s *ir.Statement, _ int) *expr.Node {
		switch {
		case s == nil && p.finite.Has(term):
			return equals(p.graph.Const(p.ranges[term].Least))
		case s == nil, s.Law == nil && !p.finite.Has(term):
			return p.zero
		case s.Law == nil:
			return equals(s.Value)
		case term < len(p.States):
			return p.rewrite(s.Law.LogDensity(x))
		}
		return s.Map(p.rewrite).Law.LogDensity(x)
	}))
}

func (c *chain) add(r regimes) {
	series := make([]*expr.Node, c.combinations(r.past))
	for k := range series {
		series[k] = c.Series()
		// A panel's next series owes nothing to this one.
		if r.ahead = append(r.ahead, c.Shift(series[k], -1)); c.Group != "" {
			r.ahead[k] = c.Shift(c.first().Select(c.zero, series[k]), -1)
		}
	}
	var edges, onward []*expr.Node
	c.eachCombination(slices.Concat(r.present, r.past), func(values map[*expr.Node]*expr.Node) {
		edges, onward = append(edges, expr.Replace(r.terms, values)), append(onward, c.onward(r, values))
	})
	edges = c.Optimize(edges...)
	each := c.combinations(r.present)
	sums := make([]*expr.Node, len(series))
	for k := range sums {
		var logs []*expr.Node
		for j := k * each; j < (k+1)*each; j++ {
			if !edges[j].Is(math.Inf(-1)) {
				logs = append(logs, expr.Sum(edges[j].Max(c.graph.Const(impossible)), onward[j]))
			}
		}
		sums[k] = c.logSumExp(logs)
		c.Define(series[k], sums[k])
	}
	c.blocks, c.terms = append(c.blocks, r), append(c.terms, r.terms)
	if r.past == nil {
		c.logLikelihood = expr.Sum(c.logLikelihood, sums[0])
	} else {
		c.logLikelihood = expr.Sum(c.logLikelihood, masked(c.first(), sums[0]))
	}
}

// first is 1 at the first time of a series.
func (p *posterior) first() *expr.Node { return p.graph.Leaf(expr.Time, 0, 0).Equal(p.one) }

// onward returns B[t+1], given values for the present leaves and perhaps for the past ones.
func (c *chain) onward(r regimes, values map[*expr.Node]*expr.Node) *expr.Node {
	if r.past == nil {
		return c.zero
	}
	var pick func(ahead, leaves []*expr.Node) *expr.Node
	pick = func(ahead, leaves []*expr.Node) *expr.Node {
		if len(leaves) == 0 {
			return ahead[0]
		}
		last := len(leaves) - 1
		leaf, span := expr.Replace(later(leaves[last]), values), c.ranges[leaves[last].Index]
		each := len(ahead) / int(span.Count())
		if leaf.Op == expr.Const {
			return pick(ahead[int(leaf.Value-span.Least)*each:][:each], leaves[:last])
		}
		chosen := pick(ahead[:each], leaves[:last])
		for k, value := range span.Values()[1:] {
			chosen = leaf.Equal(leaf.Const(value)).Select(pick(ahead[(k+1)*each:][:each], leaves[:last]), chosen)
		}
		return chosen
	}
	return pick(r.ahead, r.past)
}

func (p *posterior) logSumExp(logs []*expr.Node) *expr.Node {
	switch len(logs) {
	case 0:
		return p.graph.Const(impossible)
	case 1:
		return logs[0]
	}
	highest, sum := logs[0], p.zero
	for _, log := range logs[1:] {
		highest = highest.Max(log)
	}
	// The result does not depend on what is taken out, so that needs no derivative.
	highest = p.graph.Apply(expr.Held, highest)
	for _, log := range logs {
		sum = expr.Sum(sum, log.Sub(highest).Exp())
	}
	return sum.Log().Add(highest)
}

// draw defines the finite states as a draw given all the data, from the first time on.
// At each time it takes the values with the highest log probability plus Gumbel noise.
func (c *chain) draw(f *scan.Formulas, uniform func() *expr.Node) {
	for _, r := range c.blocks {
		var highest *expr.Node
		chosen := map[*expr.Node]*expr.Node{}
		c.eachCombination(r.present, func(values map[*expr.Node]*expr.Node) {
			terms := f.Optimize(expr.Replace(r.terms, values))[0]
			score := expr.Sum(terms.Sub(uniform().Log().Neg().Log()), c.onward(r, values))
			if highest == nil {
				highest, chosen = score, values
				return
			}
			for leaf, value := range values {
				chosen[leaf] = highest.Less(score).Select(value, chosen[leaf])
			}
			highest = highest.Max(score)
		})
		for leaf, value := range chosen {
			f.Define(leaf, value)
		}
	}
}
