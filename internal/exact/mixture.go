package exact

import "github.com/mote/mote/ssm"

// A Mixture is a model in which each particle carries a Kalman filter of the states that are
// linear-Gaussian given the others: the mixture Kalman filter of Chen and Liu (2000).
//
// It has the likelihood and the filtering laws of the model that it stands for, and the same columns,
// which hold a fresh draw from each Kalman filter. So a particle's ancestors are no path of that model.
// Its weights are NaN where rounding would spoil them.
type Mixture[S any] struct {
	ssm.Model[S]
	// Linear names the states that are integrated out.
	Linear []string
}

// MixtureOf returns nil unless a model has such states, and gains by it.
func MixtureOf[S any](model ssm.Model[S]) *Mixture[S] {
	if mixable, ok := model.(interface{ Mixture() *Mixture[S] }); ok {
		return mixable.Mixture()
	}
	return nil
}
