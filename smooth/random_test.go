package smooth_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/summary"
)

var (
	randomLevels = flag.Int("levels", 2, "the number of random series with level shifts and outliers")
	withoutGrid  = flag.Bool("nogrid", false, "give each of those a second state, which rules out a grid; rare far modes then make some runs wrong")
)

// randomLevel returns a local level with heavy tails, on data with up to two shifts and two bursts of outliers.
func randomLevel(seed uint64) (text string, y []float64, lattice modeltest.Lattice) {
	const steps, width = 20, 0.03
	rng := rand.New(rand.NewPCG(seed, 0))
	pick := func(values ...float64) float64 { return values[rng.IntN(len(values))] }
	step := distuv.StudentsT{Sigma: pick(0.05, 0.1, 0.3), Nu: pick(3, 8, 100)}
	noise := distuv.StudentsT{Sigma: pick(0.15, 0.3), Nu: pick(2, 3, 5)}
	level := 0.0
	for range steps {
		level += step.Sigma * rng.NormFloat64()
		y = append(y, level+noise.Sigma*rng.NormFloat64())
	}
	for _, length := range []int{steps, steps, 1 + rng.IntN(3), 1 + rng.IntN(3)} {
		from, size := 1+rng.IntN(steps-1), pick(0, -1, 1)*(1+2*rng.Float64())
		for t := from; t < min(from+length, steps); t++ {
			y[t] += size
		}
	}
	low := slices.Min(y) - 4
	lattice = modeltest.Lattice{Low: low, Points: int((slices.Max(y) + 4 - low) / width), Steps: steps}
	lattice.High = low + width*float64(lattice.Points-1)
	moves := make([]float64, lattice.Points)
	for k := range moves {
		moves[k] = step.Prob(width * float64(k))
	}
	lattice.Transition = func(t int, from, to float64) float64 {
		if t == 0 {
			return distuv.Normal{Sigma: 1}.Prob(to)
		}
		return moves[int(math.Abs(to-from)/width+0.5)]
	}
	lattice.Potential = func(t int, x float64) float64 { return noise.Prob(y[t] - x) }
	return fmt.Sprintf("x[1] ~ normal(0, 1)\nx[t] ~ student_t(%v, x[t-1], %v)\nobserve y[t] ~ student_t(%v, x[t], %v)\n",
		step.Nu, step.Sigma, noise.Nu, noise.Sigma), y, lattice
}

// worstError is in units of the sd.
func worstError(got summary.Series, want modeltest.Moments) (worst float64) {
	for t, sd := range want.SD {
		worst = max(worst, math.Abs(got.Mean[t]-want.Mean[t])/sd, math.Abs(got.SD[t]-sd)/sd)
	}
	return worst
}

// A run may decline, but one that does not must be right: to eight standard errors at an ESS of 1000, as the tails are heavy.
func TestRandomLevelShiftsAreRightOrDeclined(t *testing.T) {
	const limit = 0.25
	declined := map[string]int{}
	for seed := range uint64(*randomLevels) {
		text, y, lattice := randomLevel(seed)
		if *withoutGrid {
			text += "unread[t] ~ logistic(0, 1)"
		}
		logLikelihood, filtered, smoothed := lattice.Solve()
		model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{})
		modeltest.OK(t, err)
		result, err := smooth.Run(t.Context(), model, smooth.Options{Sampling: smooth.Sampling{MaxDraws: 40000}})
		modeltest.OK(t, err)
		if result.Verdict.Converged {
			near.Check(t, fmt.Sprintf("seed %d: the error of %s", seed, result.Method), worstError(result.States[0], smoothed), 0, limit)
		} else {
			declined["smooth"]++
		}
		var options filtering.Options
		if *withoutGrid {
			options.Particles = 50000
		}
		run, err := filtering.Run(t.Context(), model, options)
		modeltest.OK(t, err)
		if run.Collapsed {
			declined["filter"]++
			continue
		}
		name := fmt.Sprintf("seed %d, %s, %v:", seed, run.Method, run.Warnings)
		near.Check(t, name+" the log-likelihood", run.LogLikelihood, logLikelihood, 1)
		if run.Warnings == nil {
			near.Check(t, name+" the error of the filter", worstError(run.States[0], filtered), 0, limit)
		}
	}
	t.Log("declined:", declined)
}
