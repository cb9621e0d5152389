package fit_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/near"
)

var (
	puzzleCount = flag.Int("models", 16, "the number of random models that TestRandomModels fits")
	firstPuzzle = flag.Int("first", 0, "the seed of the first of them")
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

// solve sums over the grid.
func (p puzzle) solve() (logEvidence float64, marginals []marginal) {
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
	logEvidence = floats.LogSumExp(logs)
	masses := [][]float64{make([]float64, len(first.values)), make([]float64, len(second.values))}
	for k, log := range logs {
		mass := math.Exp(log - logEvidence)
		masses[0][k/len(second.values)] += mass
		masses[1][k%len(second.values)] += mass
	}
	for k, axis := range p.axes {
		mean, second, fourth := floats.Dot(masses[k], axis.values), 0.0, 0.0
		for i, value := range axis.values {
			square := (value - mean) * (value - mean)
			second, fourth = second+masses[k][i]*square, fourth+masses[k][i]*square*square
		}
		marginals = append(marginals, marginal{mean, math.Sqrt(second), fourth / second / second})
	}
	return logEvidence, marginals
}

// wrongAt is the number of standard errors beyond which a figure is wrong. A normal error is, 7 times in a million.
const wrongAt = 4.5

// A score counts the figures that were compared, and those that were more than 3 standard errors off.
type score struct{ runs, declined, wrong, figures, beyondThree int }

// faults compares a result with brute force.
func (s *score) faults(p puzzle, result *fit.Result) (faults []string) {
	const gridError = 0.002
	compare := func(name string, got, want, se float64) {
		if s.figures++; !near.Within(got, want, 3*se) {
			s.beyondThree++
		}
		if !near.Within(got, want, wrongAt*se) {
			faults = append(faults, fmt.Sprintf("%s is %.5g, want %.5g with a standard error of %.2g", name, got, want, se))
		}
	}
	logEvidence, marginals := p.solve()
	if e := result.Evidence; e != nil {
		compare("the log evidence", float64(e.Log), logEvidence, math.Hypot(float64(e.SE), gridError))
	}
	for k, want := range marginals {
		q, name := result.Parameters[k], result.ParameterNames[k]
		ess := float64(result.Verdict.MinESS)
		for _, other := range []float64{float64(q.ESSTail), float64(q.SD * q.SD / q.MCSE / q.MCSE)} {
			if other < ess {
				ess = other
			}
		}
		compare("the mean of "+name, float64(q.Mean), want.mean, max(float64(q.MCSE), gridError*want.sd, 1e-9, unvisited(want, ess)))
		compare("the sd of "+name, float64(q.SD), want.sd, want.sd*math.Hypot(math.Sqrt((want.kurtosis-1)/(4*ess)), 1/math.Sqrt(8*ess)+gridError))
	}
	return faults
}

// unvisited is the standard error of a mean whose variance lies in a part so rare that the run cannot know of it, or else 0.
func unvisited(m marginal, ess float64) float64 {
	if m.kurtosis < ess/10 {
		return 0
	}
	return m.sd / math.Sqrt(ess)
}

// Small random models with outliers, vague priors, rare events and several modes are fitted with
// no options but, for every other one, the evidence. A run may decline, but not be wrong.
func TestRandomModels(t *testing.T) {
	scores := make([]score, len(kinds))
	for seed := *firstPuzzle; seed < *firstPuzzle+*puzzleCount; seed++ {
		kind, s := kinds[seed%len(kinds)], &scores[seed%len(kinds)]
		p := kind.make(maker{rand.New(rand.NewPCG(uint64(seed), 1))})
		options := fit.Options{Sampling: fit.Sampling{Seed: uint64(seed), Threads: 1}, Evidence: seed/len(kinds)%2 == 1}
		result, err := fit.Run(t.Context(), fromText(t, p.source(), p.y...), options)
		if s.runs++; err != nil {
			t.Fatalf("model %d: %v\n%s\n%v", seed, err, p.source(), p.y)
		}
		if !result.Verdict.Converged {
			s.declined++
			t.Logf("model %d (%s, by %s) declined: %v", seed, kind.name, result.Method, result.Verdict)
		} else if faults := s.faults(p, result); faults != nil {
			s.wrong++
			t.Errorf("model %d (%s, by %s): %s\n%s\n%.4f", seed, kind.name, result.Method, strings.Join(faults, "; "), p.source(), p.y)
		}
	}
	declined := 0
	for k, s := range scores {
		t.Logf("%s: %+v", kinds[k].name, s)
		declined += s.declined
	}
	if declined > max(*puzzleCount/8, 1) {
		t.Errorf("%d of %d runs declined", declined, *puzzleCount)
	}
}
