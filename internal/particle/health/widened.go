package health

import "github.com/mote/mote/ssm"

// A Widened model has a defensive proposal for some of its States, by which a filter can find far modes.
type Widened[S any] struct {
	Model  ssm.Model[S]
	States []int
	// Safe says that the states only shift locations or their logarithms, so that no step can be too wide to be valid.
	Safe bool
}

// WidenedOf returns nil unless a model has heavy tails, and such a proposal.
func WidenedOf[S any](model ssm.Model[S]) *Widened[S] {
	if widener, ok := model.(interface{ Widened() *Widened[S] }); ok {
		return widener.Widened()
	}
	return nil
}
