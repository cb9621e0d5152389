package fit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// A gridPoint is one of all the ways to give a small model's unknowns a value: either
// value of a coin, and a node of Gauss-Hermite quadrature for a normal one.
type gridPoint struct {
	nodes, nodeWeights []float64
	// choices holds which option each unknown takes, of how many; used counts those asked for.
	choices, options []int
	used             int
	weight           float64
}

func (g *gridPoint) choose(options int) int {
	if g.used == len(g.choices) {
		g.choices, g.options = append(g.choices, 0), append(g.options, options)
	}
	g.used++
	return g.choices[g.used-1]
}

func (g *gridPoint) normal(mean, sd float64) float64 {
	k := g.choose(len(g.nodes))
	g.weight *= g.nodeWeights[k]
	return mean + sd*math.Sqrt2*g.nodes[k]
}

// cut is normal, for a law cut to a range: the value with the same quantile as a node.
func (g *gridPoint) cut(mean, sd, lower, upper float64) float64 {
	law := distuv.Normal{Mu: mean, Sigma: sd}
	u := min(max(distuv.UnitNormal.CDF(g.normal(0, 1)), 1e-12), 1-1e-12)
	return law.Quantile(law.CDF(lower) + u*(law.CDF(upper)-law.CDF(lower)))
}

func (g *gridPoint) coin(p float64) float64 {
	k := g.choose(2)
	g.weight *= [2]float64{1 - p, p}[k]
	return float64(k)
}

func (g *gridPoint) observe(y float64, law interface{ LogDensity(float64) float64 }) {
	g.weight *= math.Exp(law.LogDensity(y))
}

// next goes on to another point, and reports whether there was one.
func (g *gridPoint) next() bool {
	for k := range g.choices {
		if g.choices[k] = (g.choices[k] + 1) % g.options[k]; g.choices[k] > 0 {
			return true
		}
	}
	return false
}

// momentsOf lists what is compared, given a parameter and then the states. Their products
// tell whether the states belong with the parameter that they are shown with.
func momentsOf(moments, values []float64) []float64 {
	moments, parameter := moments[:0], math.Sin(values[0])
	for _, value := range values {
		sin, cos := math.Sincos(value)
		moments = append(moments, value, value*value, parameter*sin, parameter*cos)
	}
	return moments
}

var momentNames = []string{"mean", "square", "odd product with the parameter", "even product with the parameter"}

// gridMoments returns their posterior means.
func gridMoments(model func(*gridPoint) []float64) []float64 {
	const nodes = 12
	g := &gridPoint{nodes: make([]float64, nodes), nodeWeights: make([]float64, nodes)}
	quad.Hermite{}.FixedLocations(g.nodes, g.nodeWeights, math.Inf(-1), math.Inf(1))
	var sums, moments []float64
	mass := 0.0
	for more := true; more; more = g.next() {
		g.used, g.weight = 0, 1
		if moments = momentsOf(moments, model(g)); sums == nil {
			sums = make([]float64, len(moments))
		}
		floats.AddScaled(sums, g.weight, moments)
		mass += g.weight
	}
	floats.Scale(1/mass, sums)
	return sums
}

var gridData = lang.Data{
	"y": {0.9, math.NaN(), -1.4}, "n": {2, math.NaN(), 0},
	"c[1]": {3, math.NaN(), math.NaN()}, "c[2]": {0, math.NaN(), 2}, "c[3]": {1, math.NaN(), 1},
}

// gridCases have the parameter a ~ normal(0, 1). Each function gives it, and then the states in the order of a draw.
var gridCases = []struct {
	name, text, reason string
	model              func(g *gridPoint) []float64
}{
	{"static", "observe y[t] ~ logistic(a, 1)", "smooth function of the parameters",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			g.observe(0.9, dist.Logistic{Location: a, Scale: 1})
			g.observe(-1.4, dist.Logistic{Location: a, Scale: 1})
			return []float64{a}
		}},
	{"linear", `x[1:2] ~ normal(a, 0.5)
		x[t] ~ normal(0.5 * x[t-1] - 0.8 * x[t-2], exp(a / 4) / 2)
		observe y[t] ~ normal(x[t], 1.2)`, "integrates out x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			x1, x2 := g.normal(a, 0.5), g.normal(a, 0.5)
			x3 := g.normal(0.5*x2-0.8*x1, math.Exp(a/4)/2)
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(-1.4, dist.Normal{Mean: x3, SD: 1.2})
			return []float64{a, x1, x2, x3}
		}},
	{"finite", `s[1:2] ~ bernoulli_logit(a)
		s[t] ~ bernoulli_logit(a + s[t-1] - 2 * s[t-2])
		observe y[t] ~ normal(2 * s[t] - 1, 1.5)`, "sums out s",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			s1, s2 := g.coin(logistic(a)), g.coin(logistic(a))
			s3 := g.coin(logistic(a + s2 - 2*s1))
			g.observe(0.9, dist.Normal{Mean: 2*s1 - 1, SD: 1.5})
			g.observe(-1.4, dist.Normal{Mean: 2*s3 - 1, SD: 1.5})
			return []float64{a, s1, s2, s3}
		}},
	{"whitened", `x[1:2] ~ normal(a / 2, 0.5)
		x[t] ~ normal(0.5 * x[t-1] - 0.8 * x[t-2], exp(a / 3) / 2)
		observe n[t] ~ poisson_log(x[t])`, "whitens x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			x1, x2 := g.normal(a/2, 0.5), g.normal(a/2, 0.5)
			x3 := g.normal(0.5*x2-0.8*x1, math.Exp(a/3)/2)
			g.observe(2, dist.PoissonLog{LogMean: x1})
			g.observe(0, dist.PoissonLog{LogMean: x3})
			return []float64{a, x1, x2, x3}
		}},
	{"linear given the rest", `h[1:2] = 0
		h[t] ~ normal(a, 0.7)
		x[1] ~ normal(a / 2, 0.5)
		x[t] ~ normal(0.8 * x[t-1], exp(h[t] / 4) / 2)
		observe y[t] ~ normal(x[t], 1.2)`, "integrates out x, and a Gaussian approximation whitens h",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			h3, x1 := g.normal(a, 0.7), g.normal(a/2, 0.5)
			x2 := g.normal(0.8*x1, 0.5)
			x3 := g.normal(0.8*x2, math.Exp(h3/4)/2)
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(-1.4, dist.Normal{Mean: x3, SD: 1.2})
			return []float64{a, 0, 0, h3, x1, x2, x3}
		}},
	{"whitened under a regime", `s[1] ~ bernoulli(0.5)
		s[t] ~ bernoulli_logit(a + s[t-1])
		x[1] ~ normal(0, 0.5)
		x[t] ~ normal(0.5 * x[t-1] + s[t] / 2, 0.4 + s[t] / 10)
		observe n[t] ~ poisson_log(x[t])`, "sums out s, and a Gaussian approximation whitens x",
		func(g *gridPoint) []float64 {
			a, s1 := g.normal(0, 1), g.coin(0.5)
			s2 := g.coin(logistic(a + s1))
			s3, x1 := g.coin(logistic(a+s2)), g.normal(0, 0.5)
			x2 := g.normal(0.5*x1+s2/2, 0.4+s2/10)
			x3 := g.normal(0.5*x2+s3/2, 0.4+s3/10)
			g.observe(2, dist.PoissonLog{LogMean: x1})
			g.observe(0, dist.PoissonLog{LogMean: x3})
			return []float64{a, s1, s2, s3, x1, x2, x3}
		}},
	{"a hierarchy", `param b ~ normal(a / 2, exp(a / 3) / 2)
		param c ~ normal(0, 1)
		x[1] = 0
		x[2] ~ normal(b, 0.5)
		x[t] = 0.3 + exp(a / 4) * c / 2 - x[t-1] / 2
		observe n[t] ~ poisson_log(x[t] + b / 2)`, "whitens x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			b, c := g.normal(a/2, math.Exp(a/3)/2), g.normal(0, 1)
			x2 := g.normal(b, 0.5)
			x3 := 0.3 + math.Exp(a/4)*c/2 - x2/2
			g.observe(2, dist.PoissonLog{LogMean: b / 2})
			g.observe(0, dist.PoissonLog{LogMean: x3 + b/2})
			return []float64{a, 0, x2, x3}
		}},
	{"switching, with a lag and an exact observation", `s[1] ~ bernoulli_logit(a)
		s[t] ~ bernoulli_logit(a + 2 * s[t-1] - 1)
		x[1:2] ~ normal(s[t], 0.5 + s[t] / 4)
		x[t] ~ normal((0.5 + s[t] / 2) * x[t-1] - 1.2 * x[t-2] - s[t], 1.3)
		observe y[1] ~ normal(x[1], 1.2)
		observe y[t] ~ normal(x[t] + a / 2, 0)
		observe n[t] ~ poisson(0.5 + s[t])`, "a Gibbs sweep draws s",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			s1 := g.coin(logistic(a))
			s2 := g.coin(logistic(a + 2*s1 - 1))
			s3 := g.coin(logistic(a + 2*s2 - 1))
			x1, x2, x3 := g.normal(s1, 0.5+s1/4), g.normal(s2, 0.5+s2/4), -1.4-a/2
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(x3, dist.Normal{Mean: (0.5+s3/2)*x2 - 1.2*x1 - s3, SD: 1.3})
			g.observe(2, dist.Poisson{Mean: 0.5 + s1})
			g.observe(0, dist.Poisson{Mean: 0.5 + s3})
			return []float64{a, s1, s2, s3, x1, x2, x3}
		}},
	{"a panel of one row and two", `group g
		param b[g] ~ normal(a / 2, exp(a / 3) / 2)
		x[1] = b[g]
		x[t] ~ normal(0.8 * x[t-1] - b[g] / 4, 0.5)
		observe n[t] ~ poisson_log(x[t])`, "whitens x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			first, second := g.normal(a/2, math.Exp(a/3)/2), g.normal(a/2, math.Exp(a/3)/2)
			x3 := g.normal(0.55*second, 0.5)
			g.observe(2, dist.PoissonLog{LogMean: first})
			g.observe(0, dist.PoissonLog{LogMean: x3})
			return []float64{a, first, second, x3}
		}},
	{"a panel of linear and finite states", `group g
		s[1] ~ bernoulli_logit(a)
		s[t] ~ bernoulli_logit(2 * s[t-1] - 1)
		x[1] ~ normal(a, 0.5)
		x[t] ~ normal(0.9 * x[t-1], 0.4)
		observe y[t] ~ normal(x[t], 1.2)
		observe n[t] ~ poisson(0.5 + s[t])`, "sums out s",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			s1, s2, x1, x2 := g.coin(logistic(a)), g.coin(logistic(a)), g.normal(a, 0.5), g.normal(a, 0.5)
			s3, x3 := g.coin(logistic(2*s2-1)), g.normal(0.9*x2, 0.4)
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(-1.4, dist.Normal{Mean: x3, SD: 1.2})
			g.observe(2, dist.Poisson{Mean: 0.5 + s1})
			g.observe(0, dist.Poisson{Mean: 0.5 + s3})
			return []float64{a, s1, s2, s3, x1, x2, x3}
		}},
	{"a parameter near its bound, whose scale is bent", `param b ~ exponential(2)
		param more[6] ~ normal(0, 1)
		x[1] ~ normal(a / 2 + b, 0.2)
		x[t] = b + 0 * x[t-1]
		observe y[t] ~ normal(x[t], 1.2)`, "integrates out x",
		func(g *gridPoint) []float64 {
			a, b := g.normal(0, 1), -math.Log(math.Erfc(g.normal(0, 1)/math.Sqrt2)/2)/2
			x1 := g.normal(a/2+b, 0.2)
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(-1.4, dist.Normal{Mean: b, SD: 1.2})
			return []float64{a, x1, b, b}
		}},
	{"cut below, above and at both ends", `x[1] ~ normal(a / 4, 0.5) T[0, ]
		x[2] ~ normal(x[1], 0.5) T[, 1]
		x[t] ~ normal(x[t-1] - x[t-2] / 2, 0.5) T[-1, 0.5]
		observe y[t] ~ normal(x[t], 1.2)`, "whitens x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			x1 := g.cut(a/4, 0.5, 0, math.Inf(1))
			x2 := g.cut(x1, 0.5, math.Inf(-1), 1)
			x3 := g.cut(x2-x1/2, 0.5, -1, 0.5)
			g.observe(0.9, dist.Normal{Mean: x1, SD: 1.2})
			g.observe(-1.4, dist.Normal{Mean: x3, SD: 1.2})
			return []float64{a, x1, x2, x3}
		}},
	{"shares, of which one is missing", `x[1] ~ normal(a / 2, 0.5)
		x[t] ~ normal(x[t-1] / 2, 0.5)
		observe c[t] ~ multinomial(4, softmax([x[t], -x[t], a / 2]))`, "whitens x",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			x1 := g.normal(a/2, 0.5)
			x2 := g.normal(x1/2, 0.5)
			x3 := g.normal(x2/2, 0.5)
			total := func(x float64) float64 { return 2*math.Cosh(x) + math.Exp(a/2) }
			g.weight *= math.Exp(3*x1+a/2) * math.Exp(-x3+a/2) / math.Pow(total(x1)*total(x3), 4)
			return []float64{a, x1, x2, x3}
		}},
	{"bounded, with no transition density", `e[t] ~ lognormal(a / 4 - 0.5, 0.25)
		total[1] = e[1]
		total[t] = sqrt(total[t-1]) + e[t]
		observe n[t] ~ poisson(total[t])`, "whitens e",
		func(g *gridPoint) []float64 {
			a := g.normal(0, 1)
			e1, e2, e3 := math.Exp(g.normal(a/4-0.5, 0.25)), math.Exp(g.normal(a/4-0.5, 0.25)), math.Exp(g.normal(a/4-0.5, 0.25))
			second := math.Sqrt(e1) + e2
			third := math.Sqrt(second) + e3
			g.observe(2, dist.Poisson{Mean: e1})
			g.observe(0, dist.Poisson{Mean: third})
			return []float64{a, e1, e2, e3, e1, second, third}
		}},
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// jointMoves holds what to add to a small model to get each move: many parameters call for the gradient.
var jointMoves = map[string]string{"Metropolis-Hastings": "", "Hamiltonian": "\nparam spare[12] ~ normal(0, 1)"}

// runJoint fails the test unless the run makes that move.
func runJoint(t *testing.T, model *lang.Model, move string, sampling fit.Sampling) *fit.Result {
	t.Helper()
	result, err := fit.Run(t.Context(), model, fit.Options{Method: fit.Joint, Sampling: sampling})
	modeltest.OK(t, err)
	if !strings.Contains(strings.Join(result.Reasons, " "), move) {
		t.Errorf("the move is not %s: %v", move, result.Reasons)
	}
	return result
}

func TestJointAgreesWithAGrid(t *testing.T) {
	const chains, batches = 16, 12
	length := modeltest.Draws(100)
	checks := modeltest.NewChecks(t)
	for _, c := range gridCases {
		want := gridMoments(c.model)
		for move, more := range jointMoves {
			if more == "" && (strings.Contains(c.text, "param") || strings.Contains(c.name, "switching")) {
				continue // these always take the gradient
			}
			var options lang.Options
			if strings.Contains(c.text, "group") {
				options.Groups = []string{"north", "south", "south"}
			}
			model, err := lang.Compile("param a ~ normal(0, 1)\n"+c.text+more, gridData, options)
			modeltest.OK(t, err)
			// Batches far longer than the autocorrelation time have independent means.
			means, moments := make([][chains * batches]float64, len(want)), []float64(nil)
			record := func(draw summary.Draw) error {
				moments = momentsOf(moments, slices.Concat(draw.Parameters[:1], draw.States))
				for k, moment := range moments {
					means[k][draw.Chain*batches+draw.Iteration/length] += moment / float64(length)
				}
				return nil
			}
			result := runJoint(t, model, move, fit.Sampling{Seed: 1, Chains: chains, Draws: batches * length, Paths: record})
			if !strings.Contains(strings.Join(result.Reasons, " "), c.reason) {
				t.Errorf("%s: %v", c.name, result.Reasons)
			}
			for k := range want {
				if got := means[k][:]; want[k] != 0 || floats.Norm(got, 1) != 0 {
					checks.Mean(fmt.Sprintf("%s by %s: value %d, %s", c.name, move, k/4, momentNames[k%4]), got, want[k])
				}
			}
		}
	}
}

// Many times that share nothing show a bias of a few parts in a thousand in how the innovations move.
func TestJointKeepsTheSpreadOfManyStates(t *testing.T) {
	const text = "param a ~ normal(0, 1)\nx[t] ~ normal(0, 1)\nobserve y[t] ~ poisson_log(x[t] / 4)"
	const chains, batches, steps = 16, 8, 100
	length := modeltest.Draws(50)
	want := gridMoments(func(g *gridPoint) []float64 {
		x := g.normal(0, 1)
		g.observe(1, dist.PoissonLog{LogMean: x / 4})
		return []float64{x}
	})
	checks := modeltest.NewChecks(t)
	for move, more := range jointMoves {
		var means, squares [chains * batches]float64
		record := func(draw summary.Draw) error {
			batch := draw.Chain*batches + draw.Iteration/length
			means[batch] += floats.Sum(draw.States) / float64(steps*length)
			squares[batch] += floats.Dot(draw.States, draw.States) / float64(steps*length)
			return nil
		}
		model := fromText(t, text+more, slices.Repeat([]float64{1}, steps)...)
		runJoint(t, model, move, fit.Sampling{Seed: 1, Chains: chains, Draws: batches * length, Paths: record})
		checks.Mean("the mean by "+move, means[:], want[0])
		checks.Mean("the square by "+move, squares[:], want[1])
	}
}
