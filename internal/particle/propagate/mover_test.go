package propagate

import (
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// spy is a model that notes how many parents it is shown.
type spy struct {
	steps          int
	shape          ssm.Shape
	moved, weighed int
}

func (s *spy) Steps() int                                     { return s.steps }
func (s *spy) Shape() ssm.Shape                               { return s.shape }
func (s *spy) Batch(int) ssm.Batch[float64]                   { return s }
func (s *spy) Move(step *ssm.Step[float64], _ *random.Stream) { s.moved = step.Parents.Len() }
func (s *spy) Weigh(step *ssm.Step[float64], _ []float64)     { s.weighed = step.Parents.Len() }

func TestIllFormedModelsAreRefused(t *testing.T) {
	for want, model := range map[string]*spy{
		"no time steps":     {},
		"negative number":   {steps: 1, shape: ssm.Shape{Columns: -1}},
		"inherits column 2": {steps: 1, shape: ssm.Shape{Columns: 1, Cached: 1, Inherited: []int{2}}},
	} {
		if err := Check(model, 1, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestOnlyADeclaredPairPotentialSeesTheParents(t *testing.T) {
	previous := ssm.NewStates[float64](2, 3)
	copy(previous.Column(1), []float64{10, 11, 12})
	ancestors := append(make([]int, 0, 8), 2, 0, 2)
	for _, shape := range []ssm.Shape{{Columns: 2}, {Columns: 2, PairPotential: true}, {Columns: 1, Cached: 1, Inherited: []int{1}, Lags: true}} {
		model := &spy{shape: shape}
		mover := NewMover(shape, model.Batch(1), 3)
		mover.Inherit(previous, ancestors)
		parents := mover.Room
		mover.SetParents(parents, 0)
		mover.Move(1, previous, nil)
		mover.Weigh(1, previous, nil)
		if !slices.Equal(parents.Column(1), []float64{12, 10, 12}) || model.moved != 3 || (model.weighed == 3) != (shape.PairPotential || shape.Lags) {
			t.Errorf("%+v: the parents are %v; Move saw %d and Weigh %d", shape, parents.Column(1), model.moved, model.weighed)
		}
	}
}
