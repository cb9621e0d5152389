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
	randomSeries = flag.Uint64("series", 1, "the number of random series of each kind, with level shifts and outliers")
	firstSeries  = flag.Uint64("first", 0, "the seed of the first")
	levelRows    = flag.Int("rows", 20, "the rows of a level")
	particles    = flag.Int("particles", 50000, "the particles of a filter that has no grid, or 0 to leave them to it")
)

// A problem is a model under heavy tails with its data, and the answers for its first states.
type problem struct {
	text               string
	y                  []float64
	logLikelihood      float64
	filtered, smoothed []modeltest.Moments
}

func pick(rng *rand.Rand, values ...float64) float64 { return values[rng.IntN(len(values))] }

// disturb adds up to two shifts and two bursts of outliers, which begin in the first rows.
func disturb(rng *rand.Rand, y []float64, rows int) {
	for _, length := range []int{len(y), len(y), 1 + rng.IntN(3), 1 + rng.IntN(3)} {
		from, size := 1+rng.IntN(rows-1), pick(rng, 0, -1, 1)*(1+2*rng.Float64())
		for t := from; t < min(from+length, len(y)); t++ {
			y[t] += size
		}
	}
}

func randomLevel(rng *rand.Rand) problem {
	const width = 0.03
	step := distuv.StudentsT{Sigma: pick(rng, 0.05, 0.1, 0.3), Nu: pick(rng, 3, 8, 100)}
	noise := distuv.StudentsT{Sigma: pick(rng, 0.15, 0.3), Nu: pick(rng, 2, 3, 5)}
	var y []float64
	level := 0.0
	for range *levelRows {
		level += step.Sigma * rng.NormFloat64()
		y = append(y, level+noise.Sigma*rng.NormFloat64())
	}
	for from := 0; from+20 <= len(y); from += 40 {
		disturb(rng, y[from:], 20)
	}
	low := slices.Min(y) - 4
	lattice := modeltest.Lattice{Low: low, Points: int((slices.Max(y) + 4 - low) / width), Steps: len(y)}
	lattice.High = low + width*float64(lattice.Points-1)
	moves := make([]float64, lattice.Points)
	for k := range moves {
		moves[k] = step.Prob(width * float64(k))
	}
	lattice.Transition = func(t int, from, to float64) float64 {
		if t == 0 {
			return distuv.UnitNormal.Prob(to)
		}
		return moves[int(math.Abs(to-from)/width+0.5)]
	}
	lattice.Potential = func(t int, x float64) float64 { return noise.Prob(y[t] - x) }
	logLikelihood, filtered, smoothed := lattice.Solve()
	text := fmt.Sprintf("x[1] ~ normal(0, 1)\nx[t] ~ student_t(%v, x[t-1], %v)\nobserve y[t] ~ student_t(%v, x[t], %v)\n",
		step.Nu, step.Sigma, noise.Nu, noise.Sigma)
	return problem{text, y, logLikelihood, []modeltest.Moments{filtered}, []modeltest.Moments{smoothed}}
}

// randomLevelWithoutGrid has a second state, which rules one out.
func randomLevelWithoutGrid(rng *rand.Rand) problem {
	p := randomLevel(rng)
	p.text += "unread[t] ~ logistic(0, 1)\n"
	return p
}

func randomTrend(rng *rand.Rand) problem {
	const steps = 16
	step := distuv.StudentsT{Sigma: pick(rng, 0.08, 0.2), Nu: pick(rng, 3, 5, 30)}
	turn := distuv.StudentsT{Sigma: 0.07, Nu: pick(rng, 4, 8, 100)}
	noise := distuv.StudentsT{Sigma: pick(rng, 0.15, 0.3), Nu: pick(rng, 2, 3, 5)}
	var y []float64
	var level, slope float64
	for range steps {
		level, slope = level+slope+step.Sigma*rng.NormFloat64(), slope+turn.Sigma*rng.NormFloat64()
		y = append(y, level+noise.Sigma*rng.NormFloat64())
	}
	disturb(rng, y, steps)
	logLikelihood, filtered, smoothed := modeltest.Trend{
		Low: slices.Min(y) - 5, High: slices.Max(y) + 5, Steepest: 4, Spacing: 0.07, Steps: steps, LevelStep: step.Prob, SlopeStep: turn.Prob,
		First: func(level, slope float64) float64 {
			return distuv.UnitNormal.Prob(level) * distuv.Normal{Sigma: 0.3}.Prob(slope)
		},
		Potential: func(t int, level float64) float64 { return noise.Prob(y[t] - level) },
	}.Solve()
	text := fmt.Sprintf(`level[1] ~ normal(0, 1)
slope[1] ~ normal(0, 0.3)
level[t] ~ student_t(%v, level[t-1] + slope[t-1], %v)
slope[t] ~ student_t(%v, slope[t-1], %v)
observe y[t] ~ student_t(%v, level[t], %v)
`, step.Nu, step.Sigma, turn.Nu, turn.Sigma, noise.Nu, noise.Sigma)
	return problem{text, y, logLikelihood, filtered[:], smoothed[:]}
}

// worstError is in units of the sd.
func worstError(got []summary.Series, want []modeltest.Moments) (worst float64) {
	for k, state := range want {
		for t, sd := range state.SD {
			worst = max(worst, math.Abs(got[k].Mean[t]-state.Mean[t])/sd, math.Abs(got[k].SD[t]-sd)/sd)
		}
	}
	return worst
}

// mostError is eight standard errors at an ESS of 1000, as the tails are heavy.
const mostError = 0.25

// eachProblem counts the runs that decline. One that does not must be right.
func eachProblem(t *testing.T, run func(t *testing.T, name string, model *lang.Model, p problem) (declined bool)) {
	for kind, draw := range map[string]func(*rand.Rand) problem{"grid": randomLevel, "level": randomLevelWithoutGrid, "trend": randomTrend} {
		t.Run(kind, func(t *testing.T) {
			declined := uint64(0)
			for seed := *firstSeries; seed < *firstSeries+*randomSeries; seed++ {
				p := draw(rand.New(rand.NewPCG(seed, 0)))
				model, err := lang.Compile(p.text, lang.Data{"y": p.y}, lang.Options{})
				modeltest.OK(t, err)
				if run(t, fmt.Sprint("seed ", seed), model, p) {
					declined++
				}
			}
			t.Log("declined:", declined)
		})
	}
}

func TestRandomShiftsAreSmoothed(t *testing.T) {
	eachProblem(t, func(t *testing.T, name string, model *lang.Model, p problem) bool {
		result, err := smooth.Run(t.Context(), model, smooth.Options{})
		modeltest.OK(t, err)
		worst := worstError(result.States, p.smoothed)
		t.Logf("%s: %s, %d draws, off by %.2f sd; %v", name, result.Method, result.Chains*result.Draws, worst, result.Verdict)
		if near.Check(t, name+": the error", worst, 0, mostError); !result.Verdict.Converged {
			t.Error(name, result.Verdict)
		}
		return !result.Verdict.Converged
	})
}

func TestRandomShiftsAreFiltered(t *testing.T) {
	eachProblem(t, func(t *testing.T, name string, model *lang.Model, p problem) bool {
		var options filtering.Options
		if model.Shape().Columns > 1 {
			options.Particles = *particles
		}
		run, err := filtering.Run(t.Context(), model, options)
		modeltest.OK(t, err)
		worst := worstError(run.States, p.filtered)
		t.Logf("%s: %d particles, off by %.2f sd and by %.2f in the log-likelihood; %v",
			name, run.Particles, worst, run.LogLikelihood-p.logLikelihood, run.Warnings)
		if !run.Collapsed {
			near.Check(t, name+": the log-likelihood", run.LogLikelihood, p.logLikelihood, 1)
			near.Check(t, name+": the error", worst, 0, mostError)
		}
		return run.Collapsed
	})
}
