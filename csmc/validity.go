package csmc

import (
	"errors"
	"fmt"

	"github.com/mote/mote/smc"
)

// Origin says where each backward step starts from.
type Origin int

const (
	// FromReference draws l_t from K_{t, b_{t+1}, l_{t+1}}(b_t, ·).
	FromReference Origin = iota + 1
	// FromAncestor draws l_t from K_{t, l_{t+1}, l_{t+1}}(a_t[l_{t+1}], ·).
	// It is valid after every forward pass, but CM-BS has no such form.
	FromAncestor
)

var (
	// ErrBiased is the cause of refusing a backward pass that would not leave
	// the posterior invariant after the given forward pass.
	ErrBiased = errors.New("that combination is biased")
	// ErrNoDensity is the cause of refusing what needs an ssm.TransitionDensity.
	ErrNoDensity = errors.New("the model has no transition density")
)

// setting is what decides which backward passes are valid.
type setting struct {
	ForwardOptions
	pairPotential, density bool
	lags                   bool
}

// referenceIsBackwardSample reports whether, given the particles, the
// reference's slots have the law of a backward sample. Rules that start from
// the reference rely on it.
func (s setting) referenceIsBackwardSample() bool {
	return s.Parent == Sample || s.Resampling == smc.Multinomial && !s.pairPotential
}

func (s setting) checkForward() error {
	move, builtin := s.Parent.(Move)
	switch {
	case s.Particles < 2:
		return fmt.Errorf("conditional SMC needs at least 2 particles, not %d", s.Particles)
	case s.Resampling < smc.Multinomial || s.Resampling > smc.Systematic:
		return fmt.Errorf("conditional SMC takes multinomial, stratified or systematic resampling, not %v", s.Resampling)
	case builtin && (move < Keep || move > Force):
		return fmt.Errorf("%d is not a move", move)
	case s.Parent != Keep && !s.density:
		return fmt.Errorf("the reference's parent cannot be drawn again: %w", ErrNoDensity)
	case s.Parent != Keep && s.lags:
		return fmt.Errorf("the reference's parent cannot be drawn again in a model with lags: %w", ErrBiased)
	}
	return nil
}

// defaultOrigin prefers the pass from the reference wherever it is valid,
// except for tracing, which from the ancestor needs no density.
func (s setting) defaultOrigin(rule Rule) Origin {
	if builtin, ok := rule.(Builtin); ok && builtin.valid() && !builtin.Definition().Coupled &&
		(!builtin.NeedsDensity() || !s.referenceIsBackwardSample()) {
		return FromAncestor
	}
	return FromReference
}

func (s setting) checkBackward(rule Rule, origin Origin) error {
	builtin, isBuiltin := rule.(Builtin)
	if rule == nil || isBuiltin && !builtin.valid() || origin != FromReference && origin != FromAncestor {
		return errors.New("a backward pass needs a rule and an origin")
	}
	name := "a rule of the user's own"
	if isBuiltin {
		name = "the rule " + builtin.String()
	}
	tracing := isBuiltin && !builtin.NeedsDensity() && origin == FromAncestor
	ignoresOrigin := isBuiltin && builtin.Definition().Together == Sample
	switch {
	case !tracing && !s.density:
		return fmt.Errorf("%s cannot run: %w", name, ErrNoDensity)
	case s.lags && !tracing && !ignoresOrigin:
		return fmt.Errorf("%s cannot run on a model with lags: %w", name, ErrBiased)
	case origin == FromAncestor && (!isBuiltin || builtin.Definition().Coupled):
		return fmt.Errorf("%s runs only from the reference", name)
	case origin == FromReference && !ignoresOrigin && !s.referenceIsBackwardSample():
		return fmt.Errorf("after a pair potential or %v resampling, %s from the reference needs the reference's parent to be sampled: %w",
			s.Resampling, name, ErrBiased)
	case !isBuiltin && s.pinned():
		return fmt.Errorf("%s needs UniformSlots: %w", name, ErrBiased)
	}
	return nil
}
