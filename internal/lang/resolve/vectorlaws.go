package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// tolerance is the relative slack where numbers should be equal but were rounded.
const tolerance = 1e-8

func (r *resolver) multiNormalArguments(l *law) {
	l.checkArity("mean", "covariance")
	covariance, span := r.evaluate(l.Args[1]), l.Args[1].Span
	if len(covariance.shape) != 2 || covariance.shape[0] != covariance.shape[1] {
		panic(source.Errorf(span, "this is %s, where a square matrix is needed", describe(covariance.shape)))
	}
	size := covariance.shape[0]
	l.shape = []int{size}
	if r.line != nil {
		// The mean may look back at the vector that this line defines.
		r.line.symbol.settleShape(l.shape)
	}
	mean := r.evaluate(l.Args[0])
	l.args = []array{mean, covariance}
	mean.mustFit(l.shape, l.Args[0].Span)
	l.checkDomain(family.Argument{Name: "mean"}, mean, l.Args[0].Span)
	l.checkDomain(family.Argument{Name: "covariance"}, covariance, span)
	r.checkSymmetry(covariance, span)
}

func (r *resolver) checkSymmetry(covariance array, span source.Span) {
	size, probe := covariance.shape[0], r.newProbe()
	for i := range size {
		for j := range i {
			below, above := covariance.nodes[i*size+j], covariance.nodes[j*size+i]
			if below == above {
				continue
			}
			if a, b := probe.rewrite(below).Value, probe.rewrite(above).Value; math.Abs(a-b) > tolerance*math.Abs(a) {
				panic(source.Errorf(span, "a covariance must be symmetric, but elements [%d,%d] and [%[2]d,%[1]d] differ", j+1, i+1))
			}
		}
	}
}

// newProbe folds expressions to numbers, giving each leaf its own value in
// (0, 1). That tells rho * a * b from rho * a, but not from b * a * rho.
func (r *resolver) newProbe() *rewriter {
	leaves := 0.0
	return r.newRewriter(func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Const {
			return leaf
		}
		leaves++
		return leaf.Const(math.Mod(leaves*math.Phi, 1))
	})
}

// chainNormals writes a multivariate normal as the law of each element given
// those before it. Conditioning on element j takes each later mean m and
// covariance C to m_i + g (x_j - m_j) and C_ik - g C_kj, where g = C_ij / C_jj.
// A missing observation conditions nothing, which leaves the exact marginal.
func (r *resolver) chainNormals(l *law, vector []*element, draw drawer) {
	size := len(vector)
	mean := r.tabulate(l.shape, l.args[0].at).nodes
	covariance := r.tabulate(l.args[1].shape, l.args[1].at).nodes
	cell := func(i, k int) **expr.Node { return &covariance[max(i, k)*size+min(i, k)] }
	order, original := r.setFirst(vector), slices.Clone(covariance)
	var probe rankProbe
	for step, j := range order {
		pivot := probe.pivot(*cell(j, j), original[j*size+j])
		x := draw(vector[j], &ir.Law{Family: family.Lookup("normal"), Args: []*expr.Node{mean[j], l.semidefinite(pivot.sd())}})
		later := order[step+1:]
		for n, i := range later {
			if (*cell(i, j)).Is(0) {
				continue
			}
			r.spend(3 * (n + 2))
			gain := l.semidefinite(pivot.gain(*cell(i, j), original[i*size+i]))
			if pivot.vanishes {
				mean[i] = expr.Sum(mean[i], gain) // 0, or NaN if the covariance is not valid
				continue
			}
			mean[i] = ifPresent(x, expr.Sum(mean[i], gain.Mul(x.Sub(mean[j]))), mean[i])
			for _, k := range later[:n+1] {
				if c := cell(i, k); !(*cell(k, j)).Is(0) {
					*c = ifPresent(x, (*c).Sub(gain.Mul(*cell(k, j))), *c)
				}
			}
		}
	}
}

// setFirst orders a vector so that the unknowns are conditioned on every element that is set.
func (r *resolver) setFirst(vector []*element) []int {
	var set, unknown []int
	for k, e := range vector {
		if r.settings.has(e.name) {
			set = append(set, k)
		} else {
			unknown = append(unknown, k)
		}
	}
	return append(set, unknown...)
}

// ifPresent returns yes, unless x is a cell of the data that is missing.
func ifPresent(x, yes, no *expr.Node) *expr.Node {
	if x.Op != expr.Data {
		return yes
	}
	return x.Graph().Leaf(expr.Present, x.Index, x.Lag).Select(yes, no)
}

func (r *resolver) dirichletArguments(l *law) {
	if r.line != nil {
		panic(source.Errorf(l.Span, "dirichlet is a prior for parameters only").
			WithHint("For shares that change with time, divide a vector of gamma states by its sum."))
	}
	l.checkArity("concentration")
	l.args = r.evaluateAll(l.Args)
	l.shape = l.args[0].shape
	if len(l.shape) == 0 {
		panic(source.Errorf(l.Args[0].Span, "dirichlet takes a vector").WithHint("Write [1, 1, 1] or rep_vector(1, K)."))
	}
	l.checkDomain(family.Argument{Name: "concentration", Domain: family.Positive}, l.args[0], l.Args[0].Span)
}

// breakSticks makes each row of elements a Dirichlet simplex. Element k takes
// the share beta(alpha_k, alpha_k+1 + ... + alpha_K) of what the earlier ones left.
func (r *resolver) breakSticks(l *law, elements []*element) {
	size, alpha := l.shape[len(l.shape)-1], l.args[0]
	r.spend(4 * len(elements))
	for start := 0; start < len(elements); start += size {
		row := elements[start : start+size]
		if slices.ContainsFunc(row, func(e *element) bool { return r.settings.has(e.name) }) {
			r.setSimplex(row)
			continue
		}
		after, total := make([]*expr.Node, size), r.graph.Const(0)
		for k := size - 1; k >= 0; k-- {
			after[k], total = total, expr.Sum(total, alpha.at(start+k))
		}
		one := r.graph.Const(1)
		left := one
		for k, e := range row[:size-1] {
			prior := &ir.Law{Family: family.Lookup("beta"), Args: []*expr.Node{alpha.at(start + k), after[k]}}
			share := r.unknown(ir.Parameter{Name: e.name + ".share", Hidden: true}, prior)
			r.name(e, expr.Product(left, share))
			left = expr.Product(left, one.Sub(share))
		}
		r.name(row[size-1], left)
	}
}

func (r *resolver) setSimplex(row []*element) {
	total := 0.0
	for _, e := range row {
		value, ok := r.settings.take(e.name)
		switch {
		case !ok:
			panic(source.Errorf(r.span, "%s must be set too", e.name).WithHint("The shares of a dirichlet are set together."))
		case value < 0:
			panic(source.Errorf(r.span, "cannot set %s to %v: under its prior it must be at least 0", e.name, value))
		}
		r.name(e, r.graph.Const(value))
		total += value
	}
	if math.Abs(total-1) > tolerance {
		panic(source.Errorf(r.span, "%s to %s must add up to 1, but are set to a total of %.9g", row[0].name, row[len(row)-1].name, total))
	}
}
