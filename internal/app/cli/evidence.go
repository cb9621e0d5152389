package cli

import (
	"fmt"
	"io"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
)

// addEvidence adds the evidence to the result of chains, and the steps of any population.
func (o *output) addEvidence(r *result, fitted *fit.Result, heading string) {
	evidence, verdict := fitted.Evidence, r.show
	r.summary.LogEvidence, r.summary.LogEvidenceSE = &evidence.Log, &evidence.SE
	r.show = func(w io.Writer) {
		fmt.Fprintf(w, "Log evidence: %s (standard error %s).\n", decimals(float64(evidence.Log), 3), decimals(float64(evidence.SE), 3))
		verdict(w)
	}
	if fitted.Steps == nil {
		return
	}
	var times *runfolder.Times
	steps := phrase.Count(len(fitted.Steps), "step")
	if fitted.Method != fit.Temper {
		times, steps = &o.problem.times, phrase.Count(len(fitted.Steps), "row")
	}
	if fitted.Warmup == 0 { // the draws are the particles themselves
		draws := phrase.Count(fitted.Draws, "draw")
		if fitted.Chains > 1 {
			draws = fmt.Sprintf("%d populations of %s", fitted.Chains, draws)
		}
		r.heading, r.summary.Warmup = fmt.Sprintf("%s\n%s after %s", heading, draws, steps), nil
	}
	r.files = append(r.files, file{runfolder.StepsFile, func(w io.Writer) error {
		return runfolder.WritePopulationSteps(w, times, fitted.Steps, fitted.ParameterNames)
	}})
}
