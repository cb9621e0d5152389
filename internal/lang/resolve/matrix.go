package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Matrix algebra is written out element by element. Its results are then formulas
// like any other, with their gradients, and fold to numbers where they can.

// cell returns an element of a matrix, counted from 0.
func (a array) cell(i, j int) *expr.Node { return a.nodes[i*a.shape[1]+j] }

// matrix returns the matrix whose elements are f(i, j), which it asks for row by row.
func (r *resolver) matrix(rows, columns int, f func(i, j int) *expr.Node) array {
	return r.tabulate([]int{rows, columns}, func(k int) *expr.Node { return f(k/columns, k%columns) })
}

// squareMatrix evaluates an expression that must be one, and also returns its size.
func (r *resolver) squareMatrix(e *syntax.Expr) (array, int) {
	a := r.evaluate(e)
	if len(a.shape) != 2 || a.shape[0] != a.shape[1] {
		panic(source.Errorf(e.Span, "this is %s, where a square matrix is needed", describe(a.shape)))
	}
	return a, a.shape[0]
}

func (r *resolver) identity(size int) array {
	return r.matrix(size, size, func(i, j int) *expr.Node {
		if i == j {
			return r.graph.Const(1)
		}
		return r.graph.Const(0)
	})
}

// inner returns the sum over k < size of the product of two factors.
func (r *resolver) inner(size int, factors func(k int) (a, b *expr.Node)) *expr.Node {
	r.spend(size)
	total := r.graph.Const(0)
	for k := range size {
		total = expr.Sum(total, expr.Product(factors(k)))
	}
	return total
}

// difference returns a - b, without a zero.
func difference(a, b *expr.Node) *expr.Node {
	if b.Is(0) {
		return a
	}
	return a.Sub(b)
}

// quotient returns a / b, or 0 if a is.
func quotient(a, b *expr.Node) *expr.Node {
	if a.Is(0) {
		return a
	}
	return a.Div(b)
}

// choose is a Select that keeps a value which both branches share, such as a structural zero.
func choose(condition, yes, no *expr.Node) *expr.Node {
	if yes == no {
		return yes
	}
	return condition.Select(yes, no)
}

// product returns a * b. Beside a matrix, a vector is a row on the left and a column on the right.
func (r *resolver) product(e *syntax.Expr, a, b array) array {
	vectors := len(a.shape) == 1 && len(b.shape) == 1
	switch {
	case vectors && a.row == b.row:
		panic(source.Errorf(e.Span, "* between two vectors is ambiguous").
			WithHint("Write a .* b for the product of each pair, dot_product(a, b) for their sum, or a * b' for a matrix."))
	case vectors && b.row:
		return r.matrix(len(a.nodes), len(b.nodes), func(i, j int) *expr.Node { return expr.Product(a.nodes[i], b.nodes[j]) })
	case len(a.shape) > 2 || len(b.shape) > 2 || a.shape[len(a.shape)-1] != b.shape[0]:
		panic(source.Errorf(e.Span, "cannot multiply %s by %s", describe(a.shape), describe(b.shape)))
	}
	result := r.times(a, b)
	result.row = a.row && !vectors
	return result
}

func (r *resolver) times(a, b array) array {
	size := b.shape[0]
	columns := len(b.nodes) / size
	return r.tabulate(slices.Concat(a.shape[:len(a.shape)-1], b.shape[1:]), func(k int) *expr.Node {
		return r.inner(size, func(j int) (_, _ *expr.Node) { return a.nodes[k/columns*size+j], b.nodes[j*columns+k%columns] })
	})
}

// transpose returns A'.
func (r *resolver) transpose(e *syntax.Expr) array {
	a := r.evaluate(e.Args[0])
	if len(a.shape) != 1 && len(a.shape) != 2 {
		panic(source.Errorf(e.Span, "this is %s, but only a matrix or a vector has a transpose", describe(a.shape)).
			WithHint("A derivative in time is written ode x[t] = ..."))
	}
	return r.transposed(a)
}

func (r *resolver) transposed(a array) array {
	if len(a.shape) < 2 {
		a.row = len(a.shape) == 1 && !a.row
		return a
	}
	return r.matrix(a.shape[1], a.shape[0], func(i, j int) *expr.Node { return a.cell(j, i) })
}

func (r *resolver) diagonalMatrix(e *syntax.Expr) array {
	v := r.vector(e.Args[0]).nodes
	return r.matrix(len(v), len(v), func(i, j int) *expr.Node {
		if i == j {
			return v[i]
		}
		return r.graph.Const(0)
	})
}

func (r *resolver) diagonal(e *syntax.Expr) array {
	a, size := r.squareMatrix(e.Args[0])
	return r.tabulate([]int{size}, func(k int) *expr.Node { return a.cell(k, k) })
}

// quadFormDiag is diag_matrix(v) * A * diag_matrix(v).
func (r *resolver) quadFormDiag(e *syntax.Expr) array {
	a, size := r.squareMatrix(e.Args[0])
	v := r.evaluate(e.Args[1])
	v.mustFit([]int{size}, e.Args[1].Span)
	return r.matrix(size, size, func(i, j int) *expr.Node {
		return expr.Product(a.cell(i, j), v.at(min(i, j)).Mul(v.at(max(i, j))))
	})
}

func (r *resolver) choleskyDecompose(e *syntax.Expr) array {
	a, _ := r.squareMatrix(e.Args[0])
	r.checkSymmetry(a, e.Args[0].Span)
	return r.cholesky(a, e.Args[0].Span)
}

// cholesky returns the lower triangular L for which L L' = a. It holds NaN if a is not positive definite.
func (r *resolver) cholesky(a array, span source.Span) array {
	size := a.shape[0]
	factor := r.identity(size)
	for i := range size {
		for j := range i + 1 {
			rest := difference(a.cell(i, j), r.inner(j, func(k int) (_, _ *expr.Node) { return factor.cell(i, k), factor.cell(j, k) }))
			switch {
			case j < i:
				factor.nodes[i*size+j] = quotient(rest, factor.cell(j, j))
			case rest.Op == expr.Const && !(rest.Value > 0):
				panic(source.Errorf(span, "this matrix must be positive definite"))
			default:
				factor.nodes[i*size+j] = rest.Sqrt()
			}
		}
	}
	return factor
}

// inverse is Gauss-Jordan elimination of [A, I]. Rows are exchanged at run time, so that each pivot is the largest in its column.
func (r *resolver) inverse(e *syntax.Expr) array {
	a, size := r.squareMatrix(e.Args[0])
	rows := slices.Collect(slices.Chunk(r.appended(e, a, r.identity(size), true).nodes, 2*size))
	for j, pivot := range rows {
		r.spend(4 * size * size)
		for _, row := range rows[j+1:] {
			if row[j].Is(0) {
				continue
			}
			larger := pivot[j].Abs().Less(row[j].Abs())
			for k := j; k < len(row); k++ {
				pivot[k], row[k] = choose(larger, row[k], pivot[k]), choose(larger, pivot[k], row[k])
			}
		}
		if pivot[j].Is(0) {
			panic(source.Errorf(e.Args[0].Span, "this matrix is singular, so it has no inverse"))
		}
		for k := j + 1; k < len(pivot); k++ {
			pivot[k] = quotient(pivot[k], pivot[j])
		}
		for i, row := range rows {
			for k := j + 1; k < len(row) && i != j; k++ {
				row[k] = eliminate(row[k], expr.Product(row[j], pivot[k]))
			}
		}
	}
	return r.matrix(size, size, func(i, j int) *expr.Node { return rows[i][size+j] })
}

// eliminate returns a - b, but 0 for constants that differ only by rounding.
func eliminate(a, b *expr.Node) *expr.Node {
	if a.Op == expr.Const && b.Op == expr.Const && math.Abs(a.Value-b.Value) <= 1e-14*math.Abs(a.Value) {
		return a.Const(0)
	}
	return difference(a, b)
}

// matrixExp is scaling and squaring, exp(A) = exp(A / 2^s)^(2^s), with a Taylor series (Moler and Van Loan, 2003).
// The least s that brings the norm to 1/4 is found at run time: the first term left out is then 2e-18.
func (r *resolver) matrixExp(e *syntax.Expr) array {
	const degree, mostSquarings, smallNorm = 12, 26, 0.25
	a, size := r.squareMatrix(e.Args[0])
	one, norm := r.graph.Const(1), r.graph.Const(0)
	for i := range size {
		norm = norm.Max(r.inner(size, func(j int) (_, _ *expr.Node) { return one, a.cell(i, j).Abs() }))
	}
	exceeds := func(squarings int) *expr.Node { return norm.Const(math.Ldexp(smallNorm, squarings)).Less(norm) }
	if exceeds(mostSquarings).Is(1) {
		panic(source.Errorf(e.Args[0].Span, "matrix_exp takes rows whose sizes add up to at most %.0f, but here it is %v",
			math.Ldexp(smallNorm, mostSquarings), norm.Value))
	}
	scale := one
	for s := range mostSquarings {
		scale = exceeds(s).Select(one.Const(math.Ldexp(1, -s-1)), scale)
	}
	scale = exceeds(mostSquarings).Select(one.Const(math.NaN()), scale)
	identity := r.identity(size)
	power := identity
	for k := degree; k >= 1; k-- {
		term, factor := r.times(a, power), scale.Times(1/float64(k))
		power = r.tabulate(a.shape, func(k int) *expr.Node { return expr.Sum(identity.nodes[k], expr.Product(term.nodes[k], factor)) })
	}
	for s := 0; s < mostSquarings && !exceeds(s).Is(0); s++ {
		squared := r.times(power, power)
		power = r.tabulate(a.shape, func(k int) *expr.Node { return choose(exceeds(s), squared.nodes[k], power.nodes[k]) })
	}
	return power
}
