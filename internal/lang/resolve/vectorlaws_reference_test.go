package resolve_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// The references here are the types of package dist. They use the joint formulas, not
// chains of conditionals, and their own tests hold them to gonum and to closed forms.

var nan = math.NaN()

// A vectorCase is a law that reads the parameters a[1] and a[2].
type vectorCase struct {
	text      string
	reference func(a []float64) dist.Vector
	value     []float64
}

var (
	atParameters = []float64{0.7, 2.5}
	vectorCases  = []vectorCase{
		{"multinomial(9, [a[1], a[2], 1] / (1 + sum(a)))", func(a []float64) dist.Vector {
			total := 1 + a[0] + a[1]
			return dist.Multinomial{Trials: 9, Probabilities: []float64{a[0] / total, a[1] / total, 1 / total}}
		}, []float64{2, 4, 3}},
		{"euler_multinomial(9, [a[1], 1, a[2]], 0.3)", func(a []float64) dist.Vector {
			return dist.EulerMultinomial{Trials: 9, Rates: []float64{a[0], 1, a[1]}, Time: 0.3}
		}, []float64{2, 0, 3}},
		{"dirichlet_multinomial(9, [a[1], 1, a[2]])", func(a []float64) dist.Vector {
			return dist.DirichletMultinomial{Trials: 9, Concentrations: []float64{a[0], 1, a[1]}}
		}, []float64{2, 4, 3}},
		{"dirichlet([a[1], 3, a[2]])", func(a []float64) dist.Vector {
			return dist.Dirichlet{Concentrations: []float64{a[0], 3, a[1]}}
		}, []float64{0.2, 0.7, 0.1}},
		{"multi_student_t(4 * a[2], [1, a[1], 3], [[4, 1, -1], [1, 3, a[1]], [-1, a[1], 2]])", func(a []float64) dist.Vector {
			return dist.MultiStudentT{DegreesOfFreedom: 4 * a[1], Location: []float64{1, a[0], 3}, Scale: []float64{4, 1, -1, 1, 3, a[0], -1, a[0], 2}}
		}, []float64{0.3, -2, 4.5}},
	}
	matrixCases = []vectorCase{
		{text: "lkj_corr(a[1])", reference: func(a []float64) dist.Vector { return dist.LKJCorr{Size: 3, Shape: a[0]} }},
		{text: "wishart(a[2], [[4, 1, -1], [1, 3, a[1]], [-1, a[1], 2]])", reference: func(a []float64) dist.Vector {
			return dist.Wishart{DegreesOfFreedom: a[1], Scale: []float64{4, 1, -1, 1, 3, a[0], -1, a[0], 2}}
		}},
		{text: "inv_wishart(3 * a[2], [[4, 1, -1], [1, 3, a[1]], [-1, a[1], 2]])", reference: func(a []float64) dist.Vector {
			return dist.InvWishart{DegreesOfFreedom: 3 * a[1], Scale: []float64{4, 1, -1, 1, 3, a[0], -1, a[0], 2}}
		}},
	}
)

const twoParameters = "param a[2] ~ exponential(1)\n"

// likelihood returns the log density of one row, in which NaN is missing, as a formula of the parameters.
func likelihood(m *ir.Model, y []float64) *expr.Node {
	total := m.Graph.Const(0)
	for k, o := range m.Observations {
		if !math.IsNaN(y[k]) {
			total = total.Add(o.Later.Law.LogDensity(m.Graph.Const(y[k])))
		}
	}
	return expr.SubstituteAll([]*expr.Node{total}, func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Data || leaf.Op == expr.Present {
			return leaf.Const(leafValues(y)(leaf))
		}
		return leaf
	})[0]
}

func parameterLeaves(m *ir.Model) (leaves []*expr.Node) {
	for k := range m.Parameters {
		leaves = append(leaves, m.Graph.Leaf(expr.Parameter, k, 0))
	}
	return leaves
}

func TestObservedVectors(t *testing.T) {
	for _, c := range vectorCases {
		m := mustLoad(t, twoParameters+"observe y[t] ~ "+c.text, nil)
		reference := func(a []float64) float64 { return c.reference(a).LogDensity(c.value) }
		wantClose(t, c.text, optimised(likelihood(m, c.value), atParameters), reference(atParameters))
		checkGradient(t, c.text, likelihood(m, c.value), parameterLeaves(m), atParameters, reference)
		if got := optimised(likelihood(m, c.value), []float64{-0.5, -0.1}); !math.IsNaN(got) {
			t.Errorf("%s gives %v for invalid arguments", c.text, got)
		}
	}
}

func TestPartlyMissingVectorsHaveTheirMarginals(t *testing.T) {
	student, _ := distmv.NewStudentsT([]float64{1, 0.7, 3}, mat.NewSymDense(3, []float64{4, 1, -1, 1, 3, 0.7, -1, 0.7, 2}), 10, nil)
	for _, c := range vectorCases {
		m, reference := mustLoad(t, twoParameters+"observe y[t] ~ "+c.text, nil), c.reference(atParameters)
		for _, kept := range [][]int{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}} {
			y, present := []float64{nan, nan, nan}, []float64{}
			for _, k := range kept {
				y[k], present = c.value[k], append(present, c.value[k])
			}
			var want float64
			switch law := reference.(type) {
			case dist.MultiStudentT:
				part, _ := student.MarginalStudentsT(kept, nil)
				want = part.LogProb(present)
			case dist.Dirichlet:
				want = law.LogDensity(c.value) // two shares tell the third
				if alpha := law.Concentrations[kept[0]]; len(kept) == 1 {
					want = distuv.Beta{Alpha: alpha, Beta: 6.2 - alpha}.LogProb(present[0])
				}
			default:
				want = math.Log(sumOverMissing(law, y))
			}
			wantClose(t, fmt.Sprint(c.text, y), optimised(likelihood(m, y), atParameters), want)
			modeltest.OK(t, m.NewChecker(func(int, int) string { return "cell" }).Next(y))
		}
	}
}

func sumOverMissing(law dist.Vector, y []float64) (total float64) {
	k := slices.IndexFunc(y, math.IsNaN)
	if k < 0 {
		return math.Exp(law.LogDensity(y))
	}
	for count := range 10 {
		total += sumOverMissing(law, slices.Replace(slices.Clone(y), k, k+1, float64(count)))
	}
	return total
}

func TestEdgesOfVectorLaws(t *testing.T) {
	never := math.Inf(-1)
	for _, c := range []struct {
		text string
		y    []float64
		want float64
	}{
		{"multinomial(3, [0, 1, 0] * a[1])", []float64{0, 3, 0}, 0},
		{"multinomial(3, [0, 1, 0] * a[1])", []float64{0, 2, 1}, never},
		{"multinomial(0, [0.5, 0.5] * a[1])", []float64{0, 0}, 0},
		{"multinomial(3 * a[1], [0.5, 0.5])", []float64{1, 1}, never},
		{"multinomial(2, softmax([0, -600] * a[1]))", []float64{1, 1}, math.Ln2 - 600},
		{"euler_multinomial(3, [0, 0] * a[1], 1)", []float64{0, 0}, 0},
		{"euler_multinomial(3, [1, 2], 0 * a[1])", []float64{0, 1}, never},
		{"euler_multinomial(1, [1e-30, 0] * a[1], 1)", []float64{1, 0}, math.Log(1e-30)},
		{"euler_multinomial(1, [300, 200] * a[1], 1)", []float64{0, 0}, -500},
		{"dirichlet_multinomial(3 * a[1], [1, 1])", []float64{1, 1}, never},
		{"dirichlet([1, 2] * a[1])", []float64{1, 1e-30}, math.Log(2e-30)},
		{"dirichlet([1, 2] * a[1])", []float64{0.5, 0.4}, never},
		{"categorical_logit([0, -900] * a[1])", []float64{2}, -900},
		{"ordered_logistic(900 * a[1], [0, 1])", []float64{1}, -900},
		{"ordered_logistic(-900 * a[1], [0, 1])", []float64{2}, -900 + math.Log(1-1/math.E)},
		{"ordered_logistic(a[1], [0, 1])", []float64{4}, never},
	} {
		m := mustLoad(t, twoParameters+"observe y[t] ~ "+c.text, nil)
		near.Check(t, fmt.Sprint(c.text, c.y), optimised(likelihood(m, c.y), []float64{1, 1}), c.want, 1e-12)
	}
}

func TestImpossibleVectorsAreRefusedBeforeTheRun(t *testing.T) {
	for text, want := range map[string]string{
		"multinomial(9, a / sum(a))":  "under multinomial it must be at least 5",
		"dirichlet_multinomial(5, a)": "under dirichlet_multinomial it must be at most 1",
		"euler_multinomial(5, a, 1)":  "under euler_multinomial it must be at most 1",
		"dirichlet(a)":                "under dirichlet it must be at most 1",
	} {
		m := mustLoad(t, twoParameters+"observe y[t] ~ "+text, nil)
		wantError(t, m.NewChecker(func(int, int) string { return "cell" }).Next([]float64{4, 2}), want)
	}
}

// jointPrior returns the sum of the log priors from parameter first on.
func jointPrior(m *ir.Model, first int) *expr.Node {
	total := m.Graph.Const(0)
	for k, leaf := range parameterLeaves(m)[first:] {
		total = total.Add(m.Parameters[first+k].Prior.Law.LogDensity(leaf))
	}
	return total
}

// The density of the hidden parameters is that of the matrix, times the Jacobian from them to its upper triangle.
func TestMatrixPriors(t *testing.T) {
	for _, c := range matrixCases {
		m := mustLoad(t, twoParameters+"param M[3, 3] ~ "+c.text+"\nwhole = M + a[1]", nil)
		hidden := len(m.Parameters) - 2
		at := slices.Concat(atParameters, []float64{0.8, 0.3, 0.55, 0.6, 0.2, 0.9}[:hidden])
		reference := func(at []float64) float64 {
			var matrix []float64
			for _, element := range m.Derived[hidden:] {
				matrix = append(matrix, expr.Eval(element.Value, leafValues(at))-at[0])
			}
			jacobian := mat.NewDense(hidden, hidden, nil)
			for i, shown := range m.Derived[:hidden] {
				for j, derivative := range expr.Gradient(shown.Value, parameterLeaves(m)[2:]) {
					jacobian.Set(i, j, expr.Eval(derivative, leafValues(at)))
				}
			}
			return c.reference(at).LogDensity(matrix) + math.Log(math.Abs(mat.Det(jacobian)))
		}
		wantClose(t, c.text, optimised(jointPrior(m, 2), at), reference(at))
		checkGradient(t, c.text, jointPrior(m, 2), parameterLeaves(m), at, reference)

		shown := map[string]float64{"a[1]": at[0], "a[2]": at[1]}
		for _, derived := range m.Derived {
			shown[derived.Name] = expr.Eval(derived.Value, leafValues(at))
		}
		for k, got := range compiled(t, m, 1).ParametersFrom(1)(func(name string, _ int) float64 { return shown[name] }) {
			wantClose(t, m.Parameters[k].Name+" from the results", got, at[k])
		}
	}
}

func compiled(t *testing.T, m *ir.Model, steps int) *compile.Model {
	t.Helper()
	data := &ir.Data{Steps: steps}
	for range m.Columns {
		data.Columns = append(data.Columns, make([]float64, steps))
	}
	model, err := compile.New(m, data, compile.Options{Proposal: compile.Bootstrap})
	modeltest.OK(t, err)
	return model
}

// simulated returns a column for each element of y, which is a state or is observed.
func simulated(t *testing.T, text string, draws int) (columns [][]float64) {
	m := mustLoad(t, twoParameters+text, map[string]float64{"a[1]": atParameters[0], "a[2]": atParameters[1]})
	batch, path := compiled(t, m, draws).Batch(1), ssm.NewStates[float64](len(m.States), draws)
	modeltest.OK(t, batch.(ssm.Simulator[float64]).Simulate(path, random.New(1)))
	for _, o := range m.Observations {
		columns = append(columns, batch.(compile.Simulated).Data(o.Column))
	}
	measurer := batch.(ssm.Measurer[float64])
	for k, column := range measurer.MeasurePath(path) {
		if measurer.Names()[k][:2] == "y[" {
			columns = append(columns, column[:draws])
		}
	}
	return columns
}

// The draws have the bounded moments of the reference's: E sin(y_i - y_j / 2).
func TestVectorDraws(t *testing.T) {
	checks, draws := modeltest.NewChecks(t), modeltest.Draws(8000)
	compare := func(text string, c vectorCase) {
		columns, rng := simulated(t, text, draws), random.New(2)
		wanted := make([][]float64, draws)
		for n := range wanted {
			wanted[n] = make([]float64, len(columns))
			c.reference(atParameters).Draw(wanted[n], rng)
		}
		for i := range columns {
			for j := range i + 1 {
				gaps := make([]float64, draws)
				for n := range gaps {
					gaps[n] = math.Sin(columns[i][n]-columns[j][n]/2) - math.Sin(wanted[n][i]-wanted[n][j]/2)
				}
				if slices.Max(gaps) != 0 { // as it is on a correlation matrix's diagonal
					checks.Mean(fmt.Sprint(text, i, j), gaps, 0)
				}
			}
		}
	}
	for _, c := range vectorCases {
		compare("observe y[t] ~ "+c.text, c)
		compare("y[t] ~ "+c.text, c)
	}
	for _, c := range matrixCases {
		compare("M[t, 1:3, 1:3] ~ "+c.text+"\ny[t] = append_row(append_row(M[t, 1], M[t, 2]), M[t, 3]) + 0 * M[t, 1, 2]", c)
	}
}

func TestOrderedVectors(t *testing.T) {
	m := mustLoad(t, twoParameters+"param c[3] ~ ordered(normal(a[1], a[2]) T[0, ])", nil)
	reference := func(at []float64) float64 {
		each := distuv.Normal{Mu: at[0], Sigma: at[1]}
		return math.Log(6) + each.LogProb(at[2]) + each.LogProb(at[3]) + each.LogProb(at[4]) - 3*math.Log(each.Survival(0))
	}
	at := slices.Concat(atParameters, []float64{0.1, 0.5, 3})
	wantClose(t, "log density", optimised(jointPrior(m, 2), at), reference(at))
	checkGradient(t, "ordered", jointPrior(m, 2), parameterLeaves(m), at, reference)
	wantClose(t, "out of order", optimised(jointPrior(m, 2), []float64{1, 1, 2, 1, 3}), math.Inf(-1))

	// Element k of n sorted values has F(x) ~ beta(k, n + 1 - k).
	prior := compiled(t, mustLoad(t, "param c[3] ~ ordered(normal(1, 2))", nil), 1).Prior(1)
	checks, rng, free, values := modeltest.NewChecks(t), random.New(3), make([]float64, 3), make([]float64, 3)
	var scores [3][]float64
	for range modeltest.Draws(4000) {
		prior.Draw(free, rng)
		prior.Constrain(values, []float64{0}, free)
		for k, value := range values {
			rank := distuv.Beta{Alpha: float64(k + 1), Beta: float64(3 - k)}.CDF(distuv.Normal{Mu: 1, Sigma: 2}.CDF(value))
			scores[k] = append(scores[k], distuv.UnitNormal.Quantile(rank))
		}
	}
	for k := range scores {
		checks.Normal(fmt.Sprint("element ", k+1), scores[k], 0, 1)
	}
}

func TestRandomSharesKeepATransitionDensity(t *testing.T) {
	m := mustLoad(t, "p[1] = [0.2, 0.3, 0.5]\np[t] ~ dirichlet(50 * p[t-1])\nobserve y[t] ~ multinomial(9, p[t])", nil)
	checkPromises(t, m)
	if len(m.States) != 2 || m.States[1].Name != "p.share[2]" || m.States[1].Later.Law == nil || len(m.Intermediates) != 3 {
		t.Error(printModel(m))
	}
}

func TestCovariancesMayChangeWithTime(t *testing.T) {
	for _, text := range []string{
		"S[1] = [[1, 0], [0, 1]]\nS[t] ~ wishart(9, S[t-1] / 9)",
		"x[t] ~ normal(0, 1)\nS[t] = [[1, tanh(x[t])], [tanh(x[t]), 1]]",
		"A = [[0.8, 0.1], [0, 0.7]]\nS[1] = [[1, 0], [0, 1]]\nS[t] = A * S[t-1] * A' + y[t-1] * y[t-1]' / 10",
	} {
		checkPromises(t, mustLoad(t, text+"\nobserve y[t, 1:2] ~ multi_normal(0, S[t])", nil))
	}
}
