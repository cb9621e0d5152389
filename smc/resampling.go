package smc

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
)

// resample draws ancestors for the chains whose ESS calls for it, and returns
// how many there are. If there are none, f.ancestors is left as it was.
func (f *Filter[S]) resample() (count int, err error) {
	if f.time == 0 {
		return 0, nil
	}
	if f.ahead != nil {
		if err := f.lookAhead(); err != nil {
			return 0, err
		}
	}
	lanes, least := len(f.chains), f.options.Trigger.Fraction()*float64(f.options.Particles)
	var some resample.LaneSet
	if f.shape.RestartsAt(f.time) { // a new series owes nothing to the last one's weights
		least = math.Inf(1)
	}
	for lane := range f.chains {
		f.chains[lane].Resampled = f.chains[lane].ESS < least
		if f.chains[lane].Resampled {
			count, some = count+1, some|1<<lane
		}
	}
	switch {
	case f.options.Scheme != nil:
		err = f.applyScheme(some)
	case count > 0 && f.spread != nil && f.options.Resampling != Residual:
		f.spread.resample()
	case lanes > 1:
		f.weights.ResampleSome(some, resample.Scheme(f.options.Resampling), f.ancestors, f.rng)
	case count > 0:
		f.whole().Resample(resample.Scheme(f.options.Resampling), f.ancestors, f.rng)
	}
	if count == 0 || count == lanes {
		return count, err
	}
	for lane, c := range f.chains {
		if c.Resampled {
			propagate.Level(f.logWeights, lane, lanes)
			continue
		}
		for k := lane; k < len(f.ancestors); k += lanes {
			f.ancestors[k] = k
		}
	}
	return count, err
}

// applyScheme runs the user's scheme, whose indices the kernels would trust blindly.
func (f *Filter[S]) applyScheme(some resample.LaneSet) (err error) {
	values, lanes := f.whole().Values(), len(f.chains)
	f.weights.EachChain(some, f.ancestors, func(lane int, weights []float64, chosen []int) {
		f.weights.Probabilities(weights, lane)
		f.options.Scheme(weights, f.rng.Lane(lane), chosen)
		for _, i := range chosen {
			if i < 0 || i >= len(weights) || values[i*lanes+lane] == 0 {
				err = fmt.Errorf("at time step %d, the resampling scheme chose particle %d, which is out of range or has weight zero", f.time+1, i)
			}
		}
	})
	return err
}
