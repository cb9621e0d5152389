package cli

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/app/arguments"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
)

// A flag that is tagged `incidental:""` changes no result, so a run does not record it.

type modelFlags struct {
	Model string   `arg:"" help:"The model, a .mote file."`
	Set   []string `placeholder:"NAME=VALUE" sep:"none" group:"Model and data" help:"Fix a parameter, or override a constant: a number, [1, 2] or @FILE. Repeatable."`
	// copies, if a run is being made again, stand in for the files that are named.
	copies *runfolder.Inputs
}

type particleFlags struct {
	Particles  count          `placeholder:"N" group:"Method" help:"The number of particles. By default it is chosen."`
	Resampling smc.Resampling `placeholder:"SCHEME" group:"Method" help:"multinomial, stratified, systematic or (for filters) residual."`
	Proposal   lang.Proposal  `placeholder:"KIND" group:"Method" help:"auto, bootstrap or optimal."`
}

func (f particleFlags) check(least count) error {
	if f.Particles != 0 && (f.Particles < least || f.Particles > propagate.MaxParticles) {
		return usagef("--particles is %d; this method takes from %d to %d", f.Particles, least, propagate.MaxParticles)
	}
	return nil
}

// checkConditional is check for the methods that run conditional SMC.
func (f particleFlags) checkConditional() error {
	if f.Resampling == smc.Residual {
		return usagef("--resampling residual is for filters; conditional SMC takes multinomial, stratified or systematic")
	}
	return f.check(2)
}

type ruleFlags struct {
	Rule csmc.Builtin `placeholder:"RULE" group:"Method" help:"at, fm-at, bs, fm-bs, m-bs or cm-bs. By default the best that the model allows."`
}

type thresholdFlags struct {
	ESSThreshold *fraction `name:"ess-threshold" placeholder:"F" group:"Method" help:"A filter resamples when its ESS falls below this share of the particles (0.5)."`
}

func (f thresholdFlags) trigger() smc.Trigger {
	if f.ESSThreshold == nil {
		return smc.Trigger{}
	}
	return smc.WhenESSBelow(float64(*f.ESSThreshold))
}

type essFlags struct {
	ESS count `name:"ess" placeholder:"N" group:"Length" help:"The effective sample size wanted of every quantity (1000)."`
}

type chainFlags struct {
	essFlags
	Chains   count  `placeholder:"N" group:"Length" help:"The number of chains (16, or fewer for a short or costly run). They run in groups of eight. For temper, ibis and smc2, the number of populations (1)."`
	Draws    count  `placeholder:"N" group:"Length" help:"Run exactly this many draws in each chain. By default the run goes on until it has converged."`
	Warmup   *whole `placeholder:"N" group:"Length" help:"The iterations that each chain discards. By default it is chosen."`
	MaxDraws count  `placeholder:"N" group:"Length" help:"Give up after this many draws in all chains together (4000000)."`
}

// sampling returns the runner's options, for a run whose output goes to o.
func (f chainFlags) sampling(run runFlags, o *output, parameters []string) (sampling.Options, error) {
	shard := sampling.Shard(o.Shard)
	if o.populations { // whose shards package fit sees to
		shard = sampling.Shard{}
	}
	if shard.Count > 0 && f.Draws == 0 {
		return sampling.Options{}, usagef("--shard needs --draws, as a shard cannot judge convergence")
	}
	if f.Draws != 0 && f.MaxDraws != 0 {
		return sampling.Options{}, usagef("--draws fixes the length of the run, so --max-draws cannot be given with it")
	}
	options, err := sampling.Options{
		Seed: o.seed, Chains: int(f.Chains), Warmup: (*int)(f.Warmup), Draws: int(f.Draws), MaxDraws: int(f.MaxDraws),
		ESS: float64(f.ESS), Threads: int(run.Threads), Quantiles: o.folder != nil || !o.JSON,
		Progress: o.progress.tell, Interim: o.progress.judged, Shard: shard,
	}.Completed()
	if err != nil {
		return options, usage(err)
	}
	options.Shard = sampling.Shard(o.Shard)
	if options.FinalTimes, err = o.planMissing(); err != nil {
		return options, err
	}
	options, err = o.withCheckpoints(options)
	if err != nil {
		return options, err
	}
	options.Paths, err = o.pathSink(parameters)
	return options, err
}

type seedFlags struct {
	Seed *uint64 `placeholder:"N" group:"Run" help:"The same seed gives the same results. By default one is drawn, and recorded."`
}

// seed returns the seed that was given, or else draws one that is easy to retype.
func (f seedFlags) seed() uint64 {
	if f.Seed == nil {
		return rand.Uint64N(1e9)
	}
	return *f.Seed
}

type runFlags struct {
	seedFlags
	Threads count `placeholder:"N" group:"Run" incidental:"" help:"The cores to use (all). It changes no result."`
}

// serialFlags are for a command that uses one core. That is within any --threads,
// so a script may pass the flag to every command alike.
type serialFlags struct {
	seedFlags
	Threads count `hidden:"" incidental:""`
}

type jsonFlags struct {
	JSON bool `name:"json" group:"Output" incidental:"" help:"Print JSON instead of a table."`
}

type folderFlags struct {
	jsonFlags
	Out      string `placeholder:"DIR" group:"Output" incidental:"" help:"Write the results to this folder."`
	Force    bool   `group:"Output" incidental:"" help:"Replace the results that are in that folder."`
	NoReport bool   `group:"Output" incidental:"" help:"Leave report.html out of the folder."`
}

// lastingFlags are for a run that can be resumed or split.
type lastingFlags struct {
	folderFlags
	shardFlags
	checkpointFlags
}

type outputFlags struct {
	lastingFlags
	keepFlags
	Paths bool `group:"Output" help:"Write whole paths to draws.csv, and a filter's ancestors to ancestors.csv."`
}

// refuse returns an error if one of the named flags was given. The reason
// completes "--flag does not apply".
func (e *env) refuse(reason string, names ...string) error {
	for _, flag := range e.parsed.Given {
		if slices.Contains(names, flag.Name) {
			return usagef("--%s does not apply %s", flag.Name, reason)
		}
	}
	return nil
}

// recordedFlags returns the flags that would make this run again.
func (e *env) recordedFlags(seed uint64) (words []string) {
	for _, flag := range e.parsed.Given {
		if flag.Has("incidental") || flag.Name == "seed" {
			continue
		}
		words = append(words, flagWords(flag)...)
	}
	return append(words, fmt.Sprintf("--seed=%d", seed))
}

// flagWords spells a flag as it was given.
func flagWords(flag arguments.Field) (words []string) {
	value := reflect.Indirect(flag.Value)
	if value.Kind() != reflect.Slice {
		return []string{fmt.Sprintf("--%s=%v", flag.Name, value)}
	}
	for _, element := range value.Seq2() {
		words = append(words, fmt.Sprintf("--%s=%v", flag.Name, element))
	}
	return words
}
