package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// A finishedRun is the folder of a fit, a smoother or a filter, read back.
type finishedRun struct {
	folder   string
	manifest runfolder.Manifest
	outcome  runfolder.Outcome
	copies   runfolder.Inputs
	// read are the flags by which its data were read.
	read dataFlags
	// forecast asks for a model that also imputes the missing cells which only the future reads. imputed says that it has any.
	forecast, imputed bool
}

// openRun reads a run of one of some commands. Its user is named as in "a forecast".
func openRun(folder, user string, commands ...string) (r *finishedRun, err error) {
	r = &finishedRun{folder: folder}
	named := strings.Join(commands, ", ")
	if last := strings.LastIndex(named, ", "); last >= 0 {
		named = named[:last] + " or " + named[last+2:]
	}
	if r.manifest, err = runfolder.ReadManifest(folder); err != nil {
		return nil, usagef("%w\n%s starts from a folder that %s wrote with --out", err, strings.ToUpper(user[:1])+user[1:], named)
	}
	if !slices.Contains(commands, r.manifest.Command) {
		return nil, usagef("%s holds the results of mote %s; %s starts from those of %s", folder, r.manifest.Command, user, named)
	}
	if r.outcome, err = runfolder.ReadOutcome(folder); err != nil {
		return nil, usage(err)
	}
	if r.manifest.Value("shard") != "" {
		return nil, usagef("%s is a shard; %s starts from the folder that mote merge writes", folder, user)
	}
	if r.copies, err = r.manifest.ReadInputs(folder); err != nil {
		return nil, usage(err)
	}
	r.read, err = recordedData(r.manifest, folder)
	return r, usage(err)
}

// load reads the run's model and data, with any further words of --set and lines of the model.
func (r *finishedRun) load(set []string, lines string) (*problem, error) {
	copies := r.copies
	copies.Model = append(slices.Clip(copies.Model), lines...)
	set = append(notOverridden(r.manifest.Values("set"), set), set...)
	p, err := load(modelFlags{Model: filepath.Join(r.folder, r.manifest.Model), Set: set, copies: &copies}, r.read)
	if err == nil && r.forecast {
		r.imputed, err = p.program.ImputeLast()
	}
	return p, usage(err)
}

// posterior returns the model as it was run, and the joint draws of its parameters.
func (r *finishedRun) posterior() (*lang.Model, *summary.Posterior, error) {
	p, err := r.load(nil, "")
	if err != nil {
		return nil, nil, err
	}
	model, err := p.compile(lang.Auto)
	if err != nil {
		return nil, nil, err
	}
	posterior, err := r.parameters(model.Prior(1).Names())
	return model, posterior, err
}

// parameters reads the joint draws of those names, and no states.
func (r *finishedRun) parameters(names []string) (*summary.Posterior, error) {
	draws, err := runfolder.ReadFinal(r.folder, names, nil, nil)
	return &summary.Posterior{ParameterNames: names, Joint: draws, Verdict: summary.Verdict{Converged: r.outcome.Converged}}, usage(err)
}

// unconverged warns of a run that did not converge, and of what is made from it.
func (r *finishedRun) unconverged(product string) []string {
	if r.outcome.Converged {
		return nil
	}
	return []string{fmt.Sprintf("The run in %s did not converge, so its %s cannot be trusted either.", r.folder, product)}
}
