package fit

import (
	"context"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/reuse"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// reuseDraws returns a sampler that is fitted to some of a result's draws.
func reuseDraws(ctx context.Context, model ssm.Bayesian[float64], from *Result, options Options) (*reuse.Sampler, error) {
	const draws = 2048
	tables := tablesOf(model, bank.Choose(from.Joint, min(draws, len(from.Joint)), options.Seed))
	return reuse.New(ctx, model, tables, options.Seed, options.Threads)
}

// tablesOf returns what SetParameters takes for each exact.Lanes of the draws.
func tablesOf[S any](model ssm.Bayesian[S], draws []summary.Draw) (tables [][]float64) {
	if compiled, ok := model.(interface {
		Tables([]summary.Draw) [][]float64
	}); ok {
		return compiled.Tables(draws)
	}
	d := model.Prior(1).Dimension()
	for from := 0; from < len(draws); from += exact.Lanes {
		table := bylane.Table(d, exact.Lanes)
		for lane := range exact.Lanes {
			bylane.Set(table, lane, exact.Lanes, draws[(from+lane)%len(draws)].Parameters[:d])
		}
		tables = append(tables, table)
	}
	return tables
}
