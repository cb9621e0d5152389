package density

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A filter is the Kalman filter of the linear states, as formulas. It takes in one state
// and one observation at a time (Koopman and Durbin, 2000), so it inverts no matrix,
// and its work follows the model's sparsity. Independent blocks are filtered apart.
type filter struct {
	graph  *expr.Graph
	blocks [][]reading
}

// A reading is the equation of a state or, if that is nil, of an observation.
type reading struct {
	link
	// An observation counts where mask is 1. Its Intercept is taken from its value.
	mask *expr.Node
}

// mostCarried bounds the values that a block carries from one time to the next.
const mostCarried = 64

var errTooWide = fmt.Errorf("states that share a term carry more than %d values from one time to the next", mostCarried)

func (p *posterior) newFilter(linear *analysis.Linear) (*filter, error) {
	var readings []reading
	var links []link
	for term := range p.TermCount() {
		phases := make([]*analysis.Equation, p.Phases())
		for t := range phases {
			phases[t] = mapped(linear.Equations[t][term], p.rewrite)
			if phases[t] != nil && len(phases[t].Leaves) == 0 && term >= len(p.States) {
				return nil, obstacle(p.Timeline(term).At(t), p.TermName(term)+" has no noise, and reads no state that is linear-Gaussian")
			}
		}
		if !slices.ContainsFunc(phases, func(e *analysis.Equation) bool { return e != nil }) {
			continue
		}
		r := p.newReading(term, phases)
		readings, links = append(readings, r), append(links, r.link)
	}
	f := &filter{graph: p.graph}
	for _, set := range blocks(links) {
		var block []reading
		for _, k := range set {
			block = append(block, readings[k])
		}
		if len(pastOf(block)) > mostCarried {
			return nil, errTooWide
		}
		f.blocks = append(f.blocks, block)
	}
	return f, nil
}

func (p *posterior) newReading(term int, phases []*analysis.Equation) reading {
	for _, e := range phases {
		if e != nil && e.SD != nil {
			e.SD = ir.NonNegative(e.SD)
		}
	}
	optimize := func(n *expr.Node) *expr.Node { return p.Optimize(n)[0] }
	equation := p.merged(phases)
	if term < len(p.States) {
		return reading{link{p.graph.Leaf(expr.State, term, 0), mapped(equation, optimize)}, p.one}
	}
	y, _, present := p.observed(term)
	mask := expr.Product(present, p.during(func(t int) bool { return phases[t] != nil }))
	sd := mask.Select(equation.SD, p.one)
	equation.Intercept = equation.Intercept.Sub(y)
	equation = p.maskedEquation(mask, equation)
	equation.SD = sd
	return reading{link{nil, mapped(equation, optimize)}, mask}
}

func pastOf(block []reading) []*expr.Node {
	var links []link
	for _, r := range block {
		links = append(links, r.link)
	}
	return pastLeaves(links)
}

// A pass is one run of the filter, with what a caller may want of it.
type pass struct {
	*scan.Formulas
	// noise, if set, is called for each equation that has noise, and shifts its mean by that many sds.
	noise func() *expr.Node
	// carried, if set, is given each block's law at the start of a time.
	carried func(law *form)
	// filtered, if set, is given each block's law at the end of a time, and returns
	// what is added to the means that it carries on.
	filtered func(law *form, carried []*expr.Node) []*expr.Node
	// predicted, if set, is given each equation's variance before it is taken in.
	predicted func(r reading, variance *expr.Node)
}

// logLikelihood returns log p(y[t] | y[1..t-1]), given the variables.
func (f *filter) logLikelihood(p pass) *expr.Node {
	total := f.graph.Const(0)
	for _, block := range f.blocks {
		total = expr.Sum(total, p.run(block))
	}
	return total
}

func (p pass) run(block []reading) (logLikelihood *expr.Node) {
	past, zero := pastOf(block), p.Graph.Const(0)
	law, series := newForm(past), newForm(past)
	for _, a := range past {
		series.vectors[a] = p.Series()
		law.vectors[a] = p.Shift(series.vectors[a], 1)
	}
	eachPair(past, func(a, b *expr.Node) {
		series.set(a, b, p.Series())
		law.set(a, b, p.Shift(series.at(a, b), 1))
	})
	if p.carried != nil {
		p.carried(law)
	}
	logLikelihood = p.takeIn(law, block)
	carried := make([]*expr.Node, len(past))
	for k, a := range past {
		carried[k] = later(a)
	}
	shifts := slices.Repeat([]*expr.Node{zero}, len(past))
	if p.filtered != nil {
		shifts = p.filtered(law, carried)
	}
	for k, a := range past {
		p.Define(series.vectors[a], expr.Sum(law.vector(carried[k]), shifts[k]))
	}
	eachPair(past, func(a, b *expr.Node) { p.Define(series.at(a, b), law.at(later(a), later(b))) })
	return logLikelihood
}

// takeIn is the Kalman step: it brings a law up to date with one time's readings, and returns their log-likelihood.
func (p pass) takeIn(law *form, block []reading) (logLikelihood *expr.Node) {
	zero := p.Graph.Const(0)
	logLikelihood = zero
	for _, r := range block {
		mean, covariances := r.Intercept, map[*expr.Node]*expr.Node{}
		if p.noise != nil && !r.SD.Is(0) {
			mean = plus(mean, r.SD, p.noise())
		}
		mean = dot(mean, r.Equation, law.vector)
		for _, a := range law.leaves {
			covariances[a] = dot(zero, r.Equation, func(b *expr.Node) *expr.Node { return law.at(a, b) })
		}
		variance := dot(p.Optimize(r.SD.Square())[0], r.Equation, func(b *expr.Node) *expr.Node { return covariances[b] })
		if p.predicted != nil {
			p.predicted(r, variance)
		}
		if r.state != nil {
			law.extend(r.state, mean, variance, covariances)
			continue
		}
		// The mean is that of the prediction less the observation.
		weight := r.mask.Div(variance)
		step := mean.Mul(weight)
		law.downdate(covariances, weight, step.Neg())
		logLikelihood = expr.Sum(logLikelihood, mean.Mul(step).Add(masked(r.mask, variance.Log().Plus(2*halfLog2Pi))))
	}
	return expr.Product(logLikelihood, zero.Const(-0.5))
}

// extend adds a state to a law.
func (f *form) extend(state, mean, variance *expr.Node, covariances map[*expr.Node]*expr.Node) {
	for _, a := range f.leaves {
		f.set(state, a, covariances[a])
	}
	f.set(state, state, variance)
	f.vectors[state], f.leaves = mean, append(f.leaves, state)
}

// draws returns a draw of each linear state given all the data, by its number, as a
// formula of the standard normal series that noise makes.
//
// If every noise term's mean is shifted by a draw of that term, the smoothed mean is
// a draw from the posterior (Durbin and Koopman, 2002). That mean is m + P r, where m
// and P are the filter's and r is the derivative of the log-likelihood in what the
// filter carries on (de Jong, 1989): so the adjoint is the smoother.
func (f *filter) draws(formulas *scan.Formulas, noise func() *expr.Node) map[int]*expr.Node {
	var laws []*form
	var leaves [][]*expr.Node
	var probes []*expr.Node
	logLikelihood := f.logLikelihood(pass{Formulas: formulas, noise: noise, filtered: func(law *form, carried []*expr.Node) []*expr.Node {
		laws, leaves = append(laws, law), append(leaves, carried)
		for range carried {
			probes = append(probes, formulas.Series())
		}
		return probes[len(probes)-len(carried):]
	}})
	adjoints, states := formulas.Gradient(f.graph.Const(0), logLikelihood, probes), map[int]*expr.Node{}
	for k, law := range laws {
		for _, a := range law.leaves {
			if a.Lag > 0 {
				continue
			}
			states[a.Index] = law.vector(a)
			for j, b := range leaves[k] {
				states[a.Index] = plus(states[a.Index], law.at(a, b), adjoints[j])
			}
		}
		adjoints = adjoints[len(leaves[k]):]
	}
	for _, probe := range probes {
		formulas.Define(probe, f.graph.Const(0))
	}
	return states
}

// imprecise returns a formula that is above 0 where an observation's variance is what
// is left after subtracting variances so large that fewer than six digits are right.
func (f *filter) imprecise(formulas *scan.Formulas) *expr.Node {
	const leastShare = 1e-10
	count, largest := f.graph.Const(0), map[int]*expr.Node{}
	f.logLikelihood(pass{Formulas: formulas, predicted: func(r reading, variance *expr.Node) {
		if r.state != nil {
			largest[r.state.Index] = formulas.Series()
			formulas.Define(largest[r.state.Index], variance.Max(formulas.Shift(largest[r.state.Index], 1)))
			return
		}
		size := f.graph.Const(0)
		for k, leaf := range r.Leaves {
			size = plus(size, r.Slopes[k].Square(), largest[leaf.Index])
		}
		count = expr.Sum(count, masked(r.mask, variance.Less(size.Times(leastShare))))
	}})
	return count
}
