package collapsed

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"gonum.org/v1/gonum/stat/distuv"
)

// A chainCase is a model with its joint density, written out by hand.
type chainCase struct {
	name, text string
	values     []float64
	// factor is m_t g_t, and shown the model's one intermediate.
	factor func(t int, previous, state float64) float64
	shown  func(t int, previous, state float64) float64
}

func density(y, mean, sd float64) float64 {
	if math.IsNaN(y) {
		return 1
	}
	return math.Exp(modeltest.LogNormal(y, mean, sd))
}

// enumerate returns the likelihood of the first rows, and the first two moments
// of the state and of the intermediate at one time.
func (c chainCase) enumerate(rows, time int) (total float64, moments [2][2]float64) {
	var extend func(t int, previous, weight float64, seen [2]float64)
	extend = func(t int, previous, weight float64, seen [2]float64) {
		if t == rows {
			total += weight
			for k, value := range seen {
				moments[k][0], moments[k][1] = moments[k][0]+weight*value, moments[k][1]+weight*value*value
			}
			return
		}
		for _, state := range c.values {
			if t == time {
				seen = [2]float64{state, c.shown(t, previous, state)}
			}
			if factor := c.factor(t, previous, state); factor > 0 {
				extend(t+1, state, weight*factor, seen)
			}
		}
	}
	extend(0, nan, 1, [2]float64{})
	return total, moments
}

var chainCases = []chainCase{
	{"regimes", `
		data u
		s[1] ~ bernoulli(0.3)
		s[t] ~ bernoulli_logit(3 * s[t-1] - 1 + u[t])
		switched[t] = s[t] != s[t-1]
		observe y[t] ~ normal(s[t] - 0.5 * s[t-1], 1 + s[t])`, []float64{0, 1},
		func(t int, previous, s float64) float64 {
			if t == 0 {
				return distuv.Bernoulli{P: 0.3}.Prob(s)
			}
			return distuv.Bernoulli{P: 1 / (1 + math.Exp(1-3*previous-data["u"][t]))}.Prob(s) * density(data["y"][t], s-previous/2, 1+s)
		},
		func(_ int, previous, s float64) float64 { return math.Abs(s - previous) }},
	{"left to right, invalid where it cannot be", `
		P = [[0.6, 0.4, 0], [0, 0.7, 0.3], [0, 0, 1]]
		s[1] = 1
		s[t] ~ categorical(P[s[t-1]])
		spread[t] = sqrt(t + 0.5 - s[t])
		observe w[t] ~ normal(s[t] - 1, spread[t])`, []float64{1, 2, 3},
		func(t int, previous, s float64) float64 {
			row := []float64{1, 0, 0}
			if t > 0 {
				row = matrix{{0.6, 0.4, 0}, {0, 0.7, 0.3}, {0, 0, 1}}[int(previous)-1]
			}
			return row[int(s)-1] * density(data["w"][t], s-1, math.Sqrt(float64(t)+1.5-s))
		},
		func(t int, _, s float64) float64 { return math.Sqrt(float64(t) + 1.5 - s) }},
	{"a mixture", `
		s[t] ~ binomial(3, 0.4)
		twice[t] = 2 * s[t]
		observe z[t] ~ normal(s[t] - 1, 0.7)`, []float64{0, 1, 2, 3},
		func(t int, _, s float64) float64 {
			return distuv.Binomial{N: 3, P: 0.4}.Prob(s) * density(data["z"][t], s-1, 0.7)
		},
		func(_ int, _, s float64) float64 { return 2 * s }},
}

func TestForwardBackwardAgreesWithEnumerationAndWithParticles(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, c := range chainCases {
		solver := solverOf(t, c.text, data)
		filtered, smoothed := describe(t, solver, false), describe(t, solver, true)
		for time := range steps {
			for rows, got := range map[int]*Description{time + 1: filtered, steps: smoothed} {
				total, moments := c.enumerate(rows, time)
				for k, s := range got.States {
					label, mean := fmt.Sprintf("%s: %s[%d] given %d rows", c.name, got.Names[k], time+1, rows), moments[k][0]/total
					wantNear(t, label, s.Mean[time], mean, 1e-12)
					wantNear(t, label+", squared", s.SD[time]*s.SD[time]+mean*mean, moments[k][1]/total, 1e-12)
				}
				if rows == steps {
					wantNear(t, c.name+": the log-likelihood", got.LogLikelihood, math.Log(total), 1e-12)
				}
			}
		}
		checkByDraws(t, checks, c.name, solver, smoothed)
	}
}

// The first observation leaves value 1 a probability of e^-5000, and the second needs it.
func TestNoValueIsLostToUnderflow(t *testing.T) {
	got := describe(t, solverOf(t, "s[1] ~ bernoulli(0.5)\ns[t] ~ bernoulli(s[t-1])\nobserve y[t] ~ normal(100 * s[t], 1)", lang.Data{"y": {0, 100, 100}}), true)
	wantNear(t, "the log-likelihood", got.LogLikelihood, math.Log(0.5)+3*modeltest.LogNormal(0, 0, 1)-5000, 1e-9)
	wantNear(t, "the first state", got.States[0].Mean[0], 1, 0)
}

// Two chains, one read three times back, with a computed state, an indicator that starts late and a gap in the data.
const jointModel = `
	a[1] ~ bernoulli(0.4)
	a[t] ~ bernoulli(0.2 + 0.5 * a[t-1])
	b[1] = 2
	b[t] ~ binomial(b[t-1], 0.7 + 0.2 * a[t])
	seen[1] = a[1]
	seen[t] = max(seen[t-1], a[t])
	jump[t] = a[t] - a[t-3]
	observe y[t] ~ normal(a[t] - 0.5 * a[t-2] + seen[t], 1 + b[t])`

// eachJointPath visits every path of jointModel's first rows, as rows of a, b, seen and jump.
func eachJointPath(rows int, path [][4]float64, weight float64, visit func([][4]float64, float64)) {
	t := len(path)
	if t == rows {
		visit(path, weight)
		return
	}
	for _, a := range []float64{0, 1} {
		for _, b := range []float64{0, 1, 2} {
			row, factor := [4]float64{a, b, a, nan}, distuv.Bernoulli{P: 0.4}.Prob(a)*math.Floor(b/2)
			if t > 0 {
				before := path[t-1]
				row[2] = max(a, before[2])
				factor = distuv.Bernoulli{P: 0.2 + 0.5*before[0]}.Prob(a) * distuv.Binomial{N: before[1], P: 0.7 + 0.2*a}.Prob(b)
			}
			if t > 1 {
				factor *= density(data["y"][t], a-path[t-2][0]/2+row[2], 1+b)
			}
			if t > 2 {
				row[3] = a - path[t-3][0]
			}
			if factor > 0 {
				eachJointPath(rows, append(path, row), weight*factor, visit)
			}
		}
	}
}

func TestJointValuesAgreeWithEnumerationAndWithParticles(t *testing.T) {
	solver := solverOf(t, jointModel, data)
	filtered, smoothed := describe(t, solver, false), describe(t, solver, true)
	for time := range steps {
		for rows, got := range map[int]*Description{time + 1: filtered, steps: smoothed} {
			var total float64
			var sums, squares [4]float64
			eachJointPath(rows, nil, 1, func(path [][4]float64, weight float64) {
				total += weight
				for k, value := range path[time] {
					sums[k], squares[k] = sums[k]+weight*value, squares[k]+weight*value*value
				}
			})
			for k, name := range []string{"a", "b", "seen", "jump"} {
				s, mean := got.States[slices.Index(got.Names, name)], sums[k]/total
				label := fmt.Sprintf("%s[%d] given %d rows", name, time+1, rows)
				wantNear(t, label, s.Mean[time], mean, 1e-12)
				wantNear(t, label+", squared", s.SD[time]*s.SD[time]+mean*mean, squares[k]/total, 1e-12)
			}
			if rows == steps {
				wantNear(t, "the log-likelihood", got.LogLikelihood, math.Log(total), 1e-12)
			}
		}
	}
	checkByDraws(t, modeltest.NewChecks(t), "joint values", solver, smoothed)
}

// A forecast starts from the last values and those before them.
func TestFinalDrawsOfAFiniteStateKeepItsLags(t *testing.T) {
	got := describe(t, solverOf(t, "s[1] ~ bernoulli(0.5)\ns[t] = 1 - s[t-1]\nobserve w[t] ~ normal(s[t] + s[t-3], 1)", data), true)
	for _, draw := range got.Final {
		if s := draw.States; len(s) != 3 || s[0]+s[1] != 1 || s[1]+s[2] != 1 {
			t.Fatalf("the last values of a state that alternates are %v", s)
		}
	}
}
