package smc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

var zero, nan = math.Inf(-1), math.NaN()

// explaining says which particle it was asked about.
type explaining struct{ ssm.Batch[int] }

func (explaining) Explain(t, _ int, parent, state []int) error {
	return fmt.Errorf("from %v to %v at %d", parent, state, t)
}

func TestFailuresNameTheirTimeAndParticle(t *testing.T) {
	for _, c := range []struct {
		logs      [][]float64
		threshold float64
		cause     error
		want      string
	}{
		{[][]float64{{zero, zero, zero}}, 0, ssm.ErrZeroWeights, "at time step 1, every particle has weight zero\nfrom [] to [2] at 0"},
		{[][]float64{{0, 0, zero}, {zero, zero, 0}}, 0, ssm.ErrZeroWeights, "at time step 2, every particle has weight zero\nfrom [1] to [1] at 1"},
		{[][]float64{{0, 0, 0}, {0, nan, zero}}, 0, ssm.ErrNotANumber, "from [1] to [1] at 1"},
		{[][]float64{{0, -900, 0}, {0, nan, 0}}, 0, ssm.ErrNotANumber, "from [1] to [1] at 1"},
		{[][]float64{{zero, zero, 0}, {0, 0, math.Inf(1)}}, 1, ssm.ErrNotANumber, "from [2] to [2] at 1"},
	} {
		model := scripted(append(c.logs, []float64{0, 0, 0})...)
		filter := newFilter(t, ssm.WithBatch(model, ssm.Batch[int](explaining{model.Batch(1)})), Options{Particles: 3, Trigger: WhenESSBelow(c.threshold)})
		history, err := filter.Run(t.Context())
		if !errors.Is(err, c.cause) || !strings.HasSuffix(err.Error(), c.want) || len(history.Reports) != len(c.logs)-1 {
			t.Errorf("%v: got %d reports and the error %q, want %q", c.logs, len(history.Reports), err, c.want)
		}
		if got := filter.LogLikelihood(0); c.cause == ssm.ErrZeroWeights && got != zero || c.cause == ssm.ErrNotANumber && !math.IsNaN(got) {
			t.Errorf("%v: the log-likelihood is %v", c.logs, got)
		}
		if err := filter.Step(); !errors.Is(err, c.cause) {
			t.Errorf("%v: a further step gave the error %v", c.logs, err)
		}
	}
}

func TestParticlesOfWeightZeroDoNotEndTheRun(t *testing.T) {
	for _, threshold := range []float64{0, 1} {
		// Whatever the model makes of a dead particle later, it stays dead.
		model := scripted([]float64{0, zero, zero}, []float64{0, nan, math.Inf(1)}, []float64{0, 5, 5})
		filter := finished(t, model, Options{Particles: 3, Trigger: WhenESSBelow(threshold)})
		mean := filter.Mean(0, func(number int) float64 { return math.Sqrt(-float64(number)) })
		if got := filter.LogLikelihood(0); !near.Within(got, -math.Log(3), 1e-15) || mean != 0 {
			t.Errorf("threshold %v: the log-likelihood is %v, and the mean %v", threshold, got, mean)
		}
	}
}

func TestAFailingChainSparesTheOthers(t *testing.T) {
	lg := modeltest.NewLinearGaussian(10, false)
	for _, fault := range []modeltest.Fault{{Time: 0, Lane: 0, Value: zero}, {Time: 4, Lane: 5, Value: zero}, {Time: 4, Lane: 7, Value: nan}} {
		eachFilter(func(options Options) {
			if options.Lanes == 1 {
				return
			}
			sound, faulty := finished(t, lg, options), finished(t, fault.In(lg), options)
			for lane := range options.Lanes {
				if lane != fault.Lane && (faulty.Err(lane) != nil || !slices.Equal(outcome(faulty, lane), outcome(sound, lane))) {
					t.Errorf("%+v, %+v: lane %d is changed", fault, options, lane)
				}
			}
			if failure, ok := errors.AsType[*ssm.Failure](faulty.Err(fault.Lane)); !ok || failure.Time != fault.Time || failure.Cause != fault.Cause() {
				t.Errorf("%+v, %+v: got the error %v", fault, options, faulty.Err(fault.Lane))
			}
			if faulty.Restart(random.Key{}); faulty.Err(fault.Lane) != nil || faulty.LogLikelihood(fault.Lane) != 0 {
				t.Errorf("%+v, %+v: the failure outlives a restart", fault, options)
			}
		})
	}
}

func TestAWrongSchemeIsRefused(t *testing.T) {
	for _, index := range []int{-1, 1, 3} {
		wrong := func(_ []float64, _ *random.Stream, ancestors []int) { copy(ancestors, []int{0, index, 0}) }
		filter := newFilter(t, scripted([]float64{0, zero, zero}, []float64{0, 0, 0}), Options{Particles: 3, Scheme: wrong})
		if err := filter.Finish(t.Context()); err == nil || !strings.Contains(err.Error(), fmt.Sprint("chose particle ", index)) {
			t.Errorf("index %d gave the error %v", index, err)
		}
	}
}

func TestCancellingStopsBetweenSteps(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	filter := newFilter(t, modeltest.NewTwoState(5, false), Options{Particles: 3})
	if err := filter.Each(ctx, func() error { cancel(); return nil }); !errors.Is(err, context.Canceled) || filter.Time() != 1 {
		t.Errorf("got the error %v after %d steps", err, filter.Time())
	}
}
