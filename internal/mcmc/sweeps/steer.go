package sweeps

import (
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// SteeredReason tells a user that a model was steered.
const SteeredReason = "The proposal is steered by a Gaussian approximation to the later observations. The weights correct for it exactly."

// Steer returns the model steered for those parameters, or nil if it cannot be.
// It then also chooses the resampling, if that is unset. Steered
// weights are nearly equal, so systematic resampling keeps nearly every
// lineage, where multinomial would merge them at random.
func Steer[S any](model ssm.Model[S], parameters []float64, resampling *smc.Resampling) ssm.Model[S] {
	steerable, ok := model.(ssm.Steerable[S])
	if !ok {
		return nil
	}
	steered := steerable.Steered(parameters)
	if steered != nil && *resampling == 0 {
		*resampling = smc.Systematic
	}
	return steered
}
