package vm

import (
	"unsafe"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A pause in the kernels' program computes an operation that has no kernel, or is a skip.
type pause struct {
	node *expr.Node
	// after is the number of kernel instructions that come before it.
	after int
	// operands holds the output, then the inputs.
	operands []kernel.Operand
	inputs   []view
	args     []float64
	redraw   *redraw
	// A skip passes over so many instructions and later pauses. Its one operand is its condition.
	skip                 *skip
	instructions, pauses int
}

// A view has element k at values[k&mask].
type view struct {
	values []float64
	mask   int
}

func (m *Machine) addScalar(s step) {
	p := pause{
		node: s.scalar, after: len(m.program),
		operands: make([]kernel.Operand, 1+len(s.in)), inputs: make([]view, len(s.in)), args: make([]float64, len(s.in)),
	}
	m.locate(&p.operands[0], s.out)
	for k, in := range s.in {
		m.locate(&p.operands[1+k], in)
	}
	if f := s.scalar.Function; f != nil && f.Mends {
		p.redraw = newRedraw(f, len(s.in)-1, m.block)
	}
	m.pauses = append(m.pauses, p)
}

func (m *Machine) addSkip(s step, skipped []step) {
	own := len(m.pauses)
	m.pauses = append(m.pauses, pause{skip: s.skip, after: len(m.program), operands: make([]kernel.Operand, 1)})
	m.load(skipped)
	p := &m.pauses[own]
	m.locate(&p.operands[0], s.in[0])
	p.instructions, p.pauses = len(m.program)-p.after, len(m.pauses)-own-1
}

func (m *Machine) view(operand kernel.Operand, n int) view {
	if operand.Mask != kernel.Column {
		n = operand.Mask + 1
	}
	return view{unsafe.Slice(element(m.bases[operand.Base], operand.Offset), kernel.Padded(n))[:n], operand.Mask}
}

func (m *Machine) runScalar(p *pause, n int) {
	out := m.view(p.operands[0], n).values[:n]
	for k := range p.inputs {
		p.inputs[k] = m.view(p.operands[1+k], n)
	}
	switch node := p.node; {
	case p.redraw != nil:
		p.redraw.run(out, p.inputs[0], p.inputs[1:], m.Random)
	case node.Op == expr.Draw:
		for k := range out {
			out[k] = node.Function.Draw(m.Random.Lane(k&(m.lanes-1)), p.gather(k))
		}
	default:
		for k := range out {
			out[k] = node.Compute(p.gather(k))
		}
	}
}

// gather returns the arguments of element k.
func (p *pause) gather(k int) []float64 {
	for i, in := range p.inputs {
		p.args[i] = in.values[k&in.mask]
	}
	return p.args
}
