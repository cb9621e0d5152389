package lang_test

import (
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
)

func TestRoundingOfAProbabilityStopsNoRun(t *testing.T) {
	// The first sum is 1 + 2e-16, and the difference is -3e-17.
	const text = `data a, b
		sure[t] = a[t] + b[t] + c
		n[t] ~ binomial(9, sure[t])
		s[t] ~ categorical(1 - sure[t], 0.3 - c - 0.2, sure[t])
		observe y[t] ~ binomial(n[t] + s[t], sure[t])`
	run := func(a float64) (float64, error) {
		model, err := lang.Compile("c = 0.1\n"+text, lang.Data{"a": {a}, "b": {0.56}, "y": {12}}, lang.Options{})
		modeltest.OK(t, err)
		filter, err := smc.NewFilter(model, smc.Options{Particles: 16})
		modeltest.OK(t, err)
		err = filter.Finish(t.Context())
		return filter.LogLikelihood(0), err
	}
	if logLikelihood, err := run(0.34); err != nil || !near.Within(logLikelihood, 0, 1e-13) {
		t.Errorf("the log-likelihood of a sure event is %v, with error %v", logLikelihood, err)
	}
	if _, err := run(0.340001); err == nil || !strings.Contains(err.Error(), "must be between 0 and 1, but is 1.000001") {
		t.Errorf("an invalid probability gave error %v", err)
	}
}
