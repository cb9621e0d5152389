package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

func (r *resolver) multiNormalArguments(l *law) {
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
	mean.mustFit(l.shape, l.Args[0].Span)
	l.args = []array{r.tabulate(l.shape, mean.at), covariance}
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
func (r *resolver) chainNormals(l *law, args []array, vector []*element, draw drawer) {
	size := len(vector)
	mean := r.tabulate(args[0].shape, args[0].at).nodes
	covariance := r.tabulate(args[1].shape, args[1].at).nodes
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
