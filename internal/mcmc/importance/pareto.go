package importance

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/vec"
)

// A tail is a generalised Pareto law for how far the largest weights exceed a threshold.
type tail struct {
	shape, scale, threshold float64
	// members indexes those weights, from the least up.
	members []int
}

// tailOf fits the largest min(n/5, 3 sqrt n) of weights that sum to 1.
func tailOf(shares []float64) tail {
	// Weights that are all about equal can have a tail of any shape, and it does no harm.
	const fewest, harmless = 5, 2
	n := len(shares)
	length := min(n/5, int(3*math.Sqrt(float64(n))))
	if length < fewest {
		return tail{shape: math.Inf(1)}
	}
	// Only the tail, and a weight or two below it, need be sorted.
	var floor [1]float64
	new(diagnose.Selector).Quantiles(floor[:], []float64{float64(n-length-2) / float64(n-1)}, shares)
	var order []int
	for k, share := range shares {
		if !(share < floor[0]) {
			order = append(order, k)
		}
	}
	n = len(order)
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(shares[a], shares[b]), a-b) })
	t := tail{threshold: shares[order[n-length-1]], members: order[n-length:]}
	if shares[order[n-1]] < harmless*t.threshold {
		return tail{}
	}
	excesses := make([]float64, length)
	for k, member := range t.members {
		excesses[k] = shares[member] - t.threshold
	}
	if t.shape, t.scale = fitPareto(excesses); math.IsNaN(t.shape) {
		return tail{shape: math.Inf(1)}
	}
	return t
}

// fitPareto is the estimate of Zhang and Stephens (2009) from values in rising order: the mean of
// theta = -shape/scale over a grid, weighted by its profile likelihood. The shape is then shrunk towards 1/2.
func fitPareto(values []float64) (shape, scale float64) {
	const priorCount = 10
	n, logs := float64(len(values)), make([]float64, len(values))
	shapeAt := func(theta float64) float64 {
		for k, value := range values {
			logs[k] = 1 - float64(theta*value)
		}
		vec.Log(logs, logs)
		return kernel.Sum(logs) / n
	}
	quartile, largest := values[int(n/4+0.5)-1], values[len(values)-1]
	thetas := make([]float64, 30+int(math.Sqrt(n)))
	profile := make([]float64, len(thetas))
	for j := range thetas {
		thetas[j] = 1/largest + (1-math.Sqrt(float64(len(thetas))/(float64(j)+0.5)))/(3*quartile)
		shape := shapeAt(thetas[j])
		profile[j] = n * (kernel.Log(-thetas[j]/shape) - shape - 1)
	}
	shares, logSum := Normalise(profile)
	if math.IsInf(logSum, 0) {
		return math.NaN(), math.NaN()
	}
	theta, _, _ := Moments(thetas, shares)
	shape = shapeAt(theta)
	return (float64(n*shape) + priorCount*0.5) / (n + priorCount), -shape / theta
}

// Smoothed returns weights that sum to 1, whose largest are replaced by the expected order statistics
// of their fitted tail. That trades a little bias for much less variance, so it suits posterior
// summaries, and Summarise the evidence.
func Smoothed(logWeights []float64) []float64 {
	shares, logSum := Normalise(logWeights)
	t := tailOf(shares)
	if math.IsInf(logSum, 0) || t.members == nil || t.shape == 0 {
		return shares
	}
	largest := slices.Max(shares)
	for k, member := range t.members {
		beyond := 1 - (float64(k)+0.5)/float64(len(t.members))
		shares[member] = min(t.threshold+t.scale*(kernel.Exp(-t.shape*kernel.Log(beyond))-1)/t.shape, largest)
	}
	sum := kernel.Sum(shares)
	for k := range shares {
		shares[k] /= sum
	}
	return shares
}
