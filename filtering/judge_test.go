package filtering_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

func warnsOf(result *filtering.Result, kind summary.Kind) bool {
	return slices.ContainsFunc(result.Warnings, func(w summary.Warning) bool { return w.Kind == kind })
}

func TestAFilterThatLosesTheDataTurnsToAGrid(t *testing.T) {
	y, lattice := modeltest.LevelShift(8, 14)
	logLikelihood, filtered, _ := lattice.Solve()
	got := filterText(t, modeltest.LevelShiftText, lang.Data{"y": y}, filtering.Options{Predict: true})
	if got.Method != filtering.Exact {
		t.Fatal(got.Method, got.Warnings)
	}
	const promised = 0.01
	near.Check(t, "the log-likelihood", got.LogLikelihood, logLikelihood, promised)
	for time, sd := range filtered.SD {
		near.Check(t, "a mean", got.States[0].Mean[time], filtered.Mean[time], promised*sd)
		near.Check(t, "an sd", got.States[0].SD[time], sd, promised*sd)
	}
}

func TestAFilterSaysWhenItHasLostTheData(t *testing.T) {
	const trend = "x[1:2] ~ normal(4, 1)\nx[t] ~ normal((x[t-1] + x[t-2]) / 2, 0.03)\nobserve y[t] ~ student_t(3, x[t], 0.3)"
	for _, c := range []struct {
		high, low int
		lost      bool
	}{{8, 14, true}, {20, 4, true}, {20, 1, false}, {200, 0, false}} {
		y, _ := modeltest.LevelShift(c.high, c.low)
		got := filterText(t, trend, lang.Data{"y": y}, filtering.Options{Particles: 5000})
		if got.Collapsed != c.lost || warnsOf(got, summary.LostData) != c.lost {
			t.Errorf("%d rows after %d: %v", c.low, c.high, got.Warnings)
		}
	}
}

func TestOneFilterKnowsItsError(t *testing.T) {
	const runs = 100
	y := make([]float64, 100)
	for time := range y {
		y[time] = math.Sin(float64(time)/5) + math.Sin(float64(7*time))
	}
	model, err := lang.Compile("x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 0.1)\nobserve y[t] ~ normal(x[t], 0.8)",
		lang.Data{"y": y}, lang.Options{Proposal: lang.Bootstrap})
	modeltest.OK(t, err)
	for _, scheme := range []smc.Resampling{smc.Systematic, smc.Multinomial} {
		options := filtering.Options{Particles: 1000, Resampling: scheme, Threads: 1}
		var sum, squares, variances float64
		for options.Seed = range uint64(runs) {
			result, err := filtering.Run(t.Context(), model, options)
			modeltest.OK(t, err)
			sum, squares, variances = sum+result.LogLikelihood, squares+result.LogLikelihood*result.LogLikelihood, variances+result.Error*result.Error
		}
		sd := math.Sqrt((squares - sum*sum/runs) / (runs - 1))
		near.Check(t, scheme.String()+": the estimated error", math.Sqrt(variances/runs), sd, 4*sd/math.Sqrt(2*runs))
	}
}

func TestTheLikelihoodIsJudgedApartFromTheStates(t *testing.T) {
	// Few particles meet the first row, but that is as simple to average as any rare event.
	rare := filterText(t, "n[1] ~ poisson(3)\nn[t] ~ poisson(3)\nobserve y[t] ~ binomial(n[t], 1)", lang.Data{"y": {10, 3}},
		filtering.Options{Particles: 2500, Replicates: 20, Seed: 1})
	if !warnsOf(rare, summary.Collapse) || warnsOf(rare, summary.ImpreciseLikelihood) {
		t.Errorf("a rare event: %v", rare.Warnings)
	}
	// No one row is hard, but the particles cannot learn eight constants.
	y := make([]float64, 160)
	for time := range y {
		y[time] = 2 * math.Sin(float64(time%8*5))
	}
	static := filterText(t, "x[1:8] ~ normal(0, 1)\nx[t] = x[t-8]\nobserve y[t] ~ logistic(x[t], 0.5)", lang.Data{"y": y},
		filtering.Options{Particles: 500})
	if warnsOf(static, summary.Collapse) || !warnsOf(static, summary.ImpreciseLikelihood) || !static.Collapsed {
		t.Errorf("constants: %v, with an error of %v", static.Warnings, static.Error)
	}
}

// The shift is too mild for any one row to be extreme.
func TestAFilterIsCheckedAgainstTheModesOfThePath(t *testing.T) {
	y := slices.Concat(slices.Repeat([]float64{1.5}, 10), make([]float64, 20))
	const text = "x[1] ~ normal(0, 2)\nx[t] ~ normal(x[t-1], 0.005)\nobserve y[t] ~ student_t(2, x[t], 0.3)"
	exact := filterText(t, text, lang.Data{"y": y}, filtering.Options{})
	got := filterText(t, text, lang.Data{"y": y}, filtering.Options{Particles: 5000})
	if exact.Method != filtering.Exact || !got.Collapsed || !warnsOf(got, summary.MissedPaths) || warnsOf(got, summary.LostData) {
		t.Fatal(exact.Method, got.Warnings)
	}
	near.Check(t, "the error", got.Error, exact.LogLikelihood-got.LogLikelihood, 0.2)
}

// The level jumps by 60 times its scale, which hardly one plain particle in a million does.
func TestADefensiveFilterFollowsARareJump(t *testing.T) {
	step, noise := distuv.StudentsT{Sigma: 0.05, Nu: 4}, distuv.StudentsT{Sigma: 0.3, Nu: 3}
	y := []float64{0.1, -0.2, 0.2, 0, 3.1, 2.8, 3, 3.2, 2.9, 3}
	logLikelihood, want, _ := modeltest.Lattice{
		Low: -3, High: 6, Points: 301, Steps: len(y),
		Transition: func(t int, from, to float64) float64 {
			if t == 0 {
				return distuv.UnitNormal.Prob(to)
			}
			return step.Prob(to - from)
		},
		Potential: func(t int, x float64) float64 { return noise.Prob(y[t] - x) },
	}.Solve()
	const text = "x[1] ~ normal(0, 1)\nx[t] ~ student_t(4, x[t-1], 0.05)\nobserve y[t] ~ student_t(3, x[t], 0.3)"
	got := filterText(t, text, lang.Data{"y": y}, filtering.Options{Method: filtering.Particle})
	if got.Collapsed {
		t.Fatal(got.Warnings)
	}
	const aimed = 0.03
	near.Check(t, "the log-likelihood", got.LogLikelihood, logLikelihood, 4*got.Error)
	for time, sd := range want.SD {
		near.Check(t, "a mean", got.States[0].Mean[time], want.Mean[time], 4*aimed*sd)
		near.Check(t, "an sd", got.States[0].SD[time], sd, 4*aimed*sd)
	}
	if few := filterText(t, text, lang.Data{"y": y}, filtering.Options{Particles: 10000}); !few.Collapsed || !warnsOf(few, summary.RoughState) {
		t.Error("few particles:", few.Warnings)
	}
	feed, err := lang.CompileFeed(text, lang.Options{})
	modeltest.OK(t, err)
	stream, err := filtering.NewStream(feed, filtering.Options{Particles: 10000})
	modeltest.OK(t, err)
	for _, value := range y {
		_, err := stream.Next(value)
		modeltest.OK(t, err)
	}
	if warnings := stream.Warnings(true); len(warnings) != 1 || warnings[0].Kind != summary.RoughState {
		t.Error("a stream of few particles:", warnings)
	}
}

func TestAStreamSaysWhenItHasLostTheData(t *testing.T) {
	for _, c := range []struct {
		high, low     int
		lost, ifEnded bool
	}{{8, 14, true, true}, {20, 4, false, true}, {20, 1, false, false}, {200, 0, false, false}} {
		y, _ := modeltest.LevelShift(c.high, c.low)
		var stream *filtering.Stream
		var saved []byte
		for time, value := range y {
			if time == 0 || time == c.high+2 { // in the middle of the run of far rows
				feed, err := lang.CompileFeed(modeltest.LevelShiftText, lang.Options{Proposal: lang.Bootstrap})
				modeltest.OK(t, err)
				if time > 0 {
					saved, err = stream.MarshalBinary()
					modeltest.OK(t, err)
				}
				stream, err = filtering.NewStream(feed, filtering.Options{Particles: 1000})
				if modeltest.OK(t, err); time > 0 {
					modeltest.OK(t, stream.UnmarshalBinary(saved))
				}
			}
			_, err := stream.Next(value)
			modeltest.OK(t, err)
		}
		so, ended := stream.Warnings(false), stream.Warnings(true)
		if (so != nil) != c.lost || (ended != nil) != c.ifEnded || c.ifEnded && (ended[0].Kind != summary.LostData || ended[0].Time != c.high+2) {
			t.Errorf("%d rows after %d: %v, and at the end %v", c.low, c.high, so, ended)
		}
	}
}
