package density

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// An effect is how the rest of the model reads a normal parameter:
//
//	parameter = location + scale z,   effect = offset + factor parameter = p + s z.
//
// If s reads other parameters, they make a funnel with z where the data are strong, and with the
// effect where they are weak. So z is whitened as an innovation is. Under a site (m, n) for the effect,
//
//	z = s (n - m p) / (1 + m s^2) + u / sqrt(1 + m s^2),
//
// which is centred or not as the data ask (Papaspiliopoulos, Roberts and Skold, 2007).
type effect struct {
	row int
	// These are formulas of a point's free parameters, and read no effect that is listed later.
	location, scale, offset, factor *expr.Node
}

// findEffects returns the effects whose spread depends on other parameters, in order.
func (p *posterior) findEffects() (effects []effect) {
	readers, taken, own := p.readers(), map[*expr.Node]bool{}, map[*expr.Node]bool{}
	for k, parameter := range p.Parameters {
		own[p.free[k]] = parameter.Own
	}
	for k, parameter := range slices.Backward(p.Parameters) {
		law, leaf := parameter.Prior.Normal(), p.free[k]
		if law == nil {
			continue
		}
		usable := func(n *expr.Node) bool {
			return p.Timeless(n) && !expr.Reads(p.rewrite(n), func(read *expr.Node) bool {
				return read == leaf || taken[read] || own[read] && !parameter.Own
			})
		}
		offset, factor := p.affineAbove(p.graph.Leaf(expr.Parameter, k, 0), readers, usable)
		if law.Args[1].Op != expr.Const || factor.Op != expr.Const {
			taken[leaf] = true
			effects = append(effects, effect{k, p.rewrite(law.Args[0]), p.rewrite(law.Args[1]), p.rewrite(offset), p.rewrite(factor)})
		}
	}
	slices.Reverse(effects)
	placed := p.placeEffects(effects, p.Members[0], false)
	for _, member := range p.Members {
		placed = append(placed, p.placeEffects(effects, member, true)...)
	}
	return placed
}

// placeEffects turns the model's shared effects, or a member's own, into those of a point.
func (p *posterior) placeEffects(effects []effect, member Member, own bool) (placed []effect) {
	inPoint := expr.Substitution(func(leaf *expr.Node) *expr.Node {
		if k := slices.Index(p.free, leaf); k >= 0 {
			return p.graph.Leaf(expr.Parameter, member.Rows[k], 0)
		}
		return leaf
	})
	for _, e := range effects {
		if p.Parameters[e.row].Own == own {
			placed = append(placed, effect{member.Rows[e.row], inPoint(e.location), inPoint(e.scale), inPoint(e.offset), inPoint(e.factor)})
		}
	}
	return placed
}

// readers returns the expressions that have each node as an argument, with nil for a statement.
func (p *posterior) readers() map[*expr.Node][]*expr.Node {
	var roots []*expr.Node
	for term := range p.TermCount() {
		roots = append(roots, p.Timeline(term).Roots()...)
	}
	for _, parameter := range p.Parameters {
		roots = append(roots, parameter.Prior.Roots()...)
	}
	readers := map[*expr.Node][]*expr.Node{}
	for _, root := range roots {
		readers[root] = []*expr.Node{nil}
	}
	expr.Walk(func(n *expr.Node) {
		for _, arg := range n.Args {
			readers[arg] = append(readers[arg], n)
		}
	}, roots...)
	return readers
}

// affineAbove follows a node up through its only reader, for as long as that is affine in it,
// and gathers the terms and factors that are usable. So it finds mu + tau z[1] in
// x[t] + mu + tau z[school[t]]. Any result would be exact.
func (p *posterior) affineAbove(n *expr.Node, readers map[*expr.Node][]*expr.Node, usable func(*expr.Node) bool) (offset, factor *expr.Node) {
	offset, factor = p.zero, p.one
	// Past a factor that is left out, such as a covariate, other terms are not in the effect's units.
	sameUnits := true
	for ; len(readers[n]) == 1 && readers[n][0] != nil; n = readers[n][0] {
		reader := readers[n][0]
		first, other := reader.Args[0] == n, reader.Args[0]
		if first {
			other = reader.Args[len(reader.Args)-1]
		}
		switch op := reader.Op; {
		case op == expr.Select && !first && p.Timeless(other):
			return p.zero, p.one // the factor need not be valid where this branch is not taken
		case op == expr.Select && !first:
		case op == expr.Neg:
			offset, factor = offset.Neg(), factor.Neg()
		case op == expr.Add, op == expr.Sub:
			if op == expr.Sub && !first {
				offset, factor = offset.Neg(), factor.Neg()
			} else if op == expr.Sub {
				other = other.Neg()
			}
			if sameUnits && usable(other) {
				offset = expr.Sum(offset, other)
			}
		case op == expr.Mul, op == expr.Div && first:
			if !usable(other) {
				sameUnits = false
				continue
			}
			if op == expr.Div {
				other = p.one.Div(other)
			}
			offset, factor = expr.Product(offset, other), expr.Product(factor, other)
		default:
			return offset, factor
		}
	}
	return offset, factor
}

// The inputs of a recentring's code are one table, of these parts with a row for each parameter.
// A site's rows are by effect, and isSet has one, which is 0 until there are sites.
const (
	point = iota
	slopes
	precisions
	shifts
	isSet
	parts
)

// A recentring is the code that maps a point's first rows to the free parameters.
type recentring struct {
	// free gives those and then the log Jacobian, and place undoes it. pullBack turns slopes
	// in them into the gradient in the point. From that gradient, probe gives each effect
	// and then the slope in each of all but its own prior.
	free, place, pullBack, probe *vm.Code
}

func (p *posterior) compileRecentring() recentring {
	if p.effects == nil {
		return recentring{}
	}
	count, _ := p.rows()
	input := func(part, k int) *expr.Node { return p.graph.Leaf(expr.Parameter, part*count+k, 0) }
	var leaves []*expr.Node
	for k := range count {
		leaves = append(leaves, input(point, k))
	}
	free, placed, logJacobian := slices.Clone(leaves), slices.Clone(leaves), p.zero
	whitened := map[*expr.Node]*expr.Node{}
	atPoint := expr.Substitution(func(leaf *expr.Node) *expr.Node { return cmp.Or(whitened[leaf], leaf) })
	var predictors, pulls []*expr.Node
	for j, e := range p.effects {
		k, m, s := e.row, input(precisions, j), expr.Product(e.factor, e.scale)
		u, precision := leaves[k], m.Mul(s.Square()).Plus(1)
		mean := s.Mul(minus(input(shifts, j), m, plus(e.offset, e.factor, e.location))).Div(precision)
		centre := input(isSet, 0).Select(plus(e.location, e.scale, mean), p.zero)
		width := input(isSet, 0).Select(e.scale.Div(precision.Sqrt()), p.one)
		placed[k] = u.Sub(centre).Div(width)
		free[k], logJacobian = atPoint(centre).Add(atPoint(width).Mul(u)), expr.Sum(logJacobian, atPoint(width).Log())
		whitened[u] = free[k]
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
	code recentring
	// size is that of a part of the inputs, and count the number of effects.
	size, count int
	in, out     []float64
	machines    map[*vm.Code]*vm.Machine
	// logJacobian is that of the last Free.
	logJacobian [lanes]float64
}

func (all *programs) newRecentrer() *recentrer {
	count, _ := all.rows()
	r := &recentrer{size: count * lanes, count: len(all.effects), machines: map[*vm.Code]*vm.Machine{}}
	if r.count > 0 {
		r.code, r.in, r.out = all.recentring, bylane.Table(parts*count, lanes), bylane.Table(2*count, lanes)
	}
	return r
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
	if r.count == 0 {
		return x[:r.size]
	}
	copy(r.logJacobian[:], r.run(r.code.free, x, nil)[r.size:])
	return r.out[:r.size]
}

// toPoint turns a gradient in the free parameters of x into that in its first rows.
func (r *recentrer) toPoint(x, gradient []float64) {
	if r.count > 0 {
		copy(gradient[:r.size], r.run(r.code.pullBack, x, gradient))
	}
}

func (r *recentrer) ProbeEffects(x, gradient []float64) whiten.Probe {
	out, length := r.run(r.code.probe, x, gradient), r.count*lanes
	return whiten.Probe{Predictor: out[:length], Slope: out[length:][:length]}
}

func (r *recentrer) Recentre(x []float64, site whiten.Site) {
	free := r.Free(x)
	copy(r.part(precisions), site.Precision)
	copy(r.part(shifts), site.Shift)
	copy(r.part(isSet), slices.Repeat([]float64{1}, lanes))
	copy(x[:r.size], r.run(r.code.place, free, nil))
}
