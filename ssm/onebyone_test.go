package ssm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func still[S any]() ssm.OneByOne[S] {
	return ssm.OneByOne[S]{
		Times:        2,
		First:        func(*random.Stream) (state S) { return state },
		Next:         func(_ int, state S, _ *random.Stream) S { return state },
		LogPotential: func(int, S) float64 { return 0 },
	}
}

func TestValidate(t *testing.T) {
	type (
		plain struct {
			Name string
			X    [2]float64
		}
		deep struct{ Rows [2]struct{ P *int } }
	)
	cloned, noNext := still[[]int](), still[int]()
	cloned.Clone, noNext.Next = slices.Clone, nil
	for k, c := range []struct {
		model any
		want  string
	}{
		{still[plain](), ""}, {cloned, ""}, {noNext, "needs First, Next"},
		{still[[]int](), "Clone"}, {still[map[int]int](), "Clone"}, {still[deep](), "Clone"},
		{ssm.WithBatch(noNext, noNext.Batch(1)), "needs First, Next"},
	} {
		if err := c.model.(ssm.Validator).Validate(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got the error %v, want %q", k, err, c.want)
		}
	}
}

func statesOf[S any](values ...S) ssm.States[S] {
	states := ssm.NewStates[S](1, len(values))
	copy(states.Column(0), values)
	return states
}

func TestJoinHoldsTheTransitionAndThePairPotential(t *testing.T) {
	const lanes = 8
	model := still[float64]()
	if _, joins := model.Batch(lanes).(ssm.TransitionDensity[float64]); joins || model.Shape().PairPotential {
		t.Error("a plain model claims a density or a pair potential")
	}
	model.LogTransition = func(t int, previous, x float64) float64 { return float64(t) * (x - previous) }
	model.LogPairPotential = func(_ int, previous, x float64) float64 { return previous * x }
	rng, out := random.New(1), make([]float64, 3*lanes)
	previous, path, logWeights := statesOf(rng.Normals(3*lanes)...), statesOf(rng.Normals(4*lanes)...), rng.Normals(3*lanes)
	model.Batch(lanes).(ssm.TransitionDensity[float64]).Join(2, previous, path, logWeights, out)
	for k, parent := range previous.Column(0) {
		x := path.Column(0)[2*lanes+k%lanes]
		if want := logWeights[k] + 2*(x-parent) + parent*x; !near.Within(out[k], want, 1e-14) {
			t.Errorf("element %d is %v, not %v", k, out[k], want)
		}
	}
}

func checkMeasures[S any](t *testing.T, model ssm.Model[S], path ssm.States[S], name string, want ...float64) {
	t.Helper()
	measurer, err := ssm.MeasurerOf(model.Shape(), model.Batch(1))
	modeltest.OK(t, err)
	if got := measurer.MeasurePath(path); !slices.Equal(measurer.Names(), []string{name}) || !slices.Equal(got[0], want) {
		t.Errorf("%T: got %v = %v, want %s = %v", model, measurer.Names(), got, name, want)
	}
}

func TestMeasurers(t *testing.T) {
	checkMeasures(t, still[int](), statesOf(3, 4), "x", 3, 4)
	checkMeasures(t, modeltest.NewTwoState(2, false), statesOf(1., 0.), "x", 1, 0)
	words := still[string]()
	if _, err := ssm.MeasurerOf(words.Shape(), words.Batch(1)); err == nil {
		t.Error("a string with no variables was measured")
	}
	words.Variables = []ssm.Variable[string]{{Name: "length", Of: func(word string) float64 { return float64(len(word)) }}}
	checkMeasures(t, words, statesOf("a", "bcd"), "length", 1, 3)
}

func TestColumnsAndTheirPaddingDoNotOverlap(t *testing.T) {
	const columns, length = 3, 11
	frames := ssm.NewFrames[int](2, columns, length)
	for k := range 2 * columns {
		copy(frames[k/columns].Column(k % columns)[:kernel.Padded(length)], slices.Repeat([]int{k}, kernel.Padded(length)))
	}
	for k := range 2 * columns {
		if got := frames[k/columns].From(8).Column(k % columns); !slices.Equal(got, []int{k, k, k}) || frames[k/columns].Column(k % columns)[0] != k {
			t.Errorf("column %d ends with %v", k, got)
		}
	}
	if got := (ssm.States[int]{}).From(8).Len(); got != 0 {
		t.Errorf("an empty table has %d elements", got)
	}
}
