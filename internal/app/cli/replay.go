package cli

import (
	"fmt"

	"github.com/mote/mote/internal/app/arguments"
	"github.com/mote/mote/internal/app/runfolder"
)

// A replay runs a recorded command again, on a folder's copies of its model and
// data. So whatever a command can do, it can do when resumed or merged.
type replay struct {
	manifest runfolder.Manifest
	inputs   runfolder.Inputs
	folder   *runfolder.Folder
	// checkpoints are the run's own if it resumes, and else its shards', in order.
	checkpoints []*runfolder.Checkpoint
	resumes     bool
	// checkpointedDraws is what each chain had. leastDraws is that too if the new flags make the run start again.
	checkpointedDraws, leastDraws int
	// drawnBy is the version that ran the chains of the shards, if its samplers differ from this one's.
	drawnBy string
}

// replayFlags change no result, so they may be given anew.
type replayFlags struct {
	Threads count `placeholder:"N" group:"Run" help:"The cores to use (all). It changes no result."`
	jsonFlags
	NoReport bool `group:"Output" help:"Leave report.html out of the folder."`
}

func (e *env) runAgain(r *replay, flags replayFlags, more ...string) error {
	m := r.manifest
	args := append(append([]string{m.Command, "--out=" + r.folder.Path()}, m.Flags...), more...)
	if flags.Threads != 0 {
		args = append(args, fmt.Sprint("--threads=", flags.Threads))
	}
	args = append(args, fmt.Sprint("--json=", flags.JSON), fmt.Sprint("--no-report=", flags.NoReport || m.NoReport))
	args = append(args, "--", m.ModelSource.Name)
	if m.Data != "" && (m.Value("covariates") == "" || m.Covariates != "") {
		args = append(args, m.DataSource.Name)
	}
	inner := *e
	inner.replay = r
	return inner.run(args)
}

// saved returns the checkpoints to go on from. r may be nil.
func (r *replay) saved() []*runfolder.Checkpoint {
	if r == nil {
		return nil
	}
	return r.checkpoints
}

func (f *modelFlags) modelOptions() *modelFlags { return f }

// resumable returns the flags of a command that reads a model, or else nil.
func resumable(parsed *arguments.Line) *modelFlags {
	if command, ok := commandOf(parsed).(interface{ modelOptions() *modelFlags }); ok {
		return command.modelOptions()
	}
	return nil
}

// supply gives a parsed command the copies. r may be nil.
func (r *replay) supply(parsed *arguments.Line) error {
	if r == nil {
		return nil
	}
	flags := resumable(parsed)
	if flags == nil {
		return usagef("mote %s cannot be resumed; run it again", r.manifest.Command)
	}
	flags.copies = &r.inputs
	return nil
}
