package filtering_test

import (
	"slices"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// The third row calls for a switch. Particles that all fail to make it have equal weights.
func TestARareSwitchIsTriedOrToldOf(t *testing.T) {
	for name, states := range map[string]string{
		"either way": "s[1] ~ bernoulli(0.4)\ns[t] ~ bernoulli(s[t-1] ? 0.9999 : 0.0001)",
		"by time":    "s[t] ~ bernoulli_logit(t - 21)",
		"category":   "s[t] ~ categorical([1e-8, 0, 0.5, 0.5 - 1e-8])",
		"count":      "s[t] ~ binomial(2, 1 - 1e-8)",
	} {
		t.Run(name, func(t *testing.T) { checkRareSwitch(t, states+"\nobserve y[t] ~ normal(s[t] == 1 ? -6 : 0, 0.8)") })
	}
}

func checkRareSwitch(t *testing.T, text string) {
	model, err := lang.Compile(text, lang.Data{"y": {0.3, -0.5, -6.2, 0.4, 1}}, lang.Options{})
	modeltest.OK(t, err)
	run := func(options filtering.Options) *filtering.Result {
		result, err := filtering.Run(t.Context(), model, options)
		modeltest.OK(t, err)
		return result
	}
	want, tuned := run(filtering.Options{}), run(filtering.Options{Method: filtering.Particle})
	near.Check(t, "the log-likelihood", tuned.LogLikelihood, want.LogLikelihood, 4*tuned.Error)
	few := run(filtering.Options{Particles: 100})
	told := slices.ContainsFunc(few.Warnings, func(w summary.Warning) bool { return w.Kind == summary.UnmovedState })
	if tuned.Collapsed || !few.Collapsed || !told {
		t.Errorf("with tuned particles it warns of %v, and with few of %v", tuned.Warnings, few.Warnings)
	}
}
