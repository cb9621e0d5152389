package joint

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// Student's t is a normal whose precision is random, as is a mixture of normals. Given those precisions, one for
// each row and each step, the path has one mode and is whitened well, whichever rows it follows. So where it has
// several modes, an iteration draws the precisions, hops between the modes by changing a few of them
// with the whitened innovations held, and then moves the rest given them. In a linear model that hop
// has the states integrated out, as in Gerlach, Carter and Kohn (2000).

// isHeavy reports whether a site has a random precision at some time, in some lane.
func isHeavy(probe whiten.Probe, j int) bool {
	return probe.Precision != nil && probe.Precision[0].Shape[j] > 0
}

func drawPrecision(probe whiten.Probe, j int, rng *random.Stream) float64 {
	parts := probe.Precision
	if len(parts) > 1 {
		for rest := rng.Uniform(); len(parts) > 1; parts = parts[1:] {
			if rest -= kernel.Exp(parts[0].LogShare[j]); rest < 0 {
				break
			}
		}
	}
	return dist.Gamma{Shape: parts[0].Shape[j], Rate: parts[0].Rate[j]}.Draw(rng)
}

// usualPrecision is the mean of the likeliest part.
func usualPrecision(probe whiten.Probe, j int) float64 {
	part := slices.MaxFunc(probe.Precision, func(a, b whiten.Gamma) int { return cmp.Compare(a.LogShare[j], b.LogShare[j]) })
	return part.Shape[j] / part.Rate[j]
}

// reweighting is an expansion in which each heavy site has its usual precision. Its step is that of EM, which keeps to its own mode.
func reweighting(probes []whiten.Probe, path whiten.Path) approximation {
	a := expansion(probes, path)
	for k, probe := range probes {
		for j := range probe.Predictor {
			if isHeavy(probe, j) && usualPrecision(probe, j) > 0 {
				a.sites[k].Precision[j], a.sites[k].Shift[j] = usualPrecision(probe, j), 0
			}
		}
	}
	return a
}

// A flip is the log precision of one site at one time, or the value of one regime, in each of two modes.
type flip struct {
	site, time int
	from, to   float64
}

// A hop leads between two modes. It lists, in order of time, the precisions in which they differ.
type hop []flip

// direction returns 1 for a chain that is on the side of from and -1 for one on the side of to,
// or 0 if the hop would leave it on the same side, from where it could not hop back.
func (h hop) direction(sites []whiten.Site, lane int) float64 {
	var along, length float64
	for _, f := range h {
		step := f.to - f.from
		along += float64(step * (kernel.Log(sites[f.site].Precision[f.time*Lanes+lane]) - (f.from+f.to)/2))
		length += float64(step * step)
	}
	if !(math.Abs(along) < length) {
		return 0
	}
	return math.Copysign(1, -along)
}

func (h hop) move(sites []whiten.Site, lane int, direction float64) {
	for _, f := range h {
		sites[f.site].Precision[f.time*Lanes+lane] *= kernel.Exp(direction * (f.to - f.from))
	}
}

// lead gives a chain the precisions at the end of the hop.
func (h hop) lead(sites []whiten.Site, lane int) {
	for _, f := range h {
		sites[f.site].Precision[f.time*Lanes+lane] = kernel.Exp(f.to)
	}
}

// A timetable says which hops an iteration tries.
type timetable struct {
	hops []hop
	// offsets are those of their detours.
	offsets [][]float64
	// ends are the running sums of the number of times that each is tried, on average.
	ends []float64
}

func (t *timetable) total() float64 {
	if t.ends == nil {
		return 0
	}
	return t.ends[len(t.ends)-1]
}

// movesParameters takes a timetable that may be nil.
func (t *timetable) movesParameters() bool {
	return t != nil && slices.ContainsFunc(t.offsets, func(offset []float64) bool { return offset != nil })
}

func (t *timetable) add(d *detour, tries float64) {
	t.hops, t.offsets, t.ends = append(t.hops, d.hop), append(t.offsets, d.offset), append(t.ends, t.total()+tries)
}

func (t *timetable) choose(uniform float64) (_ hop, offset []float64) {
	k, _ := slices.BinarySearch(t.ends, uniform*t.total())
	return t.hops[k], t.offsets[k]
}

// condition draws the precisions given the path, and tries the hops. The chains must then be placed.
func (g *group) condition(rng *random.Stream) {
	_, probes := g.density.Probe(g.x, g.path)
	if g.given == nil {
		g.given = cloneSites(g.approximation.sites)
	}
	for k, probe := range probes {
		site := g.given[k]
		copy(site.Precision, g.approximation.sites[k].Precision)
		copy(site.Shift, g.approximation.sites[k].Shift)
		for j := range probe.Predictor {
			if isHeavy(probe, j) {
				site.Precision[j], site.Shift[j] = drawPrecision(probe, j, rng.Lane(j%Lanes)), 0
			}
		}
	}
	g.impose()
	g.place(nil)
	for range int(math.Ceil(g.timetable.total())) {
		g.hop(rng)
	}
	g.impose()
}

func (g *group) impose() {
	g.density.Approximate(g.given, g.approximation.reference)
	g.density.Condition()
}

// hop is a step of Metropolis, whose proposal is its own inverse.
func (g *group) hop(rng *random.Stream) {
	var hops [Lanes]hop
	var directions, logDensity [Lanes]float64
	before := slices.Clone(g.parameters())
	for lane, uniform := range rng.Uniforms(Lanes) {
		var offset []float64
		hops[lane], offset = g.timetable.choose(uniform)
		directions[lane] = hops[lane].direction(g.given, lane)
		hops[lane].move(g.given, lane, directions[lane])
		g.displace(lane, directions[lane], offset)
	}
	g.impose()
	g.density.Evaluate(g.x, logDensity[:], nil)
	for lane, uniform := range rng.Uniforms(Lanes) {
		if directions[lane] != 0 && kernel.Log(uniform) < logDensity[lane]-g.logDensity[lane] {
			g.logDensity[lane] = logDensity[lane]
			copyLane(g.path, g.density.Path(), lane)
		} else {
			hops[lane].move(g.given, lane, -directions[lane])
			bylane.Copy(g.parameters(), before, lane, Lanes)
		}
	}
}

// displace moves a chain's parameters by a detour's offset, forwards or back.
func (g *group) displace(lane int, direction float64, offset []float64) {
	for k, step := range offset {
		g.x[k*Lanes+lane] += float64(direction * step)
	}
}

// marginalise leaves the density, and the chains' innovations, with the precisions integrated out again.
func (g *group) marginalise() {
	if g.timetable != nil && !g.Switches {
		g.approximate(g.approximation)
		g.density.Whiten(g.x, g.path)
	}
}
