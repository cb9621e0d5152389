package lang_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// No term is weighed at the third time, and none ever reads these states.
func TestAnInvalidStateFailsTheFilterAtOnce(t *testing.T) {
	const model = `S[1] = 1000
		x[1] = 1e200
		z[1] = -1e200
		flow[t] ~ binomial(S[t-1], t == 3 ? %v : 0.1)
		other[t] ~ poisson(t == 3 ? %v : 10)
		S[t] = S[t-1] - flow[t]
		x[t] = x[t-1] * (t == 3 ? %v : 1)
		z[t] = z[t-1] * (t == 3 ? %v : 1)
		observe y[t] ~ normal(0, 1)`
	for k, third := range [][]any{{0.2, 5, 2, 2}, {1.5, 5, 2, 2}, {0.2, -1, 2, 2}, {0.2, 5, 1e200, 2}, {0.2, 5, 2, 1e200}} {
		compiled, err := lang.Compile(fmt.Sprintf(model, third...), lang.Data{"y": {0, 0, math.NaN(), 0}}, lang.Options{})
		modeltest.OK(t, err)
		filter, err := smc.NewFilter(compiled, smc.Options{Particles: 600})
		modeltest.OK(t, err)
		modeltest.OK(t, filter.Step())
		modeltest.OK(t, filter.Step())
		if err := filter.Step(); errors.Is(err, ssm.ErrNotANumber) != (k > 0) {
			t.Errorf("%v: the third step gives %v", third, err)
		}
	}
}
