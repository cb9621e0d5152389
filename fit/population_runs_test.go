package fit_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

// Every checkpoint that a run writes, in either population and in the chains that follow, must lead to its result.
func TestPopulationsResumeAndShard(t *testing.T) {
	const level = "param s ~ half_normal(2)\nx[1] ~ normal(0, 2)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ %s(%sx[t], 0.1)"
	y := []float64{0.5, 3, -1, 0.4}
	for method, model := range map[fit.Method]ssm.Bayesian[float64]{
		fit.Temper: fromText(t, normalGammaText, y...),
		fit.IBIS:   fromText(t, fmt.Sprintf(level, "normal", ""), y...),
		fit.SMC2:   fromText(t, fmt.Sprintf(level, "student_t", "5, "), y...),
	} {
		options := fit.Options{Method: method, Sampling: fit.Sampling{Seed: 1, Chains: 2, ESS: 20, Draws: 20, MaxDraws: 1600, Threads: 1}}
		run := func(options fit.Options) string {
			result, err := fit.Run(t.Context(), model, options)
			modeltest.OK(t, err)
			return fmt.Sprint(result.Posterior, *result.Evidence, result.Steps, result.Choice, result.Warnings)
		}
		want := run(options)
		check := func(name string, from *sampling.Checkpoint) {
			options := options
			if options.Resume, options.Threads = from, 2; run(options) != want {
				t.Errorf("%s: the result differs after %s", method, name)
			}
		}

		var saved []*sampling.Checkpoint
		saving := options
		saving.Checkpoint = func(state *sampling.Checkpoint) error { saved = append(saved, state); return nil }
		if run(saving) != want {
			t.Errorf("%s: checkpoints change the result", method)
		}
		if len(saved) < 5 || saved[0].Populations[0].Finished || method != fit.Temper && saved[len(saved)-1].Drawn == 0 {
			t.Fatalf("%s: %d checkpoints do not cover the run", method, len(saved))
		}
		for _, k := range []int{0, len(saved) / 4, len(saved) / 2, len(saved) * 3 / 4, len(saved) - 2, len(saved) - 1} {
			check(fmt.Sprint("checkpoint ", k), saved[k])
		}

		var shards []*sampling.Checkpoint
		for index := range 2 {
			saving.Shard = sampling.Shard{Index: index, Count: 2}
			if _, err := fit.Run(t.Context(), model, saving); !errors.Is(err, sampling.ErrShardDone) {
				t.Fatal(err)
			}
			shards = append(shards, saved[len(saved)-1])
		}
		check("shards", sampling.Join(shards))

		ctx, cancel := context.WithCancel(t.Context())
		saving.Shard, saving.Checkpoint = sampling.Shard{}, func(state *sampling.Checkpoint) error { saved = append(saved[:0], state); cancel(); return nil }
		if _, err := fit.Run(ctx, model, saving); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		check("an interruption", saved[0])

		options.Resume, options.ESS = saved[0], 200
		if _, err := fit.Run(t.Context(), model, options); err == nil {
			t.Errorf("%s: a population of another size was resumed", method)
		}
	}
}

func TestPooledPopulationsHaveTheErrorsThatTheyReport(t *testing.T) {
	checks, y := modeltest.NewChecks(t), noise(6, 1)
	model, want := fromText(t, normalGammaText, y...), normalGamma(y)
	var evidences, means, sds []float64
	for seed := range uint64(modeltest.Draws(25)) {
		result, err := fit.Run(t.Context(), model, fit.Options{Method: fit.Temper, Sampling: fit.Sampling{Seed: seed, Chains: 3, ESS: 100}})
		modeltest.OK(t, err)
		if result.Chains != 3 {
			t.Fatalf("there are %d chains", result.Chains)
		}
		e, mu := result.Evidence, result.Parameters[1]
		evidences, means = append(evidences, (float64(e.Log)-want.logEvidence)/float64(e.SE)), append(means, (float64(mu.Mean)-want.mean)/float64(mu.MCSE))
		sds = append(sds, float64(mu.SD))
	}
	checks.Normal("error of the log evidence", evidences, 0, 1)
	checks.Normal("error of the mean", means, 0, 1)
	checks.Mean("sd", sds, want.sd)
}
