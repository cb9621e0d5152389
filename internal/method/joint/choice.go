package joint

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/ssm"
)

// Name is what users call the method.
const Name = "joint"

// Find returns a model's smooth posterior, unless particles were asked for.
func Find[S any](model ssm.Model[S], particles bool) (*whiten.Posterior, error) {
	if particles {
		return nil, errors.New("it runs no particles")
	}
	posterior, err := whiten.Of(model)
	if err == nil && posterior.Parameters+posterior.Innovations == 0 {
		return nil, errors.New("nothing is left to sample once the states are integrated out")
	}
	return posterior, err
}

// FindSwitching is Find for a caller that wants only draws. It prefers the form of a switching model, which gives no likelihood.
func FindSwitching[S any](model ssm.Model[S], particles bool) (*whiten.Posterior, error) {
	if differentiable, ok := model.(whiten.Differentiable); ok && !particles {
		if posterior, err := differentiable.Switching(); err == nil {
			return posterior, nil
		}
	}
	return Find(model, particles)
}

// BetterSwept reports whether a model is small and its paths may have modes that no hop joins.
// Conditional SMC is then the safer, if it can sample backwards, as particles cross between modes.
func BetterSwept(posterior *whiten.Posterior, shape ssm.Shape) bool {
	const mostSwept = 2
	small := len(posterior.Whitened)+len(posterior.Linear)+len(posterior.Finite) <= mostSwept && !shape.Lags
	return small && posterior.Innovations > 0 && posterior.Shape != whiten.Unimodal && !posterior.Pinned && !posterior.Hops
}

// Reason says what the method does with each state.
func Reason(posterior *whiten.Posterior) string {
	var parts []string
	finite := "the forward-backward algorithm sums out %s"
	if posterior.Switches {
		finite = "a Gibbs sweep draws %s with those integrated out"
	}
	for _, part := range []struct {
		format string
		names  []string
	}{
		{"a Kalman filter integrates out %s", posterior.Linear},
		{finite, posterior.Finite},
		{"a Gaussian approximation whitens %s", posterior.Whitened},
	} {
		if part.names != nil {
			parts = append(parts, fmt.Sprintf(part.format, phrase.Arrays(part.names)))
		}
	}
	if parts == nil {
		return "The posterior is a smooth function of the parameters."
	}
	return "It needs no particles: " + strings.Join(parts, ", and ") + "."
}

// RuledOut says why another method runs, given the error of Tune.
func RuledOut(doubt error) string {
	line, _, _ := strings.Cut(doubt.Error(), "\n")
	return fmt.Sprintf("A pilot run ruled out the method %s: %s.", Name, line)
}
