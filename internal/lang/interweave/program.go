package interweave

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A series is the data of a model, or of one group of a panel.
type series struct {
	leaf func(leaf *expr.Node, t, lane int) float64
	// columns keeps the functions of the data that programs have read, if they serve other groups too.
	columns map[*expr.Node][]float64
}

func (s *series) value(leaf *expr.Node, t, lane int) float64 {
	if t < leaf.Lag {
		return math.NaN()
	}
	return s.leaf(leaf, t, lane)
}

// A program is one pass along time. The groups of a panel that share it take turns on its machine.
type program struct {
	*workspace
	code *scan.Program
	// results are as from workspace.results, or nil.
	results []*expr.Node
	handed  []handover

	// The rest is made on first use.
	machine *scan.Machine
	serves  *series
	// These are the machine's inputs, by state, by parameter, and as the conditional lists its leaves.
	states, free, held, received []numberedInput
	// values holds the machine's results.
	values [][]float64
}

type numberedInput struct {
	scan.Input
	number int
}

func (w *workspace) newProgram(results []*expr.Node, handed []handover, further ...*expr.Node) *program {
	outputs := slices.Concat(results, further)
	for _, h := range handed {
		outputs = append(outputs, h.result)
	}
	return &program{workspace: w, code: w.scan.Compile(w.lanes, outputs...), results: results, handed: handed}
}

func (p *program) start(s *series, handedLeaves []*expr.Node) {
	p.machine = p.code.Machine(p.Steps, s.value)
	inputs := func(count int, leaf func(int) *expr.Node) (read []numberedInput) {
		for k := range count {
			if input := p.machine.Input(leaf(k)); input.IsRead() {
				read = append(read, numberedInput{input, k})
			}
		}
		return read
	}
	p.states, p.free = inputs(len(p.States), p.state), inputs(len(p.Parameters), p.parameter)
	p.held = inputs(len(p.Parameters), func(k int) *expr.Node { return p.heldFree[k] })
	p.received = inputs(len(handedLeaves), func(k int) *expr.Node { return handedLeaves[k] })
	for _, result := range p.results {
		p.values = append(p.values, p.machine.Result(result))
	}
}

// load gives the machine a part's data and path, the parameters at which it was held, and what earlier programs handed over.
func (p *program) load(of *part) {
	s := &of.member.series
	if p.machine == nil {
		p.start(s, of.handedLeaves)
	} else if p.serves != s {
		p.machine.LoadKept(s.columns, s.value)
	}
	p.serves = s
	for _, in := range p.states {
		in.Set(of.path.Column(in.number))
	}
	for _, inputs := range [...][]numberedInput{p.free, p.held} {
		for _, in := range inputs {
			in.Set(of.free[in.number*p.lanes:][:p.lanes])
		}
	}
	for _, in := range p.received {
		in.Set(of.handed[in.number])
	}
}

// setBlock gives some parameters other free values.
func (p *program) setBlock(parameters []int, block []float64) {
	for _, in := range p.free {
		if i := slices.Index(parameters, in.number); i >= 0 {
			in.Set(block[i*p.lanes:][:p.lanes])
		}
	}
}

// addDensity adds the last run's log density and gradient to those given.
func (p *program) addDensity(logDensity, gradient []float64) {
	for lane, logPrior := range p.values[0] {
		if kernel.IsFinite(logPrior) {
			logDensity[lane] += p.values[1][lane]
		} else {
			logDensity[lane] = math.Inf(-1)
		}
	}
	for i := range len(gradient) / p.lanes {
		for lane, slope := range p.values[2+i] {
			gradient[i*p.lanes+lane] += slope
		}
	}
}
