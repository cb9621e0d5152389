package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/sampling"
)

type checkpointFlags struct {
	CheckpointEvery whole `default:"10" placeholder:"SECONDS" group:"Output" incidental:"" help:"The time between checkpoints (10), or more if they are slow to write. 0 is as often as possible."`
}

func (f checkpointFlags) interval() time.Duration {
	return time.Duration(f.CheckpointEvery) * time.Second
}

// checkpointing is what an output needs so that its run can be resumed.
type checkpointing struct {
	manifest runfolder.Manifest
	// continued are the checkpoints that the chains go on from.
	continued []*runfolder.Checkpoint
	// populations says that the method moves populations, which any chains only follow.
	populations bool
	// saved says that a checkpoint has been tried, and unsaved why the last one failed.
	saved   bool
	unsaved error
}

// claimFolder takes hold of the run folder, if there is to be one.
func (o *output) claimFolder(seed seedFlags) (err error) {
	if o.Out == "" {
		return o.env.refuse("without --out DIR", "paths", "force", "shard", "checkpoint-every")
	}
	if err := o.Shard.checkSeed(seed); err != nil {
		return err
	}
	if replay := o.env.replay; replay != nil {
		o.folder, o.manifest = replay.folder, replay.manifest
		return nil
	}
	model, data := o.problem.modelFile, o.problem.dataFile
	o.manifest = runfolder.Manifest{
		Command: o.env.parsed.Command.Name, Flags: o.env.recordedFlags(o.seed),
		Model: runfolder.InputPrefix + "model.mote", ModelSource: runfolder.NewSource(model.name, model.content),
	}
	if data.name != "" {
		o.manifest.Data = runfolder.InputPrefix + "data" + filepath.Ext(data.name)
		o.manifest.DataSource = runfolder.NewSource(data.name, data.content)
	}
	if covariates := o.problem.covariatesFile; covariates.name != "" {
		o.manifest.Covariates = runfolder.InputPrefix + "data-covariates" + filepath.Ext(covariates.name)
		o.manifest.CovariatesSource = runfolder.NewSource(covariates.name, covariates.content)
	}
	o.folder, err = runfolder.Create(o.Out, o.Force, o.manifest)
	return err
}

// begin records the run before it starts.
func (o *output) begin() error {
	if o.folder == nil {
		return nil
	}
	o.manifest.Version, o.manifest.NoReport, o.manifest.Interrupted, o.manifest.Files = version(), o.NoReport, false, nil
	p := o.problem
	inputs := runfolder.Inputs{Model: p.modelFile.content, Data: p.dataFile.content, Covariates: p.covariatesFile.content}
	return o.writeError(o.folder.Begin(o.manifest, inputs))
}

// A writeError is a fault of the disk, and so no reason to give a run up.
type writeError struct{ error }

func (o *output) writeError(err error) error {
	if err == nil {
		return nil
	}
	return writeError{fmt.Errorf("cannot write the run to %s: %w", o.Out, err)}
}

// releaseFolder keeps an unfinished run if resuming it can help.
func (o *output) releaseFolder(cause error) {
	if o.folder == nil {
		return
	}
	_, unwritten := errors.AsType[writeError](cause)
	_, unstreamed := errors.AsType[*fs.PathError](cause)
	stopped := unwritten || unstreamed || errors.Is(cause, context.Canceled)
	if resumable(o.env.parsed) != nil && (stopped && o.folder.Keep() || o.manifest.Interrupted) {
		o.env.note(resumeNote(o.Out))
	}
	if o.env.replay == nil {
		o.folder.Close()
	}
}

// checkpoint saves the state. A disk that is full may have room later, so the run goes on.
func (o *output) checkpoint(state runfolder.State) error {
	o.progress.keep(true)
	defer func() { o.progress.keep(o.env.ctx.Err() != nil) }()
	for _, flush := range o.streamed {
		if err := flush(); err != nil {
			return o.writeError(err)
		}
	}
	err := o.folder.Checkpoint(o.manifest, state)
	if err != nil && o.unsaved == nil {
		fmt.Fprintf(o.env.stderr, "warning: a checkpoint could not be written, and any earlier one stands: %v\n", err)
	}
	o.saved, o.unsaved = true, err
	return nil
}

// withCheckpoints makes chains save their state, and go on from any that is being resumed.
func (o *output) withCheckpoints(options sampling.Options) (sampling.Options, error) {
	if o.folder == nil {
		return options, nil
	}
	options.CheckpointEvery = o.interval()
	options.Checkpoint = func(state *sampling.Checkpoint) error { return o.checkpoint(runfolder.State{Chains: state}) }
	var states []*sampling.Checkpoint
	for _, checkpoint := range o.env.replay.saved() {
		states = append(states, checkpoint.Chains)
	}
	if len(states) == 0 || states[0] == nil {
		return options, nil
	}
	state := sampling.Join(states)
	replay := o.env.replay
	if options.Shard.Count <= 1 {
		options.Chains = cmp.Or(state.Chains(), options.Chains)
	}
	if len(state.Groups) > 0 && !o.populations && !chains.Reaches(options, state.Counters) {
		replay.leastDraws = state.Drawn
		return options, o.startAgain("a run with these flags tests its convergence at draws where this one did not")
	}
	if replay.resumes {
		o.env.note("continuing after " + describeProgress(state))
	}
	if replay.drawnBy != "" {
		state.DrawsOnly, options.Warmup, options.Checkpoint = true, &state.Warmed, nil
	}
	state.Release = true
	options.Resume, o.continued = state, replay.checkpoints
	replay.checkpoints = nil
	return options, nil
}

func describeProgress(state *sampling.Checkpoint) string {
	switch {
	case len(state.Groups) > 0:
		return fmt.Sprintf("%d of warm-up and %s in each chain", state.Warmed, phrase.Count(state.Drawn, "draw"))
	case len(state.Populations) > 0:
		last := state.Populations[len(state.Populations)-1]
		return fmt.Sprintf("%s of population %d", phrase.Count(last.Steps, "step"), last.Index+1)
	}
	return phrase.Count(len(state.Tasks), "part") + " of the search"
}

func (o *output) startAgain(reason string) error {
	o.env.note(startsAgain(reason))
	o.env.replay.checkpoints = nil
	if err := o.folder.StartAgain(); err != nil {
		return o.writeError(err)
	}
	return o.begin()
}

func startsAgain(reason string) string { return "the run starts again from its seed, as " + reason }

// conclude returns what a run that has ended is to emit.
func (o *output) conclude(r *result) (*result, error) {
	o.manifest.Interrupted = o.folder != nil && o.env.ctx.Err() != nil
	if replay := o.env.replay; replay != nil { // fewer draws must not replace more
		earlier, _ := runfolder.ReadOutcome(o.Out)
		if o.manifest.Interrupted && r.summary.Draws < max(earlier.Draws, replay.checkpointedDraws) {
			return nil, o.env.ctx.Err()
		}
		if r.summary.Draws < replay.leastDraws {
			needed := phrase.Count(r.summary.Draws, "draw")
			return nil, usagef("these flags need only %s in each chain, and the run already had %d", needed, replay.leastDraws)
		}
		if replay.drawnBy != "" {
			r.attribute(replay.drawnBy)
		}
	}
	if o.Shard.Count > 0 {
		return o.shardResult(r)
	}
	return r, nil
}
