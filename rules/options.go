package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Options configure an Experiment. Every field has a default.
type Options struct {
	// Particles defaults to 2, 4, 8, 16, 32 and 64; under Exact, up to 16.
	Particles []int
	// Rules defaults to BS, FM-BS, M-BS and CM-BS, or to what the model allows.
	// A rule of the user's own is named by its String method, and is called from
	// several goroutines at once.
	Rules []csmc.Rule
	// Replicates defaults to 10000; under Exact, to 400.
	Replicates int
	// Resampling defaults to Multinomial.
	Resampling smc.Resampling
	// Exact averages the exact chain of index pairs, and draws no backward pass.
	Exact bool
	// ByTime asks for the figures of each time, besides their averages.
	ByTime   bool
	Seed     uint64
	Threads  int
	Progress summary.Progress
}

const (
	leastParticles = 2
	// MaxReplicates is the most replicates that an experiment may have.
	MaxReplicates = 1_000_000_000_000
)

func (o Options) withDefaults() Options {
	particles, replicates := []int{2, 4, 8, 16, 32, 64}, 10_000
	if o.Exact {
		particles, replicates = particles[:4], 400
	}
	if len(o.Particles) == 0 {
		o.Particles = particles
	}
	o.Replicates, o.Resampling = cmp.Or(o.Replicates, replicates), cmp.Or(o.Resampling, smc.Multinomial)
	return o
}

func (o Options) check() error {
	if o.Replicates < 2 || o.Replicates > MaxReplicates {
		return fmt.Errorf("the number of replicates is %d; it must be from 2 to %d", o.Replicates, MaxReplicates)
	}
	for k, particles := range o.Particles {
		if particles < leastParticles || particles > propagate.MaxParticles {
			return fmt.Errorf("the number of particles is %d; it must be from %d to %d", particles, leastParticles, propagate.MaxParticles)
		}
		if slices.Contains(o.Particles[:k], particles) {
			return fmt.Errorf("%d particles are asked for twice", particles)
		}
	}
	return nil
}

// A Design is what decides an experiment's figures, but for its model.
type Design struct {
	Steps, Replicates int
	Particles         []int
	// Rules are names. Ratios are to the one at Baseline: BS, or else the first.
	Rules      []string
	Baseline   int
	Resampling smc.Resampling
	// AncestorSampling says that the reference's parent is sampled, not kept.
	AncestorSampling bool
	Exact, ByTime    bool
	Seed             uint64
}

// Batches returns the number of batches. The last may not be full.
func (d Design) Batches() int { return (d.Replicates + BatchSize - 1) / BatchSize }

// rows counts a rule's figures: the average, then each time.
func (d Design) rows() int {
	if d.ByTime {
		return 1 + d.Steps
	}
	return 1
}

// choose settles the rules and the forward pass that they share.
func (e *Experiment) choose() error {
	if err := propagate.Check(e.model, leastParticles, BatchSize); err != nil {
		return err
	}
	o, shape := &e.options, e.model.Shape()
	if shape.Columns == 0 {
		return errors.New("the model has no states, so there are no paths for a rule to choose among")
	}
	_, density := e.model.Batch(BatchSize).(ssm.TransitionDensity[float64])
	if len(o.Rules) == 0 {
		o.Rules, e.Reasons = defaultRules(shape, density)
	}
	e.Design = Design{
		Steps: e.model.Steps(), Replicates: o.Replicates, Particles: o.Particles, Resampling: o.Resampling,
		AncestorSampling: density && !shape.Lags && (shape.PairPotential || o.Resampling != smc.Multinomial),
		Exact:            o.Exact, ByTime: o.ByTime, Seed: o.Seed,
	}
	e.forward = csmc.ForwardOptions{Lanes: BatchSize, Resampling: o.Resampling, Parent: csmc.Keep}
	if e.AncestorSampling {
		e.forward.Parent = csmc.Sample
	}
	return e.nameRules()
}

func defaultRules(shape ssm.Shape, density bool) (rules []csmc.Rule, reasons []string) {
	switch {
	case !density:
		return []csmc.Rule{csmc.AT, csmc.FMAT},
			[]string{"The rules are at and fm-at (ancestor tracing): backward sampling needs a transition density, " +
				"and this model has none."}
	case shape.Lags:
		return []csmc.Rule{csmc.BS, csmc.FMBS},
			[]string{"The rules are bs and fm-bs: the model looks back more than one time, " +
				"where the Metropolized rules are not known to be exact."}
	}
	return []csmc.Rule{csmc.BS, csmc.FMBS, csmc.MBS, csmc.CMBS}, nil
}

func (e *Experiment) nameRules() error {
	for k, rule := range e.options.Rules {
		builtin, isBuiltin := rule.(csmc.Builtin)
		if rule == nil || isBuiltin && !slices.Contains(csmc.Builtins(), builtin) {
			return fmt.Errorf("name each rule to compare: they are %v", csmc.Builtins())
		}
		name := fmt.Sprintf("rule %d", k+1)
		if named, ok := rule.(fmt.Stringer); ok {
			name = named.String()
		}
		if slices.Contains(e.Rules, name) {
			return fmt.Errorf("the rule %s is asked for twice", name)
		}
		e.Rules = append(e.Rules, name)
		if builtin == csmc.BS {
			e.Baseline = k
		}
		if isBuiltin {
			continue
		}
		// The exact chain would run any rule, and its figures would mean nothing.
		if err := csmc.CheckRule(rule); err != nil {
			return fmt.Errorf("%s is not admissible: %w", name, err)
		}
		e.forward.UniformSlots = true
	}
	return nil
}

func (e *Experiment) checkMemory() error {
	const word, momentWords = 8, 6
	particles, threads := slices.Max(e.Particles), min(parallel.Threads(e.options.Threads), e.Batches())
	rules, n := float64(len(e.Rules)), float64(particles)
	perLane := float64(e.Steps) * (3*rules + 4*float64(e.model.Shape().Columns))
	if e.Exact {
		perLane += (4*rules + 1) * n * n
	}
	blocks := float64(2 * bits.Len(uint(e.Batches())) * len(e.Particles))
	perThread := csmc.Bytes(e.model, particles, BatchSize) + word*BatchSize*perLane
	bytes := float64(threads)*perThread + blocks*rules*float64(e.rows())*momentWords*word
	return resources.Holds(bytes, fmt.Sprintf("comparing rules with %d particles over %d times, on %d threads,",
		particles, e.Steps, threads))
}
