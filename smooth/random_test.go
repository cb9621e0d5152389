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

// A problem is a model under heavy tails with its data, and the answers for its level and any slope.
type problem struct {
	text               string
	y                  []float64
	logLikelihood      float64
	filtered, smoothed []modeltest.Moments
}

func pick(rng *rand.Rand, values ...float64) float64 { return values[rng.IntN(len(values))] }

// A law is centred on 0. Its text is lines of a model, with verbs for their left side, the location and a name that is free.
type law struct {
	text    string
	scale   float64
	density func(float64) float64
}

func (l law) lines(left, location string) string {
	return fmt.Sprintf(l.text, left, location, "rare_"+left[:1]) + "\n"
}

// A tails gives the law of a scale, which is the heavier the lower its index.
type tails func(scale, index float64) law

func student(scale, nu float64) law {
	return law{fmt.Sprintf("%%[1]s ~ student_t(%v, %%[2]s, %v)", nu, scale), scale, distuv.StudentsT{Sigma: scale, Nu: nu}.Prob}
}

func contaminated(scale, index float64) law {
	share, usual, wide := 0.2/index, distuv.Normal{Sigma: scale}, distuv.Normal{Sigma: 10 * scale}
	text := fmt.Sprintf("%%[1]s ~ mixture([%v, %v], normal(%%[2]s, %v), normal(%%[2]s, %v))", 1-share, share, usual.Sigma, wide.Sigma)
	return law{text, scale, func(e float64) float64 { return (1-share)*usual.Prob(e) + share*wide.Prob(e) }}
}

// switched is contaminated, with a state that says when.
func switched(scale, index float64) law {
	l := contaminated(scale, index)
	l.text = fmt.Sprintf("%%[3]s[t] ~ bernoulli(%v)\n%%[1]s ~ normal(%%[2]s, %%[3]s[t] == 1 ? %v : %v)", 0.2/index, 10*scale, scale)
	return l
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
	text := "level[1] ~ normal(0, 1)\n" + step.lines("level[t]", "level[t-1]") + noise.lines("observe y[t]", "level[t]")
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
	text := "level[1] ~ normal(0, 1)\nslope[1] ~ normal(0, 0.3)\n" + step.lines("level[t]", "level[t-1] + slope[t-1]") +
		turn.lines("slope[t]", "slope[t-1]") + noise.lines("observe y[t]", "level[t]")
	return problem{text, y, logLikelihood, filtered[:], smoothed[:]}
}

// worstError is in units of the sd.
func worstError(names []string, all []summary.Series, want []modeltest.Moments) (worst float64) {
	for k, state := range want {
		got := all[slices.Index(names, []string{"level", "slope"}[k])]
		for t, sd := range state.SD {
			worst = max(worst, math.Abs(got.Mean[t]-state.Mean[t])/sd, math.Abs(got.SD[t]-sd)/sd)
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
	{"mixed-level", randomLevelWithoutGrid, contaminated}, {"switched-level", randomLevel, switched}, {"switched-trend", randomTrend, switched},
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
		worst := worstError(result.StateNames, result.States, p.smoothed)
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
		worst := worstError(run.StateNames, run.States, p.filtered)
		t.Logf("%s: %d particles, off by %.2f sd and by %.2f in the log-likelihood; %v",
			name, run.Particles, worst, run.LogLikelihood-p.logLikelihood, run.Warnings)
		if !run.Collapsed {
			near.Check(t, name+": the log-likelihood", run.LogLikelihood, p.logLikelihood, 1)
			near.Check(t, name+": the error", worst, 0, mostError)
		}
		return run.Collapsed
	})
}

// In these, sweeps alone miss a mode, plain particles miss a far one, and a plain stream misses a jump.
func TestSwitchesThatSeldomChangeTogether(t *testing.T) {
	for _, seed := range []uint64{6002, 6006, 6039} {
		p, name := randomLevel(rand.New(rand.NewPCG(seed, 0)), switched), fmt.Sprint("seed ", seed)
		model, err := lang.Compile(p.text, lang.Data{"y": p.y}, lang.Options{})
		modeltest.OK(t, err)
		smoothed, err := smooth.Run(t.Context(), model, smooth.Options{})
		modeltest.OK(t, err)
		near.Check(t, name+": smoothed", worstError(smoothed.StateNames, smoothed.States, p.smoothed), 0, mostError)
		filtered, err := filtering.Run(t.Context(), model, filtering.Options{})
		modeltest.OK(t, err)
		near.Check(t, name+": filtered", worstError(filtered.StateNames, filtered.States, p.filtered), 0, mostError)
		if !smoothed.Verdict.Converged || filtered.Collapsed {
			t.Error(name, smoothed.Verdict, filtered.Warnings)
		}
		stream, err := filtering.NewStream(model, filtering.Options{})
		modeltest.OK(t, err)
		for _, sd := range p.filtered[0].SD {
			estimate, err := stream.Next()
			modeltest.OK(t, err)
			near.Check(t, name+": a streamed sd", estimate.States[slices.Index(stream.StateNames, "level")].SD, sd, mostError*sd)
		}
	}
}
