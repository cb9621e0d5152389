package dist_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/random"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

var inf = math.Inf(1)

// A law is one distribution, both as a value of package dist and as the
// formulas of its family.
type law struct {
	dist.Law
	name   string
	family *family.Family
	args   []float64
}

func newLaw(name string, args ...float64) law {
	if build := combined[name]; build != nil {
		return law{build(args), name, dist.FamilyOf(build(args)), args}
	}
	base, truncated := strings.CutSuffix(name, " T")
	f := family.Lookup(base)
	if truncated {
		f = f.Truncated
	}
	switch name {
	case "categorical":
		return law{dist.Categorical{Probabilities: args}, name, f, args}
	case "categorical_logit":
		return law{dist.CategoricalLogit{LogOdds: args}, name, f, args}
	case "ordered_logistic":
		return law{dist.OrderedLogistic{Predictor: args[0], CutPoints: args[1:]}, name, f, args}
	}
	value := reflect.New(reflect.TypeOf(goTypes[name])).Elem()
	for k, arg := range args {
		value.Field(k).SetFloat(arg)
	}
	return law{value.Interface().(dist.Law), name, f, args}
}

func (l law) String() string { return fmt.Sprint(l.name, l.args) }

// with returns l with another value for argument k.
func (l law) with(k int, value float64) law {
	return newLaw(l.name, slices.Replace(slices.Clone(l.args), k, k+1, value)...)
}

// formula builds an expression of one value and the arguments, all as leaves so
// that nothing folds, and evaluates it.
func (l law) formula(build func(*expr.Node, []*expr.Node) *expr.Node, x float64) float64 {
	leaves, values := l.leaves(x)
	return expr.Eval(build(leaves[0], leaves[1:]), func(leaf *expr.Node) float64 { return values[leaf.Index] })
}

// optimized is the log density as compiled for an observation x whose arguments
// vary with the particle.
func (l law) optimized(x float64) float64 {
	return l.formula(func(x *expr.Node, args []*expr.Node) *expr.Node {
		levels := func(leaf *expr.Node) int { return 1 + min(leaf.Index, 1) }
		return expr.Optimize([]*expr.Node{l.family.LogDensity(x, args)}, levels)[0]
	}, x)
}

// A sampler is one of the ways in which a law is drawn.
type sampler struct {
	name string
	draw func(rng *random.Stream, n int) []float64
	// lanes is that of the stream that it takes.
	lanes int
}

func (l law) samplers() []sampler {
	inGo := func(rng *random.Stream, n int) []float64 {
		values := make([]float64, n)
		for k := range values {
			values[k] = l.Draw(rng)
		}
		return values
	}
	constant := func(leaf *expr.Node) *expr.Node { return leaf.Const(l.args[leaf.Index-1]) }
	varying := func(leaf *expr.Node) *expr.Node { return leaf }
	return []sampler{{"in Go", inGo, 1}, {"with constants", l.compiled(constant), 1}, {"in lanes", l.compiled(varying), 8}}
}

// compiled draws as a model does, on the vector kernels.
func (l law) compiled(argument func(leaf *expr.Node) *expr.Node) func(rng *random.Stream, n int) []float64 {
	return func(rng *random.Stream, n int) []float64 {
		leaves, values := l.leaves(0)
		var columns [][]float64
		for _, value := range values {
			columns = append(columns, slices.Repeat([]float64{value}, n))
		}
		noise := func(draw func(int) []float64) func() *expr.Node {
			return func() *expr.Node {
				columns = append(columns, slices.Clone(draw(n)))
				return leaves[0].Graph().Leaf(expr.Input, len(columns)-1, 0)
			}
		}
		standard := family.Noise{Normal: noise(rng.Normals), Uniform: noise(rng.Uniforms)}
		draw := l.family.Draw(standard, expr.SubstituteAll(leaves[1:], argument))
		draw = expr.Optimize([]*expr.Node{draw}, func(leaf *expr.Node) int { return 1 + min(leaf.Index/len(leaves), 1) })[0]
		machine := vm.Compile([]vm.Output{{Node: draw}}, func(n *expr.Node) (vm.Place, bool) {
			return vm.Place{Base: n.Index}, n.Op == expr.Input
		}).Machine(rng.Lanes())
		for base, column := range columns {
			machine.Bind(base, column)
		}
		machine.Random = rng
		machine.Run(n)
		return columns[0]
	}
}

func (s sampler) sample(seed uint64, n int) []float64 {
	return s.draw(random.NewLanes(s.lanes, random.Key{Seed: seed, Purpose: 1}), n)
}

func (l law) leaves(x float64) (leaves []*expr.Node, values []float64) {
	graph, values := new(expr.Graph), append([]float64{x}, l.args...)
	for k := range values {
		leaves = append(leaves, graph.Leaf(expr.Input, k, 0))
	}
	return leaves, values
}

func (l law) support() (lower, upper float64) {
	end := func(k int, open float64) float64 {
		return l.formula(func(x *expr.Node, args []*expr.Node) *expr.Node {
			lower, upper := l.family.Support(args)
			if end := [...]*expr.Node{lower, upper}[k]; end != nil {
				return end
			}
			return x
		}, open)
	}
	return end(0, -inf), end(1, inf)
}

// A testCase has an independent log density as its oracle; where there is none,
// integrating to one stands in for it.
type testCase struct {
	law    law
	oracle func(x float64) float64
}

// cases reach every regime of every algorithm.
var cases = []testCase{
	{newLaw("normal", 1, 2), distuv.Normal{Mu: 1, Sigma: 2}.LogProb},
	{newLaw("lognormal", 1, 0.5), distuv.LogNormal{Mu: 1, Sigma: 0.5}.LogProb},
	{newLaw("student_t", 5, 1, 2), distuv.StudentsT{Nu: 5, Mu: 1, Sigma: 2}.LogProb},
	{newLaw("student_t", 0.7, 1, 2), distuv.StudentsT{Nu: 0.7, Mu: 1, Sigma: 2}.LogProb},
	{newLaw("student_t", 1e15, 1, 2), distuv.Normal{Mu: 1, Sigma: 2}.LogProb},
	{newLaw("cauchy", 1, 2), distuv.StudentsT{Nu: 1, Mu: 1, Sigma: 2}.LogProb},
	{newLaw("double_exponential", 1, 2), distuv.Laplace{Mu: 1, Scale: 2}.LogProb},
	{newLaw("logistic", 1, 2), func(x float64) float64 { return -math.Log(8) - 2*math.Log(math.Cosh((x-1)/4)) }},
	{newLaw("uniform", -1, 3), distuv.Uniform{Min: -1, Max: 3}.LogProb},
	{newLaw("exponential", 3), distuv.Exponential{Rate: 3}.LogProb},
	{newLaw("gamma", 0.2, 3), distuv.Gamma{Alpha: 0.2, Beta: 3}.LogProb},
	{newLaw("gamma", 1, 3), distuv.Exponential{Rate: 3}.LogProb},
	{newLaw("gamma", 4.5, 3), distuv.Gamma{Alpha: 4.5, Beta: 3}.LogProb},
	{newLaw("gamma", 1e5, 3), distuv.Gamma{Alpha: 1e5, Beta: 3}.LogProb},
	{newLaw("inv_gamma", 0.5, 3), distuv.InverseGamma{Alpha: 0.5, Beta: 3}.LogProb},
	{newLaw("inv_gamma", 4, 3), distuv.InverseGamma{Alpha: 4, Beta: 3}.LogProb},
	{newLaw("beta", 20, 1.5), distuv.Beta{Alpha: 20, Beta: 1.5}.LogProb},
	{newLaw("beta", 0.3, 0.8), distuv.Beta{Alpha: 0.3, Beta: 0.8}.LogProb},
	{newLaw("beta", 0.5, 3e4), distuv.Beta{Alpha: 0.5, Beta: 3e4}.LogProb},
	{newLaw("weibull", 0.5, 3), distuv.Weibull{K: 0.5, Lambda: 3}.LogProb},
	{newLaw("weibull", 4, 3), distuv.Weibull{K: 4, Lambda: 3}.LogProb},
	{newLaw("half_normal", 2), cut(distuv.Normal{Sigma: 2}, 0, inf)},
	{newLaw("half_cauchy", 2), cut(distuv.StudentsT{Nu: 1, Sigma: 2}, 0, inf)},

	{newLaw("normal T", 1, 2, 0, inf), cut(distuv.Normal{Mu: 1, Sigma: 2}, 0, inf)},
	{newLaw("normal T", 1, 2, 0, 3.5), cut(distuv.Normal{Mu: 1, Sigma: 2}, 0, 3.5)},
	{newLaw("normal T", 1, 2, 2, 9), cut(distuv.Normal{Mu: 1, Sigma: 2}, 2, 9)},
	{newLaw("normal T", 1, 2, -inf, -4), cut(distuv.Normal{Mu: 1, Sigma: 2}, -inf, -4)},
	{newLaw("normal T", 0, 1e12, 1, 3), distuv.Uniform{Min: 1, Max: 3}.LogProb},
	{newLaw("normal T", 0, 1, 29.99, 30.02), nil},
	{newLaw("normal T", 0, 1, -inf, -500), nil},
	{newLaw("lognormal T", 1, 2, -inf, 5), cut(distuv.LogNormal{Mu: 1, Sigma: 2}, 0, 5)},
	{newLaw("lognormal T", 0, 0.1, 100, inf), nil},
	{newLaw("cauchy T", 1, 2, -3, inf), cut(distuv.StudentsT{Nu: 1, Mu: 1, Sigma: 2}, -3, inf)},
	{newLaw("cauchy T", 1, 2, 2, 4), cut(distuv.StudentsT{Nu: 1, Mu: 1, Sigma: 2}, 2, 4)},
	{newLaw("cauchy T", 0, 1, 1e20, inf), distuv.Pareto{Xm: 1e20, Alpha: 1}.LogProb},
	{newLaw("student_t T", 3, 0, 2.5, 0, inf), cut(distuv.StudentsT{Nu: 3, Sigma: 2.5}, 0, inf)},
	{newLaw("student_t T", 4, 1, 2, -9, 2), cut(distuv.StudentsT{Nu: 4, Mu: 1, Sigma: 2}, -9, 2)},
	{newLaw("student_t T", 30, 0, 1, 2.9, 3.1), cut(distuv.StudentsT{Nu: 30, Sigma: 1}, 2.9, 3.1)},
	{newLaw("student_t T", 0.2, 0, 1, 0.3, inf), cut(distuv.StudentsT{Nu: 0.2, Sigma: 1}, 0.3, inf)},
	{newLaw("student_t T", 1e-3, 0, 1, -5, 50), cut(distuv.StudentsT{Nu: 1e-3, Sigma: 1}, -5, 50)},
	{newLaw("student_t T", 1e14, 0, 1, 3, inf), cut(distuv.UnitNormal, 3, inf)},
	{newLaw("student_t T", 5, 0, 1, 1e12, inf), distuv.Pareto{Xm: 1e12, Alpha: 5}.LogProb},
	{newLaw("student_t T", 2000, 0, 1, -inf, -100), nil},

	{newLaw("bernoulli", 0.3), distuv.Bernoulli{P: 0.3}.LogProb},
	{newLaw("bernoulli_logit", math.Log(3)), distuv.Bernoulli{P: 0.75}.LogProb},
	{newLaw("categorical", 0.2, 0, 0.5, 0.3, 0), func(x float64) float64 { return math.Log([]float64{0.2, 0, 0.5, 0.3}[int(x)-1]) }},
	{newLaw("binomial", 5, 0.1), distuv.Binomial{N: 5, P: 0.1}.LogProb},
	{newLaw("binomial", 19, 0.5), distuv.Binomial{N: 19, P: 0.5}.LogProb},
	{newLaw("binomial", 700, 0.02), distuv.Binomial{N: 700, P: 0.02}.LogProb},
	{newLaw("binomial", 100, 0.6), distuv.Binomial{N: 100, P: 0.6}.LogProb},
	{newLaw("binomial", 1100, 0.07), distuv.Binomial{N: 1100, P: 0.07}.LogProb},
	{newLaw("binomial", 5e4, 0.3), distuv.Binomial{N: 5e4, P: 0.3}.LogProb},
	{newLaw("binomial", 1e9, 1e-5), nil},
	{newLaw("binomial", 1e15, 3e-15), distuv.Poisson{Lambda: 3}.LogProb},
	{newLaw("binomial", 1e15, 5e-14), distuv.Poisson{Lambda: 50}.LogProb},
	{newLaw("binomial_logit", 12, math.Log(3)), distuv.Binomial{N: 12, P: 0.75}.LogProb},
	{newLaw("binomial_logit", 400, -math.Log(3)), distuv.Binomial{N: 400, P: 0.25}.LogProb},
	{newLaw("beta_binomial", 30, 0.6, 2), func(x float64) float64 {
		return combin.LogGeneralizedBinomial(30, x) + mathext.Lbeta(x+0.6, 32-x) - mathext.Lbeta(0.6, 2)
	}},
	{newLaw("beta_binomial", 30, 1e14, 3e14), distuv.Binomial{N: 30, P: 0.25}.LogProb},
	{newLaw("poisson", 0.2), distuv.Poisson{Lambda: 0.2}.LogProb},
	{newLaw("poisson", 9.5), distuv.Poisson{Lambda: 9.5}.LogProb},
	{newLaw("poisson", 31), distuv.Poisson{Lambda: 31}.LogProb},
	{newLaw("poisson", 1020), distuv.Poisson{Lambda: 1020}.LogProb},
	{newLaw("poisson", 1e5), distuv.Poisson{Lambda: 1e5}.LogProb},
	{newLaw("poisson_log", 1), distuv.Poisson{Lambda: math.E}.LogProb},
	{newLaw("neg_binomial_2", 7, 0.4), negBinomial(7, 0.4)},
	{newLaw("neg_binomial_2", 70, 2e4), negBinomial(70, 2e4)},
	{newLaw("neg_binomial_2", 7, 1e18), distuv.Poisson{Lambda: 7}.LogProb},
	{newLaw("neg_binomial_2_log", 1, 3), negBinomial(math.E, 3)},
	{newLaw("neg_binomial_2_log", 1, 1e18), distuv.Poisson{Lambda: math.E}.LogProb},

	{newLaw("gumbel", 1, 2), distuv.GumbelRight{Mu: 1, Beta: 2}.LogProb},
	{newLaw("pareto", 2, 1.5), distuv.Pareto{Xm: 2, Alpha: 1.5}.LogProb},
	{newLaw("chi_square", 3), distuv.ChiSquared{K: 3}.LogProb},
	{newLaw("skew_normal", 1, 2, -3), func(x float64) float64 {
		return distuv.Normal{Mu: 1, Sigma: 2}.LogProb(x) + math.Log(math.Erfc(1.5*(x-1)/math.Sqrt2))
	}},
	{newLaw("von_mises", 1, 0), distuv.Uniform{Min: 1 - math.Pi, Max: 1 + math.Pi}.LogProb},
	{newLaw("von_mises", 3, 2), vonMises(3, 2)},
	{newLaw("von_mises", -1, 24.9), vonMises(-1, 24.9)},
	{newLaw("von_mises", -1, 25.1), vonMises(-1, 25.1)},
	{newLaw("von_mises", 1, 1e12), distuv.Normal{Mu: 1, Sigma: 1e-6}.LogProb},
	{newLaw("wrapped_cauchy", 3, 0.6), func(x float64) float64 { return math.Log(0.64 / (2 * math.Pi * (1.36 - 1.2*math.Cos(x-3)))) }},
	{newLaw("discrete_range", -2, 4), func(float64) float64 { return -math.Log(7) }},

	// Where the vector kernels change method.
	{newLaw("poisson", 63.9), distuv.Poisson{Lambda: 63.9}.LogProb},
	{newLaw("poisson", 64), distuv.Poisson{Lambda: 64}.LogProb},
	{newLaw("binomial", 127, 0.5), distuv.Binomial{N: 127, P: 0.5}.LogProb},
	{newLaw("binomial", 128, 0.5), distuv.Binomial{N: 128, P: 0.5}.LogProb},
	{newLaw("normal T", 0, 1, -0.7, 0.7), cut(distuv.UnitNormal, -0.7, 0.7)},
	{newLaw("normal T", 0, 1, -2, 0.5), cut(distuv.UnitNormal, -2, 0.5)},

	{newLaw("categorical_logit", 900, 900+math.Ln2, 900+math.Log(5)), func(x float64) float64 {
		return math.Log([]float64{1, 2, 5}[int(x)-1] / 8)
	}},
	{newLaw("ordered_logistic", 0.4, -1, 0.5, 0.7), func(x float64) float64 {
		cuts, latent := []float64{-inf, -1, 0.5, 0.7, inf}, distuv.Logistic{Mu: 0.4, S: 1}
		return math.Log(latent.CDF(cuts[int(x)]) - latent.CDF(cuts[int(x)-1]))
	}},
}

func cut(d interface {
	LogProb(x float64) float64
	CDF(x float64) float64
}, lower, upper float64) func(float64) float64 {
	return func(x float64) float64 { return d.LogProb(x) - math.Log(d.CDF(upper)-d.CDF(lower)) }
}

// vonMises finds its constant by the trapezoid rule, which is all but exact on a circle.
func vonMises(mean, kappa float64) func(float64) float64 {
	const points = 256
	total := 0.0
	for k := 0.0; k < points; k++ {
		total += math.Exp(kappa*math.Cos(2*math.Pi*k/points)) * 2 * math.Pi / points
	}
	return func(x float64) float64 { return kappa*math.Cos(x-mean) - math.Log(total) }
}

func negBinomial(mean, precision float64) func(float64) float64 {
	return func(x float64) float64 {
		p := mean / (mean + precision)
		return x*math.Log(p) + precision*math.Log1p(-p) - math.Log(x+precision) - mathext.Lbeta(x+1, precision)
	}
}
