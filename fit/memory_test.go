package fit_test

import (
	"errors"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
)

func TestDrawsThatCannotBeKeptAreRefusedBeforeAnyPilot(t *testing.T) {
	model, err := lang.Compile(`param s ~ half_normal(1)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], s)
		observe y[t] ~ poisson_log(x[t])`, lang.Data{"y": {1, 3, 0}}, lang.Options{})
	modeltest.OK(t, err)
	for _, method := range []fit.Method{fit.Auto, fit.Joint, fit.PGibbs, fit.PMMH} {
		began := ""
		sampling := fit.Sampling{Chains: 4096, Draws: 1e9, Progress: func(phase string, _, _ int) { began = phase }}
		_, err := fit.Run(t.Context(), model, fit.Options{Sampling: sampling, Method: method})
		if !errors.Is(err, ssm.ErrTooLarge) || began != "" {
			t.Errorf("%s: got %v, after the phase %q", method, err, began)
		}
	}
}
