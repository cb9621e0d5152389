package rewrite_test

import (
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// wantAfter checks the model as a pass leaves it.
func wantAfter(t *testing.T, pass, text string, options resolve.Options, want string) {
	t.Helper()
	parsed, err := syntax.Parse(&source.File{Name: "model", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	dumps := map[string]string{}
	options.Dump = func(pass string, m *ir.Model) { dumps[pass] = m.String() }
	if _, err := resolve.Model(parsed, options); err != nil {
		t.Fatal(err)
	}
	if want = strings.ReplaceAll(want, "\t", "") + "\n"; dumps[pass] != want {
		t.Errorf("after %s, got\n%swant\n%s", pass, dumps[pass], want)
	}
}

func TestOrder(t *testing.T) {
	const text = "a[1] ~ normal(0, 1)\nb[1] ~ normal(a[1], 1)\nb[t] ~ normal(b[t-1], 2)\na[t] ~ normal(a[t-1], 3)"
	wantAfter(t, "order", text, resolve.Options{}, `state a at 1 ~ normal[0 1]
		state a ~ normal[state0[t-1] 3]
		state b at 1 ~ normal[state0 1]
		state b ~ normal[state1[t-1] 2]`)
}

func TestCondition(t *testing.T) {
	wantAfter(t, "condition", "observe y[t] ~ normal(y[t-1], 1)", resolve.Options{ConditionOn: 3},
		`observe data0 y at 1 none
		observe data0 y ~ normal[select(present1[t-1], data1[t-1], data0[t-1]) 1]`)
}

func TestPositive(t *testing.T) {
	wantAfter(t, "positive", "data u\nobserve y[t] ~ beta(1, 1 - inv_logit(u[t]))", resolve.Options{},
		`observe data1 y ~ beta[1 (1 / (exp(neg(neg(data0))) + 1))]`)
}

func TestNoiseless(t *testing.T) {
	wantAfter(t, "noiseless", "x[t] ~ normal(t, 0)", resolve.Options{}, `state x = t`)
}

func TestARunOfTheFirstReleaseKeepsItsMeaning(t *testing.T) {
	const text = "step 1\nx[1:2] = [1, 2]\nx[t] = x[t-2]\nc[t] = accumulate(dt)\nobserve y[t] ~ normal(x[t], 1)"
	parsed, err := syntax.Parse(&source.File{Name: "model", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	for old, observations := range map[bool]int{true: 2, false: 1} {
		m, err := resolve.Model(parsed, resolve.Options{FirstRelease: old})
		if err != nil || m.LeadIn != old || len(m.Observations) != observations {
			t.Errorf("FirstRelease %v gave %v, %v", old, m, err)
		}
	}
}
