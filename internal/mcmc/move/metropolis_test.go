package move

import (
	"math"
	"reflect"
	"testing"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

// obstructed is a law that is not valid, at some evaluations, in some lanes.
type obstructed struct {
	law
	calls   int
	invalid func(call, lane int) bool
}

func (o *obstructed) Evaluate(x, logDensity, gradient []float64) {
	o.law.Evaluate(x, logDensity, gradient)
	o.calls++
	for lane := range logDensity {
		if o.invalid != nil && o.invalid(o.calls, lane) {
			logDensity[lane] = math.NaN()
		}
	}
}

func TestTheWalkLearnsTheTarget(t *testing.T) {
	for _, c := range []struct {
		law
		lanes, steps int
		stray        float64
		invalid      func(call, lane int) bool
	}{
		{law: autoregression("one coordinate", 1, 0, 0, 12), lanes: 8, steps: 100},
		{law: autoregression("scales far apart", 3, 0, 0.5, 21), lanes: 8, steps: 400},
		{law: autoregression("a ridge", 2, 0, 0.99999, 6), lanes: 8, steps: 400},
		{law: autoregression("ten coordinates", 10, 0, 0.9, 3), lanes: 8, steps: 2000},
		{law: autoregression("one chain", 2, 0, 0.5, 14), lanes: 1, steps: 1500},
		{autoregression("no acceptance", 2, 0, 0, 6), 8, 500, 0, func(call, _ int) bool { return call > 40 && call < 120 }},
		{autoregression("a stuck stray", 2, 0, 0, 0), 8, 300, 1e6, func(_, lane int) bool { return lane == 0 }},
		{autoregression("a travelling stray", 2, 0, 0, 0), 8, 300, 1e6, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, rng := c.start(c.lanes, random.Key{Seed: 1}, false)
			for k := range s.Current.X {
				s.Current.X[k], _ = c.moments(k / c.lanes)
			}
			s.Current.X[0] += c.stray
			s.Refresh()
			s.Target = &obstructed{law: c.law, invalid: c.invalid}
			m := NewMetropolis(s, MetropolisOptions{})
			warm(m, rng, c.steps)
			learnt := m.groups[0]
			for i, row := range learnt.Shape.Components[0].Factor {
				_, variance := c.moments(i)
				near.Check(t, "the log of a deviation over the truth", math.Log(kernel.Dot(row, row)/variance)/2, 0, 0.5)
			}
			for range 500 {
				m.Draw(rng)
			}
			near.Check(t, "the acceptance rate", Total(s.Tallies...).Acceptance(), m.aim, 0.1)
			learnt.Turn += 500
			if !reflect.DeepEqual(learnt, m.groups[0]) {
				t.Error("it went on learning after warm-up")
			}
		})
	}
}

func TestStepsAndJumpsAreRight(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, l := range []law{autoregression("normal", 4, 0, 0.9, 3), logExponential(3), halfNormal(2)} {
		var times [2]float64
		for k, jumps := range []bool{false, true} {
			s, rng := l.start(8, random.Key{Seed: 2}, false)
			m := NewMetropolis(s, MetropolisOptions{Jumps: jumps, Repeats: 2})
			warm(m, rng, MetropolisWarmup(l.dimension, 8))
			times[k] = checkMoments(checks, l, s, m, rng, modeltest.Draws(500))
			if invalid := Total(s.Tallies...).Invalid; (invalid > 0) != (l.name == "half normal") {
				t.Errorf("%s: %d proposals were invalid", l.name, invalid)
			}
			if count := testing.AllocsPerRun(20, func() { m.Draw(rng) }); count > 2*2 { // the law's own
				t.Errorf("%v allocations", count)
			}
		}
		if !(times[1] < times[0]) {
			t.Errorf("%s: the autocorrelation time is %.1f with jumps, and %.1f without", l.name, times[1], times[0])
		}
	}
}

func TestMetropolisGroupsDrawAsTheyWouldApart(t *testing.T) {
	checkGroups(t, halfNormal(2), false, func(s *State) Move { return NewMetropolis(s, MetropolisOptions{Jumps: true, Repeats: 3}) })
}

type studentMove struct {
	Move
	mover *Student
}

func (s studentMove) Draw(rng *random.Stream) { s.mover.Move(rng) }

func TestAStudentIsRightUnderAPoorMixture(t *testing.T) {
	l, mix := logExponential(3), NewMix()
	s, rng := l.start(8, random.Key{Seed: 3}, false)
	mover := NewStudent(s, &mix)
	for lane := range 8 {
		mover.Use(lane, student.Diagonal(3, []float64{1, 2, 3}))
	}
	checks := modeltest.NewChecks(t)
	for _, mix.Share = range []Share{0, 8} {
		checkMoments(checks, l, s, studentMove{mover: mover}, rng, modeltest.Draws(1000))
	}
}

// noisy is a law whose density is multiplied by lognormal noise of mean 1.
type noisy struct {
	law
	variance float64
	rng      *random.Stream
}

func (n noisy) Evaluate(x, logDensity, _ []float64) {
	n.law.Evaluate(x, logDensity, nil)
	for lane := range logDensity {
		logDensity[lane] += math.Sqrt(n.variance)*n.rng.Normal() - n.variance/2
	}
}

func TestANoisyTargetIsRightAndItsNoiseIsMeasured(t *testing.T) {
	const variance = 1.3
	l := logExponential(2)
	s, rng := l.start(8, random.Key{Seed: 4}, false)
	s.Target = noisy{l, variance, random.New(4)}
	m, checks := NewMetropolis(s, MetropolisOptions{Jumps: true, Noisy: true}), modeltest.NewChecks(t)
	warm(m, rng, 400)
	checkMoments(checks, l, s, m, rng, modeltest.Draws(1000))
	var ceilings []float64
	for range 200 {
		for range 40 {
			m.Draw(rng)
		}
		var noise Noise
		s.Reestimate(&noise)
		ceilings = append(ceilings, noise.Ceiling())
	}
	checks.Mean("the ceiling", ceilings, 0.4201) // 2 Phi(-sqrt(variance / 2))
	measured := Noise{Sum: 4.201, Pairs: 10}
	near.Check(t, "the variance", measured.Variance(), variance, 0.001)
	near.Check(t, "the variance with four times the particles", measured.Scaled(0.25, 0.3).Variance(), variance/4, 0.001)
}
