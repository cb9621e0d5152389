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

// A law is centred on 0. Its text has a verb for the location.
type law struct {
	text    string
	scale   float64
	density func(float64) float64
}

func (l law) about(location string) string { return fmt.Sprintf(l.text, location) }

// A tails gives the law of a scale, which is the heavier the lower its index.
type tails func(scale, index float64) law

func student(scale, nu float64) law {
	return law{fmt.Sprintf("student_t(%v, %%s, %v)", nu, scale), scale, distuv.StudentsT{Sigma: scale, Nu: nu}.Prob}
}

func contaminated(scale, index float64) law {
	share, usual, wide := 0.2/index, distuv.Normal{Sigma: scale}, distuv.Normal{Sigma: 10 * scale}
	text := fmt.Sprintf("mixture([%v, %v], normal(%%[1]s, %v), normal(%%[1]s, %v))", 1-share, share, usual.Sigma, wide.Sigma)
	return law{text, scale, func(e float64) float64 { return (1-share)*usual.Prob(e) + share*wide.Prob(e) }}
}

// disturb adds up to two shifts and two bursts of outliers, which begin in the first rows.
func disturb(rng *rand.Rand, y []float64, rows int) {
	for _, length := range []int{len(y), len(y), 1 + rng.IntN(3), 1 + rng.IntN(3)} {
		from, size := 1+rng.IntN(rows-1), pick(rng, 0, -1, 1)*(1+2*rng.Float64())
		for t := from; t < min(from+length, len(y)); t++ {
			y[t] += size
		}
	}
}

func randomLevel(rng *rand.Rand, heavy tails) problem {
	const width = 0.03
	step := heavy(pick(rng, 0.05, 0.1, 0.3), pick(rng, 3, 8, 100))
	noise := heavy(pick(rng, 0.15, 0.3), pick(rng, 2, 3, 5))
	var y []float64
	level := 0.0
	for range *levelRows {
		level += step.scale * rng.NormFloat64()
		y = append(y, level+noise.scale*rng.NormFloat64())
	}
	for from := 0; from+20 <= len(y); from += 40 {
		disturb(rng, y[from:], 20)
	}
	low := slices.Min(y) - 4
	lattice := modeltest.Lattice{Low: low, Points: int((slices.Max(y) + 4 - low) / width), Steps: len(y)}
	lattice.High = low + width*float64(lattice.Points-1)
	moves := make([]float64, lattice.Points)
	for k := range moves {
		moves[k] = step.density(width * float64(k))
	}
	lattice.Transition = func(t int, from, to float64) float64 {
		if t == 0 {
			return distuv.UnitNormal.Prob(to)
		}
		return moves[int(math.Abs(to-from)/width+0.5)]
	}
	lattice.Potential = func(t int, x float64) float64 { return noise.density(y[t] - x) }
	logLikelihood, filtered, smoothed := lattice.Solve()
	text := fmt.Sprintf("x[1] ~ normal(0, 1)\nx[t] ~ %s\nobserve y[t] ~ %s\n", step.about("x[t-1]"), noise.about("x[t]"))
	return problem{text, y, logLikelihood, []modeltest.Moments{filtered}, []modeltest.Moments{smoothed}}
}

// randomLevelWithoutGrid has a second state, which rules one out.
func randomLevelWithoutGrid(rng *rand.Rand, heavy tails) problem {
	p := randomLevel(rng, heavy)
	p.text += "unread[t] ~ logistic(0, 1)\n"
	return p
}

func randomTrend(rng *rand.Rand, heavy tails) problem {
	const steps = 16
	step := heavy(pick(rng, 0.08, 0.2), pick(rng, 3, 5, 30))
	turn := heavy(0.07, pick(rng, 4, 8, 100))
	noise := heavy(pick(rng, 0.15, 0.3), pick(rng, 2, 3, 5))
	var y []float64
	var level, slope float64
	for range steps {
		level, slope = level+slope+step.scale*rng.NormFloat64(), slope+turn.scale*rng.NormFloat64()
		y = append(y, level+noise.scale*rng.NormFloat64())
	}
	disturb(rng, y, steps)
	logLikelihood, filtered, smoothed := modeltest.Trend{
		Low: slices.Min(y) - 5, High: slices.Max(y) + 5, Steepest: 4, Spacing: 0.07, Steps: steps, LevelStep: step.density, SlopeStep: turn.density,
		First: func(level, slope float64) float64 {
			return distuv.UnitNormal.Prob(level) * distuv.Normal{Sigma: 0.3}.Prob(slope)
		},
		Potential: func(t int, level float64) float64 { return noise.density(y[t] - level) },
	}.Solve()
	text := fmt.Sprintf(`level[1] ~ normal(0, 1)
slope[1] ~ normal(0, 0.3)
level[t] ~ %s
slope[t] ~ %s
observe y[t] ~ %s
`, step.about("level[t-1] + slope[t-1]"), turn.about("slope[t-1]"), noise.about("level[t]"))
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

type kind struct {
	name  string
	draw  func(*rand.Rand, tails) problem
	heavy tails
}

var kinds = []kind{
	{"grid", randomLevel, student}, {"level", randomLevelWithoutGrid, student}, {"trend", randomTrend, student},
	{"mixed-level", randomLevelWithoutGrid, contaminated},
}

// eachProblem counts the runs that decline. One that does not must be right.
func eachProblem(t *testing.T, run func(t *testing.T, name string, model *lang.Model, p problem) (declined bool)) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			declined := uint64(0)
			for seed := *firstSeries; seed < *firstSeries+*randomSeries; seed++ {
				p := kind.draw(rand.New(rand.NewPCG(seed, 0)), kind.heavy)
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
