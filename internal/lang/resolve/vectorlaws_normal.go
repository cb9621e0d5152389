package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

func (r *resolver) multiNormalArguments(l *law) { r.locationAndSpread(l, l.Args, "mean", "covariance") }

func (r *resolver) multiStudentArguments(l *law) {
	nu := scalar(r.number(l.Args[0]))
	l.checkDomain(family.Argument{Name: "degrees of freedom", Domain: family.Positive}, nu, l.Args[0].Span)
	l.args = []array{nu}
	r.locationAndSpread(l, l.Args[1:], "location", "scale")
}

// locationAndSpread evaluates a vector and a symmetric matrix, which have the given names.
func (r *resolver) locationAndSpread(l *law, written []*syntax.Expr, locationName, spreadName string) {
	spread, size := r.squareMatrix(written[1])
	l.shape = []int{size}
	if r.line != nil {
		// The location may look back at the vector that this line defines.
		r.line.symbol.settleShape(l.shape)
	}
	location := r.evaluate(written[0])
	location.mustFit(l.shape, written[0].Span)
	l.args = append(l.args, r.tabulate(l.shape, location.at), spread)
	l.checkDomain(family.Argument{Name: locationName}, location, written[0].Span)
	l.checkDomain(family.Argument{Name: spreadName}, spread, written[1].Span)
	r.checkSymmetry(spread, written[1].Span)
}

func (r *resolver) checkSymmetry(covariance array, span source.Span) {
	size, probe := covariance.shape[0], r.newProbe()
	for i := range size {
		for j := range i {
			below, above := covariance.nodes[i*size+j], covariance.nodes[j*size+i]
			if below == above {
				continue
			}
			a, b := probe.rewrite(below).Value, probe.rewrite(above).Value
			variances := probe.rewrite(covariance.cell(i, i)).Value * probe.rewrite(covariance.cell(j, j)).Value
			if gap := math.Abs(a - b); gap > tolerance*math.Abs(a) && !(gap*gap <= tolerance*tolerance*math.Abs(variances)) {
				panic(source.Errorf(span, "this matrix must be symmetric, but elements [%d,%d] and [%[2]d,%[1]d] differ", j+1, i+1))
			}
		}
	}
}

// newProbe folds expressions to numbers, giving each leaf its own value in
// (0, 1). That tells rho * a * b from rho * a, but not from b * a * rho.
// It looks into what the lines above define by a formula, and takes a matrix of an earlier time to be symmetric.
func (r *resolver) newProbe() (probe *rewriter) {
	leaves, opened := 0.0, map[*element]bool{}
	probe = r.newRewriter(func(leaf *expr.Node) *expr.Node {
		switch leaf.Op {
		case expr.Const:
			return leaf
		case expr.State:
			e := r.series[leaf.Index]
			if d := e.definitionFor(r.line.time); leaf.Lag == 0 && d != nil && d.Value != nil && !opened[e] {
				opened[e] = true
				return probe.rewrite(d.Value)
			}
			if shape := e.symbol.shape; leaf.Lag > 0 && len(shape) == 2 && shape[0] == shape[1] && e.index[0] > e.index[1] {
				return probe.rewrite(r.leaf(r.element(e.symbol, []int{e.index[1], e.index[0]}), leaf.Lag))
			}
		}
		leaves++
		return leaf.Const(math.Mod(leaves*math.Phi, 1))
	})
	return probe
}

// An elliptical is a multivariate normal or, if it has degrees of freedom nu, Student's t.
type elliptical struct {
	location, spread array
	nu               *expr.Node
}

func (r *resolver) multiNormal(l *law, args []array, vector []*element, draw drawer) {
	r.chain(l, elliptical{args[0], args[1], nil}, vector, draw)
}

func (r *resolver) multiStudent(l *law, args []array, vector []*element, draw drawer) {
	r.chain(l, elliptical{args[1], args[2], args[0].nodes[0]}, vector, draw)
}

// chain writes an elliptical law as that of each element given those before it. Conditioning
// on element j takes each later mean m and covariance C to m_i + g (x_j - m_j) and C_ik - g C_kj,
// where g = C_ij / C_jj. After n elements at squared Mahalanobis distance q, Student's t has
// nu + n degrees of freedom, and C is scaled by (nu + q) / (nu + n) (Ding, 2016).
// A missing observation conditions nothing, which leaves the exact marginal.
func (r *resolver) chain(l *law, joint elliptical, vector []*element, draw drawer) {
	size := len(vector)
	mean := r.tabulate(joint.location.shape, joint.location.at).nodes
	covariance := r.tabulate(joint.spread.shape, joint.spread.at).nodes
	freedom, distance := joint.nu, joint.nu // nu + n and nu + q
	cell := func(i, k int) **expr.Node { return &covariance[max(i, k)*size+min(i, k)] }
	order, original := r.setFirst(vector), slices.Clone(covariance)
	var probe rankProbe
	for step, j := range order {
		pivot := probe.pivot(*cell(j, j), original[j*size+j])
		sd := l.semidefinite(pivot.sd())
		var x *expr.Node
		switch {
		case joint.nu == nil:
			x = draw(vector[j], lawOf("normal", mean[j], sd))
		case pivot.vanishes || pivot.vanishesIfPresent:
			panic(source.Errorf(l.Args[len(l.Args)-1].Span, "the scale of %s must be positive definite", l.Text))
		default:
			if step > 0 {
				sd = sd.Mul(distance.Div(freedom).Sqrt())
			}
			x = draw(vector[j], lawOf("student_t", freedom, mean[j], sd))
			freedom = ifPresent(x, freedom.Plus(1), freedom)
			distance = ifPresent(x, distance.Add(x.Sub(mean[j]).Square().Div(*cell(j, j))), distance)
		}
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
