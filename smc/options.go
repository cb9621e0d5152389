package smc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/random"
)

// Options configure a Filter. Only Particles has no default.
type Options struct {
	Particles int
	// Lanes is the number of independent filters that run side by side in
	// SIMD lanes: 1 (the default), 8 or 16.
	Lanes int
	// Resampling defaults to Systematic. Scheme, if set, replaces it.
	Resampling Resampling
	Scheme     Scheme
	// Trigger says when to resample. The default is WhenESSBelow(0.5).
	Trigger Trigger
	// Flatten, from 0 to 1, keeps unlikely particles alive for later data to judge. The filter resamples by
	// each weight to the power of 1 - Flatten, and the children carry the rest of it (Liu, 2001).
	Flatten float64
	Seed    uint64
	// Keep says how much of the past the filter remembers.
	Keep Memory
	// Threads is the number of goroutines that share a single chain of many
	// particles, each with a Batch of its own. The default is 1. It changes no result.
	Threads int
}

// A Trigger says when a filter resamples.
type Trigger struct {
	fraction float64
	set      bool
}

// WhenESSBelow resamples when the effective sample size falls below that
// fraction of the particles: never at 0, and at 1 unless the weights are equal.
func WhenESSBelow(fraction float64) Trigger { return Trigger{fraction, true} }

// Fraction returns the trigger's threshold.
func (t Trigger) Fraction() float64 {
	if !t.set {
		return 0.5
	}
	return t.fraction
}

// Memory is a set of things for a filter to remember. With none, its memory
// does not grow with time.
type Memory uint8

const (
	// Lineages is the family tree of the living particles, for DistinctAncestors.
	Lineages Memory = 1 << iota
	// Paths is that tree with its states, for TraceBack and DrawPaths.
	Paths
	// Ancestors is every step's ancestors, in the reports of Run.
	Ancestors
)

// Resampling names a built-in scheme. Zero is the default of whoever takes it.
type Resampling int

const (
	Multinomial = Resampling(resample.Multinomial)
	Stratified  = Resampling(resample.Stratified)
	Systematic  = Resampling(resample.Systematic)
	Residual    = Resampling(resample.Residual)
)

var resamplingNames = []string{"auto", Multinomial: "multinomial", Stratified: "stratified", Systematic: "systematic", Residual: "residual"}

func (r Resampling) String() string {
	if r < 0 || int(r) >= len(resamplingNames) {
		return fmt.Sprintf("Resampling(%d)", int(r))
	}
	return resamplingNames[r]
}

// MarshalText implements encoding.TextMarshaler.
func (r Resampling) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Resampling) UnmarshalText(text []byte) error {
	index := slices.Index(resamplingNames, strings.ToLower(string(text)))
	if index < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(resamplingNames, ", "))
	}
	*r = Resampling(index)
	return nil
}

// A Scheme is a resampling scheme of the user's own. It fills ancestors with
// indices into weights, which add up to 1. For the likelihood to stay unbiased,
// particle i must have len(ancestors) * weights[i] children on average.
type Scheme func(weights []float64, rng *random.Stream, ancestors []int)
