package resolve_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

// logDensity evaluates a law at x, where leaf k has the value values[k].
func logDensity(law *ir.Law, x float64, values []float64) float64 {
	return expr.Eval(law.LogDensity(law.Args[0].Const(x)), leafValues(values))
}

func leafValues(values []float64) func(*expr.Node) float64 {
	return func(n *expr.Node) float64 {
		switch {
		case n.Op != expr.Present:
			return values[n.Index]
		case math.IsNaN(values[n.Index]):
			return 0
		}
		return 1
	}
}

func wantClose(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !near.Within(got, want, 1e-12) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// The zero fills in as the elements are conditioned on each other.
const fourNormals = ` ~ multi_normal([1, 2, 3, 4], [[4, 1, -1, 0.5], [1, 3, 0, 1], [-1, 0, 2, 0.3], [0.5, 1, 0.3, 5]])`

// marginal returns the log density under fourNormals of the elements of x that are not NaN.
func marginal(x []float64) float64 {
	joint, _ := distmv.NewNormal([]float64{1, 2, 3, 4}, mat.NewSymDense(4, []float64{4, 1, -1, 0.5, 1, 3, 0, 1, -1, 0, 2, 0.3, 0.5, 1, 0.3, 5}), nil)
	var kept []int
	var values []float64
	for k, value := range x {
		if !math.IsNaN(value) {
			kept, values = append(kept, k), append(values, value)
		}
	}
	part, _ := joint.MarginalNormal(kept, nil)
	return part.LogProb(values)
}

func TestMultiNormalObservationsDropOnlyWhatIsMissing(t *testing.T) {
	m := mustLoad(t, "observe y[t]"+fourNormals, nil)
	for missing := range 15 {
		y, total := []float64{0.3, -1, 4.5, 2}, 0.0
		for k := range y {
			if missing>>k&1 == 1 {
				y[k] = math.NaN()
			}
		}
		for k, o := range m.Observations {
			if !math.IsNaN(y[k]) {
				total += logDensity(o.Later.Law, y[k], y)
			}
		}
		wantClose(t, "log density", total, marginal(y))
		if err := m.NewChecker(func(int, int) string { return "cell" }).Next(y); err != nil {
			t.Errorf("%v: %v", y, err)
		}
	}
}

func priorDensity(m *ir.Model, values []float64) float64 {
	total := 0.0
	for k, p := range m.Parameters {
		total += logDensity(p.Prior.Law, values[k], values)
	}
	return total
}

func TestMultiNormalStatesAndParameters(t *testing.T) {
	x, total, nan := []float64{0.3, -1, 4.5, 2}, 0.0, math.NaN()
	for k, v := range mustLoad(t, "x[t]"+fourNormals, nil).States {
		total += logDensity(v.Later.Law, x[k], x)
	}
	wantClose(t, "states", total, marginal(x))
	wantClose(t, "parameters", priorDensity(mustLoad(t, "param b"+fourNormals, nil), x), marginal(x))
	given := mustLoad(t, "param b"+fourNormals, map[string]float64{"b[3]": x[2]})
	wantClose(t, "given b[3]", priorDensity(given, []float64{x[0], x[1], x[3]}), marginal(x)-marginal([]float64{nan, nan, x[2], nan}))
}

func TestCovarianceMayBeWrittenTwoWays(t *testing.T) {
	m := mustLoad(t, "param v[3] ~ uniform(0, 1)\nx[t] ~ multi_normal(0, [[v[1]^2, v[3] * v[1] * v[2]], [v[2] * v[1] * v[3], v[2]^2]])", nil)
	wantClose(t, "conditional sd", expr.Eval(m.States[1].Later.Law.Args[1], leafValues([]float64{0.3, 0.5, 0.6})), 0.4)
}

func TestDirichletRows(t *testing.T) {
	m := mustLoad(t, "param P ~ dirichlet([[2, 3, 0.5], [1, 4, 7]])", nil)
	shares := []float64{0.2, 0.7, 0.4, 0.1}
	if len(m.Parameters) != 4 || !m.Parameters[3].Hidden || len(m.Derived) != 6 || m.Derived[5].Name != "P[2,3]" {
		t.Fatal(printModel(m))
	}
	want := 0.0
	for row, alpha := range [][]float64{{2, 3, 0.5}, {1, 4, 7}} {
		p := make([]float64, 3)
		for k := range p {
			p[k] = expr.Eval(m.Derived[3*row+k].Value, leafValues(shares))
		}
		wantClose(t, "total", p[0]+p[1]+p[2], 1)
		// The Jacobian of (p1, p2) = (v1, (1 - v1) v2) is 1 - v1.
		want += distmv.NewDirichlet(alpha, nil).LogProb(p) + math.Log1p(-shares[2*row])
	}
	wantClose(t, "log density", priorDensity(m, shares), want)
}
