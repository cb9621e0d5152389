package cli

import (
	"path/filepath"
	"slices"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/lang"
)

type updateCommand struct {
	Folder string `arg:"" name:"run" help:"The folder that mote fit or update wrote with --out."`
	Data   string `arg:"" help:"All the data: the run's rows, as they now stand, and the new ones."`
	// These belong to one file, so the run's do not carry over.
	Skip           []string `placeholder:"LINES" group:"Model and data" help:"Leave out these lines of the file, as in 3,7-9."`
	Covariates     string   `placeholder:"FILE" group:"Model and data" help:"The file of covariates, if the run had one."`
	CovariatesSkip []string `placeholder:"LINES" group:"Model and data" help:"As --skip, for that file."`
	essFlags
	runFlags
	folderFlags
	keepFlags
	Paths bool `group:"Output" help:"Write whole paths to draws.csv."`
}

func (*updateCommand) Help() string {
	return `The model and the flags are the run's. The results and the verdict are those of a fit.

Examples:

	mote fit nile.mote nile.csv --out run
	mote update run longer.csv --out later`
}

// Run is mote fit with the run's flags, so the folder that it writes is a fit's.
func (c *updateCommand) Run(e *env) error {
	run, err := openRun(c.Folder, "an update", "fit")
	if err != nil {
		return err
	}
	if runfolder.SameFile(c.Folder, c.Out) {
		return usagef("--out would replace the run that the update starts from; name another folder")
	}
	var given, words []string
	for _, flag := range e.parsed.Given {
		given, words = append(given, flag.Name), append(words, flagWords(flag)...)
	}
	for _, name := range []string{"skip", "covariates", "covariates-skip"} {
		if had := run.manifest.Values(name); had != nil && !slices.Contains(given, name) {
			return usagef("the run had --%s, which belongs to its own files: give it again, for the new ones", name)
		}
	}
	model, posterior, err := run.posterior()
	if err != nil {
		return err
	}
	inner := *e
	inner.earlier = &fit.Earlier{Model: model, Result: &fit.Result{Posterior: *posterior, ObservationsUsed: model.ObservationsUsed()}}
	inner.earlier.Method, inner.earlier.Chains = fit.Method(run.outcome.Method), run.outcome.Chains
	dropped := append(given, "seed", "paths", "init")
	if c.ESS != 0 {
		dropped = append(dropped, "draws")
	}
	return inner.run(slices.Concat([]string{"fit"}, run.manifest.Without(dropped...).Flags, words,
		[]string{"--", filepath.Join(c.Folder, run.manifest.Model), c.Data}))
}

// fit starts from the earlier result, if there is one.
func (e *env) fit(model *lang.Model, options fit.Options) (*fit.Result, error) {
	if e.earlier != nil {
		return fit.Update(e.ctx, model, *e.earlier, options)
	}
	return fit.Run(e.ctx, model, options)
}
