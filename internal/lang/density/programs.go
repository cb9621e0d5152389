package density

import (
	"math"
	"slices"
	"sync"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A program is compiled formulas with the nodes by which a worker uses them.
type program struct {
	*scan.Program
	// whitened has a series for each variable, or nil if that is not random: an input, or the result of whitening.
	whitened []*expr.Node
	// normals and uniforms are inputs of noise.
	normals, uniforms []*expr.Node
	// oldRegimes and looksAhead are inputs of a sweep.
	oldRegimes []*expr.Node
	looksAhead *expr.Node
	// total is the log density, and gradient has its derivatives in the parameters
	// and then in whitened.
	total    *expr.Node
	gradient []*expr.Node
	// columns are any other outputs.
	columns []*expr.Node
}

// programs are compiled when they are first needed.
type programs struct {
	*posterior
	recentring func() recentring
	// spans say which times of which variable each stretch of the innovations in a point stands for.
	spans []span
	// givenValue and givenGradient are given the sites' random precisions.
	givenValue, givenGradient                                                 func() *program
	value, gradient, whitening, unwhitened, probe, precision, complete, sweep func() *program
}

type span struct{ variable, from, to int }

func (p *posterior) describe() *whiten.Posterior {
	lock := new(sync.Mutex) // the posterior's formulas remember what they are asked
	once := func(compile func(f *scan.Formulas) *program) func() *program {
		return sync.OnceValue(func() *program {
			lock.Lock()
			defer lock.Unlock()
			return compile(p.Clone())
		})
	}
	all := &programs{
		posterior: p, spans: p.findSpans(),
		recentring: sync.OnceValue(func() recentring {
			lock.Lock()
			defer lock.Unlock()
			return p.compileRecentring()
		}),
		value:         once(func(f *scan.Formulas) *program { return p.compileDensity(f, p.zero, false) }),
		gradient:      once(func(f *scan.Formulas) *program { return p.compileDensity(f, p.zero, true) }),
		givenValue:    once(func(f *scan.Formulas) *program { return p.compileDensity(f, p.logPrecisions(), false) }),
		givenGradient: once(func(f *scan.Formulas) *program { return p.compileDensity(f, p.logPrecisions(), true) }),
		whitening:     once(p.compileWhitening), unwhitened: once(p.compileUnwhitened), probe: once(p.compileProbe),
		precision: once(p.compilePrecision), complete: once(p.compileComplete), sweep: once(p.compileSweep),
	}
	whitened := p.linear.Rest(p.Model.Model)
	for _, state := range p.finite.States() {
		whitened[state] = false
	}
	result := &whiten.Posterior{
		Effects: len(p.effects), Bounds: p.bounds(), Shape: p.shape(), Pinned: p.pinned() || p.onlyDivided(), Hops: p.hops(),
		Gaussian: len(p.learntSites()) == 0 && p.references == nil,
		Linear:   p.names(p.linear), Finite: p.names(p.finite), Whitened: p.names(whitened),
		Switches: p.regimes != nil, Bytes: all.bytes, New: all.newWorker,
	}
	result.Parameters, result.Shared = p.rows()
	for _, regime := range p.regimes {
		result.Regimes = append(result.Regimes, p.ranges[regime.Index].Values())
	}
	for _, s := range all.spans {
		result.Innovations += s.to - s.from
	}
	return result
}

func (p *posterior) learntSites() []*site {
	return slices.DeleteFunc(slices.Clone(p.sites), func(s *site) bool { return !s.learnt() })
}

func (p *posterior) findSpans() (spans []span) {
	time := p.graph.Leaf(expr.Time, 0, 0)
	for k, v := range p.variables {
		for t := range p.Steps {
			switch last := len(spans) - 1; {
			case v.scales[min(int(p.Leaf(time, t)), len(v.scales))-1] == nil:
			case last >= 0 && spans[last].variable == k && spans[last].to == t:
				spans[last].to++
			default:
				spans = append(spans, span{k, t, t + 1})
			}
		}
	}
	return spans
}

// bytes counts the value's program several times, for the smaller ones too.
func (all *programs) bytes(gradient bool) float64 {
	bytes := 4 * all.value().Bytes(all.Steps)
	if gradient {
		bytes += all.gradient().Bytes(all.Steps)
	}
	if bytes > scan.MaxBytes {
		return math.Inf(1)
	}
	return bytes
}

func (p *posterior) leaves() (leaves []*expr.Node) {
	for _, v := range p.variables {
		leaves = append(leaves, v.leaf)
	}
	return append(leaves, p.regimes...)
}

func compiled(f *scan.Formulas, p *program, more ...*expr.Node) *program {
	outputs := slices.Concat([]*expr.Node{p.total}, p.gradient, p.columns, more)
	p.Program = f.Compile(whiten.Lanes, slices.DeleteFunc(outputs, func(n *expr.Node) bool { return n == nil })...)
	return p
}

// compileDensity makes the path from whitened innovations u. An innovation is
// mean + u / sqrt(precision), so the Jacobian is triangular. The log density gains a further term.
func (p *posterior) compileDensity(f *scan.Formulas, further *expr.Node, withGradient bool) *program {
	result := &program{whitened: make([]*expr.Node, len(p.variables)), columns: p.leaves()}
	laws, term, leaves := p.feedbacks(f), expr.Sum(expr.Sum(p.plain, p.collapsed), further), slices.Clone(p.free)
	for k, v := range p.variables {
		if v.innovation == nil {
			f.Define(v.leaf, v.location)
			continue
		}
		u, law := f.Series(), laws[v]
		f.Define(v.innovation, expr.Sum(law.mean, u.Mul(law.logSD.Exp())))
		f.Define(v.leaf, plus(v.location, v.scale, v.innovation))
		term = term.Add(masked(v.random, law.logSD))
		result.whitened[k], leaves = u, append(leaves, u)
	}
	result.total = expr.Sum(p.logPrior, f.Total(term))
	if withGradient {
		result.gradient = f.Gradient(p.logPrior, term, leaves)
	}
	return compiled(f, result, p.logPrior)
}

// givenPath defines the innovations by the variables, which are then inputs.
func (p *posterior) givenPath(f *scan.Formulas) {
	for _, v := range p.variables {
		if v.innovation != nil {
			f.Define(v.innovation, masked(v.random, v.leaf.Sub(v.location).Div(v.scale)))
		}
	}
}

func (p *posterior) compileWhitening(f *scan.Formulas) *program {
	p.givenPath(f)
	result, laws := &program{whitened: make([]*expr.Node, len(p.variables))}, p.feedbacks(f)
	for k, v := range p.variables {
		if v.innovation != nil {
			result.whitened[k] = v.innovation.Sub(laws[v].mean).Div(laws[v].logSD.Exp())
		}
	}
	return compiled(f, result, result.whitened...)
}

func (p *posterior) compileUnwhitened(f *scan.Formulas) *program {
	result := &program{whitened: make([]*expr.Node, len(p.variables)), columns: p.leaves()}
	for k, v := range p.variables {
		f.Define(v.leaf, v.location)
		if v.innovation != nil {
			result.whitened[k] = v.innovation
			f.Define(v.leaf, plus(v.location, v.scale, v.innovation))
		}
	}
	return compiled(f, result)
}

// compileProbe gives the columns of a whiten.Probe for each site that is learnt.
func (p *posterior) compileProbe(f *scan.Formulas) *program {
	p.givenPath(f)
	result := &program{total: expr.Sum(p.logPrior, f.Total(expr.Sum(p.plain, p.collapsed)))}
	// The innovations of states under a regime have a standard normal site, which stands for part of the chain's terms.
	rest := p.collapsed
	for _, v := range p.variables {
		if v.innovation != nil && p.touchesFinite(v.leaf.Index%len(p.States)) {
			rest = rest.Add(v.innovation.Square().Times(0.5))
		}
	}
	slopes := f.Gradient(p.zero, rest, p.leaves())
	for _, s := range p.learntSites() {
		slope, curvature := s.slope, s.curvature
		if s.collapsed {
			// There is no second derivative at hand. This one makes Newton's steps about 1 long.
			slope = slopes[slices.Index(p.leaves(), s.predictor)]
			curvature = slope.Abs()
		}
		result.columns = append(result.columns, masked(s.mask, s.predictor), slope, curvature)
		for _, part := range s.precisions {
			result.columns = append(result.columns, part.logShare, part.shape, part.rate)
		}
	}
	return compiled(f, result)
}

func (p *posterior) compilePrecision(f *scan.Formulas) *program {
	return compiled(f, &program{total: f.Total(p.filter.imprecise(f))})
}

// compileComplete gives a column for each of the model's states.
func (p *posterior) compileComplete(f *scan.Formulas) *program {
	result := &program{}
	input := func(list *[]*expr.Node) func() *expr.Node {
		return func() *expr.Node {
			*list = append(*list, f.Series())
			return (*list)[len(*list)-1]
		}
	}
	p.chain.draw(f, input(&result.uniforms))
	linear := p.filter.draws(f, input(&result.normals))
	for state, variable := range p.States {
		value := p.rewrite(p.graph.Leaf(expr.State, state, 0))
		if p.linear.Has(state) {
			value = linear[state]
		}
		result.columns = append(result.columns, p.byPhase(variable.Timeline, func(s *ir.Statement, _ int) *expr.Node {
			if s == nil {
				return p.nan()
			}
			return value
		}))
	}
	return compiled(f, result)
}
