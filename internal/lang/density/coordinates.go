package density

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// The inputs of a recentring's code are one table, of these parts with a row for each parameter.
// A site's rows are by effect, and isSet has one, which is 0 until there is a site.
const (
	point = iota
	slopes
	precisions
	shifts
	isSet
	knees
	rates
	parts
)

// A recentring is the code of whiten.Coordinates, which map a point's first rows to the free parameters.
type recentring struct {
	// free gives those and then the log Jacobian, and place undoes it. pullBack turns slopes
	// in them into the gradient in the point. From that gradient, probe gives each effect
	// and then the slope in each of all but its own prior.
	free, place, pullBack, probe *vm.Code
}

// bounds counts the bounds of each shared parameter.
func (p *posterior) bounds() (counts []int) {
	for k, unknown := range p.Space.Unknowns {
		if !p.Parameters[k].Own {
			counts = append(counts, len(slices.DeleteFunc([]*expr.Node{unknown.Lower, unknown.Upper}, func(n *expr.Node) bool { return n == nil })))
		}
	}
	return counts
}

// bend returns the free parameter of a coordinate x under a whiten.Bend, the log Jacobian of that, and
// the coordinate of a free parameter x. A rate of 0 changes nothing.
func bend(x, knee, rate *expr.Node) (free, logJacobian, undone *expr.Node) {
	zero := x.Const(0)
	straight, side := rate.Equal(zero), rate.Less(zero).Select(x.Const(-1), x.Const(1))
	y := rate.Mul(x)
	rest := y.Abs().Neg().Exp().Log1p()
	logSoftplus := y.Less(y.Const(-36)).Select(y, y.Max(zero).Add(rest).Log())
	logLogistic := y.Min(zero).Sub(rest)
	softplus := side.Mul(x).Sub(knee).Exp()
	y = softplus.Add(x.Graph().Apply(expr.Expm1, softplus.Neg()).Neg().Log())
	return straight.Select(x, side.Mul(knee.Add(logSoftplus))),
		straight.Select(zero, rate.Abs().Log().Add(logLogistic).Sub(logSoftplus)),
		straight.Select(x, y.Div(rate))
}

func (p *posterior) compileRecentring() recentring {
	count, _ := p.rows()
	input := func(part, k int) *expr.Node { return p.graph.Leaf(expr.Parameter, part*count+k, 0) }
	var leaves []*expr.Node
	for k := range count {
		leaves = append(leaves, input(point, k))
	}
	free, placed, logJacobian := slices.Clone(leaves), slices.Clone(leaves), p.zero
	mapped := map[*expr.Node]*expr.Node{}
	for k, bounds := range p.bounds() {
		if bounds > 0 {
			var own *expr.Node
			free[k], own, placed[k] = bend(leaves[k], input(knees, k), input(rates, k))
			mapped[leaves[k]], logJacobian = free[k], expr.Sum(logJacobian, own)
		}
	}
	atPoint := expr.Substitution(func(leaf *expr.Node) *expr.Node { return cmp.Or(mapped[leaf], leaf) })
	var predictors, pulls []*expr.Node
	for j, e := range p.effects {
		k, m, s := e.row, input(precisions, j), expr.Product(e.factor, e.scale)
		u, precision := leaves[k], m.Mul(s.Square()).Plus(1)
		mean := s.Mul(minus(input(shifts, j), m, plus(e.offset, e.factor, e.location))).Div(precision)
		centre := input(isSet, 0).Select(plus(e.location, e.scale, mean), p.zero)
		width := input(isSet, 0).Select(e.scale.Div(precision.Sqrt()), p.one)
		placed[k] = u.Sub(centre).Div(width)
		free[k], logJacobian = atPoint(centre).Add(atPoint(width).Mul(u)), expr.Sum(logJacobian, atPoint(width).Log())
		mapped[u] = free[k]
		pull := input(slopes, k).Div(width).Add(u.Sub(e.location).Div(e.scale.Square())).Div(e.factor)
		predictors, pulls = append(predictors, atPoint(plus(e.offset, e.factor, u))), append(pulls, atPoint(pull))
	}
	linear := logJacobian
	for k, value := range free {
		linear = linear.Add(input(slopes, k).Mul(value))
	}
	return recentring{
		free: compileRows(append(free, logJacobian)), place: compileRows(placed),
		pullBack: compileRows(expr.Gradient(linear, leaves)), probe: compileRows(append(predictors, pulls...)),
	}
}

func compileRows(nodes []*expr.Node) *vm.Code {
	outputs := make([]vm.Output, len(nodes))
	for k, n := range nodes {
		outputs[k] = vm.Output{Node: n, Place: vm.Place{Base: 1, Offset: k * lanes}}
	}
	return vm.CompileFused(outputs, func(n *expr.Node) (vm.Place, bool) {
		return vm.Place{Offset: n.Index * lanes}, n.Op == expr.Parameter
	})
}

// A recentrer runs a recentring for one worker.
type recentrer struct {
	code func() recentring
	// size is that of a part of the inputs, and count the number of effects.
	size, count int
	in, out     []float64
	machines    map[*vm.Code]*vm.Machine
	// recentred is false while a point's rows are the free parameters.
	recentred bool
	// logJacobian is that of the last Free.
	logJacobian [lanes]float64
}

func (all *programs) newRecentrer() *recentrer {
	count, _ := all.rows()
	return &recentrer{
		code: all.recentring, size: count * lanes, count: len(all.effects), machines: map[*vm.Code]*vm.Machine{},
		in: bylane.Table(parts*count, lanes), out: bylane.Table(2*count, lanes),
	}
}

func (r *recentrer) part(which int) []float64 { return r.in[which*r.size:][:r.size] }

func (r *recentrer) run(code *vm.Code, x, gradient []float64) []float64 {
	if r.machines[code] == nil {
		r.machines[code] = code.Machine(lanes)
		r.machines[code].Bind(0, r.in)
		r.machines[code].Bind(1, r.out)
	}
	copy(r.part(point), x)
	copy(r.part(slopes), gradient)
	r.machines[code].Run(lanes)
	return r.out
}

func (r *recentrer) Free(x []float64) []float64 {
	if !r.recentred {
		return x[:r.size]
	}
	copy(r.logJacobian[:], r.run(r.code().free, x, nil)[r.size:])
	return r.out[:r.size]
}

// toPoint turns a gradient in the free parameters of x into that in its first rows.
func (r *recentrer) toPoint(x, gradient []float64) {
	if r.recentred {
		copy(gradient[:r.size], r.run(r.code().pullBack, x, gradient))
	}
}

func (r *recentrer) ProbeEffects(x, gradient []float64) whiten.Probe {
	out, length := r.run(r.code().probe, x, gradient), r.count*lanes
	return whiten.Probe{Predictor: out[:length], Slope: out[length:][:length]}
}

func (r *recentrer) Recentre(x []float64, to whiten.Coordinates) {
	if to.Effects.Precision == nil && to.Bends == nil {
		return
	}
	free := r.Free(x)
	if r.recentred = true; to.Effects.Precision != nil {
		copy(r.part(precisions), to.Effects.Precision)
		copy(r.part(shifts), to.Effects.Shift)
		kernel.Fill(r.part(isSet), 1)
	}
	for _, b := range to.Bends {
		kernel.Fill(r.part(knees)[b.Row*lanes:][:lanes], b.Knee)
		kernel.Fill(r.part(rates)[b.Row*lanes:][:lanes], b.Rate)
	}
	r.Place(x, free)
}

func (r *recentrer) Place(x, free []float64) {
	if r.recentred {
		free = r.run(r.code().place, free, nil)
	}
	copy(x[:r.size], free)
}
