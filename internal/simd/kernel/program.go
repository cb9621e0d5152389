package kernel

import "unsafe"

// An Op is an element-wise operation on up to four operands a, b, c and d.
// Every Op before OpFinite gives NaN when an operand that it reads is NaN; Select reads only
// a and the branch that it takes.
type Op int

// Column is the Mask of an operand with a value for every element.
const Column = -1

// An Operand places element k at bases[Base][Offset + k&Mask]. A Mask of
// lanes-1 repeats one row of per-chain values, and must be at least Width-1.
type Operand struct{ Base, Offset, Mask int }

// An Instruction computes Out, whose Mask is ignored, from the operands that
// its Op reads. The others must name some base, and are never loaded.
type Instruction struct {
	Op  Op
	Out Operand
	In  [4]Operand
}

const instructionWords = int(unsafe.Sizeof(Instruction{}) / 8)

// Run executes each instruction in turn on elements 0 to n-1, and may go on to Padded(n). It checks
// no bounds: the caller vouches for every operand. Out may be one of the
// inputs. OpMulAdd stores each Width elements before it loads the next, so an
// Out that lies whole rows after an input runs a linear recurrence.
func Run(program []Instruction, bases []*float64, n int) {
	// Spelt out, to stay within what the compiler inlines.
	run(unsafe.Pointer(unsafe.SliceData(program)), unsafe.Pointer(unsafe.SliceData(bases)), len(program)*instructionWords, n)
}

// Apply returns op of single values, bit for bit as Run would.
func Apply(op Op, a, b, c, d float64) float64 {
	values := [4]float64{a, b, c, d}
	base := &values[0]
	instruction := Instruction{Op: op, In: [4]Operand{{Offset: 0}, {Offset: 1}, {Offset: 2}, {Offset: 3}}}
	runGeneric(unsafe.Pointer(&instruction), unsafe.Pointer(&base), instructionWords, 1)
	return values[0]
}

// Map sets out to op of the columns in, up to the next multiple of Width.
func Map(op Op, out []float64, in ...[]float64) {
	n := Padded(len(out))
	program := [1]Instruction{{Op: op}}
	bases := [5]*float64{(*float64)(room(out, n))}
	for k, column := range in {
		bases[k+1] = (*float64)(room(column, n))
		program[0].In[k] = Operand{Base: k + 1, Mask: Column}
	}
	Run(program[:], bases[:], n)
}
