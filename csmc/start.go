package csmc

import (
	"context"
	"errors"

	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const (
	// A starting filter has this many particles or the chain's own number, and
	// eight times more each time that all of them die.
	leastStartParticles = 32
	mostStartParticles  = 1 << 17
)

// Start gives each chain a path from an ordinary particle filter, using the
// random streams of key with any Part. If some chain finds no path of positive
// density, it returns an *ssm.Failure.
func (c *Chain[S]) Start(ctx context.Context, key random.Key) error {
	lanes := c.options.Lanes
	started := make([]bool, lanes)
	for particles := max(leastStartParticles, c.options.Particles); ; particles *= 8 {
		filter, err := smc.NewFilter(c.model, smc.Options{Particles: particles, Lanes: lanes, Keep: smc.Paths})
		if err != nil {
			return err
		}
		key.Part++
		filter.Restart(key)
		if err = filter.Finish(ctx); err == nil {
			err = c.adopt(filter, started)
		}
		if !errors.Is(err, ssm.ErrZeroWeights) || particles >= mostStartParticles {
			return err
		}
	}
}

// adopt takes paths from a finished filter for the chains that have none yet.
func (c *Chain[S]) adopt(filter *smc.Filter[S], started []bool) (failure error) {
	if err := filter.DrawPaths(c.spare); err != nil {
		return err
	}
	for lane := range started {
		if started[lane] {
			continue
		}
		if err := filter.Err(lane); err != nil {
			if failure == nil || errors.Is(err, ssm.ErrNotANumber) {
				failure = err
			}
			continue
		}
		started[lane] = true
		for k := lane; k < c.path.Len(); k += len(started) {
			c.path.Copy(k, c.spare, k, c.forward.columns)
		}
	}
	return failure
}
