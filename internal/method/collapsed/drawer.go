package collapsed

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A PathDrawer draws the states given all the data, at parameters that are known already.
type PathDrawer struct {
	*Filter
	passed bool
}

// NewPathDrawer returns one of exact.Lanes lanes, for a model with an exact filter.
func NewPathDrawer(model ssm.Model[float64]) (*PathDrawer, error) {
	solver, err := exact.Of(model)
	if err != nil {
		return nil, err
	}
	if err := resources.Holds(Bytes(solver), fmt.Sprintf("drawing paths of %d times", solver.Model.Steps())); err != nil {
		return nil, err
	}
	return &PathDrawer{Filter: NewFilter(solver, exact.Lanes)}, nil
}

// Draw returns a path for each lane of values, which lasts until the next call.
func (d *PathDrawer) Draw(values []float64, rng *random.Stream) ssm.States[float64] {
	if !d.passed || !slices.Equal(values, d.values) {
		d.SetParameters(values)
		d.pass(exact.Past)
		d.passed = true
	}
	d.DrawPaths(d.paths(), rng)
	return d.paths()
}
