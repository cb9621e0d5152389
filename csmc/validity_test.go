package csmc

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

func TestExactlyTheBiasedPassesAreRefused(t *testing.T) {
	for kind, matrices := range loadExactSweeps(t) {
		for _, uniformSlots := range []bool{false, true} {
			options := kind.options(3, 1)
			options.UniformSlots = uniformSlots
			forward := newBench(t, modeltest.NewTwoState(3, kind.pair), options).forward
			_, err := forward.NewBackward(kind.rule, kind.origin)
			if biased := len(matrices) == 0; biased && !errors.Is(err, ErrBiased) || !biased && err != nil {
				t.Errorf("%v: biased is %t, and the error is %v", kind, biased, err)
			}
			// A user's rule may be any admissible one, and may read labels.
			_, err = forward.NewBackward(ownRule{kind.rule}, FromReference)
			if _, coupledErr := forward.NewBackward(CMBS, FromReference); (coupledErr != nil || options.pinned()) != errors.Is(err, ErrBiased) {
				t.Errorf("%v, uniform slots %t: a user's rule gets the error %v", kind, uniformSlots, err)
			}
		}
	}
}

// fits reports whether k has every option that is set in partial.
func (k sweepKind) fits(partial sweepKind) bool {
	return k.pair == partial.pair && k.scheme == max(partial.scheme, smc.Multinomial) &&
		(partial.parent == 0 || k.parent == partial.parent) &&
		(partial.rule == 0 || k.rule == partial.rule) && (partial.origin == 0 || k.origin == partial.origin)
}

func (e exactSweeps) checkChain(t *testing.T, partial sweepKind) {
	var known, possible bool
	for kind, matrices := range e {
		known, possible = known || kind.fits(partial), possible || kind.fits(partial) && len(matrices) > 0
	}
	options := Options{Particles: 2, Resampling: partial.scheme, Origin: partial.origin}
	if partial.parent != 0 {
		options.Parent = partial.parent
	}
	if partial.rule != 0 {
		options.Rule = partial.rule
	}
	chain, err := NewChain(modeltest.NewTwoState(3, partial.pair), options)
	if (err == nil) != possible || known && !possible && !errors.Is(err, ErrBiased) {
		t.Errorf("%v: possible is %t, and the error is %v", partial, possible, err)
	}
	if err == nil {
		o := chain.Options()
		if kind := (sweepKind{o.Resampling, o.Parent.(Move), partial.pair, o.Rule.(Builtin), o.Origin}); len(e[kind]) == 0 || !kind.fits(partial) {
			t.Errorf("%v was completed to %v", partial, kind)
		}
	}
}

func TestChainCompletesAnyOptionsValidly(t *testing.T) {
	exact := loadExactSweeps(t)
	for scheme := range smc.Systematic + 1 {
		for parent := range Force + 1 {
			for rule := range CMBS + 1 {
				for origin := range FromAncestor + 1 {
					exact.checkChain(t, sweepKind{scheme, parent, false, rule, origin})
					exact.checkChain(t, sweepKind{scheme, parent, true, rule, origin})
				}
			}
		}
	}
}

// lagged claims to have lags.
type lagged struct{ modeltest.TwoState }

func (lagged) Shape() ssm.Shape { return ssm.Shape{Columns: 1, Lags: true} }

func TestRulesFollowTheModel(t *testing.T) {
	plain, noDensity := modeltest.NewTwoState(3, false), modeltest.NewLinearGaussian(3, true).OneByOne()
	noDensity.LogTransition = nil
	for _, c := range []struct {
		model   ssm.Model[float64]
		options Options
		rule    Rule
		err     error
	}{
		{plain, Options{}, CMBS, nil},
		{modeltest.NewTwoState(3, true), Options{}, CMBS, nil},
		{plain, Options{Origin: FromAncestor}, MBS, nil},
		{plain, Options{Resampling: smc.Systematic, Parent: Keep}, MBS, nil},
		{noDensity, Options{Resampling: smc.Stratified}, FMAT, nil},
		{noDensity, Options{Rule: AT}, AT, nil},
		{noDensity, Options{Rule: BS}, nil, ErrNoDensity},
		{noDensity, Options{Rule: AT, Origin: FromReference}, nil, ErrNoDensity},
		{noDensity, Options{Parent: Sample}, nil, ErrNoDensity},
		{lagged{plain}, Options{}, FMBS, nil},
		{lagged{plain}, Options{Rule: FMAT}, FMAT, nil},
		{lagged{plain}, Options{Rule: MBS}, nil, ErrBiased},
		{lagged{plain}, Options{Rule: CMBS}, nil, ErrBiased},
		{lagged{plain}, Options{Rule: ownRule{BS}}, nil, ErrBiased},
		{lagged{plain}, Options{Rule: AT, Origin: FromReference}, nil, ErrBiased},
		{lagged{plain}, Options{Parent: Sample}, nil, ErrBiased},
	} {
		c.options.Particles = 2
		chain, err := NewChain(c.model, c.options)
		if !errors.Is(err, c.err) || err == nil && chain.Options().Rule != c.rule {
			t.Errorf("%T, %+v: got the error %v; want %v, or the rule %v", c.model, c.options, err, c.err, c.rule)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"number of particles is 0": {},
		"at least 2 particles":     {Particles: 1},
		"number of lanes is 4":     {Particles: 2, Lanes: 4},
		"not residual":             {Particles: 2, Resampling: smc.Residual},
		"9 is not a move":          {Particles: 2, Parent: Move(9)},
		"needs a rule":             {Particles: 2, Rule: Builtin(9)},
		"and an origin":            {Particles: 2, Origin: 9},
		"GB of memory":             {Particles: 100_000_000, Lanes: 16},
	} {
		if _, err := NewChain(modeltest.NewTwoState(10_000, false), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestMisusedPassesAreRefused(t *testing.T) {
	b := newBench(t, modeltest.NewTwoState(3, false), ForwardOptions{Particles: 2}).add(BS, 0)
	forward, backward, rng := b.forward, b.backwards[0], random.New(1)
	reference, out, short := forward.NewPath(), forward.NewPath(), ssm.NewStates[float64](1, 2)
	refused := func(what string, err error) {
		if err == nil {
			t.Errorf("%s was not refused", what)
		}
	}
	refused("a backward pass before any forward pass", backward.Run(out, rng))
	refused("a short reference", forward.Run(t.Context(), short, rng))
	refused("a stream of other lanes", forward.Run(t.Context(), reference, random.NewLanes(8, random.Key{})))
	modeltest.OK(t, forward.Run(t.Context(), reference, rng))
	refused("a short output", backward.Run(short, rng))
	refused("an output that is the reference", backward.Run(reference, rng))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused("a cancelled forward pass", forward.Run(cancelled, reference, rng))
	refused("a backward pass after an unfinished forward pass", backward.Run(out, rng))
}

func TestRuleNames(t *testing.T) {
	for _, rule := range append(Builtins(), 0) {
		text, err := rule.MarshalText()
		modeltest.OK(t, err)
		parsed := Builtin(-1)
		if err := parsed.UnmarshalText(text); err != nil || parsed != rule {
			t.Errorf("%s was read as %v, with the error %v", text, parsed, err)
		}
	}
	if err := new(Builtin).UnmarshalText([]byte("cmbs")); err == nil || !strings.Contains(err.Error(), "cm-bs") {
		t.Errorf("an unknown name gave the error %v", err)
	}
}
