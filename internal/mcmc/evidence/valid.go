package evidence

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A constrained model can tell the parameters at which it is not valid, whatever its states and data.
type constrained interface {
	Forbidden() func(values []float64) bool
}

// ValidShare estimates the log of the prior's mass on parameters that the model does not forbid. The posterior is that
// of the prior cut to those, whose evidence is higher by as much. It is given tables of draws from the posterior,
// as the cut holds only if they keep to it: a statement that never runs forbids nothing.
func ValidShare[S any](ctx context.Context, model ssm.Bayesian[S], posterior func() [][]float64, seed uint64) Estimate {
	const enoughIfNone, enoughValid, most = 1 << 10, 1 << 13, 1 << 18
	forbidden := forbiddenIn(model)
	if forbidden == nil {
		return Estimate{}
	}
	prior, rng := model.Prior(lanes), random.NewLanes(lanes, random.Key{Seed: seed, Purpose: purpose.EvidenceValidity})
	free, values, logPrior := bylane.Table(prior.Dimension(), lanes), bylane.Table(prior.Dimension(), lanes), bylane.Table(1, lanes)
	drawn, valid := 0, 0
	for ctx.Err() == nil && drawn < most && valid < enoughValid && (drawn < enoughIfNone || valid < drawn) {
		prior.Draw(free, rng)
		prior.Constrain(values, logPrior, free)
		drawn, valid = drawn+lanes, valid+lanes-forbidden(values)
	}
	if valid == drawn || slices.ContainsFunc(posterior(), func(table []float64) bool { return forbidden(table) > 0 }) {
		return Estimate{}
	}
	share := float64(valid) / float64(drawn)
	return Estimate{Log: kernel.Log(share), SE: math.Sqrt((1 - share) / float64(valid))}
}

// forbiddenIn returns a function that counts the forbidden lanes of a table, or nil if there can be none.
func forbiddenIn[S any](model ssm.Bayesian[S]) func(table []float64) int {
	var tests []func(table []float64, lane int) bool
	for _, member := range panel.Of(model) {
		if own, ok := member.Model.(constrained); ok {
			if forbidden := own.Forbidden(); forbidden != nil {
				values := make([]float64, len(member.Rows))
				tests = append(tests, func(table []float64, lane int) bool {
					for k, row := range member.Rows {
						values[k] = table[row*lanes+lane]
					}
					return forbidden(values)
				})
			}
		}
	}
	if tests == nil {
		return nil
	}
	return func(table []float64) (count int) {
		for lane := range lanes {
			if slices.ContainsFunc(tests, func(test func([]float64, int) bool) bool { return test(table, lane) }) {
				count++
			}
		}
		return count
	}
}
