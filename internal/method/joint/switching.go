package joint

import (
	"errors"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// sweep draws the regimes of a switching model anew, and tries any hops. The chains must then be placed.
func (g *group) sweep(rng *random.Stream) {
	for k, column := range g.density.Sweep(g.x, g.path, rng) {
		copy(g.path[k], column)
	}
	if g.timetable != nil {
		g.hopRegimes(rng)
	}
}

// startSwitching places the chains at parameters that score well with regimes that are drawn as the data come.
func (p *pilot) startSwitching(init map[string]float64) error {
	// Regimes that are drawn so are worse than those that later data would choose, but a few sweeps mend that.
	const sweeps = 16
	if p.Parameters > 0 {
		err := p.search(init, 4*searchRounds, func(x, logDensity []float64) {
			p.density.Hold(p.density.Sweep(x, nil, p.next()))
			p.density.Evaluate(x, logDensity, nil)
		})
		if err != nil {
			return err
		}
	}
	for lane := 0; lane < Lanes && p.given != nil; lane++ {
		bylane.Set(p.x, lane, Lanes, p.given.Peak(lane))
	}
	p.path = clone(p.density.Sweep(p.x, nil, p.next()))
	for range sweeps {
		p.sweep(p.next())
	}
	if p.place(nil); !kernel.IsFinite(p.logDensity[highest(p.logDensity)]) {
		return errNoRegimes
	}
	return p.ctx.Err()
}

var errNoRegimes = errors.New("it found no regimes under which the data are possible")

// A sweeper is the move of a switching model that has no parameters.
type sweeper struct {
	chains.Unsaved
	group   *group
	tallies []move.Tally
}

func newSweeper(g *group) *sweeper { return &sweeper{group: g, tallies: make([]move.Tally, Lanes)} }

func (s *sweeper) Draw(rng *random.Stream) { s.group.sweep(rng) }
func (s *sweeper) Tallies() []move.Tally   { return s.tallies }
func (*sweeper) refresh()                  {}
