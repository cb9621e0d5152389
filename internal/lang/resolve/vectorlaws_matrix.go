package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// The laws of correlation and covariance matrices. Each is built from latent
// scalars of which any values give a positive definite matrix.

func (r *resolver) refuseObservedMatrix(l *law) {
	if r.line != nil && r.line.symbol.kind == observed {
		panic(source.Errorf(l.Span, "%s is for parameters and states", l.Text).
			WithHint("Observe the vectors from which the matrix was computed, with multi_normal."))
	}
}

func (r *resolver) lkjArguments(l *law) {
	r.refuseObservedMatrix(l)
	l.args = []array{scalar(r.number(l.Args[0]))}
	l.checkDomain(family.Argument{Name: "shape", Domain: family.Positive}, l.args[0], l.Args[0].Span)
}

// lkj is the C-vine of Lewandowski, Kurowicka and Joe (2009). The partial correlation of i and j given those before j
// is 2v - 1, for an independent v ~ beta(b, b) with b = eta + (K - 1 - j) / 2. Samplers move logit(v), which is Fisher's z.
func (r *resolver) lkj(_ *law, args []array, elements []*element, _ drawer) {
	size := side(elements)
	if r.anySet(elements) {
		r.setMatrix(elements, true)
		return
	}
	one, factor := r.graph.Const(1), r.identity(size)
	for i := range size {
		length := one // of what is left of the unit row i of the Cholesky factor
		for j := range i {
			shape := args[0].nodes[0].Plus(float64(size-2-j) / 2)
			v := r.latent(elements[j*size+i], "partial", lawOf("beta", shape, shape))
			factor.nodes[i*size+j] = expr.Product(length, v.Times(2).Plus(-1))
			length = expr.Product(length, v.Mul(one.Sub(v)).Sqrt().Times(2))
		}
		factor.nodes[i*size+i] = length
	}
	r.determineSymmetric(elements, true, func(i, j int) *expr.Node {
		return r.inner(i+1, func(k int) (_, _ *expr.Node) { return factor.cell(i, k), factor.cell(j, k) })
	})
}

func (r *resolver) wishartArguments(l *law) {
	r.refuseObservedMatrix(l)
	nu := r.number(l.Args[0])
	scale, size := r.squareMatrix(l.Args[1])
	l.shape, l.args = scale.shape, []array{scalar(nu), scale}
	if nu.Op == expr.Const && !(nu.Value > float64(size-1) && nu.Value < math.Inf(1)) {
		panic(source.Errorf(l.Args[0].Span, "the degrees of freedom of %s must be above %d, its size less 1, but are %v", l.Text, size-1, nu.Value))
	}
	l.checkDomain(family.Argument{Name: "scale"}, scale, l.Args[1].Span)
	r.checkSymmetry(scale, l.Args[1].Span)
	r.cholesky(scale, l.Args[1].Span) // refuses constants that are not positive definite
}

// wishart writes W = L D L', with a unit diagonal in L, a column at a time. The column's variance is d = W_11,
// its slopes are b = W_21 / W_11, and the next columns come from the Schur complement W_22 - d b b'.
// If s, m and C are the same three of the scale, and K is its size (Gupta and Nagar, 2000, chapter 3):
//
//	             d                                  b                                   the complement
//	wishart      gamma(nu/2, 1/(2s))                multi_normal(m, C/d)                wishart(nu - 1, C)
//	inv_wishart  inv_gamma((n-1)/2, s/2), n=nu-K+2  multi_student_t(n, m, C/(n s))      inv_wishart(nu + 1, C + s (b-m)(b-m)')
//
// Samplers move log(d) and b, which data leave nearly independent.
func (r *resolver) wishart(l *law, args []array, elements []*element, _ drawer) {
	size, nu, scale := side(elements), args[0].nodes[0], args[1]
	if r.anySet(elements) {
		r.setMatrix(elements, false)
		return
	}
	inverse := l.Text == "inv_wishart"
	factor, variances := r.identity(size), make([]*expr.Node, size)
	for j := range size {
		s, rest := scale.cell(0, 0), size-1-j
		mean := r.tabulate([]int{rest}, func(i int) *expr.Node { return quotient(scale.cell(i+1, 0), s) })
		complement := r.matrix(rest, rest, func(i, k int) *expr.Node {
			return difference(scale.cell(i+1, k+1), expr.Product(mean.nodes[min(i, k)], scale.cell(max(i, k)+1, 0)))
		})
		var tails, divisor *expr.Node
		if inverse {
			tails = nu.Plus(float64(2 - size + 2*j))
			divisor = tails.Mul(s)
			variances[j] = r.latent(elements[j*size+j], "variance", lawOf("inv_gamma", tails.Plus(-1).Times(0.5), s.Times(0.5)))
		} else {
			variances[j] = r.latent(elements[j*size+j], "variance", lawOf("gamma", nu.Plus(float64(-j)).Times(0.5), s.Const(0.5).Div(s)))
			divisor = variances[j]
		}
		spread := r.tabulate(complement.shape, func(k int) *expr.Node { return quotient(complement.nodes[k], divisor) })
		row := elements[j*size+j+1 : (j+1)*size]
		r.chain(l, elliptical{mean, spread, tails}, row, func(e *element, law *ir.Law) *expr.Node {
			slope := r.latent(e, "slope", law)
			factor.nodes[(j+1+slices.Index(row, e))*size+j] = slope
			return slope
		})
		scale = complement
		if inverse {
			offset := func(i int) *expr.Node { return difference(factor.cell(j+1+i, j), mean.nodes[i]) }
			scale = r.matrix(rest, rest, func(i, k int) *expr.Node {
				return expr.Sum(complement.cell(i, k), s.Mul(offset(min(i, k))).Mul(offset(max(i, k))))
			})
		}
	}
	r.determineSymmetric(elements, false, func(i, j int) *expr.Node {
		return r.inner(i+1, func(k int) (_, _ *expr.Node) { return expr.Product(factor.cell(i, k), variances[k]), factor.cell(j, k) })
	})
}

// side returns the size of a square matrix.
func side(elements []*element) int { return int(math.Sqrt(float64(len(elements)))) }

// determineSymmetric asks cell for the elements with i <= j. Of a parameter,
// results show only those, and not a correlation matrix's diagonal of ones.
func (r *resolver) determineSymmetric(elements []*element, correlation bool, cell func(i, j int) *expr.Node) {
	size := side(elements)
	for k, e := range elements {
		i, j, value := k/size, k%size, r.graph.Const(1)
		if i != j || !correlation {
			value = cell(min(i, j), max(i, j))
		}
		if r.line == nil && (i > j || i == j && correlation) {
			e.value = value
		} else {
			r.determine(e, value)
		}
	}
}

// setMatrix takes each element from either side of the diagonal.
func (r *resolver) setMatrix(elements []*element, correlation bool) {
	size := side(elements)
	values := r.identity(size)
	for i := range size {
		for j := i; j < size; j++ {
			upper, lower := elements[i*size+j], elements[j*size+i]
			value, mirrored := r.settings.take(lower.name)
			switch {
			case i == j && correlation:
				if mirrored && math.Abs(value-1) > tolerance {
					panic(source.Errorf(r.span, "cannot set %s to %v: a correlation matrix has ones on its diagonal", upper.name, value))
				}
				continue
			case !mirrored || r.settings.has(upper.name):
				other := value
				value = r.takeTogether(upper, "The elements of a matrix are set together, on one side of the diagonal or on both.")
				if mirrored && math.Abs(value-other) > tolerance*math.Abs(value) {
					panic(source.Errorf(r.span, "%s and %s must be set to the same value", upper.name, lower.name))
				}
			}
			values.nodes[i*size+j], values.nodes[j*size+i] = r.graph.Const(value), r.graph.Const(value)
		}
	}
	r.cholesky(values, r.span)
	r.determineSymmetric(elements, correlation, values.cell)
}
