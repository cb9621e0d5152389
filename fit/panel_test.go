package fit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// The shared sigma moves every group's states, and the prior of each one's own noise.
const scalesPanel = `
	group site
	param sigma ~ lognormal(0, 0.5)
	param noise[site] ~ lognormal(log(sigma), 0.5)
	x[1] ~ normal(0, 1)
	x[t] ~ normal(0.7 * x[t-1], sigma)
	observe y[t] ~ normal(x[t], noise[site])`

// Some groups are alike but for their values, and some but for their gaps.
var scalesData = [][]float64{
	{0.3, 1.1, 0.2, -0.5}, {2.5, -1.9, 3.0}, {0.1, 0.3, 0.2}, {1.0, math.NaN(), 2.2}, {-1.4, -0.2, math.NaN()}, {math.NaN(), 0.9, -0.7}, {1.7},
}

// scalesPosterior returns the mean and the mean square of sigma, each noise, and
// x at each row. Given sigma the groups are independent, so each has a grid of two dimensions.
func scalesPosterior() (means, squares []float64) {
	const spacing, reach = 0.25, 2.5
	groups, total := len(scalesData), 0.
	size := 1 + groups + len(slices.Concat(scalesData...))
	means, squares = make([]float64, size), make([]float64, size)
	for logSigma := -reach; logSigma <= reach; logSigma += spacing / 2 {
		first, second := make([]float64, size), make([]float64, size)
		weight, row := math.Exp(modeltest.LogNormal(logSigma, 0, 0.5)), 1+groups
		first[0], second[0] = math.Exp(logSigma), math.Exp(2*logSigma)
		for g, y := range scalesData {
			mass := 0.
			for logRatio := -reach; logRatio <= reach; logRatio += spacing {
				noise := math.Exp(logSigma + logRatio)
				exact := kalmantest.Scalar{InitialSD: 1, Phi: 0.7, StateSD: math.Exp(logSigma), ObservationSD: noise}.Solve(y)
				w := math.Exp(exact.LogLikelihood + modeltest.LogNormal(logRatio, 0, 0.5))
				mass, first[1+g], second[1+g] = mass+w, first[1+g]+w*noise, second[1+g]+w*noise*noise
				for t, mean := range exact.Smoothed.Means(0) {
					first[row+t], second[row+t] = first[row+t]+w*mean, second[row+t]+w*(mean*mean+exact.Smoothed.Variances(0)[t])
				}
			}
			for _, sums := range [][]float64{first, second} {
				sums[1+g] /= mass
				floats.Scale(1/mass, sums[row:][:len(y)])
			}
			weight, row = weight*mass, row+len(y)
		}
		total += weight
		floats.AddScaled(means, weight, first)
		floats.AddScaled(squares, weight, second)
	}
	floats.Scale(1/total, means)
	floats.Scale(1/total, squares)
	return means, squares
}

func TestPanelWithSharedAndOwnScales(t *testing.T) {
	var sites []string
	for g, y := range scalesData {
		sites = append(sites, slices.Repeat([]string{fmt.Sprint(g)}, len(y))...)
	}
	model, err := lang.Compile(scalesPanel, lang.Data{"y": slices.Concat(scalesData...)}, lang.Options{Groups: sites})
	modeltest.OK(t, err)
	checks := modeltest.NewChecks(t)
	means, squares := scalesPosterior()
	for _, method := range []fit.Method{fit.PGibbs, fit.Exact, fit.PMMH} {
		const chains = 48
		// The chains are independent, so their own moments tell the error.
		draws := make([][chains][]float64, len(means))
		sampling := fit.Sampling{Seed: 1, Chains: chains, Draws: modeltest.Draws(300), Threads: 1, Paths: func(d summary.Draw) error {
			for k, value := range slices.Concat(d.Parameters, d.States) {
				draws[k][d.Chain] = append(draws[k][d.Chain], value)
			}
			return nil
		}}
		_, err := fit.Run(t.Context(), model, fit.Options{Method: method, Sampling: sampling})
		modeltest.OK(t, err)
		for k, mean := range means {
			var ownMeans, ownVariances []float64
			for _, chain := range draws[k] {
				ownMeans, ownVariances = append(ownMeans, stat.Mean(chain, nil)), append(ownVariances, stat.MomentAbout(2, chain, mean, nil))
			}
			checks.Mean(fmt.Sprintf("%s: the mean of quantity %d", method, k), ownMeans, mean)
			checks.Mean(fmt.Sprintf("%s: the variance of quantity %d", method, k), ownVariances, squares[k]-mean*mean)
		}
	}
}
