package joint

import (
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
)

// observeEffects adds the chains' points, which have that gradient, to a regression for the effects' site.
func (p *pilot) observeEffects(r *regression, gradient []float64) {
	if p.Effects > 0 {
		r.add([]whiten.Probe{p.density.ProbeEffects(p.x, gradient)}, nil)
	}
}

// refitEffects fits that site to what some lanes have observed. The chains must then be placed.
func (p *pilot) refitEffects(r *regression, lanes []int) {
	if r.draws == 0 {
		return
	}
	if p.effects == nil {
		p.effects = []whiten.Site{{Precision: bylane.Table(p.Effects, Lanes), Shift: bylane.Table(p.Effects, Lanes)}}
	}
	r.refit(approximation{sites: p.effects}, lanes)
	p.recentre(p.effects)
}
