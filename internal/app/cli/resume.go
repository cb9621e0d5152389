package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

type resumeCommand struct {
	Folder    string `arg:"" name:"run" help:"The folder that a command wrote with --out."`
	Draws     count  `placeholder:"N" group:"Length" help:"Go on to this many draws in each chain, counting those that it has."`
	ESS       count  `name:"ess" placeholder:"N" group:"Length" help:"Go on until every quantity has this effective sample size."`
	MaxDraws  count  `placeholder:"N" group:"Length" help:"Give up after this many draws in all chains together."`
	UseCopies bool   `group:"Run" help:"Go on with the folder's copies of the model and data, though the originals have changed."`
	Restart   bool   `group:"Run" help:"Ignore the checkpoint, and run again from the seed."`
	replayFlags
	checkpointFlags
}

func (*resumeCommand) Help() string {
	return `The results are, byte for byte, those of a run that was never stopped.

Examples:

	mote resume run
	mote resume run --ess 4000
	mote resume run --draws 10000`
}

func (c *resumeCommand) Run(e *env) error {
	folder, saved, err := runfolder.Reopen(c.Folder)
	if err != nil {
		return usage(err)
	}
	defer folder.Close()
	extending, others := lengthFlags(saved.Command)
	if err := e.refuse("to a run of mote "+saved.Command, others...); err != nil {
		return err
	}
	r := &replay{folder: folder, resumes: true}
	if r.inputs, err = saved.Inputs(); err != nil {
		return usage(err)
	}
	if changed := saved.ChangedSources(); changed != nil && !c.UseCopies {
		return usagef("%s changed after the run began.\n"+
			"Start a new run to use what is there now, or add --use-copies to go on with what the run read.", phrase.List(changed))
	}
	checkpoint, err := c.checkpoint(saved)
	if err != nil {
		return err
	}
	if r.manifest, err = c.extended(saved, checkpoint); err != nil {
		return err
	}
	if saved.Finished() && !c.Restart && slices.Equal(r.manifest.Flags, saved.Flags) {
		return c.showFinished(e, extending)
	}
	if err := c.takeUp(e, r, checkpoint); err != nil {
		return err
	}
	r.manifest.Extends = r.checkpoints != nil && (saved.Extends || !saved.Pending)
	err = e.runAgain(r, c.replayFlags, fmt.Sprint("--checkpoint-every=", c.CheckpointEvery))
	if statusOf(err) == statusUsage { // flags that were refused must not stay on record
		err = errors.Join(err, folder.Revert())
	}
	return err
}

// lengthFlags returns the flags that can extend a command's run, and those that cannot.
func lengthFlags(command string) (extending, others []string) {
	all := runfolder.LengthFlags()
	taken := map[string]int{"fit": len(all), "smooth": len(all), "filter": 1}[command]
	return all[:taken], all[taken:]
}

func (c *resumeCommand) checkpoint(saved *runfolder.Saved) (*runfolder.Checkpoint, error) {
	if c.Restart {
		return nil, nil
	}
	checkpoint, err := saved.Checkpoint()
	if err != nil && !errors.Is(err, resources.ErrTooLarge) {
		return nil, c.damaged(err)
	}
	return checkpoint, err
}

// takeUp gives the replay the checkpoint, or says why it cannot have it.
func (c *resumeCommand) takeUp(e *env, r *replay, checkpoint *runfolder.Checkpoint) error {
	var made runfolder.Manifest // of the run that wrote the checkpoint
	if checkpoint != nil && checkpoint.Chains != nil {
		r.checkpointedDraws, made.Flags = checkpoint.Chains.Drawn, checkpoint.Flags
	}
	switch {
	case c.Restart:
		e.note(startsAgain("--restart asks"))
	case checkpoint == nil:
		e.note(startsAgain("it has no checkpoint: some methods make none, and the others only once they are under way"))
	case checkpoint.Revision != runfolder.Revision:
		e.note(startsAgain(fmt.Sprintf("its checkpoint is from mote %s, whose samplers differ", checkpoint.Version)))
	case checkpoint.Batches != nil && !slices.Equal(checkpoint.Flags, r.manifest.Flags):
		e.note(startsAgain("the flags bear on every replicate"))
	case hasPopulations(checkpoint) && (r.manifest.Value("ess") != made.Value("ess") || r.manifest.Value("draws") != made.Value("draws")):
		e.note(startsAgain("the flags bear on the size of its population"))
	default:
		r.checkpoints = []*runfolder.Checkpoint{checkpoint}
		return nil
	}
	return r.folder.StartAgain()
}

func hasPopulations(c *runfolder.Checkpoint) bool {
	return c.Chains != nil && c.Chains.Populations != nil
}

// extended returns the manifest with the new length, which must not cost the run any draws.
func (c *resumeCommand) extended(saved *runfolder.Saved, checkpoint *runfolder.Checkpoint) (runfolder.Manifest, error) {
	m := saved.Manifest
	recorded := func(flag string, otherwise int) int {
		value, _ := strconv.Atoi(m.Value(flag))
		return cmp.Or(value, otherwise)
	}
	drawn, chainCount := 0, recorded("chains", sampling.DefaultChains)
	if checkpoint != nil && checkpoint.Chains != nil && len(checkpoint.Chains.Groups) > 0 && !hasPopulations(checkpoint) {
		drawn, chainCount = checkpoint.Chains.Drawn, recorded("chains", checkpoint.Chains.Chains())
	} else if saved.Finished() {
		outcome, _ := runfolder.ReadOutcome(c.Folder) // a damaged summary has no draws to lose
		drawn, chainCount = max(recorded("draws", 0), outcome.Draws), cmp.Or(outcome.Chains, chainCount)
	}
	switch ess := recorded("ess", summary.DefaultESS); {
	case c.Draws != 0 && int(c.Draws) < drawn:
		return m, usagef("--draws is %d, and the run already has %d in each chain; the flag counts those too", c.Draws, drawn)
	case c.MaxDraws != 0 && int(c.MaxDraws)/chainCount < drawn:
		return m, usagef("--max-draws is %d, and the run already has %d in all", c.MaxDraws, drawn*chainCount)
	case c.ESS != 0 && c.Draws == 0 && int(c.ESS) < ess:
		return m, usagef("--ess is %d, and the run already asks for %d. To end it sooner, give --draws or --max-draws", c.ESS, ess)
	case c.Draws != 0:
		m = m.Without("max-draws").With("draws", int(c.Draws))
	case c.ESS != 0 || c.MaxDraws != 0:
		m = m.Without("draws")
	}
	if c.ESS != 0 {
		m = m.With("ess", int(c.ESS))
	}
	if c.MaxDraws != 0 {
		m = m.With("max-draws", int(c.MaxDraws))
	}
	return m, nil
}

// showFinished ends as the run itself did.
func (c *resumeCommand) showFinished(e *env, extending []string) error {
	outcome, err := runfolder.ReadOutcome(c.Folder)
	text := fmt.Appendf(nil, "The run in %s has finished, and was left as it is.\n", c.Folder)
	if len(extending) > 0 {
		text = fmt.Appendf(text, "To extend it, give --%s.\n", strings.Join(extending, " or --"))
	}
	if err == nil && c.JSON {
		text, err = os.ReadFile(filepath.Join(c.Folder, runfolder.SummaryFile))
	}
	if err != nil {
		return c.damaged(err)
	}
	if _, err := e.stdout.Write(text); err != nil || outcome.Converged {
		return err
	}
	e.warn(outcome.Warnings...)
	return errNotConverged
}

func (c *resumeCommand) damaged(cause error) error {
	return usagef("%w.\nNothing was changed. mote resume %s --restart makes the same run again from its seed.", cause, c.Folder)
}
