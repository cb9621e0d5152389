package smooth

import (
	"fmt"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/ssm"
)

// reasons explains what was chosen for the user, and is silent on what they chose.
func reasons(shape ssm.Shape, asked Options, sweep csmc.Options) (lines []string) {
	if asked.Rule != nil && asked.Rule != csmc.Builtin(0) {
		return parentReasons(shape, asked, sweep)
	}
	switch sweep.Rule {
	case csmc.FMAT:
		lines = append(lines, "The rule is fm-at (ancestor tracing): backward sampling needs a transition density, "+
			"and this model has none. Tracing needs more particles.")
	case csmc.FMBS:
		lines = append(lines, "The rule is fm-bs: the model looks back more than one time, "+
			"where the Metropolized rules are not known to be exact.")
	default:
		lines = append(lines, fmt.Sprintf("The rule is %v, which mixes best where there is a transition density.", sweep.Rule))
	}
	return append(lines, parentReasons(shape, asked, sweep)...)
}

func parentReasons(shape ssm.Shape, asked Options, sweep csmc.Options) []string {
	cause := fmt.Sprintf("resampling is %v", sweep.Resampling)
	if shape.PairPotential {
		cause = "the weights depend on the previous state"
	}
	if asked.Parent == nil && sweep.Parent == csmc.Sample {
		return []string{fmt.Sprintf("The reference's parent is sampled: %s, so keeping it would bias this rule.", cause)}
	}
	rule, builtin := sweep.Rule.(csmc.Builtin)
	if builtin && rule.NeedsDensity() && asked.Origin == 0 && sweep.Origin == csmc.FromAncestor {
		return []string{fmt.Sprintf("Backward steps start from the ancestor, which is exact when %s.", cause)}
	}
	return nil
}

func pilotReasons(asked Options, trial sweeps.Trial) []string {
	if trial.Sluggish() || asked.Particles == 0 {
		return []string{trial.Reason()}
	}
	return nil
}
