package joint

import (
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Lanes is the number of chains in a group.
const Lanes = whiten.Lanes

// A group is eight chains on a Density.
type group struct {
	*whiten.Posterior
	prior         ssm.Prior
	density       whiten.Density
	approximation approximation
	coordinates   whiten.Coordinates
	// x is where the chains are, with their logDensity and their path.
	x, logDensity []float64
	path          whiten.Path
	// timetable is nil unless the chains draw the heavy sites' precisions, which given then holds among its sites.
	timetable *timetable
	given     []whiten.Site
}

func newGroup(posterior *whiten.Posterior, prior ssm.Prior, density whiten.Density) *group {
	return &group{
		Posterior: posterior, prior: prior, density: density,
		x: bylane.Table(posterior.Parameters+posterior.Innovations, Lanes), logDensity: bylane.Table(1, Lanes),
	}
}

func (g *group) parameters() []float64  { return g.x[:g.Parameters*Lanes] }
func (g *group) innovations() []float64 { return g.x[g.Parameters*Lanes:] }

func (g *group) approximate(a approximation) {
	g.approximation = a
	if g.Innovations > 0 {
		g.density.Approximate(a.sites, a.reference)
	}
}

func (g *group) recentre(to whiten.Coordinates) {
	g.coordinates = to
	g.density.Recentre(g.x, to)
}

// holdsPath reports whether the path is part of where the chains are, and does not follow from x.
func (g *group) holdsPath() bool { return g.Switches || g.timetable != nil }

// place finds the density and the path, and any gradient, where the chains have been put.
func (g *group) place(gradient []float64) {
	if g.Switches {
		g.density.Hold(g.path)
		g.density.Evaluate(g.x, g.logDensity, gradient)
		return
	}
	if g.timetable != nil {
		g.density.Whiten(g.x, g.path)
		g.density.Evaluate(g.x, g.logDensity, gradient)
		return
	}
	g.density.Evaluate(g.x, g.logDensity, gradient)
	g.path = clone(g.density.Path())
}

// follow puts a chain where another is. It must then be placed.
func (g *group) follow(lane, leader int) {
	for _, table := range append(whiten.Path{g.x}, g.path...) {
		for k := 0; k < len(table); k += Lanes {
			table[k+lane] = table[k+leader]
		}
	}
}

// explain says at which parameters a lane's density was not a number.
func (g *group) explain(x []float64, lane int) string {
	values := bylane.Table(g.Parameters, Lanes)
	g.prior.Constrain(values, bylane.Table(1, Lanes), g.density.Free(x))
	return "with " + initial.Describe(g.prior, values, lane, Lanes) + ", the model's density was not a number"
}

// A mover is a move on a group.
type mover interface {
	Draw(rng *random.Stream)
	// refresh follows a change in the group's x or its approximation.
	refresh()
	move.Tallier
	// It saves what it has learnt and counted, but not the group's x.
	chains.Saver
}
