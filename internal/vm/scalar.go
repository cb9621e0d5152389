package vm

import (
	"unsafe"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
)

// A scalarLoop computes an operation that has no kernel.
type scalarLoop struct {
	node *expr.Node
	// after is the number of kernel instructions that come before it.
	after int
	// operands holds the output, then the inputs.
	operands []kernel.Operand
	inputs   []view
	args     []float64
	redraw   *redraw
}

// A view has element k at values[k&mask].
type view struct {
	values []float64
	mask   int
}

func (m *Machine) addScalar(s step) {
	loop := scalarLoop{
		node: s.scalar, after: len(m.program),
		operands: make([]kernel.Operand, 1+len(s.in)), inputs: make([]view, len(s.in)), args: make([]float64, len(s.in)),
	}
	m.locate(&loop.operands[0], s.out)
	for k, in := range s.in {
		m.locate(&loop.operands[1+k], in)
	}
	if f := s.scalar.Function; f != nil && f.Redraws {
		loop.redraw = newRedraw(f, len(s.in)-1, m.block)
	}
	m.scalars = append(m.scalars, loop)
}

func (m *Machine) view(operand kernel.Operand, n int) view {
	if operand.Mask != kernel.Column {
		n = operand.Mask + 1
	}
	return view{unsafe.Slice(element(m.bases[operand.Base], operand.Offset), n), operand.Mask}
}

func (m *Machine) runScalar(loop *scalarLoop, n int) {
	out := m.view(loop.operands[0], n).values[:n]
	for k := range loop.inputs {
		loop.inputs[k] = m.view(loop.operands[1+k], n)
	}
	switch node := loop.node; {
	case loop.redraw != nil:
		loop.redraw.run(out, loop.inputs[0], loop.inputs[1:], m.Random)
	case node.Op == expr.Draw:
		for k := range out {
			out[k] = node.Function.Draw(m.Random.Lane(k&(m.lanes-1)), loop.gather(k))
		}
	default:
		for k := range out {
			out[k] = node.Compute(loop.gather(k))
		}
	}
}

// gather returns the arguments of element k.
func (loop *scalarLoop) gather(k int) []float64 {
	for i, in := range loop.inputs {
		loop.args[i] = in.values[k&in.mask]
	}
	return loop.args
}
