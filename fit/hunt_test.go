package fit_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
)

var (
	puzzleCount = flag.Int("models", 16, "the number of random models that TestRandomModels fits")
	firstPuzzle = flag.Int("first", 0, "the seed of the first of them")
	onlyKinds   = flag.String("kinds", "", "the kinds of them to fit, with commas between, if not all")
	onlyMethod  = flag.String("method", "", "the method that fits them, if not the default")
	showPuzzles = flag.Bool("show", false, "log each model, its data and its answer")
	spareCount  = flag.Int("spare", 0, "the number of parameters to add that nothing reads, for the methods of larger models")
	byParticles = flag.Bool("particles", false, "hide their exact filters and smooth forms")
)

func (p puzzle) source() string {
	text := p.text
	for k := len(p.axes) - 1; k >= 0; k-- {
		text = fmt.Sprintf("param %c ~ %s\n%s", 'a'+k, p.axes[k].prior, text)
	}
	return text
}

// A marginal is one parameter's posterior.
type marginal struct{ mean, sd, kurtosis float64 }

// A solution has the posterior's figures, and one draw from it.
type solution struct {
	logEvidence float64
	marginals   []marginal
	draw        [2]float64
}

// solve sums over the grid. Its draw is that of the uniform u.
func (p puzzle) solve(u float64) (s solution) {
	first, second := p.axes[0], axis{values: []float64{0}, logMasses: []float64{0}}
	if len(p.axes) > 1 {
		second = p.axes[1]
	}
	var logs []float64
	for i, a := range first.values {
		for j, b := range second.values {
			logs = append(logs, first.logMasses[i]+second.logMasses[j]+p.logLikelihood(a, b))
		}
	}
	s.logEvidence = floats.LogSumExp(logs)
	masses := [][]float64{make([]float64, len(first.values)), make([]float64, len(second.values))}
	for k, log := range logs {
		mass, i, j := math.Exp(log-s.logEvidence), k/len(second.values), k%len(second.values)
		masses[0][i] += mass
		masses[1][j] += mass
		if u >= 0 && mass > 0 {
			s.draw, u = [2]float64{first.values[i], second.values[j]}, u-mass
		}
	}
	for k, axis := range p.axes {
		mean, second, fourth := floats.Dot(masses[k], axis.values), 0.0, 0.0
		for i, value := range axis.values {
			square := (value - mean) * (value - mean)
			second, fourth = second+masses[k][i]*square, fourth+masses[k][i]*square*square
		}
		s.marginals = append(s.marginals, marginal{mean, math.Sqrt(second), fourth / second / second})
	}
	return s
}

// wrongAt is the number of standard errors beyond which a figure is wrong. A normal error is, 7 times in a million.
const wrongAt = 4.5

// gridError is that of brute force: in a logarithm, or as a share of an sd.
const gridError = 0.002

// A figure is an estimate with its standard error, and the answer.
type figure struct {
	name          string
	got, want, se float64
}

// A score counts runs, and their figures: all, and those beyond 1, 2, 3 and 4 standard errors.
type score struct {
	runs, declined, wrong, figures int
	beyond                         [4]int
}

// add counts a run that did not decline, and describes its wrong figures.
func (s *score) add(figures []figure) string {
	var faults []string
	for _, f := range figures {
		s.figures++
		for k := range s.beyond {
			if !near.Within(f.got, f.want, float64(k+1)*f.se) {
				s.beyond[k]++
			}
		}
		if !near.Within(f.got, f.want, wrongAt*f.se) {
			faults = append(faults, fmt.Sprintf("%s is %.5g, want %.5g with a standard error of %.2g", f.name, f.got, f.want, f.se))
		}
	}
	if faults != nil {
		s.wrong++
	}
	return strings.Join(faults, "; ")
}

// figuresOf sets a fit beside brute force.
func figuresOf(result *fit.Result, solved solution) (figures []figure) {
	if e := result.Evidence; e != nil {
		figures = append(figures, figure{"the log evidence", float64(e.Log), solved.logEvidence, math.Hypot(float64(e.SE), gridError)})
	}
	for k, want := range solved.marginals {
		q, name := result.Parameters[k], result.ParameterNames[k]
		ess := float64(result.Verdict.MinESS)
		for _, other := range []float64{float64(q.ESSTail), float64(q.SD * q.SD / q.MCSE / q.MCSE)} {
			if other < ess {
				ess = other
			}
		}
		figures = append(figures,
			figure{"the mean of " + name, float64(q.Mean), want.mean, max(float64(q.MCSE), gridError*want.sd, 1e-9, unvisited(want, ess))},
			figure{"the sd of " + name, float64(q.SD), want.sd, want.sd * math.Hypot(math.Sqrt((want.kurtosis-1)/(4*ess)), 1/math.Sqrt(8*ess)+gridError)})
	}
	return figures
}

// unvisited is the standard error of a mean whose variance lies in a part so rare that the run cannot know of it, or else 0.
func unvisited(m marginal, ess float64) float64 {
	if m.kurtosis < ess/10 {
		return 0
	}
	return m.sd / math.Sqrt(ess)
}

// An opaque model shows no exact filter and no smooth form.
type opaque struct{ ssm.Bayesian[float64] }

// A hunt keeps a score for each kind of model that it fits, and for each way to filter.
type hunt struct {
	*testing.T
	scores map[string]*score
	spare  int
}

// judge takes a run's figures, or else why it declined.
func (h hunt) judge(heading, run string, p puzzle, figures []figure, declined string) {
	if h.scores[heading] == nil {
		h.scores[heading] = new(score)
	}
	s := h.scores[heading]
	if s.runs++; declined != "" {
		s.declined++
		h.Logf("%s declined: %s", run, declined)
	} else if faults := s.add(figures); faults != "" {
		h.Errorf("%s: %s\n%s\n%.4f", run, faults, p.source(), p.y)
	}
}

func (h hunt) fit(seed int, kind string, p puzzle, solved solution) {
	text := p.source()
	if h.spare > 0 {
		text += fmt.Sprintf("\nparam spare[%d] ~ normal(0, 1)", h.spare)
	}
	var model ssm.Bayesian[float64] = fromText(h, text, p.y...)
	if *byParticles {
		model = opaque{model}
	}
	result, err := fit.Run(h.Context(), model, fit.Options{
		Sampling: fit.Sampling{Seed: uint64(seed), Threads: 1}, Method: fit.Method(*onlyMethod), Evidence: seed/8%2 == 1,
	})
	if err != nil {
		h.Fatalf("model %d: %v\n%s\n%v", seed, err, p.source(), p.y)
	}
	declined := ""
	if !result.Verdict.Converged {
		declined = result.Verdict.String()
	}
	h.judge(kind, fmt.Sprintf("model %d (%s, by %s)", seed, kind, result.Method), p, figuresOf(result, solved), declined)
}

// filter finds the likelihood at some parameters, by the default method and, if that is exact, by particles too.
func (h hunt) filter(seed int, p puzzle, at [2]float64) {
	set := map[string]float64{}
	for k := range p.axes {
		set[string(rune('a'+k))] = at[k]
	}
	model, err := lang.Compile(p.source(), lang.Data{"y": p.y}, lang.Options{Set: set})
	modeltest.OK(h, err)
	if model.Prior(1).Dimension() > 0 {
		return
	}
	for _, method := range []filtering.Method{filtering.Auto, filtering.Particle} {
		result, err := filtering.Run(h.Context(), model, filtering.Options{Seed: uint64(seed), Threads: 1, Method: method})
		if err != nil {
			h.Fatalf("model %d at %v: %v\n%s\n%v", seed, set, err, p.source(), p.y)
		}
		declined, heading := "", fmt.Sprintf("filter (%s)", result.Method)
		if result.Collapsed {
			declined = fmt.Sprint(result.Warnings)
		}
		found := figure{"the log-likelihood", result.LogLikelihood, p.logLikelihood(at[0], at[1]), math.Hypot(result.Error, gridError)}
		h.judge(heading, fmt.Sprintf("model %d, %s at %v", seed, heading, set), p, []figure{found}, declined)
		if result.Method == filtering.Particle || model.Shape().Columns == 0 {
			return
		}
	}
}

func (h hunt) run(kind string, seed int) {
	m := maker{rand.New(rand.NewPCG(uint64(seed), 1))}
	p := kinds[kind](m)
	solved := p.solve(m.Float64())
	if *showPuzzles {
		h.Logf("model %d (%s): %+v\n%s\n%v", seed, kind, solved, p.source(), p.y)
	}
	h.fit(seed, kind, p, solved)
	h.filter(seed, p, solved.draw)
}

// These have, in turn: twice a mode that few draws of the prior lead to; a long, thin arm; a switch that
// one particle in ten thousand makes; two funnels under vague priors; twice regimes that hold the chains in one mode;
// a jump that large noise could stand for; a narrow mode nine sds out in the prior; a mirror image beyond a valley that noise blurs;
// another narrow mode far out; two rare jumps that fit only together; and a far period beside an outlier.
func TestHardRandomModels(t *testing.T) {
	h := hunt{t, map[string]*score{}, 0}
	h.run("cycle", 20675)
	h.run("cycle", 21707)
	h.run("local level", 21502)
	h.run("regimes", 1077)
	h.run("hierarchy", 1001)
	h.run("hierarchy", 51025)
	h.run("switching", 1031)
	h.run("switching", 60488)
	h.run("jumps", 70860)
	h.run("clusters", 81242)
	h.run("folded state", 91619)
	h.run("clusters", 201740)
	h.run("jumps", 401246)
	h.run("switching", 500109)
	h.spare = 4 // which makes the method joint, whose draws alone do not show these arms
	h.run("local level", 120206)
	h.run("local level", 120401)
	h.run("regimes", 120022)
	h.run("switching", 140194) // a period that filters alone do not find
	h.spare = 8
	h.run("cycle", 168132)       // a plain at an amplitude of 0
	h.run("folded mean", 168070) // peaks that a vague prior's width does not tell apart
	for heading, s := range h.scores {
		if s.declined > 0 {
			t.Errorf("%s: %+v", heading, *s)
		}
	}
}

// Small random models with outliers, vague priors, rare events and several modes are fitted with no options but,
// for half of them, the evidence. Each is then filtered at a draw from its posterior. A run may decline, but not be wrong.
func TestRandomModels(t *testing.T) {
	h := hunt{t, map[string]*score{}, *spareCount}
	names := slices.Sorted(maps.Keys(kinds))
	if *onlyKinds != "" {
		names = strings.Split(*onlyKinds, ",")
	}
	for seed := *firstPuzzle; seed < *firstPuzzle+*puzzleCount; seed++ {
		h.run(names[seed%len(names)], seed)
	}
	declined := 0
	for _, heading := range slices.Sorted(maps.Keys(h.scores)) {
		t.Logf("%s: %+v", heading, *h.scores[heading])
		declined += h.scores[heading].declined
	}
	if declined > max(*puzzleCount/8, 1) {
		t.Errorf("%d runs on %d models declined", declined, *puzzleCount)
	}
}
