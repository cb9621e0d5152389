package family

import (
	"math"
	"sync"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// A Scalar evaluates a formula one value at a time, and only the branches that are
// taken. It is compiled on first use, and safe for concurrent use.
type Scalar struct {
	steps func() []scalarStep
	spare sync.Pool
}

// A scalarStep is a node, with the positions of its arguments among the steps before.
type scalarStep struct {
	*expr.Node
	from []int
}

// NewScalar takes a formula of that many inputs. Its noise must be OneByOne.
func NewScalar(inputs int, formula func(inputs []*expr.Node) *expr.Node) *Scalar {
	return &Scalar{steps: sync.OnceValue(func() (steps []scalarStep) {
		graph, leaves, position := new(expr.Graph), make([]*expr.Node, inputs), map[*expr.Node]int{}
		for k := range leaves {
			leaves[k] = graph.Leaf(expr.Input, k, 0)
		}
		expr.Walk(func(n *expr.Node) {
			step := scalarStep{Node: n}
			for _, arg := range n.Args {
				step.from = append(step.from, position[arg])
			}
			position[n] = len(steps)
			steps = append(steps, step)
		}, formula(leaves))
		return steps
	})}
}

// Eval takes the inputs in two parts. The stream may be nil if the formula draws nothing.
func (s *Scalar) Eval(rng *random.Stream, first []float64, more ...float64) float64 {
	e, _ := s.spare.Get().(*evaluation)
	if e == nil {
		steps := s.steps()
		e = &evaluation{steps: steps, values: make([]float64, len(steps)), known: make([]bool, len(steps))}
	}
	clear(e.known)
	e.rng, e.inputs = rng, append(append(e.inputs[:0], first...), more...)
	value := e.value(len(e.steps) - 1)
	s.spare.Put(e)
	return value
}

type evaluation struct {
	steps                 []scalarStep
	inputs, values, stack []float64
	known                 []bool
	rng                   *random.Stream
}

func (e *evaluation) value(k int) float64 {
	if !e.known[k] {
		e.values[k], e.known[k] = e.compute(&e.steps[k]), true
	}
	return e.values[k]
}

func (e *evaluation) compute(step *scalarStep) float64 {
	switch step.Op {
	case expr.Const:
		return step.Value
	case expr.Input:
		return e.inputs[step.Index]
	case expr.Add:
		return e.value(step.from[0]) + e.value(step.from[1])
	case expr.Mul:
		return e.value(step.from[0]) * e.value(step.from[1])
	case expr.Select:
		switch condition := e.value(step.from[0]); {
		case math.IsNaN(condition):
			return condition
		case condition != 0:
			return e.value(step.from[1])
		}
		return e.value(step.from[2])
	}
	base := len(e.stack)
	for _, from := range step.from {
		value := e.value(from)
		e.stack = append(e.stack, value)
	}
	args := e.stack[base:]
	e.stack = e.stack[:base]
	if step.Op == expr.Draw {
		return step.Function.Draw(e.rng, args)
	}
	return step.Compute(args)
}
