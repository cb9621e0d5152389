package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/sys/resources"
)

type mergeCommand struct {
	Shards []string `arg:"" name:"run" help:"The folders of all the shards, in any order."`
	Out    string   `required:"" placeholder:"DIR" group:"Output" help:"Write the whole run to this folder."`
	Force  bool     `group:"Output" help:"Replace the run that is in that folder."`
	replayFlags
}

func (*mergeCommand) Help() string {
	return `The results are, byte for byte, those of the same command without --shard.

Examples:

	mote fit nile.mote nile.csv --seed 1 --draws 1000 --shard 1/2 --out shard-1
	mote fit nile.mote nile.csv --seed 1 --draws 1000 --shard 2/2 --out shard-2
	mote merge shard-1 shard-2 --out run`
}

// A part is the folder of one shard.
type part struct {
	*runfolder.Saved
	shard
	path string
}

func (c *mergeCommand) Run(e *env) error {
	parts, err := c.parts()
	if err != nil {
		return usage(err)
	}
	r := &replay{manifest: parts[0].Without("shard")}
	for _, p := range parts {
		if r.inputs, err = p.Inputs(); err != nil {
			return usage(err)
		}
		checkpoint, err := p.checkpoint()
		if errors.Is(err, resources.ErrTooLarge) {
			return err
		} else if err != nil {
			return usagef("%w.\nmote resume %s --restart runs that shard again.", err, p.path)
		}
		if err := resources.Holds(float64(len(parts))*checkpoint.Bytes, "reading the shards"); err != nil {
			return err
		}
		r.checkpoints = append(r.checkpoints, checkpoint)
	}
	pinned, err := r.adopt(parts)
	if err != nil {
		return usage(err)
	}
	if changed := r.manifest.ChangedSources(); changed != nil {
		fmt.Fprintf(e.stderr, "warning: %s changed after the shards began. The results are of what they read.\n", phrase.List(changed))
	}
	if r.folder, err = runfolder.Create(c.Out, c.Force, r.manifest); err != nil {
		return usage(err)
	}
	defer r.folder.Close()
	return e.runAgain(r, c.replayFlags, pinned...)
}

// adopt lets chains that another release ran be summarised by this one. It returns
// the flags that keep this release from choosing another method.
func (r *replay) adopt(parts []part) (flags []string, err error) {
	first := r.checkpoints[0]
	for k, checkpoint := range r.checkpoints {
		if checkpoint.Revision != first.Revision {
			return nil, fmt.Errorf("%s is from mote %s and %s from mote %s, whose samplers differ. Run the older again with mote resume --restart",
				parts[0].path, first.Version, parts[k].path, checkpoint.Version)
		}
	}
	if first.Revision == runfolder.Revision || first.Chains == nil {
		return nil, nil
	}
	if hasPopulations(first) {
		return nil, fmt.Errorf("the shards are from mote %s, whose populations this one cannot read. Merge them with that release", first.Version)
	}
	r.drawnBy = first.Version
	outcome, err := runfolder.ReadOutcome(parts[0].path)
	return []string{"--method=" + outcome.Method}, err
}

// attribute leaves out how this release would have tuned the sampler, as another made the draws.
func (r *result) attribute(version string) {
	s := &r.summary
	s.Particles, s.Rule, s.Parent, s.Origin, s.Resampling, s.Proposal = 0, "", "", "", "", ""
	s.Notes = []string{fmt.Sprintf("The shards were run by mote %s, whose samplers differ, so a longer run would start again.", version)}
	r.heading = fmt.Sprintf("Merged %s of %s by the method %s", phrase.Count(s.Chains, "chain"), phrase.Count(s.Draws, "draw"), s.Method)
}

// parts returns the shards in order, if they are all of one run's and have finished.
func (c *mergeCommand) parts() (parts []part, err error) {
	var unfinished []string
	for _, path := range c.Shards {
		p, err := c.readPart(path)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
		if !p.Finished() {
			unfinished = append(unfinished, path)
		}
		if err := parts[0].checkSibling(p); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return a.Index - b.Index })
	for k := 1; k < len(parts); k++ {
		if parts[k].Index == parts[k-1].Index {
			return nil, fmt.Errorf("shard %v is given twice: as %s and as %s", parts[k].shard, parts[k-1].path, parts[k].path)
		}
	}
	if len(parts) < parts[0].Count {
		return nil, fmt.Errorf("of %d shards, these are missing: %s", parts[0].Count, missingShards(parts))
	}
	if unfinished != nil {
		return nil, fmt.Errorf("these shards have not finished: %s. Wait for them, or continue each with mote resume", phrase.List(unfinished))
	}
	return parts, nil
}

func (c *mergeCommand) readPart(path string) (p part, err error) {
	if p.Saved, err = runfolder.Read(path); err != nil {
		return p, err
	}
	p.path = path
	if p.shard.UnmarshalText([]byte(p.Value("shard"))) != nil {
		return p, fmt.Errorf("%s is a whole run, not a shard", path)
	}
	if runfolder.SameFile(path, c.Out) {
		return p, fmt.Errorf("--out would replace the shard %s; name another folder", path)
	}
	return p, nil
}

func (p part) checkSibling(other part) error {
	difference := p.Without("shard").Difference(other.Without("shard"))
	if difference == "" && other.Count != p.Count {
		difference = fmt.Sprintf("it is one of %d shards, not of %d", other.Count, p.Count)
	}
	if difference != "" {
		return fmt.Errorf("%s is not of the same run as %s: %s", other.path, p.path, difference)
	}
	return nil
}

// missingShards names the first few that sorted parts lack.
func missingShards(parts []part) string {
	const most = 20
	var missing []string
	for index, count := 0, parts[0].Count; index < count; index++ {
		if len(parts) > 0 && parts[0].Index == index {
			parts = parts[1:]
		} else if len(missing) == most {
			return phrase.List(append(missing, "more"))
		} else {
			missing = append(missing, strconv.Itoa(index+1))
		}
	}
	return phrase.List(missing)
}

func (p part) checkpoint() (*runfolder.Checkpoint, error) {
	checkpoint, err := p.Checkpoint()
	switch {
	case err != nil:
		return nil, err
	case checkpoint == nil:
		return nil, fmt.Errorf("%s has no checkpoint", p.path)
	case checkpoint.State == runfolder.State{}:
		return nil, fmt.Errorf("%s is from mote %s, whose checkpoints this one cannot read", p.path, checkpoint.Version)
	case !slices.Equal(checkpoint.Flags, p.Flags):
		return nil, fmt.Errorf("the checkpoint in %s is of a run of another length", p.path)
	}
	return checkpoint, nil
}
