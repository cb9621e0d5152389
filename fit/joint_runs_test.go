package fit_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/simulate"
	"github.com/mote/mote/summary"
)

// everyKindText has a state that is whitened, one that is integrated out and one that is summed out.
const everyKindText = `
	param phi   ~ uniform(0, 0.9)
	param sigma ~ gamma(6, 12)
	param p     ~ beta(3, 3)
	h[1] ~ normal(0, sigma)
	h[t] ~ normal(phi * h[t-1], sigma)
	x[1] ~ normal(0, 1)
	x[t] ~ normal(phi * x[t-1], exp(h[t] / 2))
	s[1] ~ bernoulli(p)
	s[t] ~ bernoulli(s[t-1] ? p : 0.3)
	observe y[t] ~ normal(x[t], 0.5)
	observe n[t] ~ poisson_log(h[t] + s[t])`

func simulated(t *testing.T, text string, steps int, seed uint64) (*lang.Model, *simulate.DataSet) {
	t.Helper()
	source, err := lang.Compile(text, nil, lang.Options{Steps: steps})
	modeltest.OK(t, err)
	truth, err := simulate.Run(source, seed)
	modeltest.OK(t, err)
	model, err := lang.Compile(text, truth.Data(), lang.Options{})
	modeltest.OK(t, err)
	return model, truth
}

// Simulation-based calibration (Talts et al., 2018): values that data were simulated from have a
// uniform rank among draws given those data. The draws are the last of each chain, and so independent.
func TestJointIsCalibrated(t *testing.T) {
	const chains, steps, draws = 8, 8, 40
	names := []string{"phi", "sigma", "p", "the final h", "the final x"}
	ranks := make([][chains + 1]float64, len(names))
	for replicate := range uint64(modeltest.Draws(120)) {
		model, truth := simulated(t, everyKindText, steps, replicate)
		options := fit.Options{Method: fit.Joint, Sampling: fit.Sampling{Seed: replicate, Chains: chains, Draws: draws}}
		result, err := fit.Run(t.Context(), model, options)
		modeltest.OK(t, err)
		var values []float64
		for _, parameter := range truth.Parameters {
			values = append(values, parameter.Values[0])
		}
		for q, value := range append(values, truth.States[0].Values[steps-1], truth.States[1].Values[steps-1]) {
			rank := 0
			for _, draw := range result.Joint {
				if draw.Iteration == draws-1 && slices.Concat(draw.Parameters, draw.States)[q] < value {
					rank++
				}
			}
			ranks[q][rank]++
		}
	}
	checks := modeltest.NewChecks(t)
	for q, name := range names {
		checks.Fit(name, ranks[q][:], slices.Repeat([]float64{1}, chains+1))
	}
}

func TestJointDrawsDependOnNeitherThreadsNorInterruptions(t *testing.T) {
	texts := map[string]string{"Gibbs sweep": `param a ~ normal(0, 1)
		s[t] ~ bernoulli(0.3)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1] + a * s[t], 0.3)
		observe y[t] ~ normal(x[t], 0.5)`}
	for move, more := range jointMoves {
		texts[move] = everyKindText + more
	}
	for move, text := range texts {
		for _, chains := range []int{3, 16} {
			// Each run compiles the model afresh, as a new process would.
			run := func(options fit.Sampling) *fit.Result {
				model, _ := simulated(t, text, 8, 1)
				options.Seed, options.Chains = 1, chains
				return runJoint(t, model, move, options)
			}
			var saved bytes.Buffer
			run(fit.Sampling{Draws: 17, Threads: 2, Checkpoint: func(c *sampling.Checkpoint) error {
				saved.Reset()
				return gob.NewEncoder(&saved).Encode(c)
			}})
			var checkpoint sampling.Checkpoint
			modeltest.OK(t, gob.NewDecoder(&saved).Decode(&checkpoint))
			want, got := run(fit.Sampling{Draws: 40, Threads: 1}), run(fit.Sampling{Draws: 40, Threads: 3, Resume: &checkpoint})
			if !reflect.DeepEqual(got.Joint, want.Joint) || !slices.Equal(got.Reasons, want.Reasons) {
				t.Errorf("the draws of %d chains by %s differ", chains, move)
			}
		}
	}
}

func TestJointCountsInvalidProposals(t *testing.T) {
	const text = "param b ~ normal(0.5, 0.5)\nx[t] ~ normal(0, b)\nobserve y[t] ~ poisson_log(x[t])"
	for move, more := range jointMoves {
		result := runJoint(t, fromText(t, text+more, 1, 0, 2), move, fit.Sampling{Seed: 1, Draws: 100})
		warned := slices.ContainsFunc(result.Warnings, func(w summary.Warning) bool { return w.Kind == summary.InvalidProposals })
		if least := slices.Min(slices.Concat(result.ParameterDraws[0]...)); result.Invalid == 0 || !warned || least <= 0 {
			t.Errorf("%d proposals were invalid, the least draw is %v, and the warnings are %v", result.Invalid, least, result.Warnings)
		}
	}
}

// Every trajectory that meets a cliff in the density diverges. Warm-up may then leave steps so short that
// no chain reaches it, and the run fails by its R-hat alone. So several runs are made.
func TestJointHeedsDivergences(t *testing.T) {
	text := "param a ~ normal(0, 1)\ntarget += a > 1.5 ? -1e9 : 0\nx[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)"
	model, named := fromText(t, text+jointMoves["Hamiltonian"], 1, 2), false
	for seed := range uint64(3) {
		verdict := runJoint(t, model, "Hamiltonian", fit.Sampling{Seed: seed, Chains: 8, Draws: 100}).Verdict
		if verdict.Converged {
			t.Errorf("seed %d converged", seed)
		}
		named = named || slices.ContainsFunc(verdict.Problems, func(p summary.Problem) bool { return p.Figure == summary.Divergences })
	}
	if !named {
		t.Error("no verdict names the divergences")
	}
	result, err := fit.Run(t.Context(), model, fit.Options{Sampling: fit.Sampling{Seed: 1, Chains: 8, Draws: 100}})
	modeltest.OK(t, err)
	if result.Method == fit.Joint {
		t.Errorf("the pilot did not hand over: %v", result.Reasons)
	}
}

func TestJointDoesNotVouchForAFoldedPath(t *testing.T) {
	text := "param s ~ lognormal(-2, 0.1)\nx[1] ~ normal(0.5, 3)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ normal(x[t]^2, 0.3)"
	verdict := runJoint(t, fromText(t, text, 4, 4.2, 3.9), "moved", fit.Sampling{Seed: 1, Chains: 8, Draws: 100}).Verdict
	if verdict.Converged || !slices.ContainsFunc(verdict.Problems, func(p summary.Problem) bool { return p.Figure == summary.PathModes }) {
		t.Errorf("the verdict is %v", verdict)
	}
}

func TestOnlyAFoldThatTheDataCannotUndoCallsForParticles(t *testing.T) {
	const growth = "param s ~ half_normal(1)\nx[1] ~ normal(0.5, 0.1)\nx[t] ~ normal(x[t-1] * (2 - x[t-1]), s)\n"
	for observed, want := range map[string]fit.Method{"x[t]": fit.Joint, "x[t]^2": fit.PGibbs} {
		choice, err := fit.Plan(fromText(t, growth+"observe y[t] ~ normal("+observed+", 0.1)", 0.5, 0.8, 0.9), fit.Options{})
		if err != nil || choice.Method != want {
			t.Errorf("with %s observed, the method is %v, and the error %v", observed, choice.Method, err)
		}
	}
}

// A poor approximation leaves the posterior exact, but takes many times the gradients.
func TestJointWhitensSharesAndCutStates(t *testing.T) {
	const walk = "param s ~ lognormal(-2.5, 0.3)\nx[1, 1:K] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ "
	for _, text := range []string{
		"K = 2\n" + walk + "multinomial(1000, softmax(append_row(x[t], 0)))",
		"K = 5\n" + walk + "multinomial(1000, softmax(append_row(x[t], 0)))",
		"K = 3\n" + walk + "dirichlet(300 * softmax(append_row(x[t], 0)))",
		"K = 3\n" + walk + "dirichlet_multinomial(1000, 300 * softmax(append_row(x[t], 0)))",
		"K = 1\n" + walk + "ordered_logistic(x[t], [-1, 0, 1])",
		"param s ~ lognormal(-2.5, 0.3)\nx[1] ~ gamma(8, 8)\nx[t] ~ normal(x[t-1], s) T[0, ]\nobserve y[t] ~ poisson(x[t])",
	} {
		model, _ := simulated(t, text, 60, 1)
		result, err := fit.Run(t.Context(), model, fit.Options{Sampling: fit.Sampling{Seed: 1, Chains: 8, Draws: 200}})
		modeltest.OK(t, err)
		steps := 1
		if found := regexp.MustCompile(`about (\d+) leapfrog`).FindStringSubmatch(strings.Join(result.Reasons, " ")); found != nil {
			steps, _ = strconv.Atoi(found[1])
		}
		const mostGradients = 30 // for each effective draw
		if gradients := float64(8*200*steps) / float64(result.Verdict.MinESS); result.Method != fit.Joint || !(gradients < mostGradients) {
			t.Errorf("%s\nis fitted by %s, with %.0f gradients for each effective draw", text, result.Method, gradients)
		}
	}
}

func TestALongSeriesGetsJointUnlessItsPosteriorIsAwkward(t *testing.T) {
	const level = "param b ~ lognormal(0, 0.1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1] / 2 + %s, 0.5)\nobserve y[t] ~ normal(x[t], b)"
	for mean, want := range map[string]fit.Method{"a": fit.Joint, "a^2": fit.Exact} {
		model, _ := simulated(t, "param a ~ mixture([0.5, 0.5], normal(-1, 0.2), normal(1, 0.2))\n"+fmt.Sprintf(level, mean), 400, 1)
		result, err := fit.Run(t.Context(), model, fit.Options{Sampling: fit.Sampling{Seed: 1}})
		if modeltest.OK(t, err); result.Method != want || !result.Verdict.Converged {
			t.Errorf("with the mean %s, the method is %s and the verdict %v", mean, result.Method, result.Verdict)
		}
	}
}
