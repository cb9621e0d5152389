package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/sampling"
)

type shardFlags struct {
	Shard shard `placeholder:"I/N" group:"Run" help:"Run only part I of N, from 1. It needs --seed, and --draws or --replicates."`
}

// A shard is the value of --shard. Its Count is zero if that was not given.
type shard sampling.Shard

func (s *shard) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, badIndex := strconv.Atoi(before)
	count, badCount := strconv.Atoi(after)
	if cmp.Or(badIndex, badCount) != nil || index < 1 || index > count || count > largestCount {
		return fmt.Errorf("%q is not of the form I/N, with I from 1 to N", text)
	}
	*s = shard{Index: index - 1, Count: count}
	return nil
}

func (s shard) String() string { return fmt.Sprintf("%d/%d", s.Index+1, s.Count) }

func (s shard) checkSeed(f seedFlags) error {
	if s.Count > 0 && f.Seed == nil {
		return usagef("--shard needs --seed, the same in every shard")
	}
	return nil
}

func (s shard) checkReplicates(replicates count) error {
	if s.Count > 0 && replicates == 0 {
		return usagef("--shard needs --replicates, the number in all shards together")
	}
	return nil
}

// share returns the shard's range of that many items.
func (s shard) share(items int, name string) (from, to int, err error) {
	if s.Count > items {
		return 0, 0, usagef("%d shards are more than the %s, of which there are %d: use fewer shards or more --replicates",
			s.Count, name, items)
	}
	from, to = sampling.Shard(s).Range(items)
	return from, to, nil
}

// replicates returns the shard's range of replicates that run one by one.
func (s shard) replicates(seed seedFlags, replicates count) (from, to int, err error) {
	from, to, err = s.share(max(int(replicates), 1), "replicates")
	return from, to, cmp.Or(s.checkSeed(seed), s.checkReplicates(replicates), err)
}

// shardResult leaves out the figures, which would describe only a part of the run.
func (o *output) shardResult(whole *result) (*result, error) {
	if o.manifest.Interrupted {
		return nil, o.env.ctx.Err()
	}
	if !o.saved {
		return nil, usagef("--shard does not apply to the method %s, which has no chains or replicates to split", whole.summary.Method)
	}
	o.NoReport = true
	r := &result{
		summary: runfolder.Summary{Method: whole.summary.Method, Shard: o.Shard.String(), Converged: true},
		heading: fmt.Sprintf("Ran shard %d of %d", o.Shard.Index+1, o.Shard.Count),
	}
	r.note("A shard has no results of its own, and is not judged: mote merge joins the shards.")
	return r, nil
}
