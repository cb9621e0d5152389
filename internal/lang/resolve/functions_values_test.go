package resolve_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

// formulas returns the elements of an expression of the parameter a, which has the given sizes, and the leaves of a.
func formulas(t *testing.T, sizes, text string) (values, leaves []*expr.Node) {
	t.Helper()
	m := mustLoad(t, "param a["+sizes+"] ~ normal(0, 1)\nv = a[1"+map[bool]string{true: ", 1"}[len(sizes) > 1]+"] * 0 + "+text, nil)
	for k := range m.Parameters {
		leaves = append(leaves, m.Graph.Leaf(expr.Parameter, k, 0))
	}
	for _, derived := range m.Derived {
		values = append(values, derived.Value.Args[1])
	}
	return values, leaves
}

// optimised evaluates n as a compiled model would have rewritten it.
func optimised(n *expr.Node, at []float64) float64 {
	return expr.Eval(expr.Optimize([]*expr.Node{n}, func(*expr.Node) int { return 1 })[0], leafValues(at))
}

// checkGradient compares the derivatives of n with central differences of a reference.
func checkGradient(t *testing.T, name string, n *expr.Node, leaves []*expr.Node, at []float64, reference func([]float64) float64) {
	t.Helper()
	want := fd.Gradient(nil, reference, at, &fd.Settings{Formula: fd.Central})
	for k, derivative := range expr.Gradient(n, leaves) {
		if got := optimised(derivative, at); !near.Relative(got, want[k], 1e-6) {
			t.Errorf("%s at %v: derivative %d is %v, want %v", name, at, k, got, want[k])
		}
	}
}

func TestFunctionsOfNumbers(t *testing.T) {
	inf := math.Inf(1)
	type pairs = [][2]float64
	of := func(f func(float64) float64) func(x, _ float64) float64 {
		return func(x, _ float64) float64 { return f(x) }
	}
	phi := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for _, c := range []struct {
		text      string
		reference func(x, y float64) float64
		// The derivatives are checked at the smooth points, and the value also at the edges.
		smooth, edges pairs
	}{
		{"Phi(a[1])", of(phi), pairs{{0}, {-1.3}, {2}}, pairs{{-37}, {9}, {-inf}, {inf}}},
		{"inv_Phi(a[1])", of(distuv.UnitNormal.Quantile), pairs{{0.03}, {0.45}, {0.8}}, pairs{{1e-300}, {1 - 1e-15}, {0}, {1}}},
		{"erf(a[1])", of(math.Erf), pairs{{0}, {0.499}, {-0.5}, {2}}, pairs{{1e-200}, {-7}, {inf}}},
		{"erfc(a[1])", of(math.Erfc), pairs{{0}, {-1}, {2}}, pairs{{26}, {-inf}}},
		{"round(a[1])", of(math.Round), pairs{{1.2}}, pairs{{2.5}, {-2.5}, {0.49999999999999994}, {1<<52 + 1}, {1<<52 - 0.5}, {-inf}}},
		{"ceil(a[1])", of(math.Ceil), pairs{{1.2}, {-1.2}}, pairs{{3}}},
		{"square(a[1]) + inv(a[2])", func(x, y float64) float64 { return x*x + 1/y }, pairs{{-3, 4}}, nil},
		{"log1m(a[1])", of(func(x float64) float64 { return math.Log1p(-x) }), pairs{{0.3}}, pairs{{1e-30}, {1}}},
		{"log10(a[1])", of(math.Log10), pairs{{0.3}}, pairs{{1e300}, {0}}},
		{"log1p_exp(a[1])", of(func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }),
			pairs{{0}, {-2}, {3}}, pairs{{-700}, {900}, {-inf}}},
		{"log_sum_exp(a[1], a[2])", func(x, y float64) float64 { return floats.LogSumExp([]float64{x, y}) },
			pairs{{1, 1}, {-1, 2}, {2, -1}}, pairs{{900, 901}, {-900, -inf}, {-inf, -inf}, {inf, inf}}},
		{"log_sum_exp([a[1], a[2], a[1]])", func(x, y float64) float64 { return floats.LogSumExp([]float64{x, y, x}) }, pairs{{1, 1}}, nil},
		{"log_mix(a[1], a[2], 1)", func(p, y float64) float64 { return math.Log(p*math.Exp(y) + (1-p)*math.E) },
			pairs{{0.5, 1}, {0.2, -3}}, pairs{{0, 3}, {1, 3}}},
		{"lbeta(a[1], a[2])", mathext.Lbeta, pairs{{2, 2}, {0.3, 7}, {7, 0.3}}, nil},
		{"lbeta(a[1], 2)", of(func(x float64) float64 { return -math.Log(x * (x + 1)) }), nil, pairs{{1e15}}},
		{"lchoose(a[1], a[2])", func(n, k float64) float64 { return -math.Log(n+1) - mathext.Lbeta(n-k+1, k+1) }, pairs{{6, 3}, {9.5, 8}}, nil},
		{"lchoose(a[1], a[1] - 2)", of(func(n float64) float64 { return math.Log(n * (n - 1) / 2) }), nil, pairs{{1e15}, {1}}},
		{"tan(a[1])", of(math.Tan), pairs{{1.2}, {-4}}, pairs{{1e-200}}},
		{"atan(a[1])", of(math.Atan), pairs{{0}, {1}, {-0.7}, {30}}, pairs{{1e-200}, {-1e200}, {inf}}},
		{"atan2(a[1], a[2])", math.Atan2, pairs{{1, 2}, {2, -1}, {1, -2}, {-1, -1}, {-3, 0}, {0, 2}}, pairs{{0, 0}, {0, -1}, {1e-300, 1e-301}}},
		{"softmax(a)[1]", func(x, y float64) float64 { return 1 / (1 + math.Exp(y-x)) }, pairs{{1, 1}, {0, 2}}, pairs{{900, 1500}}},
		{"mean(a) * prod(a) + prod(k in 1:2, a[k] + k)", func(x, y float64) float64 { return (x+y)/2*x*y + (x+1)*(y+2) }, pairs{{3, 5}}, nil},
	} {
		values, leaves := formulas(t, "2", "("+c.text+")")
		for _, at := range append(c.smooth, c.edges...) {
			want := c.reference(at[0], at[1])
			near.Check(t, fmt.Sprint(c.text, " at ", at), optimised(values[0], at[:]), want, 1e-12*math.Abs(want))
		}
		for _, at := range c.smooth {
			checkGradient(t, c.text, values[0], leaves, at[:], func(x []float64) float64 { return c.reference(x[0], x[1]) })
		}
	}
}

func TestFunctionsOfMatrices(t *testing.T) {
	// The first needs an exchange of rows, and the second many squarings.
	points := [][]float64{{0, 2, -1, 1, 0.3, 4, -3, 1, 1}, {-300, 290, 10, 0.1, -0.3, 0.2, 2, 0, -2.5}, {0.01, 0, 0, 0.02, 0.03, 0, 0, 0.1, 0.1}}
	for text, reference := range map[string]func(result, a *mat.Dense){
		"inverse(a)":                      func(result, a *mat.Dense) { _ = result.Inverse(a) },
		"matrix_exp(a)":                   func(result, a *mat.Dense) { result.Exp(a) },
		"quad_form_diag(a', diagonal(a))": func(result, a *mat.Dense) { result.Product(a.DiagView(), a.T(), a.DiagView()) },
		"cholesky_decompose(a * a')": func(result, a *mat.Dense) {
			var square mat.SymDense
			var factors mat.Cholesky
			square.SymOuterK(1, a)
			factors.Factorize(&square)
			result.CloneFrom(factors.RawU().T())
		},
	} {
		values, leaves := formulas(t, "3, 3", text)
		element := func(k int, at []float64) float64 {
			var result mat.Dense
			reference(&result, mat.NewDense(3, 3, at))
			return result.At(k/3, k%3)
		}
		for _, at := range points {
			for k, value := range values {
				if got := expr.Eval(value, leafValues(at)); !near.Relative(got, element(k, at), 1e-11) {
					t.Errorf("%s at %v: element %d is %v, want %v", text, at, k, got, element(k, at))
				}
			}
		}
		checkGradient(t, text, values[7], leaves, points[0], func(at []float64) float64 { return element(7, at) })
	}
}

func TestShapesOfArrays(t *testing.T) {
	for text, want := range map[string]string{
		"append_row(1, [2, 3])":                  "[1, 2, 3]",
		"append_row([1, 2]', [3, 4]')":           "[[1, 2], [3, 4]]",
		"append_row([[1, 2]], [3, 4])":           "[[1, 2], [3, 4]]",
		"append_col([1, 2], [3, 4])":             "[[1, 3], [2, 4]]",
		"append_col([[1, 2], [3, 4]], [5, 6])":   "[[1, 2, 5], [3, 4, 6]]",
		"append_col([1, 2]', [3]')":              "[1, 2, 3]",
		"rep_matrix(7, 1, 2)":                    "[[7, 7]]",
		"rep_matrix([1, 2], 3)":                  "[[1, 1, 1], [2, 2, 2]]",
		"rep_matrix([1, 2]', 1)":                 "[[1, 2]]",
		"cumulative_sum([1, 2, 4])":              "[1, 3, 7]",
		"[[1, 2, 3], [4, 5, 6]]'":                "[[1, 4], [2, 5], [3, 6]]",
		"[1, 2] * (2 * [3, 4, 5]')":              "[[6, 8, 10], [12, 16, 20]]",
		"[1, 2]' * [[1, 2], [3, 4]] * [1, -1]":   "-3",
		"matrix_exp([[0, 3], [0, 0]])":           "[[1, 3], [0, 1]]",
		"inverse(diag_matrix([2^-80, 4]))[1, 1]": "2^80",
	} {
		if got, want := printModel(mustLoad(t, "v = "+text, nil)), printModel(mustLoad(t, "v = "+want, nil)); got != want {
			t.Errorf("%s gave\n%swant\n%s", text, got, want)
		}
	}
}
