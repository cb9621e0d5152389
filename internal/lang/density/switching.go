package density

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// In a switching model the continuous states are linear-Gaussian given finite ones, the regimes.
// Both kinds cannot be integrated out. Here the Kalman filter takes the continuous ones, and the
// regimes are drawn one time after another from their law given all the data and the other times'
// regimes, in work that is linear in T (Gerlach, Carter and Kohn, 2000).

// mostRegimes bounds the combinations of values that the regimes have at a time.
const mostRegimes = 16

var errNotSwitching = errors.New("it is not a switching linear-Gaussian model")

// NewSwitching returns the posterior given the regimes, or says why the model is not of that kind.
func NewSwitching(model Model) (*whiten.Posterior, error) {
	return newPosterior(model).finish((*posterior).classifySwitching)
}

func (p *posterior) classifySwitching() (err error) {
	if p.finite, err = p.finiteStates(); err != nil || p.finite.States() == nil {
		return errNotSwitching
	}
	p.linear = unreadLinear(p.Model.Model, slices.Clone(p.finite))
	for _, state := range p.finite.States() {
		p.regimes = append(p.regimes, p.graph.Leaf(expr.State, state, 0))
	}
	switches := false
	for term := range p.TermCount() {
		roots := p.Timeline(term).Roots()
		isLinear := p.linear.Has(term) || analysis.Choice(p.linear.Holds).Leaves(roots...) != nil
		isRandom := slices.ContainsFunc(p.Timeline(term).Statements(), func(s *ir.Statement) bool { return s.Law != nil })
		// One time's regime must be free to change alone, and change only that time's Kalman step.
		longestLag := 1
		if isLinear || !isRandom {
			longestLag = 0
		}
		read := analysis.Choice(p.finite.Holds).Leaves(roots...)
		whitened := term < len(p.States) && !p.linear.Has(term) && !p.finite.Has(term) && (isRandom || read != nil)
		if whitened || slices.ContainsFunc(read, func(leaf *expr.Node) bool { return leaf.Lag > longestLag }) {
			return errNotSwitching
		}
		switches = switches || isLinear && read != nil
	}
	if !switches || p.combinations(p.regimes) > mostRegimes {
		return errNotSwitching
	}
	return nil
}

// addRegimeTerms adds the terms that read the regimes, but no linear state.
func (p *posterior) addRegimeTerms(linear *analysis.Linear) {
	p.regimeTerms = p.zero
	for term := range p.TermCount() {
		if p.touchesFinite(term) && !p.linear.Has(term) {
			outside := p.during(func(t int) bool { return linear.Equations[t][term] == nil })
			p.regimeTerms = expr.Sum(p.regimeTerms, masked(outside, p.termOf(term)))
		}
	}
	p.plain, p.chain = expr.Sum(p.plain, p.regimeTerms), &chain{posterior: p, logLikelihood: p.zero}
}

// compileSweep defines the regimes as a draw, given the old ones. At each time it takes the
// values with the highest log probability plus Gumbel noise.
func (p *posterior) compileSweep(f *scan.Formulas) *program {
	result := &program{columns: p.leaves(), looksAhead: f.Row()}
	for _, v := range p.variables {
		f.Define(v.leaf, v.location)
	}
	old := map[*expr.Node]*expr.Node{}
	for _, leaf := range p.regimes {
		old[leaf] = f.Series()
		result.oldRegimes = append(result.oldRegimes, old[leaf])
	}
	var before, ahead []*form
	for _, block := range p.filter.blocks {
		ahead = append(ahead, backwardInformation(f, withRegimes(block, old)))
		pass{Formulas: f, carried: func(law *form) { before = append(before, law.clone()) }}.run(block)
	}
	highest, chosen := p.graph.Const(math.Inf(-1)), maps.Clone(old)
	p.eachCombination(p.regimes, func(values map[*expr.Node]*expr.Node) {
		next := maps.Clone(old)
		for leaf, value := range values {
			next[p.graph.Leaf(expr.State, leaf.Index, 1)] = value
		}
		now, later := expr.Replace(p.regimeTerms, values), f.Shift(expr.Replace(p.regimeTerms, next), -1)
		for k, block := range p.filter.blocks {
			law := before[k].clone()
			now = expr.Sum(now, pass{Formulas: f}.takeIn(law, withRegimes(block, values)))
			later = expr.Sum(later, ahead[k].clone().expectation(law))
		}
		uniform := f.Series()
		result.uniforms = append(result.uniforms, uniform)
		score := now.Add(masked(result.looksAhead, later)).Sub(uniform.Log().Neg().Log())
		score = p.finiteOr(score, p.graph.Const(math.Inf(-1)))
		for leaf, value := range values {
			chosen[leaf] = highest.Less(score).Select(value, chosen[leaf])
		}
		highest = highest.Max(score)
	})
	for leaf, value := range chosen {
		f.Define(leaf, value)
	}
	return compiled(f, result)
}

func withRegimes(block []reading, regimes map[*expr.Node]*expr.Node) (given []reading) {
	for _, r := range block {
		r.Equation = mapped(r.Equation, func(n *expr.Node) *expr.Node { return expr.Replace(n, regimes) })
		given = append(given, r)
	}
	return given
}

func (f *form) clone() *form {
	return &form{slices.Clone(f.leaves), maps.Clone(f.vectors), maps.Clone(f.entries)}
}

// backwardInformation returns log p(later data | x) = b'x - x'Mx/2, for the states x that a time carries on. It
// is a Kalman step from a known past, differentiated twice in that past. So an observation needs no noise of its own.
func backwardInformation(f *scan.Formulas, block []reading) *form {
	past := pastOf(block)
	quadratic, series := carriedBack(f, past, nil)
	quadratic.leaves = nil
	law, zeros := newForm(past), map[*expr.Node]*expr.Node{}
	var known []*expr.Node
	for _, a := range past {
		law.vectors[a], quadratic.leaves = f.Series(), append(quadratic.leaves, later(a))
		known, zeros[law.vectors[a]] = append(known, law.vectors[a]), a.Const(0)
	}
	logLikelihood := pass{Formulas: f}.takeIn(law, block)
	atZero := expr.Substitution(func(leaf *expr.Node) *expr.Node { return cmp.Or(zeros[leaf], leaf) })
	for k, slope := range expr.Gradient(expr.Sum(logLikelihood, quadratic.clone().expectation(law)), known) {
		f.Define(series.vector(past[k]), atZero(slope))
		for j, curvature := range expr.Gradient(slope, known[:k+1]) {
			f.Define(series.at(past[k], past[j]), atZero(curvature).Neg())
		}
	}
	return quadratic
}

// expectation returns the logarithm of the mean of exp(quadratic) under a normal law, and spoils both.
// It takes the noise out along each column of the covariance's LDL' factor, which may be singular.
func (q *form) expectation(law *form) (total *expr.Node) {
	zero := law.leaves[0].Const(0)
	total = zero
	for k, a := range q.leaves {
		law.leaves = q.leaves[k:]
		variance, column := law.at(a, a), law.column(a)
		if variance.Is(0) {
			continue
		}
		// With c the column and v its variance, x = mean + c z, and z has the variance 1 / v.
		positive, pulls := zero.Less(variance), map[*expr.Node]*expr.Node{}
		along := &analysis.Equation{Leaves: law.leaves}
		for _, b := range law.leaves {
			along.Slopes = append(along.Slopes, column[b])
		}
		for _, b := range q.leaves {
			pulls[b] = dot(zero, along, func(c *expr.Node) *expr.Node { return q.at(b, c) })
		}
		slope := dot(zero, along, q.vector)
		precision := dot(zero, along, func(b *expr.Node) *expr.Node { return pulls[b] }).Max(zero).Add(variance)
		weight := masked(positive, zero.Const(1).Div(precision))
		total = total.Add(slope.Square().Mul(weight).Add(masked(positive, variance.Mul(weight).Log())).Times(0.5))
		q.downdate(pulls, weight, slope.Mul(weight).Neg())
		law.leaves = law.leaves[1:]
		law.downdate(column, masked(positive, zero.Const(1).Div(variance)), zero)
	}
	for _, a := range q.leaves {
		curve := zero
		for _, b := range q.leaves {
			curve = plus(curve, q.at(a, b), law.vector(b))
		}
		total = plus(total, law.vector(a), q.vector(a).Sub(curve.Times(0.5)))
	}
	return total
}

func (w *worker) Hold(path whiten.Path) { w.held = path }

func (w *worker) Sweep(x []float64, path whiten.Path, rng *random.Stream) whiten.Path {
	m := w.prepare(w.sweep(), x, nil)
	looksAhead := make([]float64, lanes)
	if path != nil {
		kernel.Fill(looksAhead, 1)
		for k, leaf := range m.oldRegimes {
			m.Set(leaf, path[len(w.variables)+k])
		}
	}
	m.Set(m.looksAhead, looksAhead)
	return w.runWithNoise(m, rng)
}
