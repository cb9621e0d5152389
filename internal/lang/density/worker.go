package density

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const lanes = whiten.Lanes

// A worker implements whiten.Density, with a machine for each program that it has run.
type worker struct {
	*programs
	*recentrer
	machines map[*program]*machine
	// held has the regimes at which Evaluate is, if there are any.
	held       whiten.Path
	pathLeaves []*expr.Node
	// last made the last Evaluate.
	last *machine
	// approximation holds the values of the sites' and the references' leaves, and
	// version counts its changes.
	approximation map[*expr.Node][]float64
	version       int
	conditioned   bool
}

type machine struct {
	*scan.Machine
	*program
	version int
	// results holds the program's columns.
	results [][]float64
}

func (all *programs) newWorker() whiten.Density {
	return &worker{programs: all, pathLeaves: all.leaves(), recentrer: all.newRecentrer(), machines: map[*program]*machine{}, approximation: map[*expr.Node][]float64{}}
}

// prepare returns a program's machine, given the parameters of x and any path.
func (w *worker) prepare(p *program, x []float64, path whiten.Path) *machine {
	m := w.machines[p]
	if m == nil {
		m = &machine{Machine: p.Machine(w.Steps, func(leaf *expr.Node, t, _ int) float64 { return w.Leaf(leaf, t) }), program: p}
		w.machines[p] = m
	}
	if m.version != w.version {
		for leaf, values := range w.approximation {
			m.Set(leaf, values)
		}
		m.Refresh()
		m.version = w.version
	}
	w.setParameters(m, w.Free(x))
	for k, column := range path {
		m.Set(w.pathLeaves[k], column)
	}
	return m
}

// column returns an output for each time, even if it is the same at all.
func (w *worker) column(m *machine, output *expr.Node) []float64 {
	values := m.Result(output)
	if len(values) < w.Steps*lanes {
		return slices.Repeat(values, w.Steps)
	}
	return values
}

func (w *worker) columns(m *machine) [][]float64 {
	m.results = m.results[:0]
	for _, output := range m.columns {
		m.results = append(m.results, w.column(m, output))
	}
	return m.results
}

// eachSpan visits the stretches of a point's innovations, each with its place in a column.
func (w *worker) eachSpan(x []float64, visit func(variable int, part []float64, from int)) {
	rest := x[w.recentrer.size:]
	for _, s := range w.spans {
		length := (s.to - s.from) * lanes
		visit(s.variable, rest[:length], s.from*lanes)
		rest = rest[length:]
	}
}

// at returns a program's machine, given all of a point.
func (w *worker) at(p *program, x []float64) *machine {
	m := w.prepare(p, x, w.held)
	w.eachSpan(x, func(variable int, part []float64, from int) { copy(m.Given(m.whitened[variable])[from:], part) })
	return m
}

func (w *worker) Evaluate(x, logDensity, gradient []float64) {
	p, withGradient := w.value, w.programs.gradient
	if w.conditioned {
		p, withGradient = w.givenValue, w.givenGradient
	}
	if gradient != nil {
		p = withGradient
	}
	m := w.at(p(), x)
	m.Run()
	w.last = m
	copy(logDensity, m.Result(m.total))
	for lane, logPrior := range m.Result(w.logPrior) {
		if !kernel.IsFinite(logPrior) || logDensity[lane] < impossible/2 {
			logDensity[lane] = math.Inf(-1)
		} else {
			logDensity[lane] += w.logJacobian[lane]
		}
	}
	if gradient == nil {
		return
	}
	w.gatherGradient(gradient, m)
	w.toPoint(x, gradient)
	derivatives, column, variable := m.gradient[len(w.free):], []float64(nil), -1
	w.eachSpan(gradient, func(own int, part []float64, from int) {
		if own != variable {
			column, derivatives, variable = w.column(m, derivatives[0]), derivatives[1:], own
		}
		copy(part, column[from:])
	})
}

func (w *worker) Path() whiten.Path { return w.columns(w.last) }

func (w *worker) Whiten(x []float64, path whiten.Path) {
	m := w.prepare(w.whitening(), x, path)
	m.Run()
	w.eachSpan(x, func(variable int, part []float64, from int) { copy(part, m.Result(m.whitened[variable])[from:]) })
}

func (w *worker) Approximate(sites []whiten.Site, reference whiten.Path) {
	w.version, w.conditioned = w.version+1, false
	set := func(leaf *expr.Node, values []float64, lag int) {
		if w.approximation[leaf] == nil {
			w.approximation[leaf] = bylane.Table(w.Steps, lanes)
		}
		copy(w.approximation[leaf][min(lag, w.Steps)*lanes:], values)
	}
	for k, s := range w.learntSites() {
		set(s.shift, sites[k].Shift, 0)
		set(s.precision, sites[k].Precision, 0)
	}
	for _, r := range w.references {
		k := slices.IndexFunc(w.variables, func(v *variable) bool { return v.leaf.Index == r.leaf.Index })
		set(r.value, reference[k], r.leaf.Lag)
	}
}

func (w *worker) Condition() { w.conditioned = true }

func (w *worker) Unwhitened(x []float64) whiten.Path {
	m := w.at(w.unwhitened(), x)
	m.Run()
	return w.columns(m)
}

func (w *worker) Probe(x []float64, path whiten.Path) (logDensity []float64, probes []whiten.Probe) {
	m := w.prepare(w.probe(), x, path)
	m.Run()
	columns := w.columns(m)
	for _, s := range w.learntSites() {
		probe := whiten.Probe{Predictor: columns[0], Slope: columns[1], Curvature: columns[2], OfInnovation: s.ofInnovation}
		columns = columns[3:]
		for range s.precisions {
			probe.Precision = append(probe.Precision, whiten.Gamma{LogShare: columns[0], Shape: columns[1], Rate: columns[2]})
			columns = columns[3:]
		}
		probes = append(probes, probe)
	}
	return m.Result(m.total), probes
}

func (w *worker) Precise(x []float64, path whiten.Path) (precise []bool) {
	m := w.prepare(w.precision(), x, path)
	m.Run()
	for _, count := range m.Result(m.total) {
		precise = append(precise, count == 0)
	}
	return precise
}

func (w *worker) Complete(out ssm.States[float64], x []float64, path whiten.Path, rng *random.Stream) {
	for k, column := range w.States(x, path, rng) {
		copy(out.Column(k), column)
	}
}

func (w *worker) States(x []float64, path whiten.Path, rng *random.Stream) whiten.Path {
	return w.runWithNoise(w.prepare(w.complete(), x, path), rng)
}

// runWithNoise returns a machine's columns. With no rng, all noise is at its median.
func (w *worker) runWithNoise(m *machine, rng *random.Stream) whiten.Path {
	set := func(leaves []*expr.Node, draw func(*random.Stream, int) []float64, median float64) {
		for _, leaf := range leaves {
			if rng == nil {
				kernel.Fill(m.Given(leaf), median)
			} else {
				m.Set(leaf, draw(rng, w.Steps*lanes))
			}
		}
	}
	set(m.normals, (*random.Stream).Normals, 0)
	set(m.uniforms, (*random.Stream).Uniforms, 0.5)
	m.Run()
	return w.columns(m)
}
