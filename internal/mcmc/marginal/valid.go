package marginal

import (
	"context"
	"fmt"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
)

// CheckValid runs more filters where the first chains of a run on Posteriors ended, and fails if some are not valid.
// One invalid particle makes a filter's estimate zero. So where it is particles that are at fault, and not the
// parameters, the chains are kept from wherever the states roam widely, and the more so with more particles.
func CheckValid(ctx context.Context, run *chains.Result, seed uint64) error {
	const filters, tolerated = 256, 2
	p := run.Samplers[0].(interface{ posterior() *Posterior }).posterior()
	logDensities, invalid := bylane.Table(1, p.State.Lanes), 0
	for k := range filters / len(logDensities) {
		key := random.Key{Seed: seed, Purpose: purpose.Validity, Block: uint64(k)}
		if err := p.Estimate(ctx, p.State.Current.X, logDensities, key); err != nil {
			return err
		}
		for lane, logDensity := range logDensities {
			if !math.IsNaN(logDensity) {
				continue
			}
			if invalid++; invalid > tolerated {
				return fmt.Errorf("some particles are not valid at parameters that the posterior holds: %w", p.failure(lane))
			}
		}
	}
	return nil
}

func (p *Posterior) posterior() *Posterior { return p }
